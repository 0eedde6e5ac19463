import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from reportgen.analyzers.trust import drift, label_shift
from reportgen.stats.breaks import has_break
from tests.analyzers.trust.support import binary
from tests.forecasts import in_time, stores, study_of, walk
from tests.runs import alarms, build


def drifted(frame, **options):
    return drift.analyze(study_of(in_time(frame), **options))


def with_calendar(frame):
    """Under names that give nothing away."""
    date = frame.date.dt
    return frame.assign(
        a=date.month - 1,
        b=date.month_name(),
        c=date.year,
        d=np.sin(2 * np.pi * date.day_of_year / 365),
        e=(frame.date - frame.date.min()).dt.days,
        f=date.month % 12 // 3,
    )


def with_weather(frame):
    noise = np.random.default_rng(1).normal(0, 2, len(frame))
    return frame.assign(temp=10 - 10 * np.cos(2 * np.pi * frame.date.dt.day_of_year / 365) + noise)


@pytest.mark.parametrize("periods", [200, 600])
def test_calendars_trends_and_lags_are_expected_to_move(periods):
    frame = with_weather(with_calendar(walk(periods, drift=0.5)))
    result = drifted(frame.assign(lag=frame.y_true.shift(28), square=frame.e**2))
    assert result.outcome == "passed" and not result.findings
    assert {"a", "b", "square", "lag"} <= set(result.values["moving_with_time"])


def test_a_classifier_split_in_time_expects_its_calendar_to_move_and_nothing_else():
    days = np.sort(np.random.default_rng(0).integers(0, 500, 3000))
    frame = with_calendar(binary(3000).assign(date=pd.Timestamp("2023-01-01") + pd.to_timedelta(days, unit="D")))
    assert not drifted(frame).findings
    assert drifted(frame.assign(fee=np.where(frame.date < "2024-01-01", 10, 1000))).findings[0].columns == ["fee"]


@pytest.mark.parametrize("since", [360, 520])
@pytest.mark.parametrize("change", [lambda x: 1.8 * x + 32, lambda x: x - 273])
def test_a_change_of_units_is_outside_the_training_range(since, change):
    frame = with_weather(with_calendar(walk()))
    found = drifted(frame.assign(temp=frame.temp.mask(frame.index >= since, change))).findings[0]
    assert found.columns == ["temp"] and "outside the training range" in found.title


def test_a_lag_may_jump_with_the_label_but_not_alone():
    frame = walk()
    jumped = frame.assign(y_true=frame.y_true + 80 * (frame.index >= 400))
    assert not drifted(frame.assign(y_true=jumped.y_true, lag=jumped.y_true.shift(1))).findings
    assert drifted(frame.assign(lag=jumped.y_true.shift(1))).findings


def test_a_steady_feature_of_a_forecast_still_drifts():
    frame = stores()
    frame["x"] = np.random.default_rng(0).normal(size=len(frame)) + 0.7 * (frame.index >= 1080)
    assert drifted(frame, group="shop").findings[0].columns == ["x"]


@pytest.mark.parametrize(("step", "found"), [(2.9, False), (3.1, True)])
def test_a_break_is_three_times_the_largest_earlier_move(step, found):
    period = np.arange(200)
    assert has_break(period, 100 + (period >= 50) + step * (period >= 150), 120) == found


def test_a_spike_or_a_gap_in_a_trend_is_no_break():
    period = np.r_[0:120, 200:280]
    assert not has_break(period, period + 500.0 * (period == 240), 120)


def test_the_level_may_move_if_the_forecasts_follow():
    frame = walk(drift=0.5)
    assert label_shift.analyze(study_of(in_time(frame))).outcome == "passed"
    stuck = frame.assign(y_pred=frame.y_pred.clip(upper=frame.y_true[:360].max()))
    assert "do not keep up" in label_shift.analyze(study_of(in_time(stuck))).findings[0].advice


def test_a_sound_model_of_bike_hires_is_quiet(real_data):
    days = pd.read_csv(real_data / "raw_bike_sharing" / "day.csv", parse_dates=["dteday"])
    days = days.rename(columns={"dteday": "date", "cnt": "y_true"}).drop(columns=["casual", "registered"])
    days = days.assign(lag=days.y_true.shift(1), week=days.y_true.shift(1).rolling(7).mean()).dropna()
    X, train = days.drop(columns=["date", "y_true"]), in_time(days, 0.7).get("train").index
    days["y_pred"] = LinearRegression().fit(X.loc[train], days.y_true[train]).predict(X)
    assert not alarms(build(in_time(days, 0.7, 1)))
