import io
import sys
import threading

import pandas as pd
import pytest

import reportgen
from reportgen.core import progress
from reportgen.core.progress import working


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Condition()

    def isatty(self):
        return True

    def write(self, text):
        with self.written:
            self.written.notify_all()
            return super().write(text)

    def comes_to_show(self, text):
        with self.written:
            return self.written.wait_for(lambda: text in self.getvalue(), 30)

    def is_cleared(self):
        *_, shown, _, last, _ = self.getvalue().split("\r")
        return not last.strip() and len(last) >= len(shown.rstrip())


@pytest.fixture
def attach(monkeypatch):
    def attach(stream, quiet=0):
        monkeypatch.setattr(sys, "stderr", stream)
        monkeypatch.setattr(progress, "QUIET_SECONDS", quiet)
        monkeypatch.setattr(progress, "TICK_SECONDS", 0.001)
        return stream

    return attach


def test_steps_show_outermost_first_and_are_cleared_after_an_error(attach):
    terminal = attach(Terminal())
    with pytest.raises(ValueError), working("Reading") as reword:
        reword("Checking a\x1b[2J")
        with working("Drift"):
            assert terminal.comes_to_show("Checking a[2J · Drift")
        raise ValueError
    assert terminal.is_cleared()


def test_quick_work_shows_nothing(attach):
    terminal = attach(Terminal(), quiet=600)
    with working("Reading"):
        pass
    assert terminal.getvalue() == ""


def test_a_stream_that_is_no_terminal_gets_nothing(attach):
    stream = attach(io.StringIO())
    reportgen.build(pd.DataFrame({"y_true": [0, 1] * 20, "y_pred": [0, 1, 1, 1] * 10}))
    assert stream.getvalue() == ""


def test_python_shows_the_analysis_that_is_running(attach):
    terminal, shown = attach(Terminal()), []

    def slow(run):
        shown.append(terminal.comes_to_show("Slow"))

    reportgen.build(pd.DataFrame({"y_true": [0, 1] * 20, "y_pred": [0, 1, 1, 1] * 10}), analyzers={"Slow": slow})
    assert shown == [True] and terminal.is_cleared()
