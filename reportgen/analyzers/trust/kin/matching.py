"""How unlikely it is that two rows match as well as they do, cell by cell."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reportgen.stats.binning import is_numeric

if TYPE_CHECKING:
    from reportgen.analyzers.trust.kin.pairs import Pairs

MOST_COLUMNS, USUAL_ROWS = 60, 4_000  # that are matched; that say how common a value is
FEW_VALUES = 16


def match_strength(pairs: Pairs) -> np.ndarray:
    """Rows × neighbours: minus the log of the number of source rows expected to match as well in every column."""
    splits, source = pairs.study.run.splits, pairs.source
    usual = pairs.study.sample.splits[source.name].columns
    others, place = np.unique(pairs.nearest, return_inverse=True)
    place = place.reshape(pairs.nearest.shape)
    strength = np.full(place.shape, -np.log(source.rows), np.float32)
    for name in pairs.space.columns[:: 1 + len(pairs.space.columns) // MOST_COLUMNS]:
        numeric = is_numeric(usual[name])
        own = pairs.gathered({split: _values(splits[split].feature_columns[name]) for split in pairs.splits})
        distinct, counts = np.unique(_values(usual[name])[:USUAL_ROWS], return_counts=True)
        below, rows = np.r_[0, np.cumsum(counts)].astype(np.float32), int(counts.sum())
        low, high = _ranks(distinct, below, own)
        lows, highs = _ranks(distinct, below, _values(source.feature_columns[name])[others])
        # The share of rows from the one value to the other, both included.
        between = np.maximum(highs[place], high[:, None]) - np.minimum(lows[place], low[:, None])
        ties = (high - low)[:, None]
        # As many again are as close on the other side.
        evidence = np.log((rows + 1) / (np.minimum(2 * between - ties, rows) + 1))
        strength += evidence * (~np.isnan(own)[:, None] if numeric else between == ties)
    return strength


def _ranks(distinct: np.ndarray, below: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many rows lie below each value, and how many at or below it, given how many lie `below` each distinct one."""
    # Values in order are several times as quick to look up among many.
    order = np.argsort(values) if len(distinct) > FEW_VALUES else slice(None)
    place = np.empty(len(values), np.intp)
    place[order] = np.searchsorted(distinct, values[order])
    found = distinct.take(place, mode="clip")
    return below[place], below[place + ((found == values) | (np.isnan(found) & np.isnan(values)))]


def _values(column: pd.Series) -> np.ndarray:
    return column.to_numpy() if is_numeric(column) else column.array.codes
