"""A binary model's held-out rows as they are, and as the cheapest threshold would call them.

The plan and `costly-threshold` both take the saving from here, so that they give one figure.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reportgen.core.plan import Gain
from reportgen.study.challenger import Paired
from reportgen.study.cut_steps import steps_of
from reportgen.study.cuts import chosen_on, known_cuts
from reportgen.study.folds import random_parts
from reportgen.study.gains import gain_of
from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.tasks.binary import COST
from reportgen.tasks.scored import Scored
from reportgen.wording import split_name

WORTH_MOVING = 0.05  # of the cost in use; less is within what next month's rows would change


@per_study
def at_cheapest(study: Study, split: str) -> Paired:
    """For a split with scores. This flatters the threshold on the split that chose it."""
    return _cut(study.scored[split], steps_of(study).chosen.cheapest)


@per_study
def cross_fitted(study: Study) -> Paired | None:
    """Each part of the search split at the threshold that is cheapest on the others; None if it has one part."""
    rows = study.searched()
    part, thresholds = random_parts(rows), np.zeros(len(rows))
    if not np.ptp(part):
        return None
    for held in (part == code for code in np.unique(part)):
        thresholds[held] = chosen_on(rows, rows.reweighted(rows.weight * ~held).sweep).cheapest
    return _cut(rows, thresholds)


@per_study
def saving_of(study: Study) -> Gain | None:
    if not (held := cross_fitted(study)):
        return None
    return replace(gain_of(COST, held, split_name(study.search_split), _on_test(study)), of="cost")


def _on_test(study: Study) -> Paired | None:
    rows = study.scored.get("test")
    if study.search_split == "test" or rows is None or rows.scores is None:
        return None
    # Beside the cost in use, the cost at a threshold a few rows away would give those rows' labels away.
    if study.settings.redact and steps_of(study).chosen.cheapest not in known_cuts(study, "test"):
        return None
    return at_cheapest(study, "test")


def _cut(rows: Scored, threshold: float | np.ndarray) -> Paired:
    assert rows.scores is not None
    called = (rows.scores.astype(float) >= threshold).astype(np.int8)
    if rows.prices is None:
        rows = replace(rows, prices=np.broadcast_to(1.0, (len(rows), 2)))
    return Paired(rows, replace(rows, prediction=called))
