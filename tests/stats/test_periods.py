import numpy as np
import pandas as pd
import pytest

from reportgen.stats.periods import Past, calendar_of


def calendar(dates):
    time = (dates - pd.Timestamp(0, tz=dates.tz)).total_seconds().to_numpy()
    return calendar_of(time, np.diff(time), True), time


@pytest.mark.parametrize(
    ("freq", "unit", "seasons"),
    [
        ("h", "hour", (24, 168)),
        ("15min", "period", (96, 672)),
        ("D", "day", (7, 364)),
        ("B", "working day", (5, 260)),
        ("W", "week", (52,)),
        ("MS", "month", (12,)),
        ("ME", "month", (12,)),
        ("QS", "quarter", (4,)),
        ("YS", "year", ()),
    ],
)
@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "America/New_York"])
def test_periods_are_counted_across_a_gap(freq, unit, seasons, zone):
    kept = np.r_[0:40, 47:200]
    found, time = calendar(pd.date_range("1985-01-02", periods=200, freq=freq, tz=zone)[kept])
    periods = found.periods(time)
    assert (found.unit, found.seasons) == (unit, seasons)
    assert (periods - periods[0]).tolist() == kept.tolist()


def test_events_at_random_times_have_no_calendar():
    time = np.cumsum(np.random.default_rng(0).exponential(3600, 500))
    assert calendar_of(time, np.diff(time), True) is None


@pytest.mark.parametrize(("horizon", "season"), [(1, 1), (3, 1), (1, 7), (7, 7), (8, 7)])
def test_looking_back_matches_a_loop(horizon, season):
    rng = np.random.default_rng(0)
    series, period = np.divmod(rng.permutation(180)[:150], 60)
    value = rng.normal(size=150)

    def by_loop(own, now):
        known = [(p, v) for s, p, v in zip(series, period, value, strict=True) if s == own and p <= now - horizon]
        return max(((p, v) for p, v in known if (now - p) % season == 0), default=(0, np.nan))[1]

    found = Past.of(series, period, value, 60).latest(series, period, horizon, season)
    np.testing.assert_array_equal(found, list(map(by_loop, series, period)))
