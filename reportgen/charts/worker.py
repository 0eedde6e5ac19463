"""The drawing process: pickled requests on standard input, pickled answers on standard output."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import pickle
import sys
from typing import Any

import vl_convert

from reportgen.charts import specs, svg, theme
from reportgen.charts.process import ChartError, Drawing
from reportgen.core.blocks import Chart, ThresholdExplorer


def draw_svg(block: Chart | ThresholdExplorer) -> Drawing:
    spec = specs.live(block)
    text = json.dumps(spec, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    picture = svg.compact(vl_convert.vegalite_to_svg(specs.unmeasured(spec), allowed_base_urls=[]))
    return Drawing(picture, text, wide=spec["width"] > theme.WIDTH)


def draw_png(chart: Chart) -> bytes:
    return vl_convert.vegalite_to_png(specs.standalone(chart), scale=2, allowed_base_urls=[])


def answer(message: bytes) -> Any:
    try:
        kind, block = pickle.loads(message)
        return draw_png(block) if kind == "png" else draw_svg(block)
    except Exception as error:
        # Only the type: the message may hold a path or a row's value.
        return ChartError(f"the renderer raised {type(error).__name__}")


def main() -> None:
    # Starts the JavaScript engine while the parent is still reading its input.
    vl_convert.vegalite_to_vega({"data": {"values": []}, "mark": "point"})
    gc.freeze()
    gc.enable()
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            pickle.dump(answer(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
            sys.stdout.buffer.flush()
    os._exit(0)  # nothing is left to save, and the engine is slow to take apart
