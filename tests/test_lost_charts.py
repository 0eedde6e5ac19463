"""A drawing process that dies, here a stand-in that dies of one chart."""

import pytest

import reportgen
from reportgen import charts
from reportgen.charts import process
from reportgen.core.blocks import Bar, BarChart
from reportgen.core.errors import ReportWarning
from tests.sharing import predictions

WORKER = """
import pickle, sys
from reportgen.charts.process import Drawing
while {fatal!r} not in (message := pickle.load(sys.stdin.buffer)):
    pickle.dump(Drawing("<svg></svg>", "{{}}", False), sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


@pytest.fixture
def dies_of(monkeypatch):
    process.stop()
    yield lambda fatal: monkeypatch.setattr(process, "_PROGRAM", WORKER.format(fatal=fatal))
    process.stop()


def test_a_fatal_chart_takes_no_other_with_it(dies_of):
    dies_of(b"fatal")
    blocks = [BarChart("", "x", [Bar(name, 1)]) for name in ("first", "fatal", "third", "fourth")]
    drawn = charts.drawings(blocks)
    assert [isinstance(drawn[block], charts.Drawing) for block in blocks] == [True, False, True, True]
    assert charts.take_losses(blocks) == ["the drawing process ended early"]


def test_an_email_is_written_without_the_pictures_that_were_lost(dies_of, tmp_path):
    dies_of(b"\x03png")
    with pytest.warns(ReportWarning, match="could not be drawn"):
        reportgen.build({"val": predictions(rows=200)}).save(tmp_path / "r.eml")
    assert b"image/png" not in (tmp_path / "r.eml").read_bytes()
