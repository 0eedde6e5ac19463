"""Patients, devices and the like that no column names, but that the values of a few features identify."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.kin.clumps import AGREEMENT_Z, FEWEST_GROUPS, LARGEST_GROUP, HiddenGroups
from reportgen.analyzers.trust.kin.pairs import Pairs, mean_by_row
from reportgen.core.run import MISSING, Split
from reportgen.stats.binning import is_numeric
from reportgen.stats.hashing import ODD, column_bits, float_bits, mixed
from reportgen.study.clock import clocks
from reportgen.study.label_numbers import followers

SEEDS, MOST_TRIED, LONGEST_KEY, MOST_COLUMNS, MOST_PAIRS, MATES = 3, 12, 6, 60, 4_000, 4
FIXED = 0.2  # beyond the first seeds, a column is one if its equal rows share another by this much more than chance
JOINING_Z, LEAST_EXCESS = 2.5, 0.01  # by which rows of a key must share a column beyond chance, for it to join the key
ALMOST_AS_GOOD = 0.85  # a shorter key is preferred, since a needless column splits one thing into several
TELLING_VALUES = 8  # columns with fewer describe a kind of thing, such as a model of car, and not one thing
OLDEST = 100
UNEVEN = 4  # a row's group over the average group; values that are popular, such as prices, are far more uneven
REPEATING_ROWS = 0.5  # where more rows recur whole, equal values mostly mark a kind of row and not a thing
SEEN_SHARE = 0.2  # of the held-out rows must have a group that is in training
KEY_AGREES = 0.85  # labels differ this much less inside a group than from the nearest rows outside it
MOST_CLOCKS, AGES = 3, 3  # columns that may count years or visits; columns tried against each
ONCE_A_WAVE = 0.8  # rows of one key share a wave this much less often than chance has it, if each is one person's


class Part(NamedTuple):
    """A column, or its lead over a clock: an age less the year stays the same for one person."""

    column: str
    clock: str = ""

    def bits(self, split: Split, rows: np.ndarray | slice) -> np.ndarray:
        values = split.feature_columns[self.column].values[rows]
        if self.clock:
            return float_bits(values - split.feature_columns[self.clock].to_numpy()[rows])
        return column_bits(pd.Series(values))


Key = tuple[Part, ...]


def identified_groups(pairs: Pairs, are_akin: bool) -> HiddenGroups | None:
    """By the key whose rows most clearly come once a wave, or else by the one whose rows share their label most.

    `are_akin` says that held-out rows are already known to have kin in training.
    """
    pairs = pairs.take(pairs.split == pairs.splits[0])  # a test split is not searched
    if not len(pairs) or ((are_coarse := np.mean(pairs.distance[:, 0] == 0) > REPEATING_ROWS) and not are_akin):
        return None
    sample = pairs.study.sample.splits[pairs.space.source]
    codes = {Part(name): pd.factorize(column_bits(sample.columns[name]))[0] for name in sorted(pairs.space.columns)}
    repeating = [part for part in codes if 0 < codes[part].max() < 0.9 * len(sample.rows)]
    codes = {part: codes[part] for part in sorted(repeating, key=lambda part: -codes[part].max())[:MOST_COLUMNS]}
    # Categories are features in their own right, and their levels are meant to be learned, encoded or not.
    encoded = {each.column for each in followers(pairs.study) if each.on_scale and not each.whole}
    numbers = [part for part in codes if is_numeric(sample.columns[part.column]) and part.column not in encoded]
    whole = [part.column for part in numbers if not (sample.columns[part.column].to_numpy() % 1).any()]
    if are_coarse:
        numbers, whole = [part for part in numbers if part.column not in whole], []
    counters = [name for name in whole if pairs.is_clock(name)][:MOST_CLOCKS]
    ages = [name for name in whole if TELLING_VALUES <= np.ptp(sample.columns[name]) < OLDEST][:AGES]
    leads = [Part(name, clock) for clock in counters for name in ages if name != clock]
    sharing = _Sharing(codes)
    telling = [part for part in numbers[:MOST_TRIED] if codes[part].max() + 1 >= TELLING_VALUES]
    fixed = {part: sharing.evidence((part,), codes[part]) for part in telling[SEEDS:]}
    further = sorted((part for part in fixed if fixed[part].max() >= FIXED), key=lambda part: -fixed[part].sum())
    seeds = {part: codes[part] for part in (*telling[:SEEDS], *further[:SEEDS])}
    seeds |= {part: pd.factorize(part.bits(pairs.source, sample.rows))[0] for part in leads}
    keys = list({frozenset(key): key for seed in seeds for key in _grown(seed, seeds[seed], sharing)}.values())
    # Rows that share only a date are a period, which the check of time order judges.
    dates = {name for clock in clocks(pairs.study) if clock.is_calendar for name in clock.columns}
    keys = [key for key in keys if not all(part.column in dates for part in key)]
    hashed = {key: (_hashed(pairs.source, key, sample.rows), _hashed(_held(pairs), key, pairs.rows)) for key in keys}
    proofs = {key: _label_gain(pairs, key, *hashed[key]) for key in keys}
    waves = {key: max((_wave_z(pairs, name, *hashed[key]) for name in counters), default=0) for key in keys}
    if any(waves.values()):
        proofs = waves
    good = [key for key in keys if proofs[key] and proofs[key] >= ALMOST_AS_GOOD * max(proofs.values())]
    if not good:
        return None
    best = min(good, key=lambda key: (len(key), -proofs[key]))
    # In a grid of settings, too, each combination of the others comes once for each value of one.
    is_grid = not any(part.clock or not pairs.is_clock(part.column) for part in best)
    return _groups(pairs, best, bool(waves[best]) and not is_grid)


def _held(pairs: Pairs) -> Split:
    return pairs.study.run.splits[pairs.splits[0]]


def _groups(pairs: Pairs, key: Key, is_panel: bool) -> HiddenGroups:
    hashed = [_hashed(pairs.study.run.splits[name], key, slice(None)) for name in pairs.space.splits]
    pieces = np.split(pd.factorize(np.concatenate(hashed))[0], np.cumsum([len(each) for each in hashed])[:-1])
    keys = dict(zip(pairs.space.splits, pieces, strict=True))
    columns = tuple(name for name in pairs.source.features if any(name in part for part in key))
    telling = [name for name in columns if pairs.source.feature_columns[name].nunique() >= TELLING_VALUES]
    leads = {part.column: part.clock for part in key if part.clock}
    return HiddenGroups(keys, columns, leads, len(telling) > 1, is_panel)


def _in_order(codes: np.ndarray) -> np.ndarray:
    return np.argsort(codes.astype(np.min_scalar_type(len(codes))), kind="stable")  # small types are sorted by radix


class _Sharing:
    """How far the sampled rows of one key share each other column."""

    def __init__(self, codes: dict[Part, np.ndarray]) -> None:
        self.parts, self.table = list(codes), np.array(list(codes.values()), np.int32)
        self._chance = np.array([((np.bincount(column) / len(column)) ** 2).sum() for column in self.table])

    def evidence(self, key: Key, group: np.ndarray) -> np.ndarray:
        """Per column, from 0 to 1 for one that is fixed for a thing: shared by all the pairs that chance leaves."""
        order, chance = _in_order(group), self._chance
        together = np.flatnonzero(np.diff(group[order]) == 0)
        together = together[:: 1 + len(together) // MOST_PAIRS]
        if len(together) < FEWEST_GROUPS:
            return np.zeros(len(chance))
        shared = (self.table[:, order[together]] == self.table[:, order[together + 1]]).mean(axis=1)
        excess, luck = (shared - chance) / (1 - chance), JOINING_Z * np.sqrt(chance / (1 - chance) / len(together))
        is_new = np.array([not any(part.column in used for used in key) for part in self.parts])
        return (excess - luck).clip(0) * (excess > LEAST_EXCESS) * is_new


def _grown(seed: Part, group: np.ndarray, sharing: _Sharing) -> Iterator[Key]:
    """Ever longer keys, each adding the column that rows of one key share most beyond chance."""
    key: Key = (seed,)
    while True:
        sizes = np.bincount(group)
        even = sizes.max() <= LARGEST_GROUP * len(group) and sizes[group].mean() <= UNEVEN * sizes.mean()
        if even and np.count_nonzero(sizes > 1) >= FEWEST_GROUPS:
            yield key
        if len(key) == LONGEST_KEY or not (evidence := sharing.evidence(key, group)).any():
            return
        key = (*key, sharing.parts[evidence.argmax()])
        group = pd.factorize(group.astype(np.int64) * len(group) + sharing.table[evidence.argmax()])[0]


def _hashed(split: Split, key: Key, rows: np.ndarray | slice) -> np.ndarray:
    columns = [part.bits(split, rows) for part in key]
    hashed = np.full(len(columns[0]), ODD)
    for bits in columns:
        mixed(hashed, bits)
    return hashed


def _enough_seen(pairs: Pairs, seen: np.ndarray, drawn: int) -> bool:
    return seen.sum() >= max(SEEN_SHARE * len(pairs) * drawn / pairs.source.rows, FEWEST_GROUPS)


def _label_gain(pairs: Pairs, key: Key, trained: np.ndarray, own: np.ndarray) -> float:
    """The differences in label that rows of the same key save on the nearest others; 0 unless clear and large."""
    source = pairs.source
    mates = _mates(pairs.study.sample.splits[source.name].rows, trained, own)
    usable = mates >= 0
    if source is _held(pairs) and source.fold is not None:
        usable &= source.fold[mates] != source.fold[pairs.rows][:, None]
    inside = mean_by_row(np.where(usable, pairs.unlike(mates), np.nan))
    seen = np.isfinite(inside + pairs.unlike_strangers)
    if not _enough_seen(pairs, seen, len(trained)):
        return 0.0
    if not _agree(inside[seen], np.nan_to_num(pairs.unlike_swapped(seen, mates[:, 0]))):
        return 0.0
    others = _hashed(source, key, pairs.nearest.ravel()).reshape(pairs.nearest.shape) != own[:, None]
    outside = mean_by_row(np.where(others & (others.cumsum(axis=1) <= MATES), pairs.unlike_nearest, np.nan))
    outside = np.where(np.isfinite(outside), outside, pairs.unlike_strangers)
    return float((outside - inside)[seen].sum()) * _agree(inside[seen], outside[seen])


def _mates(rows: np.ndarray, trained: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Held-out rows × MATES: some of the training `rows` that have the same key, then MISSING."""
    codes, distinct = pd.factorize(trained)
    code, sizes = pd.Index(distinct).get_indexer(own), np.bincount(codes)
    places = (np.cumsum(sizes) - sizes)[code, None] + np.arange(MATES)
    exists = (code >= 0)[:, None] & (np.arange(MATES) < sizes[code, None])
    return np.where(exists, rows[_in_order(codes)[places * exists]], MISSING)


