"""Both models drawn on the same axes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from reportgen.core.blocks import Bar, BarChart, Chart, Series, XYChart
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.sweep import ratio
from reportgen.tasks import metrics
from reportgen.tasks.scored import Scored
from reportgen.wording import metric_name, number, split_name

POINTS, MOST_CLASSES = 150, 10
EARLIER = "baseline"


def current_name(split: str) -> str:
    """The theme gives this series its split's colour."""
    return f"this run ({split_name(split)})"


def overlaid(
    split: str, current: Scored, earlier: Scored, classes: Sequence[str], earlier_classes: Sequence[str]
) -> list[Chart]:
    models = {current_name(split): current, EARLIER: earlier}
    if current.task == "regression":
        return _error_curves(models)
    if current.task == "binary" and all(rows.scores is not None and rows.prevalence.all() for rows in models.values()):
        return _ranking_curves(models)
    return _class_recalls(split, _recalls(current, classes), _recalls(earlier, earlier_classes))


def _title(metric: str, models: dict[str, Scored]) -> str:
    now, before = (number(metrics.point(metric, rows)) for rows in models.values())
    return f"The {metric_name(metric)} is {now}, against the baseline's {before}"


def _ranking_curves(models: dict[str, Scored]) -> list[Chart]:
    roc, precision = [Series("chance", [0, 1], [0, 1], "guide")], []
    for name, rows in models.items():
        sweep, shown = rows.sweep, rows.sweep.outline(POINTS)
        recall = (sweep.tp[shown] / sweep.positives).tolist()
        roc.append(Series(name, [0.0, *(sweep.fp[shown] / sweep.negatives).tolist()], [0.0, *recall]))
        precision.append(Series(name, recall, sweep.precision[shown].tolist()))
    return [
        XYChart(_title(metric, models), x_label, y_label, series, x_domain=(0, 1), y_domain=(0, 1))
        for metric, x_label, y_label, series in (
            ("roc_auc", "False positive rate", "True positive rate", roc),
            ("average_precision", "Recall", "Precision", precision),
        )
    ]


def _error_curves(models: dict[str, Scored]) -> list[Chart]:
    # Rounded, so that the axis does not end at one row's error.
    widest = float(f"{max(np.quantile(rows.loss, 0.98) for rows in models.values()):.2g}")
    if not widest:
        return []
    grid = np.linspace(0, widest, 51)
    series = []
    for name, rows in models.items():
        within = np.bincount(np.searchsorted(grid, rows.loss), rows.weight, len(grid)).cumsum() / rows.total
        series.append(Series(name, grid.tolist(), within[: len(grid)].tolist()))
    return [XYChart(_title("mae", models), "Absolute error", "Share of rows within it", series, y_domain=(0, 1))]


def _recalls(rows: Scored, classes: Sequence[str]) -> dict[str, float]:
    recall = ratio(np.diag(rows.confusion), rows.confusion.sum(axis=1))
    return {classes[int(code)]: float(recall[code]) for code in np.flatnonzero(rows.class_rows >= MIN_NAMED_ROWS)}


def _class_recalls(split: str, now: dict[str, float], before: dict[str, float]) -> list[Chart]:
    shared = sorted((name for name in now if name in before), key=lambda name: now[name] - before[name])
    bars = [
        Bar(name, recalls[name], series=series)
        for name in shared[:MOST_CLASSES]
        for series, recalls in ((current_name(split), now), (EARLIER, before))
    ]
    fell = sum(now[name] < before[name] for name in shared)
    title = f"Recall is lower for {fell:,} of {len(shared):,} classes"
    return [BarChart(title, "Recall", bars, style="dots", percent=True)] if bars else []
