"""The user's own metrics and analyzers, which are plain functions. Cheap to import."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from reportgen.core.errors import InputError

# Analyzers run on threads, but a user's model and functions need not be thread-safe.
USER_CODE = threading.RLock()

Function = Callable[..., Any]


@dataclass(frozen=True)
class Directed:
    """A metric's function, and which way it improves."""

    func: Function
    higher_is_better: bool

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.func(*arguments, **options)


def maximize(function: Function) -> Directed:
    """Marks a metric on which higher is better, so that it can be the headline and be compared with a baseline."""
    return Directed(function, higher_is_better=True)


def minimize(function: Function) -> Directed:
    """Marks a metric on which lower is better, so that it can be the headline and be compared with a baseline."""
    return Directed(function, higher_is_better=False)


def named(keyword: str, functions: Any, taken: Iterable[str]) -> dict[str, Function]:
    if isinstance(functions, Mapping):
        pairs = [(str(name), function) for name, function in functions.items()]
    else:
        listed = functions if isinstance(functions, list | tuple) else [functions]
        pairs = [(_name_of(each), each) for each in listed]
    used = set(taken)
    for name, function in pairs:
        if not callable(function):
            raise InputError(f"{keyword} holds {function!r}, which is not a function. Pass a list of functions.")
        if name in used or name == "<lambda>":
            cause = "has no name" if name == "<lambda>" else f"is called {name!r}, a name already in use"
            raise InputError(f'A function in {keyword} {cause}. Name it with {keyword}={{"my_name": function}}.')
        used.add(name)
    return dict(pairs)


def _name_of(function: Any) -> str:
    while hasattr(function, "func"):  # a partial, or a function with a direction
        function = function.func
    return getattr(function, "__name__", type(function).__name__)
