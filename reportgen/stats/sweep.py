"""One pass down the sorted scores, behind every curve, threshold and ranking metric."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

FINEST_STEP = 0.03  # of a coarse sweep, as the true plus the false positive rate that it adds
FEW_POSITIVES = 200  # finding a row's place among more is no quicker than sorting


@dataclass(frozen=True, eq=False)
class Ranking:
    thresholds: np.ndarray  # the distinct scores, descending
    level: np.ndarray  # per row, the index of its score in `thresholds`

    @cached_property
    def _negated(self) -> np.ndarray:
        return -self.thresholds

    @cached_property
    def rows_above(self) -> np.ndarray:
        """The rows in the first 0, 1, 2 ... levels."""
        return np.r_[0, np.cumsum(np.bincount(self.level))]

    def reached(self, thresholds: np.ndarray | float) -> np.ndarray:
        """How many levels are at least the threshold."""
        return np.searchsorted(self._negated, -np.asarray(thresholds), side="right")

    def gap(self, threshold: float) -> tuple[float, float]:
        """The highest score below the threshold and the lowest that meets it; infinite where there is none."""
        reached = int(self.reached(threshold))
        below = float(self.thresholds[reached]) if reached < len(self.thresholds) else -math.inf
        return below, float(self.thresholds[reached - 1]) if reached else math.inf

    def round_between(self, low: float, high: float) -> float:
        """The roundest number strictly between two others that is no row's score."""
        # Beyond the scores, 0 and 1 are the natural ends, and tell nothing of the last row.
        if math.isinf(high):
            high = max(2 * low, 1.5)
        if math.isinf(low):
            low = min(2 * high, -1.5)
        if low < 0 < high and self.gap(0.0)[1] != 0:
            return 0.0
        coarsest = -math.ceil(math.log10(max(abs(low), abs(high))))
        for decimals in range(coarsest, coarsest + 17):
            middle, unit = round((low + high) / 2, decimals), 10.0**-decimals
            for shift in (0, -1, 1, -0.5, 0.5):
                value = round(middle + shift * unit, decimals + 1)
                if low < value < high and self.gap(value)[1] != value:
                    return value
        return high  # neighbouring floats

    def keeps_apart(self, threshold: float, others: Sequence[float], least: int) -> bool:
        """Whether no rows or at least `least` lie between the threshold and each of the others, and either end."""
        rows = self.rows_above[self.reached(np.array([threshold, *others, math.inf, -math.inf]))]
        between = np.abs(rows[1:] - rows[0])
        return bool(((between == 0) | (between >= least)).all())


def rank(scores: np.ndarray) -> Ranking:
    negated, level = np.unique(-scores, return_inverse=True)
    return Ranking(-negated.astype(float) + 0.0, level)


