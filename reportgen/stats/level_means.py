"""A mean for each level of a column, and how far apart the levels are."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Z95, Clusters, Spread, positive_interval, wilson
from reportgen.stats.shares import share_z
from reportgen.stats.sweep import ratio

FEWEST_GROUPS = 10  # with fewer in a level, their scatter says too little, and each counts as one row

Scale = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class LevelMeans:
    codes: np.ndarray  # of the levels that occur
    rows: np.ndarray
    total: np.ndarray  # of their weights
    mean: np.ndarray
    deviation: np.ndarray
    draws: np.ndarray  # how many independent, equally weighted rows would pin the mean down as well
    is_rate: bool  # a mean of yes and no

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, chosen: np.ndarray) -> LevelMeans:
        arrays = (self.codes, self.rows, self.total, self.mean, self.deviation, self.draws)
        codes, rows, total, mean, deviation, draws = (array[chosen] for array in arrays)
        return LevelMeans(codes, rows, total, mean, deviation, draws, self.is_rate)

    def estimate(self, place: int, z: float = Z95) -> Estimate:
        mean, draws = float(self.mean[place]), float(self.draws[place])
        if self.is_rate:
            return wilson(mean, draws, z)
        df = max(draws - 1, 1.0)
        return positive_interval(mean, Spread(float(self.deviation[place]) / df**0.5, df, df))

    def z(self) -> np.ndarray:
        """Levels × levels: how clearly the row's mean is above the column's."""
        if self.is_rate:
            return share_z(self.mean, self.draws, self.mean[:, None], self.draws[:, None])  # type: ignore[arg-type]
        variance = self.deviation**2 / np.maximum(self.draws - 1, 1)
        return ratio(self.mean[:, None] - self.mean, np.sqrt(variance[:, None] + variance))

    def gap(self) -> Estimate:
        """The highest rate minus the lowest."""
        value = float(np.ptp(self.mean))
        low, high = self._widest(self.mean, lambda bound: bound)
        return Estimate(value, min(low, value), min(high, 1.0))

    def ratio(self) -> Estimate:
        """The lowest rate over the highest."""
        value, floor = float(self.mean.min() / self.mean.max()), 0.5 / self.draws
        least, most = self._widest(np.log(np.maximum(self.mean, floor)), lambda bound: np.log(np.maximum(bound, 1e-12)))
        return Estimate(value, min(float(np.exp(-most)), value), max(float(np.exp(-least)), value))

    def _widest(self, centre: np.ndarray, scale: Scale) -> tuple[float, float]:
        """Bounds on the largest difference of two levels, from their own intervals (Zou's MOVER).

        The widest of many gaps is wide by chance, so the lower bound allows for the number of pairs.
        """

        def reaches(z: float) -> tuple[np.ndarray, np.ndarray]:
            estimates = [self.estimate(place, z) for place in range(len(self))]
            low, high = scale(np.array([(each.low, each.high) for each in estimates])).T
            return centre - low, high - centre

        gaps, is_pair = centre[:, None] - centre, ~np.eye(len(self), dtype=bool)
        down, up = reaches(float(-ndtri(0.05 / np.count_nonzero(is_pair))))
        least = (gaps - np.hypot(down[:, None], up))[is_pair].max()
        down, up = reaches(Z95)
        return max(float(least), 0.0), float((gaps + np.hypot(up[:, None], down))[is_pair].max())


def level_means(level: np.ndarray, values: np.ndarray, clusters: Clusters, among: np.ndarray) -> LevelMeans:
    """Of the rows `among`. Boolean values give rates; others must not be negative."""
    among = among & (clusters.weight > 0)
    codes, place, rows = np.unique(level[among], return_inverse=True, return_counts=True)
    weight, counted = clusters.weight[among], values[among].astype(float)

    def sums(addends: np.ndarray) -> np.ndarray:
        return np.bincount(place, addends, len(codes))

    total = sums(weight)
    mean = sums(weight * counted) / total
    residual = counted - mean[place]
    variance, draws = sums(weight * residual**2) / total, total**2 / sums(weight**2)
    if clusters.count < len(level):
        cells, cell = np.unique(place * clusters.count + clusters.codes[among], return_inverse=True)
        of_cell = cells // clusters.count
        groups = np.bincount(of_cell, minlength=len(codes))
        scatter = np.bincount(of_cell, np.bincount(cell, weight * residual) ** 2, len(codes))
        implied = ratio(variance * total**2, scatter) * (groups - 1) / groups
        draws = np.minimum(draws, np.where(implied > 0, np.maximum(implied, 1), groups))
        draws = np.where(groups < FEWEST_GROUPS, np.minimum(draws, groups), draws)
    return LevelMeans(codes, rows, total, mean, np.sqrt(variance), draws, values.dtype == bool)
