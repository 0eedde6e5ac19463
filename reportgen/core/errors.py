"""The errors and the warning that users are meant to see, and what they may quote under --redact."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_redacting = ContextVar("redacting", default=False)


class InputError(ValueError):
    """Bad input or usage. The message gives the place, the bad value, the cause and the remedy."""


class AbsentColumn(InputError):
    """An option names a column that the run does not have."""

    def __init__(self, message: str, option: str = "", column: str = "") -> None:
        super().__init__(message)
        self.option, self.column = option, column


class OtherLayout(InputError):
    """A file has a side table's name but holds something else. Beside predictions it is left out, and listed."""


class ReportWarning(UserWarning):
    """The work goes on, but not wholly as the user meant it to."""


class RedactedError(RuntimeError):
    """Stands in for an unexpected exception, whose own message may quote a row."""


def private(content: str, instead: str = "the value") -> str:
    """Every piece of a message that comes from a row, or that a library worded, goes through here."""
    return instead if _redacting.get() else content


@contextmanager
def redacting(redact: bool) -> Iterator[None]:
    """Keeps rows out of whatever is raised inside, in this thread. An inner use cannot undo an outer one."""
    if not redact:
        yield
        return
    token = _redacting.set(True)
    try:
        try:
            yield
        except (InputError, RedactedError, MemoryError, Warning):
            raise
        except Exception as error:
            withheld = RedactedError(f"{type(error).__name__}, whose message --redact withholds")
            raise withheld.with_traceback(error.__traceback__) from None
    except BaseException as error:
        error.__cause__ = error.__context__ = None  # a traceback would print the library's own words
        raise
    finally:
        _redacting.reset(token)
