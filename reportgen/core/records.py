"""What a run records beside its predictions: how it was trained, tuned and labelled. Nothing here knows a format."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Curve:
    """One metric on one set of rows as training went on."""

    metric: str
    split: str  # train, val or test
    steps: np.ndarray  # ascending, in the log's own numbering
    values: np.ndarray  # not finite where training diverged
    higher_is_better: bool | None  # None where the metric's name does not say


@dataclass(frozen=True)
class Trainer:
    """How a log's step is found again among what the trainer saved."""

    name: str | None  # None where the log could be from several
    offset: int  # from the log's number for a step to the trainer's
    checkpoint: str  # what to load, with places for the trainer's {number} and a booster's count of {rounds}


@dataclass(frozen=True, eq=False)
class History:
    unit: str  # what the steps count: epoch, step, round or iteration
    curves: tuple[Curve, ...]  # at most one per metric and split
    notes: tuple[str, ...] = ()  # a sentence per choice made in reading
    kept_step: int | None = (
        None  # in the log's numbering: the trainer's best checkpoint, or a booster's last round used
    )
    trainer: Trainer | None = None


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """An entry per training size and fold. A fold's entries keep the same place among those of each size."""

    sizes: np.ndarray
    val_scores: np.ndarray  # NaN where the fit failed
    train_scores: np.ndarray | None = None
    metric: str = "score"
    higher_is_better: bool = True
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Objective:
    """One metric of a search, with an entry per trial."""

    name: str
    scores: np.ndarray  # NaN for a trial that did not finish
    higher_is_better: bool | None  # None where neither the table nor the user says
    errors: np.ndarray | None = None  # standard errors across folds
    fold_scores: np.ndarray | None = None  # trials × folds
    train_scores: np.ndarray | None = None


class Unused:
    """The value of a parameter in a trial that did not set it, as opposed to one that set it to None."""

    def __repr__(self) -> str:
        return "not set"


UNUSED = Unused()
ParameterValue = bool | int | float | str | Unused | None


@dataclass(frozen=True, eq=False)
class Search:
    trials: np.ndarray  # each trial's own number, else its row from 0
    parameters: Mapping[str, list[ParameterValue]]
    objectives: tuple[Objective, ...]
    ranked_by: str | None  # the objective that picks the best trial; None where several could
    unfinished: Mapping[str, int] = field(default_factory=dict)  # "failed", "pruned" and so on → trials
    rounds: np.ndarray | None = None  # successive halving: scores compare only within a round
    in_order: bool = True  # False where the rows were sorted by score, which loses the order of the trials
    notes: tuple[str, ...] = ()
    chosen: int | None = None  # the row of the trial that became the model, which need not have the best score


@dataclass(frozen=True, eq=False)
class Annotations:
    """An entry per label given, with at most one per item and annotator."""

    annotators: tuple[str, ...]
    labels: tuple[str, ...]
    items: int
    item: np.ndarray  # codes below `items`: the table's rows, where it has a column per annotator
    annotator: np.ndarray  # codes into `annotators`
    label: np.ndarray  # codes into `labels`
    ids: np.ndarray | None = None  # per item, as written
    notes: tuple[str, ...] = ()
