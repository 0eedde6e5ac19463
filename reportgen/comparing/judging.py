"""Which changes make a run worse than its baseline, and which only keep it from a clean bill."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from scipy.special import bdtrc

from reportgen.comparing.baseline import Baseline
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.contrast import Contrast, Counterparts
from reportgen.core.report import Change
from reportgen.stats.intervals import ALPHA
from reportgen.study import Study
from reportgen.tasks.binary import AVERAGE_PRECISION, COST, F1, RECALL, SPECIFICITY, YOUDEN_J
from reportgen.tasks.classification import BALANCED_ACCURACY, ROC_AUC
from reportgen.tasks.metric import Metric

SIMILAR_PREVALENCE = 0.1  # average precision moves with the share of positives, so they must be this close
# Without costs, moving a threshold is a trade that only its owner can judge, until this much of the skill is gone.
COLLAPSE, COLLAPSE_OF_F1, LEAST_COLLAPSE = 1 / 3, 1 / 2, 0.1
LEAST_FAILED = 0.01  # of the rows; the share at which missing predictions are a warning in any run
FEWEST_DRAWS = 30  # with fewer rows or groups, two models can agree on all of them by luck


@dataclass(frozen=True)
class Decider:
    """A metric that can make the run worse than its baseline, with what it takes to."""

    metric: Metric
    change: Change
    least: float  # the smallest change that matters
    alpha: float = ALPHA  # one-sided, since only a drop raises an alarm

    @property
    def gain(self) -> float:
        return self.metric.sign * (self.change.value - self.change.baseline)

    @property
    def matters(self) -> bool:
        return abs(self.gain) >= self.least

    @property
    def is_sure(self) -> bool:
        return self.change.p_value is not None and self.change.p_value < 2 * self.alpha

    @property
    def looks_worse(self) -> bool:
        return self.change.outcome == "worse" and self.matters

    @property
    def is_worse(self) -> bool:
        return self.looks_worse and self.is_sure

    @property
    def largest_drop(self) -> float:
        """That its interval leaves possible."""
        bound = self.change.difference.low if self.metric.sign > 0 else self.change.difference.high
        if bound is None:
            return 0.0 if self.change.outcome == "better" else math.inf
        return -self.metric.sign * bound


@dataclass(frozen=True)
class Failures:
    """Labelled rows without a usable prediction, of so many; when paired, only those that the other run predicted."""

    now: int
    rows: int
    before: int
    earlier_rows: int

    @property
    def excess(self) -> float:
        return self.now / self.rows - self.before / max(self.earlier_rows, 1)

    @property
    def is_worse(self) -> bool:
        """Where both runs fail now and then, one is bound to fail more often."""
        chance = bdtrc(self.now - 1, self.now + self.before, self.rows / (self.rows + self.earlier_rows))
        return self.excess >= LEAST_FAILED and (not self.before or float(chance) < ALPHA)


@dataclass(frozen=True)
class Judgement:
    headline: Decider
    others: list[Decider]
    side_effects: list[Decider]  # metrics that may not decide, and are surely worse
    failures: Failures
    has_rows: bool
    trade: Decider | None  # the cost, where one kind of error was traded for the other to lower it

    @property
    def regressions(self) -> list[Decider]:
        return [each for each in (self.headline, *self.others) if each.is_worse]

    @property
    def lead(self) -> Decider:
        return next(iter(self.regressions), self.headline)

    @property
    def suspects(self) -> list[Decider]:
        """What looks worse besides the headline, short of a regression."""
        return [each for each in self.others if each.looks_worse and not each.is_worse] + self.side_effects

    @property
    def undecided(self) -> list[Decider]:
        """Where a drop that matters is not ruled out."""
        return [each for each in (self.headline, *self.others) if each.largest_drop > each.least]


def judge(current: Candidate, baseline: Baseline, contrast: Contrast) -> Judgement:
    study, changes = current.study, contrast.changes

    def decider(metric: Metric, usual: float | None = None) -> Decider:
        return Decider(metric, changes[metric], study.least_change(metric, changes[metric].baseline, usual))

    def is_cut(metric: Metric) -> bool:
        """Whether it judges the predictions alone, and so moves with the threshold."""
        return metric.needs(replace(current.scored[contrast.on.split], scores=None, confidence=None))

    headline, priced = _headline(current, baseline, contrast), COST in changes
    if priced and is_cut(headline) and not study.settings.metric:
        headline = COST
    bars: dict[Metric, float | None] = {COST: None} if priced else dict(_collapses(study, changes))
    bars |= {metric: None for metric in changes if metric.name in study.settings.min_change}
    if contrast.wild and headline not in study.task.metrics:
        bars[study.fair] = None
    others = [decider(metric, usual) for metric, usual in bars.items() if metric in changes and metric is not headline]
    # They share one error rate, so that stating more of them brings no more false alarms.
    others = [replace(each, alpha=ALPHA / len(others)) for each in others]
    rest = [decider(metric) for metric in changes if metric is not headline and not (priced and is_cut(metric))]
    decided = {each.metric for each in others if each.looks_worse}
    rates = {changes[metric].outcome for metric in (RECALL, SPECIFICITY) if metric in changes}
    is_trade = priced and changes[COST].outcome == "better" and rates == {"better", "worse"}
    return Judgement(
        decider(headline),
        others,
        side_effects=[each for each in rest if each.is_worse and each.metric not in decided],
        failures=_failures(current, baseline, contrast.on),
        has_rows=(contrast.rows or [current.scored[contrast.on.split]])[0].clusters.count >= FEWEST_DRAWS,
        trade=decider(COST) if is_trade else None,
    )


def _headline(current: Candidate, baseline: Baseline, contrast: Contrast) -> Metric:
    """This run's, unless the baseline lacks it or another share of positives would move it."""
    study, on = current.study, contrast.on
    preferred = [study.headline, ROC_AUC, BALANCED_ACCURACY, *contrast.changes]
    if study.headline is AVERAGE_PRECISION and not study.settings.metric and not on.pair:
        # A constant score's average precision is the share of positives.
        now, before = (
            current.trivial(on.split, AVERAGE_PRECISION),
            baseline.trivial(on.earlier_split, AVERAGE_PRECISION),
        )
        if now is None or before is None or not math.isclose(now, before, rel_tol=SIMILAR_PREVALENCE):
            preferred.pop(0)
    return next(metric for metric in preferred if metric in contrast.changes)


