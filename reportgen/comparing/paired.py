"""Tests of the difference between two models on the same rows, which share their weights and groups."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr

from reportgen.comparing.resampling import MOST_BLOCKS, RESAMPLES, Draws, Resampled
from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Z95, Spread, p_of, symmetric_interval
from reportgen.tasks import metrics
from reportgen.tasks.formulas import calibration_bin
from reportgen.tasks.scored import Scored

MOST_DF = 1 / (1 / RESAMPLES + 1 / MOST_BLOCKS)  # both add noise to the standard error


@dataclass(frozen=True)
class Tested:
    difference: Estimate
    p_value: float | None
    method: str


def paired_tests(names: Sequence[str], first: Scored, second: Scored) -> dict[str, Tested]:
    """First minus second, for metrics that are defined on both."""
    own_test = {"roc_auc": delong, "accuracy": mcnemar}
    others = _bootstrap([name for name in names if name not in own_test], first, second)
    return {name: own_test[name](first, second) if name in own_test else others[name] for name in names}


def delong(first: Scored, second: Scored) -> Tested:
    spread = replace(_spread("roc_auc", first, second), tail_df=math.inf)
    return _tested(_gap("roc_auc", first, second), spread, "DeLong", first)


def mcnemar(first: Scored, second: Scored) -> Tested:
    """Exact, with Bonett and Price's interval. Weighted or grouped rows take the test's large-sample form."""
    gap, rows = _gap("accuracy", first, second), len(first)
    gained, lost = (int((one.correct & ~other.correct).sum()) for one, other in ((first, second), (second, first)))
    if not gained + lost or first.clusters.count < rows or np.ptp(first.weight) > 0:
        return _tested(gap, _spread("accuracy", first, second), "McNemar", first)
    centre = (gained - lost) / (rows + 2)
    half = Z95 * math.sqrt(((gained + lost + 2) / (rows + 2) - centre**2) / (rows + 2))
    interval = Estimate(gap, max(min(centre - half, gap), -1.0), min(max(centre + half, gap), 1.0))
    return Tested(interval, min(2 * float(bdtr(min(gained, lost), gained + lost, 0.5)), 1.0), "McNemar")


def _bootstrap(names: Sequence[str], first: Scored, second: Scored) -> dict[str, Tested]:
    """Draws whole groups, the same ones for both models."""
    draws = Draws.of(first.clusters)
    models, tests = (Resampled(first, draws), Resampled(second, draws)), {}
    for name in names:
        gaps = models[0].metric(name) - models[1].metric(name)
        gaps = gaps[np.isfinite(gaps)]
        error = float(gaps.std()) * math.sqrt(draws.blocks / max(draws.blocks - 1, 1)) if len(gaps) else 0.0
        # Resampling cannot see that a few rows or groups hold most of the variance; their influences can.
        spread = _spread(name, first, second)
        spread = replace(spread, error=error, tail_df=min(spread.tail_df, MOST_DF))
        tests[name] = _tested(_gap(name, first, second), spread, "paired bootstrap", first)
    return tests


def _gap(name: str, first: Scored, second: Scored) -> float:
    return metrics.point(name, first) - metrics.point(name, second)


def _spread(name: str, first: Scored, second: Scored) -> Spread:
    return first.clusters.spread(_influence(name, first) - _influence(name, second))


def _influence(name: str, scored: Scored) -> np.ndarray:
    if name == "ece":
        return _ece_influence(scored)
    influence = metrics.influence(name, scored)
    return np.zeros(len(scored)) if influence is None else influence


def _ece_influence(scored: Scored) -> np.ndarray:
    assert scored.forecast is not None
    stated, happened = scored.forecast
    bins, gaps = calibration_bin(stated), happened - stated
    signed = np.sign(np.bincount(bins, scored.weight * gaps))[bins] * gaps
    return scored.weight * (signed - scored.mean(signed)) / scored.total


def _tested(gap: float, spread: Spread, method: str, rows: Scored) -> Tested:
    if spread.error < 1e-6 * abs(gap):
        # Every row moved alike, as from a perfect model to a constant one. That is a sign test's evidence.
        spread = replace(spread, error=abs(gap) / math.sqrt(rows.clusters.count))
    return Tested(symmetric_interval(gap, spread), p_of(spread.z(gap)), method)
