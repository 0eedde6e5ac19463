"""What a change gains on the same rows, and whether that is clear and large enough to be a step of the plan."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.plan import Gain
from reportgen.stats.intervals import Z95, Difference, p_of
from reportgen.study.challenger import Paired
from reportgen.study.study import Study
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored

STEP_ALPHA = 0.05  # advice may be bolder than an alarm: its 95% interval must lie above zero
LEAST_SHARE = 0.02  # of the error; less is not worth even a change of one line


def improvement(metric: Metric, rows: Paired) -> Difference:
    """Of the changed answers over the model's; positive is better."""
    pair = (rows.challenger, rows.model)
    return metric.difference(*pair[:: metric.sign])


def error_left(metric: Metric, rows: Scored) -> float:
    """How far the rows are from flawless; NaN for a metric that has no such end."""
    best = metric.bounds[1] if metric.sign > 0 else metric.bounds[0]
    return abs(best - metric.point(rows)) if math.isfinite(best) else math.nan


def pooled(parts: Sequence[tuple[Difference, int]]) -> Difference:
    """The mean of gains on separate sets of rows, each given with its number of rows and each with an interval."""
    shares = np.array([rows for _, rows in parts]) / sum(rows for _, rows in parts)
    values, highs = (np.array([getattr(gain.estimate, end) for gain, _ in parts]) for end in ("value", "high"))
    value, half = float(shares @ values), float(np.linalg.norm(shares * (highs - values)))
    return Difference(Estimate(value, value - half, value + half), Z95 * value / half if half else 0.0)


def gain_of(metric: Metric, rows: Paired, where: str, test: Paired | None, found: Difference | None = None) -> Gain:
    """`found` stands for the improvement on `rows` where more rows than those measured it."""
    found = found or improvement(metric, rows)
    gain = Gain(metric.name, metric.label, found.estimate, _share(metric, rows, found), where)
    if test is None or (on_test := improvement(metric, test)).estimate.value is None:
        return gain
    return replace(gain, on_test=on_test.estimate, test_share=_share(metric, test, on_test))


def _share(metric: Metric, rows: Paired, gain: Difference) -> float:
    left = error_left(metric, rows.model)
    return min(gain.value / left, 1.0) if left > 0 else 0.0


def is_clear(gain: Gain, tries: int = 1) -> bool:
    """`tries` counts the changes of which this may be the luckiest."""
    value, low = gain.estimate.value, gain.estimate.low
    if value is None or low is None or not low > 0:
        return False
    return low == value or p_of(Z95 * value / (value - low)) * tries <= STEP_ALPHA


def matters(study: Study, metric: Metric, gain: Gain, least_share: float = LEAST_SHARE) -> bool:
    least = study.least_change(metric, metric.point(study.searched()))
    return gain.share >= least_share and gain.estimate.value is not None and gain.estimate.value >= least


def metrics_for_gain(study: Study, rows: Paired) -> list[Metric]:
    """The headline and then the fair metric, where each has a flawless end; none if the headline gets worse."""
    if improvement(study.headline, rows).value < 0:
        return []
    return [metric for metric in dict.fromkeys([study.headline, study.fair]) if error_left(metric, rows.model) > 0]