def rank_for_auc(scores: np.ndarray, positive: np.ndarray) -> Ranking:
    """ROC AUC is blind to the order of the negatives between two positives, so a rare class needs no sort."""
    if np.count_nonzero(positive) > FEW_POSITIVES:
        return rank(scores)
    theirs = np.unique(scores[positive])
    below = np.searchsorted(theirs, scores)
    level = 2 * (len(theirs) - below) - (theirs.take(below, mode="clip") == scores)
    return Ranking(np.r_[np.inf, theirs[::-1].repeat(2)], level)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Weighted confusion counts when each distinct score in turn is the threshold."""

    ranking: Ranking
    positive: np.ndarray  # per row
    weight: np.ndarray

    @cached_property
    def _cell(self) -> np.ndarray:
        """Each row's place in a table of the negatives' levels and then the positives'."""
        return self.ranking.level + self.positive * self._levels

    @cached_property
    def _levels(self) -> int:
        return int(self.ranking.level.max(initial=-1)) + 1

    @cached_property
    def _weights(self) -> np.ndarray:
        return np.bincount(self._cell, self.weight, 2 * self._levels)

    @property
    def positives_at(self) -> np.ndarray:
        return self._weights[self._levels :]

    @property
    def negatives_at(self) -> np.ndarray:
        return self._weights[: self._levels]

    @cached_property
    def tp(self) -> np.ndarray:
        return np.cumsum(self.positives_at)

    @cached_property
    def fp(self) -> np.ndarray:
        return np.cumsum(self.negatives_at)

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    @cached_property
    def precision(self) -> np.ndarray:
        return ratio(self.tp, self.tp + self.fp)

    def counts_at(self, thresholds: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """True and false positives when a score of at least the threshold is called positive."""
        reached = self.ranking.reached(thresholds)
        return np.where(reached, self.tp[reached - 1], 0.0), np.where(reached, self.fp[reached - 1], 0.0)

    def errors_at(self, thresholds: np.ndarray | float) -> np.ndarray:
        tp, fp = self.counts_at(thresholds)
        return fp + (self.positives - tp)

    def cheapest_threshold(self, cost_fp: float, cost_fn: float) -> float:
        """The highest of tied optima; just above every score where calling nothing positive is cheaper still."""
        costs = cost_fp * self.fp + cost_fn * (self.positives - self.tp)
        tolerance = 1e-12 * (cost_fp * self.negatives + cost_fn * self.positives)
        if cost_fn * self.positives < costs.min() - tolerance:
            return float(np.nextafter(self.ranking.thresholds[0], np.inf))
        return float(self.ranking.thresholds[np.argmax(costs <= costs.min() + tolerance)])

    def youden_threshold(self) -> float:
        return self.cheapest_threshold(cost_fp=self.positives, cost_fn=self.negatives)

    def auc(self) -> float:
        pairs = float(self.negatives_at @ (self.tp - self.positives_at / 2))
        return min(pairs / (self.positives * self.negatives), 1.0)

    def auc_influence(self) -> np.ndarray:
        """DeLong's placements, scaled so that their squares sum to his variance."""
        auc, count = self.auc(), int(np.count_nonzero(self.positive))
        of_positive = (1 - (self.fp - self.negatives_at / 2) / self.negatives - auc) / self.positives
        of_negative = ((self.tp - self.positives_at / 2) / self.positives - auc) / self.negatives
        bessel = [np.sqrt(rows / max(rows - 1, 1)) for rows in (count, len(self.positive) - count)]
        return self._per_row(of_positive * bessel[0], of_negative * bessel[1])

    def average_precision(self) -> float:
        return min(float(self.positives_at @ self.precision) / self.positives, 1.0)

    def average_precision_influence(self) -> np.ndarray:
        # A row changes the precision at its own threshold and at every lower one.
        step = ratio(self.positives_at, self.tp + self.fp)
        raised = np.cumsum((step * (1 - self.precision))[::-1])[::-1]
        lowered = np.cumsum((step * self.precision)[::-1])[::-1]
        return self._per_row(self.precision - self.average_precision() + raised, -lowered) / self.positives

    def _per_row(self, of_positive: np.ndarray, of_negative: np.ndarray) -> np.ndarray:
        return np.concatenate([of_negative, of_positive]).take(self._cell)

    @cached_property
    def _along(self) -> np.ndarray:
        """How far along the ROC curve the first 0, 1, 2 ... levels reach."""
        return np.r_[0, self.tp / (self.positives or 1) + self.fp / (self.negatives or 1)]

    def outline(self, most: int) -> np.ndarray:
        """Indices of at most about `most` thresholds, evenly spread along the ROC curve."""
        along = self._along[1:]
        if len(along) <= most:
            return np.arange(len(along))
        return np.unique(np.searchsorted(along, np.linspace(0, along[-1], most)))

    def roc_points(self, most: int) -> tuple[list[float], list[float]]:
        """False and true positive rates, from the origin."""
        at = self.outline(most)
        return [0.0, *(self.fp[at] / self.negatives).tolist()], [0.0, *(self.tp[at] / self.positives).tolist()]

    def precision_points(self, most: int) -> tuple[list[float], list[float]]:
        """Recall and precision in steps, as average precision counts them: a straight line would overstate it."""
        recall = self.tp / self.positives
        at = np.unique(np.minimum(np.searchsorted(recall, np.linspace(1 / most, 1, most)), len(recall) - 1))
        ends = np.column_stack([np.r_[0, recall[at][:-1]], recall[at]])
        return ends.ravel().tolist(), np.repeat(self.precision[at], 2).tolist()

    def coarse(self, least: int, fixed: Sequence[float] = (), clear_of: int | None = None) -> Sweep:
        """The sweep that may be shared: each step parts at least `least` rows, at a round number that is no score.

        Its first threshold lies above every score. `fixed` are thresholds whose counts are known from elsewhere.
        Each becomes a step unless it is too close to an end or to another, and all other steps keep clear of it.
        `clear_of` is a known count of rows called positive that no threshold gives; no step comes near that either.
        """
        ranking = self.ranking
        # Thresholds, by the number of levels that meet them.
        cuts = {int(ranking.reached(end)): ranking.round_between(*ranking.gap(end)) for end in (math.inf, -math.inf)}
        known = [int(ranking.reached(threshold)) for threshold in fixed]
        pending = list(pairwise(sorted({*cuts, *known})))
        for place, threshold in reversed(list(enumerate(fixed))):
            if ranking.keeps_apart(threshold, fixed[:place], least):
                cuts[known[place]] = threshold
        while pending:
            start, end = pending.pop()
            if (middle := self._cut_between(start, end, least)) is not None:
                reached = int(ranking.reached(middle))
                cuts[reached] = middle
                pending += [(start, reached), (reached, end)]
        edges = sorted(cuts)
        if clear_of is not None:
            edges[1:-1] = [edge for edge in edges[1:-1] if abs(ranking.rows_above[edge] - clear_of) >= least]
        step = np.repeat(np.arange(1, len(edges)), np.diff(edges))
        thresholds = np.array([cuts[edge] for edge in edges])
        return Sweep(Ranking(thresholds, step[ranking.level]), self.positive, self.weight)

    def _cut_between(self, start: int, end: int, least: int) -> float | None:
        """A round threshold about halfway between two cuts, with `least` rows on either side."""
        rows, scores = self.ranking.rows_above, self.ranking.thresholds
        first = int(np.searchsorted(rows, rows[start] + least))
        last = int(np.searchsorted(rows, rows[end] - least, side="right")) - 1
        length = self._along[end] - self._along[start]
        if first > last or length < FINEST_STEP:
            return None
        middle_third = np.searchsorted(self._along, self._along[start] + length * np.array([1, 2]) / 3)
        first, last = np.clip(middle_third, first, last)
        return self.ranking.round_between(float(scores[last]), float(scores[first - 1]))


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """Elementwise division that gives `otherwise` where the divisor is zero."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, otherwise), where=bottom != 0)
