"""What a task is: everything that differs between kinds of prediction, so that nothing else has to ask which it is."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from reportgen.core.blocks import Cell, Share
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored


class Task(ABC):
    name: str
    metrics: tuple[Metric, ...]  # in the order shown
    fold_metrics: tuple[Metric, ...]  # shown by fold, beside the headline

    # What a row's answer is. Analyzers declare which of these they need.
    has_classes = False  # one of several classes
    has_positive_class = False  # one of two, with a single score
    has_label_sets = False  # any number of labels
    has_quantity = False  # a number
    has_threshold = False  # scores become predictions at a threshold

    trivial_answer: str  # what the trivial model always predicts
    loss_name = "error rate"  # the mean of `loss`
    loss_moves = ("broken", "fixed")  # a row whose loss rose from one model to the next, and one whose loss fell
    error_kinds: Mapping[int, str]  # by the value of `error_directions`

    def metrics_for(self, rows: Scored) -> list[Metric]:
        return [metric for metric in self.metrics if metric.needs(rows)]

    @abstractmethod
    def headline(self, final: Scored, searched: Scored) -> tuple[Metric, str]:
        """The default headline metric and, where it is not the usual one, a clause that says why."""

    @abstractmethod
    def fair_metric(self, headline: Metric, splits: Sequence[Scored]) -> Metric:
        """The metric for comparing sets of rows whose labels may be mixed differently."""

    def skill_metric(self, fair: Metric) -> Metric:
        """A fair metric on which 1 is flawless."""
        return fair

    @abstractmethod
    def loss(self, rows: Scored) -> np.ndarray:
        """Per row, zero where the prediction is right."""

    def loss_cell(self, mean_loss: float) -> Cell:
        return Share(mean_loss)

    @abstractmethod
    def trivial(self, rows: Scored) -> Scored:
        """The same rows as answered by a model that knows only how their labels are distributed."""

    def trivial_scores(self, rows: Scored) -> dict[str, float | None]:
        constant = self.trivial(self._condensed(rows))
        values = {metric.name: metric.point(constant) for metric in self.metrics_for(rows)}
        return {name: None if math.isnan(value) else round(value, 14) + 0.0 for name, value in values.items()}

    def _condensed(self, rows: Scored) -> Scored:
        """As few rows as give a constant model the same scores."""
        return rows

    def predict(self, scores: np.ndarray, threshold: float) -> np.ndarray:
        # As float64, so that a float32 score meets the threshold exactly as it does in the sweep.
        return (scores >= np.float64(threshold)).astype(np.int8)

    def forecast(self, rows: Scored) -> tuple[np.ndarray, np.ndarray] | None:
        """A stated probability per row, and whether it came true."""
        return None

    def label_shares(self, label: np.ndarray, weight: np.ndarray, classes: int) -> np.ndarray:
        """Per class, the weighted share of the rows that have it. Every row must have a label."""
        return np.zeros(0)

    def error_directions(self, errors: Scored) -> np.ndarray:
        """Per row, a key of `error_kinds`: the sign of a contribution that pushes towards the wrong answer."""
        return np.where(errors.prediction > errors.label, np.int8(1), np.int8(-1))

    @abstractmethod
    def wrongness(self, errors: Scored, rows: Scored) -> tuple[np.ndarray, str] | None:
        """How wrong each error among `rows` is, and that order in words; None where the predictions do not say."""

    def shown_scores(self, rows: Scored) -> np.ndarray | None:
        """The one score to show beside each row."""
        return None

    def score_subject(self, classes: Sequence[str]) -> str:
        """What `shown_scores` are the scores of."""
        return "the prediction"

    @abstractmethod
    def towards(self, classes: Sequence[str]) -> str:
        """What a positive contribution pushes towards."""

    @abstractmethod
    def written(self, answer: np.ndarray, classes: Sequence[str]) -> str | float:
        """One row's label or prediction, as the report shows it."""

    @abstractmethod
    def describe(self, target: str, classes: Sequence[str]) -> str:
        """The kind of model; `target` is a phrase such as " of “churn”", or empty."""

    def __repr__(self) -> str:
        return self.name
