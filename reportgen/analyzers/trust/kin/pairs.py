"""The sampled held-out rows beside their nearest training rows, and how their labels differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analyzers.trust.kin.matching import match_strength
from reportgen.analyzers.trust.overlap import Overlap
from reportgen.core.run import MISSING, Split, is_present
from reportgen.stats.binning import is_numeric
from reportgen.stats.spacing import APART, Gaps, closeness_of, linked, widest_gaps
from reportgen.study import Study
from reportgen.study.neighbours import neighbours
from reportgen.study.spaces import Space
from reportgen.wording import split_name

MANY_VALUES = 20
FEWEST_COLUMNS = 3  # in fewer, a fine pattern looks like copies
WAVES = range(2, 61)  # a clock counts this many years or visits
FAR = slice(10, None)  # among a row's neighbours, those past any kin
NOISY = 0.6  # their labels differ this share as much as unrelated rows'; an easier label is alike by itself
TIED = 1.001  # distances within this factor are equal


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of several splits, each with all its neighbours."""

    study: Study
    space: Space
    split: np.ndarray  # per row, its split's name
    rows: np.ndarray  # positions in that split
    nearest: np.ndarray  # rows × neighbours: positions in the source
    distance: np.ndarray

    @classmethod
    def of(cls, study: Study, space: Space, splits: Sequence[str]) -> Pairs:
        found = [each for name in splits if (each := neighbours(study, name))]
        split = np.concatenate([np.full(len(each.rows), each.split) for each in found])
        parts = [np.concatenate([getattr(each, part) for each in found]) for part in ("rows", "nearest", "distance")]
        whole = np.isfinite(parts[2][:, -1])
        return cls(study, space, split[whole], *(part[whole] for part in parts))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> Pairs:
        if chosen.all():
            return self  # with all that it has worked out
        return replace(self, **{part: getattr(self, part)[chosen] for part in ("split", "rows", "nearest", "distance")})

    @property
    def source(self) -> Split:
        return self.study.run.splits[self.space.source]

    @cached_property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(self.split.tolist()))

    @property
    def where(self) -> str:
        return "another fold" if self.space.source in self.splits else f"the {split_name(self.space.source)} split"

    def gathered(self, values: dict[str, np.ndarray]) -> np.ndarray:
        """From a value for every row of each split, those of these rows."""
        return np.concatenate([values[name][self.rows[self.split == name]] for name in self.splits])

    @cached_property
    def measured_columns(self) -> int:
        """Numbers with many values, as against codes and counts."""
        columns = [self.study.sample.splits[self.space.source].columns[name] for name in self.space.columns]
        return sum(is_numeric(column) and column[:500].nunique() > MANY_VALUES for column in columns)

    def is_clock(self, name: str) -> bool:
        """Whole, evenly spaced values, each about as common, and the same ones held out as trained on."""
        column = self.study.sample.splits[self.space.source].columns[name]
        if not is_numeric(column) or (column.to_numpy()[:100] % 1).any():
            return False
        values, counts = np.unique(column, return_counts=True)
        if len(values) not in WAVES or np.ptp(np.diff(values)) or counts.max() > 2 * np.median(counts):
            return False
        return values.tolist() != [0, 1] and bool(np.isin(self.values_of(name), values).mean() > 0.9)

    def values_of(self, name: str) -> np.ndarray:
        return self.gathered({own: self.study.run.splits[own].feature_columns[name].to_numpy() for own in self.splits})

    @cached_property
    def match(self) -> np.ndarray:
        return match_strength(self)

    @cached_property
    def by_match(self) -> np.ndarray:
        """Rows × neighbours: their ranks, the best match first."""
        return np.argsort(-self.match, axis=1, kind="stable")

    @cached_property
    def gaps(self) -> Gaps:
        return widest_gaps(closeness_of(self.distance))

    @property
    def before_gap(self) -> np.ndarray:
        """Rows × neighbours: those that stand apart from the later ones."""
        return np.arange(self.nearest.shape[1]) < np.where(self.gaps.width > APART, self.gaps.before, 0)[:, None]

    def unlike(self, others: np.ndarray) -> np.ndarray:
        """How far each row's label is from those of `others`, rows × any of the source; NaN where one is unknown."""
        splits, theirs = self.study.run.splits, self.source.label
        if theirs is None:
            return np.full(others.shape, np.nan)
        absent = np.full((1, *theirs.shape[1:]), np.nan if self.study.task.has_quantity else MISSING)
        labels = {name: splits[name].label for name in self.splits}
        own = self.gathered(
            {name: absent.repeat(splits[name].rows, 0) if label is None else label for name, label in labels.items()}
        )
        if self.study.task.has_quantity:
            apart = np.abs(theirs[others] - own[:, None])
        else:
            apart = (theirs[others] != own[:, None]).reshape(*others.shape, -1).any(axis=2)
        return np.where(is_present(own)[:, None] & is_present(theirs)[others], apart, np.nan)

    @cached_property
    def unlike_nearest(self) -> np.ndarray:
        return self.unlike(self.nearest)

    @cached_property
    def unlike_strangers(self) -> np.ndarray:
        """Per row, its mean distance in label from a few unrelated rows."""
        drawn = self.study.sample.splits[self.space.source].rows
        return mean_by_row(self.unlike(drawn[np.random.default_rng(0).integers(len(drawn), size=(len(self), 10))]))

    def evened(self, chosen: np.ndarray) -> np.ndarray:
        """Weights for those labelled rows that sum to 1, evenly over the classes.

        In an oversampled training split the real rows stand apart, so the commonest class agrees with its nearest.
        """
        own, splits = self.take(chosen), self.study.run.splits
        label = np.zeros(len(own), int)
        if len(own) and self.study.task.has_classes:
            label = own.gathered({name: labels_of(splits[name]) for name in own.splits})
        weight = 1 / np.bincount(label)[label]
        return weight / (weight.sum() or 1)

    @cached_property
    def labelled(self) -> np.ndarray:
        """The rows whose own and whose neighbours' labels are all known."""
        return np.isfinite(self.unlike_nearest).all(axis=1) & np.isfinite(self.unlike_strangers)

    @cached_property
    def is_noisy(self) -> bool:
        weight, known = self.evened(self.labelled), self.labelled
        far = weight @ self.unlike_nearest[known, FAR].mean(axis=1)
        return bool(known.any() and far >= NOISY * (weight @ self.unlike_strangers[known]))

    def unlike_swapped(self, chosen: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Per chosen row, its distance in label from the partners of other chosen rows.

        Partners of one kind, such as the real rows of an oversampled training split, agree with all of them alike.
        """
        swapped = np.column_stack([np.roll(others[chosen], shift) for shift in range(1, 6)])
        return mean_by_row(self.take(chosen).unlike(swapped))

    def overlaps(self, marked: np.ndarray, examined: np.ndarray | None = None) -> list[Overlap]:
        """Of the marked rows, among all or those that were examined."""
        found = []
        for name in self.splits:
            own = (self.split == name) if examined is None else (self.split == name) & examined
            seen, compared = np.zeros((2, self.study.run.splits[name].rows), bool)
            seen[self.rows[own & marked]] = compared[self.rows[own]] = True
            found.append(Overlap(name, "fold" if name == self.space.source else self.space.source, seen, compared))
        return found

    def keys(self, links: np.ndarray) -> dict[str, np.ndarray]:
        """For every row of each split, a code shared with the neighbours that `links`, rows × neighbours, marks."""
        sizes = {name: self.study.run.splits[name].rows for name in dict.fromkeys([self.space.source, *self.splits])}
        starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
        own = self.gathered({name: starts[name] + np.arange(size) for name, size in sizes.items()})
        row, rank = np.nonzero(links)
        codes = linked(sum(sizes.values()), own[row], self.nearest[row, rank])
        codes = np.where(np.bincount(codes)[codes] > 1, codes, MISSING)
        return {name: codes[starts[name] : starts[name] + size] for name, size in sizes.items()}

    def knots(self) -> dict[str, np.ndarray] | None:
        """Keys that keep each row with its likely kin. None where too few rows were searched.

        Where neighbours say little of a label, nothing honest is lost by keeping every row with its nearest.
        """
        pooled = self.with_source()
        nearest = (pooled.distance <= pooled.distance[:, :1] * TIED) & self.is_noisy
        return pooled.keys(pooled.before_gap | nearest) if pooled.is_whole else None

    @property
    def is_whole(self) -> bool:
        """Whether enough of their splits' rows are here for links between them to keep kin together."""
        return len(self) >= sum(self.study.run.splits[name].rows for name in self.splits) / 2

    def with_source(self) -> Pairs:
        """The training rows too, each beside the others."""
        return Pairs.of(self.study, self.space, list(dict.fromkeys([self.space.source, *self.splits])))


def labels_of(split: Split) -> np.ndarray:
    assert split.label is not None
    return split.label


def mean_by_row(values: np.ndarray) -> np.ndarray:
    """Of those that are known; NaN where none is."""
    known = np.isfinite(values).sum(axis=1)
    return np.nansum(values, axis=1) / np.where(known, known, np.nan)


def shortfall_z(observed: np.ndarray, expected: np.ndarray) -> float:
    """How surely the observed differences in label sum to less than the expected ones, taking both as counts."""
    both = observed + expected
    if not both.sum() > 0:
        return 0.0
    unit = max((observed**2 + expected**2).sum() / both.sum(), float(both.max()) / 20)
    return float((expected - observed).sum() / np.sqrt(unit * both.sum()))
