"""A test score that falls short of the validation score."""

import pytest
from sklearn.metrics import roc_auc_score

from tests.analyzers.trust.support import binary, memorised, multilabel, regression
from tests.runs import alarms, build, finding, frames


def halved(rows):
    return rows.assign(**{name: rows[name] / 2 for name in rows if name.startswith(("y_score", "prob_"))})


def test_the_drop_is_measured_as_scikit_learn_does():
    run = {"val": binary(800, 2.5), "test": binary(800, 0.6, seed=1)}
    found = finding(build(run), "worse-on-test")
    assert (found.severity, found.effect) == ("warning", "breaks")
    for name, rows in run.items():
        assert found.evidence[name].value == pytest.approx(roc_auc_score(rows.y_true, rows.y_score))


@pytest.mark.parametrize(
    ("val", "test"),
    [
        (binary(800), halved(binary(800, seed=1))),
        (binary(4000, offset=-4), halved(binary(4000, offset=-4, seed=1))),
        (regression(300), regression(300, 1.5, seed=1)),
        (multilabel(800), multilabel(800, seed=1, signal=0.5)),
        (multilabel(800), halved(multilabel(800, seed=1))),
    ],
    ids=["scores halved", "rare and halved", "regression", "multilabel", "multilabel halved"],
)
def test_each_kind_of_collapse_is_found_unless_test_is_sealed(val, test):
    assert finding(build({"val": val, "test": test}), "worse-on-test")
    assert build({"val": val, "test": test}, seal_test=True).sections["test_gap"].status == "skipped"


def test_a_headline_that_only_the_class_mix_moved_is_no_collapse():
    test = binary(20_000, seed=1)
    test = test[(test.y_true == 0) | (test.index % 10 == 0)]
    report = build({"val": binary(5000), "test": test}, metric="average_precision")
    assert alarms(report) == {"label-shift"}


@pytest.mark.parametrize(("error", "outcome"), [(0.5, "passed"), (1.055, "passed"), (1.065, "flagged")])
def test_the_drop_must_be_large_enough_to_matter(error, outcome):
    run = {"val": regression(500), "test": regression(500, error, seed=1)}
    assert build(run).sections["test_gap"].outcome == outcome


def test_the_user_sets_the_smallest_drop_for_every_metric_at_once():
    run = {"val": binary(800, 2.5), "test": binary(800, 0.6, seed=1)}
    assert finding(build(run, min_change={"roc_auc": 0.1}), "worse-on-test")
    assert not finding(build(run, min_change={"roc_auc": 0.3}), "worse-on-test")


def test_few_rows_neither_alarm_nor_pass():
    assert build({"val": binary(40), "test": binary(40, 1, seed=1)}).sections["test_gap"].outcome == "unclear"
    assert build({"val": binary(800), "test": binary(800, seed=1)}).sections["test_gap"].outcome == "passed"


def test_a_leak_into_validation_is_named_once_and_hides_nothing_when_accepted():
    run = frames(rows=6000)
    seen = run["val"].index % 4 > 0
    run["val"] = run["val"].assign(user_id=run["val"].user_id.mask(seen, run["train"].user_id))
    run = {name: rows.drop(columns="timestamp") for name, rows in memorised(run, seen).items()}
    report = build(run)
    assert not finding(report, "worse-on-test")
    assert any("worse on test" in title for title in finding(report, "group-overlap").consequences)
    standing = finding(build(run, ignore="group-overlap:user_id"), "worse-on-test")
    assert (standing.accepted, standing.evidence["likely_cause"]) == (False, "group-overlap")


def test_drift_is_named_as_the_likely_cause():
    run = frames(fault="worse-on-test")
    run["test"] = run["test"].assign(x0=run["test"].x0 * 100)
    assert "The likely cause is the change in “x0”" in finding(build(run), "worse-on-test").advice
