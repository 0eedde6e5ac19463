import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.trust import target_leak
from reportgen.analyzers.trust.encoding_leak import traces_of
from tests.analyzers.trust.fitted import findings_of, scored, series, study_of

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


def undated(**columns):
    frame = series().drop(columns="timestamp")
    return frame.assign(**{name: make(frame.y_true) for name, make in columns.items()})


def test_the_order_of_the_files_shows_a_window_where_nothing_else_gives_one():
    frame = undated(recent=lambda y: y.rolling(3).mean(), lagged=lambda y: y.shift().rolling(3).mean())
    (trace,) = traces(frame)
    np.testing.assert_allclose(np.r_[trace.mended["train"], trace.mended["val"]], frame.lagged)
    assert [each.column for each in traces(frame.assign(day=np.arange(900) // 6 + 100))] == ["recent"]
    assert not traces(frame.sample(frac=1, random_state=0))


def test_honest_lags_in_a_file_that_runs_backwards_are_no_windows():
    frame = undated(lag=lambda y: y.shift(), week=lambda y: y.shift().rolling(7).mean())
    assert not traces(frame[::-1])


def test_a_file_that_is_sorted_by_the_label_or_a_feature_has_no_windows():
    frame = undated(sensor=lambda y: y + np.random.default_rng(1).normal(0, 0.2, len(y)))
    assert not traces(frame.sort_values("y_true")) and not traces(frame.sort_values("sensor"))


def test_the_past_of_a_slow_series_does_not_give_it_away():
    walk = pd.DataFrame({"y_true": np.cumsum(np.random.default_rng(4).normal(0.1, 1, 900)), "heat": series().heat})
    assert not findings_of(target_leak, scored(walk.assign(last=walk.y_true.shift())[1:]))
    assert findings_of(target_leak, scored(walk.assign(sensor=walk.y_true + walk.heat.to_numpy()[::-1])))


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_flag_or_a_good_guess_at_a_class_is_no_window(seed):
    rng = np.random.default_rng(seed)
    label = (rng.random(900) < 0.1) * 1
    guess = np.abs(label - (rng.random(900) < 0.01) - rng.uniform(0, 0.02, 900))
    assert not traces(series().assign(y_true=label, flag=label * (rng.random(900) < 0.2), guess=guess))
