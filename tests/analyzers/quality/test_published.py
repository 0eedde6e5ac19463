"""Figures that other people published for their own predictions."""

import pytest

from tests.runs import build


@pytest.mark.parametrize(
    ("score", "auc", "low", "high"),
    [("s100b", 0.7313686, 0.6301, 0.8326), ("ndka", 0.6119580, 0.5012, 0.7227), ("wfns", 0.8236789, 0.7485, 0.8988)],
)
def test_delongs_intervals_match_proc(real_data, score, auc, low, high):
    report = build(real_data / "pred_asah" / "aSAH.csv", label="outcome", score=score, positive="Poor")
    estimate = report.splits["val"].metrics["roc_auc"]
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((auc, low, high), abs=1e-4)


@pytest.mark.parametrize(
    ("model", "threshold", "confusion"),
    [
        ("linear", 0.309388, {"tn": 4199, "fp": 745, "fn": 489, "tp": 1079}),
        ("xgboost", 0.382176, {"tn": 4491, "fp": 453, "fn": 384, "tp": 1184}),
    ],
)
def test_confusion_counts_match_mljar(real_data, model, threshold, confusion):
    report = build(real_data / "pred_mljar_income" / model, threshold=threshold)
    assert report.sections["thresholds"].values["confusion"] == confusion
