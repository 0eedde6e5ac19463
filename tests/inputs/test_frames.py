import numpy as np
import pandas as pd
import pytest

from reportgen.core.settings import Settings
from reportgen.inputs import frames, load_run


def table(seed):
    rng = np.random.default_rng(seed)
    made = pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "y_pred"])
    made.loc[[seed, 50], "a"] = np.nan, np.inf
    return made.assign(count=rng.integers(9, size=200), y_true=made.y_pred + rng.normal(size=200))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_numbers_that_stay_where_they_were_read_are_the_same(suffix, tmp_path, monkeypatch):
    held = table(1).drop(columns="b").assign(split=["val", "test"] * 100)
    for name, frame in {"train": table(0), "predictions": held}.items():
        getattr(frame, f"to_{suffix}")(tmp_path / f"{name}.{suffix}", index=False)
    copied = load_run(tmp_path, Settings())
    monkeypatch.setattr(frames, "WORTH_SHARING", 0)
    stayed = load_run(tmp_path, Settings())
    assert list(stayed.splits) == ["train", "val", "test"]
    assert stayed.assumptions == copied.assumptions
    assert "Treated as missing: 2 cells (infinite) in “a”." in stayed.assumptions
    for name, split in copied.splits.items():
        pd.testing.assert_frame_equal(stayed.splits[name].features, split.features)


def test_a_callers_frames_are_copied(monkeypatch):
    monkeypatch.setattr(frames, "WORTH_SHARING", 0)
    given = {"train": table(0), "val": table(1)}
    run = load_run(given, Settings())
    assert not np.may_share_memory(run.splits["train"].features["b"].to_numpy(), given["train"]["b"].to_numpy())
