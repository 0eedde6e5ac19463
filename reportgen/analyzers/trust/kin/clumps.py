"""Patients, devices and the like that no column names: told by their rows lying close together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.kin.pairs import Pairs, mean_by_row, shortfall_z
from reportgen.stats.association import explained_by_level
from reportgen.stats.nearest import Points, closest
from reportgen.study import Study
from reportgen.study.moving_windows import row_times

FEWEST_GROUPS, GROUPS_A_CLASS, LARGEST_GROUP = 15, 3, 0.2  # fewer or larger ones are kinds of row, not things
# Labels differ this much less inside a group than from the nearest rows outside it.
CLUMP_AGREES, AGREEMENT_Z = 0.45, 4.0
HELD_OUT_AGREES = 0.55  # looser, as these rows alone may be few
# Past a row's own group, neighbours' labels differ at least this share of what unrelated rows' do. Where they differ
# less, the label is just easy to learn.
LOST_BEYOND = 0.45
SMALL_CLASS, CLASS_PULL = 60, 4  # rows; how many times more often than by chance those further rows may share the class
MEASURED_COLUMNS, FAR_OVER_NEAR = 5, 2.5  # in few dimensions, any fine pattern looks like clumps
WATER = 1.5  # the squared distance to the next island, over that to the last neighbour on one's own
OWN_WAVE = 0.15  # nearest rows of the same wave, over those of the two waves beside it; strangers give a half or more
IN_ONE_PERIOD = 0.8  # of the time's variance lies between the groups
TRAIL_LINKS = 2  # the wave before and the wave after
SMALL_GROUP, CLUMP_LINKS = 8, 4  # neighbours: past a small group; enough to join up a large one


@dataclass(frozen=True, eq=False)
class HiddenGroups:
    keys: dict[str, np.ndarray]  # per row of each split; negative for a row alone
    columns: tuple[str, ...] = ()  # that identify a group; none where its rows are only close
    leads: Mapping[str, str] = field(default_factory=dict)  # those that count less a clock column, and that clock
    is_fingerprint: bool = False  # whether several columns of many values vouch for them
    is_panel: bool = False  # whether each has one row a wave, which is proof that they are things
    is_whole: bool = True  # False where too few of the rows were linked up for a refit to keep groups apart

    @property
    def sizes(self) -> np.ndarray:
        codes = np.concatenate(list(self.keys.values()))
        counts = np.bincount(codes[codes >= 0])
        return counts[counts > 1]


def are_periods(study: Study, groups: HiddenGroups) -> bool:
    """Whether each group is a stretch of time, and not a thing that is followed through it."""
    times = {name: time for name, time in row_times(study).items() if name in groups.keys}
    if not times:
        return True
    key, time = (np.concatenate([each[name] for name in times]) for each in (groups.keys, times))
    known = (key >= 0) & ~np.isnan(time)
    return not known.any() or explained_by_level(pd.factorize(key[known])[0] + 1, time[known]) > IN_ONE_PERIOD


def agree(inside: np.ndarray, outside: np.ndarray, most: float) -> bool:
    return bool(inside.sum() <= most * outside.sum() and shortfall_z(inside, outside) > AGREEMENT_Z)


def clumped_groups(pairs: Pairs) -> HiddenGroups | None:
    """Rows whose few closest neighbours give their label away, while the rows past those say little of it."""
    if pairs.space.kind == "features" and pairs.measured_columns < MEASURED_COLUMNS:
        return None
    nearest, beyond, strangers = _label_gaps(pairs)
    if not len(nearest) or nearest.mean() > CLUMP_AGREES * strangers.mean():
        return None
    swapped = pairs.unlike_swapped(np.isfinite(pairs.unlike_nearest[:, 0]), pairs.nearest[:, 0])
    if nearest.mean() > HELD_OUT_AGREES * swapped.mean():
        return None
    if beyond.mean() < LOST_BEYOND * strangers.mean():
        return _large_clumps(pairs.with_source(), float(nearest.mean()), float(strangers.mean()))
    if nearest.mean() > HELD_OUT_AGREES * beyond.mean() or _are_classes(pairs, beyond, strangers):
        return None
    # The held-out rows show it. They are often few, so the training rows help to prove it.
    pooled = pairs.with_source()
    stands_apart = pooled.before_gap[:, 0]
    spread = np.median(pooled.distance[:, SMALL_GROUP] / np.maximum(pooled.distance[:, 0], 1e-9))
    nearest, beyond, _ = _label_gaps(pooled)
    if not agree(nearest, beyond, CLUMP_AGREES):
        return None
    ranks = np.indices(pooled.nearest.shape)[1]
    if spread <= FAR_OVER_NEAR or stands_apart.mean() >= 0.5:
        return _linked_groups(pooled, pooled.before_gap | (ranks == 0))
    return _linked_groups(pooled, ranks < TRAIL_LINKS) if _are_trails(pooled) else None


def _are_trails(pairs: Pairs) -> bool:
    """Things that drift from year to year: a row's nearest is a wave away, where a stranger would be of its own."""
    for name in filter(pairs.is_clock, pairs.space.columns):
        apart = np.abs(pairs.values_of(name) - pairs.source.feature_columns[name].to_numpy()[pairs.nearest[:, 0]])
        if apart.any() and np.mean(apart == 0) < OWN_WAVE * np.mean(apart == apart[apart > 0].min()):
            return True
    return False


