"""Weights that give two sets of rows the same mix of labels, so that what still differs is not label shift."""

from __future__ import annotations

import numpy as np

from reportgen.stats.binning import quantile_codes
from reportgen.stats.sweep import ratio
from reportgen.study.sample import Labelled
from reportgen.tasks.scored import Scored
from reportgen.tasks.task import Task

MOST_STRATA, ROWS_PER_STRATUM = 20, 15  # of a quantity
RAKING_ROUNDS = 5  # matching one label disturbs those that occur with it, a little less each round


def common_mix(task: Task, first: Labelled | Scored, second: Labelled | Scored) -> list[np.ndarray]:
    """New weights for each side; all zero where the sides have no label in common."""
    weights = [first.weight, second.weight]
    if task.has_label_sets:
        return _raked([first.label, second.label], weights)
    strata = np.concatenate([first.label, second.label])
    if task.has_quantity:
        strata = quantile_codes(strata, min(MOST_STRATA, len(second.label) // ROWS_PER_STRATUM))
    own, count = np.split(strata, [len(first.label)]), int(strata.max()) + 1
    common = _common_totals(own, weights, count)
    return [_scaled(stratum, weight, common) for stratum, weight in zip(own, weights, strict=True)]


def _raked(label_sets: list[np.ndarray], weights: list[np.ndarray]) -> list[np.ndarray]:
    by_label = [[side[:, code] for side in label_sets] for code in range(label_sets[0].shape[1])]
    wanted = [_common_totals(has_label, weights, 2) for has_label in by_label]
    for _ in range(RAKING_ROUNDS):
        for has_label, common in zip(by_label, wanted, strict=True):
            weights = [_scaled(has, weight, common) for has, weight in zip(has_label, weights, strict=True)]
    return weights


def _common_totals(strata: list[np.ndarray], weights: list[np.ndarray], count: int) -> np.ndarray:
    """A stratum counts for about as much as the side that has less of it."""
    first, second = (np.bincount(stratum, weight, count) for stratum, weight in zip(strata, weights, strict=True))
    return ratio(first * second, first + second)


def _scaled(stratum: np.ndarray, weight: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return weight * ratio(totals, np.bincount(stratum, weight, len(totals)))[stratum]
