"""What binary and multiclass runs share: each row belongs to one class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.tasks import formulas, margins
from reportgen.tasks.metric import Metric, loss_metric
from reportgen.tasks.scored import Scored
from reportgen.tasks.task import Task


def has_scores(rows: Scored) -> bool:
    return rows.scores is not None


def has_probabilities(rows: Scored) -> bool:
    return rows.scores is not None and rows.probabilities


def has_forecast(rows: Scored) -> bool:
    return rows.forecast is not None


ACCURACY = Metric("accuracy", "accuracy", formulas.accuracy, shows_skill=False, is_key=True)
BALANCED_ACCURACY = Metric("balanced_accuracy", "balanced accuracy", formulas.balanced_accuracy)
MCC = Metric("mcc", "MCC", formulas.mcc, bounds=(-1, 1), interval=margins.correlation)
ROC_AUC = Metric("roc_auc", "ROC AUC", formulas.roc_auc, needs=has_scores, interval=margins.delong, is_key=True)
LOG_LOSS = loss_metric("log_loss", "log loss", formulas.log_loss, needs=has_probabilities, is_key=True)
BRIER = loss_metric("brier", "Brier score", formulas.brier, needs=has_probabilities)
ECE = Metric("ece", "calibration error", formulas.ece, higher_is_better=False, needs=has_forecast, shows_skill=False)


def share_of(rows: Scored, is_counted: np.ndarray) -> Estimate:
    """Any share of the rows, with the interval that accuracy has."""
    return ACCURACY.estimate(as_hits(rows, is_counted))


def as_hits(rows: Scored, is_hit: np.ndarray) -> Scored:
    """The same rows, right just where `is_hit`."""
    return replace(
        rows, classes=2, label=np.ones(len(rows), np.int8), prediction=is_hit.view(np.int8), invalid_class=None
    )


class Classification(Task):
    has_classes = True
    trivial_answer = "the majority class"
    fold_metrics = (ACCURACY, BALANCED_ACCURACY)

    def fair_metric(self, headline: Metric, splits: Sequence[Scored]) -> Metric:
        return BALANCED_ACCURACY

    def loss(self, rows: Scored) -> np.ndarray:
        return (rows.label != rows.prediction).astype(float)

    def trivial(self, rows: Scored) -> Scored:
        stated = self._as_scores(rows.prevalence)
        return replace(
            rows,
            prediction=np.full(len(rows), rows.prevalence.argmax()),
            scores=np.broadcast_to(stated, (len(rows), *stated.shape)),
            probabilities=True,
        )

    def _as_scores(self, shares: np.ndarray) -> np.ndarray:
        return shares

    def _condensed(self, rows: Scored) -> Scored:
        codes = np.flatnonzero(rows.prevalence)
        prices = None
        if rows.prices is not None:
            prices = np.array([np.average(rows.prices, 0, rows.weight * (rows.label == code)) for code in codes])
        return Scored(self, rows.classes, codes, codes, codes, rows.prevalence[codes], prices=prices)

    def label_shares(self, label: np.ndarray, weight: np.ndarray, classes: int) -> np.ndarray:
        return np.bincount(label, weight, classes) / weight.sum()

    def wrongness(self, errors: Scored, rows: Scored) -> tuple[np.ndarray, str] | None:
        if has_probabilities(errors):
            return -errors.label_probability, "Lowest probability for the true class first."
        return None if errors.confidence is None else (errors.confidence, "Most confident first.")

    def written(self, answer: np.ndarray, classes: Sequence[str]) -> str:
        return classes[int(answer)]
