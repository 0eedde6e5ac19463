"""Patients, devices and the like that no column names: told by a few features together, or by lying close."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.kin.near_copies import APART
from reportgen.analyzers.trust.kin.pairs import Pairs, mean_by_row, shortfall_z
from reportgen.core.run import MISSING
from reportgen.stats.binning import is_numeric
from reportgen.stats.hashing import ODD, column_bits, mixed
from reportgen.stats.nearest import Points, closest

FEWEST_GROUPS, GROUPS_A_CLASS, LARGEST_GROUP = 15, 3, 0.2  # fewer or larger ones are kinds of row, not things
SEEDS, LONGEST_KEY, MOST_COLUMNS, MOST_PAIRS = 5, 6, 60, 2_000
LIFT = 1.5  # how much more often than unrelated rows those of a key must share a column, for it to join the key
SEEN_SHARE = 0.2  # of the held-out rows must have a group that is in training
# Labels differ this much less inside a group than from the nearest rows outside it.
KEY_AGREES, CLUMP_AGREES, AGREEMENT_Z = 0.75, 0.45, 4.0
# Past a row's own group, neighbours' labels differ at least this share of what unrelated rows' do. Where they differ
# less, the label is just easy to learn.
LOST_BEYOND = 0.45
MEASURED_COLUMNS, FAR_OVER_NEAR = 5, 2.5  # in few dimensions, any fine pattern looks like clumps
SMALL_GROUP, CLUMP_LINKS = 8, 6  # neighbours: past a small group; enough to join up a large one


@dataclass(frozen=True, eq=False)
class HiddenGroups:
    keys: dict[str, np.ndarray]  # per row of each split; negative for a row alone
    columns: tuple[str, ...] = ()  # that identify a group; none where its rows are only close

    @property
    def sizes(self) -> np.ndarray:
        codes = np.concatenate(list(self.keys.values()))
        counts = np.bincount(codes[codes >= 0])
        return counts[counts > 1]


def identified_groups(pairs: Pairs) -> HiddenGroups | None:
    """The columns whose shared values foretell a held-out label better than the nearest other rows do."""
    sample, splits = pairs.study.sample.splits[pairs.space.source], pairs.study.run.splits
    codes = {name: pd.factorize(column_bits(sample.columns[name]))[0] for name in pairs.space.columns}
    repeating = [name for name in codes if 0 < codes[name].max() < 0.9 * len(sample.rows)]
    repeating = sorted(repeating, key=lambda name: (-codes[name].max(), name))[:MOST_COLUMNS]
    # Categories are features in their own right, and their levels are meant to be learned.
    seeds = [name for name in repeating if is_numeric(sample.columns[name])][:SEEDS]
    tried = {frozenset(key): key for seed in seeds for key in _grown(seed, {name: codes[name] for name in repeating})}
    gains = {key: _gain(pairs, key) for key in tried.values()}
    if not gains or gains[best := max(gains, key=lambda key: gains[key])] <= 0:
        return None
    hashed = [_hashed(pairs, name, best, slice(None)) for name in pairs.space.splits]
    pieces = np.split(pd.factorize(np.concatenate(hashed))[0], np.cumsum([len(each) for each in hashed])[:-1])
    columns = tuple(name for name in splits[pairs.space.source].features if name in best)
    return HiddenGroups(dict(zip(pairs.space.splits, pieces, strict=True)), columns)


def _grown(seed: str, codes: dict[str, np.ndarray]) -> Iterator[tuple[str, ...]]:
    """Ever longer keys, each adding the column that rows of one key share most beyond chance."""
    names, table = list(codes), np.array(list(codes.values()), np.int32)
    by_chance = np.array([((np.bincount(column) / len(column)) ** 2).sum() for column in table])
    key, group = [seed], codes[seed]
    while True:
        sizes = np.bincount(group)
        if np.count_nonzero(sizes > 1) >= FEWEST_GROUPS and sizes.max() <= LARGEST_GROUP * len(group):
            yield tuple(key)
        before = pd.Series(np.arange(len(group))).groupby(group).shift().dropna()[:MOST_PAIRS]
        if len(key) == LONGEST_KEY or len(before) < FEWEST_GROUPS:
            return
        shared = (table[:, before.index] == table[:, before.to_numpy(np.intp)]).mean(axis=1)
        evidence = shared * np.log(np.maximum(shared, 1e-9) / by_chance) * (shared > LIFT * by_chance)
        evidence[[names.index(name) for name in key]] = 0
        if evidence.max() <= 0:
            return
        key.append(names[evidence.argmax()])
        group = pd.factorize(group.astype(np.int64) * len(group) + codes[key[-1]])[0]


def _hashed(pairs: Pairs, split: str, key: tuple[str, ...], rows: np.ndarray | slice) -> np.ndarray:
    columns = [pd.Series(pairs.study.run.splits[split].feature_columns[name].values[rows]) for name in key]
    hashed = np.full(len(columns[0]), ODD)
    for column in columns:
        mixed(hashed, column_bits(column))
    return hashed


def _gain(pairs: Pairs, key: tuple[str, ...]) -> float:
    """The differences in label that rows of the same key save on the nearest others; 0 unless clear and large."""
    source, first = pairs.source, pairs.split == pairs.splits[0]  # a test split is not searched
    drawn = pairs.study.sample.splits[source.name].rows
    own = np.zeros(len(pairs), np.uint64)
    own[first] = _hashed(pairs, pairs.splits[0], key, pairs.rows[first])
    known = pd.Series(drawn, _hashed(pairs, source.name, key, drawn))
    ends = [known[~known.index.duplicated(keep)].reindex(own, fill_value=MISSING) for keep in ("first", "last")]
    mates = np.column_stack(ends)
    usable = first[:, None] & (mates >= 0)
    if source.name in pairs.splits and source.fold is not None:
        usable &= source.fold[mates] != source.fold[pairs.rows][:, None]
    inside = mean_by_row(np.where(usable, pairs.unlike(mates), np.nan))
    if np.isfinite(inside).sum() < max(SEEN_SHARE * first.sum() * len(drawn) / source.rows, FEWEST_GROUPS):
        return 0.0
    others = np.zeros(pairs.nearest.shape, bool)
    others[first] = _hashed(pairs, source.name, key, pairs.nearest[first].ravel()).reshape(first.sum(), -1) != own[first, None]
    outside = mean_by_row(np.where(others & (others.cumsum(axis=1) <= 3), pairs.unlike_nearest, np.nan))
    outside = np.where(others.any(axis=1), outside, pairs.unlike_strangers)
    both = np.isfinite(inside + outside)
    return float((outside - inside)[both].sum()) * _agree(inside[both], outside[both], KEY_AGREES)


def _agree(inside: np.ndarray, outside: np.ndarray, most: float) -> bool:
    return bool(inside.sum() <= most * outside.sum() and shortfall_z(inside, outside) > AGREEMENT_Z)


def clumped_groups(pairs: Pairs) -> HiddenGroups | None:
    """Rows whose few closest neighbours give their label away, while the rows past those say little of it."""
    sample = pairs.study.sample.splits[pairs.space.source].columns
    measured = [name for name in pairs.space.columns if is_numeric(sample[name]) and sample[name][:500].nunique() > 20]
    if pairs.space.kind == "features" and len(measured) < MEASURED_COLUMNS:
        return None
    nearest, beyond, strangers = _label_gaps(pairs)
    if not len(nearest) or nearest.mean() > CLUMP_AGREES * strangers.mean():
        return None
    if beyond.mean() < LOST_BEYOND * strangers.mean():
        return _large_clumps(pairs.with_source(), float(nearest.mean()), float(strangers.mean()))
    if nearest.mean() > 1.25 * CLUMP_AGREES * beyond.mean():
        return None
    # The held-out rows show it. They are often few, so the training rows help to prove it.
    pooled = pairs.with_source()
    stands_apart = pooled.gaps.width > APART
    spread = np.median(pooled.distance[:, SMALL_GROUP] / np.maximum(pooled.distance[:, 0], 1e-9))
    if not _agree(*_label_gaps(pooled)[:2], CLUMP_AGREES) or (spread > FAR_OVER_NEAR and stands_apart.mean() < 0.5):
        return None
    ranks = np.arange(pooled.nearest.shape[1])
    return HiddenGroups(pooled.keys(ranks < np.where(stands_apart, pooled.gaps.before, 1)[:, None]))


def _label_gaps(pairs: Pairs) -> tuple[np.ndarray, ...]:
    """Per labelled row, the difference in label from its nearest row, those past a small group, and unrelated ones."""
    parts = pairs.unlike_nearest[:, 0], mean_by_row(pairs.unlike_nearest[:, SMALL_GROUP:]), pairs.unlike_strangers
    known = np.isfinite(parts).all(axis=0)
    return tuple(part[known] for part in parts)


def _large_clumps(pooled: Pairs, inside: float, strangers: float) -> HiddenGroups | None:
    """Islands that no neighbour leads out of, whose labels say little of the next island's."""
    links = np.broadcast_to(np.arange(pooled.nearest.shape[1]) < CLUMP_LINKS, pooled.nearest.shape)
    groups = HiddenGroups(pooled.keys(links))
    sizes, source = groups.sizes, pooled.source
    fewest = max(FEWEST_GROUPS, GROUPS_A_CLASS * len(pooled.study.run.classes))
    if len(sizes) < fewest or sizes.max() > LARGEST_GROUP * sizes.sum():
        return None
    rows = pooled.rows[pooled.split == source.name]
    points = Points(pooled.space.vectors(source, rows), groups.keys[source.name][rows])
    places, squares = closest(points, points, 1)
    # Chance also parts a large table's sample into islands, but with no water between them.
    if np.median(squares) < np.median(pooled.distance[:, -1]) ** 2 * 2:
        return None
    outsider = np.zeros((len(pooled), 1), np.intp)
    outsider[: len(rows)] = rows[places]
    outside = np.nanmean(pooled.unlike(outsider)[: len(rows)])
    return groups if outside >= max(LOST_BEYOND * strangers, inside / CLUMP_AGREES) else None
