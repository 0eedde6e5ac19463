"""An estimator's class, and the parameters that differ from its defaults."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reportgen.core.params import shareable
from reportgen.estimators.predictor import Predictor, is_search, thawed
from reportgen.inputs.layout.parts import Part
from reportgen.inputs.params import read_params

LONGEST_LIST = 20  # a longer one is data, such as a vocabulary, and no setting
DEEPEST = 8


def params_of(predictor: Predictor) -> dict[str, Any]:
    """Named as scikit-learn names them: a step's class under `step`, and its parameters under `step__name`."""
    own = dict(_of_model(predictor.model, "", DEEPEST))
    # As params.json would give them, so that a saved run's settings equal the live one's.
    return shareable(read_params(Part("The model", own | {"model": type(predictor.final).__name__})))


def _of_model(model: Any, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    model = thawed(model)
    model = getattr(model, "best_estimator_", model) if is_search(model) else model
    defaults = _defaults(type(model))
    for name, value in _given(model).items() if depth else ():
        # Pipelines, column transformers and ensembles list their parts as (name, estimator, ...).
        is_parts = isinstance(value, list | tuple) and value and all(map(_is_named_part, value))
        parts = {part[0]: part[1] for part in value} if is_parts else {name: value}
        for key, part in parts.items():
            if _is_estimator(part):
                yield prefix + key, type(thawed(part)).__name__
                yield from _of_model(part, f"{prefix}{key}__", depth - 1)
            elif is_parts or _plain(part) != _plain(defaults.get(name)):
                yield prefix + key, _plain(part)


def _given(model: Any) -> Mapping[str, Any]:
    if not _is_estimator(model):
        return {}
    try:
        return dict(model.get_params(deep=False))
    except (TypeError, AttributeError):  # a class of the user's own that keeps to the convention only in part
        return {}


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _is_named_part(part: Any) -> bool:
    is_named = isinstance(part, tuple) and len(part) > 1 and isinstance(part[0], str)
    return is_named and (_is_estimator(part[1]) or part[1] is None or isinstance(part[1], str))


def _defaults(kind: type) -> dict[str, Any]:
    """The boosting libraries pass most parameters on to a base class."""
    makers = [vars(base)["__init__"] for base in reversed(kind.__mro__) if "__init__" in vars(base)]
    parameters = (
        p for maker in makers if inspect.isfunction(maker) for p in inspect.signature(maker).parameters.values()
    )
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def _plain(value: Any) -> Any:
    """As JSON can hold it. An object is only named, since its repr may hold an address, a path or rows."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size <= LONGEST_LIST):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping | list | tuple | set | frozenset) and len(value) > LONGEST_LIST:
        return f"({len(value):,} values)"
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [*map(_plain, value if isinstance(value, list | tuple) else sorted(value, key=str))]
    return getattr(value, "__name__", type(value).__name__)
