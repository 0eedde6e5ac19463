"""What twice the training data would add to a score, from a power law through its learning curve."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Spread

# In score = a − b·size^−exponent. Those below zero fit a curve that has not begun to flatten.
EXPONENTS = np.linspace(-0.975, 4.975, 120)


@dataclass(frozen=True, eq=False)
class BySize:
    sizes: np.ndarray
    means: np.ndarray
    errors: np.ndarray  # the standard error of each mean; NaN with one fold
    folds: np.ndarray
    variance: float  # of one fold's score, without what that fold's rows add at every size
    df: int


@dataclass(frozen=True)
class Doubling:
    gain: Estimate
    z: float  # of the rise over the sizes measured


def by_size(sizes: np.ndarray, scores: np.ndarray) -> BySize:
    frame = pd.DataFrame({"size": sizes, "score": scores})
    frame["fold"] = frame.groupby("size").cumcount()
    grid = frame[np.isfinite(scores)].pivot(index="size", columns="fold", values="score")
    residuals = grid.sub(grid.mean(axis=1), axis=0).to_numpy()
    folds = grid.count(axis=1).to_numpy()
    df = int((folds - 1).sum())
    if len(grid) > 1 and not np.isnan(residuals).any():
        residuals, df = residuals - residuals.mean(axis=0), df - (folds[0] - 1)
    variance = float(np.nansum(residuals**2)) / max(df, 1)
    return BySize(grid.index.to_numpy(), grid.mean(axis=1).to_numpy(), grid.sem(axis=1).to_numpy(), folds, variance, df)


def doubling(curve: BySize) -> Doubling | None:
    """Higher scores are better. The interval spans every exponent that fits; None with too few points for one."""
    # The smallest sizes, where a model has hardly started to learn, say little about the largest.
    used = max(5, int((curve.sizes >= curve.sizes[-1] / 16).sum()))
    share, means = curve.sizes[-used:] / curve.sizes[-1], curve.means[-used:]
    if len(means) < 3 or len(means) - 3 + curve.df < 1:
        return None
    weight = curve.folds[-used:] * np.sqrt(share / share.mean())
    # Scaled so that the coefficient is the slope per e-fold of data at the largest size.
    shapes = (1 - share ** -EXPONENTS[:, None]) / EXPONENTS[:, None]
    shapes -= np.average(shapes, axis=1, weights=weight)[:, None]
    centred = means - np.average(means, weights=weight)
    leverage = shapes**2 @ weight
    slopes = shapes @ (weight * centred) / leverage
    misfit = (centred - slopes[:, None] * shapes) ** 2 @ weight
    best = int(np.argmin(misfit))
    df = len(means) - 3 + curve.df
    variance = max((misfit[best] + curve.variance * curve.df) / df, misfit[best] / max(len(means) - 3, 1), 1e-24)
    slack = misfit[best] + stdtrit(df, 0.975) ** 2 * variance - misfit
    fits = slack >= 0
    half = np.sqrt(slack[fits] / leverage[fits])
    # No curve is extended faster than a logarithm grows.
    onward = np.maximum(EXPONENTS, 1e-6)
    reach = (1 - 2.0**-onward) / onward
    low, high = (((slopes[fits] + sign * half) * reach[fits]) for sign in (-1, 1))
    gain = Estimate(float(slopes[best] * reach[best]), float(low.min()), float(high.max()))
    return Doubling(gain, Spread(math.sqrt(variance / leverage[best]), df, df).z(float(slopes[best])))
