"""Which rows can be scored, and what counts as each one's prediction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.goal import Goal
from reportgen.core.run import Run, Split, is_present, weights_of
from reportgen.stats.pieces import row_blocks
from reportgen.stats.sweep import Sweep, rank
from reportgen.study.goals import check_goal, required_threshold
from reportgen.study.prices import pooled_prices, prices_of
from reportgen.study.protected import protected_levels
from reportgen.tasks import task_named
from reportgen.tasks.scored import Scored
from reportgen.tasks.task import Task

# Single precision ends here, and it is what an infinity becomes when it is clipped.
OVERFLOW = 3.4e38

Points = TypeVar("Points", float, np.ndarray)


@dataclass(frozen=True, eq=False)
class Coverage:
    """A split's rows that have a label and some weight, by whether the model answered them."""

    usable: np.ndarray
    unanswered: np.ndarray  # the prediction or a score is missing, infinite or overflowing

    @property
    def unanswered_share(self) -> float:
        return len(self.unanswered) / (len(self.usable) + len(self.unanswered))


@dataclass(frozen=True)
class OperatingPoint:
    source: Literal["option", "goal", "prediction", "half", "youden"]
    threshold: float | None  # None where no known threshold gives the prediction column
    fallback: float  # for a split that has scores and no prediction column

    @property
    def replaces_predictions(self) -> bool:
        return self.source in ("option", "goal")


def own_points(run: Run, score: Points) -> Points:
    """A score or threshold in the user's units, or back: under --lower-is-positive, scores are held reversed."""
    if not run.settings.lower_is_positive:
        return score
    return 1 - score if run.probabilities else 0 - score


def coverage_of(split: Split) -> Coverage | None:
    """None without labelled rows, or without a column that could answer them."""
    answers = [array for array in (split.prediction, split.scores) if array is not None]
    if split.label is None or not answers:
        return None
    asked = is_present(split.label)
    if split.weight is not None:
        asked &= split.weight > 0
    if not asked.any():
        return None
    answered = np.logical_and.reduce([_is_usable(array, split.label) for array in answers])
    return Coverage(np.flatnonzero(asked & answered), np.flatnonzero(asked & ~answered))


def _is_usable(answers: np.ndarray, label: np.ndarray) -> np.ndarray:
    if answers.dtype.kind != "f":
        return is_present(answers)
    # Labels can be astronomical too, and then their predictions have not overflowed.
    limit = max(OVERFLOW, 1e6 * float(np.nanmax(np.abs(label)))) if label.dtype.kind == "f" else OVERFLOW
    within = np.concatenate([np.abs(answers[block]) < limit for block in row_blocks(answers)])
    return np.asarray(within.all(axis=1)) if answers.ndim == 2 else within


def operating_point(run: Run, usable: Mapping[str, np.ndarray], searched: str) -> OperatingPoint | None:
    if not searched or run.task is None:
        return None
    split, rows, has_threshold = run.splits[searched], usable[searched], task_named(run.task).has_threshold
    if goal := run.settings.goal:
        for name in dict.fromkeys([searched, *(name for name in usable if name != "train")]):
            check_goal(goal, run, task_named(run.task), run.splits[name])
        if has_threshold:
            if goal.is_count and split.total_rows:  # so many among all the rows, and not among the sample's
                goal = Goal(goal.name, min(goal.value / split.total_rows, 1.0))
            chosen = required_threshold(_sweep(split, rows), goal, searched)
            return OperatingPoint("goal", chosen, chosen)
    if (threshold := run.settings.threshold) is not None:
        if not has_threshold or split.scores is None:
            raise InputError(
                "--threshold needs a binary or multilabel run with scores, and this run has none. "
                "Name the score column with --score, or drop the option."
            )
        threshold = own_points(run, threshold)
        return OperatingPoint("option", threshold, threshold)
    if not has_threshold:
        return None
    default = 0.5 if run.probabilities else _youden_threshold(run, usable, searched)
    if split.prediction is None:
        return OperatingPoint("half" if run.probabilities else "youden", default, default)
    if split.scores is None or not run.probabilities:
        return OperatingPoint("prediction", None, default)
    cut_at_half = np.array_equal(split.prediction[rows] == 1, split.scores[rows] >= 0.5)
    return OperatingPoint("prediction", 0.5 if cut_at_half else None, default)


def _youden_threshold(run: Run, usable: Mapping[str, np.ndarray], searched: str) -> float:
    for name in (searched, *usable):
        split, rows = run.splits[name], usable[name]
        if split.scores is not None and split.label is not None:
            return _sweep(split, rows).youden_threshold()
    return 0.5


def _sweep(split: Split, rows: np.ndarray) -> Sweep:
    assert split.scores is not None and split.label is not None
    scores, label = split.scores[rows].ravel(), split.label[rows].ravel()
    return Sweep(rank(scores), label == 1, np.repeat(weights_of(split, rows), len(scores) // len(rows)))


def predictions_of(task: Task, split: Split, point: OperatingPoint | None) -> np.ndarray | None:
    """For every row of the split. One that comes from missing scores means nothing."""
    if split.scores is not None and (split.prediction is None or (point and point.replaces_predictions)):
        return task.predict(split.scores, point.fallback if point else 0.5)
    return split.prediction


def scored_rows(run: Run, name: str, rows: np.ndarray, point: OperatingPoint | None, tickets: np.ndarray) -> Scored:
    split = run.splits[name]
    assert run.task and split.label is not None
    task = task_named(run.task)
    prediction = predictions_of(task, split, point)
    assert prediction is not None
    scored = Scored(
        task,
        len(run.classes),
        rows=np.arange(split.rows),
        label=split.label,
        prediction=prediction,
        weight=weights_of(split),
        scores=split.scores,
        probabilities=run.probabilities,
        confidence=split.confidence,
        group=split.group,
        prices=prices_of(run.settings, split) if task.has_positive_class else None,
        ticket=tickets,
        invalid_class=run.invalid_class,
    )
    if split.confidence is not None and np.isnan(split.confidence[rows]).any():
        scored = replace(scored, confidence=None)
    scored = scored if len(rows) == split.rows else scored.take(rows)
    if run.settings.redact and run.settings.cost_columns and scored.prices is not None:
        scored = replace(scored, prices=pooled_prices(scored))
    if run.settings.protected and (levels := protected_levels(run, name, rows)):
        return replace(scored, protected=np.column_stack([each.codes for each in levels.values()]))
    return scored
