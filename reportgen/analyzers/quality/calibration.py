"""Whether the stated probabilities come true as often as they say, on every held-out split."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.quality.reliability import RARE, reliability_chart
from reportgen.core.blocks import Cell, Estimate, Table
from reportgen.core.record import Record, inline
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats.intervals import Z95, critical_z, p_of
from reportgen.study import Study
from reportgen.tasks.calibration import Events, calibration_slope, events, miscalibration, prior_corrected, reliability
from reportgen.tasks.classification import ECE
from reportgen.tasks.formulas import calibration_bin
from reportgen.tasks.scored import Scored
from reportgen.wording import amount, capital, number, percent, quote, show, split_name

LARGE_ERROR, LEAST_LARGE_ERROR = 0.05, 0.01  # enough to change a decision; and the same where a class is rare
LARGE_FACTOR = 1.5  # between the events that occur and those expected, either way
LARGE_SLOPE, TOLERATED_SLOPE = 1.6, 1.25  # as factors either way from 1: one that matters, and any fitted model's
PATTERNS = 5  # too high or low, too extreme or timid, bin by bin, the count of events, and the slope
FITTED_EVENTS = 20  # ten for each of the two numbers fitted; with fewer, the slope's own interval is unsure
SIGN = 1.0  # the z from which a large gap is worth a mention; below it, few rows alone would show as much
ENOUGH_ROWS, ENOUGH_EVENTS = 100, 10  # with fewer, even probabilities that are off by half would pass
CAUSES = (
    "target-leak",
    "reversed-scores",
    "permuted-classes",
    "no-better-than-trivial",
    "overfit",
    "underfit",
    "worsens-over-time",
)
HOLD_UP = "The probabilities hold up"


@dataclass(frozen=True)
class Figures(Record):
    ece: float
    bias: float
    overconfidence: float
    observed_over_expected: float
    slope: Estimate


@dataclass(frozen=True)
class Values(Record):
    split: str
    splits: Mapping[str, Figures]
    figures: Figures = inline()


@dataclass(frozen=True)
class Evidence(Record):
    split: str
    p_value: float
    figures: Figures = inline()


@dataclass(frozen=True)
class Check:
    figures: Figures
    events: Events
    z: Mapping[str, float]  # for each of "error", "events" and "slope" that is large enough to matter

    @property
    def strongest(self) -> float:
        return max(self.z.values(), default=-math.inf)


def analyze(study: Study) -> Result:
    splits = [name for name in study.held_out or ["train"] if study.scored[name].forecast is not None]
    if not splits:
        have = "hard labels" if study.searched().scores is None else "raw scores"
        raise Skipped(f"Supply probabilities; these predictions are {have}.")
    checks = {name: _check(study.scored[name]) for name in splits}
    values = Values(splits[0], {name: check.figures for name, check in checks.items()}, checks[splits[0]].figures)
    split = max(checks, key=lambda name: checks[name].strongest)
    worst, rows = checks[split], study.scored[split]
    if (z := _joint_z(study, checks)) > critical_z(PATTERNS):
        finding = _finding(study, split, checks, z)
        blocks = [
            reliability_chart(study, f"The probabilities are {_direction(rows, worst)}", splits),
            _table(study, checks),
        ]
        return Result(finding.title, finding.advice, blocks, [finding], values)

    gap = f"the gap is {_points(worst.figures.ece)} on average over {len(rows):,} {split_name(split)} rows"
    if worst.strongest > SIGN:
        title, next_step = "The probabilities may be off", ""
        verdict = f"{title}: {gap}{_count_clause(study, worst)}, which could be chance."
    elif worst.z or not any(
        _has_enough_rows(study.scored[name], checks[name]) for name in study.held_out if name in checks
    ):
        title, next_step = "Too few held-out rows to judge the probabilities", ""
        verdict = f"{title}: {gap}."
    else:
        title, next_step = HOLD_UP, ""
        verdict = f"{title}: {gap}, which is small."
    blocks = [reliability_chart(study, title, splits), _table(study, checks)]
    return Result(verdict, next_step, blocks, values=values, outcome="passed" if title == HOLD_UP else "unclear")


def _check(rows: Scored) -> Check:
    assert rows.forecast is not None
    test, counted, slope = miscalibration(rows), events(rows), calibration_slope(rows)
    stated, happened = map(rows.mean, rows.forecast)
    figures = Figures(ECE.point(rows), test.bias, test.overconfidence, happened / stated if stated else math.nan, slope)
    z = {}
    # With one class, the rows were picked by their label and say nothing about calibration.
    if np.count_nonzero(rows.prevalence) > 1:
        if figures.ece >= np.clip((1 - rows.prevalence.max()) / 2, LEAST_LARGE_ERROR, LARGE_ERROR):
            z["error"] = test.z
        if rows.task.has_positive_class and _is_beyond(counted.observed / counted.expected, LARGE_FACTOR):
            z["events"] = counted.z
        is_rare = rows.task.has_positive_class and rows.prevalence.min() < RARE
        if is_rare and rows.rarest_draws >= FITTED_EVENTS and (found := _slope_z(slope)) is not None:
            z["slope"] = found
    return Check(figures, counted, z)


def _is_beyond(value: float, factor: float) -> bool:
    return not 1 / factor < value < factor


def _slope_z(slope: Estimate) -> float | None:
    """Among rare events every gap in points is small, and only the slope shows odds that are far too extreme."""
    if slope.value is None or slope.high is None or not _is_beyond(slope.value, LARGE_SLOPE):
        return None
    beyond = max(slope.value - TOLERATED_SLOPE, 1 / TOLERATED_SLOPE - slope.value)
    return Z95 * beyond / (slope.high - slope.value) if slope.high > slope.value else 0.0


def _joint_z(study: Study, checks: Mapping[str, Check]) -> float:
    """The strongest split's evidence or, where both are off in the same way, their sum."""
    each = [check.strongest for check in checks.values()]
    agree = len({_direction(study.scored[name], check) for name, check in checks.items()}) == 1
    return max(*each, sum(each) / math.sqrt(len(each)) if agree else -math.inf)


