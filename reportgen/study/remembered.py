"""Results kept on the study by their arguments, so that analyzers on several threads share the work."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Compute = TypeVar("Compute", bound=Callable[..., Any])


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
