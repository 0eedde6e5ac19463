"""The gap from training to held-out rows, and the challenger's lead over the model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Skipped
from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Difference, difference
from reportgen.study import Study
from reportgen.study.challenger import Challenger, Paired, challenge
from reportgen.study.column_roles import column_roles
from reportgen.study.giveaways import unused_outcomes
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import MAE, RMSE
from reportgen.wording import capital

# As shares of the held-out MAE. A few extreme labels can make R² too uncertain to prove what these show plainly.
LARGE_MAE_GAP, LARGE_MAE_LEAD = 0.2, 0.1
ERROR_GROWTH = 1.1  # R² also falls where the labels merely vary less, so a gap counts only if RMSE grew this much
HALF_PROVEN_Z = 1.3  # a lead on validation that an unsealed test split may go on to confirm
FEWEST_NEW_ROWS = 50  # with fewer, the leak's own finding stands for the challenger's lead


@dataclass(frozen=True)
class Rival:
    challenger: Challenger
    held: Estimate
    train: float  # its score on the training rows; NaN where that is undefined
    lead: Difference  # over the model, on the same held-out rows
    room: float  # what the model is short of flawless on those rows
    is_squared: bool

    def removes(self, lead: float) -> float:
        """The share of the model's error that such a lead takes away. For R², the error is the RMSE."""
        left = max(1 - lead / self.room, 0.0) if self.room > 0 else 1.0
        return 1 - (math.sqrt(left) if self.is_squared else left)


@dataclass(frozen=True)
class Fit:
    metric: Metric
    split: str
    chance: float
    train: Estimate
    held: Estimate
    train_score: float
    held_score: float
    gap: Difference
    rival: Rival | None
    unseen: Sequence[
        str
    ] = ()  # telling columns that the challenger was denied, since the model seems not to have had them


def measure_fit(study: Study) -> Fit:
    split, metric = study.search_split, study.task.skill_metric(study.fair)
    train, held = study.estimate("train", metric), study.estimate(split, metric)
    if train.value is None or held.value is None:
        raise Skipped(f"{capital(metric.label)} is undefined: {train.reason or held.reason}. Split at random.")
    gap, chance = difference(train, held), 0.0
    if study.task.has_classes:
        chance = 1 / int(np.count_nonzero(study.class_shares["train"]))
    elif RMSE.point(study.searched()) < ERROR_GROWTH * RMSE.point(study.scored["train"]):
        gap = replace(gap, z=0.0)
    else:
        in_mae = difference(study.estimate(split, MAE), study.estimate("train", MAE))
        if in_mae.value >= LARGE_MAE_GAP * MAE.point(study.searched()):
            gap = replace(gap, z=max(gap.z, in_mae.z))
    roles = column_roles(study)
    telling = roles.unseen.difference(roles.giveaways, unused_outcomes(study))
    unseen = [name for name in study.sample.strongest if name in telling]
    return Fit(metric, split, chance, train, held, train.value, held.value, gap, _rival(study, metric), unseen)


def _rival(study: Study, metric: Metric) -> Rival | None:
    challenger = challenge(study, without=unused_outcomes(study))
    if not challenger or not (held := _on_new_rows(challenger, study.search_split)):
        return None
    lead = _lead(metric, held)
    if lead.estimate.value is None:
        return None
    if study.search_split == "val" and lead.z > HALF_PROVEN_Z and (test := _on_new_rows(challenger, "test")):
        sizes = np.sqrt([len(held.model), len(test.model)])
        lead = replace(lead, z=max(lead.z, float(sizes @ [lead.z, _lead(metric, test).z] / np.linalg.norm(sizes))))
    on_train = challenger.paired("train")
    train = metric.point(on_train.challenger) if on_train else math.nan
    room = 1 - metric.point(held.model)
    return Rival(challenger, metric.estimate(held.challenger), train, lead, room, study.task.has_quantity)


def _lead(metric: Metric, rows: Paired) -> Difference:
    lead = metric.difference(rows.challenger, rows.model)
    if rows.model.task.has_quantity and lead.value > 0:
        in_mae = MAE.difference(rows.model, rows.challenger)
        if in_mae.value >= LARGE_MAE_LEAD * MAE.point(rows.model):
            return replace(lead, z=max(lead.z, in_mae.z))
    return lead


def _on_new_rows(challenger: Challenger, split: str) -> Paired | None:
    """Without the copies of training rows and the training groups, on which boosting would win by memory."""
    if (paired := challenger.paired(split)) is None:
        return None
    study, rows = challenger.study, paired.model
    known = np.zeros(len(rows), bool)
    if rows.group is not None and (groups := study.run.splits["train"].group) is not None:
        known |= np.isin(rows.group, groups) & (rows.group >= 0)
    for keys in study.row_keys:
        if {"train", split} <= keys.codes.keys():
            codes = keys.codes[split][rows.rows]
            known |= np.isin(codes, keys.codes["train"]) & np.append(keys.distinctive, False)[codes]
    return paired.take(~known) if np.count_nonzero(~known) >= FEWEST_NEW_ROWS else paired
