"""CatBoost's classifier and regressor, and the plain model that `catboost.train` gives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from sklearn.exceptions import NotFittedError

from reportgen.estimators.libraries.adapter import Adapter, Gives, Log

_NEED_AN_EVALUATION_SET = ("early_stopping_rounds", "use_best_model", "od_type", "od_wait", "od_pval")
_OUTPUT = ("verbose", "silent", "logging_level", "verbose_eval", "save_snapshot", "snapshot_file")
_ROUNDS = ("iterations", "n_estimators", "num_boost_round", "num_trees")
# A parameter that was left at its default is not listed, so `vary` could not name it. By its synonyms:
_TUNED = (("depth", "max_depth"), ("l2_leaf_reg", "reg_lambda"))


class CatBoost(Adapter):
    @property
    def _loss(self) -> str:
        if not self.model.is_fitted():
            raise NotFittedError
        return self.model.get_all_params().get("loss_function", "")

    @cached_property
    def gives(self) -> Gives:
        classifies = self._loss.startswith(("MultiLogloss", "MultiCrossEntropy", "CrossEntropy")) or self.classes
        return "probability" if classifies else "quantity"

    def fitted_columns(self, given: Sequence[str]) -> list[str] | None:
        names = self.model.feature_names_ or []
        return None if names == [str(place) for place in range(len(names))] else names

    def category_columns(self) -> list[str]:
        return [self.model.feature_names_[place] for place in self.model.get_cat_feature_indices()]

    def outputs(self, X: Any) -> Any:
        if self.gives == "probability":
            return self.model.predict(X, prediction_type="Probability")
        outputs = self.model.predict(X)
        return outputs[:, 0] if self._loss == "RMSEWithUncertainty" else outputs

    def labels(self, X: Any) -> Any:
        return self.model.predict(X, prediction_type="Class")

    @property
    def _stopped_early(self) -> bool:
        return self.model.is_fitted() and self.model.best_iteration_ == self.model.tree_count_ - 1

    def log(self) -> Log | None:
        sets = self.model.evals_result_ or {}
        if set(sets) <= {"learn"}:
            return None
        return Log(sets, self.model.tree_count_, first_round=0)

    def for_refits(self) -> Any:
        given = self.model.get_params()
        if self.model.is_fitted():
            given = self._as_fitted(given)
        if isinstance(weights := given.get("class_weights"), dict):
            given |= {"class_names": list(weights), "class_weights": list(weights.values())}
        # CatBoost copies a list that it is given, which scikit-learn's `clone` refuses. A tuple stays itself.
        kept = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
        kept = {name: value for name, value in kept.items() if name not in _OUTPUT}
        kept |= {"logging_level": "Silent", "allow_writing_files": False}
        return type(self.model)(**kept) if hasattr(self.model, "_estimator_type") else type(self.model)(kept)

    def _as_fitted(self, given: dict[str, Any]) -> dict[str, Any]:
        """With what was passed to `fit`, and the rounds that were kept."""
        used = self.model.get_all_params()
        given = {name: value for name, value in given.items() if name not in _NEED_AN_EVALUATION_SET}
        given |= {names[0]: used[names[0]] for names in _TUNED if names[0] in used and given.keys().isdisjoint(names)}
        for kind in ("cat", "text", "embedding"):
            if places := getattr(self.model, f"get_{kind}_feature_indices")():
                given[f"{kind}_features"] = places
        if self._stopped_early:
            given[next((name for name in _ROUNDS if name in given), "iterations")] = self.model.tree_count_
            if "eta" not in given:  # the default rate would follow the number of rounds
                given["learning_rate"] = self.model.learning_rate_
        return given
