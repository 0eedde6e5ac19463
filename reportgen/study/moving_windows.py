"""Columns that are a moving statistic of the label, over a window that holds the row's own or ends before it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice

import numpy as np
import pandas as pd

from reportgen.core.run import Split, is_present
from reportgen.stats.binning import is_numeric
from reportgen.stats.hashing import ODD, column_bits, mixed, smallest
from reportgen.stats.windows import LATER, RESEMBLES, History, Window
from reportgen.study.clock import clocks
from reportgen.study.closure import BySplit
from reportgen.study.label_numbers import Follower, followers
from reportgen.study.remembered import per_study
from reportgen.study.study import Study

MOST_ROWS, MOST_IN_FILE_ORDER = 20_000, 3_000  # the earliest of a split
MOST_SEARCHED = 5_000  # of those, whole series first
ANCHORS, CONFIRMING, FEWEST_ROWS = 150, 750, 60  # the rows that windows are compared at, and that one is checked at
# Any strong feature correlates with the label's change, by up to 0.7, and most files are in no order worth searching.
LIKE_A_CHANGE = 0.75
MOST_COLUMNS, MOST_KEYS, MOST_GROUPINGS = 12, 4, 4
EXACT = 0.01  # of the column's variance; rounding and dropped rows leave a little
RIVALS = 5  # the label alone, and a window on the other side of the row, must leave this many times more

Key = tuple[str, ...]  # the columns that name a series; "" stands for the named group


@dataclass(frozen=True, eq=False)
class MovingWindow:
    window: Window
    mended: BySplit | None  # the column lagged past the row's own label; None where it ends before that already


@dataclass(frozen=True, eq=False)
class _Rows:
    """Some rows of several splits, one split after another."""

    splits: Sequence[Split]
    chosen: Sequence[np.ndarray | slice]

    def of(self, values: BySplit) -> np.ndarray:
        return np.concatenate([values[split.name][rows] for split, rows in zip(self.splits, self.chosen, strict=True)])

    def numbers(self, column: str) -> np.ndarray:
        return self.of({split.name: split.feature_columns[column].to_numpy() for split in self.splits}).astype(float)

    def series(self, key: Key) -> np.ndarray:
        pieces = []
        for split, rows in zip(self.splits, self.chosen, strict=True):
            hashed = np.zeros(split.rows if isinstance(rows, slice) else len(rows), np.uint64)
            for name in key:
                values = _columns(split)[name].values if name else split.group
                assert values is not None
                hashed = mixed(hashed * ODD, column_bits(pd.Series(values[rows], copy=False)))
            pieces.append(hashed)
        return np.concatenate(pieces)


@per_study
def moving_windows(study: Study) -> dict[str, MovingWindow]:
    """By column. Sought in time order, then in the files' own: no order of rows makes an exact window by chance."""
    splits = [split for split in study.run.splits.values() if split.label is not None and split.feature_columns]
    tested = [each for each in followers(study) if all(each.column in split.feature_columns for split in splits)]
    tested = sorted(tested, key=lambda each: not each.on_scale)[:MOST_COLUMNS]
    found: dict[str, MovingWindow] = {}
    if not tested:
        return found
    times = row_times(study)
    if dated := [split for split in splits if split.name in times]:
        found |= _in_order(study, tested, _earliest(study, dated, times), dated, times, RESEMBLES)
    starts = np.cumsum([0, *(split.rows for split in splits)])
    places = {split.name: np.arange(start, start + split.rows) for split, start in zip(splits, starts, strict=False)}
    first = _Rows(splits[:1], [places[splits[0].name][:MOST_IN_FILE_ORDER]])
    rest = [each for each in tested if each.column not in found]
    in_files = _in_order(study, rest, first, splits, places, LIKE_A_CHANGE)
    # In a file that runs from newest to oldest, an honest lag looks like a later label.
    return found | {name: each for name, each in in_files if not each.window.name.endswith(LATER)}


def row_times(study: Study) -> BySplit:
    splits = study.run.splits
    if named := {name: split.time for name, split in splits.items() if split.time is not None}:
        return named
    if found := clocks(study):
        return found[0].times
    numbered = {name: split.ids for name, split in splits.items() if split.ids is not None}
    return {name: ids.to_numpy(float, na_value=np.nan) for name, ids in numbered.items() if ids.dtype.kind in "iuf"}


