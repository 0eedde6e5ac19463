"""The parent's side of the drawing process.

vl-convert holds the GIL while it draws, so a thread would stall the analysis. The worker is a plain subprocess:
unlike multiprocessing, that never runs the user's script a second time.
"""

from __future__ import annotations

import atexit
import contextlib
import io
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from reportgen.core.blocks import Block

PATIENCE = 60.0  # seconds that one chart may take, start-up on a busy machine included
# Collecting garbage during the imports only costs time; main() turns it back on.
_PROGRAM = "import gc; gc.disable(); from reportgen.charts.worker import main; main()"
T = TypeVar("T")
Kind = Literal["svg", "png"]


@dataclass(frozen=True)
class Drawing:
    svg: str
    spec: str  # Vega-Lite as JSON, with the layers that only a live chart needs
    wide: bool  # needs the whole width of the page


class ChartError(Exception):
    """A chart could not be drawn."""


class WorkerLost(ChartError):
    """The worker ended before it reached this chart."""


class _Worker:
    """Answers come in the order of the requests. A thread tends each pipe, so that no caller blocks on one."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.pipes: list[Any] = [self.process.stdin, self.process.stdout]
        self.outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.unanswered: deque[Future[Any]] = deque()
        self.threads = [threading.Thread(target=tend, daemon=True) for tend in (self._write, self._read)]
        for thread in self.threads:
            thread.start()

    def _write(self) -> None:
        with contextlib.suppress(OSError), io.BufferedWriter(self.pipes[0]) as pipe:
            for message in iter(self.outbox.get, None):
                pickle.dump(message, pipe)
                pipe.flush()

    def _read(self) -> None:
        global _worker
        with contextlib.suppress(Exception), io.BufferedReader(self.pipes[1]) as pipe:
            while True:
                answer = pickle.load(pipe)
                self.unanswered.popleft().set_result(answer)
        self.process.kill()
        self.process.wait()
        self.outbox.put(None)
        with _lock:
            _worker = None
        for future in self.unanswered:
            future.set_result(WorkerLost("the drawing process ended early"))


_worker: _Worker | None = None
_lock = threading.RLock()


def start() -> _Worker | None:
    """The running worker; None where no process can be started."""
    global _worker
    with _lock, contextlib.suppress(OSError):
        _worker = _worker or _Worker()
    return _worker


def submit(kind: Kind, block: Block) -> Future[Any]:
    future: Future[Any] = Future()
    try:
        message = pickle.dumps((kind, block))
    except (pickle.PicklingError, TypeError, AttributeError):
        future.set_result(ChartError("it holds something other than plain values"))
        return future
    with _lock:
        if worker := start():
            worker.unanswered.append(future)
            worker.outbox.put(message)
        else:
            future.set_result(WorkerLost("the drawing process could not be started"))
    return future


def wait(future: Future[T]) -> T:
    try:
        answer = future.result(PATIENCE)
    except TimeoutError:
        stop()
        raise ChartError("drawing it took too long") from None
    if isinstance(answer, ChartError):
        # A copy, because a traceback on the stored error would keep the whole report alive.
        raise type(answer)(*answer.args)
    return answer


def is_lost(future: Future[Any]) -> bool:
    return future.done() and isinstance(future.result(), WorkerLost)


@atexit.register
def stop() -> None:
    """A parent that is killed never gets here; its worker then ends on finding the pipes closed."""
    if worker := _worker:
        worker.process.kill()
        for thread in worker.threads:
            thread.join(PATIENCE)


def _disown() -> None:
    """A forked child has the parent's pipes but not the threads that tend them."""
    global _worker, _lock
    worker, _worker, _lock = _worker, None, threading.RLock()
    if worker:
        for pipe in worker.pipes:
            pipe.close()
        for future in worker.unanswered:
            future.set_result(WorkerLost("the drawing process belongs to the parent process"))


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)
