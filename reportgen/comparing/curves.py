"""Both models drawn on the same axes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from reportgen.comparing.candidate import Candidate
from reportgen.comparing.classes import ClassChange
from reportgen.comparing.contrast import Contrast
from reportgen.core.blocks import Bar, BarChart, Chart, Series, XYChart
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.sweep import Sweep
from reportgen.study.cuts import cut_in_use, shown_sweep
from reportgen.tasks.binary import AVERAGE_PRECISION
from reportgen.tasks.classification import ROC_AUC
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import MAE
from reportgen.tasks.scored import Scored
from reportgen.wording import number, split_name

POINTS, MOST_CLASSES = 150, 10
EARLIER = "baseline"


def current_name(split: str) -> str:
    """The theme gives this series its split's colour."""
    return f"this run ({split_name(split)})"


def overlaid(current: Candidate, earlier: Candidate, contrast: Contrast, classes: Sequence[ClassChange]) -> list[Chart]:
    assert contrast.rows
    task, name = current.study.task, current_name(contrast.on.split)
    if task.has_quantity:
        return _error_curves(dict(zip((name, EARLIER), contrast.rows, strict=True)), _title(MAE, contrast))
    if task.has_positive_class and ROC_AUC in contrast.changes:
        return _ranking_curves(dict(zip((name, EARLIER), _sweeps(current, earlier, contrast), strict=True)), contrast)
    return _class_recalls(name, classes)


def _title(metric: Metric, contrast: Contrast) -> str:
    change = contrast.changes[metric]
    return f"The {metric.label} is {number(change.value)}, against the baseline's {number(change.baseline)}"


def _sweeps(current: Candidate, earlier: Candidate, contrast: Contrast) -> tuple[Sweep, Sweep]:
    assert contrast.rows
    now, before = contrast.rows
    if not current.study.settings.redact:
        return now.sweep, before.sweep
    # Two sets of cuts through one ranking would part single rows between them.
    shown, own = shown_sweep(current.study, contrast.on.split), earlier.scored[contrast.on.earlier_split]
    if np.array_equal(now.ranking.level, before.ranking.level):
        return shown, shown
    return shown, own.sweep.coarse(MIN_NAMED_ROWS, [cut_in_use(earlier.study, own)])


def _ranking_curves(sweeps: dict[str, Sweep], contrast: Contrast) -> list[Chart]:
    if not all(sweep.positives and sweep.negatives for sweep in sweeps.values()):
        return []
    roc = [Series(name, *sweep.roc_points(POINTS)) for name, sweep in sweeps.items()]
    precision = [Series(name, *sweep.precision_points(POINTS)) for name, sweep in sweeps.items()]
    return [
        XYChart(_title(metric, contrast), x_label, y_label, series, x_domain=(0, 1), y_domain=(0, 1))
        for metric, x_label, y_label, series in (
            (ROC_AUC, "False positive rate", "True positive rate", [Series("chance", [0, 1], [0, 1], "guide"), *roc]),
            (AVERAGE_PRECISION, "Recall", "Precision", precision),
        )
    ]


def _error_curves(models: dict[str, Scored], title: str) -> list[Chart]:
    # Rounded, so that the axis does not end at one row's error.
    widest = float(f"{max(np.quantile(rows.loss, 0.98) for rows in models.values()):.1g}")
    grid = np.linspace(0, widest, 51)
    series = [_error_curve(name, rows, grid) for name, rows in models.items()]
    if not widest or any(len(each.x) < 2 for each in series):
        return []
    return [XYChart(title, "Absolute error", "Share of rows within it", series, y_domain=(0, 1))]


def _error_curve(name: str, rows: Scored, grid: np.ndarray) -> Series:
    """Through only those points of the grid that have enough rows between them, and beyond the last."""
    step = np.searchsorted(grid, rows.loss)
    counts, weights = (np.bincount(step, weight, len(grid)).cumsum() for weight in (None, rows.weight))
    kept, passed = [], 0
    for place, count in enumerate(counts[: len(grid)].tolist()):
        if all(part == 0 or part >= MIN_NAMED_ROWS for part in (count - passed, len(rows) - count)):
            kept.append(place)
            passed = count
    return Series(name, grid[kept].tolist(), (weights[kept] / rows.total).tolist())


def _class_recalls(name: str, classes: Sequence[ClassChange]) -> list[Chart]:
    bars = [
        Bar(each.class_, recall, series=series)
        for each in classes[:MOST_CLASSES]
        for series, recall in ((name, each.recall), (EARLIER, each.baseline_recall))
    ]
    fell = sum(each.recall < each.baseline_recall for each in classes)
    title = f"Recall is lower for {fell:,} of {len(classes):,} classes"
    return [BarChart(title, "Recall", bars, style="dots", percent=True)] if bars else []
