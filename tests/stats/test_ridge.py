import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from reportgen.stats.ridge import PENALTIES, fit_ridge


@pytest.mark.parametrize("weighted", [False, True])
def test_it_agrees_with_scikit_learn(weighted):
    rng = np.random.default_rng(0)
    x, weight = rng.normal(size=(80, 30)), rng.uniform(0.2, 2, 80) if weighted else np.ones(80)
    weight /= weight.mean()
    x /= np.sqrt(np.cov(x.T, aweights=weight, ddof=0).diagonal())
    y = x[:, :2] + rng.normal(size=(80, 2))
    ours, theirs = fit_ridge(x, y, weight), RidgeCV(80 * np.array(PENALTIES)).fit(x, y, sample_weight=weight)
    assert 80 * ours.penalty == pytest.approx(theirs.alpha_)
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x))
