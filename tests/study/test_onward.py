import numpy as np
import pandas as pd
import pytest

from reportgen.study.challenger import matched
from reportgen.study.gains import improvement
from reportgen.study.onward import in_stretches, onward_time
from reportgen.tasks.regression import RMSE
from tests.analyzers.failures.support import study_of

DAYS = pd.date_range("2020-01-01", periods=300)
NOISE = np.random.default_rng(0).normal(size=(3, 300))


def study_with(order=slice(None), **columns):
    frame = pd.DataFrame({"y_true": NOISE[0], "y_pred": NOISE[1], "x": NOISE[2], **columns}).iloc[order]
    return study_of({"train": frame[:200], "val": frame[200:]})


@pytest.mark.parametrize(
    "columns", [{"timestamp": DAYS}, {"month": DAYS.month, "day": DAYS.day}, {"wear": np.arange(300) ** 1.1}]
)
def test_a_time_a_calendar_or_any_running_number_shows_that_rows_carry_on(columns):
    assert (np.diff(onward_time(study_with(**columns))) > 0).all()
    assert onward_time(study_with(np.random.default_rng(1).permutation(300), **columns)) is None


@pytest.mark.parametrize(("earlier", "moments", "found"), [(10, 12, True), (11, 12, False), (0, 11, False)])
def test_nearly_all_rows_must_come_later_and_at_enough_moments(earlier, moments, found):
    wear = np.r_[np.linspace(0, 1, 200), np.zeros(earlier), 1.5 + np.arange(100 - earlier) % moments]
    assert (onward_time(study_with(wear=wear)) is not None) == found


def test_a_lead_that_one_stretch_holds_is_not_clear():
    study = study_with(y_pred=NOISE[0] + 0.1 * NOISE[1] + 3 * (np.arange(300) >= 284), wear=np.arange(300) ** 1.1)
    rows = matched(study.searched(), (NOISE[0] + 0.1 * NOISE[2])[200:])
    assert improvement(RMSE, in_stretches(rows, onward_time(study))).z < 3 < improvement(RMSE, rows).z
