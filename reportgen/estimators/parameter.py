"""The parameter that a validation curve varies, and its values."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.settings import did_you_mean

DEPTHS = [1, 2, 3, 5, 8, 13, 21]
SHARES = [0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.0]
_SHARE = re.compile(r"(subsample|colsample_\w+|fraction|ratio|max_features|max_samples)$")


def varied(model: Any, vary: Any) -> tuple[str, list[Any]]:
    """From "max_depth" or {"max_depth": [2, 4, 8]}. A pipeline's step may be left out of the name."""
    if isinstance(vary, str):
        vary = {vary: None}
    if not isinstance(vary, Mapping) or len(vary) != 1:
        raise InputError(f'vary is {vary!r}. Name one parameter, as "max_depth" or {{"max_depth": [2, 4, 8]}}.')
    [(short, values)], known = vary.items(), model.get_params()
    names = [short] if short in known else [name for name in known if name.endswith(f"__{short}")]
    if len(names) != 1:
        hint = f" It could be {' or '.join(names)}." if names else did_you_mean(short, known)
        raise InputError(f"vary names {short!r}, which is not one parameter of the model.{hint}")
    values = _around(short, known[names[0]]) if values is None else values
    if isinstance(values, str) or not isinstance(values, Iterable) or len(values := list(values)) < 2:
        raise InputError(f"vary needs at least two values for {short!r}. Pass them as vary={{{short!r}: [...]}}.")
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    return names[0], sorted(set(values)) if all(isinstance(value, Real) for value in values) else values


def place_of(setting: Any, values: list[Any]) -> int | None:
    """Values made around a setting are rounded, and an estimator among them is another object."""

    def is_same(value: Any) -> bool:
        if isinstance(value, Real) and isinstance(setting, Real):
            return math.isclose(value, setting, rel_tol=1e-5)
        return repr(value) == repr(setting)

    return next((place for place, value in enumerate(values) if is_same(value)), None)


def _around(name: str, current: Any) -> list[Any]:
    if name.endswith("depth") and current in (None, 0, -1):  # each library's way to say "no limit"
        return DEPTHS
    if _SHARE.search(name) and not isinstance(current, Integral):
        return [*SHARES, current] if isinstance(current, Real) and 0 < float(current) < 1 else SHARES
    if isinstance(current, bool) or not isinstance(current, Real) or not float(current) > 0:
        return []
    if isinstance(current, Integral) and not name.endswith(("C", "alpha", "gamma")):
        return sorted({max(round(int(current) * 2.0**power), 1) for power in range(-3, 4)})
    return [float(f"{float(current) * 10.0**power:.6g}") for power in range(-3, 4)]
