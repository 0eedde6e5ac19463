"""What a leak adds to the headline: by the rows that it did not reach, or by what a stand-in loses without it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.record import Record
from reportgen.core.run import MISSING
from reportgen.stats.intervals import difference
from reportgen.stats.sweep import ratio
from reportgen.study.closure import BySplit, Closure
from reportgen.study.mimicry import unexplained_by
from reportgen.study.rehearsal import Rehearsal, rehearse
from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored
from reportgen.wording import alike

LIKE_ENOUGH = 0.5  # a stand-in whose answers correlate less with the model's says nothing of it
# A model never saw the columns if its answers are this much nearer to a stand-in's without them, unless they cut what
# an imitation leaves of those answers to this share.
NEARER_WITHOUT, EXPLAINS, ALL_BUT_EXPLAINED = 0.8, 0.5, 0.001
# A model's lead over its stand-in is part skill, which survives, and part a better use of the leak, which does not.
LEAD_LOST = 0.5
# The leak is a fact by now, so its cost needs less proof than an alarm does.
INFLATION_Z, INFLATION, RELATIVE_INFLATION = 2.6, 0.02, 0.05
ALL_BUT_FLAWLESS = 0.25  # near a score of 1, hiding this share of the error is as material as INFLATION is elsewhere
# Where honest data can leave the same trace, only a leak that hides this share of the error is critical. A fifth of an
# error in the label's own units is a third of its square.
GRAVE, GRAVE_IN_UNITS = 0.3, 0.2
# A class with fewer untouched rows, out of many, cannot be weighted back. Such classes may hold this share of the rows.
FEWEST_OF_A_CLASS, LOST_CLASSES = 5, 0.02


@dataclass(frozen=True)
class CostEvidence(Record):
    metric: str
    expected: Estimate


@dataclass(frozen=True)
class Cost:
    metric: Metric  # the headline's
    reported: Estimate
    expected: Estimate
    stand_in: str
    inflated: bool  # clearly, and by enough to matter
    unused: bool  # the scores show that the model never saw the leak's columns

    @property
    def evidence(self) -> CostEvidence:
        return CostEvidence(self.metric.name, self.expected)

    @property
    def hidden(self) -> float:
        """The share of the error to expect that the leak is shown to hide."""
        return hidden_share(self.metric, self.reported.value, self.expected.value) if self.inflated else 0.0

    @property
    def clause(self) -> str:
        """To append to a finding's title."""
        expected, reported = alike(self.expected, self.reported)
        return "" if expected == reported else f"; {self.metric.label} would be about {expected}, not {reported}"


def is_grave(study: Study, hidden: float) -> bool:
    return hidden >= (GRAVE_IN_UNITS if study.task.has_quantity else GRAVE)


def hidden_share(metric: Metric, reported: float | None, honest: float | None) -> float:
    """Of the honest score's error. A metric with no flawless value is measured against its own size."""
    if reported is None or honest is None:
        return 0.0
    flawless = metric.bounds[metric.sign > 0]
    return metric.sign * (reported - honest) / max(abs(flawless - honest if np.isfinite(flawless) else honest), 1e-12)


@per_study
def refit_cost(study: Study, closure: Closure) -> Cost | None:
    """None where no stand-in can be fitted, or none answers like the model."""
    if not study.scored or (rehearsal := rehearse(study, closure)) is None:
        return None
    nearer_without = 1 - rehearsal.likeness_closed < NEARER_WITHOUT * (1 - rehearsal.likeness)
    unused = bool(rehearsal.likeness_closed) and nearer_without and not _explain_scores(study, list(closure.columns))
    if rehearsal.likeness < LIKE_ENOUGH and not unused:
        return None
    metric, reported = study.headline, study.estimate(study.final_split, study.headline)
    if reported.value is None or (expected := _carried_over(study, rehearsal, closure)) is None:
        return None
    expected = no_better_than(reported, expected, metric)
    inflated = not unused and expected != reported and _is_inflated(study, rehearsal)
    return Cost(metric, reported, expected, rehearsal.stand_in, inflated, unused)


