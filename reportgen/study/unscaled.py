"""Whether the model's answers are those of nearest neighbours on unscaled columns, and what scaling makes of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.stats.encoding import Encoding
from reportgen.stats.learners import Examples
from reportgen.stats.sklearn_models import fit
from reportgen.study.challenger import Paired, can_learn, examples_of, matched
from reportgen.study.feature_table import table_of
from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored

UNEVEN = 5  # between the widest and the narrowest column's standard deviation; below it, scaling changes little
COUNTS = (*range(1, 12), 15, 20, 21, 25, 30, 31, 50)  # of neighbours
# Any good model resembles an average of many neighbours. Only neighbours follow the noise of a few this much better.
FOLLOWS_NOISE = 0.25
ASKED_ROWS, MOST_COMPARED, MOST_COLUMNS, MOST_CLASSES = 150, 3_000, 100, 30


@dataclass(frozen=True, eq=False)
class Neighbours:
    study: Study
    columns: tuple[str, ...]
    examples: Examples
    count: int
    widest: str  # the column that rules the distances

    def scaled(self, split: str) -> Paired | None:
        """The model beside as many neighbours on standardised columns."""
        study = self.study
        if not (asked := _asked(study, split, self.columns, MOST_COMPARED)):
            return None
        terms = Encoding.of(self.examples.table, self.examples.categorical).terms
        nearest = _nearest(terms(self.examples.table), terms(asked[1]), self.count)
        return matched(asked[0], _answers(self.examples)[nearest].mean(axis=1))


@per_study
def unscaled_neighbours(study: Study) -> Neighbours | None:
    sample = study.sample
    if "train" not in sample.splits or not study.held_out or len(study.run.classes) > MOST_CLASSES:
        return None
    columns = tuple(sample.shared(sample.features, "train", study.search_split))
    if study.task.has_label_sets or not 1 < len(columns) <= MOST_COLUMNS:
        return None
    # A sample of the training rows would have other neighbours.
    if sample.is_partial("train") or not can_learn(rows := examples_of(study, "train", columns)[0]):
        return None
    encoding = Encoding.of(rows.table, rows.categorical)
    spread = np.where(rows.categorical, 1.0, np.where(np.isfinite(encoding.scale), encoding.scale, np.nan))
    if np.isnan(spread).all() or np.nanmax(spread) < UNEVEN * np.nanmin(spread):
        return None
    if not (asked := _asked(study, study.search_split, columns, ASKED_ROWS)):
        return None
    known, new = (encoding.unscaled_terms(table) for table in (rows.table, asked[1]))
    count = _count_followed(asked[0], _answers(rows)[_nearest(known, new, 3 * COUNTS[-1] + 5)])
    return Neighbours(study, columns, rows, count, columns[int(np.nanargmax(spread))]) if count else None


def _asked(study: Study, split: str, columns: tuple[str, ...], most: int) -> tuple[Scored, np.ndarray] | None:
    if split not in study.scored or len(study.sample.shared(list(columns), split)) < len(columns):
        return None
    rows, positions = study.sampled(split)
    first = np.arange(min(len(rows), most))
    return (rows.take(first), table_of(study, split, columns, positions[first])) if len(first) else None


def _nearest(known: np.ndarray, new: np.ndarray, count: int) -> np.ndarray:
    search = fit("neighbors.NearestNeighbors", {"n_neighbors": min(count, len(known)), "algorithm": "brute"}, known)
    return search.answer("kneighbors", new, return_distance=False)


def _answers(rows: Examples) -> np.ndarray:
    return np.eye(rows.classes)[rows.label] if rows.classes else rows.label


def _count_followed(model: Scored, answers: np.ndarray) -> int | None:
    """`answers` are those of each row's neighbours, nearest first."""

    def distance(count: int) -> float:
        mean = answers[:, :count].mean(axis=1)
        if not model.classes:
            return float(np.mean((mean - model.prediction) ** 2))
        if model.scores is None or not model.probabilities:
            return float(np.mean(mean.argmax(axis=1) != model.prediction))
        return float(np.mean(((mean[:, 1] if model.scores.ndim == 1 else mean) - model.scores) ** 2))

    count = min(COUNTS, key=distance)
    return count if distance(count) < FOLLOWS_NOISE * distance(3 * count + 5) else None
