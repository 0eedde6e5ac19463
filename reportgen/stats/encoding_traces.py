"""Whether a column's values were computed from the labels of the rows that hold them, and of which of those rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr, expit, fdtr, logit

FEWEST_LEVELS, FEWEST_SINGLE_ROWS, MOST_BETS = 4, 5, 60
# A column fits the labels that made it this much better than it fits part of them; an honest one fits both alike.
CLOSER = 0.3
FEW_ASTRAY = 0.1  # of the levels; weight of evidence is regularised in a way that puts a few on the wrong side
FEWEST_OFF_GRID = 15  # distinct values; fewer can sum to a round number by luck, however they are spaced
ROUNDING = 1e-7  # of a mean, in deviations of the label


@dataclass(frozen=True, eq=False)
class Levels:
    """Per distinct value of a column, in rising order: how many rows hold it, and the sum of their labels."""

    value: np.ndarray
    rows: np.ndarray
    total: np.ndarray

    def take(self, chosen: np.ndarray) -> Levels:
        return Levels(self.value[chosen], self.rows[chosen], self.total[chosen])


def chance_of_fit(whole: Levels, part: Levels) -> float:
    """How often an honest column would fit the mean labels of all the rows so much better than those of a part."""
    shared = (part.rows > 0) & (part.rows < whole.rows)
    if np.count_nonzero(shared) < FEWEST_LEVELS:
        return 1.0
    prior, prior_of_part = (float(each.total.sum() / each.rows.sum()) for each in (whole, part))
    by_fractions = _chance_of_fractions(whole.take(whole.rows > 0), prior)
    whole, part = whole.take(shared), part.take(shared)
    # However it is smoothed, an encoding puts each level on the side of the overall mean that its own mean is on.
    astray, astray_in_part = _astray(whole, prior), _astray(part, prior_of_part)
    if astray > astray_in_part:
        return 1.0
    by_sides = float(bdtr(astray, astray + astray_in_part, 0.5)) if astray < CLOSER * astray_in_part else 1.0
    chances = [_chance_of_curve(whole, part, prior, CLOSER), by_sides, by_fractions]
    if _are_counts(whole):
        # Small categories share values, which hides their sizes. Counts without a common divisor are one category's.
        single = (np.gcd(whole.rows.astype(int), whole.total.astype(int)) == 1) & (whole.rows >= FEWEST_SINGLE_ROWS)
        if np.count_nonzero(single) >= FEWEST_LEVELS:
            chances.append(_chance_of_curve(whole.take(single), part.take(single), prior, CLOSER / 2))
    return min(chances)


def _are_counts(levels: Levels) -> bool:
    return not ((levels.total % 1).any() or (levels.total > levels.rows).any() or (levels.total < 0).any())


def _chance_of_curve(whole: Levels, part: Levels, prior: float, closer: float) -> float:
    # Small levels have equal means by luck, and a flat line through them proves nothing.
    chance, distinct = 1.0, len(np.unique(whole.total / whole.rows))
    spread, spread_of_part = (float(each.rows @ (each.total / each.rows - prior) ** 2) for each in (whole, part))
    for terms, terms_of_part in zip(_curves(whole, prior), _curves(part, prior), strict=True):
        if (free := distinct - terms.shape[1]) < 2:
            continue
        misfit, misfit_of_part = _misfit(terms, whole), _misfit(terms_of_part, part)
        # Rows that an encoder never saw pull every mean inwards, and the misfit with it. That is no closer fit.
        misfit *= max(spread_of_part / (spread or 1.0), 1)
        if misfit < closer * misfit_of_part and misfit_of_part > ROUNDING * spread_of_part:
            chance = min(chance, float(fdtr(free, free, misfit / misfit_of_part)))
    return chance


def _curves(levels: Levels, prior: float) -> list[np.ndarray]:
    """Plain encoding makes the mean a line in the value, smoothing adds terms in 1 / rows, and log-odds bend it."""
    value, one = (levels.value - levels.value.mean()) / levels.value.std(), np.ones(len(levels.value))
    curves = [[one, value], [one, value, value / levels.rows, 1 / levels.rows], [one, value, value**2, value**3]]
    if 0 < prior < 1:
        rate = expit(levels.value + logit(prior))
        curves += [[one, rate, rate / levels.rows, 1 / levels.rows], [one, expit(logit(prior) - levels.value)]]
    return [np.column_stack(terms) for terms in curves]


def _misfit(terms: np.ndarray, levels: Levels) -> float:
    root = np.sqrt(levels.rows)
    terms, means = terms * root[:, None], levels.total / root
    return float(((means - terms @ np.linalg.lstsq(terms, means, rcond=None)[0]) ** 2).sum())


def _chance_of_fractions(whole: Levels, prior: float) -> float:
    """Small categories with the same counts of a class share a value, whose rate is then exactly a simple fraction.

    Each level bets on a common divisor of its two counts. An honest column seldom multiplies the stake by much.
    """
    if not _are_counts(whole) or _astray(whole, prior) > FEW_ASTRAY * len(whole.rows):
        return 1.0
    mixed = np.flatnonzero((whole.total > 0) & (whole.total < whole.rows))
    log_stake = 0.0
    for level in mixed[np.argsort(-whole.rows[mixed], kind="stable")[:MOST_BETS]]:
        rows, total = int(whole.rows[level]), int(whole.total[level])
        totals = np.arange(1, rows)
        odds = np.exp(-((totals - total) ** 2) / (2 * total * (1 - total / rows)))
        fair_price = np.average(np.gcd(rows, totals), weights=odds)
        log_stake += np.log(0.3 + 0.7 * np.gcd(rows, total) / fair_price)
    return float(np.exp(-max(log_stake, 0.0)))


def _astray(levels: Levels, prior: float) -> int:
    """The fewest levels on the wrong side of one cut, whichever way the values run."""
    excess = levels.total / levels.rows - prior
    above, below = (np.r_[0, np.cumsum(side)] for side in (excess > 0, excess < 0))
    return int(min((above + below[-1] - below).min(), (below + above[-1] - above).min()))


def chance_of_equal_means(values: np.ndarray, label: np.ndarray) -> float:
    """How often an honest estimate of the label would have so nearly its mean.

    Leaving one out keeps the mean exactly, as do least squares and logistic regression on their own rows. Encoders
    give the overall mean to a level of one row, so those rows are left out too.
    """
    chances = []
    for kept in (slice(None), np.abs(values - label.mean()) > ROUNDING * label.std()):
        gaps = values[kept] - label[kept]
        if len(gaps) > 1 and (spread := float(gaps.std() * np.sqrt(len(gaps)))):
            chances.append(max(abs(float(gaps.sum())), _grid_step(values[kept])) / spread)
    return min([1.0, *chances])


def _grid_step(values: np.ndarray) -> float:
    """On a grid, such as a forest's votes, sums are equal by luck. Zero where there is none."""
    steps = np.diff(np.sort(pd.unique(values.round(9))))
    step = float(steps.min(initial=np.inf))
    return step if len(steps) < FEWEST_OFF_GRID or np.allclose(steps / step, (steps / step).round(), atol=0.01) else 0.0


