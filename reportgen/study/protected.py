"""The --protected columns, cut into the levels that are compared."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.core.run import MISSING, Run
from reportgen.stats.binning import Bins, find_bins, is_numeric, plain

MOST_VALUES = 12  # a numeric column with more is a quantity, such as age, and not a code
BANDS = 4  # of a quantity; more would leave too few rows in each


@dataclass(frozen=True, eq=False)
class Levels:
    names: tuple[str, ...]
    codes: np.ndarray  # per row; MISSING where the value is
    is_banded: bool
    pooled: int | None = None  # the level that took in a few rows of others, under --redact


def protected_levels(run: Run, split: str, rows: np.ndarray) -> dict[str, Levels]:
    """Of those rows of a split. The levels are the same in every split."""
    return {
        str(name): _levels(run, str(name), column.iloc[rows]) for name, column in run.splits[split].protected.items()
    }


def _levels(run: Run, name: str, column: pd.Series) -> Levels:
    is_banded = False
    if is_numeric(column):
        whole = pd.concat([split.protected[name] for split in run.splits.values() if name in split.protected])
        values = np.unique(whole.dropna())
        if is_banded := len(values) > MOST_VALUES:
            edges = _band_edges(whole, name in run.date_columns)
            bins = Bins(edges, is_date=name in run.date_columns)
            names = tuple(bins.name(code) for code in range(len(edges) + 1))
            codes = bins.codes(column).astype(np.intp)
        else:
            names, codes = tuple(map(plain, values)), np.searchsorted(values, column.to_numpy())
        codes[column.isna().to_numpy()] = MISSING
    else:
        names, codes = tuple(map(str, column.cat.categories)), column.array.codes.astype(np.intp)
    if not run.settings.redact:
        return Levels(names, codes, is_banded)
    # The other levels and the totals would give a few leftover rows away, so they join the smallest level shown.
    counts = np.bincount(codes + 1)
    is_left_over = counts[codes + 1] < MIN_NAMED_ROWS
    if not 0 < np.count_nonzero(is_left_over) < min(MIN_NAMED_ROWS, len(codes)):
        return Levels(names, codes, is_banded)
    smallest = int(np.where(counts >= MIN_NAMED_ROWS, counts, len(codes) + 1).argmin()) - 1
    return Levels(names, np.where(is_left_over, smallest, codes), is_banded, smallest)


def _band_edges(column: pd.Series, is_date: bool) -> np.ndarray:
    """Of the usual bins' round edges, those that come nearest to the quartiles."""
    edges = find_bins([column], MIN_NAMED_ROWS, is_date).edges
    assert edges is not None
    if len(edges):
        below = np.searchsorted(np.sort(column.dropna()), edges) / column.count()
        edges = np.unique(edges[np.abs(below[:, None] - np.arange(1, BANDS) / BANDS).argmin(axis=0)])
    return edges
