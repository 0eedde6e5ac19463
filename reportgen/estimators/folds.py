"""Cuts the training split for refits without separating a group or training on the future."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from reportgen.core.errors import InputError
from reportgen.core.refits import FOLDS
from reportgen.tasks.scored import Scored

MOST_BUNDLES = 500  # scikit-learn places groups one by one, so many are bundled first


@dataclass(frozen=True, eq=False)
class Folds:
    """All results are positions into the arrays given here."""

    unit: np.ndarray  # per row, its group or its own number, counted from 0
    label: np.ndarray | None  # classes, to spread evenly
    time: np.ndarray | None

    @classmethod
    def of(cls, rows: Scored, time: np.ndarray | None) -> Folds:
        """Units are numbered in a random order that does not depend on the order of the rows."""
        order, unit = rows.drawn(len(rows)), np.empty(len(rows), dtype=np.intp)
        unit[order] = pd.factorize(rows.clusters.codes[order])[0]
        return cls(unit, rows.label if rows.task.has_classes else None, None if time is None else time[rows.rows])

    def __post_init__(self) -> None:
        if self.unit.max(initial=0) + 1 < FOLDS or not self.pairs:
            raise InputError(
                f"refit=True needs at least {FOLDS} training rows or groups, and with a time column some that come "
                "later than others. Supply more, or leave refit out."
            )

    @property
    def grouped(self) -> bool:
        return int(self.unit.max()) + 1 < len(self.unit)

    def describe(self) -> str:
        rules = ["training only on earlier rows"] * (self.time is not None) + ["keeping groups whole"] * self.grouped
        return f"{len(self.pairs)} folds of the training split" + (", " + " and ".join(rules) if rules else "")

    @cached_property
    def pairs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each fold's training rows and held-out rows."""
        pairs = self._at_random() if self.time is None else self._by_time(self.time)
        return [(train, held) for train, held in pairs if len(train) and len(held)]

    def _at_random(self) -> list[tuple[np.ndarray, np.ndarray]]:
        label = self.label
        if label is None or np.bincount(label).max() < FOLDS:
            label = np.zeros(len(self.unit))
        with warnings.catch_warnings(action="ignore"):  # of classes too rare to reach every fold
            return list(StratifiedGroupKFold(FOLDS).split(label, label, self.unit % MOST_BUNDLES))

    def _by_time(self, time: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        # The later half is held out piece by piece, so that even the first fold has much to train on.
        edges = [*np.nanquantile(time, np.linspace(0.5, 1, FOLDS + 1)[:-1]), np.inf]
        pairs = []
        for fold in range(FOLDS):
            earlier = time < edges[fold]
            held = ~earlier & (time < edges[fold + 1])
            if np.isin(self.unit[held], self.unit[earlier]).mean() > 0.5 if held.any() else False:
                # Groups that span the whole period: hold out one part of them at a time.
                held &= self.unit % FOLDS == fold
            pairs.append((np.flatnonzero(earlier & ~np.isin(self.unit, self.unit[held])), np.flatnonzero(held)))
        return pairs

    def subset(self, rows: np.ndarray, size: int, seed: int) -> np.ndarray:
        """About `size` of the rows: the latest, or whole groups. Smaller subsets lie within larger ones."""
        if self.time is not None:
            return np.sort(rows[np.lexsort((self.unit[rows], -self.time[rows]))[:size]])
        units = self._dealt(rows, seed)
        enough = np.searchsorted(np.bincount(self.unit[rows])[units].cumsum(), size) + 1
        return rows[np.isin(self.unit[rows], units[:enough])]

    def bootstrap(self, rows: np.ndarray, seed: int) -> np.ndarray:
        units, place = np.unique(self.unit[rows], return_inverse=True)
        draws = np.random.default_rng(seed).integers(len(units), size=len(units))
        return np.repeat(rows, np.bincount(draws, minlength=len(units))[place])

    def _dealt(self, rows: np.ndarray, seed: int) -> np.ndarray:
        """The rows' units in random order, with the classes evenly mixed."""
        label = np.zeros(len(rows)) if self.label is None else self.label[rows]
        highest = pd.Series(label).groupby(self.unit[rows]).max()
        units = highest.index.to_numpy()
        shuffled = np.random.default_rng(seed).permutation(len(units))
        classes = pd.Series(highest.to_numpy()[shuffled])
        progress = classes.groupby(classes).cumcount() / classes.groupby(classes).transform("size")
        return units[shuffled][np.argsort(progress.to_numpy(), kind="stable")]
