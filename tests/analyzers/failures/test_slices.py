from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reportgen.analyzers.failures import slices
from reportgen.assembly.sections import section_of
from reportgen.study import Study
from tests.analyzers.failures.support import calibrated, flipped, study_of
from tests.analyzers.training.support import ids, section
from tests.runs import alarms, build, finding, frames, planted
from tests.sharing import predictions


def test_a_slice_of_two_conditions_is_named_with_its_share_of_the_errors():
    val = frames(rows=20_000)["val"]
    rows = (val.plan == "b") & (val.x8 > 0.5)
    val = flipped(val, rows)
    found = finding(build(val), "weak-slice")
    wrong = (val.y_score >= 0.5) != val.y_true
    assert set(found.columns) == {"plan", "x8"}
    assert found.evidence["share_of_errors"] == pytest.approx((wrong & rows).sum() / wrong.sum(), abs=0.03)


def test_a_count_among_sampled_rows_says_so():
    val = frames(rows=200_000)["val"]
    found = finding(build(flipped(val, val.plan == "d")), "weak-slice")
    assert f"({found.evidence['rows']:,} of 30,000 sampled rows," in found.title
    assert found.evidence["rows"] / 30_000 == pytest.approx((val.plan == "d").mean(), abs=0.01)


def test_a_search_that_left_out_a_telling_column_does_not_pass():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=4000), "country": rng.choice(["US", "DE", "FR", "BR"], 4000)})
    frame = frame.assign(y_true=2 * frame.x + 3 * (frame.country == "BR") + rng.normal(size=4000), y_pred=2 * frame.x)
    searched = build(frame).sections["slices"]
    assert searched.outcome == "unclear" and "left out “country”" in searched.verdict
    assert "confounder" in alarms(build(frame, context=["country"]))
    assert build(frame, drop=["country"]).sections["slices"].outcome == "passed"


def test_the_test_split_is_not_searched():
    run = frames()
    run["test"] = flipped(run["test"], run["test"].plan == "d")
    assert "weak-slice" not in alarms(build(run))


def test_rows_near_the_boundary_are_no_weak_slice():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    frame = pd.DataFrame({"x": x, "z": rng.normal(size=20_000), "y_true": (4 * x > rng.logistic(size=20_000)) * 1})
    for outputs in ({"y_score": 1 / (1 + np.exp(-4 * x))}, {"y_pred": (x > 0) * 1}):
        assert alarms(build(frame.assign(**outputs))) == set()


def test_hard_labels_show_a_weak_slice_on_a_column_that_does_not_steer_them():
    assert alarms(planted("weak-slice", rows=10_000, hard_labels=True)) == {"weak-slice"}
    assert alarms(planted(family="forest", seed=102, hard_labels=True)) == set()


@pytest.mark.parametrize(("rows", "outcome"), [(59, None), (60, "unclear"), (299, "unclear"), (300, "passed")])
def test_a_search_of_few_rows_does_not_pass(rows, outcome):
    assert section(slices, calibrated(rows)).outcome == outcome


@pytest.mark.parametrize("share", [1, 0.5, 0.15])
@pytest.mark.parametrize("context", [(), ("later_gain",)])
def test_a_slice_that_restates_the_label_is_not_weak(share, context):
    frame, rng = calibrated(4000, slope=0.8), np.random.default_rng(1)
    frame["later_gain"] = frame.y_true * (rng.random(4000) < share) * rng.gamma(2, 50, 4000)
    assert ids(section(slices, frame, context=context)) == []


def test_a_slice_on_dates_is_named_by_dates():
    frame = calibrated(3000)
    frame["signed_up"] = np.arange(3000) * 86_400.0
    study = study_of(flipped(frame, frame.index >= 2700))
    study = Study(replace(study.run, date_columns=frozenset({"signed_up"})))
    assert section_of(slices.ANALYZER, study).values["slices"][0]["name"] == "“signed_up” ≥ 1977-05-24"


def test_a_slice_that_ranks_well_is_listed_by_its_errors():
    frame = predictions(rows=3000)
    west = frame.region == "west"
    frame.loc[west, "y_score"] = 0.1 * frame.y_score[west] + 0.05 * frame.y_true[west]
    table = build(frame).sections["slices"].blocks[-1]
    assert list(table.columns[-2:]) == ["Wrong", "Expected"]
    assert all(wrong.value > expected.value for *_, wrong, expected in table.rows)
