import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from reportgen.stats.sweep import FEW_POSITIVES, Sweep, rank, rank_for_auc


@pytest.mark.parametrize("positives", [1, 7, FEW_POSITIVES, FEW_POSITIVES + 1])
@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_a_rare_class_has_the_auc_and_influence_that_a_full_sort_gives(positives, decimals):
    rng = np.random.default_rng(positives)
    positive, weight = np.arange(900) < positives, rng.uniform(0.5, 2, 900)
    scores = (rng.normal(size=900) + positive).round(decimals)
    quick, full = (Sweep(ranking, positive, weight) for ranking in (rank_for_auc(scores, positive), rank(scores)))
    assert quick.auc() == pytest.approx(roc_auc_score(positive, scores, sample_weight=weight))
    assert quick.auc_influence() == pytest.approx(full.auc_influence())
