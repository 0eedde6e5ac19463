"""Labels that are distributed differently between splits."""

import numpy as np
import pandas as pd
import pytest

from tests.runs import alarms, build, finding, frames


def test_label_shift_gives_the_bias_correction_and_absorbs_the_miscalibration():
    run = frames(rows=20_000)
    val = run["val"]
    run = {"train": run["train"], "val": pd.concat([val[val.y_true == 1], val[val.y_true == 0][::4]]).sample(frac=1)}
    report = build(run)
    shift = finding(report, "label-shift")
    before, after = (np.log(part.y_true.mean() / (1 - part.y_true.mean())) for part in run.values())
    assert alarms(report) == {"label-shift"}
    assert shift.evidence["correction"] == pytest.approx(after - before)
    assert shift.evidence["recovered"]["log_loss"][1] < shift.evidence["recovered"]["log_loss"][0]
    assert "too low" in shift.consequences[0]
