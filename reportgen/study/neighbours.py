"""The one neighbour search: each row's nearest training rows, or its nearest rows in other folds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.run import MISSING
from reportgen.stats.hashing import smallest
from reportgen.stats.nearest import Cells, Points, best_of, closest, paired_distances
from reportgen.stats.ngrams import ENDS, plain
from reportgen.study.once import once
from reportgen.study.remembered import per_study
from reportgen.study.spaces import Space, space_of
from reportgen.study.study import Study

COUNT = 20  # neighbours a row: enough to see past a row's own copies
MOST_ROWS = 3_000  # asked about, of each split; a share of 1% is then about 30 rows
READ_WHOLE = 12_000  # source rows; more are filed in cells
MOST_NUMBERS, SKETCH_WIDTH = 20_000_000, 64  # more are searched by their random projection
MOST_TEXTS, MOST_CHARACTERS, TEXT_KEY, ALIKE_TEXTS = 30_000, 10_000_000, 16, 3
# The least similarity, and the most squared distance beside unrelated rows': some models' cosines are all high.
NEARLY_THE_SAME = {"embeddings": 0.95, "text": 0.8, "sparse features": 0.9, "features": 0.995}
SHARE_OF_UNRELATED = 0.25
_BATCH = 8_192


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Nearest first. Where a row has too few, the rest are MISSING, infinitely far and of similarity 0."""

    space: Space
    split: str
    rows: np.ndarray  # positions in the split
    nearest: np.ndarray  # rows × neighbours: positions in the source
    distance: np.ndarray

    @property
    def source(self) -> str:
        return self.space.source

    @property
    def similarity(self) -> np.ndarray:
        """The cosine; for features, likewise 1 for equal rows and 0 for unrelated ones."""
        unrelated = self.space.strangers if self.space.kind == "features" else 2
        return np.maximum(1 - self.distance.astype(float) ** 2 / unrelated, 0)

    @property
    def nearly_the_same(self) -> np.ndarray:
        """Rows × neighbours: whether the two hold all but the same thing, be that by copying or by nature."""
        close = self.distance**2 <= SHARE_OF_UNRELATED * self.space.strangers
        return close & (self.similarity >= NEARLY_THE_SAME[self.space.kind])


@per_study
def neighbours(study: Study, split: str) -> Neighbours | None:
    """For a random sample of the split, in random order, searched for in the whole source.

    The source's own rows get those of other folds if it is held out and has folds, else any row but themselves.
    Past READ_WHOLE source rows, twins are still found, but a distant neighbour may stand in for a nearer one.
    """
    if (index := _index(study)) is None or split not in index.space.splits:
        return None
    # The other splits are searched for together, so that the source is read once.
    return _search(study, index, (split,) if split == index.space.source else index.space.splits[1:])[split]


@per_study
def _search(study: Study, index: _Index, splits: tuple[str, ...]) -> dict[str, Neighbours]:
    rows = [smallest(study.tickets[split], MOST_ROWS) for split in splits]
    queries = [index.points(split, own) for split, own in zip(splits, rows, strict=True)]
    joined = Points(np.vstack([each.vectors for each in queries]), np.concatenate([each.side for each in queries]))
    ends = np.cumsum([len(own) for own in rows])[:-1]
    places, squares = (np.split(found, ends) for found in index.closest(joined))
    return {parts[0]: index.measured(*parts) for parts in zip(splits, rows, queries, places, squares, strict=True)}


def nearest(study: Study, split: str, rows: np.ndarray, count: int = 3) -> Neighbours | None:
    """For a few given rows, by reading every source row; of very many texts, a sample and the likely twins."""
    if (index := _index(study)) is None or split not in index.space.splits or not len(rows):
        return None
    queries, places, squares = index.points(split, rows), [], []
    for start in range(0, len(index.rows), _BATCH):
        found = closest(queries, index.exact(np.arange(start, min(start + _BATCH, len(index.rows)))), count)
        places.append(found[0] + start)
        squares.append(found[1])
    return index.measured(split, rows, queries, *best_of(np.hstack(places), np.hstack(squares), count))


