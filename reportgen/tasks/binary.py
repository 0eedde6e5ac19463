"""Two classes, of which code 1 is the positive one, and a single score."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from types import MappingProxyType

import numpy as np

from reportgen.tasks import formulas, margins
from reportgen.tasks.classification import (
    ACCURACY,
    BALANCED_ACCURACY,
    BRIER,
    ECE,
    LOG_LOSS,
    MCC,
    ROC_AUC,
    Classification,
    has_probabilities,
    has_scores,
)
from reportgen.tasks.metric import Metric, loss_metric
from reportgen.tasks.parity import SELECTION_RATIO, TPR_GAP
from reportgen.tasks.scored import Scored
from reportgen.tasks.separation import GINI, KS
from reportgen.wording import percent, quote

RARE_POSITIVES = 0.1  # below this share, ROC AUC says little about the alerts that a model raises

PRECISION = Metric("precision", "precision", formulas.precision, shows_skill=False, is_key=True)
RECALL = Metric("recall", "recall", partial(formulas.class_recall, code=1), shows_skill=False, is_key=True)
SPECIFICITY = Metric("specificity", "specificity", partial(formulas.class_recall, code=0), shows_skill=False)
F1 = Metric("f1", "F1", formulas.f1, shows_skill=False)
YOUDEN_J = Metric(
    "youden_j", "Youden's J", formulas.balanced_accuracy, bounds=(-1, 1), transform=lambda value: 2 * value - 1
)
AVERAGE_PRECISION = Metric(
    "average_precision", "average precision", formulas.average_precision, needs=has_scores, interval=margins.ranking
)


def row_costs(rows: Scored) -> np.ndarray:
    """What each row's prediction cost; every error costs 1 unless the user priced them."""
    return (
        rows.loss
        if rows.prices is None
        else rows.loss * np.where(rows.label == 1, rows.prices[:, 1], rows.prices[:, 0])
    )


COST = loss_metric(
    "cost",
    "cost per row",
    lambda rows: formulas.row_mean(rows, row_costs(rows)),
    needs=lambda rows: rows.prices is not None,
    shows_skill=False,
    is_key=True,
)


class Binary(Classification):
    name = "binary"
    metrics = (
        *(ACCURACY, BALANCED_ACCURACY, PRECISION, RECALL, SPECIFICITY, F1, YOUDEN_J, MCC),
        *(ROC_AUC, AVERAGE_PRECISION, GINI, KS, LOG_LOSS, BRIER, ECE, COST, SELECTION_RATIO, TPR_GAP),
    )
    has_positive_class = has_threshold = True
    error_kinds = MappingProxyType({1: "false positive", -1: "false negative"})

    def headline(self, final: Scored, searched: Scored) -> tuple[Metric, str]:
        if not final.prevalence.all():
            return ACCURACY, ""
        if final.scores is None:
            return BALANCED_ACCURACY, ""
        if searched.prevalence[1] < RARE_POSITIVES:
            return AVERAGE_PRECISION, f"because under {percent(RARE_POSITIVES)} of rows are positive"
        return ROC_AUC, ""

    def fair_metric(self, headline: Metric, splits: Sequence[Scored]) -> Metric:
        return ROC_AUC if all(map(has_scores, splits)) else BALANCED_ACCURACY

    def _as_scores(self, shares: np.ndarray) -> np.ndarray:
        return shares[1]

    def forecast(self, rows: Scored) -> tuple[np.ndarray, np.ndarray] | None:
        return (rows.scores, rows.label == 1) if rows.scores is not None and rows.probabilities else None

    def wrongness(self, errors: Scored, rows: Scored) -> tuple[np.ndarray, str] | None:
        if errors.scores is None or rows.scores is None or has_probabilities(errors):
            return super().wrongness(errors, rows)
        positive = rows.prediction == 1
        edges = [rows.scores[positive].min(initial=np.inf), rows.scores[~positive].max(initial=-np.inf)]
        boundary = np.mean([edge for edge in edges if np.isfinite(edge)])
        distance = self.error_directions(errors) * (errors.scores - boundary)
        return distance, "Furthest on the wrong side of the threshold first."

    def shown_scores(self, rows: Scored) -> np.ndarray | None:
        return rows.scores

    def score_subject(self, classes: Sequence[str]) -> str:
        return quote(classes[1])

    def towards(self, classes: Sequence[str]) -> str:
        return f"the class {quote(classes[1])}"

    def describe(self, target: str, classes: Sequence[str]) -> str:
        return f"Binary classifier{target}, {quote(classes[1])} against {quote(classes[0])}"


BINARY = Binary()
