"""What a search's scores say about its parameters. Higher scores are better."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from reportgen.stats.intervals import Spread

GRID_LEVELS = 8  # a parameter with more values than this is treated as continuous
MOST_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Parameter:
    codes: np.ndarray  # per trial, into `levels`
    levels: list[object]  # numbers first, ascending
    numbers: np.ndarray  # per trial; NaN where the value is no number

    @property
    def tried(self) -> np.ndarray:
        return np.unique(self.numbers[~np.isnan(self.numbers)])

    @property
    def is_continuous(self) -> bool:
        return len(self.tried) > GRID_LEVELS

    @property
    def is_logarithmic(self) -> bool:
        """Whether the values tried lie more evenly on a log scale."""
        tried = self.tried
        if len(tried) < 3 or tried[0] <= 0 or tried[-1] < 10 * tried[0]:
            return False
        middle = float(np.median(tried))
        return abs(math.log(middle / tried[0]) / math.log(tried[-1] / tried[0]) - 0.5) < abs(
            (middle - tried[0]) / (tried[-1] - tried[0]) - 0.5
        )

    @property
    def position(self) -> np.ndarray:
        """From 0 at the lowest number tried to 1 at the highest."""
        scaled = np.log(self.numbers) if self.is_logarithmic else self.numbers
        return (scaled - np.nanmin(scaled)) / (np.nanmax(scaled) - np.nanmin(scaled))


@dataclass(frozen=True)
class Effect:
    share: float  # of the variance in the trials' ranks that no other parameter explains
    p_value: float


@dataclass(frozen=True)
class Rise:
    """The score gained over the last stretch before an edge."""

    gain: float
    z: float
    start: float  # the parameter's value where that stretch starts


def parameter_of(values: Sequence[object]) -> Parameter:
    numbers = np.array([value if type(value) in (int, float) else np.nan for value in values], dtype=float)
    keys = [(1, 0.0, repr(value)) if math.isnan(n) else (0, n, "") for value, n in zip(values, numbers, strict=True)]
    levels = dict(sorted(dict(zip(keys, values, strict=True)).items(), key=lambda pair: pair[0]))
    code_of = {key: code for code, key in enumerate(levels)}
    return Parameter(np.array([code_of[key] for key in keys]), list(levels.values()), numbers)


def effects(parameters: Mapping[str, Parameter], scores: np.ndarray) -> dict[str, Effect]:
    """From an additive model of the ranks, which a diverged trial cannot dominate. Empty with too few trials."""
    ranks = pd.Series(scores).rank().to_numpy()
    bases = {name: _basis(parameter) for name, parameter in parameters.items()}
    total, total_df = _misfit([], ranks)
    left, df = _misfit(list(bases.values()), ranks)
    if df < 3 or total < 1e-9:
        return {}
    found = {}
    for name in bases:
        without, more_df = _misfit([basis for other, basis in bases.items() if other != name], ranks)
        noise, spent = max(left / df, 1e-12 * total / total_df), more_df - df
        explained = max(without - left, 0.0)
        p_value = float(fdtrc(spent, df, explained / spent / noise)) if spent else 1.0
        found[name] = Effect(max(explained - spent * noise, 0.0) / total, p_value)
    return found


def trial_noise(fold_scores: np.ndarray | None, errors: np.ndarray | None, scores: np.ndarray) -> Spread | None:
    """The noise in a good trial's score; where folds are given, without what a fold adds to every trial."""
    good = np.argsort(-scores, kind="stable")[: max(3, len(scores) // 2)]
    if fold_scores is not None and np.isfinite(folds := fold_scores[good]).all():
        residuals = folds - folds.mean(axis=0) - folds.mean(axis=1)[:, None] + folds.mean()
        df = (folds.shape[0] - 1) * (folds.shape[1] - 1)
        return Spread(math.sqrt(float((residuals**2).sum()) / df / folds.shape[1]) + 1e-12, df, df)
    if errors is not None and np.isfinite(errors[good]).all():
        return Spread(math.sqrt(float((errors[good] ** 2).mean())) + 1e-12, 4 * len(good), 4 * len(good))
    return None


def rise_at_edge(
    name: str, parameters: Mapping[str, Parameter], scores: np.ndarray, upper: bool, noise: Spread | None
) -> Rise | None:
    """None unless the best trial lies at this edge of the range."""
    parameter = parameters[name]
    if len(parameter.tried) < 3:
        return None
    position = parameter.position if upper else 1 - parameter.position
    if not position[np.argmax(scores)] >= (0.8 if parameter.is_continuous else 1):
        return None
    others = [other for key, other in parameters.items() if key != name]
    if parameter.is_continuous:
        return _rise_along_range(parameter, others, position, _without_disasters(scores))
    steps = parameter.tried if upper else parameter.tried[::-1]
    profile = [float(scores[parameter.numbers == step].max()) for step in steps[-3:]]
    if profile[1] < profile[0]:
        return None
    gain = profile[2] - profile[1]
    noise = noise or _scatter(parameter, others, _without_disasters(scores))
    return Rise(gain, noise.z(gain / math.sqrt(2)), float(steps[-2]))


def _rise_along_range(
    parameter: Parameter, others: list[Parameter], position: np.ndarray, scores: np.ndarray
) -> Rise | None:
    """The gain over the last quarter of the range, if a parabola through the outer half has not levelled off."""
    rows = np.flatnonzero(position >= 0.5)
    if len(np.unique(position[rows])) < 5:
        return None
    bases = [_basis(other) for other in others]
    if bases:
        design = np.column_stack([*bases, _basis(parameter), np.ones(len(scores))])
        weights = np.linalg.lstsq(design, scores)[0]
        scores = scores - np.column_stack(bases) @ weights[: sum(basis.shape[1] for basis in bases)]
    x, y = position[rows] - 1, scores[rows]
    df = len(rows) - 3 - math.ceil(sum(basis.shape[1] for basis in bases) * len(rows) / len(scores))
    if df < 2:
        return None
    parabola = np.polyfit(x, y, 2)
    error = math.sqrt(float(((y - np.polyval(parabola, x)) ** 2).sum()) / df) + 1e-12
    slope, at_edge = float(np.polyfit(x, y, 1)[0]), float(parabola[1])
    edge_error = error * math.sqrt(np.linalg.inv(np.vander(x, 3).T @ np.vander(x, 3))[1, 1])
    if at_edge - edge_error < 0.25 * slope:
        return None
    start = parameter.numbers[np.nanargmin(np.abs(position - 0.75))]
    z = Spread(error / math.sqrt(float(x.var()) * len(x)), df, df).z(slope)
    return Rise(min(slope, at_edge) / 4, z, float(start))


def _scatter(parameter: Parameter, others: list[Parameter], scores: np.ndarray) -> Spread:
    """Without folds, noise is what a smooth additive model leaves over. A repeated trial counts once."""
    settings = np.column_stack([each.codes for each in (parameter, *others)])
    rows = np.unique(settings, axis=0, return_index=True)[1]
    own = _basis(parameter)
    if not others:  # a level each would leave nothing over
        own = np.vander(parameter.codes.astype(float), 3)
    left, df = _misfit([basis[rows] for basis in (own, *map(_basis, others))], scores[rows])
    return Spread(math.sqrt(left / df) + 1e-12 if df else 0.0, max(df, 1), max(df, 1))


def _without_disasters(scores: np.ndarray) -> np.ndarray:
    middle = float(np.median(scores))
    return np.maximum(scores, middle - 3 * (scores.max() - middle))


def _basis(parameter: Parameter) -> np.ndarray:
    """A column per level, or a cubic in a continuous parameter."""
    if parameter.is_continuous:
        centred = np.nan_to_num(2 * parameter.position - 1)
        unset = np.isnan(parameter.numbers)
        return np.column_stack([centred, centred**2, centred**3, *([unset] if unset.any() else [])])
    commonest = np.argsort(-np.bincount(parameter.codes), kind="stable")[1:MOST_LEVELS]
    return (parameter.codes[:, None] == commonest).astype(float)


def _misfit(bases: list[np.ndarray], target: np.ndarray) -> tuple[float, int]:
    """The residual sum of squares, and its degrees of freedom."""
    design = np.column_stack([np.ones(len(target)), *bases])
    weights, _, rank, _ = np.linalg.lstsq(design, target)
    return float(((target - design @ weights) ** 2).sum()), len(target) - int(rank)
