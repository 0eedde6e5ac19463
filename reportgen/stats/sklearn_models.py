"""The one door to scikit-learn. Models travel as pickles, so that only the process that fits them has to load it."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from reportgen.stats import sidecar
from reportgen.stats.threads import one_openmp_thread

_import_lock = threading.Lock()


@dataclass(frozen=True, eq=False)
class Fitted:
    name: str  # of its class
    classes: Any  # those that it saw; None for a regressor
    pickled: bytes

    def answer(self, method: str, table: np.ndarray, **options: Any) -> Any:
        """A method that yields stages gives them as a list."""
        return sidecar.call(_answer, self.pickled, method, table, options)


def fit(model: str | Fitted, parameters: Mapping[str, Any], *arrays: np.ndarray, **options: Any) -> Fitted:
    """`model` is a class, as in "ensemble.RandomForestRegressor", or an earlier fit for a warm start to go on from."""
    return sidecar.call(_fit, model, parameters, arrays, options)


def start_import() -> None:
    """Begins to load scikit-learn, which takes half a second, so that the wait can overlap other work."""
    # Not a daemon where the import is this process's own, since Python cannot end safely in the middle of one.
    threading.Thread(target=sidecar.call, args=(_load,), daemon=sidecar.is_running()).start()


def _load() -> None:
    with _import_lock:  # its modules import one another in circles, which two threads cannot enter at once
        import sklearn.ensemble  # noqa: F401


def _fit(model: str | Fitted, parameters: Mapping[str, Any], arrays: Any, options: Mapping[str, Any]) -> Fitted:
    _load()
    if isinstance(model, Fitted):
        estimator = pickle.loads(model.pickled)
    else:
        module, name = model.split(".")
        estimator = getattr(import_module(f"sklearn.{module}"), name)()
    with one_openmp_thread():
        estimator.set_params(**parameters).fit(*arrays, **options)
    return Fitted(type(estimator).__name__, getattr(estimator, "classes_", None), pickle.dumps(estimator))


def _answer(pickled: bytes, method: str, table: np.ndarray, options: Mapping[str, Any]) -> Any:
    _load()
    with one_openmp_thread():
        answer = getattr(pickle.loads(pickled), method)(table, **options)
        return list(answer) if isinstance(answer, Iterator) else answer
