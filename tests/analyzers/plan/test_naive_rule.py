import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.plan import naive_rule
from tests.analyzers.plan.support import tried


def forecast(noise):
    steps, errors = np.random.default_rng(0).normal(size=(2, 600))
    walk = steps.cumsum()
    frame = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=600), "y_true": walk})
    frame["y_pred"] = walk + noise * errors
    return {"train": frame[:200], "val": frame[200:400], "test": frame[400:]}


def test_a_forecast_that_loses_to_the_last_value_is_told_to_use_it():
    (step,) = tried(naive_rule, forecast(2)).steps
    assert (step.gain.estimate.value, step.gain.held) == (pytest.approx(1, abs=0.35), True)


def test_one_that_beats_it_is_not():
    assert tried(naive_rule, forecast(0.5)).tried == ["repeating the last value"]
