"""TRANSITIONAL: metrics by name. Use the Metric objects."""

from __future__ import annotations

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Difference
from reportgen.tasks import TASKS
from reportgen.tasks.scored import Scored

METRICS = {metric.name: metric for task in TASKS.values() for metric in task.metrics}
LOWER_IS_BETTER = {name for name, metric in METRICS.items() if metric.sign < 0}


def available(scored: Scored) -> list[str]:
    return [metric.name for metric in scored.task.metrics_for(scored)]


def better_sign(name: str) -> int:
    return -1 if name in LOWER_IS_BETTER else 1


def point(name: str, scored: Scored) -> float:
    return METRICS[name].point(scored) if name in available(scored) else float("nan")


def estimate(name: str, scored: Scored) -> Estimate:
    return (
        METRICS[name].estimate(scored)
        if name in available(scored)
        else Estimate(None, reason="these rows lack the scores that it needs")
    )


def influence(name: str, scored: Scored) -> np.ndarray | None:
    return METRICS[name].influence(scored)


def paired_difference(name: str, first: Scored, second: Scored) -> Difference:
    return METRICS[name].difference(first, second)
