"""How the command ends. Exit 1 is the gate's alone, whatever else goes wrong."""

from __future__ import annotations

import io
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO

import click

from reportgen import terminal
from reportgen.core.errors import InputError, RedactedError, ReportWarning

GATE_TRIPPED, BAD_INPUT, CRASHED, INTERRUPTED = 1, 2, 3, 130


class GateTripped(Exception):
    """Raised once the reports are written."""


def exit_code_of(command: Callable[[], object]) -> int:
    with _forgiving_streams(), _plain_warnings():
        try:
            command()
        except GateTripped:
            return GATE_TRIPPED
        except click.UsageError as error:
            error.show()
            return BAD_INPUT
        except (SystemExit, click.Abort) as stop:  # Click makes these of some other exceptions
            if isinstance(stop, SystemExit) and stop.code in (None, 0, BAD_INPUT, CRASHED, INTERRUPTED):
                return int(stop.code or 0)
            cause = _first_cause(stop)
            if isinstance(cause, KeyboardInterrupt):
                return INTERRUPTED
            terminal.say(_crash(cause), sys.stderr)
            return CRASHED
        except InputError as error:
            terminal.say(f"Error: {error}", sys.stderr)
            return BAD_INPUT
        except KeyboardInterrupt:
            return INTERRUPTED
        except MemoryError:
            terminal.say("Error: The memory ran out. Report on fewer rows or columns.", sys.stderr)
            return CRASHED
        except BaseException as error:  # a panic in a Rust library is no Exception
            terminal.say(_crash(error), sys.stderr)
            return CRASHED
    return 0


def _first_cause(error: BaseException) -> BaseException:
    return error if error.__context__ is None else _first_cause(error.__context__)


def _crash(error: BaseException) -> str:
    package = Path(__file__).parent
    ours = [frame for frame in traceback.extract_tb(error.__traceback__) if package in Path(frame.filename).parents]
    place = f" in {Path(ours[-1].filename).relative_to(package).as_posix()}, line {ours[-1].lineno}" if ours else ""
    cause = str(error) if isinstance(error, RedactedError) else f"{type(error).__name__}: {error}"
    return f"Error: reportgen crashed{place} ({cause}). Please report this as a bug."


@contextmanager
def _plain_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        usual = warnings.showwarning

        def show(message: Warning | str, category: type[Warning], *place: Any) -> None:
            if category is ReportWarning:
                terminal.say(f"Warning: {message}", sys.stderr)
            else:
                usual(message, category, *place)

        warnings.simplefilter("always", ReportWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield


@contextmanager
def _forgiving_streams() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    out: Any = _Forgiving(sys.stdout or io.StringIO())  # None where it was closed before Python started
    err: Any = _Forgiving(sys.stderr or io.StringIO())
    with redirect_stdout(out), redirect_stderr(err):
        try:
            yield
        finally:
            out.flush()
            err.flush()


class _Forgiving:
    """A stream whose reader may leave, as `| head` does, without that changing the outcome."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        with self._discarding_on_failure():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding_on_failure():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _discarding_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            # Python flushes once more as it ends, and would exit 120 if that failed.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
