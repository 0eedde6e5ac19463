import codecs
import csv

import pandas as pd
import pytest

import reportgen
from reportgen.core.errors import InputError
from tests.runs import build
from tests.sharing import predictions, write_run

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "  =1", "\t=1", "\r=1", "\x01=1", "\u00a0=1", "\u200b=1", "＝1", "-1+1"]
HARMLESS = ["-5", "-1.5e3", "a=b", "café 東京", 'a "b",\nc']


def cells_of(report, path):
    report.save(path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_cells_stay_text_and_numbers_stay_numbers(tmp_path):
    texts = FORMULAS + HARMLESS
    frame = predictions("regression", rows=len(texts)).assign(text=texts, id=[f"={n}" for n in range(len(texts))])
    rows = cells_of(build(frame.assign(y_true=-1.5 - frame.index), text="text"), tmp_path / "rows.csv")
    assert [row["text"] for row in rows] == [f"'{text}" for text in FORMULAS] + HARMLESS
    assert (rows[0]["id"], rows[0]["label"]) == ("'=0", "-1.5")
    assert (tmp_path / "rows.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"split,row,id,label,prediction,loss,")


def test_classes_stay_text_in_cells_and_headers(tmp_path):
    names = {"cat": "=cat", "dog": "-1", "fox": "a,=b"}
    frame = predictions("multiclass", rows=90).replace({"y_true": names})
    frame = frame.rename(columns={f"proba_{old}": f"proba_{new}" for old, new in names.items()})
    rows = cells_of(build(frame), tmp_path / "rows.csv")
    assert {row["label"] for row in rows} == {row["prediction"] for row in rows} == {"'=cat", "-1", "a,=b"}
    assert {"score_=cat", "score_a,=b"} < set(rows[0])


def test_it_is_refused_under_redact_and_by_compare(tmp_path):
    with pytest.raises(InputError, match="--redact forbids"):
        build(predictions(rows=100), redact=True).save(tmp_path / "report.json", tmp_path / "rows.csv")
    with pytest.raises(InputError, match="compare has several runs"):
        reportgen.compare({name: predictions(rows=100, model=ord(name)) for name in "ab"}).save(tmp_path / "rows.csv")
    assert not list(tmp_path.iterdir())


def test_no_table_of_the_users_is_overwritten(tmp_path):
    table = write_run(tmp_path, val=predictions(rows=100)) / "val.csv"
    before = table.read_bytes()
    for source in (tmp_path, pd.read_csv(table)):
        with pytest.raises(InputError, match="would overwrite"):
            build(source).save(table)
    assert table.read_bytes() == before


@pytest.mark.parametrize(("table", "output"), [("val", "test_rows.csv"), ("mine", "rows.csv"), ("part-0", "rows.csv")])
def test_it_is_no_table_of_the_run_that_it_lies_in(tmp_path, table, output):
    write_run(tmp_path, **{table: predictions(rows=100)})
    first = build(tmp_path)
    first.save(tmp_path / output)
    pd.read_csv(tmp_path / output).to_csv(tmp_path / output, sep=";", index=False)  # as a spreadsheet may save it
    second = build(tmp_path)
    assert (second.inputs, second.splits) == (first.inputs, first.splits)
    assert len(cells_of(second, tmp_path / output)) == 100
