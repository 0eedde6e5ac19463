"""The jobs that refit a clone, and their dispatch through joblib within a time budget."""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from reportgen.estimators.data import take
from reportgen.estimators.predictor import Predictor, library_of


@dataclass(frozen=True, eq=False)
class Job:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    seconds: float = 0.0  # its expected duration, where that is known


@dataclass(frozen=True)
class Failure:
    error: str  # only the type, since a message may quote a row


def fresh(model: Any, final: Any) -> Any:
    """An unfitted, seeded copy. A booster that stopped early keeps its rounds, as refits have no evaluation set."""
    copy = clone(model)
    changes: dict[str, Any] = {}
    rounds = getattr(final, "best_iteration", -1) + 1 or getattr(final, "best_iteration_", 0)
    for name, value in copy.get_params().items():
        last = name.rpartition("__")[2]
        if last == "random_state" and value is None:
            changes[name] = 0
        if library_of(final) and rounds and last in ("n_estimators", "early_stopping_rounds", "early_stopping_round"):
            changes[name] = rounds if last == "n_estimators" else None
    return copy.set_params(**changes)


def fit_and_predict(
    model: Any, X: Any, y: np.ndarray, parameters: Mapping[str, Any], train: np.ndarray, asked: Sequence[np.ndarray]
) -> tuple[list[str], list[tuple[np.ndarray | None, np.ndarray]]]:
    """The clone's classes, and its answers for each set of rows asked."""
    predictor = Predictor(clone(model).set_params(**clone(parameters, safe=False)).fit(take(X, train), y[train]))
    return predictor.classes, [predictor.predict(predictor.transform(take(X, rows))) for rows in asked]


def search_and_score(
    search: Any, X: Any, y: np.ndarray, groups: np.ndarray | None, train: np.ndarray, held: np.ndarray
) -> float:
    options = {} if groups is None else {"groups": groups[train]}
    return float(clone(search).fit(take(X, train), y[train], **options).score(take(X, held), y[held]))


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
