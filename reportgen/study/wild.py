"""A regression's few predictions that lie far outside its labels and make most of its error."""

from __future__ import annotations

import math

import numpy as np

from reportgen.tasks.scored import Scored

MOST_WILD = 0.1  # of the rows; more are a wrong scale, not accidents
WILD_SHARE = 0.5  # of the squared error


def wild_predictions(rows: Scored) -> np.ndarray:
    """A mask of those further outside the labels' range than that range is wide; empty unless they dominate."""
    low, high = rows.label.min(), rows.label.max()
    wild = (rows.prediction < low - (high - low)) | (rows.prediction > high + (high - low))
    squared = rows.weight * rows.loss**2
    return wild & (wild.sum() <= math.ceil(MOST_WILD * len(rows)) and squared @ wild > WILD_SHARE * squared.sum())
