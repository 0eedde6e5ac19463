"""One of several classes, with a score for each."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from types import MappingProxyType

import numpy as np

from reportgen.tasks import formulas
from reportgen.tasks.classification import (
    ACCURACY,
    BALANCED_ACCURACY,
    BRIER,
    ECE,
    LOG_LOSS,
    MCC,
    ROC_AUC,
    Classification,
    as_hits,
)
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored

MACRO_PRECISION = Metric("macro_precision", "macro precision", partial(formulas.macro, of_true=0))
MACRO_RECALL = Metric("macro_recall", "macro recall", partial(formulas.macro, of_true=1))
MACRO_F1 = Metric("macro_f1", "macro F1", partial(formulas.macro, of_true=0.5), is_key=True)


def top_k_accuracy(rows: Scored, k: int) -> formulas.Linearised:
    return formulas.accuracy(as_hits(rows, rows.classes_ahead < k))


def _top(k: int) -> Metric:
    return Metric(
        f"top{k}_accuracy",
        f"top-{k} accuracy",
        partial(top_k_accuracy, k=k),
        needs=lambda rows: rows.scores is not None and rows.classes > k,
        shows_skill=False,
    )


class Multiclass(Classification):
    name = "multiclass"
    metrics = (
        *(ACCURACY, _top(3), _top(5), BALANCED_ACCURACY, MACRO_PRECISION, MACRO_RECALL, MACRO_F1, MCC),
        *(ROC_AUC, LOG_LOSS, BRIER, ECE),
    )
    error_kinds = MappingProxyType({1: "wrong class"})

    def headline(self, final: Scored, searched: Scored) -> tuple[Metric, str]:
        return MACRO_F1, ""

    def predict(self, scores: np.ndarray, threshold: float) -> np.ndarray:
        return scores.argmax(axis=1)

    def forecast(self, rows: Scored) -> tuple[np.ndarray, np.ndarray] | None:
        if rows.scores is None or not rows.probabilities:
            return None if rows.confidence is None else (rows.confidence, rows.correct)
        return rows.scores.max(axis=1), rows.scores.argmax(axis=1) == rows.label

    def error_directions(self, errors: Scored) -> np.ndarray:
        return np.ones(len(errors), dtype=np.int8)

    def wrongness(self, errors: Scored, rows: Scored) -> tuple[np.ndarray, str] | None:
        if errors.scores is None or errors.probabilities:
            return super().wrongness(errors, rows)
        each = np.arange(len(errors))
        lead = errors.scores[each, errors.prediction] - errors.scores[each, errors.label]
        return lead, "Largest lead of the predicted class over the true one first."

    def shown_scores(self, rows: Scored) -> np.ndarray | None:
        return rows.confidence if rows.scores is None else rows.scores[np.arange(len(rows)), rows.prediction]

    def score_subject(self, classes: Sequence[str]) -> str:
        return "the predicted class"

    def towards(self, classes: Sequence[str]) -> str:
        return "the predicted class over the true one"

    def describe(self, target: str, classes: Sequence[str]) -> str:
        return f"Classifier{target} with {len(classes):,} classes"


MULTICLASS = Multiclass()
