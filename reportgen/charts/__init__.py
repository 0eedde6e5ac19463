"""Chart blocks drawn to SVG or PNG, in a worker process that overlaps with the analysis. Cheap to import."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from reportgen.charts import process
from reportgen.charts.process import ChartError, Drawing
from reportgen.core.blocks import Block, Chart, ThresholdExplorer

__all__ = ["ChartError", "Drawing", "drawings", "png", "pngs", "prefetch", "start", "take_losses"]

MOST_DEATHS = 3  # in a row; then the fault is the machine's, not a chart's

# Weak, so that a drawing lasts as long as its report and no longer.
_requested: WeakKeyDictionary[Block, Future[Drawing]] = WeakKeyDictionary()
_losses: WeakKeyDictionary[Block, str] = WeakKeyDictionary()


def start() -> None:
    """Begin warming up the renderer, which takes most of a second."""
    process.start()


def prefetch(blocks: Iterable[Block]) -> None:
    """Begin drawing the charts among these blocks. Safe from any thread; never waits for the renderer."""
    _request(blocks)


def drawings(blocks: Sequence[Block]) -> dict[Block, Drawing | ChartError]:
    """The drawing of each chart among these blocks, or the reason that there is none."""
    return _collect("svg", _request(blocks))


def png(chart: Chart) -> bytes:
    """The chart with its legend, on white, at twice its size on the page. Raises ChartError."""
    drawn = _collect("png", {chart: process.submit("png", chart)})[chart]
    if isinstance(drawn, ChartError):
        raise drawn
    return drawn


def pngs(charts: Sequence[Chart]) -> dict[Chart, bytes]:
    """Of those charts that can be drawn."""
    drawn = {}
    for chart in charts:
        with suppress(ChartError):
            drawn[chart] = png(chart)
    return drawn


def take_losses(blocks: Iterable[Block]) -> list[str]:
    """The reason for each of these charts that was asked for in vain since the last call."""
    return [_losses.pop(block) for block in blocks if block in _losses]


def _request(blocks: Iterable[Block]) -> dict[Block, Future[Drawing]]:
    """Needs no lock: threads that race over one chart only draw it twice."""
    charts = [block for block in blocks if isinstance(block, Chart | ThresholdExplorer)]
    for chart in charts:
        if chart not in _requested or process.is_lost(_requested[chart]):
            _requested[chart] = process.submit("svg", chart)
    return {chart: _requested[chart] for chart in charts}


def _collect(kind: process.Kind, requested: Mapping[Block, Future[Any]]) -> dict[Block, Any]:
    """A worker that dies takes its queue with it. Those charts go again singly, so that one cannot sink the rest."""
    drawn = {block: _answer(future) for block, future in requested.items()}
    deaths = 0
    for block in [block for block, answer in drawn.items() if isinstance(answer, process.WorkerLost)]:
        if deaths == MOST_DEATHS:
            break
        future = process.submit(kind, block)
        drawn[block] = _answer(future)
        deaths = deaths + 1 if isinstance(drawn[block], process.WorkerLost) else 0
        if kind == "svg":
            _requested[block] = future
    _losses.update({block: str(answer) for block, answer in drawn.items() if isinstance(answer, ChartError)})
    return drawn


def _answer(future: Future[Any]) -> Any:
    try:
        return process.wait(future)
    except ChartError as error:
        return error