def _are_classes(pairs: Pairs, beyond: np.ndarray, strangers: np.ndarray) -> bool:
    """Among many small classes, each class is a clump of its own."""
    if not pairs.study.task.has_classes:
        return False
    by_chance = 1 - strangers.mean()
    return bool(by_chance * pairs.source.rows < SMALL_CLASS or 1 - beyond.mean() > CLASS_PULL * by_chance)


def _linked_groups(pooled: Pairs, links: np.ndarray) -> HiddenGroups:
    return HiddenGroups(pooled.keys(links), is_whole=pooled.is_whole)


def _label_gaps(pairs: Pairs) -> tuple[np.ndarray, ...]:
    """Per labelled row, the difference in label from its nearest row, those past a small group, and unrelated ones."""
    parts = pairs.unlike_nearest[:, 0], mean_by_row(pairs.unlike_nearest[:, SMALL_GROUP:]), pairs.unlike_strangers
    known = np.isfinite(parts).all(axis=0)
    return tuple(part[known] for part in parts)


def _large_clumps(pooled: Pairs, inside: float, strangers: float) -> HiddenGroups | None:
    """Islands that no neighbour leads out of, whose labels say little of the next island's."""
    # The long links of outlying rows would bridge one island to the next.
    ranks = np.arange(pooled.nearest.shape[1])
    links = (ranks == 0) | (ranks < CLUMP_LINKS) & (pooled.distance <= np.median(pooled.distance[:, CLUMP_LINKS]))
    groups = _linked_groups(pooled, links)
    sizes, source = groups.sizes, pooled.source
    fewest = max(FEWEST_GROUPS, GROUPS_A_CLASS * len(pooled.study.run.classes))
    if len(sizes) < fewest or sizes.max() > LARGEST_GROUP * sizes.sum():
        return None
    rows = pooled.rows[pooled.split == source.name]
    points = Points(pooled.space.vectors(source, rows), groups.keys[source.name][rows])
    places, squares = closest(points, points, 1)
    # Chance also parts a large table's sample into islands, but with no water between them.
    if np.median(squares) < np.median(pooled.distance[:, -1]) ** 2 * WATER:
        return None
    outsider = np.zeros((len(pooled), 1), np.intp)
    outsider[: len(rows)] = rows[places]
    outside = np.nanmean(pooled.unlike(outsider)[: len(rows)])
    return groups if outside >= max(LOST_BEYOND * strangers, inside / CLUMP_AGREES) else None
