"""The order of the splits, and the score over time."""

import numpy as np
import pandas as pd
import pytest

from tests.analyzers.trust.support import binary, multilabel, regression
from tests.runs import alarms, build, finding, frames


def test_time_overlap_is_critical_where_the_column_was_named():
    run = frames(fault="time-overlap")
    assert finding(build(run), "time-overlap").severity == "warning"
    assert finding(build(run, time="timestamp"), "time-overlap").severity == "critical"


def test_equal_dates_at_the_boundary_are_not_earlier():
    run = {name: f.assign(timestamp=f.timestamp.dt.to_period("Q").dt.start_time) for name, f in frames().items()}
    assert run["train"].timestamp.max() == run["val"].timestamp.min()
    assert alarms(build(run, time="timestamp")) == set()


def dated(frame, start=0):
    return frame.assign(timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(start + np.arange(len(frame)), unit="h"))


ALONG = np.linspace(0, 1, 3000)


@pytest.mark.parametrize(
    "rows",
    [
        binary(3000, 3 - 2.5 * ALONG),
        binary(3000, np.where(ALONG < 0.9, 3, 0.3)),
        binary(3000).pipe(lambda f: f.assign(y_score=f.y_score / np.where(ALONG < 0.5, 1, 2))),
        regression(3000, 1 + ALONG),
        multilabel(3000, signal=(3 - 2.5 * ALONG)[:, None]),
    ],
    ids=["gradual", "late break", "scores halved", "regression", "multilabel"],
)
def test_a_decay_is_found_within_a_lone_split(rows):
    assert finding(build({"val": dated(rows)}), "worsens-over-time").effect == "breaks"


def test_the_break_is_placed_and_both_sides_are_scored():
    found = finding(build(dated(regression(3000, np.where(ALONG < 0.8, 1, 2)))), "worsens-over-time")
    assert (found.evidence["earlier"].value, found.evidence["later"].value) == pytest.approx((1, 2), rel=1e-3)
    assert "the latest 20%, from about 2024-04-09" in found.title


@pytest.mark.parametrize(("error", "found"), [(1.055, False), (1.065, True)])
def test_a_decay_must_be_large_enough_to_matter(error, found):
    assert bool(finding(build(dated(regression(3000, np.where(ALONG < 0.5, 1, error)))), "worsens-over-time")) == found


@pytest.mark.parametrize(
    "rows",
    [
        binary(3000, 0.5 + 2.5 * ALONG),
        binary(3000, offset=-1 - 2.5 * ALONG).assign(y_pred=lambda f: f.y_score > 0.1),
        regression(3000, 1 + (abs(ALONG - 0.6) < 0.1)),
    ],
    ids=["improving", "fewer positives", "passing dip"],
)
def test_what_is_no_decay(rows):
    assert not finding(build(dated(rows)), "worsens-over-time")


def test_a_decay_and_a_worse_test_split_are_named_once():
    def report(noise, **options):
        rows = dated(regression(3000, noise))
        return build({"val": rows[:1500], "test": rows[1500:]}, **options)

    assert alarms(report(1 + ALONG)) == {"worsens-over-time"}
    assert alarms(report(np.where(ALONG < 0.5, 1, 2))) == {"worse-on-test"}
    assert not finding(report(1 + ALONG, ignore="worsens-over-time"), "worse-on-test").accepted
    assert alarms(report(np.where(ALONG < 0.7, 1, 2), seal_test=True)) == set()


def test_an_order_that_could_not_be_checked_does_not_pass():
    run = frames()
    assert build(run).sections["time"].outcome == "passed"
    assert build({"val": run["val"]}).sections["time"].outcome == "unclear"
    assert build(run | {"test": run["test"][:10]}).sections["time"].outcome == "unclear"
