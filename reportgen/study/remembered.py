"""Results kept on the study by their arguments, so that analyzers on several threads share the work."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

Compute = TypeVar("Compute", bound=Callable[..., Any])


class ByContent:
    """An array as an argument of such a function."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self._key = array.dtype.str, hashlib.sha256(array.tobytes()).digest()

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ByContent) and other._key == self._key


def per_study(compute: Compute) -> Compute:
    """For a function of a study and of hashable, positional arguments."""

    @wraps(compute)
    def remembered(study: object, *arguments: object) -> Any:
        lock, results = (
            vars(study).setdefault("_remembered", {}).setdefault((compute, arguments), (threading.Lock(), []))
        )
        with lock:
            if not results:
                results.append(compute(study, *arguments))
        return results[0]

    return cast(Compute, remembered)