class _Index:
    """The source's rows in the order of their tickets, so that ties fall alike in any order of the file."""

    def __init__(self, study: Study, space: Space) -> None:
        self._study, self.space = study, space
        self.rows = _texts_to_search(study, space) if space.kind == "text" else np.argsort(study.tickets[space.source])
        width = self.points(space.source, self.rows[:1]).vectors.shape[1]
        self._projection = None
        if len(self.rows) * width > MOST_NUMBERS and width > SKETCH_WIDTH:
            self._projection = np.random.default_rng(0).standard_normal((width, SKETCH_WIDTH), np.float32)
        # The vectors are kept in the file's order, which is far quicker than shuffling each column.
        is_kept = np.zeros(study.run.splits[space.source].rows, bool)
        is_kept[self.rows] = True
        kept = np.flatnonzero(is_kept)
        self._slots = self.rows if is_kept.all() else np.searchsorted(kept, self.rows)
        shape = len(self.rows), width if self._projection is None else SKETCH_WIDTH
        self._stored = Points(np.empty(shape, np.float32), np.empty(len(self.rows), np.int32))
        for start in range(0, len(kept), _BATCH):
            batch = slice(start, start + _BATCH)
            points = self._sketched(self.points(space.source, kept[batch]))
            self._stored.vectors[batch], self._stored.side[batch] = points.vectors, points.side

    @once
    def _cells(self) -> Cells:
        return Cells(self._stored, self._slots)

    def closest(self, queries: Points) -> tuple[np.ndarray, np.ndarray]:
        if len(self.rows) > READ_WHOLE:
            return self._cells.closest(self._sketched(queries), COUNT)
        return closest(self._sketched(queries), self._stored.take(self._slots), COUNT)

    def points(self, name: str, rows: np.ndarray) -> Points:
        split = self._study.run.splits[name]
        if name != self.space.source:
            side = np.full(len(rows), MISSING)
        elif name != "train" and split.fold is not None:
            side = split.fold[rows].astype(np.intp) + 1
        else:
            side = rows
        return Points(self.space.vectors(split, rows), side.astype(np.int32))

    def _sketched(self, points: Points) -> Points:
        return points if self._projection is None else Points(points.vectors @ self._projection, points.side)

    def exact(self, places: np.ndarray) -> Points:
        if self._projection is None:
            return self._stored.take(self._slots[places])
        return self.points(self.space.source, self.rows[places])

    def measured(
        self, split: str, rows: np.ndarray, queries: Points, places: np.ndarray, rough: np.ndarray
    ) -> Neighbours:
        """By subtraction, since the search's own distances lose the small ones to rounding."""
        distance = np.empty(places.shape, np.float32)
        # In the order of the neighbours, so that one that many rows share is made into a vector once.
        for pairs in np.array_split(np.argsort(places, axis=None), places.shape[1]):
            distinct, which = np.unique(places.flat[pairs], return_inverse=True)
            others, asking = self.exact(distinct).vectors, pairs // places.shape[1]
            distance.flat[pairs] = paired_distances(others, which, queries.vectors, asking)
            if self.space.kind != "features":
                distance.flat[pairs[_is_empty(others)[which]]] = np.inf
        if self.space.kind != "features":
            distance[_is_empty(queries.vectors)] = np.inf
        places, distance = best_of(places, np.where(np.isfinite(rough), distance, np.inf), places.shape[1])
        found = np.where(np.isfinite(distance), self.rows[places], MISSING)
        return Neighbours(self.space, split, rows, found, distance)


def _is_empty(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(~vectors.any(axis=1))


@per_study
def _index(study: Study) -> _Index | None:
    space = space_of(study)
    return None if space is None else _Index(study, space)


def _texts_to_search(study: Study, space: Space) -> np.ndarray:
    """As many as are affordable, and those that begin or end as a text that will be asked about does."""
    texts = {name: text for name in space.splits if (text := study.run.splits[name].text) is not None}
    order = np.argsort(study.tickets[space.source])
    source = texts[space.source]
    length = source.take(order[:MOST_ROWS]).str.len().fillna(0).clip(1, 2 * ENDS).mean()
    most = min(MOST_TEXTS, int(MOST_CHARACTERS / length))
    if len(order) <= most:
        return order
    asked = pd.concat([text.take(smallest(study.tickets[name], MOST_ROWS)) for name, text in texts.items()])
    kept = np.arange(len(order)) < most
    for own, wanted in zip(_text_keys(source), _text_keys(asked), strict=True):
        key = pd.Index(wanted.unique()).get_indexer(own)[order]
        matching = np.flatnonzero(key >= 0)
        kept[matching[pd.Series(key[matching]).groupby(key[matching]).cumcount() < ALIKE_TEXTS]] = True
    return order[kept]


def _text_keys(texts: pd.Series) -> list[pd.Series]:
    """A short key survives more edits; a long one tells apart texts that open with a stock phrase."""
    start, end = (
        pd.Series(plain(part), dtype="string[pyarrow]")
        for part in (texts.str[: 4 * TEXT_KEY], texts.str[-4 * TEXT_KEY :])
    )
    return [start.str[:TEXT_KEY], start.str[: 3 * TEXT_KEY], end.str[-TEXT_KEY:], end.str[-3 * TEXT_KEY :]]
