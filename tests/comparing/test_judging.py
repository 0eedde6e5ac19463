"""What makes a run worse than its baseline, and what a pass takes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import accuracy_score, median_absolute_error

import reportgen
from reportgen.comparing.judging import Failures
from tests.comparing.runs import finding_of, hard_review, is_worse, reviewed, run_of, values_of, with_rates
from tests.sharing import TASKS, predictions


def cut(frame, threshold):
    return frame.assign(y_pred=(frame.y_score >= threshold) * 1)


def moved(before, now, positives=2000, negatives=2000, **options):
    """The same scores, under predictions of another recall and specificity."""
    (label, old), (_, new) = (with_rates(*rates, positives, negatives) for rates in (before, now))
    scores = expit(label + np.random.default_rng(0).normal(size=len(label)))
    return reviewed(run_of(label, options, prediction=new, scores=scores), run_of(label, prediction=old, scores=scores))


@pytest.mark.parametrize(("options", "metric"), [({"cost_fn": 4}, "cost"), ({}, "youden_j")])
@pytest.mark.parametrize("stored", [False, True])
def test_a_collapsed_threshold_is_worse_under_the_same_ranking(compare, tmp_path, options, metric, stored):
    now, before = cut(predictions(), 0.95), cut(predictions(), 0.55)
    if stored:
        reportgen.build({"val": before}).save(tmp_path / "before.json")
        report = reportgen.build({"val": now}, baseline=tmp_path / "before.json", **options)
    else:
        report = compare(now, before, **options)
    finding = finding_of(report)
    assert (finding.effect, finding.heading, finding.evidence["metric"]) == (
        "breaks",
        "Worse than the baseline",
        metric,
    )
    assert "recall going from 0.7" in finding.title and "threshold" in finding.advice
    assert values_of(report)["metrics"]["roc_auc"]["difference"] == 0
    if options:
        missed, alarms = (((before.y_true == y) & (before.y_pred != y)).mean() for y in (1, 0))
        assert finding.evidence["baseline"] == pytest.approx(4 * missed + alarms)


@pytest.mark.parametrize("columns", [[], ["y_score"]])
def test_a_move_that_lowers_the_stated_cost_is_no_regression(compare, columns):
    now, before = (cut(predictions(), threshold).drop(columns=columns) for threshold in (0.95, 0.5))
    section = compare(now, before, cost_fp=20).sections["comparison"]
    assert section.outcome == "passed" and "cost per row fell" in section.verdict
    assert is_worse(compare(now, before))


def test_a_threshold_saved_with_the_run_is_not_forced_on_the_baseline(compare):
    report = compare(predictions(), predictions(), toml='title = "old"', own_toml="threshold = 0.95")
    assert "The threshold went from 0.5 to 0.95." in finding_of(report).advice
    assert not is_worse(compare(predictions(), predictions(), own_toml="threshold = 0.95", threshold=0.96))


@pytest.mark.parametrize(
    ("before", "now", "sizes", "worse"),
    [
        ((0.8, 0.8), (0.48, 0.9), (2000, 2000), True),  # Youden's J from 0.6 to 0.38
        ((0.8, 0.8), (0.52, 0.9), (2000, 2000), False),
        ((0.6, 0.6), (0.49, 0.6), (2000, 2000), True),  # from 0.2, a third is too little
        ((0.6, 0.6), (0.51, 0.6), (2000, 2000), False),
        ((0.8, 1.0), (0.9, 0.87), (200, 4000), True),  # F1 from 0.89 to 0.40
        ((0.8, 1.0), (0.9, 0.91), (200, 4000), False),
        ((0.5, 1.0), (0.95, 0.7), (200, 4000), True),
        ((0.5, 1.0), (1.0, 0.7), (200, 4000), False),  # for twice the recall
    ],
)
def test_what_is_a_collapse(before, now, sizes, worse):
    review = moved(before, now, *sizes)
    assert review.is_worse == worse and review.outcome == "unclear"


def test_min_change_sets_the_bar_and_lets_a_metric_decide(compare):
    now, before = predictions(noise=5, model=1), predictions()
    assert is_worse(compare(now, before, min_change={"roc_auc": 0.1}))
    assert not is_worse(compare(now, before, min_change={"roc_auc": 0.3}))
    assert moved((0.8, 0.8), (0.7, 0.9), min_change={"recall": 0.09}).is_worse
    assert not moved((0.8, 0.8), (0.7, 0.9), min_change={"recall": 0.11}).is_worse


def test_the_metrics_besides_the_headline_share_one_error_rate():
    judgement = moved((0.8, 0.8), (0.8, 0.8), min_change={"recall": 0.1, "precision": 0.1}).judgement
    assert len(judgement.others) == 4 and sum(each.alpha for each in judgement.others) == pytest.approx(0.001)


@pytest.mark.parametrize(("broken", "worse"), [(9, False), (10, True)])
def test_the_evidence_that_a_drop_needs(broken, worse):
    label = np.arange(200) % 2
    now = np.where(np.arange(200) < broken, 1 - label, label)
    assert hard_review(label, now, label, metric="accuracy").is_worse == worse


def test_scrambled_predictions_are_worse_under_a_headline_of_scores(compare):
    before = predictions("multiclass", 600)
    now = before.assign(y_pred=np.random.default_rng(0).choice(["cat", "dog", "fox"], 600))
    assert finding_of(compare(now, before, metric="log_loss")).evidence["metric"] == "balanced_accuracy"


def test_a_users_metric_is_compared_if_it_has_a_direction(compare):
    metrics = {"typical": reportgen.minimize(median_absolute_error), "plain": median_absolute_error}
    now, before = predictions("regression", 400, noise=2, model=1), predictions("regression", 400)
    report = compare(now, before, metrics=metrics, metric="typical")
    evidence = finding_of(report).evidence
    assert (evidence["metric"], evidence["method"]) == ("typical", "paired bootstrap")
    assert evidence["baseline"] == pytest.approx(median_absolute_error(before.y_true, before.y_pred))
    assert "plain" not in report.comparison.metrics


def test_a_users_metric_sees_the_baselines_classes_by_name(compare):
    now = predictions("multiclass", 200)
    report = compare(now, now.assign(proba_ant=0.0), metrics={"right": reportgen.maximize(accuracy_score)})
    assert report.comparison.metrics["right"].baseline == pytest.approx(report.comparison.metrics["accuracy"].value)


@pytest.mark.parametrize("task", TASKS)
def test_rows_that_only_the_baseline_predicted_count_against_the_run(compare, task):
    before, now = predictions(task, 500), predictions(task, 500, noise=0.4)
    now.loc[:24, now.filter(regex="y_score|y_pred|proba_").columns] = np.nan
    report, alone = compare(now, before), reportgen.build({"val": before})
    assert "no usable prediction for 25 of the 500" in finding_of(report).title
    change = report.comparison.metrics[alone.headline.metric]
    assert change.baseline == pytest.approx(alone.headline.estimate.value) and change.outcome == "worse"


@pytest.mark.parametrize(
    ("now", "before", "worse"), [(10, 0, True), (9, 0, False), (30, 15, False), (40, 15, True), (0, 40, False)]
)
def test_how_many_failures_are_a_regression(now, before, worse):
    assert Failures(now, 1000, before, 1000).is_worse == worse


@pytest.mark.parametrize(("rows", "outcome"), [(29, "unclear"), (30, "passed")])
def test_a_pass_needs_rows(rows, outcome):
    label = np.arange(rows) % 2
    assert hard_review(label, label, label).outcome == outcome


def test_a_pass_needs_a_drop_to_be_ruled_out_and_no_sign_of_one(compare):
    def section(now, before):
        return compare(now, before).sections["comparison"]

    few = section(predictions(rows=100), predictions(rows=100, model=1))
    assert few.outcome == "unclear" and "not ruled out" in few.verdict
    assert section(predictions(noise=0.1), predictions(noise=1, model=1)).outcome == "passed"
    frame = predictions()
    overconfident = section(
        frame.assign(y_score=frame.y_score**5 / (frame.y_score**5 + (1 - frame.y_score) ** 5)), frame
    )
    assert overconfident.outcome == "unclear" and "log loss rose" in overconfident.verdict


@pytest.mark.parametrize(("positives", "metric"), [(109, "average_precision"), (113, "roc_auc")])
def test_another_share_of_positives_is_judged_on_roc_auc(positives, metric):
    labels = [(np.arange(rows) < count) * 1 for rows, count in ((2001, positives), (2000, 100))]
    runs = [run_of(label, scores=expit(label + np.random.default_rng(0).normal(size=len(label)))) for label in labels]
    assert reviewed(*runs).judgement.headline.metric.name == metric


@pytest.mark.parametrize("kind", ["scores", "costs", "heavy tails"])
def test_equal_models_rarely_alarm(kind):
    alarms = signs = 0
    for seed in range(100):
        random = np.random.default_rng(seed)
        signal, features = 2 * random.normal(size=400), pd.DataFrame(random.normal(size=(400, 2)), columns=["a", "b"])
        if kind == "heavy tails":
            runs = [run_of(signal, prediction=signal + random.standard_t(2, 400), features=features) for _ in "ab"]
        else:
            label, options = (random.random(400) < expit(signal)) * 1, {"cost_fn": 5} if kind == "costs" else {}
            scores = expit(signal + random.normal(size=(2, 400)))
            runs = [run_of(label, options, scores=each, features=features) for each in scores]
        review = reviewed(*runs)
        alarms, signs = alarms + review.is_worse, signs + bool(review.slices or review.lost_classes)
    assert alarms <= 1 and signs <= 3


@pytest.mark.parametrize(("broken", "outcome"), [(5, "unclear"), (6, "worse")])
def test_when_a_metric_is_marked_worse(broken, outcome):
    label = np.arange(200) % 2
    review = hard_review(label, label ^ (np.arange(200) < broken), label, metric="accuracy")
    assert review.judgement.headline.change.outcome == outcome
