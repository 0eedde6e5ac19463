"""XGBoost's scikit-learn estimators and its bare Booster."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import clone

from reportgen.estimators.data import is_frame
from reportgen.estimators.libraries.adapter import Adapter, Gives, Log


class XGBoost(Adapter):
    name = "XGBoost"

    @property
    def _is_bare(self) -> bool:
        return not hasattr(self.model, "get_booster")

    @property
    def _booster(self) -> Any:
        return self.model if self._is_bare else self.model.get_booster()

    @cached_property
    def _learner(self) -> dict[str, Any]:
        return json.loads(self._booster.save_config())["learner"]

    @property
    def _objective(self) -> str:
        return self._learner["objective"]["name"]

    @property
    def _best_rounds(self) -> int:
        """0 unless the model stops at its best round. A bare booster predicts with all its rounds."""
        return 0 if self._is_bare else getattr(self.model, "best_iteration", -1) + 1

    @cached_property
    def gives(self) -> Gives:
        if self._objective == "binary:hinge":
            return "label"
        if not self._is_bare:
            return super().gives
        # A custom objective leaves the default one, squared error, in the configuration.
        if self._objective in ("reg:squarederror", "reg:logistic") or self._objective.startswith("rank:"):
            return "unstated"
        return "probability" if self._objective.startswith(("binary:", "multi:")) else "quantity"

    def fitted_columns(self, given: Sequence[str]) -> list[str] | None:
        return self._booster.feature_names

    def outputs(self, X: Any) -> Any:
        # These two objectives skip the last step to probabilities, even in `predict_proba`.
        if self._objective == "binary:logitraw":
            return expit(self._predict(X, output_margin=True).astype(float))
        if self._objective == "multi:softmax":
            return softmax(self._predict(X, output_margin=True).astype(float), axis=1)
        return self._predict(X) if self._is_bare else super().outputs(X)

    def labels(self, X: Any) -> Any:
        return None if self._is_bare else self.model.predict(X)

    def has_contributions(self) -> bool:
        return self._learner["gradient_booster"]["name"] != "gblinear"

    def contributions(self, X: Any) -> np.ndarray:
        return self._booster.predict(self._matrix(X), pred_contribs=True, iteration_range=(0, self._best_rounds))

    def _predict(self, X: Any, **options: Any) -> np.ndarray:
        return self.model.predict(self._matrix(X) if self._is_bare else X, **options)

    def _matrix(self, X: Any) -> Any:
        import xgboost

        names = None if is_frame(X) else self._booster.feature_names
        missing = getattr(self.model, "missing", np.nan)
        return xgboost.DMatrix(X, missing=missing, feature_names=names, enable_categorical=True)

    def log(self) -> Log | None:
        if not (sets := getattr(self.model, "evals_result_", None)):
            return None
        rounds = self._best_rounds or self._booster.num_boosted_rounds()
        return Log(sets, rounds, first_round=0)

    def for_refits(self) -> Any:
        from xgboost.callback import EarlyStopping, TrainingCheckPoint

        # A checkpoint callback would overwrite the user's own checkpoints.
        unwanted = (EarlyStopping, TrainingCheckPoint) if self._best_rounds else TrainingCheckPoint
        callbacks = [each for each in self.model.callbacks or () if not isinstance(each, unwanted)]
        copy = clone(self.model).set_params(callbacks=callbacks or None)
        if self._best_rounds:
            copy.set_params(n_estimators=self._best_rounds, early_stopping_rounds=None)
        return copy
