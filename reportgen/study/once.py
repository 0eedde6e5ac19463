"""A cached property that threads can share."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class once(Generic[T]):
    """Like `functools.cached_property`, but a second thread waits for the first instead of repeating its work."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        name, stored = self._compute.__name__, vars(instance)
        with stored.setdefault(f"_{name}_lock", threading.Lock()):
            if name not in stored:
                stored[name] = self._compute(instance)
        return stored[name]
