"""What moving the threshold would save under the user's own costs, on rows that had no part in choosing it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.core.plan import Gain
from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.stats.binning import plain
from reportgen.stats.chance import sum_z
from reportgen.stats.intervals import Clusters, critical_z, p_of
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.cut_steps import steps_of
from reportgen.study.cuts import shown_cut
from reportgen.study.moved_threshold import WORTH_MOVING, at_cheapest, cross_fitted, saving_of
from reportgen.tasks.binary import row_costs
from reportgen.wording import whole_percent


@dataclass(frozen=True)
class Saving(Record):
    threshold: float  # a round one, as a finding may be shared
    saving: float  # as a share of the cost in use, on the split that the plan quotes
    p_value: float  # of all the held-out rows


def costly_threshold(study: Study) -> Finding | None:
    if study.searched().prices is None or not study.held_out:
        return None
    moved = {name: at_cheapest(study, name) for name in study.held_out if study.scored[name].scores is not None}
    if any(_savings(rows) @ rows.model.weight <= 0 for rows in moved.values()) or not (held := cross_fitted(study)):
        return None
    moved[study.search_split] = held
    z, share = _together(list(moved.values()))
    if z <= critical_z() or share < WORTH_MOVING or not (gain := saving_of(study)):
        return None
    threshold = shown_cut(study, steps_of(study).chosen.cheapest)
    instead = " in place of --operate-at" if study.settings.goal else ""
    return Finding(
        "costly-threshold",
        "warning",
        f"At your costs, a threshold of {plain(threshold)} would save {_shares(gain)}.",
        f"Move the threshold to {plain(threshold)} where the model is used, and pass --threshold {plain(threshold)}"
        f"{instead}.",
        evidence=Saving(threshold, gain.share, p_of(z)),
        explained_by=["reversed-scores", "permuted-classes", "prediction-mismatch", "no-better-than-trivial"],
    )


def _savings(rows: Paired) -> np.ndarray:
    return row_costs(rows.model) - row_costs(rows.challenger)


def _together(splits: list[Paired]) -> tuple[float, float]:
    """How clear the saving is over all the splits, and its share of their cost."""
    savings = np.concatenate([_savings(rows) for rows in splits])
    groups = [rows.model.group for rows in splits if rows.model.group is not None]
    weight = np.concatenate([rows.model.weight for rows in splits])
    z = sum_z(savings, Clusters(np.concatenate(groups) if len(groups) == len(splits) else None, weight))
    return z, float(savings @ weight) / sum(float(row_costs(rows.model) @ rows.model.weight) for rows in splits)


def _shares(gain: Gain) -> str:
    # Each part is cut where the others are cheapest, so a split that has little to save can show a loss.
    share = whole_percent(gain.share) if gain.share > 0 else "none"
    said = f"{share} of what the errors cost on {gain.rows}"
    return said if gain.test_share is None else f"{said}, and {whole_percent(gain.test_share)} on test"
