"""A regression's rows in time: which series each belongs to, and whether together they make a forecast."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from reportgen.core.run import Run, Split
from reportgen.stats.periods import Calendar, Past, calendar_of
from reportgen.study.once import once
from reportgen.tasks.scored import Scored

MOST_UNDATED = 0.1  # of a split's rows; with more, its times say too little
MOST_REPEATS = 0.02  # of the rows may share a period with another of their series, as when clocks go back
FEWEST_PERIODS = 5  # in the average series; fewer are repeated measurements
MOST_MOMENTS = 20_000  # neighbouring times are pooled down to this many, which no interval can tell
MOST_KEYS = 6  # columns tried, alone and in pairs, as the names of series
CARRIED_ON = 0.5  # of the held-out rows must belong to series that training has
IN_ORDER = 0.95  # of the held-out rows must follow their series' training rows


@dataclass(frozen=True, eq=False)
class Timeline:
    """Its arrays hold the dated rows of every split, one split after another. It never reads a prediction."""

    run: Run
    places: Mapping[str, np.ndarray]  # per split and row, its place in the arrays; -1 without a time
    moments: np.ndarray  # the distinct times, rising
    moment: np.ndarray  # an index into them
    series: np.ndarray
    label: np.ndarray  # NaN where it is missing or sealed
    is_training: np.ndarray
    keys: tuple[str, ...] = ()  # the columns that name a series
    is_ordered: bool = False  # a series has one row at a time
    calendar: Calendar | None = None  # only a forecast has one

    @property
    def horizon(self) -> int:
        return int(self.run.settings.horizon or 1)

    @once
    def period(self) -> np.ndarray:
        return self.calendar.periods(self.moments)[self.moment] if self.calendar else self.moment

    @once
    def past(self) -> Past:
        return self._past_of(~np.isnan(self.label))

    def _past_of(self, rows: np.ndarray) -> Past:
        return Past.of(self.series[rows], self.period[rows], self.label[rows], int(self.period.max()) + 1)

    @once
    def scales(self) -> np.ndarray:
        """Per series, MASE's divisor: from its training rows or, where it has none, from all that it has."""
        count, season = int(self.series.max()) + 1, int(self.run.settings.season or 1)
        scales = self._past_of(self.is_training & ~np.isnan(self.label)).mean_steps(count, season)
        if np.isnan(scales).any():
            scales = np.where(np.isnan(scales), self.past.mean_steps(count, season), scales)
        return np.where(scales > 0, scales, np.nan)

    @once
    def follows_training(self) -> bool:
        """Whether the held-out rows come after the training rows of their series, or fold after fold."""
        if not self.is_training.any():
            return _folds_follow_each_other(self)
        ends = np.full(int(self.series.max()) + 1, -1)
        np.maximum.at(ends, self.series[self.is_training], self.moment[self.is_training])
        later = (self.moment > ends[self.series])[~self.is_training]
        return bool(later.sum() >= IN_ORDER * len(later))

    def dated(self, split: str, rows: Scored) -> tuple[np.ndarray, np.ndarray]:
        """Which of the rows have a time, and their places in the arrays."""
        place = self.places[split][rows.rows]
        return np.flatnonzero(place >= 0), place[place >= 0]

    def placed(self, split: str, rows: Scored) -> Scored:
        """The rows with their moments, and with their scales where a series' rows have an order."""
        if split not in self.places:
            return rows
        assert rows.ticket is not None
        place = self.places[split][rows.rows]
        undated = place < 0
        if undated.any():  # each borrows a random row's moment, which ties it to no streak
            dated = np.sort(self.moment[self.places[split][self.places[split] >= 0]])
            moment = np.where(undated, dated[rows.ticket % np.uint64(len(dated))], self.moment[place])
        else:
            moment = self.moment[place]
        scale = np.where(undated, np.nan, self.scales[self.series[place]]) if self.is_ordered else None
        return replace(
            rows,
            moment=moment * min(len(self.moments), MOST_MOMENTS) // len(self.moments),
            scale=None if scale is None or np.isnan(scale).all() else scale,
            is_series=self.calendar is not None,
        )


