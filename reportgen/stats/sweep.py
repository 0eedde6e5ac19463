"""One pass down the sorted scores, behind every curve, threshold and ranking metric."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Ranking:
    thresholds: np.ndarray  # the distinct scores, descending
    level: np.ndarray  # per row, the index of its score in `thresholds`


def rank(scores: np.ndarray) -> Ranking:
    negated, level = np.unique(-scores, return_inverse=True)
    return Ranking(-negated.astype(float) + 0.0, level)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Weighted confusion counts when each distinct score in turn is the threshold."""

    ranking: Ranking
    positive: np.ndarray  # per row
    weight: np.ndarray

    @cached_property
    def positives_at(self) -> np.ndarray:
        return np.bincount(self.ranking.level, self.weight * self.positive)

    @cached_property
    def negatives_at(self) -> np.ndarray:
        return np.bincount(self.ranking.level, self.weight * ~self.positive)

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
        reached = np.searchsorted(-self.ranking.thresholds, -np.asarray(thresholds), side="right")
        return np.where(reached, self.tp[reached - 1], 0.0), np.where(reached, self.fp[reached - 1], 0.0)

    def cost_at(self, thresholds: np.ndarray | float, cost_fp: float, cost_fn: float) -> np.ndarray:
        tp, fp = self.counts_at(thresholds)
        return cost_fp * fp + cost_fn * (self.positives - tp)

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
        return np.concatenate([of_negative, of_positive])[self.ranking.level + self.positive * len(of_negative)]

    def outline(self, most: int) -> np.ndarray:
        """Indices of at most about `most` thresholds, evenly spread along the ROC curve."""
        along = self.tp / (self.positives or 1) + self.fp / (self.negatives or 1)
        if len(along) <= most:
            return np.arange(len(along))
        return np.unique(np.searchsorted(along, np.linspace(0, along[-1], most)))


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """Elementwise division that gives `otherwise` where the divisor is zero."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, otherwise), where=bottom != 0)
