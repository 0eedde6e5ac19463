"""What moving the threshold would save under the user's own costs, on rows that had no part in choosing it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.stats.binning import plain
from reportgen.stats.chance import sum_z
from reportgen.stats.intervals import Clusters, critical_z, p_of
from reportgen.study import Study
from reportgen.study.cuts import chosen_on, shown_cut
from reportgen.study.folds import random_parts
from reportgen.tasks.binary import row_costs
from reportgen.tasks.scored import Scored
from reportgen.wording import percent

WORTH_MOVING = 0.05  # of the cost in use; less is within what next month's rows would change


@dataclass(frozen=True)
class Saving(Record):
    threshold: float  # a round one, as a finding may be shared
    saving: float  # as a share of the cost in use
    p_value: float


def costly_threshold(study: Study, threshold: float) -> Finding | None:
    searched = study.searched()
    if searched.prices is None or not study.held_out:
        return None
    splits = [study.scored[name] for name in study.held_out if study.scored[name].scores is not None]
    if any(_savings(rows, threshold) @ rows.weight <= 0 for rows in splits):
        return None
    savings = np.concatenate(
        [_savings(rows, _cross_fitted(rows) if rows is searched else threshold) for rows in splits]
    )
    groups = [rows.group for rows in splits if rows.group is not None]
    weight = np.concatenate([rows.weight for rows in splits])
    z = sum_z(savings, Clusters(np.concatenate(groups) if len(groups) == len(splits) else None, weight))
    share = float(savings @ weight) / sum(float(row_costs(rows) @ rows.weight) for rows in splits)
    if z <= critical_z() or share < WORTH_MOVING:
        return None
    threshold = shown_cut(study, threshold)
    instead = " in place of --operate-at" if study.settings.goal else ""
    return Finding(
        "costly-threshold",
        "warning",
        f"At your costs, a threshold of {plain(threshold)} would save {percent(round(share, 2))} of what the errors "
        "cost, on rows that had no part in choosing it.",
        f"Move the threshold to {plain(threshold)} where the model is used, and pass --threshold {plain(threshold)}"
        f"{instead}.",
        evidence=Saving(threshold, share, p_of(z)),
        explained_by=["reversed-scores", "permuted-classes", "prediction-mismatch", "no-better-than-trivial"],
    )


def _savings(rows: Scored, threshold: float | np.ndarray) -> np.ndarray:
    assert rows.scores is not None
    moved = replace(rows, prediction=(rows.scores.astype(float) >= threshold).astype(np.int8))
    return row_costs(rows) - row_costs(moved)


def _cross_fitted(rows: Scored) -> np.ndarray:
    """Per row, the threshold that is cheapest on the other parts of its split."""
    part, thresholds = random_parts(rows), np.zeros(len(rows))
    for held in (part == code for code in np.unique(part)):
        thresholds[held] = chosen_on(rows, rows.reweighted(rows.weight * ~held).sweep).cheapest
    return thresholds
