from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.dummy import DummyClassifier

from benchmarks.coverage import coverages, draw
from reportgen.stats.shares import distribution_z, share_z
from reportgen.tasks import TASKS, task_named
from reportgen.tasks.scored import Scored

METRICS = {metric.name: metric for name in ("binary", "multiclass", "regression") for metric in TASKS[name].metrics}


def available(scored):
    return [metric.name for metric in scored.task.metrics_for(scored)]


def random_rows(task, seed):
    """With ties in the scores, and weights on odd seeds."""
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(40, 200))
    common = {"rows": np.arange(rows), "weight": rng.uniform(0.1, 4, rows) if seed % 2 else np.ones(rows)}
    if task == "regression":
        label = rng.normal(size=rows).round(1)
        return Scored(task_named(task), 0, label=label, prediction=label + rng.normal(size=rows), **common)
    classes = 2 if task == "binary" else 4
    label = rng.permutation(np.arange(rows) % classes)
    scores = softmax((np.eye(classes)[label] + rng.normal(size=(rows, classes))).round(), axis=1)
    prediction, scores = scores.argmax(axis=1), scores[:, 1] if task == "binary" else scores
    return Scored(
        task_named(task), classes, label=label, prediction=prediction, scores=scores, probabilities=True, **common
    )


def brier(y, scores, weight):
    """A class at a time, as scikit-learn 1.6 takes only two."""
    if scores.ndim == 1:
        return sk.brier_score_loss(y, scores, sample_weight=weight)
    return sum(sk.brier_score_loss(y == k, column, sample_weight=weight) for k, column in enumerate(scores.T))


def by_scikit_learn(scored):
    y, predicted, scores, w = scored.label, scored.prediction, scored.scores, {"sample_weight": scored.weight}
    if scored.task.name == "regression":
        functions = {"rmse": sk.root_mean_squared_error, "mae": sk.mean_absolute_error, "r2": sk.r2_score}
        return {name: function(y, predicted, **w) for name, function in functions.items()}
    expected = {
        "accuracy": sk.accuracy_score(y, predicted, **w),
        "balanced_accuracy": sk.balanced_accuracy_score(y, predicted, **w),
        "mcc": sk.matthews_corrcoef(y, predicted, **w),
        "roc_auc": sk.roc_auc_score(y, scores, multi_class="ovr", **w),
        "log_loss": sk.log_loss(y, scores, **w),
        "brier": brier(y, scores, scored.weight),
    }
    average, prefix = ("binary", "") if scored.task.name == "binary" else ("macro", "macro_")
    figures = sk.precision_recall_fscore_support(y, predicted, average=average, zero_division=0, **w)
    expected |= {prefix + name: figure for name, figure in zip(("precision", "recall", "f1"), figures, strict=False)}
    if scored.task.name == "binary":
        expected["specificity"] = sk.recall_score(y, predicted, pos_label=0, **w)
        expected["youden_j"] = sk.balanced_accuracy_score(y, predicted, adjusted=True, **w)
        expected["average_precision"] = sk.average_precision_score(y, scores, **w)
        expected["gini"] = 2 * expected["roc_auc"] - 1
        expected["ks"] = np.abs(np.subtract(*sk.roc_curve(y, scores, **w)[:2])).max()
    else:
        expected["top3_accuracy"] = sk.top_k_accuracy_score(y, scores, k=3, **w)
    return expected


TASKS = ["binary", "multiclass", "regression"]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("seed", range(10))
def test_metrics_agree_with_scikit_learn(task, seed):
    scored = random_rows(task, seed)
    expected = by_scikit_learn(scored)
    assert set(available(scored)) - {"ece"} == set(expected)
    for name, value in expected.items():
        estimate = METRICS[name].estimate(scored)
        assert estimate.value == pytest.approx(value, abs=1e-12), name
        assert estimate.low <= estimate.value <= estimate.high, name


