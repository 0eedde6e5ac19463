"""Chart blocks drawn to SVG or PNG, in a worker process that overlaps with the analysis. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from weakref import WeakKeyDictionary

from reportgen.charts import process
from reportgen.charts.process import ChartError, Drawing
from reportgen.core.blocks import Block, Chart, ThresholdExplorer

__all__ = ["ChartError", "Drawing", "drawings", "png", "prefetch", "start"]

# Weak, so that a drawing lasts as long as its report and no longer.
_requested: WeakKeyDictionary[Block, Future[Drawing]] = WeakKeyDictionary()


def start() -> None:
    """Begin warming up the renderer, which takes most of a second."""
    process.start()


def prefetch(blocks: Iterable[Block]) -> None:
    """Begin drawing the charts among these blocks. Safe from any thread; never waits for the renderer."""
    _request(blocks)


def drawings(blocks: Sequence[Block]) -> dict[Block, Drawing | ChartError]:
    """The drawing of each chart among these blocks, or the reason that there is none."""
    drawn = _collect(blocks)
    # A worker that dies takes the charts in its queue with it, so those get a second chance.
    return drawn | _collect([block for block, result in drawn.items() if isinstance(result, process.WorkerLost)])


def png(chart: Chart) -> bytes:
    """The chart with its legend, on white, at twice its size on the page. Raises ChartError."""
    return process.wait(process.submit("png", chart))


def _request(blocks: Iterable[Block]) -> dict[Block, Future[Drawing]]:
    """Needs no lock: threads that race over one chart only draw it twice."""
    charts = [block for block in blocks if isinstance(block, Chart | ThresholdExplorer)]
    for chart in charts:
        if chart not in _requested or process.is_lost(_requested[chart]):
            _requested[chart] = process.submit("svg", chart)
    return {chart: _requested[chart] for chart in charts}


def _collect(blocks: Sequence[Block]) -> dict[Block, Drawing | ChartError]:
    drawn: dict[Block, Drawing | ChartError] = {}
    for block, future in _request(blocks).items():
        try:
            drawn[block] = process.wait(future)
        except ChartError as error:
            drawn[block] = error
    return drawn
