import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import reportgen


def test_bounds_and_quantiles_among_the_other_columns_are_scored():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = X[:, 0] + np.random.default_rng(1).normal(size=300)
    model = LinearRegression().fit(X, y)
    low, high = model.predict(X) - 1, model.predict(X) + 1
    for others in ({"y_lower": low, "y_upper": high}, {"q10": low, "q90": high}):
        metrics = reportgen.from_estimator(model, val=(X, y, others)).splits["val"].metrics
        assert metrics["coverage"].value == pytest.approx(np.mean((low <= y) & (y <= high)))
