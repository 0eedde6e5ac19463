"""The range that a regression states for each row: bounds, quantiles, or the one worked out from the other."""

from __future__ import annotations

from dataclasses import replace

from reportgen.core.run import Run
from reportgen.tasks.scored import Scored


def with_ranges(run: Run, split: str, rows: Scored) -> Scored:
    """The outermost quantiles stand in for bounds, and bounds of a stated level for two quantiles."""
    given = run.splits[split]
    bounds, quantiles = (None if each is None else each[rows.rows] for each in (given.bounds, given.quantiles))
    if bounds is None and quantiles is None:
        return rows
    levels = () if quantiles is None else run.quantile_levels
    if bounds is None and quantiles is not None and len(levels) > 1:
        bounds = quantiles[:, [0, -1]]
    elif quantiles is None and run.bounds_level:
        quantiles, levels = bounds, ((1 - run.bounds_level) / 2, (1 + run.bounds_level) / 2)
    return replace(rows, bounds=bounds, quantiles=quantiles, levels=levels)


def nominal_coverage(run: Run, split: str) -> float | None:
    """The share of labels that the bounds are meant to hold, where the columns' names say."""
    if run.splits[split].bounds is not None:
        return run.bounds_level
    return run.quantile_levels[-1] - run.quantile_levels[0] if len(run.quantile_levels) > 1 else None
