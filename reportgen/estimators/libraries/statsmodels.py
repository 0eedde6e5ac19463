"""The results of fitting a statsmodels model, to a formula or to arrays."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from reportgen.core.spelling import plain
from reportgen.estimators.data import is_frame, to_pandas
from reportgen.estimators.libraries.adapter import Adapter, Gives

# In a term: a quoted name, any other string, or a word that is neither an attribute, a call nor a keyword.
_VARIABLE = re.compile(
    r"""Q\(\s*(['"])(?P<quoted>.*?)\1\s*\)|'.*?'|".*?"|(?<![\w.])(?P<word>[^\W\d]\w*)(?!\w|\s*\(|\s*=[^=])"""
)


class Statsmodels(Adapter):
    @property
    def _specified(self) -> Any:
        """The model before fitting, which holds its data."""
        if not hasattr(self.model, "params") or not hasattr(self.model, "model"):
            raise NotFittedError
        return self.model.model

    @property
    def _formula(self) -> Any:
        data = self._specified.data
        return getattr(data, "model_spec", None) or getattr(data, "design_info", None)

    @cached_property
    def classes(self) -> list[Any]:
        kinds = {kind.__name__ for kind in type(self._specified).__mro__}
        if "OrderedModel" in kinds:
            return np.asarray(self._specified.labels).tolist()
        if "MultinomialModel" in kinds:
            return [self._level(name) for name in self._specified._ynames_map.values()]
        is_binomial = "BinaryModel" in kinds or type(getattr(self._specified, "family", None)).__name__ == "Binomial"
        if not is_binomial or not np.isin(self._specified.endog, (0, 1)).all():
            return []
        names = self._specified.endog_names
        # A formula makes two columns of words or truth values, and the model predicts the first.
        by_level = isinstance(names, list) and all(name.endswith("]") for name in names)
        return [self._level(name) for name in reversed(names)] if by_level else [0, 1]

    def _level(self, name: str) -> str:
        return plain(re.sub(r"^.*?\[(.*)\]$", r"\1", name) if self._formula else name)

    @cached_property
    def gives(self) -> Gives:
        return "probability" if self.classes else "quantity"

    def fitted_columns(self, given: Sequence[str]) -> list[str] | None:
        if self._formula:
            used = self._variables()
            return [str(name) for name in self._specified.data.frame if name in used]
        if not is_frame(fitted := self._specified.data.orig_exog):
            return None
        constant = self._constant()
        return [str(name) for place, name in enumerate(fitted.columns) if place != constant or str(name) in given]

    def _variables(self) -> set[str]:
        if hasattr(self._formula, "required_variables"):  # formulaic, as opposed to patsy
            return set(self._formula.required_variables)
        return {match["quoted"] or match["word"] for match in _VARIABLE.finditer(" ".join(self._formula.term_names))}

    def _constant(self) -> int | None:
        """The place of the column that `add_constant` made."""
        names = self._specified.exog_names
        return names.index("const") if "const" in names else None

    def outputs(self, X: Any) -> Any:
        if self._formula:
            return self.model.predict(to_pandas(X) if is_frame(X) else X)
        rows, constant = np.asarray(X, dtype=float), self._constant()
        rows = rows.reshape(len(rows), -1)
        if constant is not None and rows.shape[1] == len(self._specified.exog_names) - 1:
            rows = np.insert(rows, constant, 1, axis=1)
        return self.model.predict(rows)

    def labels(self, X: Any) -> Any:
        return None
