"""Cuts the training split for refits without separating a group or training on the future."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.refits import FOLDS


@dataclass(frozen=True, eq=False)
class Folds:
    """All results are positions into the arrays given here."""

    unit: np.ndarray  # per row, its group or its own number, counted from 0
    label: np.ndarray | None  # classes, to spread evenly
    time: np.ndarray | None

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
        if self.time is None:
            fold = np.argsort(self._dealt(np.arange(len(self.unit)), seed=0, by_class=True))[self.unit] % FOLDS
            return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in range(FOLDS)]
        # The later half is held out piece by piece, so that even the first fold has much to train on.
        edges = [*np.nanquantile(self.time, np.linspace(0.5, 1, FOLDS + 1)[:-1]), np.inf]
        pairs = []
        for fold in range(FOLDS):
            earlier = self.time < edges[fold]
            held = ~earlier & (self.time < edges[fold + 1])
            if np.isin(self.unit[held], self.unit[earlier]).mean() > 0.5 if held.any() else False:
                # Groups that span the whole period: hold out one part of them at a time.
                held &= self.unit % FOLDS == fold
            pairs.append((np.flatnonzero(earlier & ~np.isin(self.unit, self.unit[held])), np.flatnonzero(held)))
        return [(train, held) for train, held in pairs if len(train) and len(held)]

    def subset(self, rows: np.ndarray, size: int, seed: int) -> np.ndarray:
        """About `size` of the rows: the latest, or whole groups. Smaller subsets lie within larger ones."""
        if self.time is not None:
            return np.sort(rows[np.argsort(-self.time[rows], kind="stable")[:size]])
        units = self._dealt(rows, seed, by_class=False)
        enough = np.searchsorted(np.bincount(self.unit[rows])[units].cumsum(), size) + 1
        return rows[np.isin(self.unit[rows], units[:enough])]

    def bootstrap(self, rows: np.ndarray, seed: int) -> np.ndarray:
        units, place = np.unique(self.unit[rows], return_inverse=True)
        draws = np.random.default_rng(seed).integers(len(units), size=len(units))
        return np.repeat(rows, np.bincount(draws, minlength=len(units))[place])

    def _dealt(self, rows: np.ndarray, seed: int, by_class: bool) -> np.ndarray:
        """The rows' units in random order: class after class, or with the classes evenly mixed."""
        units, first = np.unique(self.unit[rows], return_index=True)
        shuffled = np.random.default_rng(seed).permutation(len(units))
        classes = pd.Series(np.zeros(len(units)) if self.label is None else self.label[rows][first][shuffled])
        progress = classes.groupby(classes).cumcount() / classes.groupby(classes).transform("size")
        return units[shuffled][np.argsort((classes if by_class else progress).to_numpy(), kind="stable")]
