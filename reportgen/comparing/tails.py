"""Whether a few of one model's errors are too large to have come from another model that is as good.

A test of the mean error cannot tell: four huge errors give it four observations, however huge they are. But the
largest errors of any model thin out like a power of their size, or faster. If both models' follow x to the power -a,
the chance that k of the first's exceed r times the second's largest is (1 + r ** a) ** -k, for equally many rows.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.stats.intervals import ALPHA
from reportgen.tasks.scored import Scored

METHOD = "largest errors"
LARGEST = 20  # errors from which the power is estimated (Hill), and that are tested
STEEPEST = 4.0  # errors that seem to thin out faster may only not have shown their tail yet


@dataclass(frozen=True)
class WildErrors:
    rows: int  # whose error is over twice the other model's largest
    p_value: float


def wild_errors(first: Scored, second: Scored) -> WildErrors | None:
    """The first model's, where they are beyond chance."""
    if not first.task.has_quantity:
        return None
    ours, theirs = _largest(first), _largest(second)
    if len(theirs) < LARGEST or not len(beyond := ours[ours > 2 * theirs[0]]):
        return None
    power = 1 / max(float(np.log(theirs[:-1] / theirs[-1]).mean()), 1 / STEEPEST)
    log_odds = power * np.log(beyond / theirs[0]) + np.log(second.clusters.count / first.clusters.count)
    count = np.arange(1, len(beyond) + 1)
    # Each count is tried, and gets the share 1 / (k (k + 1)) of the error rate; those shares add up to 1.
    chance = float((count * (count + 1) * np.exp(-count * np.logaddexp(0, log_odds))).min())
    return WildErrors(int((first.loss > 2 * theirs[0]).sum()), 2 * chance) if chance < ALPHA else None


def _largest(rows: Scored) -> np.ndarray:
    """Descending. A group counts once."""
    worst = np.zeros(rows.clusters.count)
    np.maximum.at(worst, rows.clusters.codes, rows.loss)
    return np.sort(worst[worst > 0])[::-1][:LARGEST]
