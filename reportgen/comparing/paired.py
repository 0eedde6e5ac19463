"""Tests of the difference between two models on the same rows, which share their weights and groups."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Z95, Difference, Spread, p_of, symmetric_interval
from reportgen.tasks.classification import ACCURACY, ECE, ROC_AUC
from reportgen.tasks.formulas import calibration_bin
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored


@dataclass(frozen=True)
class Tested:
    difference: Estimate
    p_value: float | None
    method: str

    @classmethod
    def of(cls, gap: Difference, method: str) -> Tested:
        return cls(gap.estimate, None if gap.estimate.low is None else p_of(gap.z), method)


def paired_test(metric: Metric, first: Scored, second: Scored) -> Tested:
    """First minus second, for a metric that is defined on both."""
    if metric is ROC_AUC:
        return delong(first, second)
    if metric is ACCURACY:
        return mcnemar(first, second)
    if metric is ECE or _moves_with_rows(metric, first) or _moves_with_rows(metric, second):
        return _tested(metric, first, second, _spread(metric, first, second), "delta method")
    gap = metric.difference(first, second)
    if gap.estimate.low is None and not gap.value:
        return Tested(Estimate(0.0, 0.0, 0.0), 1.0, "no difference")
    return Tested.of(gap, "paired bootstrap")


def delong(first: Scored, second: Scored) -> Tested:
    return _tested(ROC_AUC, first, second, replace(_spread(ROC_AUC, first, second), tail_df=math.inf), "DeLong")


def mcnemar(first: Scored, second: Scored) -> Tested:
    """Exact, with Bonett and Price's interval. Weighted or grouped rows take the test's large-sample form."""
    gap, rows = ACCURACY.point(first) - ACCURACY.point(second), len(first)
    gained, lost = (int((one.correct & ~other.correct).sum()) for one, other in ((first, second), (second, first)))
    if not gained + lost or first.clusters.count < rows or np.ptp(first.weight) > 0:
        return _tested(ACCURACY, first, second, _spread(ACCURACY, first, second), "McNemar")
    centre = (gained - lost) / (rows + 2)
    half = Z95 * math.sqrt(((gained + lost + 2) / (rows + 2) - centre**2) / (rows + 2))
    interval = Estimate(gap, max(min(centre - half, gap), -1.0), min(max(centre + half, gap), 1.0))
    return Tested(interval, min(2 * float(bdtr(min(gained, lost), gained + lost, 0.5)), 1.0), "McNemar")


def _moves_with_rows(metric: Metric, rows: Scored) -> bool:
    """Whether its formula says how, as a user's function does not."""
    return metric.figure(rows).slope is not None


def _spread(metric: Metric, first: Scored, second: Scored) -> Spread:
    # A class of two or three rows shows too little of its own variance, and so does a difference on those rows.
    disagreement = first.mean((first.prediction != second.prediction).reshape(len(first), -1).any(axis=1))
    unseen = disagreement * sum(metric.figure(rows).unseen_variance for rows in (first, second))
    stretch = metric.transform(1) - metric.transform(0)
    return first.clusters.spread(_influence(metric, first) - _influence(metric, second), unseen * stretch**2)


def _influence(metric: Metric, rows: Scored) -> np.ndarray:
    influence = _calibration_influence(rows) if metric is ECE else metric.influence(rows)
    return np.zeros(len(rows)) if influence is None else influence


def _calibration_influence(rows: Scored) -> np.ndarray:
    """The figure is biased upwards, which denies it an interval of its own but largely cancels in a difference."""
    assert rows.forecast is not None
    stated, happened = rows.forecast
    bins, gaps = calibration_bin(stated), happened - stated
    signed = np.sign(np.bincount(bins, rows.weight * gaps))[bins] * gaps
    return rows.weight * (signed - rows.mean(signed)) / rows.total


def _tested(metric: Metric, first: Scored, second: Scored, spread: Spread, method: str) -> Tested:
    gap = metric.point(first) - metric.point(second)
    if spread.error < 1e-6 * abs(gap):
        # Every row moved alike, as from a perfect model to a constant one. That is a sign test's evidence.
        spread = replace(spread, error=abs(gap) / math.sqrt(first.clusters.count))
    return Tested(symmetric_interval(gap, spread), p_of(spread.z(gap)), method)
