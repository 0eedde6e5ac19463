"""A seeded sample of each split's columns, binned alike, for the analyses that search through features."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.core.run import MISSING, Run, Split, is_present, weights_of
from reportgen.stats.association import association
from reportgen.stats.binning import PRESENCE, Bins, find_bins
from reportgen.stats.hashing import smallest
from reportgen.study.once import once

MOST_ROWS, FEWEST_ROWS, MOST_CELLS = 30_000, 3_000, 5_000_000
SPARSE_COLUMNS = 300  # the most frequent stand for a sparse matrix
TEXT_LENGTH = "text length (characters)"
LENGTH_CUTS = (0.1, 0.4, 0.7, 0.9)  # both extremes stand apart, and the middle levels have rows enough to judge


@dataclass(frozen=True, eq=False)
class SampledSplit:
    rows: np.ndarray  # positions in the split, in random order, so that the first few are a sample too
    columns: dict[str, pd.Series]  # features and breakdowns


@dataclass(frozen=True, eq=False)
class Labelled:
    """The sampled rows that have a label and some weight."""

    positions: np.ndarray  # in the sample
    label: np.ndarray
    weight: np.ndarray


class FeatureSample:
    def __init__(self, run: Run, tickets: Mapping[str, np.ndarray]) -> None:
        self._run, self._tickets = run, tickets
        self._sparse = _frequent_columns(run)
        splits = run.splits.values()
        dense = dict.fromkeys(name for split in splits for name in split.features)
        self.features: list[str] = [*dense, *self._sparse]
        self.context: list[str] = list(dict.fromkeys(name for split in splits for name in split.context))
        self._adds_length = any(split.text is not None for split in splits) and TEXT_LENGTH not in (
            self.features + self.context
        )
        # What scores are broken down by, besides the features.
        self.breakdowns: list[str] = self.context + [TEXT_LENGTH] * self._adds_length
        self.limit = int(np.clip(MOST_CELLS // max(len(self.features), 1), FEWEST_ROWS, MOST_ROWS))
        self.splits = {split.name: self._sampled(split) for split in splits}

    def shared(self, names: list[str], *splits: str) -> list[str]:
        """Those of the columns that all these splits have."""
        return [name for name in names if all(name in self.splits[split].columns for split in splits)]

    def whole_column(self, split: str, name: str) -> pd.Series:
        """One of the features or breakdowns, for every row of the split."""
        whole = self._run.splits[split]
        if name in self._sparse and whole.sparse is not None:
            return pd.Series(whole.sparse[:, [self._sparse[name]]].toarray().ravel(), dtype=float)
        if name in whole.features and name not in whole.context:
            return whole.features[name]
        return whole.context[name] if name in whole.context or whole.text is None else _lengths(whole.text)

    def is_partial(self, split: str) -> bool:
        return self._run.splits[split].rows > self.limit

    def note(self, *splits: str, done: str = "Measured on") -> str:
        """A sentence to append to a verdict that rests on less than all the data."""
        note = ""
        if any(map(self.is_partial, splits)):
            note += f" {done} a seeded sample of {self.limit:,} rows a split."
        if len(self._run.sparse_names) > len(self._sparse):
            note += f" Of the sparse features, the {len(self._sparse):,} most frequent were examined."
        return note

    def labelled(self, name: str) -> Labelled:
        split, rows = self._run.splits[name], self.splits[name].rows
        label = np.full(len(rows), MISSING) if split.label is None else split.label[rows]
        weight = weights_of(split, rows)
        positions = np.flatnonzero(is_present(label) & (weight > 0))
        return Labelled(positions, label[positions], weight[positions])

    @once
    def described(self) -> str:
        """The split that features are described on: the first that has both features and labels, else features."""
        having = [name for name in self.splits if self.shared(self.features, name)]
        return next((name for name in having if len(self.labelled(name).positions)), having[0] if having else "")

    @once
    def strongest(self) -> dict[str, float]:
        """Each feature's association with the label, strongest first; none where a row has several labels."""
        if not self.described or not len((rows := self.labelled(self.described)).positions) or rows.label.ndim > 1:
            return {}
        names = self.shared(self.features, self.described)
        codes = self.codes(self.described, names)[:, rows.positions]
        strengths = association(codes, rows.label, len(self._run.classes))
        return {names[index]: float(strengths[index]) for index in np.argsort(-strengths, kind="stable")}

    @once
    def bins(self) -> dict[str, Bins]:
        found = {}
        for name in self.features + self.breakdowns:
            pieces = [split.columns[name] for split in self.splits.values() if name in split.columns]
            found[name] = find_bins(pieces, MIN_NAMED_ROWS, name in self._run.date_columns)
            if name == TEXT_LENGTH and self._adds_length:
                found[name] = _coarser(found[name], pd.concat(pieces))
        # A word's weight depends on the rows that the vectoriser was fitted on; whether it occurs does not.
        sparse = next((split.columns for split in self.splits.values() if set(self._sparse) <= set(split.columns)), {})
        words = [name for name in self._sparse if sparse[name].min() == 0 and sparse[name].median() == 0]
        return found | dict.fromkeys(words, PRESENCE)

    @once
    def _codes(self) -> dict[str, dict[str, np.ndarray]]:
        return {
            split: {name: self.bins[name].codes(column) for name, column in sampled.columns.items()}
            for split, sampled in self.splits.items()
        }

    def codes(self, split: str, names: list[str]) -> np.ndarray:
        """Columns × sampled rows."""
        codes = [self._codes[split][name] for name in names]
        return np.array(codes, dtype=np.uint8).reshape(len(names), len(self.splits[split].rows))

    def _sampled(self, split: Split) -> SampledSplit:
        rows = smallest(self._tickets[split.name], self.limit)
        columns = split.feature_columns | dict(split.context.items())
        columns = {name: pd.Series(column.values[rows], copy=False) for name, column in columns.items()}
        if split.text is not None and self._adds_length:
            columns[TEXT_LENGTH] = _lengths(split.text.take(rows))
        if split.sparse is not None and self._sparse:
            dense = split.sparse[rows][:, list(self._sparse.values())].toarray()
            columns |= dict(pd.DataFrame(dense, columns=list(self._sparse), dtype=float).items())
        return SampledSplit(rows, columns)


def _lengths(texts: pd.Series) -> pd.Series:
    return pd.Series(texts.astype("string").str.len().to_numpy(float, na_value=np.nan))


def _coarser(bins: Bins, lengths: pd.Series) -> Bins:
    if bins.names or bins.edges is None or not len(bins.edges):
        return bins
    gaps = np.abs(bins.edges[:, None] - lengths.quantile(LENGTH_CUTS).to_numpy())
    return Bins(edges=np.unique(bins.edges[gaps.argmin(axis=0)]))


def _frequent_columns(run: Run) -> dict[str, int]:
    if not run.sparse_names:
        return {}
    matrices = [split.sparse for split in run.splits.values() if split.sparse is not None]
    counts = np.sum([np.bincount(matrix.indices, minlength=len(run.sparse_names)) for matrix in matrices], axis=0)
    frequent = np.argsort(-counts, kind="stable")[:SPARSE_COLUMNS]
    return {run.sparse_names[column]: int(column) for column in frequent if counts[column] >= MIN_NAMED_ROWS}
