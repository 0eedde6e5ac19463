"""Any number of labels a row. Labels, predictions and scores each have a column per label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from reportgen.stats.sweep import Sweep, rank, ratio
from reportgen.tasks import formulas, margins
from reportgen.tasks.classification import has_scores
from reportgen.tasks.formulas import Linearised, Undefined
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored
from reportgen.tasks.task import Task


def _micro_f1(rows: Scored) -> Linearised:
    hits = 2.0 * (rows.label & rows.prediction).sum(axis=1)
    marks = rows.label.sum(axis=1) + rows.prediction.sum(axis=1)
    if not (total := float(rows.weight @ marks)):
        raise Undefined("no row has a label or is given one")
    value = min(float(rows.weight @ hits) / total, 1.0)
    return Linearised(value, lambda: (hits - value * marks) / total, rows.clusters.count)


def _macro_f1(rows: Scored) -> Linearised:
    hits, marks = 2 * (rows.label & rows.prediction), rows.label + rows.prediction
    totals = rows.weight @ marks
    if not totals.any():
        raise Undefined("no row has a label or is given one")
    each, per_hit = ratio(rows.weight @ hits, totals), ratio(np.ones(rows.classes), totals * rows.classes)
    # Part of an imagined hit per label, so that a rare label which is never found is not taken for certain.
    unseen = float(((per_hit * rows.typical_weight) ** 2).sum())
    return Linearised(
        float(each.mean()), lambda: hits @ per_hit - marks @ (each * per_hit), rows.clusters.count, unseen
    )


def label_sweep(rows: Scored, code: int) -> Sweep:
    assert rows.scores is not None
    return Sweep(rank(rows.scores[:, code]), rows.label[:, code] == 1, rows.weight)


def _macro_average_precision(rows: Scored) -> Linearised:
    occurring = np.flatnonzero(rows.weight @ rows.label)
    if not len(occurring):
        raise Undefined("no row has a label")
    value, slope = 0.0, np.zeros(len(rows))
    for code in occurring:
        sweep = label_sweep(rows, int(code))
        value += sweep.average_precision() / rows.classes
        slope += sweep.average_precision_influence() / rows.classes
    return Linearised(min(value, 1.0), lambda: slope, rows.clusters.count)


MICRO_F1 = Metric("micro_f1", "micro F1", _micro_f1, is_key=True)
MACRO_F1 = Metric("macro_f1", "macro F1", _macro_f1, is_key=True)
SUBSET_ACCURACY = Metric(
    "subset_accuracy",
    "subset accuracy",
    lambda rows: formulas.row_mean(rows, rows.correct),
    shows_skill=False,
    is_key=True,
)
HAMMING_LOSS = Metric(
    "hamming_loss", "Hamming loss", formulas.mae, higher_is_better=False, is_loss=True, shows_skill=False, is_key=True
)
MACRO_AVERAGE_PRECISION = Metric(
    "macro_average_precision",
    "macro average precision",
    _macro_average_precision,
    needs=has_scores,
    interval=margins.ranking,
    is_key=True,
)


class Multilabel(Task):
    name = "multilabel"
    metrics = (MICRO_F1, MACRO_F1, SUBSET_ACCURACY, HAMMING_LOSS, MACRO_AVERAGE_PRECISION)
    fold_metrics = (MACRO_F1, SUBSET_ACCURACY)
    has_label_sets = has_threshold = True
    trivial_answer = "the commonest labels"
    loss_name = "share of labels wrong"
    loss_moves = ("further", "closer")
    error_kinds = MappingProxyType({1: "wrong label", -1: "missed label"})

    def headline(self, final: Scored, searched: Scored) -> tuple[Metric, str]:
        return MICRO_F1, ""

    def fair_metric(self, headline: Metric, splits: Sequence[Scored]) -> Metric:
        return MICRO_F1

    def loss(self, rows: Scored) -> np.ndarray:
        return (rows.label != rows.prediction).mean(axis=1)

    def trivial(self, rows: Scored) -> Scored:
        """As many of the commonest labels as give the best micro F1, since giving none at all is no bar to clear."""
        shares = self.label_shares(rows.label, rows.weight, rows.classes)
        commonest = np.argsort(-shares, kind="stable")
        micro_f1 = 2 * np.cumsum(shares[commonest]) / (shares.sum() + np.arange(1, rows.classes + 1))
        given = np.isin(np.arange(rows.classes), commonest[: micro_f1.argmax() + 1]).astype(np.int8)
        prediction, scores = (np.broadcast_to(each, rows.label.shape) for each in (given, shares))
        return replace(rows, prediction=prediction, scores=scores, probabilities=True)

    def label_shares(self, label: np.ndarray, weight: np.ndarray, classes: int) -> np.ndarray:
        return weight @ label / weight.sum()

    def error_directions(self, errors: Scored) -> np.ndarray:
        return np.where((errors.prediction > errors.label).any(axis=1), np.int8(1), np.int8(-1))

    def wrongness(self, errors: Scored, rows: Scored) -> tuple[np.ndarray, str]:
        if errors.scores is None or not errors.probabilities:
            return errors.loss, "Most labels wrong first."
        wrong = errors.label != errors.prediction
        return (np.abs(errors.scores - errors.label) * wrong).sum(axis=1), "Most labels confidently wrong first."

    def towards(self, classes: Sequence[str]) -> str:
        return "the predicted labels"

    def written(self, answer: np.ndarray, classes: Sequence[str]) -> str:
        return ", ".join(classes[code] for code in np.flatnonzero(answer).tolist()) or "(none)"

    def describe(self, target: str, classes: Sequence[str]) -> str:
        return f"Multilabel classifier{target} with {len(classes):,} labels"


MULTILABEL = Multilabel()
