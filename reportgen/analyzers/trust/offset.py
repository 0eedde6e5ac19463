"""Whether adding a constant to a regression's predictions helps on rows that played no part in choosing it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.study import Study
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import MAE, RMSE

FEWEST_ROWS = 10  # to choose the offset on, and to try it on


@dataclass(frozen=True)
class Offset:
    value: float
    tried_on: str  # in words
    scores: Mapping[Metric, tuple[float, float]]  # before and after


def proven_offset(study: Study, split: str) -> Offset | None:
    """None unless it lowers both RMSE and MAE by enough to matter."""
    if (rows := study.scored.get(split)) is None:
        return None
    if rows.moment is not None and split == "val" and "test" in study.scored:
        chosen_on, tried, words = rows, study.scored["test"], "the test rows"
    else:
        assert rows.ticket is not None
        order = rows.ticket if rows.moment is None else rows.moment
        is_first = order < np.quantile(order, 0.5, method="higher")
        chosen_on, tried = rows.take(is_first), rows.take(~is_first)
        words = "the other half of them" if rows.moment is None else "the later half of them"
    if min(len(chosen_on), len(tried)) < FEWEST_ROWS:
        return None
    value = chosen_on.mean(chosen_on.label - chosen_on.prediction)
    corrected = tried.with_answers(tried.prediction + value)
    scores = {metric: (metric.point(tried), metric.point(corrected)) for metric in (RMSE, MAE)}
    helps = all(after < before - metric.least_change(before) for metric, (before, after) in scores.items())
    return Offset(value, words, scores) if helps else None
