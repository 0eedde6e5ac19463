import numpy as np
import pytest
from scipy import stats

from reportgen.stats.chance import agreement_z, covariance_z, ranks, signed_rank_z
from reportgen.stats.intervals import Clusters

ROWS = 2000
ALONE = Clusters(None, np.ones(ROWS))


def test_the_covariance_of_ranks_with_a_label_is_mann_and_whitneys_test():
    rng = np.random.default_rng(0)
    label = rng.random(ROWS) < 0.2
    scores = (rng.normal(size=ROWS) + 0.15 * label).round(1)
    expected = stats.norm.isf(stats.mannwhitneyu(scores[label], scores[~label], alternative="greater").pvalue)
    assert covariance_z(label * 1.0, ranks(scores), ALONE) == pytest.approx(expected, abs=0.01)


def test_agreement_is_the_covariance_of_one_hot_columns():
    label, prediction = np.random.default_rng(0).choice(3, (2, ROWS), p=[0.6, 0.3, 0.1])
    expected = covariance_z(np.eye(3)[label], np.eye(3)[prediction], ALONE)
    assert agreement_z(label, prediction, 3, ALONE) == pytest.approx(expected)


def test_light_rows_of_a_class_prove_as_much_as_heavy_ones():
    rng = np.random.default_rng(0)
    label = (rng.random(ROWS) < 0.05).astype(int)
    scores = rng.normal(size=ROWS) + 0.3 * label
    prediction, sampled = (scores > 0).astype(int), Clusters(None, np.where(label, 1.0, 50.0))
    for z in (
        lambda clusters: covariance_z(label * 1.0, ranks(scores), clusters),
        lambda clusters: agreement_z(label, prediction, 2, clusters),
    ):
        assert z(sampled) == pytest.approx(z(ALONE), rel=0.02)


def test_signed_ranks_are_wilcoxons_test():
    gains = np.random.default_rng(0).normal(0.06, 1, ROWS)
    expected = stats.norm.isf(stats.wilcoxon(gains, alternative="greater").pvalue)
    assert signed_rank_z(gains, ALONE) == pytest.approx(expected, abs=0.01)


def test_copies_within_groups_prove_no_more():
    rng = np.random.default_rng(0)
    first = rng.normal(size=ROWS)
    second = 0.08 * first + rng.normal(size=ROWS)
    copies = Clusters(np.arange(ROWS).repeat(5), np.ones(5 * ROWS))
    expected = covariance_z(first, second, ALONE)
    assert covariance_z(first.repeat(5), second.repeat(5), copies) == pytest.approx(expected, rel=0.01)
