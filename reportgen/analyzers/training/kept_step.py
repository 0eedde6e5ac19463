"""Which step of a training log the model comes from, since a trainer may go back to its best checkpoint."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analyzers.training.watched_curve import Watched
from reportgen.study import Study
from reportgen.tasks.classification import ACCURACY, LOG_LOSS, ROC_AUC
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import MAE, RMSE

# A trainer's figure differs a little from ours, by batching and by penalties. To match a step, ours must be within
SAME_FIGURE = 0.02  # this share of the logged one,
SAME_SIDE = 0.2  # and this share of the way to the other step's.
PATIENCES = (5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 250, 300, 500, 1000)
# A log whose length is a multiple of this probably ran to its planned end.
PLANNED_EPOCHS, PLANNED_ROUNDS = 5, 50

# A logged metric's name, the metric that it may be, and how the log's figure follows from ours.
_LOGGED: tuple[tuple[str, Metric, Callable[[float], float]], ...] = (
    (r"loss|.*log_?loss|.*cross_?entropy|multiclass|b?ce|nll", LOG_LOSS, float),
    (r"rmse|root_mean_squared_error", RMSE, float),
    (r"loss|mse|l2|mean_squared_error", RMSE, lambda rmse: rmse**2),
    (r"loss|mae|l1|mean_absolute_error", MAE, float),
    (r"(roc_?)?auc|auroc", ROC_AUC, float),
    (r"acc|.*accuracy", ACCURACY, float),
    (r"(m|binary_|multi_)?error", ACCURACY, lambda accuracy: 1 - accuracy),
)


@dataclass(frozen=True)
class Kept:
    index: int  # into the watched curve
    shown_by: Literal["predictions", "trainer", "patience"]  # the last is a sign, not proof


def kept_step(study: Study, held_out: list[Watched]) -> Kept | None:
    """The first of `held_out` is the watched curve. None where nothing says."""
    watched, marked = held_out[0], held_out[0].history.kept_step
    candidates = [each.step(each.best) for each in held_out]
    if marked is not None:
        candidates.insert(0, marked)
    if (step := _step_of_predictions(study, held_out, candidates)) is not None:
        return Kept(watched.index_of(step), "predictions")
    if marked is not None:
        return Kept(watched.index_of(marked), "trainer")
    # XGBoost stops on the last of its metrics.
    stopper = next((each for each in (watched, held_out[-1]) if _ends_with_patience(each)), None)
    return Kept(watched.index_of(stopper.step(stopper.best)), "patience") if stopper else None


def _step_of_predictions(study: Study, held_out: list[Watched], candidates: list[int | float]) -> float | None:
    """The candidate, or the last step, whose logged figure the run's own predictions reproduce."""
    for each in held_out:
        last = each.curve.values[-1]
        for figure in _own_figures(study, each):
            for step in candidates:
                logged = each.curve.values[each.index_of(step)]
                if _matches(figure, logged, rival=last):
                    return step
            if _matches(figure, last, rival=each.curve.values[each.best]):
                return each.step(each.last)
    return None


def _own_figures(study: Study, watched: Watched) -> Iterator[float]:
    split = watched.curve.split
    if split not in study.scored:
        return
    for names, metric, as_logged in _LOGGED:
        if re.fullmatch(names, watched.curve.metric.lower()) and metric in study.metrics_of(split):
            yield as_logged(metric.point(study.scored[split]))


def _matches(figure: float, logged: float, rival: float) -> bool:
    if not np.isfinite(logged):
        return False
    gap = abs(logged - rival) if np.isfinite(rival) else np.inf
    return bool(abs(figure - logged) < min(SAME_FIGURE * abs(logged), SAME_SIDE * gap))


def _ends_with_patience(watched: Watched) -> bool:
    planned = PLANNED_ROUNDS if watched.history.unit in ("round", "iteration") else PLANNED_EPOCHS
    return watched.last - watched.best in PATIENCES and len(watched.cost) % planned != 0
