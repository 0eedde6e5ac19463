"""The paired tests against SciPy, scikit-learn and naive versions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import f1_score

from reportgen.comparing import paired
from reportgen.comparing.resampling import Draws, Resampled
from reportgen.tasks import metrics, task_named
from reportgen.tasks.scored import Scored


def two_models(rows, seed=0, noises=(1, 1), groups=None):
    """With groups, each model's mistakes are shared within a group."""
    random = np.random.default_rng(seed)
    group = None if groups is None else random.integers(groups, size=rows)

    def draw():
        return random.normal(size=rows) if group is None else random.normal(size=groups)[group]

    signal = 2 * draw()
    label = (random.random(rows) < expit(signal)).astype(int)
    scores = [expit(signal + noise * draw()) for noise in noises]
    return [
        Scored(
            task_named("binary"), 2, np.arange(rows), label, (each >= 0.5) * 1, np.ones(rows), each, True, group=group
        )
        for each in scores
    ]


def half_width(estimate):
    return (estimate.high - estimate.low) / 2


@pytest.mark.parametrize("seed", range(3))
def test_delong_matches_the_definition_with_ties(seed):
    models = [replace(model, scores=model.scores.round(1)) for model in two_models(120, seed, (0.5, 2))]
    positive = models[0].label == 1
    wins = [(np.sign(m.scores[positive][:, None] - m.scores[~positive]) + 1) / 2 for m in models]
    gap = wins[0] - wins[1]
    error = np.sqrt(gap.mean(1).var(ddof=1) / gap.shape[0] + gap.mean(0).var(ddof=1) / gap.shape[1])
    tested = paired.delong(*models)
    assert tested.difference.value == pytest.approx(gap.mean())
    assert tested.p_value == pytest.approx(2 * stats.norm.sf(abs(gap.mean()) / error), rel=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_mcnemar_is_the_exact_binomial_test(seed):
    first, second = two_models(200, seed, (0.5, 2))
    gained, lost = (first.correct & ~second.correct).sum(), (second.correct & ~first.correct).sum()
    tested = paired.mcnemar(first, second)
    assert tested.p_value == pytest.approx(stats.binomtest(gained, gained + lost).pvalue)
    assert tested.difference.low < (gained - lost) / 200 < tested.difference.high


def test_bootstrap_agrees_with_a_naive_one():
    first, second = two_models(500, noises=(0.5, 2))
    draws = np.random.default_rng(1).integers(500, size=(300, 500))
    gaps = [
        f1_score(first.label[d], first.prediction[d]) - f1_score(first.label[d], second.prediction[d]) for d in draws
    ]
    tested = paired.paired_tests(["f1"], first, second)["f1"]
    assert tested.method == "paired bootstrap"
    assert half_width(tested.difference) == pytest.approx(1.96 * np.std(gaps), rel=0.15)


def weighted_model(task, rows=40):
    random = np.random.default_rng(3)
    weight, each = random.integers(1, 4, rows) / 2, np.arange(rows)
    if task == "regression":
        return Scored(task_named(task), 0, each, *random.normal(size=(2, rows)), weight)
    if task == "binary":
        scores = random.random(rows).round(1)
        return Scored(task_named(task), 2, each, (each < 3) * 1, (scores > 0.85) * 1, weight, scores, True)
    scores = random.dirichlet(np.ones(12), rows)
    return Scored(
        task_named(task), 12, each, random.integers(12, size=rows), scores.argmax(axis=1), weight, scores, True
    )


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_each_resample_scores_as_the_drawn_rows_do(task):
    model = weighted_model(task)
    draws = Draws.of(model.clusters)
    drawn = [model.take(np.repeat(model.rows, counts[draws.block].astype(int))) for counts in draws.counts[:80]]
    for name in set(metrics.available(model)) - {"accuracy", "roc_auc"}:
        expected = [metrics.point(name, rows) for rows in drawn]
        np.testing.assert_allclose(Resampled(model, draws).metric(name)[:80], expected, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("groups", [None, 150, 3000])
def test_resampling_blocks_agrees_with_the_delta_method(groups):
    models = two_models(20_000, noises=(2, 4), groups=groups)
    for name, tested in paired.paired_tests(metrics.available(models[0])[:-1], *models).items():
        expected = metrics.paired_difference(name, *models).estimate
        assert half_width(tested.difference) == pytest.approx(half_width(expected), rel=0.15), name


@pytest.mark.parametrize("groups", [None, 40])
@pytest.mark.parametrize("test", [paired.delong, paired.mcnemar])
def test_equal_models_rarely_differ(test, groups):
    p_values = np.array([test(*two_models(600, seed, groups=groups)).p_value for seed in range(300)])
    assert 0.005 < np.mean(p_values < 0.05) < 0.08


def test_a_perfect_model_beats_a_constant_one():
    model, _ = two_models(100)
    tested = paired.delong(replace(model, scores=model.label * 1.0), replace(model, scores=np.full(100, 0.5)))
    assert tested.difference.value == 0.5
    assert tested.p_value < 1e-6
