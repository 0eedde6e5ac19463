"""Whether a model does clearly worse on one set of rows than on another."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.trust.label_mix import common_mix
from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Spread, difference
from reportgen.study import Study
from reportgen.tasks.classification import BALANCED_ACCURACY
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import MAE
from reportgen.tasks.scored import Scored

# Tuning and the passing of time cost every model a little, so a drop must be a few times the metric's least change:
# 0.03 in a score, 6% in an error.
LEAST_CHANGES = 3
SIGN_Z = 2.0  # a drop this clear is short of proof, but no tick
MATCHED_SLACK = 1.0  # uneven weights cost precision, so the z asked with the labels matched is this much lower
PLAINLY_WORSE = 2.5  # times the error; it counts even where it is all one streak, as a model that broke is
COLLAPSE = 5  # times the least drop; rows that cannot rule out this much are too few for a tick


@dataclass(frozen=True)
class Drop:
    metric: Metric
    before: Estimate
    after: Estimate
    size: float  # positive where `after` is worse, as is `z`
    z: float
    least: float  # the smallest drop that matters
    at_most: float | None  # the far end of the drop's interval

    def exceeds(self, z: float) -> bool:
        return self.size >= self.least and self.z > z

    @property
    def is_plain(self) -> bool:
        return self.metric.is_loss and self.size >= (PLAINLY_WORSE - 1) * (self.before.figure)

    @property
    def rules_out_collapse(self) -> bool:
        room_to_fall = abs(self.before.figure)
        collapse = max(COLLAPSE * self.least, 0.0 if self.metric.is_loss else room_to_fall / 10)
        return self.at_most is not None and self.at_most <= collapse


def watched_metrics(study: Study) -> list[Metric]:
    """The fair metric first; then those that see what it can miss, such as a threshold gone wrong."""
    watched = [study.fair]
    if study.headline in study.task.metrics:
        watched.append(study.headline)
    if study.task.has_classes:
        watched.append(BALANCED_ACCURACY)
    if study.task.has_quantity:
        watched.append(MAE)
    return list(dict.fromkeys(watched))


def drop_between(study: Study, metric: Metric, before: Estimate, after: Estimate) -> Drop | None:
    """None where the metric is undefined on either side."""
    if before.value is None or after.value is None:
        return None
    gap = difference(before, after) if metric.sign > 0 else difference(after, before)
    usual = LEAST_CHANGES * metric.least_change(before.value) * _leniency(study)
    least = study.least_change(metric, before.value, usual)
    return Drop(metric, before, after, gap.value, gap.z, least, gap.estimate.high)


def drop_on(study: Study, metric: Metric, before: Scored, after: Scored) -> Drop | None:
    drop = drop_between(study, metric, metric.estimate(before), metric.estimate(after))
    return drop and despite_trends(study, drop, before, after)


def despite_trends(study: Study, drop: Drop, before: Scored, after: Scored) -> Drop:
    """A steady decline makes each side one long streak, and so would hide itself. Only streaks about it are noise."""
    if before.moment is None or after.moment is None or drop.size < drop.least:
        return drop
    metric, sides = drop.metric, (before, after)
    plain = drop_between(study, metric, *(metric.estimate(side.timeless()) for side in sides))
    moves = [metric.influence(side) for side in sides]
    if plain is None or moves[0] is None or moves[1] is None:
        return drop
    if drop.is_plain:
        return replace(drop, z=max(drop.z, plain.z))
    spreads = [spread_about_trend(side, move)[0] for side, move in zip(sides, moves, strict=True) if move is not None]
    noise = Spread(math.hypot(*(each.error for each in spreads)), sum(each.df for each in spreads), math.inf)
    return replace(drop, z=max(drop.z, min(plain.z, noise.z(drop.size))))


def spread_about_trend(rows: Scored, influence: np.ndarray, *steps: np.ndarray) -> tuple[Spread, np.ndarray]:
    """Of what a line in time and any steps leave of each row's influence; and that remainder."""
    assert rows.moment is not None
    design = rows.weight[:, None] * np.column_stack([np.ones(len(rows)), rows.moment - rows.moment.mean(), *steps])
    both = np.column_stack([influence, rows.weight * (rows.prediction - rows.label)])
    rest, errors = (both - design @ np.linalg.lstsq(design, both, rcond=None)[0]).T
    return rows.with_answers(rows.label + errors / rows.weight).clusters.spread(rest), rest


def _leniency(study: Study) -> float:
    """A user who tolerates a larger drop in one metric must not be told of the same drop in the next."""
    factors = [1.0]
    for metric in watched_metrics(study):
        value = study.estimate(study.search_split, metric).value if metric.name in study.settings.min_change else None
        if value is not None and (usual := LEAST_CHANGES * metric.least_change(value)):
            factors.append(study.least_change(metric, value) / usual)
    return max(factors)


def holds_at_equal_mix(study: Study, metric: Metric, before: Scored, after: Scored, z: float) -> bool:
    """Whether a drop remains once both sides have the same mix of classes, which alone moves most metrics.

    A forecast's sides are given the same level instead, since the errors of an amount grow with it.
    """
    if study.task.has_quantity:
        earlier, later = (side.mean(side.label) for side in (before, after))
        if not (after.is_series and later > earlier > 0 and before.label.min() >= 0):
            return True
        shrink = earlier / later
        sides = [before, replace(after, label=shrink * after.label, prediction=shrink * after.prediction)]
    else:
        matched = zip((before, after), common_mix(study.task, before, after), strict=True)
        sides = [replace(side, weight=weight).take(weight > 0) for side, weight in matched]
    drop = drop_on(study, metric, *sides)
    return drop is not None and drop.exceeds(z - MATCHED_SLACK)
