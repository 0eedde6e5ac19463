import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.plan import offset
from tests.analyzers.plan.support import thirds, tried

TRUTH, NOISE = np.random.default_rng(0).normal(size=(2, 1800))


def run_of(label, prediction, **columns):
    return thirds(pd.DataFrame({"y_true": label, "y_pred": prediction, **columns}))


def test_a_bias_is_taken_off():
    (step,) = tried(offset, run_of(TRUTH + NOISE, TRUTH + 2)).steps
    assert float(step.title.split()[1]) == pytest.approx(2, abs=0.1)
    assert step.gain.estimate.value == pytest.approx(5**0.5 - 1, abs=0.1)


def test_stretched_predictions_are_rescaled():
    (step,) = tried(offset, run_of(TRUTH + NOISE, 2 * TRUTH)).steps
    assert float(step.how.split()[4]) == pytest.approx(0.5, abs=0.05)


def test_a_mean_that_would_worsen_the_mae_is_not_added():
    assert not tried(offset, run_of(TRUTH + NOISE / 10 + 5 * (np.arange(1800) % 5 == 0), TRUTH)).steps


def test_a_bias_that_has_passed_is_not_corrected():
    label, days = TRUTH + NOISE + 4 * (np.arange(1800) < 1000), pd.date_range("2020-01-01", periods=1800)
    assert tried(offset, run_of(label, TRUTH)).steps
    assert not tried(offset, run_of(label, TRUTH, timestamp=days)).steps


@pytest.mark.parametrize(("bias", "is_listed"), [(0.5, False), (0.8, True)])
def test_a_series_without_a_named_time_needs_a_large_bias(bias, is_listed):
    days = pd.date_range("2020-01-01", periods=1800)
    frame = pd.DataFrame({"y_true": TRUTH + NOISE + bias, "y_pred": TRUTH, "year": days.year, "month": days.month})
    assert tried(offset, thirds(frame)).steps
    assert bool(tried(offset, {"train": frame[:900], "val": frame[900:]}).steps) == is_listed


def test_the_offset_is_the_bias_of_every_row_and_not_of_the_sample(monkeypatch):
    monkeypatch.setattr(offset.trial, "MOST_ROWS", 100)
    run = run_of(TRUTH + NOISE, TRUTH + 2)
    (step,) = tried(offset, run).steps
    assert float(step.title.split()[1]) == round((run["val"].y_pred - run["val"].y_true).mean(), 2)
