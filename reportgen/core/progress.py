"""One line on a terminal that says what is being worked on. Quick work, and any other stream, get nothing."""

from __future__ import annotations

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

QUIET_SECONDS, TICK_SECONDS = 1.0, 0.2


class _Line:
    """Lasts while any step does, on any thread. The earliest step comes first, since it holds the later ones."""

    def __init__(self, stream: TextIO) -> None:
        self.steps: dict[object, str] = {}
        self._stream, self._began, self._shown = stream, time.monotonic(), ""
        self._ended = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)
        self._ticker.start()

    def end(self) -> None:
        self._ended.set()
        self._ticker.join()

    def _tick(self) -> None:
        while not self._ended.wait(TICK_SECONDS):
            if (seconds := time.monotonic() - self._began) >= QUIET_SECONDS:
                self._show(" · ".join([f"{seconds:.0f} s", *filter(None, list(self.steps.values()))]))
        self._show("")

    def _show(self, text: str) -> None:
        # Runs' names must not act as escapes, and a line that wraps cannot be written over.
        text = "".join(filter(str.isprintable, text))[: shutil.get_terminal_size().columns - 1]
        if text != self._shown:
            print(f"\r{text:<{len(self._shown)}}\r", end="", file=self._stream, flush=True)
            self._shown = text


_line: _Line | None = None
_lock = threading.Lock()


@contextmanager
def working(step: str) -> Iterator[Callable[[str], None]]:
    """Shows the step while the block runs. Gives a function that rewords it."""
    global _line
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda step: None
        return
    key = object()
    with _lock:
        line = _line = _line or _Line(sys.stderr)
        line.steps[key] = step
    try:
        yield lambda step: line.steps.update({key: step})
    finally:
        with _lock:
            del line.steps[key]
            if not line.steps:
                _line = None
                line.end()
