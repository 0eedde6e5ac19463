"""The mean cost per row."""

import pandas as pd
import pytest

from tests.runs import build

TABLE = pd.DataFrame({"y_true": [0, 0, 0, 1, 1] * 20, "y_pred": [0, 0, 1, 0, 1] * 20})


def test_cost_is_the_mean_price_of_the_errors_and_can_be_gated():
    report = build(TABLE, cost_fn=4, max={"cost": 0.9})
    assert report.splits["val"].metrics["cost"].value == pytest.approx((1 + 4) / 5)
    assert report.splits["val"].trivial["cost"] == pytest.approx(2 * 4 / 5)
    assert not report.passed


def test_there_is_no_cost_until_an_error_is_priced():
    assert "cost" not in build(TABLE).splits["val"].metrics
