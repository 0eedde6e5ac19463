"""The calibration section's chart: what was stated against what happened."""

from __future__ import annotations

import numpy as np

from reportgen.core.blocks import Series, XYChart
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.intervals import wilson
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.study.cuts import shown_sweep
from reportgen.tasks.calibration import SURE, reliability
from reportgen.tasks.formulas import calibration_bin

RARE = 0.05  # below this share of positives, nearly every probability lies within a few points of zero


def reliability_chart(study: Study, title: str, splits: list[str]) -> XYChart:
    is_binary = study.task.has_positive_class
    is_rare = is_binary and all(study.scored[name].mean(_stated(study, name)) < RARE for name in splits)
    series = [_series(study, name, is_rare) for name in splits]
    highest = max((value for each in series for value in (*each.x, *(each.high or ()))), default=1.0)
    end = min(float(f"{1.5 * highest:.1g}"), 1.0) if is_rare else 1.0
    return XYChart(
        title,
        "Stated probability" if is_binary else "Confidence in the predicted class",
        "Share that is positive" if is_binary else "Share that is right",
        [*series, Series("perfect", [0, end], [0, end], "guide")],
        x_domain=(0, end),
        y_domain=(0, end),
    )


def _stated(study: Study, split: str) -> np.ndarray:
    forecast = study.scored[split].forecast
    assert forecast is not None
    return forecast[0]


def _bins(study: Study, split: str, is_rare: bool) -> np.ndarray:
    stated = _stated(study, split)
    if study.settings.redact and study.task.has_positive_class:
        # Each step of the shared curves goes into a bin whole, or a bin's edge would part a few rows from it.
        step = shown_sweep(study, split).ranking.level
        stated = ratio(np.bincount(step, stated), np.bincount(step))[step]
    # Among rare events, each bin's probabilities are twice those of the one before.
    return np.log2(np.maximum(stated, SURE) / SURE).astype(int) if is_rare else calibration_bin(stated)


def _series(study: Study, split: str, is_rare: bool) -> Series:
    rows = study.scored[split]
    bins = reliability(rows, _bins(study, split, is_rare))
    kept = bins.rows >= MIN_NAMED_ROWS
    draws = np.maximum(bins.rows[kept] * rows.clusters.count / len(rows), 1)
    intervals = [wilson(*each) for each in zip(bins.happened[kept].tolist(), draws.tolist(), strict=True)]
    low, high = np.array([(interval.low, interval.high) for interval in intervals]).reshape(-1, 2).T.tolist()
    return Series(split, bins.stated[kept].tolist(), bins.happened[kept].tolist(), "dotted", low, high)