def _agree(inside: np.ndarray, outside: np.ndarray) -> bool:
    gap = outside - inside
    return bool(inside.sum() <= KEY_AGREES * outside.sum() and gap.sum() > AGREEMENT_Z * gap.std() * len(gap) ** 0.5)


def _wave_z(pairs: Pairs, clock: str, trained: np.ndarray, own: np.ndarray) -> float:
    """How surely a held-out row's wave is the one that its key lacks in training; 0 unless clear and large."""
    source, drawn = pairs.source, pairs.study.sample.splits[pairs.space.source].rows
    waves = Part(clock).bits(source, drawn), Part(clock).bits(_held(pairs), pairs.rows)
    trained_side = np.ones(len(drawn), bool)
    held_side = np.ones(len(pairs), bool)
    if source is _held(pairs) and source.fold is not None:
        fold = source.fold[pairs.rows[0]]
        trained_side, held_side = source.fold[drawn] != fold, source.fold[pairs.rows] == fold

    def sharing(theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
        return pd.Series(theirs[trained_side]).value_counts().reindex(ours[held_side], fill_value=0).to_numpy()

    mates, same_wave = sharing(trained, own), sharing(mixed(trained.copy(), waves[0]), mixed(own.copy(), waves[1]))
    if not _enough_seen(pairs, seen := mates > 0, int(len(drawn) * held_side.mean())):
        return 0.0
    chance = sharing(*waves)[seen] / trained_side.sum()
    observed, expected = (same_wave[seen] / mates[seen]).sum(), chance.sum()
    z = (expected - observed) / np.sqrt((chance * (1 - chance) / mates[seen]).sum() + 1e-9)
    return float(z) if observed <= ONCE_A_WAVE * expected and z > AGREEMENT_Z else 0.0
