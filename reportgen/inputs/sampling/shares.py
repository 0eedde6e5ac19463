"""How many rows a sample holds, and how they are shared among splits and classes.

A step of 20 keeps the rows whose ticket is below 1/20. So a smaller sample always lies within a larger one.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from typing import TypeVar

import numpy as np
import pyarrow as pa

from reportgen.inputs.tables import limits

OF_LIMIT = 0.15  # three million rows, which pin a share to about 0.05 of a percentage point
MOST_BYTES = 400_000_000  # of cells; the analysis takes about four times that
PILOT_ROWS = 40_000
SPARE = 1.2  # a column may pass a power of two by this factor, so that the marks of empty cells do not double it
HELD_OUT_WEIGHT = 2  # the figures that matter are the held-out ones
RARE_SHARE = 0.02  # of its split's sample is kept of every class that has so many rows
FEWEST_UNITS = 100  # a group that would fill more than one such part of the sample is sampled within

Name = TypeVar("Name", bound=Hashable)


def budget_of(bytes_in_row: int) -> int:
    return max(min(int(limits.MOST["rows"] * OF_LIMIT), MOST_BYTES // max(bytes_in_row, 1)), 1)


def pilot_rows(bytes_in_row: int) -> int:
    """How many rows of a table are looked at first, to tell what its columns are."""
    return min(PILOT_ROWS, budget_of(bytes_in_row))


def width_of(cells: pa.Table) -> int:
    """Bytes in a row, so coarsely that other rows of the same table give the same."""
    averages = (column.nbytes / max(len(cells), 1) for column in cells.columns)
    return sum(2 ** math.ceil(math.log2(max(size / SPARE, 8))) for size in averages)


def split_steps(sizes: Mapping[str, int], budget: int) -> dict[str, int]:
    """A split that fits its share stays whole, and leaves the rest of that share to the others."""
    weights = {name: 1 if name == "train" else HELD_OUT_WEIGHT for name in sizes}
    steps, left = {}, float(budget)
    for name in sorted(sizes, key=lambda name: (sizes[name] / weights[name], name)):
        share = left * weights[name] / sum(weights[other] for other in sizes if other not in steps)
        steps[name] = max(math.ceil(sizes[name] / share), 1)
        left -= sizes[name] / steps[name]
    return steps


def rare_steps(counts: Mapping[Name, int], step: int) -> dict[Name, int]:
    """For the classes of a split that its own step would leave under half the rows that they need."""
    enough = sum(counts.values()) / step * min(RARE_SHARE, 0.25 / max(len(counts), 1))
    steps = {name: max(int(count / enough), 1) for name, count in counts.items()}
    return {name: own for name, own in steps.items() if own <= step / 2}


def largest_size(total: float, sampled_rows: float) -> float:
    """The most of a total that one sampled row may stand for. More would move it by over a standard error."""
    return total / math.sqrt(sampled_rows)


def size_limits(
    totals: Mapping[str, float], largest: Mapping[str, float], rows: Mapping[str, int], steps: Mapping[str, int]
) -> dict[str, float]:
    """For the splits with outsized rows. Such a row's step is as many times as its size fits into the limit."""
    most = {name: largest_size(total, rows[name] / steps[name]) for name, total in totals.items() if steps[name] > 1}
    return {name: own for name, own in most.items() if largest[name] * steps[name] > own}


def adding_up(steps: np.ndarray, total: int) -> np.ndarray:
    """One split's steps as weights whose sum is its number of rows, and not only near it."""
    weights = steps.astype(float)
    if (by_chance := steps > 1).any():
        weights[by_chance] *= (total - weights[~by_chance].sum()) / weights[by_chance].sum()
    return weights