def _earliest(study: Study, splits: list[Split], times: BySplit) -> _Rows:
    ends = [np.inf]
    for split in [split for split in splits if split.rows > MOST_ROWS]:
        sampled = np.sort(times[split.name][study.sample.splits[split.name].rows])
        ends.append(sampled[len(sampled) * MOST_ROWS // split.rows])
    return _Rows(splits, [np.flatnonzero(times[split.name] <= np.nanmin(ends)) for split in splits])


def _in_order(
    study: Study, tested: list[Follower], early: _Rows, splits: list[Split], times: BySplit, like_a_change: float
) -> Iterator[tuple[str, MovingWindow]]:
    time, tickets = early.of(times), early.of(study.tickets)
    labels = early.of({split.name: split.label for split in splits if split.label is not None})
    labelled = np.flatnonzero(is_present(labels))
    if len(labelled) < FEWEST_ROWS:
        return
    by_time = labelled[np.lexsort((tickets[labelled], time[labelled]))]
    columns = {each: early.numbers(each.column) for each in tested}
    for key, series in _groupings(study, early, time):
        order = by_time[np.argsort(pd.factorize(series[by_time])[0], kind="stable")[:MOST_SEARCHED]]
        anchors = smallest(tickets[order], CONFIRMING)
        numbers = dict.fromkeys(each.number for each in columns)
        histories = {number: History(number.of(labels[order]), series[order], anchors[:ANCHORS]) for number in numbers}
        for each in list(columns):
            history, column = histories[each.number], columns[each][order]
            if not history.may_be_window(column, like_a_change) or not _exact_window(history, column):
                continue
            # Among thousands of windows, one can fit a rare flag at a few rows by luck.
            if window := _exact_window(History(history.label, history.group, anchors), column):
                del columns[each]
                mended = _lagged(study, splits, times, key, each.column, window.lead + 1) if window.lead >= 0 else None
                yield each.column, MovingWindow(window, mended)


def _columns(split: Split) -> dict[str, pd.Series]:
    return split.feature_columns | dict(split.context.items())


def _groupings(study: Study, early: _Rows, time: np.ndarray) -> Iterator[tuple[Key, np.ndarray]]:
    """Keys under which few rows share a moment: none, the named group, or one or two categories."""
    whole = {each.column for each in followers(study) if each.whole and each.distinct_share < 0.2}
    parts = {name for clock in clocks(study)[:1] for name in clock.columns}
    frames = [_columns(split) for split in study.run.splits.values() if split.feature_columns]
    names = [name for name, column in frames[0].items() if name in whole - parts or not is_numeric(column)]
    names = [name for name in names if all(name in frame for frame in frames)][:MOST_KEYS]
    names = [""] * all(split.group is not None for split in study.run.splits.values()) + names
    moment = pd.factorize(time)[0].astype(np.uint64)
    every = ((key, early.series(key)) for key in chain(*(combinations(names, size) for size in range(3))))
    apt = (each for each in every if len(pd.unique(mixed(each[1] * ODD, moment))) > 0.9 * len(time))
    return islice(apt, MOST_GROUPINGS)


def _exact_window(history: History, column: np.ndarray) -> Window | None:
    by_lead = history.best_windows(column)
    lagged = by_lead.pop(-1)
    best, other = sorted([lagged, min(by_lead.values(), key=lambda each: each.misfit)], key=lambda each: each.misfit)
    rival = min(other.misfit, history.misfit_of_label(column))
    return best if best.misfit < EXACT and rival > RIVALS * best.misfit + 1e-9 else None


def _lagged(study: Study, splits: list[Split], times: BySplit, key: Key, column: str, steps: int) -> BySplit:
    every = _Rows(splits, [slice(None)] * len(splits))
    order = np.lexsort((every.of(study.tickets), every.of(times)))
    lagged = np.empty(len(order))
    lagged[order] = pd.Series(every.numbers(column)[order]).groupby(every.series(key)[order]).shift(steps)
    pieces = np.split(lagged, np.cumsum([split.rows for split in splits])[:-1])
    return {split.name: piece for split, piece in zip(splits, pieces, strict=True)}
