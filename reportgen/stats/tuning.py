"""What a search's scores say about its parameters. Higher scores are better."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import fdtrc

GRID_LEVELS = 8  # a parameter with more values than this is treated as continuous
MOST_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Parameter:
    codes: np.ndarray  # per trial, into `levels`
    levels: list[object]  # numbers first, ascending
    numbers: np.ndarray  # per trial; NaN where the value is no number

    @cached_property
    def tried(self) -> np.ndarray:
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    @property
    def is_continuous(self) -> bool:
        return len(self.tried) > GRID_LEVELS

    @cached_property
    def is_logarithmic(self) -> bool:
        """Whether the values tried lie more evenly on a log scale."""
        tried = self.tried
        if len(tried) < 3 or tried[0] <= 0 or tried[-1] < 10 * tried[0]:
            return False
        middle = float(np.median(tried))
        return abs(math.log(middle / tried[0]) / math.log(tried[-1] / tried[0]) - 0.5) < abs(
            (middle - tried[0]) / (tried[-1] - tried[0]) - 0.5
        )

    @cached_property
    def position(self) -> np.ndarray:
        """From 0 at the lowest number tried to 1 at the highest."""
        scaled = np.log(self.numbers) if self.is_logarithmic else self.numbers
        return (scaled - np.nanmin(scaled)) / (np.nanmax(scaled) - np.nanmin(scaled))

    @cached_property
    def basis(self) -> np.ndarray:
        """A column per level, or a cubic in a continuous parameter."""
        if self.is_continuous:
            centred = np.nan_to_num(2 * self.position - 1)
            unset = np.isnan(self.numbers)
            return np.column_stack([centred, centred**2, centred**3, *([unset] if unset.any() else [])])
        commonest = np.argsort(-np.bincount(self.codes), kind="stable")[1:MOST_LEVELS]
        return (self.codes[:, None] == commonest).astype(float)


@dataclass(frozen=True)
class Effect:
    share: float  # of the variance in the trials' ranks that no other parameter explains
    p_value: float


class AdditiveFit:
    """Least squares on a constant and each named basis. One decomposition answers for every parameter."""

    def __init__(self, bases: Mapping[str, np.ndarray], target: np.ndarray) -> None:
        self._bases = bases
        ends = np.cumsum([1, *(basis.shape[1] for basis in bases.values())])
        self._columns = dict(zip(bases, map(slice, ends[:-1], ends[1:]), strict=True))
        design = np.column_stack([np.ones(len(target)), *bases.values()])
        left, singular, right = np.linalg.svd(design, full_matrices=False)
        rank = int((singular > singular[0] * max(design.shape) * np.finfo(float).eps).sum())
        self._singular, self._right = singular[:rank], right[:rank]
        self._coordinates = left[:, :rank].T @ target
        self._weights = self._right.T @ (self._coordinates / self._singular)
        self.residuals = target - left[:, :rank] @ self._coordinates
        self.misfit, self.df = float(self.residuals @ self.residuals), len(target) - rank

    def part(self, name: str) -> np.ndarray:
        """What this basis adds to each fitted value."""
        return self._bases[name] @ self._weights[self._columns[name]]

    def lost_without(self, name: str) -> tuple[float, int]:
        """The rise in the misfit if this basis were left out, and the degrees of freedom that would be freed."""
        own = self._right[:, self._columns[name]]
        # Of its combinations, those that lie wholly in the design's row space are the ones no other basis can imitate.
        lengths, combinations = np.linalg.eigh(own.T @ own)
        unique = own @ combinations[:, lengths > 1 - 1e-9] / self._singular[:, None]
        projected = np.linalg.qr(unique)[0].T @ self._coordinates
        return float(projected @ projected), unique.shape[1]


def parameter_of(values: Sequence[object]) -> Parameter:
    numbers = np.array([value if type(value) in (int, float) else np.nan for value in values], dtype=float)
    keys = [(1, 0.0, repr(value)) if math.isnan(n) else (0, n, "") for value, n in zip(values, numbers, strict=True)]
    levels = dict(sorted(dict(zip(keys, values, strict=True)).items(), key=lambda pair: pair[0]))
    code_of = {key: code for code, key in enumerate(levels)}
    return Parameter(np.array([code_of[key] for key in keys]), list(levels.values()), numbers)


def effects(parameters: Mapping[str, Parameter], scores: np.ndarray) -> dict[str, Effect]:
    """From an additive model of the ranks, which a diverged trial cannot dominate. Empty with too few trials."""
    ranks = pd.Series(scores).rank().to_numpy()
    fit = AdditiveFit({name: parameter.basis for name, parameter in parameters.items()}, ranks)
    total = float(((ranks - ranks.mean()) ** 2).sum())
    if fit.df < 3 or total < 1e-9:
        return {}
    noise = max(fit.misfit / fit.df, 1e-12 * total / (len(ranks) - 1))
    found = {}
    for name in parameters:
        explained, spent = fit.lost_without(name)
        p_value = float(fdtrc(spent, fit.df, explained / spent / noise)) if spent else 1.0
        found[name] = Effect(max(explained - spent * noise, 0.0) / total, p_value)
    return found
