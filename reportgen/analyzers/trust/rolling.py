"""Columns that are a moving statistic of the label, over a window that holds the row's own."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, combinations, islice

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.traces import Trace
from reportgen.core.run import Split
from reportgen.stats.binning import is_numeric
from reportgen.stats.hashing import ODD, column_bits, mixed, smallest
from reportgen.stats.windows import History, Window
from reportgen.study import Study
from reportgen.study.clock import clocks
from reportgen.study.closure import BySplit
from reportgen.study.label_numbers import Follower, followers

MOST_ROWS, ANCHORS, FEWEST_ROWS = 50_000, 150, 60  # the earliest rows, and those of them that windows are compared at
MOST_COLUMNS, MOST_KEYS, MOST_GROUPINGS = 12, 4, 4
EXACT = 0.01  # of the column's variance; rounding and dropped rows leave a little
RIVALS = 5  # a lagged window and the label alone must leave this many times more


def windows(study: Study) -> Iterator[Trace]:
    tested = sorted(followers(study), key=lambda each: not each.on_scale)
    if not tested or not (times := row_times(study)):
        return
    splits = [split for name, split in study.run.splits.items() if name in times and split.label is not None]
    tested = [each for each in tested if all(each.column in split.feature_columns for split in splits)][:MOST_COLUMNS]
    time = np.concatenate([times[split.name] for split in splits] or [np.zeros(0)])
    if not tested or np.count_nonzero(~np.isnan(time)) < FEWEST_ROWS:
        return
    tickets = np.concatenate([study.tickets[split.name] for split in splits])
    labels = np.concatenate([split.label for split in splits if split.label is not None])
    end = np.nanquantile(time, min(MOST_ROWS / len(time), 1))
    early = np.flatnonzero(time <= end)
    columns = {each: _whole(splits, each)[early] for each in tested}
    for group in _groupings(study, splits, time, early):
        order = np.lexsort((tickets[early], time[early], group[early]))
        histories = {}
        for each in list(tested):
            if each.number not in histories:
                label = each.number.of(labels[early[order]])
                kept = order[~np.isnan(label)]
                anchors = smallest(tickets[early[kept]], ANCHORS)
                histories[each.number] = kept, History(label[~np.isnan(label)], group[early[kept]], anchors)
            kept, history = histories[each.number]
            if window := _own_window(history, columns[each][kept]):
                tested.remove(each)
                lagged = _lagged(_whole(splits, each), np.lexsort((tickets, time, group)), group, window.lead + 1)
                yield _trace(each, window, splits, lagged)


def _whole(splits: list[Split], follower: Follower) -> np.ndarray:
    return np.concatenate([split.feature_columns[follower.column].to_numpy(float) for split in splits])


def row_times(study: Study) -> BySplit:
    """The order of a file's rows is never used, so that the findings do not depend on it."""
    splits = study.run.splits
    if named := {name: split.time for name, split in splits.items() if split.time is not None}:
        return named
    if found := clocks(study):
        return found[0].times
    numbered = {name: split.ids for name, split in splits.items() if split.ids is not None}
    return {name: ids.to_numpy(float, na_value=np.nan) for name, ids in numbered.items() if ids.dtype.kind in "iuf"}


def _groupings(study: Study, splits: list[Split], time: np.ndarray, early: np.ndarray) -> list[np.ndarray]:
    """Per row, a key under which few rows share a moment: all rows, the named group, or one or two categories."""
    keys = (
        [np.concatenate([split.group for split in splits]).astype(np.uint64)]
        if all(split.group is not None for split in splits)
        else []
    )
    whole = {each.column for each in followers(study) if each.whole and each.distinct_share < 0.2}
    parts = {name for clock in clocks(study)[:1] for name in clock.columns}
    frames = [split.feature_columns | dict(split.context.items()) for split in splits]
    names = [name for name, column in frames[0].items() if name in whole - parts or not is_numeric(column)]
    names = [name for name in names if all(name in frame for frame in frames)][:MOST_KEYS]
    keys += [np.concatenate([column_bits(frame[name]) for frame in frames]) for name in names]
    crossed = (mixed(first * ODD, second) for first, second in combinations(keys, 2))
    moment = pd.factorize(time[early])[0].astype(np.uint64)
    every = chain([np.zeros(len(time), np.uint64)], keys, crossed)
    apt = (key for key in every if len(pd.unique(mixed(key[early] * ODD, moment))) > 0.9 * len(early))
    return list(islice(apt, MOST_GROUPINGS))


def _own_window(history: History, column: np.ndarray) -> Window | None:
    if not history.may_be_window(column):
        return None
    by_lead = history.best_windows(column)
    lagged = by_lead.pop(-1)
    best = min(by_lead.values(), key=lambda window: window.misfit)
    rival = min(lagged.misfit, history.misfit_of_label(column))
    return best if best.misfit < EXACT and rival > RIVALS * best.misfit + 1e-9 else None


def _lagged(column: np.ndarray, order: np.ndarray, group: np.ndarray, steps: int) -> np.ndarray:
    lagged = np.empty(len(column))
    lagged[order] = pd.Series(column[order]).groupby(group[order]).shift(steps)
    return lagged


def _trace(follower: Follower, window: Window, splits: list[Split], lagged: np.ndarray) -> Trace:
    pieces = np.split(lagged, np.cumsum([split.rows for split in splits])[:-1])
    mended = {split.name: piece for split, piece in zip(splits, pieces, strict=True)}
    flaw = "so it looks ahead" if window.lead else "the row's own included"
    return Trace(follower.column, "window", f"is {window.name}, {flaw}", mended)
