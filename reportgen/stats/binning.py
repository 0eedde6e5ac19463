"""Columns cut into a few readable levels, so that every column can be counted the same way."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

WIDTH = 32  # every code is below this
OTHER, ABSENT = WIDTH - 2, WIDTH - 1
QUANTILES, NAMED_VALUES = 10, 12
DAY = 86_400
CELLS_AT_ONCE = 200_000  # that are counted, so that they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Bins:
    """Numbers fall between `edges`, each of which starts a bin. Categories beyond `names` are OTHER."""

    edges: np.ndarray | None = None
    names: tuple[str, ...] = ()  # of the categories, or of a numeric column's few values
    lookup: np.ndarray | None = None  # category code → bin, with the missing code last
    is_date: bool = False  # the numbers are seconds since 1970

    @property
    def ordered(self) -> bool:
        return self.edges is not None

    def codes(self, column: pd.Series) -> np.ndarray:
        if self.lookup is not None:
            return self.lookup[column.array.codes]
        assert self.edges is not None
        values = column.to_numpy()
        codes = (values >= self.edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)
        codes[np.isnan(values)] = ABSENT
        return codes

    def edge(self, index: int) -> str:
        assert self.edges is not None
        return (date_of if self.is_date else plain)(self.edges[index])

    def name(self, code: int) -> str:
        if code >= OTHER:
            return "(other)" if code == OTHER else "(missing)"
        if self.names or self.edges is None:
            return self.names[code]
        if not 0 < code < len(self.edges):
            return f"≥ {self.edge(-1)}" if code else f"< {self.edge(0)}" if len(self.edges) else "any"
        return f"{self.edge(code - 1)} to {self.edge(code)}"


PRESENCE = Bins(edges=np.array([1e-30]), names=("absent", "present"))


def plain(value: float) -> str:
    return f"{value + 0.0:.10g}"


def date_of(seconds: float) -> str:
    return str(np.datetime64(round(float(seconds)), "s")).replace("T", " ").removesuffix(" 00:00:00")


def is_numeric(column: pd.Series) -> bool:
    return not isinstance(column.dtype, pd.CategoricalDtype)


def find_bins(columns: list[pd.Series], least: int, is_date: bool = False) -> Bins:
    """Bins for one column, given a piece from each split. No level of under `least` rows gets a name."""
    if is_numeric(columns[0]):
        return _numeric_bins(np.concatenate([column.to_numpy() for column in columns]), least, is_date)
    categories = columns[0].dtype.categories
    counts = sum(np.bincount(column.array.codes + np.intp(1), minlength=len(categories) + 1) for column in columns)
    counts = np.asarray(counts)[1:]
    kept = np.argsort(-counts, kind="stable")[:OTHER]
    kept = np.sort(kept[counts[kept] >= least])
    lookup = np.append(np.full(len(categories), OTHER, np.uint8), np.uint8(ABSENT))
    lookup[kept] = np.arange(len(kept))
    return Bins(names=tuple(map(str, categories[kept].tolist())), lookup=lookup)


def _numeric_bins(values: np.ndarray, least: int, is_date: bool) -> Bins:
    ordered = np.sort(values).astype(float, copy=False)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    if not len(ordered):
        return Bins(edges=np.empty(0))
    if np.count_nonzero(ordered[1:] != ordered[:-1]) < NAMED_VALUES:
        distinct, counts = np.unique(ordered, return_counts=True)
        if counts.min() >= least:
            return Bins(edges=distinct[1:], names=tuple(map(date_of if is_date else plain, distinct)), is_date=is_date)
    cuts = len(ordered) * np.arange(1, QUANTILES) // QUANTILES
    # A value that fills a whole bin, such as the zero of a count, also ends one.
    after_ties = np.searchsorted(ordered, ordered[cuts], side="right")
    long_ties = (after_ties - np.searchsorted(ordered, ordered[cuts]) > len(ordered) / QUANTILES) & (
        after_ties <= len(ordered) - least
    )
    edges = np.unique(ordered[np.concatenate([cuts, after_ties[long_ties]])])
    edges = edges[edges > ordered[0]]
    if is_date:
        step = DAY if ordered[-1] - ordered[0] > QUANTILES * DAY else 60
        edges = np.unique(np.ceil(edges / step) * step)
    else:
        edges = np.unique(_rounded(edges, ordered[0]))
    return Bins(edges=edges[edges > ordered[0]], is_date=is_date)


def _rounded(edges: np.ndarray, lowest: float) -> np.ndarray:
    """Short numbers read better, and are no single row's value."""
    marks, rounded = [float(lowest), *edges.tolist(), math.inf], []
    for before, edge, after in zip(marks, marks[1:], marks[2:], strict=False):
        room = min(edge - before, after - edge)
        rounded.append(round(edge, -math.floor(math.log10(room / 2))))
    return np.array(rounded)


def edges_below(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each finite value, as `searchsorted` gives it. With a dozen edges, comparing each is far quicker."""
    counts = np.zeros(len(values), np.uint8)
    for place in range(len(edges)):
        counts += values > edges[place : place + 1]  # an array, so that it keeps its precision beside float32
    return counts.astype(np.intp)


def quantile_codes(values: np.ndarray, count: int) -> np.ndarray:
    """At most `count` bins of about equal size, numbered from 0 in rising order; equal values share a bin."""
    edges = np.unique(np.quantile(values, np.arange(1, max(count, 1)) / max(count, 1), method="inverted_cdf"))
    return np.searchsorted(edges, values)


def level_sums(codes: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """Columns × rows of codes → columns × WIDTH: each level's count, or its sum of `values`.

    Several rows of values give a table each, in little more time than one takes.
    """
    rows = codes.shape[1]
    values = np.ones(rows) if values is None else values
    by_row = np.ascontiguousarray(np.atleast_2d(values).T, float)
    step = max(CELLS_AT_ONCE // max(rows, 1), 1)
    sums, ones = np.empty((by_row.shape[1], len(codes), WIDTH)), np.ones(min(step, len(codes)) * rows)
    for start in range(0, len(codes), step):
        block = codes[start : start + step]
        levels = np.add(block.T, WIDTH * np.arange(len(block), dtype=np.int32), order="C").ravel()
        row_starts = len(block) * np.arange(rows + 1, dtype=np.int32)
        members = csc_array((ones[: block.size], levels, row_starts), shape=(len(block) * WIDTH, rows))
        sums[:, start : start + step] = (members @ by_row).T.reshape(-1, len(block), WIDTH)
    return sums if values.ndim == 2 else sums[0]
