"""Held-out rows of a regression that carry on where the training rows end, whether or not a column has the time's role.

Their errors run in streaks and drift, so a gain on them is less sure than their number suggests.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.stats.binning import is_numeric
from reportgen.study.challenger import Paired
from reportgen.study.clock import clocks
from reportgen.study.remembered import per_study
from reportgen.study.study import Study

BEYOND = 0.9  # of the held-out rows come no earlier than the training rows' last moment
STRETCHES = 12  # more would be shorter than a streak, and fewer leave a test little power
MOST_ROWS = 1_000  # of each split's sample say whether a column runs on


def in_stretches(rows: Paired, time: np.ndarray) -> Paired:
    """With equal stretches of time as the independent draws. `time` is per row of their split."""
    own = time[rows.model.rows]
    stretch = np.searchsorted(np.sort(own), own) * STRETCHES // len(own)
    return Paired(*(replace(each, moment=None, group=stretch) for each in (rows.model, rows.challenger)))


@per_study
def onward_time(study: Study) -> np.ndarray | None:
    """Per row of that split: the time, a calendar's parts, or any number that runs on past its training range."""
    if not study.task.has_quantity or not study.held_out or "train" not in study.run.splits:
        return None
    return next((held for train, held in _candidates(study, study.search_split) if _runs_on(train, held)), None)


def _candidates(study: Study, split: str) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    sample, train, held = study.sample, study.run.splits["train"], study.run.splits[split]
    if train.time is not None and held.time is not None:
        yield train.time, held.time
        return
    yield from ((each.times["train"], each.times[split]) for each in clocks(study) if {"train", split} <= {*each.times})
    for name in sample.shared([*train.features, *train.context], "train", split):
        columns = [sample.splits[each].columns[name] for each in ("train", split)]
        if is_numeric(columns[0]) and _runs_on(*(column.to_numpy()[:MOST_ROWS] for column in columns)):
            yield sample.whole_column("train", name).to_numpy(), sample.whole_column(split, name).to_numpy()


def _runs_on(train: np.ndarray, held: np.ndarray) -> bool:
    last = np.fmax.reduce(train, initial=np.nan)
    return bool(len(held) and np.mean(held >= last) >= BEYOND and len(np.unique(held[held >= last])) >= STRETCHES)
