"""Each protected level's rates, and the widest gap between two levels that is both large and clear."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.record import Record, inline
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.intervals import critical_z, p_of
from reportgen.stats.level_means import LevelMeans, level_means
from reportgen.study import Study
from reportgen.study.protected import Levels, protected_levels
from reportgen.study.small_groups import shown_groups
from reportgen.tasks.parity import FEWEST_OF_A_CLASS, FEWEST_ROWS, compared
from reportgen.tasks.scored import Scored

FOUR_FIFTHS = 0.8  # the ratio of selection rates below which US hiring guidelines presume adverse impact
RATE_GAP = 0.1  # in a true or false positive rate: one more row in ten is treated wrongly
ERROR_RATIO = 2 / 3  # the worst level has half as much error again as the best
LEAST_ERROR_GAP = 0.02  # in an error rate; 1% against 2% is a large ratio and a small harm


@dataclass(frozen=True)
class Measure:
    key: str
    label: str
    fewest: int = FEWEST_ROWS
    ratio: float | None = None  # a gap is large where the lower over the higher is under this,
    gap: float = 0.0  # and the difference is at least this
    is_judged: bool = True


SELECTION = Measure("selection_rate", "selection rate", ratio=FOUR_FIFTHS)
BASE_RATE = Measure("base_rate", "share that is positive", is_judged=False)
TPR = Measure("true_positive_rate", "true positive rate", FEWEST_OF_A_CLASS, gap=RATE_GAP)
FPR = Measure("false_positive_rate", "false positive rate", FEWEST_OF_A_CLASS, gap=RATE_GAP)
# With two classes it follows the base rate, so the two rates above are judged in its place.
BINARY_ERROR = Measure("error", "error rate", is_judged=False)


@dataclass(frozen=True)
class Level(Record):
    level: str
    rows: int
    compared: bool
    rates: Mapping[str, Estimate] = inline()


@dataclass(frozen=True)
class Gap(Record):
    column: str
    split: str
    measure: str
    low_level: str
    low: float
    high_level: str
    high: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Column:
    """One protected column on one split."""

    name: str
    split: str
    levels: Levels
    means: Mapping[Measure, LevelMeans]

    def level_name(self, code: int) -> str:
        name = self.levels.names[code] if code >= 0 else "(missing)"
        return f"{name} and a few other rows" if code == self.levels.pooled else name

    @property
    def sizes(self) -> LevelMeans:
        return next(iter(self.means.values()))

    def records(self) -> list[Level]:
        """Of the levels that may be named."""
        by_code = {
            m.key: {code: means.estimate(i) for i, code in enumerate(means.codes)} for m, means in self.means.items()
        }
        return [
            Level(
                self.level_name(code),
                rows,
                code >= 0 and rows >= FEWEST_ROWS,
                {key: each.get(code, Estimate(None, reason="too few rows")) for key, each in by_code.items()},
            )
            for code, rows in zip(self.sizes.codes.tolist(), self.sizes.rows.tolist(), strict=True)
            if rows >= MIN_NAMED_ROWS
        ]

    def judged(self) -> dict[Measure, LevelMeans]:
        usable = {measure: compared(means, measure.fewest) for measure, means in self.means.items()}
        return {measure: means for measure, means in usable.items() if measure.is_judged and len(means) > 1}


def columns_of(study: Study, split: str) -> list[Column]:
    rows, columns = study.scored[split], []
    for name, levels in protected_levels(study.run, split, rows.rows).items():
        means = {}
        for measure, (values, among) in _measured(rows).items():
            every = level_means(levels.codes, values, rows.clusters, among)
            means[measure] = every if among.all() else every.take(shown_groups(every.rows, study.settings.redact))
        columns.append(Column(name, split, levels, means))
    return columns


def _measured(rows: Scored) -> dict[Measure, tuple[np.ndarray, np.ndarray]]:
    """What each measure is the mean of, and among which rows."""
    every, task = np.ones(len(rows), bool), rows.task
    if not task.has_positive_class:
        error = Measure("error", task.loss_name, ratio=ERROR_RATIO, gap=LEAST_ERROR_GAP * task.has_classes)
        return {error: (~rows.correct if task.has_classes else rows.loss, every)}
    called, positive = rows.prediction == 1, rows.label == 1
    return {
        SELECTION: (called, every),
        BASE_RATE: (positive, every),
        TPR: (called, positive),
        FPR: (called, ~positive),
        BINARY_ERROR: (~rows.correct, every),
    }


def is_large(measure: Measure, means: LevelMeans) -> np.ndarray:
    """Levels × levels: whether the row's mean is far enough above the column's to matter."""
    high, low = means.mean[:, None], means.mean
    is_wide = (high > low) & (high - low >= measure.gap)
    return is_wide if measure.ratio is None else is_wide & (low < measure.ratio * high)


def clear_gaps(columns: Sequence[Column]) -> list[tuple[Column, Measure, Gap]]:
    """The widest of each column and measure, allowing for every pair that was tried."""
    judged = [(column, measure, means) for column in columns for measure, means in column.judged().items()]
    bar = critical_z(sum(len(means) * (len(means) - 1) / 2 for *_, means in judged))
    gaps = []
    for column, measure, means in judged:
        z = means.z()
        widths = (means.mean[:, None] - means.mean) * (is_large(measure, means) & (z > bar))
        if widths.any():
            high, low = np.unravel_index(widths.argmax(), widths.shape)
            low_name, high_name = (column.level_name(int(means.codes[place])) for place in (low, high))
            low_mean, high_mean = float(means.mean[low]), float(means.mean[high])
            gap = Gap(
                column.name,
                column.split,
                measure.key,
                low_name,
                low_mean,
                high_name,
                high_mean,
                p_of(float(z[high, low])),
            )
            gaps.append((column, measure, gap))
    return gaps