def _has_enough_rows(rows: Scored, check: Check) -> bool:
    counted = max(check.events.observed, check.events.expected) / rows.typical_weight
    return len(rows) >= ENOUGH_ROWS and counted >= ENOUGH_EVENTS and bool(rows.prevalence.max() < 1)


def _points(share: float) -> str:
    return f"{number(100 * share, 1)} points"


def _direction(rows: Scored, check: Check) -> str:
    figures = check.figures
    gaps_cancel = max(abs(figures.bias), abs(figures.overconfidence)) < figures.ece / 2 and "events" not in check.z
    if (gaps_cancel or set(check.z) == {"slope"}) and figures.slope.value is not None:
        return "overconfident" if figures.slope.value < 1 else "underconfident"
    if rows.task.has_positive_class and ("events" in check.z or abs(figures.bias) >= abs(figures.overconfidence)):
        return "too low" if figures.bias > 0 else "too high"
    return "overconfident" if figures.overconfidence > 0 else "underconfident"


def _count_clause(study: Study, check: Check) -> str:
    if "events" not in check.z:
        return f", with a slope of {show(check.figures.slope)} where 1 is right" if "slope" in check.z else ""
    counted = check.events
    name = quote(study.run.classes[0 if counted.is_opposite else 1])
    return f", expecting {number(counted.expected)} {name} rows where {number(amount(counted.observed))} occur"


def _finding(study: Study, split: str, checks: Mapping[str, Check], z: float) -> Finding:
    rows, check, is_binary = study.scored[split], checks[split], study.task.has_positive_class
    direction = _direction(rows, check)
    size = f", by {_points(check.figures.ece)} on average" if "error" in check.z else ""
    detail = _count_clause(study, check) or _example(study, rows)
    remedy = "Platt scaling or isotonic regression" if is_binary else "temperature scaling"
    overrates_rare = direction.startswith("too") and check.events.observed < check.events.expected
    cause = " Class weights or resampling in training do this." if overrates_rare else ""
    causes = [*CAUSES]
    if "val" in checks and checks["val"].strongest < Z95:
        causes.append("worse-on-test")
    if _shift_explains(study, rows):
        causes.append("label-shift")
    return Finding(
        "miscalibrated",
        "warning",
        f"The probabilities are {direction} on {split_name(split)}{size}{detail}.",
        f"Recalibrate on held-out rows with {remedy} before using them as probabilities.{cause}",
        evidence=Evidence(split, p_of(z), check.figures),
        explained_by=causes,
    )


def _example(study: Study, rows: Scored) -> str:
    assert rows.forecast is not None
    bins = reliability(rows, calibration_bin(rows.forecast[0]))
    worst = int(np.argmax(np.abs(bins.happened - bins.stated) * np.sqrt(bins.rows) * (bins.rows >= MIN_NAMED_ROWS)))
    if bins.rows[worst] < MIN_NAMED_ROWS:
        return ""
    outcome = quote(study.run.classes[1]) if study.task.has_positive_class else "right"
    stated, happened = (percent(round(shares[worst], 3)) for shares in (bins.stated, bins.happened))
    return f": rows given about {stated} are {outcome} {happened} of the time"


def _shift_explains(study: Study, rows: Scored) -> bool:
    if rows.scores is None or "train" not in study.class_shares:
        return True
    return _check(prior_corrected(rows, study.class_shares["train"])).strongest <= critical_z(PATTERNS)


def _table(study: Study, checks: Mapping[str, Check]) -> Table:
    rows: list[list[Cell]] = [
        [
            capital(split_name(name)),
            _points(check.figures.ece),
            check.figures.observed_over_expected,
            check.figures.slope,
        ]
        for name, check in checks.items()
    ]
    counted = f"{quote(study.run.classes[1])} rows" if study.task.has_positive_class else "right answers"
    return Table(
        "Calibration by split",
        ["Split", "Average gap", "Observed over expected", "Slope"],
        rows,
        note=f"Observed over expected counts {counted}. It and the slope should be 1; a lower slope means that the "
        "probabilities are too extreme, and a higher one that they are too timid.",
    )


ANALYZER = Analyzer(
    "calibration",
    "Calibration",
    "Rows are binned by the probability that the model stated. On the diagonal, rows given 70% come true 70% of "
    "the time. Bands are 95% intervals, and bins of under ten rows are not drawn.",
    analyze,
    raises=["miscalibrated"],
    needs=[needs.classes, needs.predictions],
)
