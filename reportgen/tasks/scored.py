"""Rows that have both a true and a predicted value, with what several metrics share."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.stats.hashing import smallest
from reportgen.stats.intervals import Clusters, Spread
from reportgen.stats.pieces import columns_of, row_blocks
from reportgen.stats.streaks import Streaks
from reportgen.stats.sweep import Ranking, Sweep, rank, rank_for_auc, ratio

if TYPE_CHECKING:
    from reportgen.tasks.task import Task

IMAGINED_ROWS = 3  # of the usual weight, beside a class's own


@dataclass(frozen=True, eq=False)
class Scored:
    task: Task
    classes: int  # 0 for regression
    rows: np.ndarray  # each row's position in its split
    label: np.ndarray
    prediction: np.ndarray
    weight: np.ndarray
    scores: np.ndarray | None = None
    probabilities: bool = False
    confidence: np.ndarray | None = None  # multiclass: the predicted class's probability, where that is all there is
    group: np.ndarray | None = None
    prices: np.ndarray | None = None  # rows × 2: what a false positive and a false negative cost, where the user said
    ticket: np.ndarray | None = None  # random, and the same for a row wherever it stands in its file
    protected: np.ndarray | None = None  # rows × protected columns: each row's level, or -1 where it is not compared
    moment: np.ndarray | None = None  # regression with a time: small whole numbers that rise with it
    scale: np.ndarray | None = None  # MASE's divisor for the row's series; NaN where it has none
    is_series: bool = False  # a forecast: one row a period, for each series
    bounds: np.ndarray | None = None  # rows × 2: the stated lower and upper end; NaN where missing
    quantiles: np.ndarray | None = None  # rows × `levels`; NaN where missing
    levels: tuple[float, ...] = ()
    invalid_class: int | None = None  # the code of an answer that is no class; no label has it

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> Scored:
        """The rows picked by a mask or by indices."""
        indices = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        held: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        held = {name: each[indices] for name, each in held.items() if isinstance(each, np.ndarray)}
        return replace(self, **held)

    def with_answers(self, prediction: np.ndarray) -> Scored:
        """The same rows as answered by a rule that states no bounds or quantiles."""
        return replace(self, prediction=prediction, bounds=None, quantiles=None, levels=())

    def timeless(self) -> Scored:
        """The same rows, taken to run in no streaks and no series."""
        return replace(self, moment=None, group=None if self.is_series else self.group)

    def drawn(self, most: int) -> np.ndarray:
        """The places of a random sample, in random order. Neither depends on the order of the rows."""
        return smallest(np.random.default_rng(0).permutation(len(self)) if self.ticket is None else self.ticket, most)

    def sample(self, most: int) -> Scored:
        return self.take(self.drawn(most))

    def reweighted(self, weight: np.ndarray) -> Scored:
        """The same rows under other weights, as a bootstrap needs, without sorting again."""
        other = replace(self, weight=weight)
        if self.scores is not None and self.scores.ndim == 1:
            vars(other)["ranking"] = self.ranking
        return other

    @cached_property
    def total(self) -> float:
        return float(self.weight.sum())

    def mean(self, values: np.ndarray) -> float:
        return float((self.weight * values).sum()) / self.total

    @cached_property
    def clusters(self) -> Clusters:
        if self.moment is None:
            return Clusters(self.group, self.weight)
        return Streaks(self.group, self.weight, self.moment, self.prediction - self.label, self.is_series)

    @cached_property
    def spreads(self) -> dict[object, Spread]:
        """By a metric's formula, which several may share: ROC AUC and Gini, or MSE and RMSE."""
        return {}

    @cached_property
    def ranking(self) -> Ranking:
        assert self.scores is not None
        return rank(self.scores)

    @cached_property
    def sweep(self) -> Sweep:
        return Sweep(self.ranking, self.label == 1, self.weight)

    def sweep_of(self, code: int) -> Sweep:
        """One class against the rest."""
        assert self.scores is not None
        return Sweep(rank(self.scores[:, code]), self.label == code, self.weight)

    @cached_property
    def _class_ranking(self) -> tuple[np.ndarray, np.ndarray]:
        assert self.scores is not None
        aucs, influence = np.full(self.classes, np.nan), np.zeros(len(self))
        for code, scores in enumerate(columns_of(self.scores)):
            if not (self.prevalence[code] > 0 and self.class_rows[code] < len(self)):
                continue
            positive = self.label == code
            sweep = Sweep(rank_for_auc(scores, positive), positive, self.weight)
            aucs[code] = sweep.auc()
            influence += sweep.auc_influence()
        return aucs, influence / self.classes

    @property
    def class_aucs(self) -> np.ndarray:
        """Each class's ROC AUC against the rest; NaN for a class without rows."""
        return self._class_ranking[0]

    def class_auc_influence(self) -> np.ndarray:
        return self._class_ranking[1]

    @cached_property
    def correct(self) -> np.ndarray:
        return self.loss == 0

    @cached_property
    def cell(self) -> np.ndarray:
        """Each row's flat index into the confusion matrix."""
        return self.label.astype(np.intp) * self.classes + self.prediction

    @cached_property
    def confusion(self) -> np.ndarray:
        """Weighted counts: a row per true class, a column per predicted class."""
        return np.bincount(self.cell, self.weight, self.classes**2).reshape(self.classes, self.classes)

    @cached_property
    def class_rows(self) -> np.ndarray:
        return np.bincount(self.label, minlength=self.classes)

    @cached_property
    def rarest_class(self) -> int:
        """Among the classes that occur."""
        return int(np.where(self.class_rows, self.class_rows, len(self) + 1).argmin())

    @cached_property
    def rarest_draws(self) -> int:
        """The independent draws, rows or groups, behind the rarest class."""
        return int(np.count_nonzero(np.bincount(self.clusters.codes[self.label == self.rarest_class])))

    @cached_property
    def typical_weight(self) -> float:
        """Dividing a total by this gives Kish's effective number of rows."""
        return self.mean(self.weight)

    @cached_property
    def class_typical_weight(self) -> np.ndarray:
        """`typical_weight` for each true class. A class that a sample keeps more of is made of lighter rows."""
        squares, totals = np.bincount(self.label, self.weight**2, self.classes), self.confusion.sum(axis=1)
        # A small class may hold only light rows by luck.
        own_share = self.class_rows / (self.class_rows + IMAGINED_ROWS)
        own = ratio(squares, totals, otherwise=self.typical_weight)
        return np.minimum(own**own_share * self.typical_weight ** (1 - own_share), self.typical_weight)

    @cached_property
    def prevalence(self) -> np.ndarray:
        return self.confusion.sum(axis=1) / self.total

    @cached_property
    def label_probability(self) -> np.ndarray:
        """The probability that the model gave to each row's true class."""
        assert self.scores is not None
        if self.scores.ndim == 1:
            return np.where(self.label == 1, self.scores, 1 - self.scores.astype(float))
        return self.scores[np.arange(len(self)), self.label].astype(float)

    @cached_property
    def classes_ahead(self) -> np.ndarray:
        """How many outscore the true one. Among tied scores the later class comes first, as in scikit-learn."""
        assert self.scores is not None
        own, counts = self.scores[np.arange(len(self)), self.label][:, None], []
        for block in row_blocks(self.scores):
            scores, is_later = self.scores[block], np.arange(self.classes) > self.label[block, None]
            counts.append(np.count_nonzero((scores > own[block]) | ((scores == own[block]) & is_later), axis=1))
        return np.concatenate(counts)

    @cached_property
    def forecast(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Stated probabilities and whether each came true: of the positive class, or else of the top label."""
        return self.task.forecast(self)

    @cached_property
    def loss(self) -> np.ndarray:
        return self.task.loss(self)