def _explain_scores(study: Study, columns: list[str]) -> bool:
    """Whether the model's answers follow the columns beyond what its other numbers explain."""
    sample, split = study.sample, study.search_split
    others = sample.shared([name for name in sample.strongest if name not in columns], split)
    numbers = [name for name in others if sample.bins[name].ordered] or others
    both, without = (unexplained_by(study, split, names) + ALL_BUT_EXPLAINED for names in (columns + numbers, numbers))
    return both < EXPLAINS * without


def no_better_than(reported: Estimate, expected: Estimate, metric: Metric) -> Estimate:
    """Closing a leak does not raise a score, though noise can make it look so."""
    assert reported.value is not None and expected.value is not None
    return reported if metric.sign * (expected.value - reported.value) > 0 else expected


def _carried_over(study: Study, rehearsal: Rehearsal, closure: Closure) -> Estimate | None:
    metric, model, leaking, closed = study.headline, rehearsal.model, rehearsal.leaking, rehearsal.closed
    if not closure.splits_again:
        # The same rows as the headline's, so that their luck stays out of the comparison.
        final = rehearsal.split == study.final_split
        if study.final_split in closure.untouched:
            final[final] = closure.untouched[study.final_split][model.rows[final]]
        model, leaking = model.take(final), leaking.take(final)
        closed = closed.take((closed.rows != MISSING) & final[closed.rows])
    honest = metric.estimate(closed)
    with_leak = metric.sign * metric.point(leaking)
    lead = metric.sign * metric.point(model) - with_leak
    if honest.value is None or math.isnan(lead):
        return None
    loss = max(with_leak - metric.sign * honest.value, 0.0)
    at_stake = float(np.clip(lead, -loss, loss))
    shift, doubt = metric.sign * (lead - LEAD_LOST * at_stake), LEAD_LOST * abs(at_stake)

    def moved(value: float | None, further: float) -> float | None:
        return None if value is None else float(np.clip(value + shift + further, *metric.bounds))

    return Estimate(moved(honest.value, 0), moved(honest.low, -doubt), moved(honest.high, doubt))


def _is_inflated(study: Study, rehearsal: Rehearsal) -> bool:
    """The stand-in must lose, and the model must beat it without the leak: else the model may have gained nothing."""
    metric, closed = study.fair, rehearsal.closed
    paired = closed.take(closed.rows != MISSING)
    honest = metric.estimate(closed)
    for rows in (rehearsal.leaking, rehearsal.model):
        gap = difference(metric.estimate(rows), honest) if honest.value is not None else None
        if gap is None or gap.estimate.value is None or not is_material(metric, metric.sign * gap.value, honest):
            return False
    same_rows = metric.difference(rehearsal.leaking.take(paired.rows), paired)
    overall = difference(metric.estimate(rehearsal.leaking), honest)
    return max(metric.sign * same_rows.z, metric.sign * overall.z) > INFLATION_Z


def is_material(metric: Metric, gain: float, honest: Estimate) -> bool:
    assert honest.value is not None
    if metric.is_loss:
        return gain >= RELATIVE_INFLATION * honest.value
    return gain >= min(INFLATION, max(ALL_BUT_FLAWLESS * (1 - honest.value), metric.least_change(honest.value)))


def untouched_rows(study: Study, split: str, untouched: BySplit, made_up: BySplit) -> Scored | None:
    """Weighted to the mix of classes among the split's real rows. None where a class is all but missing."""
    scored = study.scored[split]
    if split not in untouched or not (clear := untouched[split][scored.rows]).any():
        return None
    rows = scored.take(clear)
    if not study.task.has_classes:
        return rows
    real = scored.take(~made_up[split][scored.rows]) if split in made_up else scored
    lost = (rows.class_rows < FEWEST_OF_A_CLASS) & (5 * rows.class_rows < real.class_rows)
    if real.prevalence[lost].sum() > LOST_CLASSES:
        return None
    return replace(rows, weight=rows.weight * ratio(real.prevalence, rows.prevalence)[rows.label])
