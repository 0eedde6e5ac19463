"""Holds BLAS and OpenMP to one thread. More spin while they wait, which is slow on a machine that is also training."""

from __future__ import annotations

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache, lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


class _BlasLimit:
    """The limit is the whole process's, so the first to come sets it, and only the last to leave lifts it.

    A thread of its own does both, since threadpoolctl lets no other thread lift a limit than the one that set it.
    """

    def __init__(self) -> None:
        self._lock, self._holders, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                keeper, limit = self._undo.enter_context(ThreadPoolExecutor(1)), ExitStack()
                self._undo.callback(keeper.submit, limit.close)
                blas = _blas(len(sys.modules))
                keeper.submit(lambda: limit.enter_context(blas.limit(limits=1))).result()
            self._holders += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._undo.close()


ONE_BLAS_THREAD = _BlasLimit()


def one_openmp_thread() -> AbstractContextManager[Any]:
    """For the calling thread alone. scikit-learn must be loaded."""
    return _openmp().limit(limits=1)


@lru_cache(maxsize=1)
def _blas(modules: int) -> ThreadpoolController:
    """Finding the libraries is slow, and only an import can have added one."""
    return ThreadpoolController().select(user_api="blas")


@cache
def _openmp() -> ThreadpoolController:
    # Selected, because lifting a limit resets every library that the controller knows.
    return ThreadpoolController().select(user_api="openmp")
