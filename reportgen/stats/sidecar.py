"""A second process for pure functions that would hold the interpreter lock. Without one, they run in place."""

from __future__ import annotations

import gc
import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from reportgen.stats.threads import ONE_BLAS_THREAD

T = TypeVar("T")

_pipe: Any = None
_lock = threading.Lock()


def start() -> None:
    """For the command alone, before it reads anything. A fork has NumPy, SciPy and pandas loaded already.

    A fresh process would spend what it saves on loading those, and forking is safe only on Linux.
    """
    global _pipe
    if sys.platform != "linux" or _pipe or "sklearn" in sys.modules:
        return
    gc.freeze()  # a collection in either process would otherwise copy every page that they share
    with suppress(OSError):
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            multiprocessing.get_context("fork").Process(target=_serve, args=(theirs, ours), daemon=True).start()
        _pipe = ours


def is_running() -> bool:
    return _pipe is not None


def call(function: Callable[..., T], *arguments: Any) -> T:
    """If the process ends, for an error or any other reason, the work is done here, where the error can be raised."""
    global _pipe
    with _lock:
        if _pipe:
            try:
                _pipe.send((function, arguments))
                return _pipe.recv()
            except (EOFError, OSError):
                _pipe = None
    return function(*arguments)


def _serve(pipe: Any, parents_end: Any) -> None:
    parents_end.close()  # or a parent that is killed would go unnoticed
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(Exception), ONE_BLAS_THREAD:
        while True:
            function, arguments = pipe.recv()
            pipe.send(function(*arguments))
