"""The shapes of 95% interval that suit each kind of metric."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Spread, bounded_interval, positive_interval, symmetric_interval
from reportgen.tasks.formulas import Linearised


def bounded(figure: Linearised, spread: Spread) -> Estimate:
    scored = bounded_interval(figure.value, spread, figure.trials)
    if not figure.unseen_variance:
        return scored
    # Wilson's interval leans towards a half, which is the wrong way where one small class decides the figure.
    plain = symmetric_interval(figure.value + figure.lean, spread, math.inf)
    assert scored.low is not None and scored.high is not None and plain.low is not None and plain.high is not None
    return Estimate(figure.value, max(min(scored.low, plain.low), 0.0), min(max(scored.high, plain.high), 1.0))


def positive(figure: Linearised, spread: Spread) -> Estimate:
    return positive_interval(figure.value, spread)


def correlation(figure: Linearised, spread: Spread) -> Estimate:
    share = bounded(
        replace(figure, value=(figure.value + 1) / 2, lean=figure.lean / 2), replace(spread, error=spread.error / 2)
    )
    return mapped(share, lambda value: 2 * value - 1)


def ranking(figure: Linearised, spread: Spread) -> Estimate:
    """A ranking's variance is estimated from the few rows that are out of place."""
    return bounded(figure, replace(spread, design_df=min(spread.design_df, max(1.5 * spread.tail_df, 4.0))))


def delong(figure: Linearised, spread: Spread) -> Estimate:
    """DeLong's own interval, except where few misranked rows, weights or groups make the figure too skewed for it."""
    misranked = figure.trials * min(figure.value, 1 - figure.value)
    if misranked >= 5 and spread.error > 0 and spread.equal_draws:
        plain = symmetric_interval(figure.value, spread, math.inf)
        return mapped(plain, lambda value: min(max(value, 0.0), 1.0))
    unseen = 0.3 / figure.trials / (1 + misranked)
    # A row that the sample lacks would lose about half of its comparisons, so counts as half an error.
    figure, spread = replace(figure, trials=2 * figure.trials), replace(spread, error=math.hypot(spread.error, unseen))
    return bounded(figure, spread) if spread.equal_draws else ranking(figure, spread)


def mapped(estimate: Estimate, transform: Callable[[float], float]) -> Estimate:
    assert estimate.value is not None and estimate.low is not None and estimate.high is not None
    low, high = sorted([transform(estimate.low), transform(estimate.high)])
    return Estimate(transform(estimate.value), low, high)
