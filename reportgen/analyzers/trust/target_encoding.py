"""Columns that encode a category by the labels of rows that include held-out ones."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.traces import Trace
from reportgen.stats.binning import is_numeric
from reportgen.stats.encoding_traces import Levels, chance_of_equal_means, chance_of_fit, share_of_medians, slope_within
from reportgen.stats.hashing import column_bits
from reportgen.study import Study
from reportgen.study.label_numbers import Follower, followers
from reportgen.wording import listing, quote, split_name

CHANCE = 5e-4  # for each column; few are fit to be tested
MOST_COLUMNS = 12  # of each kind: each is read in full
REPEATS = 0.98  # an encoding's values repeat, so at most this share of a sample's are distinct
LEFT_OUT, FEWEST_FREE = -0.7, 30  # the correlation within levels, and the rows beyond one a level that must show it
MOST_CATEGORIES, MOST_ROWS = 30, 5_000  # that a column may have been left out within
MEDIANS = 0.8  # the share of its values that must be their rows' median label
CENTRED = 0.02  # in deviations; a column and a label that were both centred have the same mean for that reason


def encodings(study: Study) -> Iterator[Trace]:
    fractional = [each for each in followers(study) if not each.whole or (each.on_scale and study.task.has_quantity)]
    repeating = [each for each in fractional if each.distinct_share <= REPEATS and abs(each.z) > 1]
    on_scale = [each for each in fractional if each.on_scale][:MOST_COLUMNS]
    for each in dict.fromkeys([*on_scale, *repeating[:MOST_COLUMNS]]):
        rows = _rows_of(study, each)
        trace = _by_level(each, rows) if each in repeating else None
        if each.on_scale:
            trace = trace or _by_median(study, each, rows) or _left_out_within(study, each) or _by_mean(each, rows)
        if trace:
            yield trace


Rows = dict[
    str, tuple[np.ndarray, np.ndarray, np.ndarray]
]  # per split: values, labels and tickets, where all are known


def _rows_of(study: Study, follower: Follower) -> Rows:
    rows = {}
    for name, split in study.run.splits.items():
        if split.label is not None and follower.column in split.feature_columns:
            values, label = split.feature_columns[follower.column].to_numpy(float), follower.number.of(split.label)
            if (known := ~np.isnan(values + label)).any():
                rows[name] = values[known], label[known], study.tickets[name][known]
    return rows


def _pools(rows: Rows) -> list[tuple[str, ...]]:
    """The sets of splits that an encoder may have been fitted on, other than the training split alone."""
    held = [name for name in rows if name != "train"]
    with_training = [("train", name) for name in held if "train" in rows]
    return list(dict.fromkeys([tuple(rows), *with_training, *((name,) for name in held)])) if held else []


def _where(pool: tuple[str, ...]) -> str:
    return f"the {listing([split_name(name) for name in pool])} rows"


def _by_level(follower: Follower, rows: Rows) -> Trace | None:
    codes, distinct = pd.factorize(np.concatenate([values for values, _, _ in rows.values()]), sort=True)
    by_split = dict(zip(rows, np.split(codes, np.cumsum([len(own[0]) for own in rows.values()])[:-1]), strict=True))
    tallies = {}
    for name, (_, label, tickets) in rows.items():
        cell = 2 * by_split[name] + (tickets % np.uint64(3) > 0)
        sums = [np.bincount(cell, weights, 2 * len(distinct)) for weights in (None, label)]
        tallies[name] = np.array(sums, float).reshape(2, -1, 2)
    # A balanced panel's means are smooth in its period, and a random part's are not. So a split alone proves less.
    for pool in [each for each in _pools(rows) if "train" in each or follower.on_scale or "train" not in rows]:
        pooled = np.sum([tallies[name] for name in pool], axis=0)
        whole, part = pooled.sum(axis=2), tallies["train"].sum(axis=2) if "train" in pool else pooled[:, :, 1]
        if chance_of_fit(Levels(distinct, *whole), Levels(distinct, *part)) < CHANCE:
            return Trace(follower.column, "target-encoding", f"encodes a category by the labels of {_where(pool)}")
    return None


def _by_median(study: Study, follower: Follower, rows: Rows) -> Trace | None:
    if not study.task.has_quantity or follower.distinct_share > REPEATS or "train" not in rows or len(rows) < 2:
        return None
    values, label = (np.concatenate([own[index] for own in rows.values()]) for index in (0, 1))
    if (share := share_of_medians(values, label)) > MEDIANS and share_of_medians(*rows["train"][:2]) < share / 2:
        return Trace(follower.column, "target-encoding", f"is a category's median label over {_where(tuple(rows))}")
    return None


def _by_mean(follower: Follower, rows: Rows) -> Trace | None:
    for pool in _pools(rows):
        values, label = (np.concatenate([rows[name][index] for name in pool]) for index in (0, 1))
        if abs(label.mean()) < CENTRED * label.std() or chance_of_equal_means(values, label) >= CHANCE / 2:
            continue
        if "train" not in pool or chance_of_equal_means(*rows["train"][:2]) > 10 * CHANCE:
            claim = f"has exactly the label's mean over {_where(pool)}, so it was fitted to their labels"
            return Trace(follower.column, "fitted-mean", claim)
    return None


def _left_out_within(study: Study, follower: Follower) -> Trace | None:
    """On held-out rows an honest encoding is the same for a whole level."""
    sample, name = study.sample, follower.column
    split = next((split for split in ("val", "test") if split in sample.splits and sample.shared([name], split)), "")
    if not split:
        return None
    rows, columns = sample.labelled(split), sample.splits[split].columns
    values, label = columns[name].to_numpy(float)[rows.positions], follower.number.of(rows.label)
    known = np.flatnonzero(~np.isnan(values))[:MOST_ROWS]
    whole = {each.column for each in followers(study) if each.whole}
    categories = {other: column for other, column in columns.items() if other in whole or not is_numeric(column)}
    levels = {other: column_bits(column) for other, column in list(categories.items())[:MOST_CATEGORIES]}
    if (group := study.run.splits[split].group) is not None:
        levels[study.run.columns.get("group", "group")] = group[sample.splits[split].rows]
    for other, codes in levels.items() if len(known) else ():
        slope, free = slope_within(codes[rows.positions[known]], values[known], label[known])
        if slope < LEFT_OUT and free >= FEWEST_FREE:
            claim = f"is the mean label of the other rows of each {quote(other)}, held-out rows included"
            return Trace(name, "leave-one-out", claim)
    return None
