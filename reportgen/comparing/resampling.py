"""A bootstrap that is quick at any size: rows are summed in blocks once, and each resample draws blocks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.stats.intervals import Clusters
from reportgen.stats.sweep import ratio
from reportgen.tasks import metrics
from reportgen.tasks.formulas import CALIBRATION_BINS, calibration_bin
from reportgen.tasks.scored import Scored

RESAMPLES, MOST_BLOCKS = 1_000, 1_000
MOST_STEPS = 250  # of a precision-recall curve; more would not change how much its area varies


@dataclass(frozen=True, eq=False)
class Draws:
    block: np.ndarray  # per row
    counts: np.ndarray  # resamples × blocks: how often each was drawn

    @classmethod
    def of(cls, clusters: Clusters) -> Draws:
        """Groups are dealt whole and at random, so the blocks are as independent as the groups."""
        random, blocks = np.random.default_rng(0), min(clusters.count, MOST_BLOCKS)
        block = (random.permutation(clusters.count) % blocks)[clusters.codes]
        drawn = random.integers(blocks, size=(RESAMPLES, blocks)) + blocks * np.arange(RESAMPLES)[:, None]
        return cls(block, np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float))

    @property
    def blocks(self) -> int:
        return self.counts.shape[1]

    def sums(self, values: np.ndarray, kind: np.ndarray | int = 0, kinds: int = 1) -> np.ndarray:
        """Resamples × kinds: the sum of the values over the rows of each kind."""
        return self.counts @ np.bincount(self.block * kinds + kind, values, self.blocks * kinds).reshape(-1, kinds)


@dataclass(frozen=True, eq=False)
class Resampled:
    """One model's metrics on every resample; NaN where a resample leaves one undefined."""

    rows: Scored
    draws: Draws

    def metric(self, name: str) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            if name in ("log_loss", "brier", "mae", "rmse"):
                return self._row_average(name)
            own = {"r2": self._r2, "ece": self._ece, "average_precision": self._average_precision}
            return own[name]() if name in own else self._of_classes[name]

    def _sums(self, values: np.ndarray | float, kind: np.ndarray | int = 0, kinds: int = 1) -> np.ndarray:
        return self.draws.sums(self.rows.weight * values, kind, kinds)

    @cached_property
    def _total(self) -> np.ndarray:
        return self._sums(1.0)[:, 0]

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return self._sums(values)[:, 0] / self._total

    def _row_average(self, name: str) -> np.ndarray:
        figure = metrics.METRICS[name].formula(self.rows)
        assert figure.slope is not None
        # A mean's slope is each row's distance from it, over the total weight.
        means = figure.value + self.rows.total * self._mean(figure.slope())
        return np.vectorize(metrics.METRICS[name].transform)(np.maximum(means, 0))

    def _r2(self) -> np.ndarray:
        centred = self.rows.label - self.rows.mean(self.rows.label)
        squares = self._mean(centred**2)
        variance = squares - self._mean(centred) ** 2
        return np.where(variance > 1e-12 * squares, 1 - self._mean(self.rows.loss**2) / variance, np.nan)

    def _ece(self) -> np.ndarray:
        assert self.rows.forecast is not None
        stated, happened = self.rows.forecast
        gaps = self._sums(happened - stated, calibration_bin(stated), CALIBRATION_BINS)
        return np.abs(gaps).sum(axis=1) / self._total

    def _average_precision(self) -> np.ndarray:
        sweep = self.rows.sweep
        steps = np.flatnonzero(sweep.positives_at)
        steps = steps[np.unique(np.linspace(0, len(steps) - 1, MOST_STEPS).round().astype(int))]
        step = np.searchsorted(steps, np.arange(len(sweep.positives_at)))[sweep.ranking.level]
        found, called = (self._sums(values, step, len(steps) + 1) for values in (sweep.positive, 1.0))
        return (found * ratio(found.cumsum(axis=1), called.cumsum(axis=1))).sum(axis=1) / found.sum(axis=1)

    @cached_property
    def _of_classes(self) -> dict[str, np.ndarray]:
        rows, total = self.rows, self._total
        hits, true, called = (
            self._sums(values, kind, rows.classes)
            for values, kind in ((rows.correct, rows.label), (1.0, rows.label), (1.0, rows.prediction))
        )
        each = {"precision": hits / called, "recall": hits / true, "f1": 2 * hits / (true + called)}
        occurring, present = np.count_nonzero(true + called, axis=1), np.count_nonzero(true, axis=1)
        balanced = np.where(present > 1, np.nansum(each["recall"], axis=1) / present, np.nan)
        spreads = (total**2 - (true**2).sum(axis=1)) * (total**2 - (called**2).sum(axis=1))
        mcc = (hits.sum(axis=1) * total - (true * called).sum(axis=1)) / np.sqrt(spreads)
        return {
            **{name: values[:, 1] for name, values in each.items()},
            **{f"macro_{name}": np.nansum(values, axis=1) / occurring for name, values in each.items()},
            "specificity": each["recall"][:, 0],
            "balanced_accuracy": balanced,
            "youden_j": 2 * balanced - 1,
            "mcc": np.where(present > 1, np.where(np.count_nonzero(called, axis=1) > 1, mcc, 0.0), np.nan),
        }
