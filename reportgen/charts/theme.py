"""The one look that all charts share, and the legend that the page writes beside each."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import cycle
from typing import Any

from reportgen import wording
from reportgen.core.blocks import BarChart, Block, XYChart

WIDTH, WIDE = 430, 880  # half of the page's column, and all of it
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"  # vl-convert carries the first; the others match its widths
FONT_SIZE = 12
INK = "currentColor"  # follows the page into dark mode
GUIDE = "#8a93a0"
HEAT = "#2a7fd0"

# Splits take Okabe and Ito's colour-blind-safe colours; other series take Paul Tol's, so none passes for a split.
_SPLITS = {"train": "#e69f00", "val": "#1b80c4", "test": "#009e73", "baseline": "#cc79a7"}
_SPLITS |= {wording.split_name(split): colour for split, colour in _SPLITS.items()}
_BLUES = ("#6f63c2", "#33bbee")  # too near validation's blue to share a chart with it
_SPLITS |= {f"this run ({name})": colour for name, colour in _SPLITS.items()}
_OTHERS = ("#cc3311", "#44aa99", "#ee7733", "#ee3377", "#999933", "#ddcc77", "#117733", "#cc6677")


def config(font_size: int = FONT_SIZE) -> dict[str, Any]:
    """All text stands on its baseline at a given offset, so that no position depends on the font size."""
    axis = {
        "domain": False,
        "ticks": False,
        "gridColor": INK,
        "gridOpacity": 0.14,
        "labelColor": INK,
        "labelFontSize": font_size,
        "labelBaseline": "alphabetic",
        "labelLimit": 0,
        "labelFlush": False,
        "labelOverlap": False,
        "titleColor": INK,
        "titleFontSize": font_size,
        "titleFontWeight": 600,
        "titleBaseline": "alphabetic",
    }
    return {
        "font": FONT,
        "aria": False,  # the page describes each chart as a whole
        "view": {"stroke": None},
        "axis": axis,
        "axisX": {"labelPadding": 17, "titleY": 37},
        "axisY": {"labelPadding": 7, "labelOffset": 4},
        "text": {"color": INK, "fontSize": font_size, "baseline": "alphabetic", "dy": 4, "lineHeight": 13},
    }


@dataclass(frozen=True)
class Key:
    """One entry of a legend."""

    name: str
    colour: str
    style: str

    @property
    def label(self) -> str:
        return wording.split_name(self.name)


def split_colour(split: str) -> str:
    return _SPLITS.get(split, _OTHERS[0])


def keys(block: Block) -> list[Key]:
    """One for each series name, in the order of first use."""
    styles: dict[str, str] = {}
    if isinstance(block, XYChart):
        for series in block.series:
            styles.setdefault(series.name, series.style)
    elif isinstance(block, BarChart):
        styles = {bar.series: block.style for bar in block.bars}
    others = cycle(_OTHERS + _BLUES if styles.keys() & {"val", "validation"} else _BLUES + _OTHERS)
    return [
        Key(name, GUIDE if style == "guide" else _SPLITS.get(name) or next(others), style)
        for name, style in styles.items()
    ]


def legend(block: Block) -> dict[int, Key]:
    """The keys worth showing, by series number: not for a lone series that is no split, nor for self-named bars."""
    every = keys(block)
    if isinstance(block, BarChart) and all(wording.split_name(b.series) in b.label.lower() for b in block.bars):
        return {}
    return {at: key for at, key in enumerate(every) if key.name and (len(every) > 1 or key.name in _SPLITS)}
