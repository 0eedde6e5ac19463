"""Labels that are distributed differently between splits."""

import numpy as np
import pandas as pd
import pytest

from tests.analyzers.trust.support import regression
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


def with_share(share, rows=40_000):
    label = (np.arange(rows) < share * rows).astype(int)
    return pd.DataFrame({"y_true": label, "y_pred": label})


@pytest.mark.parametrize(
    ("before", "too_little", "enough"),
    [(0.4, 0.448, 0.452), (0.04, 0.059, 0.061), (0.002, 0.0068, 0.0072)],
    ids=["points", "ratio", "rare"],
)
def test_a_share_must_move_enough_to_matter(before, too_little, enough):
    for after, outcome in ((too_little, "passed"), (enough, "flagged")):
        report = build({"train": with_share(before), "val": with_share(after)})
        assert report.sections["label_shift"].outcome == outcome


@pytest.mark.parametrize(("move", "found"), [(0.24, False), (0.26, True)])
def test_a_mean_must_move_by_a_quarter_of_a_deviation(move, found):
    rows = regression(2000)
    assert bool(finding(build({"train": rows, "val": rows + move * rows.y_true.std()}), "label-shift")) == found
