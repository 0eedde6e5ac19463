import gzip

import numpy as np
import pandas as pd
import pytest

from reportgen.core.settings import Settings
from reportgen.inputs import list_models, load_models
from tests.inputs.helpers import binary, load, write

FRAME = pd.DataFrame({"y_true": [0, 1, 1], "y_pred": [0, 1, 0]})


def where(run, name="val"):
    split = run.splits[name]
    return split.origin.file, split.origin.unit, " ".join(split.origin.places(np.arange(split.rows)))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("y_true,y_pred,note\n0,0,a\n1,1,b\n1,0,c\n\n", "2 3 4"),
        ("My model\n\ny_true,y_pred,note\n0,0,a\n1,1,b\n1,0,c", "4 5 6"),
        ('y_true,y_pred,note\n0,0,"a\n\nb"\n\n,,\n1,1,b\ny_true,y_pred,note\n  \n1,0,c\n', "2 7 10"),
    ],
)
def test_lines_of_a_csv(tmp_path, text, lines, end):
    assert where(load(write(tmp_path, "val.csv", text.replace("\n", end)))) == ("val.csv", "line", lines)


def test_lines_of_packed_json(tmp_path):
    rows = FRAME.to_json(orient="records", lines=True).replace("\n", "\n\n", 1)
    (tmp_path / "val.jsonl.gz").write_bytes(gzip.compress(rows.encode()))
    assert where(load(tmp_path)) == ("val.jsonl.gz", "line", "1 3 4")


def test_rows_of_a_sheet(tmp_path):
    pytest.importorskip("openpyxl")
    FRAME.to_excel(tmp_path / "val.xlsx", startrow=3, startcol=1, index=False)
    assert where(load(tmp_path)) == ("val.xlsx", "sheet row", "5 6 7")


def test_parquet_arrays_and_frames(tmp_path):
    FRAME.to_parquet(tmp_path / "val.parquet")
    np.save(tmp_path / "test_labels.npy", FRAME["y_true"])
    np.save(tmp_path / "test_predictions.npy", FRAME["y_pred"])
    assert where(load(tmp_path)) == ("val.parquet", "row", "0 1 2")
    assert where(load(tmp_path), "test") == ("test_predictions.npy", "row", "0 1 2")
    assert where(load(FRAME.set_axis([56, 3, 9]))) == (None, "index", "56 3 9")


def test_a_file_that_changed_or_went_gives_row_numbers(tmp_path):
    path = write(tmp_path, "val.csv", FRAME.to_csv(index=False))
    changed, gone = load(path), load(path)
    path.write_text("y_true,y_pred\n")
    assert where(changed)[1:] == ("row", "0 1 2")
    path.unlink()
    assert where(gone)[1:] == ("row", "0 1 2")


def test_each_model_and_split_of_one_table(tmp_path):
    label, score = binary(40)
    one = pd.DataFrame({"txn_id": range(100, 140), "split": ["val", "test"] * 20, "y_true": label, "x": score**2 % 0.1})
    both = pd.concat([one.assign(model="a", y_score=score), one.assign(model="b", y_score=score / 2)])
    path = write(tmp_path, "predictions.csv", both.sort_values("txn_id", kind="stable").to_csv(index=False))
    runs = load_models(path, Settings())
    assert tuple(runs) == list_models(path, Settings()) == ("a", "b")
    for name, run in runs.items():
        alone = load(path, model=name)
        assert run.schema == alone.schema and run.settings == alone.settings and run.columns["id"] == "txn_id"
        assert run.splits["test"].features.equals(alone.splits["test"].features)
    assert np.allclose(runs["b"].splits["test"].scores, score[1::2] / 2)
    assert where(runs["b"], "test")[2].startswith("5 9 13")