def share_of_medians(values: np.ndarray, label: np.ndarray) -> float:
    """The share of the column's repeated values that are the median label of their rows."""
    levels = pd.Series(label).groupby(values).agg(["median", "size"]).query("size > 2")
    matches = np.abs(levels["median"] - levels.index) < 1e-3 * label.std()
    return float(matches.mean()) if len(levels) >= 3 * FEWEST_LEVELS else np.nan


def slope_within(levels: np.ndarray, values: np.ndarray, label: np.ndarray) -> tuple[float, int]:
    """The correlation of a column and the label within levels, and its degrees of freedom.

    It is near -1 where each row holds the mean of the others of its level.
    """
    codes = pd.factorize(levels, use_na_sentinel=False)[0]
    rows = np.bincount(codes)
    first, second = (each - (np.bincount(codes, each) / rows)[codes] for each in (values, label))
    # Levels of any size count alike, though leaving a row out of a large one moves its mean less.
    sizes = [np.sqrt(np.bincount(codes, each**2)) for each in (first, second)]
    varied = (sizes[0] > ROUNDING * values.std()) & (sizes[1] > ROUNDING * label.std())
    if not varied.any():
        return 0.0, 0
    each = np.bincount(codes, first * second)[varied] / (sizes[0] * sizes[1])[varied]
    return float(np.average(each, weights=rows[varied] - 1)), int((rows[varied] - 1).sum())
