"""The gap from training to held-out rows, and the challenger's lead over the model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Skipped
from reportgen.core.blocks import Estimate
from reportgen.core.plan import Gain
from reportgen.stats.intervals import Difference, difference
from reportgen.study import Study
from reportgen.study.challenger import Challenger
from reportgen.study.gains import improvement
from reportgen.study.giveaways import doubted_columns
from reportgen.study.remedies import scaling_gain
from reportgen.study.rivalry import Rivalry
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import MAE, RMSE
from reportgen.wording import capital

# As a share of the held-out error. A few extreme labels can make R² too uncertain to prove what the MAE shows plainly.
LARGE_MAE_GAP = 0.2
ERROR_GROWTH = 1.1  # R² also falls where the labels merely vary less, so a gap counts only if RMSE grew this much


@dataclass(frozen=True)
class Rival:
    challenger: Challenger
    held: Estimate
    train: float  # its score on the training rows; NaN where that is undefined
    lead: Difference  # over the model, on the same held-out rows
    room: float  # what the model is short of flawless on those rows
    is_squared: bool
    gain: Gain | None = None  # of switching to it, where that is clear and matters
    planned: Gain | None = None  # the same, as the plan gives it: in the headline metric where that is clear
    scaling_helps: bool = False  # the model is nearest neighbours on unscaled columns
    is_fair: bool = True  # False where a leak may be why it leads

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
    # Telling columns that the challenger was denied, since the model seems not to have had them.
    unseen: Sequence[str] = ()


def measure_fit(study: Study, rival: Rival | None) -> Fit:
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
    unseen = [name for name in doubted_columns(study) if not rival or name not in rival.challenger.columns]
    return Fit(metric, split, chance, train, held, train.value, held.value, gap, rival, unseen)


def rival_of(study: Study, rivalry: Rivalry | None) -> Rival | None:
    metric = study.task.skill_metric(study.fair)
    if rivalry is None or (lead := improvement(metric, rivalry.held)).estimate.value is None:
        return None
    challenger, held = rivalry.challenger, rivalry.held
    if not rivalry.is_fair:
        lead = replace(lead, z=0.0)
    on_train = challenger.paired("train")
    train = metric.point(on_train.challenger) if on_train else math.nan
    score, room = metric.estimate(held.challenger), 1 - metric.point(held.model)
    gain = rivalry.gain([study.fair]) if lead.value > 0 else None
    gains = gain, rivalry.gain(), bool(scaling_gain(study, rivalry))
    return Rival(challenger, score, train, lead, room, study.task.has_quantity, *gains, rivalry.is_fair)
