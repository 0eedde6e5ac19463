import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error

from reportgen.analyzers.plan import clipping, offset
from tests.analyzers.plan.support import thirds, tried

TRUTH, NOISE = np.random.default_rng(0).normal(size=(2, 1800))


def run_with_wild(splits, count=1, prediction=TRUTH):
    run = thirds(pd.DataFrame({"y_true": TRUTH + NOISE, "y_pred": prediction}))
    for split in splits:
        run[split] = run[split].assign(y_pred=np.r_[np.full(count, 300.0), run[split].y_pred[count:]])
    return run


@pytest.mark.parametrize("count", [1, 5])
def test_the_gain_is_that_of_clipping_every_row(count, monkeypatch):
    monkeypatch.setattr(clipping.trial, "MOST_ROWS", 100)
    run = run_with_wild(["val", "test"], count)
    (step,) = tried(clipping, run).steps
    val, labels = run["val"], pd.concat([run["train"], run["val"]]).y_true
    before = root_mean_squared_error(val.y_true, val.y_pred)
    after = root_mean_squared_error(val.y_true, val.y_pred.clip(labels.min(), labels.max()))
    assert step.gain.estimate.value == pytest.approx(before - after)
    assert step.gain.estimate.low >= 0 and step.gain.held


def test_wild_predictions_on_test_alone_are_measured_there_unless_it_is_sealed():
    (step,) = tried(clipping, run_with_wild(["test"])).steps
    assert step.gain.rows == "test" and step.gain.held is None
    assert not tried(clipping, run_with_wild(["test"]), seal_test=True).steps


@pytest.mark.parametrize("prediction", [TRUTH, 100 * TRUTH])
def test_sound_or_wrongly_scaled_predictions_are_not_clipped(prediction):
    assert not tried(clipping, run_with_wild([], prediction=prediction)).steps


def test_no_offset_is_fitted_to_wild_predictions():
    assert tried(offset, run_with_wild([], prediction=TRUTH + 2)).steps
    assert not tried(offset, run_with_wild(["val"], 5, TRUTH + 2)).steps
