"""The jobs that refit a clone, and their dispatch through joblib within a time budget."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import isfunction
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from reportgen.estimators.data import take
from reportgen.estimators.predictor import Answer, Predictor


@dataclass(frozen=True, eq=False)
class Job:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    seconds: float = 0.0  # its expected duration, where that is known


@dataclass(frozen=True)
class Failure:
    error: str  # only the type, since a message may quote a row


def _fitted(model: Any, X: Any, y: np.ndarray, per_row: Mapping[str, np.ndarray], rows: np.ndarray) -> Any:
    return model.fit(take(X, rows), y[rows], **{name: values[rows] for name, values in per_row.items()})


def fit_and_predict(
    model: Any,
    X: Any,
    y: np.ndarray,
    per_row: Mapping[str, np.ndarray],
    parameters: Mapping[str, Any],
    train: np.ndarray,
    asked: Sequence[np.ndarray],
) -> tuple[list[Any], list[Answer]]:
    """The clone's classes, and its answers for each set of rows asked. `per_row` holds further arguments to `fit`."""
    predictor = Predictor(_fitted(clone(model).set_params(**clone(parameters, safe=False)), X, y, per_row, train))
    return predictor.adapter.classes, [predictor.ask(take(X, rows))[1] for rows in asked]


def search_and_score(
    search: Any, X: Any, y: np.ndarray, per_row: Mapping[str, np.ndarray], train: np.ndarray, held: np.ndarray
) -> float:
    """Scored as the search scores its own folds: with the weights, if it was given them by that name."""
    fitted = _fitted(clone(search), X, y, per_row, train)
    scorer = fitted.scorer_[fitted.refit] if isinstance(fitted.scorer_, dict) else fitted.scorer_
    weighted = "sample_weight" in per_row and not isfunction(scorer)
    options = {"sample_weight": per_row["sample_weight"][held]} if weighted else {}
    return float(scorer(fitted.best_estimator_, take(X, held), y[held], **options))


def _attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        return Failure(type(error).__name__)


def run_jobs(jobs: Mapping[Hashable, Job], seconds: float) -> dict[Hashable, Any]:
    """Results of the jobs that began in time. The back end is whichever `joblib.parallel_config` names."""
    deadline, started = time.monotonic() + seconds, []

    def in_time() -> Iterator[Any]:
        for key, job in tqdm(jobs.items(), desc="Refitting", unit="fit", leave=False, disable=None):
            if time.monotonic() + job.seconds < deadline:
                started.append(key)
                yield delayed(_attempt)(job.function, *job.arguments)

    with warnings.catch_warnings():
        # Small subsets and extreme parameters fail to converge as a matter of course.
        warnings.simplefilter("ignore")
        results = Parallel(batch_size=1, pre_dispatch="n_jobs")(in_time())
    return dict(zip(started, results, strict=True))
