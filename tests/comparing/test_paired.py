"""The paired tests against SciPy, scikit-learn and naive versions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax

from reportgen.comparing import paired
from reportgen.tasks import TASKS, task_named
from reportgen.tasks.classification import MCC
from reportgen.tasks.multiclass import MACRO_F1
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


def weighted_models(task, rows=600):
    random = np.random.default_rng(3)
    signal, weight, each = random.normal(size=(rows, 4)), random.integers(1, 4, rows) / 2, np.arange(rows)
    label = 2 * signal + random.gumbel(size=signal.shape)
    for noise in (0.5, 1.5):
        seen = 2 * signal + noise * random.normal(size=signal.shape)
        arrays = {
            "regression": (0, each, label[:, 0], seen[:, 0], weight),
            "binary": (2, each, (label[:, 0] > 1) * 1, (seen[:, 0] > 0) * 1, weight, expit(seen[:, 0] + noise), True),
            "multiclass": (4, each, label.argmax(1), seen.argmax(1), weight, softmax(seen * (1 + noise), 1), True),
            "multilabel": (4, each, (label > 1) * 1, (seen > 0) * 1, weight, expit(seen), True),
        }
        yield Scored(task_named(task), *arrays[task])


@pytest.mark.parametrize("task", TASKS)
def test_every_metrics_interval_agrees_with_a_naive_bootstrap(task):
    first, second = weighted_models(task)
    draws = np.random.default_rng(1).integers(len(first), size=(300, len(first)))
    resamples = [(first.take(draw), second.take(draw)) for draw in draws]
    for metric in first.task.metrics_for(first):
        gaps = [metric.point(one) - metric.point(other) for one, other in resamples]
        tested = paired.paired_test(metric, first, second)
        assert half_width(tested.difference) == pytest.approx(1.96 * np.std(gaps), rel=0.2), metric.name


def test_equal_models_rarely_differ_on_classes_of_three_rows():
    p_values = []
    for seed in range(200):
        random = np.random.default_rng(seed)
        signal = 2 * random.normal(size=(180, 60))
        label, *guesses = ((signal + random.normal(size=signal.shape)).argmax(axis=1) for _ in range(3))
        models = [Scored(task_named("multiclass"), 60, np.arange(180), label, each, np.ones(180)) for each in guesses]
        p_values.append(paired.paired_test(MACRO_F1, *models).p_value)
    assert np.mean(np.array(p_values) < 0.05) < 0.06


def test_a_model_that_predicts_one_class_is_still_tested():
    model, _ = two_models(300)
    assert paired.paired_test(MCC, replace(model, prediction=model.prediction * 0), model).p_value < 1e-6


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
