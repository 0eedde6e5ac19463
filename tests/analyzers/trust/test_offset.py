import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error

from reportgen.analyzers.trust.offset import proven_offset
from reportgen.tasks.regression import MAE
from tests.forecasts import in_time, study_of, walk


def biased(val, test):
    run = in_time(walk())
    return run | {name: run[name].assign(y_pred=run[name].y_pred - by) for name, by in (("val", val), ("test", test))}


def test_an_offset_is_chosen_on_validation_and_tried_on_test():
    run = biased(3, 4)
    offset, val, test = proven_offset(study_of(run), "val"), run["val"], run["test"]
    assert offset.value == pytest.approx((val.y_true - val.y_pred).mean())
    assert offset.scores[MAE][1] == pytest.approx(mean_absolute_error(test.y_true, test.y_pred + offset.value))


def test_a_bias_that_passes_is_not_corrected():
    assert proven_offset(study_of(biased(3, 0)), "val") is None
    assert proven_offset(study_of(biased(0, np.linspace(6, -2, 120))), "test") is None


def test_an_offset_that_helps_rmse_but_harms_mae_is_not_given():
    frame = walk().drop(columns="date")
    skewed = frame.assign(y_true=frame.y_true + 50 * (frame.index % 4 == 0))
    assert proven_offset(study_of({"val": skewed}), "val") is None
    assert proven_offset(study_of({"val": frame.assign(y_true=frame.y_true + 5)}), "val")
