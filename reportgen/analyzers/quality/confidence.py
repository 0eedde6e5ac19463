"""How accurate a model with many classes becomes when it answers only its surest rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.core.blocks import Estimate, Rule, Series, XYChart
from reportgen.core.goal import Goal
from reportgen.core.record import Record, inline
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.binning import plain
from reportgen.stats.sweep import Sweep, rank
from reportgen.stats.targets import threshold_for
from reportgen.study import Study
from reportgen.study.goals import required_threshold
from reportgen.tasks.classification import ACCURACY, share_of
from reportgen.tasks.formulas import CALIBRATION_BINS
from reportgen.tasks.scored import Scored
from reportgen.wording import percent, show, split_name

MANY_CLASSES = 6  # with fewer, the section appears only when --operate-at asks for it
USUAL_GOALS = (0.5, 0.8, 0.9, 0.95, 0.99, 0.999)
ERRORS_LEFT = 2 / 3  # the default goal is the first that leaves at most this much of the error rate
FEWEST_ERRORS = 10  # fewer make no curve
POINTS = 60
# The calibration chart parts the same rows here, so shared steps must keep clear of these.
_CALIBRATION_EDGES = (np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS).tolist()


@dataclass(frozen=True)
class Answered(Record):
    accuracy: Estimate
    coverage: Estimate


@dataclass(frozen=True)
class Values(Record):
    split: str
    goal: float
    cut: float | None  # None where no cut reaches the goal
    splits: Mapping[str, Answered] = inline()


def analyze(study: Study) -> Result:
    rows, asked = study.searched(), study.settings.goal
    if study.task.has_positive_class or study.task.shown_scores(rows) is None:
        raise NotApplicable("It needs scores for more than two classes.")
    if not asked and (rows.classes < MANY_CLASSES or np.count_nonzero(rows.loss) < FEWEST_ERRORS):
        raise NotApplicable("The run has few classes or few errors. Ask for it with --operate-at accuracy=0.95.")
    exact, goal = _sweep(rows), asked or _usual_goal(rows)
    shown = exact.coarse(MIN_NAMED_ROWS, _CALIBRATION_EDGES) if study.settings.redact else exact
    cut = required_threshold(exact, goal, study.search_split) if asked else threshold_for(exact, goal)
    if study.settings.redact:
        reaching = shown.ranking.thresholds[shown.precision >= goal.value]
        cut = float(reaching[-1]) if len(reaching) else None
    if cut is not None and not asked and exact.ranking.rows_above[exact.ranking.reached(cut)] < MIN_NAMED_ROWS:
        cut = None
    values = Values(study.search_split, goal.value, cut, {} if cut is None else _answered(study, cut))
    final = values.splits.get(study.final_split)
    is_missed = final is not None and final.accuracy.high is not None and final.accuracy.high < goal.value
    advice = "The test rows miss the goal. Ask for a margin, or add validation rows." if is_missed else ""
    result = Result(_verdict(study, values), advice, [_chart(study, shown, values)], values=values)
    return replace(result, outcome="unclear") if asked and (is_missed or cut is None) else result


def _sweep(rows: Scored) -> Sweep:
    """Its precision is the accuracy on the rows answered."""
    confidence = rows.task.shown_scores(rows)
    assert confidence is not None
    return Sweep(rank(confidence), rows.correct, rows.weight)


def _usual_goal(rows: Scored) -> Goal:
    allowed = ERRORS_LEFT * rows.mean(rows.loss)
    return Goal("accuracy", next((goal for goal in USUAL_GOALS if 1 - goal <= allowed), USUAL_GOALS[-1]))


def _answered(study: Study, cut: float) -> dict[str, Answered]:
    answered = {}
    for split in dict.fromkeys([study.search_split, study.final_split]):
        rows = study.scored[split]
        if (confidence := study.task.shown_scores(rows)) is None:
            continue
        if study.settings.redact and not rank(confidence).keeps_apart(cut, _CALIBRATION_EDGES, MIN_NAMED_ROWS):
            continue
        is_sure = confidence >= np.float64(cut)
        answered[split] = Answered(ACCURACY.estimate(rows.take(is_sure)), share_of(rows, is_sure))
    return answered


def _verdict(study: Study, values: Values) -> str:
    goal, where = percent(values.goal), split_name(values.split)
    if values.cut is None or values.split not in values.splits:
        return f"No confidence cut that answers ten rows or more reaches {goal} accuracy on {where}."
    covered = percent(values.splits[values.split].coverage.value)
    verdict = f"A confidence of at least {plain(values.cut)} gives {goal} accuracy on {covered} of the {where} rows"
    if study.final_split == values.split:
        return f"{verdict}; that is optimistic, as the same rows chose the cut."
    if (final := values.splits.get(study.final_split)) is None:
        return f"{verdict}."
    return f"{verdict}. On test it answers {percent(final.coverage.value)}, with accuracy {show(final.accuracy)}."


def _chart(study: Study, sweep: Sweep, values: Values) -> XYChart:
    coverage = (sweep.tp + sweep.fp) / (sweep.positives + sweep.negatives)
    at = np.unique(np.minimum(np.searchsorted(coverage, np.linspace(1 / POINTS, 1, POINTS)), len(coverage) - 1))
    at = at[sweep.ranking.rows_above[at + 1] >= min(MIN_NAMED_ROWS, len(sweep.weight))]
    series = [Series(values.split, coverage[at].tolist(), sweep.precision[at].tolist())]
    for split, answered in values.splits.items():
        if answered.coverage.value is not None and answered.accuracy.value is not None:
            series.append(Series(split, [answered.coverage.value], [answered.accuracy.value], "points"))
    return XYChart(
        f"Answering every {split_name(values.split)} row gives {percent(float(sweep.precision[-1]))} accuracy",
        "Coverage: the share answered, surest first",
        "Accuracy on those rows",
        series,
        [Rule("y", values.goal, "goal")],
        x_domain=(0, 1),
    )


ANALYZER = Analyzer(
    "confidence",
    "Accuracy against coverage",
    "Rows below the cut go to a person or a fallback. Confidence is the predicted class's score. The other sections "
    "still count every row. --operate-at accuracy=0.99 sets another goal.",
    analyze,
    needs=[needs.classes, needs.predictions],
)
