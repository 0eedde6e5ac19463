"""An unfitted copy of a model that can be fitted on (X, y) alone."""

from __future__ import annotations

from copy import deepcopy
from typing import Any

from sklearn import get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from reportgen.estimators.libraries import adapter_for


def fresh(model: Any) -> Any:
    """Seeded. A booster that stopped early keeps its rounds, as refits have no evaluation set."""
    stand_ins = {id(part): adapter_for(part).for_refits() for part in _parts(model)}
    stand_ins = {key: stand_in for key, stand_in in stand_ins.items() if stand_in is not None}
    # Copying with these as the memo swaps each one in, however deep it lies.
    copy = clone(deepcopy(model, stand_ins) if stand_ins else model)
    unseeded = [name for name, value in copy.get_params().items() if value is None]
    return copy.set_params(**{name: 0 for name in unseeded if name.rpartition("__")[2] == "random_state"})


def fitted_part(model: Any) -> str | None:
    """The name of a part that fitting leaves as it is, so that it has seen rows that a refit holds out."""
    for part in _parts(model):
        is_prefit = getattr(part, "prefit", False) is True or str(getattr(part, "cv", None)) == "prefit"
        if isinstance(part, FrozenEstimator) or is_prefit:
            return type(part).__name__
    return None


def _parts(model: Any) -> list[Any]:
    inner = model.get_params().values()
    return [model, *(part for part in inner if hasattr(part, "get_params") and not isinstance(part, type))]


def weight_keyword(model: Any) -> str | None:
    """The argument of `fit` that carries sample weights to the last step; None if that takes none."""
    if isinstance(model, Pipeline):
        if get_config()["enable_metadata_routing"]:
            return "sample_weight" if model.get_metadata_routing().consumes("fit", ["sample_weight"]) else None
        name, last = model.steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else None
