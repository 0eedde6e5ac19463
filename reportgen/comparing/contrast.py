"""Finds the splits on which two runs can be compared, and measures each metric's change, in pairs where it can."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from reportgen.comparing import tails
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.paired import Tested, paired_test
from reportgen.comparing.pairing import Pair, Unpaired, pair_rows
from reportgen.comparing.stored import StoredReport
from reportgen.core.blocks import Estimate
from reportgen.core.report import Change
from reportgen.stats.intervals import ALPHA, difference
from reportgen.tasks.binary import COST, RECALL, SPECIFICITY
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import COVERAGE
from reportgen.tasks.scored import Scored

CLEAR = 0.05  # the p-value under which a metric is marked better or worse


@dataclass(frozen=True)
class Counterparts:
    """A split of this run, and the one of the earlier run that it is set against."""

    split: str
    earlier_split: str
    pair: Pair | None
    why_unpaired: str = ""


@dataclass(frozen=True)
class Contrast:
    on: Counterparts
    changes: dict[Metric, Change]  # for each metric that has a direction, and a value in both runs
    rows: tuple[Scored, Scored] | None  # this run's and the earlier one's; None for a JSON report
    wild: tails.WildErrors | None  # this run's


def counterparts(current: Candidate, earlier: Candidate | StoredReport) -> list[Counterparts]:
    """The held-out splits that can be compared: paired ones first, and then test before validation."""
    tried = {
        (split, other): _tried(current, earlier, split, other)
        for split in current.held_out
        for other in sorted(earlier.held_out, key=split.__ne__)
    }
    # A lone table is read as validation, whatever the other run calls the same rows.
    found = [
        next((each for each in tried.values() if each.split == split and each.pair), tried.get((split, split)))
        for split in current.held_out
    ]
    usable = [each for each in found if each] or list(tried.values())
    return sorted(usable, key=lambda each: (each.pair is None, each.split != "test"))


def _tried(current: Candidate, earlier: Candidate | StoredReport, split: str, other: str) -> Counterparts:
    if isinstance(earlier, StoredReport):
        return Counterparts(split, other, None, "a JSON report holds no rows")
    try:
        return Counterparts(split, other, pair_rows(current, earlier, split, other))
    except Unpaired as reason:
        return Counterparts(split, other, None, str(reason))


def contrast(current: Candidate, earlier: Candidate | StoredReport, on: Counterparts) -> Contrast:
    study, rows = current.study, None
    if on.pair:
        rows = on.pair.current, on.pair.earlier
    elif isinstance(earlier, Candidate):
        rows = current.scored[on.split], earlier.scored[on.earlier_split]
    changes: dict[Metric, Change] = {}
    for metric in study.metrics_of(on.split):
        # Wider bounds cover more without being better.
        is_judged = metric is not COVERAGE or metric is study.headline or metric.name in study.settings.min_change
        if metric.higher_is_better is not None and is_judged:
            change = _paired(metric, on.pair) if on.pair else _unpaired(metric, current, earlier, on)
            changes |= {metric: change} if change else {}
    if rows is None:
        return Contrast(on, changes, None, None)
    wild, wild_before = tails.wild_errors(*rows), tails.wild_errors(*rows[::-1])
    for metric, change in changes.items():
        evidence = wild if metric.sign * (change.value - change.baseline) < 0 else wild_before
        if evidence and metric in study.task.metrics and (change.p_value or 0) >= 2 * ALPHA:
            changes[metric] = _by_largest_errors(metric, change, rows, evidence)
    return Contrast(on, changes, rows, wild)


def _paired(metric: Metric, pair: Pair) -> Change | None:
    value, before = metric.point(pair.current), metric.point(pair.earlier)
    if not math.isfinite(value - before):
        return None
    return _change(metric, value, before, paired_test(metric, pair.current, pair.earlier))


def _unpaired(metric: Metric, current: Candidate, earlier: Candidate | StoredReport, on: Counterparts) -> Change | None:
    def estimate(run: Candidate | StoredReport, split: str) -> Estimate:
        # Errors may go with the price of their rows, which the rates cannot show.
        if metric is COST and not current.study.settings.cost_columns:
            return cost_at_rates(
                current.scored[on.split], run.estimate(split, SPECIFICITY), run.estimate(split, RECALL)
            )
        return run.estimate(split, metric)

    now, before = estimate(current, on.split), estimate(earlier, on.earlier_split)
    if now.value is None or before.value is None:
        return None
    gap = difference(now, before)
    if metric.is_loss and now.low and before.low:
        # A loss's interval is built on the log scale, and only there does it show how far off a far smaller one is.
        gap = replace(gap, z=difference(_logarithm(now), _logarithm(before)).z)
    return _change(metric, now.value, before.value, Tested.of(gap, "unpaired"))


def cost_at_rates(rows: Scored, specificity: Estimate, recall: Estimate) -> Estimate:
    """What these rates would cost on this run's rows, since the baseline may have had other prices and classes."""
    assert rows.prices is not None
    cost, below, above = 0.0, 0.0, 0.0
    for code, rate in enumerate((specificity, recall)):
        if rate.value is None or rate.low is None or rate.high is None:
            return Estimate(None)
        at_stake = rows.mean(rows.prices[:, code] * (rows.label == code))
        cost += at_stake * (1 - rate.value)
        below = math.hypot(below, at_stake * (rate.high - rate.value))
        above = math.hypot(above, at_stake * (rate.value - rate.low))
    return Estimate(cost, cost - below, cost + above)


def _logarithm(loss: Estimate) -> Estimate:
    value, low, high = (
        math.log(figure) if figure and figure > 0 else None for figure in (loss.value, loss.low, loss.high)
    )
    return Estimate(value, low, high)


def _by_largest_errors(metric: Metric, change: Change, rows: tuple[Scored, Scored], wild: tails.WildErrors) -> Change:
    """The interval is the two runs' own combined, if that can tell the difference from zero; else there is none."""
    gap = difference(*map(metric.estimate, rows)).estimate
    is_telling = gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high
    tested = Tested(gap if is_telling else Estimate(gap.value), wild.p_value, tails.METHOD)
    return _change(metric, change.value, change.baseline, tested)


def _change(metric: Metric, value: float, before: float, tested: Tested) -> Change:
    if tested.p_value is None or tested.p_value >= CLEAR:
        return Change(value, before, tested.difference, tested.p_value, tested.method, "unclear")
    gained = metric.sign * (value - before) > 0
    return Change(value, before, tested.difference, tested.p_value, tested.method, "better" if gained else "worse")