def _collapses(study: Study, changes: dict[Metric, Change]) -> dict[Metric, float]:
    """The metrics that show a collapse of the predictions under unchanged scores, with the drop that is one."""
    if not study.task.has_positive_class:
        shares = {} if study.task.has_quantity else {study.fair: COLLAPSE}
    elif RECALL in changes and changes[RECALL].value >= 2 * changes[RECALL].baseline:
        shares = {YOUDEN_J: COLLAPSE}  # finding twice as many of a rare class can be worth a flood of false alarms
    else:
        shares = {YOUDEN_J: COLLAPSE, F1: COLLAPSE_OF_F1}
    # A drop in the headline that the user tolerates takes these down with it, about twice as far.
    headline = changes.get(study.headline)
    drop = study.headline.sign * (headline.baseline - headline.value) if headline else 0.0
    allowance = 2 * min(max(drop, 0), study.settings.min_change.get(study.headline.name, 0))
    return {
        metric: max(share * changes[metric].baseline, LEAST_COLLAPSE) + allowance
        for metric, share in shares.items()
        if metric in changes
    }


def _failures(current: Candidate, baseline: Baseline, on: Counterparts) -> Failures:
    if on.pair:
        return Failures(on.pair.failed, len(on.pair.current), on.pair.failed_earlier, len(on.pair.current))
    return Failures(*current.unanswered(on.split), *baseline.unanswered(on.earlier_split))
