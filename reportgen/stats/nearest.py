"""Nearest vectors by Euclidean distance: among all of them, or among those in the nearest cells."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

BLOCK = 1_000_000  # distances worked out at once, so that they stay in the processor's cache
CELL_ROWS, MOST_CELLS = 1_000, 192
PROBES = 2  # cells searched for each query; a twin just across a border is in the second
_LANES = 8


@dataclass(frozen=True, eq=False)
class Points:
    vectors: np.ndarray  # float32
    side: np.ndarray  # points on the same side, such as one fold, are never each other's neighbours; negative for none

    def take(self, chosen: np.ndarray) -> Points:
        return Points(self.vectors.take(chosen, axis=0), self.side.take(chosen))


def closest(queries: Points, among: Points, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Queries × count, in no order: places in `among`, and rough squared distances, infinite where it has too few."""
    size = len(among.side)
    padded = -(-max(size, count * _LANES) // _LANES) * _LANES
    terms = np.empty((padded, among.vectors.shape[1] + 1), np.float32)
    terms[:size, :-1], terms[:size, -1], terms[size:] = among.vectors, squared_norms(among.vectors), 0
    extended = np.column_stack([-2 * queries.vectors, np.ones(len(queries.side), np.float32)])
    places, squares = np.zeros((len(extended), count), np.intp), np.zeros((len(extended), count), np.float32)
    step = max(BLOCK // padded, 64)
    for start in range(0, len(extended), step):
        block = slice(start, start + step)
        partial = extended[block] @ terms.T
        partial[:, size:] = np.inf
        if (side := queries.side[block]).min() >= 0:
            np.putmask(partial[:, :size], side[:, None] == among.side, np.inf)
        places[block] = least(partial, count)
        squares[block] = np.take_along_axis(partial, places[block], axis=1)
    return np.minimum(places, size - 1), squares + squared_norms(queries.vectors)[:, None]


def best_of(places: np.ndarray, distances: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest few, nearest first; of equals, the earlier place."""
    order = np.lexsort((places, distances))[:, :count]
    return np.take_along_axis(places, order, axis=1), np.take_along_axis(distances, order, axis=1)


def squared_norms(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", vectors, vectors)


def paired_distances(first: np.ndarray, its_rows: np.ndarray, second: np.ndarray, other_rows: np.ndarray) -> np.ndarray:
    """Between those rows of `first` and those of `second`, pair by pair."""
    squares, step = np.empty(len(its_rows), np.float32), max(BLOCK // 16 // first.shape[1], 1)
    for start in range(0, len(its_rows), step):
        block = slice(start, start + step)
        squares[block] = squared_norms(first.take(its_rows[block], axis=0) - second.take(other_rows[block], axis=0))
    return np.sqrt(squares)


def least(values: np.ndarray, count: int) -> np.ndarray:
    """Columns of each row's smallest values. They lie in the bundles with the smallest minima, which are fewer."""
    bundles = values.shape[1] // _LANES
    minima = values.reshape(len(values), _LANES, bundles).min(axis=1)
    best = np.argpartition(minima, count - 1, axis=1)[:, :count]
    columns = (best[:, :, None] + bundles * np.arange(_LANES)).reshape(len(values), -1)
    chosen = np.argpartition(np.take_along_axis(values, columns, axis=1), count - 1, axis=1)[:, :count]
    return np.take_along_axis(columns, chosen, axis=1)


class Cells:
    """Points filed under the nearest of a few centres, so that twins share a cell and a search reads a small part."""

    def __init__(self, points: Points, order: np.ndarray) -> None:
        """`order` is a random one of the points. The places that a search gives are in it."""
        self._points, self._order = points, order
        count = int(np.clip(len(points.side) // CELL_ROWS, PROBES, MOST_CELLS))
        # Means of a first rough filing make cells of more even size than single points do.
        some = points.vectors[order[: count * 30]]
        rough = _nearest_centre(some, some[:count])
        self._centres = np.array([some[rough == cell].mean(axis=0) for cell in np.unique(rough)])
        cell = _nearest_centre(points.vectors, self._centres)[order]
        ends = np.cumsum(np.bincount(cell, minlength=len(self._centres)))
        self._members = np.split(np.argsort(cell, kind="stable"), ends[:-1])

    def closest(self, queries: Points, count: int) -> tuple[np.ndarray, np.ndarray]:
        apart = squared_norms(self._centres) - 2 * queries.vectors @ self._centres.T
        probed = np.argsort(apart, axis=1)[:, :PROBES]
        shape = len(probed), PROBES, count
        places, squares = np.zeros(shape, np.intp), np.full(shape, np.inf, np.float32)
        for cell, members in enumerate(self._members):
            asking, probe = np.nonzero(probed == cell)
            if len(asking) and len(members):
                among = self._points.take(self._order[members])
                found, squares[asking, probe] = closest(queries.take(asking), among, count)
                places[asking, probe] = members[found]
        return best_of(places.reshape(len(probed), -1), squares.reshape(len(probed), -1), count)


def _nearest_centre(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    half_norms, step = squared_norms(centres) / 2, BLOCK // 4 // len(centres)
    cell = np.empty(len(vectors), np.uint8)
    for start in range(0, len(vectors), step):
        closeness = vectors[start : start + step] @ centres.T
        closeness -= half_norms
        cell[start : start + step] = closeness.argmax(axis=1)
    return cell
