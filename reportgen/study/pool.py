"""A sample of the labelled rows of all unsealed splits as one table, which can be split again in another way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.core.run import MISSING, Split, is_present, weights_of
from reportgen.stats.hashing import smallest
from reportgen.stats.learners import Examples
from reportgen.study.closure import BySplit
from reportgen.study.feature_table import are_categorical, values_of
from reportgen.study.study import Study

MOST_ROWS, MOST_CELLS, FEWEST_ROWS = 8_000, 250_000, 3_000  # wide tables get fewer rows


@dataclass(frozen=True, eq=False)
class Pool:
    """Rows in random order."""

    columns: Sequence[str]
    examples: Examples
    split: np.ndarray  # per row, its split's name
    row: np.ndarray  # its position in that split

    def gather(self, values: BySplit, absent: float) -> np.ndarray:
        """Per pooled row, its value; `absent` for the splits that have none."""
        gathered = np.full(len(self.row), absent)
        for name, own in values.items():
            gathered[self.split == name] = own[self.row[self.split == name]]
        return gathered

    def without(self, names: Sequence[str], mended: Mapping[str, BySplit]) -> Examples:
        """The examples without those columns, or with their mended values where there are any."""
        table = self.examples.table.copy()
        for name in mended.keys() & set(names):
            table[:, self.columns.index(name)] = self.gather(mended[name], np.nan)
        kept = np.array([name not in names or name in mended for name in self.columns])
        return replace(self.examples, table=table[:, kept], categorical=self.examples.categorical[kept])


def poolable(study: Study) -> list[str]:
    """The splits that have features and labels, and are not sealed."""
    sample = study.sample
    having = [name for name in sample.splits if sample.shared(sample.features, name)]
    return [name for name in having if not study.is_sealed(name) and len(sample.labelled(name).label)]


def pool_of(study: Study, columns: Sequence[str], keys: BySplit | None = None) -> Pool:
    """Rows of one key enter the sample together, or a thinned group would hide what a model gains from it."""
    splits = [study.run.splits[name] for name in poolable(study)]
    if keys:
        labelled = [np.flatnonzero(is_present(_label(split)) & (weights_of(split) > 0)) for split in splits]
    else:  # the lowest tickets are in the feature sample already
        sample = study.sample
        labelled = [sample.splits[split.name].rows[sample.labelled(split.name).positions] for split in splits]
    owner, row = np.repeat(np.arange(len(splits)), list(map(len, labelled))), np.concatenate(labelled)
    tickets = np.concatenate([study.tickets[split.name][rows] for split, rows in zip(splits, labelled, strict=True)])
    most = int(np.clip(MOST_CELLS // len(columns), FEWEST_ROWS, MOST_ROWS))
    if keys and len(row) > most:
        known = [keys.get(split.name, np.full(split.rows, MISSING)) for split in splits]
        key = np.concatenate([own[rows] for own, rows in zip(known, labelled, strict=True)])
        chosen = _whole_keys(tickets, key, most)
    else:
        chosen = smallest(tickets, most)
    owner, row = owner[chosen], row[chosen]
    table = np.empty((len(row), len(columns)))
    label = np.empty_like(_label(splits[0]), shape=(len(row), *_label(splits[0]).shape[1:]))
    weight, group = np.empty(len(row)), np.full(len(row), MISSING)
    for index, split in enumerate(splits):
        own, rows = owner == index, row[owner == index]
        table[own], label[own] = _table(study, split, columns, rows), _label(split)[rows]
        weight[own] = weights_of(split, rows)
        if split.group is not None:
            group[own] = split.group[rows]
    categorical = are_categorical(study, splits[0].name, columns)
    examples = Examples(table, categorical, label, weight, len(study.run.classes), group)
    return Pool(columns, examples, np.array([split.name for split in splits])[owner], row)


def _label(split: Split) -> np.ndarray:
    assert split.label is not None
    return split.label


def _whole_keys(tickets: np.ndarray, key: np.ndarray, most: int) -> np.ndarray:
    """A key that is large enough to crowd out the others is thinned like any rows."""
    keyed = np.flatnonzero(key >= 0)
    codes = pd.factorize(key[keyed])[0]
    sums = np.zeros(len(keyed), np.uint64)
    np.add.at(sums, codes, tickets[keyed])
    shared = tickets.copy()
    small = np.bincount(codes)[codes] <= most // 100
    shared[keyed[small]] = sums[codes[small]]
    chosen = np.flatnonzero(shared <= np.partition(shared, most)[most])
    return chosen[np.argsort(tickets[chosen])]


def _table(study: Study, split: Split, columns: Sequence[str], rows: np.ndarray) -> np.ndarray:
    table = np.empty((len(rows), len(columns)))
    sparse = {}
    for index, name in enumerate(columns):
        if (column := split.feature_columns.get(name)) is None:
            sparse[index] = study.run.sparse_names.index(name)
        else:
            table[:, index] = values_of(column, rows)
    if sparse and split.sparse is not None:
        table[:, list(sparse)] = split.sparse[rows][:, list(sparse.values())].toarray()
    return table
