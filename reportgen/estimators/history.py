"""A booster's training history, with each evaluation set recognised by the score that the model gets on it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.core.run import Run
from reportgen.estimators.libraries.adapter import Log
from reportgen.study import Study
from reportgen.tasks.classification import ACCURACY, LOG_LOSS, ROC_AUC
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import MAE, R2, RMSE
from reportgen.tasks.scored import Scored

TOLERANCE = 2e-5  # relative; the libraries work in single precision
LEFT_OUT = "The model's training history is left out, because an evaluation set may be the sealed test split."
PARTLY_LEFT_OUT = "The training history shows only the evaluation sets that are known not to be the sealed test split."

Logged = Mapping[str, Sequence[float]]
# The libraries' names for what can be worked out here, and how their value follows from ours.
_LOGGED: tuple[tuple[set[str], Metric, Callable[[float], float]], ...] = (
    ({"logloss", "mlogloss", "binary_logloss", "multi_logloss", "cross_entropy", "crossentropy"}, LOG_LOSS, float),
    ({"multiclass"}, LOG_LOSS, float),
    ({"auc"}, ROC_AUC, float),
    ({"rmse"}, RMSE, float),
    ({"l2"}, RMSE, lambda root: root**2),
    ({"mae", "l1"}, MAE, float),
    ({"r2"}, R2, float),
    ({"accuracy"}, ACCURACY, float),
    ({"error", "merror", "binary_error", "multi_error"}, ACCURACY, lambda share: 1 - share),
)


def history_of(log: Log, run: Run) -> tuple[dict[str, Any] | None, tuple[str, ...]]:
    """The log as the history reader takes it, and what the report should say about it."""
    sealed = run.settings.seal_test
    # A sealed split is not among the scored ones, so nothing here can depend on its predictions.
    scored = Study(replace(run, settings=replace(run.settings, metric=None, threshold=None, redact=False))).scored
    fits = {
        name: [split for split, rows in scored.items() if _is_scored_on(logged, log.rounds, rows, sealed)]
        for name, logged in log.sets.items()
    }
    known = {splits[0]: name for name, splits in fits.items() if len(splits) == 1}
    sets = {split: log.sets[name] for split, name in known.items()}
    unknown = {name: logged for name, logged in log.sets.items() if len(fits[name]) != 1}
    if "train" in known:
        unknown = {name: logged for name, logged in unknown.items() if name not in ("learn", "training")}
    notes: tuple[str, ...] = ()
    if sealed:
        if "val" not in known:
            return None, (LEFT_OUT,)
        fitted_on = {name: logged for name, logged in unknown.items() if name == "learn"}  # CatBoost's own
        notes = (PARTLY_LEFT_OUT,) if len(fitted_on) < len(unknown) else ()
        unknown = fitted_on
    elif unknown and "val" in known and ("train" in known or "learn" in unknown):
        # Another set of held-out rows, which would otherwise be taken for the test split.
        unknown = {name: logged for name, logged in unknown.items() if name == "learn"}
    unknown = {name: logged for name, logged in unknown.items() if name not in sets}
    history: dict[str, Any] = {
        name: {metric: [*map(float, values)] for metric, values in logged.items()}
        for name, logged in (sets | unknown).items()
    }
    return history | {"first_round": log.first_round, "best_iteration": log.first_round + log.rounds - 1}, notes


def _is_scored_on(logged: Logged, rounds: int, rows: Scored, strict: bool) -> bool:
    """Whether a metric logged at the round that the model predicts with is the one that these rows give."""
    pairs = [
        (metric, convert, values[rounds - 1])
        for title, values in logged.items()
        for names, metric, convert in _LOGGED
        if title.lower().partition(":")[0] in names and len(values) >= rounds and metric in rows.task.metrics
    ]
    # Two sets can easily have the same share of errors, or both a perfect score.
    telling = [(metric, convert, value) for metric, convert, value in pairs if metric is not ACCURACY and value % 1]
    weightings = [rows, rows.reweighted(np.ones(len(rows)))] if np.ptp(rows.weight) else [rows]
    return any(
        math.isclose(convert(metric.point(each)), value, rel_tol=TOLERANCE)
        for metric, convert, value in (telling if telling or strict else pairs)
        for each in weightings
    )
