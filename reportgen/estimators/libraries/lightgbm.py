"""LightGBM's scikit-learn estimators and its bare Booster."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from reportgen.estimators.libraries.adapter import Adapter, Gives, Log

_STOPPING = ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change")
_ROUNDS = (
    *("n_estimators", "num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees"),
    *("num_round", "num_rounds", "nrounds", "num_boost_round", "max_iter"),
)


class LightGBM(Adapter):
    name = "LightGBM"

    @property
    def _is_bare(self) -> bool:
        return not hasattr(self.model, "get_params")

    @property
    def _booster(self) -> Any:
        return self.model if self._is_bare else self.model.booster_

    @cached_property
    def _objective(self) -> str:
        """By its own name, whichever alias chose it. A function of the user's has none."""
        return self._booster.dump_model(num_iteration=1).get("objective", "custom").split()[0]

    @cached_property
    def gives(self) -> Gives:
        if not self._is_bare:
            return "raw" if self.classes and self._objective == "custom" else super().gives
        if self._objective in ("binary", "multiclass", "multiclassova"):
            return "probability"
        return "unstated" if self._objective in ("custom", "cross_entropy", "regression") else "quantity"

    def fitted_columns(self, given: Sequence[str]) -> list[str] | None:
        names = self._booster.feature_name()
        return None if names == [f"Column_{place}" for place in range(len(names))] else names

    def outputs(self, X: Any) -> Any:
        if self.gives == "raw":
            return self.model.predict(X, raw_score=True)
        return self.model.predict(X) if self._is_bare else super().outputs(X)

    def labels(self, X: Any) -> Any:
        return None if self._is_bare or self.gives == "raw" else self.model.predict(X)

    def has_contributions(self) -> bool:
        return "is_linear=1" not in self._booster.model_to_string(num_iteration=2)

    def contributions(self, X: Any) -> np.ndarray:
        if not sparse.issparse(X):
            return self._booster.predict(X, pred_contrib=True)
        values = self._booster.predict(X.astype(float), pred_contrib=True)
        return sparse.hstack(values if isinstance(values, list) else [values]).toarray()

    def log(self) -> Log | None:
        if not (sets := getattr(self.model, "evals_result_", None)):
            return None
        best = self.model.best_iteration_
        return Log(sets, best or self._booster.current_iteration(), first_round=1)

    def for_refits(self) -> Any:
        if not (rounds := getattr(self.model, "best_iteration_", 0)):
            return None
        given = self.model.get_params()
        changes = {name: rounds if name in _ROUNDS else None for name in given if name in (*_ROUNDS, *_STOPPING)}
        return clone(self.model).set_params(**changes)
