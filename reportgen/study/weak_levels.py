"""The level of a column that scores worst, against the rest of the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.record import Record
from reportgen.stats.intervals import difference
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored

LARGE_DROP, LARGE_RISE = 0.07, 0.3  # in a score, and as a share of an error
FEWEST_JUDGED = 20  # rows in a level, and outside it; the intervals do not hold with fewer


@dataclass(frozen=True)
class Evidence(Record):
    level: str
    rows: int
    share_of_errors: float
    p_value: float
    metric: str
    slice: Estimate
    rest: Estimate


@dataclass(frozen=True, eq=False)
class Level:
    column: str
    name: str
    members: np.ndarray  # per scored row
    rows: Scored
    headline: Estimate
    fair: Estimate


@dataclass(frozen=True, eq=False)
class Weakness:
    level: Level
    own: Estimate
    rest: Estimate
    z: float


def weakest(study: Study, scored: Scored, levels: list[Level]) -> Weakness | None:
    metric, overall = study.fair, study.estimate(study.search_split, study.fair)
    sign = metric.sign
    judged = [level for level in levels if FEWEST_JUDGED <= len(level.rows) <= len(scored) - FEWEST_JUDGED]
    if not judged:
        return None
    level = min(judged, key=lambda level: sign * difference(level.fair, overall).z)
    sides = [level.rows, scored.take(~level.members)]
    if scored.task.has_classes and not scored.task.has_positive_class:
        # An average over classes compares only where both sides have the same ones.
        common = (sides[0].class_rows > 0) & (sides[1].class_rows > 0)
        sides = [side.take(common[side.label]) for side in sides]
    own, rest = (metric.estimate(side) for side in sides)
    if own.value is None or rest.value is None:
        return None
    gap = difference(own, rest)
    large = -sign * gap.value >= (LARGE_RISE * rest.value if metric.is_loss else LARGE_DROP)
    return Weakness(level, own, rest, -sign * gap.z) if large else None


def share_of_errors(scored: Scored, level: Level) -> float:
    loss = scored.weight * scored.loss ** (2 if scored.task.has_quantity else 1)
    return float(loss[level.members].sum() / (loss.sum() or 1.0))
