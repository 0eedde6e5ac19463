"""Synthetic tables in the layouts that people's own scripts write."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.inputs.helpers import binary, load, load_columns, refusal

Y, P = binary(200)
HARD = (P >= 0.5).astype(int)
TOP = np.maximum(P, 1 - P)
NOISE = np.sin(np.arange(200))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Probability (%)", 100 * TOP),
        ("prob_pred_class", TOP),
        ("Confidence", P),
        ("Confidence", 100 * P),
        ("p_fraud", P),
    ],
)
def test_values_say_whose_probability_a_column_is(name, values):
    assert_allclose(load_columns({"Actual": Y, "Predicted": HARD, name: values}).splits["val"].scores, P)


def test_confidence_under_a_low_threshold_still_belongs_to_the_predicted_class():
    score = 0.4 * P
    hard = score >= 0.2
    run = load_columns({"y_true": Y, "y_pred": hard, "confidence": np.where(hard, score, 1 - score)})
    assert_allclose(run.splits["val"].scores, score)


def test_another_models_scores_and_bands_of_the_score_are_not_features():
    extra = {"svm_prob": P[::-1], "Risk_Level": np.where(P > 0.7, "High", "Low"), "row_index": np.arange(900, 700, -1)}
    kept = {"age": NOISE, "credit_risk_band": np.where(NOISE > 0, "A", "B")}
    run = load_columns({"actual": Y, "rf_prob": P, **extra, **kept}, score="rf_prob")
    assert list(run.splits["val"].features) == list(kept)


def test_the_label_on_another_scale_and_an_interval_are_not_features():
    truth, guess = 10 + P, 10 + P + NOISE / 9
    extra = {"y_true_log": np.log(truth), "y_pred_log": np.log(guess), "Lower": guess - 1}
    run = load_columns({"y_true": truth, "y_pred": guess, **extra, "actual_area": truth * 2})
    assert list(run.splits["val"].features) == ["actual_area"]


def test_several_models_side_by_side_are_named():
    message = refusal(pd.DataFrame({"y_test": P, "y_pred_rf": P / 2, "y_pred_lr": P / 3}))
    assert "“y_pred_rf” and “y_pred_lr” could each be" in message


def test_coefficients_named_by_a_column_transformer_declare_features():
    val = pd.DataFrame({"y_true": Y, "y_score": P, "age": NOISE, "city": "Oslo", "site": "a"})
    weights = pd.DataFrame({"feature": ["num__age", "cat__city_Oslo"], "coefficient": [1, 2]})
    assert list(load({"val": val, "coefficients": weights}).splits["val"].features) == ["age", "city"]