@pytest.mark.parametrize("task", TASKS)
def test_influence_is_the_derivative_by_a_rows_weight(task):
    scored, step = random_rows(task, 1), 1e-6
    for name in set(available(scored)) - {"ece"}:
        for row in range(4):
            nudged = scored.reweighted(scored.weight * (1 + step * (scored.rows == row)))
            slope = (METRICS[name].point(nudged) - METRICS[name].point(scored)) / step
            # DeLong's variance has a small-sample factor on top of the derivative.
            tolerance = 0.06 if name in ("roc_auc", "gini") else 1e-3
            assert METRICS[name].influence(scored)[row] == pytest.approx(slope, rel=tolerance, abs=2e-5), name


def test_calibration_error_uses_scikit_learns_bins():
    scored = random_rows("binary", 2)
    scored = replace(scored, scores=scored.scores.round(1))
    happened, stated = calibration_curve(scored.label, scored.scores, n_bins=10)
    counts = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], scored.scores))
    expected = np.average(np.abs(happened - stated), weights=counts[counts > 0])
    assert METRICS["ece"].point(scored) == pytest.approx(expected)


def test_accuracy_has_wilsons_interval():
    scored = random_rows("binary", 4)
    expected = stats.binomtest(int(scored.correct.sum()), len(scored)).proportion_ci(method="wilson")
    estimate = METRICS["accuracy"].estimate(scored)
    assert (estimate.low, estimate.high) == pytest.approx(expected)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_the_trivial_model_scores_as_a_dummy_classifier_does(task):
    scored = random_rows(task, 3)
    dummy = DummyClassifier().fit(scored.rows, scored.label, sample_weight=scored.weight)
    scores = dummy.predict_proba(scored.rows)
    constant = replace(
        scored, prediction=dummy.predict(scored.rows), scores=scores[:, 1] if task == "binary" else scores
    )
    found = scored.task.trivial_scores(scored)
    for name, value in by_scikit_learn(constant).items():
        assert (found[name] or 0) == pytest.approx(value, abs=1e-12), name


def test_one_class_leaves_ranking_metrics_undefined_with_the_reason():
    scored = random_rows("binary", 0)
    positives = scored.take(scored.label == 1)
    assert METRICS["roc_auc"].estimate(positives).value is None
    assert "one class" in METRICS["roc_auc"].estimate(positives).reason
    assert METRICS["specificity"].estimate(positives).value is None
    assert METRICS["recall"].estimate(positives).value == METRICS["recall"].point(scored)


def test_copying_rows_within_groups_does_not_narrow_the_interval():
    scored = random_rows("binary", 6)
    copies = replace(scored, group=scored.rows).take(np.repeat(scored.rows, 10))
    once, tenfold = (METRICS["accuracy"].estimate(rows) for rows in (scored, copies))
    assert tenfold.high - tenfold.low == pytest.approx(once.high - once.low, rel=0.05)


@pytest.mark.parametrize("source", ["binary", "multiclass", "regression"])
def test_intervals_cover_the_truth_for_grouped_rows(source):
    population = draw(np.random.default_rng(0), source, "groups of 10", 300_000)
    truth = {name: METRICS[name].point(population) for name in available(population) if name != "ece"}
    found, _ = coverages(source, "groups of 10", 500, 200, truth)
    assert min(found.values()) >= 0.9


@pytest.mark.parametrize(("design", "rows"), [("independent", 60), ("weighted", 200), ("groups of 10", 200)])
def test_intervals_cover_the_truth_with_a_handful_of_positives(design, rows):
    population = draw(np.random.default_rng(0), "rare positives", design, 300_000)
    truth = {name: METRICS[name].point(population) for name in ("balanced_accuracy", "specificity", "mcc")}
    found, _ = coverages("rare positives", design, rows, 600, truth)
    assert min(found.values()) >= 0.93


def test_share_tests_are_scipys_g_test():
    table = np.array([[30, 50, 20], [60, 60, 80]])
    for columns in (table, np.c_[table[:, 0], table[:, 1:].sum(axis=1)]):
        expected = stats.chi2_contingency(columns, correction=False, lambda_="log-likelihood").pvalue
        z = distribution_z(columns[0] / 100, 100, columns[1] / 200, 200)
        assert 2 * stats.norm.sf(z) == pytest.approx(expected)
    expected = stats.chi2_contingency([[10, 90], [50, 150]], correction=False, lambda_="log-likelihood").statistic
    assert share_z(0.1, 100, 0.25, 200) == pytest.approx(np.sqrt(expected))
