import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.trust.encoding_leak import traces_of
from tests.analyzers.trust.fitted import scored, series, study_of

WINDOWS = {
    "the mean of the last 7 labels": lambda y: y.rolling(7).mean().round(2),
    "the highest of the last 5 labels": lambda y: y.rolling(5).max(),
    "the median of the last 5 labels": lambda y: y.rolling(5).median(),
    "the deviation of the last 4 labels": lambda y: y.rolling(4).std(),
    "exponential": lambda y: y.ewm(alpha=0.1).mean(),
    "change": lambda y: y.diff(),
    "the mean of": lambda y: y.expanding().mean(),
}


def traces(frame):
    return [trace for trace in traces_of(study_of(scored(frame))) if trace.kind == "window"]


@pytest.mark.parametrize("name", WINDOWS)
def test_a_window_of_each_store_leaks_unless_it_is_lagged(name):
    frame = pd.concat([series(100, seed).assign(store=f"s{seed}") for seed in range(6)])
    frame = frame.sort_values("timestamp", ignore_index=True)
    recent = frame.groupby("store").y_true.transform(WINDOWS[name])
    (trace,) = traces(frame.assign(recent=recent, lagged=recent.groupby(frame.store).shift()))
    assert trace.column == "recent" and name in trace.claim


def test_a_centred_window_is_mended_by_lagging_it_past_its_lead():
    frame = series()
    (trace,) = traces(frame.assign(recent=frame.y_true.rolling(5, center=True).mean()))
    assert "the mean of the 5 labels around each row" in trace.claim
    honest = frame.y_true.shift().rolling(5).mean()
    np.testing.assert_allclose(np.r_[trace.mended["train"], trace.mended["val"]], honest)


def test_a_second_sensor_is_no_window():
    frame = series()
    assert not traces(frame.assign(sensor=frame.y_true + np.random.default_rng(0).normal(0, 0.3, len(frame))))
