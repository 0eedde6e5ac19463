"""Rows as vectors, in the best terms that the run has: embeddings, text, sparse features or scaled features."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.core.run import Split
from reportgen.stats.binning import is_numeric
from reportgen.stats.encoding import FURTHEST
from reportgen.stats.hashing import ODD, smallest
from reportgen.stats.nearest import squared_norms
from reportgen.stats.ngrams import folded, ngram_vectors, rarity
from reportgen.study.remembered import per_study
from reportgen.study.study import Study

Kind = Literal["embeddings", "text", "sparse features", "features"]
Vectors = Callable[[Split, np.ndarray], np.ndarray]  # float32, for those rows

FITTED_ROWS = 3_000  # scales and the rarity of n-grams come from a sample
MOST_CELLS, FEWEST_COLUMNS, MOST_COLUMNS = 20_000_000, 24, 256  # twins are close in any few dozen columns
LEVEL_WIDTH = 16  # a category with more levels gets random directions in place of one axis each


@dataclass(frozen=True, eq=False)
class Space:
    """Distances are Euclidean. Except for features, a vector has length 1, or 0 for a row that has none."""

    kind: Kind
    source: str  # the split that others are compared with: training, if it is there
    splits: tuple[str, ...]
    vectors: Vectors
    strangers: float  # the mean squared distance between unrelated rows
    columns: tuple[str, ...] = ()
    unscaled: Vectors | None = None  # embeddings or sparse features at their own lengths


@per_study
def space_of(study: Study) -> Space | None:
    """The first that lets a held-out row be compared with a training row, else the first of any use."""
    makers = (_of_embeddings, _of_text, _of_sparse, _of_features)
    fallback = None
    for space in filter(None, (make(study) for make in makers)):
        if space.source == "train" and len(space.splits) > 1:
            return space
        fallback = fallback or space
    return fallback


def _having(study: Study, has: Callable[[Split], bool]) -> tuple[str, ...]:
    return tuple(name for name, split in study.run.splits.items() if split.rows and has(split))


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(squared_norms(vectors))
    empty = ~np.isfinite(lengths) | (lengths == 0)
    vectors[empty], lengths[empty] = 0, 1
    vectors /= lengths[:, None]
    return vectors


def _by_angle(study: Study, kind: Kind, splits: tuple[str, ...], vectors: Vectors) -> Space:
    def unit(split: Split, rows: np.ndarray) -> np.ndarray:
        return _unit(vectors(split, rows))

    some = unit(study.run.splits[splits[0]], smallest(study.tickets[splits[0]], FITTED_ROWS // 10))
    return Space(kind, splits[0], splits, unit, _strangers(some), unscaled=None if kind == "text" else vectors)


def _strangers(vectors: np.ndarray) -> float:
    return max(2 * float(vectors.var(axis=0, dtype=float).sum()), 1e-12)


def _of_embeddings(study: Study) -> Space | None:
    def vectors(split: Split, rows: np.ndarray) -> np.ndarray:
        assert split.embeddings is not None
        return split.embeddings[rows]

    splits = _having(study, lambda split: split.embeddings is not None)
    return _by_angle(study, "embeddings", splits, vectors) if splits else None


def _of_text(study: Study) -> Space | None:
    def texts(split: Split, rows: np.ndarray) -> pd.Series:
        assert split.text is not None
        return split.text.take(rows)

    if not (splits := _having(study, lambda split: split.text is not None)):
        return None
    weights = rarity(texts(study.run.splits[splits[0]], smallest(study.tickets[splits[0]], FITTED_ROWS)))
    return _by_angle(study, "text", splits, lambda split, rows: ngram_vectors(texts(split, rows), weights))


def _of_sparse(study: Study) -> Space | None:
    def vectors(split: Split, rows: np.ndarray) -> np.ndarray:
        assert split.sparse is not None
        cells = split.sparse[rows].tocoo()
        hashed = pd.util.hash_array(cells.col.astype(np.int64)) >> np.uint64(40)
        return folded(cells.row.astype(np.intp), hashed.astype(np.intp), cells.data, len(rows))

    splits = _having(study, lambda split: split.sparse is not None)
    return _by_angle(study, "sparse features", splits, vectors) if splits else None


def _of_features(study: Study) -> Space | None:
    if not (splits := _having(study, lambda split: len(split.features.columns) > 0)):
        return None
    sample, source = study.sample, study.run.splits[splits[0]]
    most = int(np.clip(MOST_CELLS // source.rows, FEWEST_COLUMNS, MOST_COLUMNS))
    names = sample.shared(list(source.features), *splits)
    fitted = {
        name: sample.splits[source.name].columns[name].iloc[:FITTED_ROWS]
        for name in names[:: 1 + len(names) // (4 * most)]
    }
    varying = [name for name, column in fitted.items() if column.nunique(dropna=False) > 1]
    axes = {name: _axes(fitted[name]) for name in varying[:: 1 + (len(varying) - 1) // most or 1]}
    if not axes:
        return None

    def vectors(split: Split, rows: np.ndarray) -> np.ndarray:
        return np.hstack([place(split.feature_columns[name].values, rows) for name, place in axes.items()])

    some = vectors(source, sample.splits[source.name].rows[:FITTED_ROWS])
    return Space("features", source.name, splits, vectors, _strangers(some), tuple(axes))


def _axes(column: pd.Series) -> Callable[..., np.ndarray]:
    """A column's values and some of its rows → those rows × axes, on which two unrelated values are about √2 apart."""
    if not is_numeric(column):
        levels = len(column.cat.categories) + 1  # the last is for a missing one
        if levels <= LEVEL_WIDTH:
            corners = np.eye(levels, dtype=np.float32)
        else:
            # By name, since the order of the categories may follow that of the rows.
            hashed = np.append(pd.util.hash_array(column.cat.categories.to_numpy(object)), ODD)
            bits = hashed[:, None] >> np.arange(LEVEL_WIDTH, dtype=np.uint64) & np.uint64(1)
            corners = ((2.0 * bits - 1) / np.sqrt(LEVEL_WIDTH)).astype(np.float32)
        return lambda values, rows: corners.take(values.codes[rows], axis=0)
    known = column.dropna().to_numpy(float)
    if not len(known) or not np.ptp(known):
        return lambda values, rows: np.isnan(values[rows, None]).astype(np.float32)
    # A rare flag has a tiny deviation, by which it would outweigh every other column.
    is_flag = np.isin(known, [known.min(), known.max()]).mean() > 0.9 and known.min() == 0 and known.max() == 1
    return partial(_standardised, known.mean(), np.sqrt(0.5) if is_flag else known.std())


def _standardised(centre: float, scale: float, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A missing value stands at the centre, so that a copy with a few gaps stays close."""
    scaled = ((values.take(rows) - centre) / scale).clip(-FURTHEST, FURTHEST).astype(np.float32)
    scaled[np.isnan(scaled)] = 0
    return scaled[:, None]
