import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from reportgen.stats.classes import class_scores


@pytest.mark.parametrize(("values", "shape"), [(4, (2, 80)), (2, (2, 80, 4))])
def test_class_scores_are_scikit_learns(values, shape):
    rng = np.random.default_rng(0)
    (label, prediction), weight = rng.integers(values, size=shape), rng.uniform(0, 3, 80)
    found = class_scores(label, prediction, weight, 4)
    expected = precision_recall_fscore_support(label, prediction, sample_weight=weight)[:3]
    assert np.array([found.precision, found.recall, found.f1]) == pytest.approx(np.array(expected))