def timeline_of(run: Run) -> Timeline | None:
    """None where no split has times."""
    times = {name: split.time for name, split in run.splits.items() if split.time is not None and split.rows}
    dated = {name: ~np.isnan(time) for name, time in times.items() if np.isnan(time).mean() <= MOST_UNDATED}
    if not dated:
        return None
    splits, places, start = [run.splits[name] for name in dated], {}, 0
    for name, known in dated.items():
        places[name] = np.where(known, start + np.cumsum(known) - 1, -1)
        start += int(known.sum())

    def joined(parts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([part[known] for part, known in zip(parts, dated.values(), strict=True)])

    moment, moments = pd.factorize(joined([times[name] for name in dated]), sort=True)
    group = joined([np.zeros(s.rows, np.int64) if s.group is None else s.group + np.int64(1) for s in splits])
    label = joined([_readable_labels(run, split) for split in splits])
    is_training = joined([np.full(split.rows, split.name == "train") for split in splits])
    named = (run.columns["group"],) if "group" in run.columns else ()
    line = Timeline(run, places, moments, moment, group, label, is_training, named)
    if found := _with_order(line):
        return found
    columns = {name: joined(parts) for name, parts in _possible_keys(splits, len(moment) // len(moments))}
    for keys in (*combinations(columns, 1), *combinations(columns, 2)):
        series = group
        for key in keys:
            series = pd.factorize(series * (int(columns[key].max()) + 1) + columns[key])[0]
        found = _with_order(replace(line, series=series, keys=(*named, *keys)))
        if found and found.calendar:
            return found
    return line


def _readable_labels(run: Run, split: Split) -> np.ndarray:
    is_sealed = split.name == "test" and run.settings.seal_test
    return np.full(split.rows, np.nan) if split.label is None or is_sealed else split.label


def _with_order(line: Timeline) -> Timeline | None:
    """None unless each series has one row at a time. With a calendar if those times are regular too."""
    rows, count = len(line.series), int(np.count_nonzero(np.bincount(line.series)))
    if count * len(line.moments) < (1 - MOST_REPEATS) * rows:
        return None
    series, moment = np.divmod(np.sort(line.series * len(line.moments) + line.moment), len(line.moments))
    steps = np.diff(line.moments[moment])[series[1:] == series[:-1]]
    if np.count_nonzero(steps == 0) > MOST_REPEATS * rows:
        return None
    if rows < FEWEST_PERIODS * count or not _carries_on(line):
        return replace(line, is_ordered=True)
    return replace(line, is_ordered=True, calendar=calendar_of(line.moments, steps[steps > 0], line.run.time_is_date))


def _carries_on(line: Timeline) -> bool:
    """A model that is tried on new patients or engines is not meant to know their earlier labels."""
    if line.is_training.all() or not line.is_training.any():
        return not _folds_part_series(line)
    spans = pd.Series(line.moment).groupby([line.is_training, line.series]).agg(["min", "max", "size"])
    trained, held = spans.loc[True].reindex(spans.loc[False].index), spans.loc[False]
    # A user who comes back after a longer absence than their whole history does not carry a series on.
    resumed = held["min"] - trained["max"] <= trained["max"] - trained["min"] + 1
    return bool(held["size"][resumed].sum() >= CARRIED_ON * held["size"].sum())


def _by_fold(line: Timeline, values: np.ndarray) -> pd.DataFrame | None:
    for name, place in line.places.items():
        if (fold := line.run.splits[name].fold) is not None and len(line.run.folds) > 1:
            return pd.DataFrame({"fold": fold[place >= 0], "value": values[place[place >= 0]]})
    return None


def _folds_part_series(line: Timeline) -> bool:
    rows = _by_fold(line, line.series)
    return rows is not None and bool((rows.groupby("value")["fold"].nunique() == 1).all())


def _folds_follow_each_other(line: Timeline) -> bool:
    if (rows := _by_fold(line, line.moment)) is None:
        return True
    spans = rows.groupby("fold")["value"].agg(["min", "max"]).sort_values("min").to_numpy()
    return bool((spans[1:, 0] > spans[:-1, 1]).all())


def _possible_keys(splits: list[Split], rows_at_a_time: int) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Columns that could name series, as codes by split: in a panel, every moment holds most of their levels."""
    last, found = splits[-1], 0
    assert last.time is not None
    together = np.flatnonzero(last.time == np.nanquantile(last.time, 0.5, method="lower"))
    tables = [split.feature_columns | dict(split.context.items()) for split in splits]
    shared = [name for name in tables[-1] if all(name in table for table in tables)] if len(together) > 1 else []
    for name in sorted(shared, key=lambda name: pd.api.types.is_float_dtype(tables[-1][name])):
        levels, at_once = tables[-1][name].iloc[together].nunique(), len(together)
        # Asking only for even counts at one moment spares a pass over nearly every other column.
        counts = tables[-1][name].iloc[together].value_counts().to_numpy()[:levels]
        if levels < 2 or counts[0] > 2 * at_once / levels or found == MOST_KEYS:
            continue
        if tables[-1][name].nunique() <= min(2 * levels, 4 * rows_at_a_time):
            codes = pd.factorize(pd.concat([table[name] for table in tables]))[0] + 1
            found += 1
            yield name, np.split(codes, np.cumsum([split.rows for split in splits])[:-1])
