"""The mean of a score over cross-validation folds."""

from __future__ import annotations

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.refits import FOLDS
from reportgen.stats.intervals import Spread, symmetric_interval


def mean_over_folds(scores: np.ndarray, least: float = -np.inf, most: float = np.inf) -> Estimate:
    """With Nadeau and Bengio's correction, since the folds' training rows overlap."""
    scores = scores[np.isfinite(scores)]
    if len(scores) < 2:
        return Estimate(float(scores[0]) if len(scores) else None)
    error = float(scores.std(ddof=1) * np.sqrt(1 / len(scores) + 1 / (FOLDS - 1)))
    mean = symmetric_interval(float(scores.mean()), Spread(error, len(scores) - 1, len(scores) - 1))
    assert mean.low is not None and mean.high is not None
    return Estimate(mean.value, max(mean.low, least), min(mean.high, most))
