import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.trust import time_order
from tests.analyzers.trust.fitted import findings_of, scored, series


def with_parts(**parts):
    frame = series()
    return frame.assign(**{name: getattr(frame.timestamp.dt, part) for name, part in parts.items()}).drop(
        columns="timestamp"
    )


def found(frame, shuffle=True):
    run = scored(frame.sample(frac=1, random_state=0) if shuffle else frame, trees=True)
    return findings_of(time_order, run)


@pytest.mark.parametrize(
    "names", [("year", "month", "day", "hour"), ("saleYr", "saleMnth", "sale_day_of_month", "sale_hr")]
)
def test_a_calendar_in_parts_shows_the_shuffle(names):
    frame = with_parts(**dict(zip(names, ("year", "month", "day", "hour"), strict=True)))
    (finding,) = found(frame)
    assert (finding.id, finding.severity, tuple(finding.columns)) == ("time-overlap", "critical", names)
    assert not found(frame, shuffle=False)


def test_a_running_number_is_only_a_warning():
    frame = with_parts().assign(day_number=np.arange(900))
    assert [each.severity for each in found(frame)] == ["warning"]


def test_a_time_that_the_label_does_not_follow_does_not_matter():
    frame = with_parts(month="month", day="day", hour="hour")
    assert not found(frame.assign(y_true=frame.heat + np.random.default_rng(0).normal(size=len(frame))))


def test_a_year_of_manufacture_is_no_series():
    rng = np.random.default_rng(0)
    frame = with_parts().assign(year=rng.integers(1950, 2024, 900))
    assert not found(frame.assign(y_true=frame.heat + np.exp((frame.year - 1950) / 25) + rng.normal(size=900)))


def trending(**time):
    """The label rises smoothly, with no memory beyond that."""
    rng = np.random.default_rng(0)
    frame = with_parts().assign(**time)
    return frame.assign(y_true=frame.heat + np.arange(900) / 50 + rng.normal(size=900))


@pytest.mark.parametrize(
    "time",
    [
        {"year": 1980 + np.arange(900) // 30},
        {"day": np.flatnonzero(np.arange(1260) % 7 < 5)},
        {"arrival_date_num": 2016 + np.sort(np.random.default_rng(1).random(900)).round(2)},
    ],
    ids=["a panel", "trading days", "a date as a number"],
)
def test_a_trend_is_enough_where_the_time_is_plainly_the_rows_own(time):
    assert [each.severity for each in found(trending(**time))] == ["warning"]
    assert not found(trending(**time), shuffle=False)


def test_a_panel_whose_series_are_held_out_whole_is_not_shuffled():
    rng, shop = np.random.default_rng(0), np.repeat(np.arange(30), 30)
    frame = pd.DataFrame(rng.normal(size=(30, 3))[shop]).add_prefix("x").assign(year=np.tile(np.arange(1980, 2010), 30))
    frame = frame.assign(y_true=frame.x0 + (frame.year - 1980) / 3 + rng.normal(size=900))
    assert found(frame) and not found(frame, shuffle=False)


@pytest.mark.parametrize(("draw", "is_series"), [("uniform", True), ("exponential", False)])
def test_a_duration_bunches_up_where_a_time_does_not(draw, is_series):
    rng = np.random.default_rng(0)
    time = (100 * getattr(rng, draw)(size=900)).round()
    frame = with_parts().assign(air_time=time, y_true=lambda rows: rows.heat + 5 * np.sin(time / 2) + time / 10)
    assert bool(found(frame)) == is_series
