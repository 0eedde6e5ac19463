"""Multilabel metrics, against scikit-learn."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn import metrics as sk

from reportgen.tasks.multilabel import MICRO_F1, MULTILABEL
from reportgen.tasks.scored import Scored


def random_rows(seed, rows=150, weighted=False):
    rng = np.random.default_rng(seed)
    logits = 1.5 * rng.normal(size=(rows, 5)) + [0.5, 0, -1, -1.5, -2]
    label, scores = (rng.random(logits.shape) < expit(logits)).astype(np.int8), expit(logits).round(2)
    weight = rng.uniform(0.1, 4, rows) if weighted else np.ones(rows)
    return Scored(MULTILABEL, 5, np.arange(rows), label, MULTILABEL.predict(scores, 0.5), weight, scores, True)


@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_agree_with_scikit_learn(weighted):
    rows = random_rows(0, weighted=weighted)
    both, weight = (rows.label, rows.prediction), {"sample_weight": rows.weight}
    assert {metric.name: metric.point(rows) for metric in MULTILABEL.metrics} == pytest.approx(
        {
            "micro_f1": sk.f1_score(*both, average="micro", **weight),
            "macro_f1": sk.f1_score(*both, average="macro", **weight),
            "subset_accuracy": sk.accuracy_score(*both, **weight),
            "hamming_loss": sk.hamming_loss(*both, **weight),
            "macro_average_precision": sk.average_precision_score(rows.label, rows.scores, **weight),
        }
    )


@pytest.mark.parametrize("metric", MULTILABEL.metrics, ids=lambda metric: metric.name)
def test_influence_is_the_derivative_by_a_rows_weight(metric):
    rows, step = random_rows(1, weighted=True), 1e-6
    for row in range(5):
        nudged = rows.reweighted(rows.weight * (1 + step * (rows.rows == row)))
        slope = (metric.point(nudged) - metric.point(rows)) / step
        assert metric.influence(rows)[row] == pytest.approx(slope, rel=1e-3, abs=1e-6)


@pytest.mark.parametrize("metric", MULTILABEL.metrics, ids=lambda metric: metric.name)
def test_intervals_cover_the_truth(metric):
    truth = metric.point(random_rows(0, rows=100_000))
    estimates = [metric.estimate(random_rows(seed, rows=300)) for seed in range(1, 201)]
    assert 0.91 <= np.mean([each.low <= truth <= each.high for each in estimates]) <= 0.99


def test_no_constant_answer_beats_the_trivial_model():
    rows = random_rows(2)
    answers = [[(number >> bit) & 1 for bit in range(5)] for number in range(1, 32)]
    best = max(sk.f1_score(rows.label, np.tile(answer, (len(rows), 1)), average="micro") for answer in answers)
    assert MICRO_F1.point(MULTILABEL.trivial(rows)) == pytest.approx(best)
