"""How differently a binary model treats the levels of the protected columns, as metrics."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Spread
from reportgen.stats.level_means import LevelMeans, level_means
from reportgen.tasks.formulas import Linearised, Undefined
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored

# With fewer, one row moves a level's rate by over 3 or 10 points, and a tiny level would decide every ratio.
FEWEST_ROWS, FEWEST_OF_A_CLASS = 30, 10


@dataclass(frozen=True)
class _Extremes(Linearised):
    estimate: Callable[[], Estimate] = field(kw_only=True)


def compared(means: LevelMeans, fewest: int) -> LevelMeans:
    """Without the small levels, and the rows whose level is missing."""
    return means.take((means.rows >= fewest) & (means.codes >= 0))


def _rates(rows: Scored, among: np.ndarray, fewest: int, noun: str) -> list[tuple[np.ndarray, LevelMeans]]:
    """Per column that has two levels to compare: the rows' levels, and the share of each that is called positive."""
    assert rows.protected is not None
    called = rows.prediction == 1
    rates = [(level, compared(level_means(level, called, rows.clusters, among), fewest)) for level in rows.protected.T]
    if not (usable := [(level, means) for level, means in rates if len(means) > 1]):
        raise Undefined(f"no protected column has two levels with {fewest} {noun} each")
    return usable


def _slope(rows: Scored, level: np.ndarray, means: LevelMeans, place: np.intp) -> np.ndarray:
    return (level == means.codes[place]) * (rows.prediction - means.mean[place]) / means.total[place]


def selection_ratio(rows: Scored) -> Linearised:
    rates = [each for each in _rates(rows, np.ones(len(rows), bool), FEWEST_ROWS, "rows") if each[1].mean.any()]
    if not rates:
        raise Undefined("no row is predicted positive")
    level, means = min(rates, key=lambda each: each[1].mean.min() / each[1].mean.max())
    value = float(means.mean.min() / means.mean.max())

    def slope() -> np.ndarray:
        lowest, highest = (_slope(rows, level, means, place) for place in (means.mean.argmin(), means.mean.argmax()))
        return (lowest - value * highest) / means.mean.max()

    return _Extremes(value, slope, estimate=means.ratio)


def tpr_gap(rows: Scored) -> Linearised:
    positive = rows.label == 1
    level, means = max(_rates(rows, positive, FEWEST_OF_A_CLASS, "positives"), key=lambda each: np.ptp(each[1].mean))

    def slope() -> np.ndarray:
        lowest, highest = (_slope(rows, level, means, place) for place in (means.mean.argmin(), means.mean.argmax()))
        return positive * (highest - lowest)

    return _Extremes(float(np.ptp(means.mean)), slope, estimate=means.gap)


def _interval(figure: Linearised, spread: Spread) -> Estimate:
    assert isinstance(figure, _Extremes)
    return figure.estimate()


def _has_protected(rows: Scored) -> bool:
    return rows.protected is not None


SELECTION_RATIO = Metric(
    "selection_ratio", "selection ratio", selection_ratio, needs=_has_protected, interval=_interval, shows_skill=False
)
TPR_GAP = Metric(
    "tpr_gap",
    "gap in true positive rate",
    tpr_gap,
    higher_is_better=False,
    needs=_has_protected,
    interval=_interval,
    shows_skill=False,
)
