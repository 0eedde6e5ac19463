"""Holds BLAS and OpenMP to one thread. Theirs spin while they wait, which is slow on a machine that is also training."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_blas_lock, _import_lock = threading.Lock(), threading.Lock()
_blas_limit, _blas_holders = ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first to come sets it, and only the last to leave lifts it."""
    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            _blas_limit.enter_context(ThreadpoolController().select(user_api="blas").limit(limits=1))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _blas_limit.close()


def one_thread() -> AbstractContextManager[Any]:
    """For the calling thread's use of scikit-learn, which this loads."""
    load_sklearn()
    return _openmp().limit(limits=1)


def load_sklearn() -> None:
    """Comes before any import of it on a thread: its modules import one another in circles, which two cannot enter."""
    with _import_lock:
        import sklearn.ensemble  # noqa: F401


def start_import() -> None:
    """Begins to load scikit-learn, which takes half a second, so that the wait can overlap other work."""
    threading.Thread(target=load_sklearn).start()


@cache
def _openmp() -> ThreadpoolController:
    # Selected, because lifting a limit resets every library that the controller knows.
    return ThreadpoolController().select(user_api="openmp")
