"""The challenger: what an ordinary, well-regularised model makes of the run's own rows and columns.

It is the one notion of "a better model". It leaves out columns that give the label away or that the model may not
have seen, unless `adding` names them. Its losing proves nothing: it may have seen less, and it is barely tuned.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.run import MISSING
from reportgen.stats.learners import Examples, Kind, Learner, learn
from reportgen.study.column_roles import column_roles
from reportgen.study.feature_table import are_categorical, table_of
from reportgen.study.remembered import ByContent, per_study
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import plural

MOST_ROWS, MOST_COLUMNS = 10_000, 100  # the columns most associated with the label
FEWEST_ROWS = 30
MOST_SCORES = 10_000_000  # rows times classes predicted for one split
NAMES = {
    "boosting": "histogram boosting",
    "linear": "a regularised linear model",
    "average": "boosting averaged with a linear model",
    "forest": "a forest of extra trees",
}


@dataclass(frozen=True, eq=False)
class Paired:
    """The same rows as each model answers them. The challenger's are the first of `study.sampled`, as a rule all."""

    model: Scored
    challenger: Scored

    def take(self, chosen: np.ndarray) -> Paired:
        return Paired(self.model.take(chosen), self.challenger.take(chosen))


@dataclass(frozen=True, eq=False)
class Challenger:
    study: Study
    learner: Learner
    columns: tuple[str, ...]
    rows: int

    @property
    def name(self) -> str:
        return NAMES[self.learner.kind]

    @property
    def limits(self) -> str:
        """A sentence to append where it saw less than the training split has; else empty."""
        return f" The challenger saw {self.seen}." if self.seen else ""

    @property
    def seen(self) -> str:
        """How many of the rows and columns it saw; empty for all."""
        train = self.study.run.splits["train"]
        features = len(train.features.columns) + len(self.study.run.sparse_names)
        parts = [f"{self.rows:,} of {plural(train.rows, 'training row')}"] * (self.rows < train.rows)
        parts += [f"{len(self.columns):,} of {plural(features, 'feature')}"] * (len(self.columns) < features)
        return " and ".join(parts)

    def paired(self, split: str) -> Paired | None:
        """None for a split that is sealed, was not scored, or lacks one of the columns."""
        return _paired(self.study, self, split)


def challenge(
    study: Study,
    *,
    without: Collection[str] = (),
    adding: Collection[str] = (),
    among: np.ndarray | None = None,
    most_rows: int = MOST_ROWS,
    kind: Kind | None = None,
) -> Challenger | None:
    """Fitted on the training rows, or those that the mask `among` keeps; a smaller `most_rows` takes a subset of them.

    `adding` names context columns or features, which training rows must have. None where there is too little to fit.
    """
    if "train" not in study.sample.splits or not study.held_out or study.task.has_label_sets:
        return None
    if not (columns := columns_for(study, ["train", study.search_split], without, adding)):
        return None
    return _challenge(study, columns, None if among is None else ByContent(among), min(most_rows, MOST_ROWS), kind)


def columns_for(study: Study, splits: list[str], without: Collection[str], adding: Collection[str]) -> tuple[str, ...]:
    sample, added = study.sample, sorted(adding)
    if sample.shared(added, *splits) != added:
        return ()
    usual = sample.shared(column_roles(study).fair(list(sample.strongest)), *splits)
    return (*[name for name in usual if name not in without and name not in adding][:MOST_COLUMNS], *added)


def examples_of(study: Study, split: str, columns: tuple[str, ...]) -> tuple[Examples, np.ndarray]:
    """The split's sampled rows that have a label, and their positions in the split."""
    sampled, labelled, group = study.sample.splits[split], study.sample.labelled(split), study.run.splits[split].group
    rows = sampled.rows[labelled.positions]
    table = table_of(study, split, columns, labelled.positions)
    categorical = are_categorical(study, split, columns)
    groups = np.full(len(rows), MISSING) if group is None else group[rows]
    return Examples(table, categorical, labelled.label, labelled.weight, len(study.run.classes), groups), rows


def can_learn(rows: Examples) -> bool:
    return len(rows.label) >= FEWEST_ROWS and bool(np.ptp(rows.label))


@per_study
def _challenge(
    study: Study, columns: tuple[str, ...], among: ByContent | None, most_rows: int, kind: Kind | None
) -> Challenger | None:
    examples, rows = examples_of(study, "train", columns)
    kept = np.arange(len(rows)) if among is None else np.flatnonzero(among.array[rows])
    examples = examples.take(kept[:most_rows])
    return Challenger(study, learn(examples, kind), columns, len(examples.label)) if can_learn(examples) else None


@per_study
def _paired(study: Study, challenger: Challenger, split: str) -> Paired | None:
    if split not in study.scored or len(study.sample.shared(list(challenger.columns), split)) < len(challenger.columns):
        return None
    model, positions = study.sampled(split)
    first = np.arange(min(len(model), MOST_SCORES // max(model.classes, 1)))
    if not len(first):
        return None
    table = table_of(study, split, challenger.columns, positions[first])
    return matched(model.take(first), challenger.learner.predict(table))


def matched(model: Scored, output: np.ndarray) -> Paired:
    """The model beside another's numbers or probabilities for the same rows."""
    answered = answered_by(model, output)
    if model.task.has_positive_class and answered.scores is not None:
        # Calling as many rows positive as the model does keeps the threshold out of the comparison.
        called = np.count_nonzero(model.prediction if np.ptp(model.prediction) else model.label)
        place = np.argsort(np.argsort(-answered.scores, kind="stable"))
        answered = replace(answered, prediction=(place < called).astype(np.int8))
    return Paired(model, answered)


def answered_by(rows: Scored, output: np.ndarray) -> Scored:
    if rows.task.has_quantity:
        return rows.with_answers(output)
    scores = output[:, 1] if rows.task.has_positive_class else output
    return replace(rows, prediction=rows.task.predict(scores, 0.5), scores=scores, probabilities=True, confidence=None)
