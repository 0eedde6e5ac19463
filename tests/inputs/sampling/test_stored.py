import numpy as np
import pyarrow.parquet as pq
import pytest

import reportgen
from tests.inputs.helpers import refusal
from tests.inputs.sampling.helpers import examples, saved


@pytest.mark.parametrize("layout", ["frames", "split column", "joined", "folder of parts", "array"])
def test_a_saved_run_holds_the_sample_and_reads_as_it_did(layout, tmp_path):
    frame = examples(50_000, positives=0.002).assign(sample_weight=lambda f: 1.0 + f.id % 2)
    if layout == "folder of parts":
        frame.assign(day=frame.id % 3).to_parquet(tmp_path / "parts", partition_cols=["day"])
    source = {
        "frames": lambda: {"train": frame[:49_500], "val": frame[49_500:]},
        "split column": lambda: frame.assign(split=np.tile(["train", "val"], 25_000)),
        "joined": lambda: {"val": frame.drop(columns=["a", "b"]), "features": frame[["id", "a", "b"]][::-1]},
        "folder of parts": lambda: {"val": tmp_path / "parts"},
        "array": lambda: {"val": frame.drop(columns=["a", "b"]), "val_features": frame[["a", "b"]].to_numpy()},
    }[layout]()
    first = reportgen.build(source)
    first.save_run(tmp_path / "run")
    assert all(pq.read_metadata(path).num_rows < 5000 for path in (tmp_path / "run").glob("*.parquet"))
    second = reportgen.build(tmp_path / "run")
    assert second.splits == first.splits and "sampled from 50,000" in second.description
    assert second.assumptions[0] == first.assumptions[0]
    for before, after in zip(first.run.splits.values(), second.run.splits.values(), strict=True):
        assert before.features.equals(after.features) and np.array_equal(before.input_rows, after.input_rows)


def test_a_saved_sample_is_not_sampled_again(tmp_path):
    reportgen.build({"val": examples(50_000)}).save_run(tmp_path / "run")
    longer = saved(tmp_path, train=examples(50_000)) / "train.parquet"
    assert "saved sample" in refusal({"train": longer, "val": tmp_path / "run" / "val.parquet"})
