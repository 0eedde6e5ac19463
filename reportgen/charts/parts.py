"""What the kinds of chart share: the frame, numeric axes, series colours and reference lines.

Field names are fixed, and users' text travels only as data, never inside an expression.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reportgen.charts import labels, theme
from reportgen.core.blocks import Block, Rule

LINE = 15  # the height of a line of text
BELOW = 44  # room for an axis's labels and title
Row = dict[str, Any]
Spec = dict[str, Any]  # Vega-Lite, or a part of it


@dataclass
class Plot:
    """A chart being put together. The margins are fixed here, so Vega need not measure text to find them."""

    width: int
    height: int
    left: int
    right: int = 22
    top: int = 10
    bottom: int = BELOW
    layers: list[Spec] = field(default_factory=list)
    datasets: dict[str, list[Row]] = field(default_factory=dict)
    lists: dict[str, list[Any]] = field(default_factory=dict)  # for expressions to index
    tooltip: dict[str, Any] = field(default_factory=dict)  # for charts.js: captions, and how to write numbers

    @property
    def inner_width(self) -> int:
        return self.width - self.left - self.right

    def add(self, data: str, mark: Mapping[str, Any], **encoding: Any) -> Spec:
        """Add a layer that draws the named dataset, unless that is empty."""
        layer = {"data": {"name": data}, "mark": mark, "encoding": encoding}
        if self.datasets[data]:
            self.layers.append(layer)
        return layer


@dataclass(frozen=True)
class Extent:
    low: float
    high: float

    @classmethod
    def of(cls, values: Iterable[float | None]) -> Extent:
        known = [float(value) for value in values if finite(value) and value is not None] or [0.0, 1.0]
        low, high = min(known), max(known)
        slack = 0 if high - low > abs(high) * 1e-9 else abs(low) / 10 or 1
        return cls(low - slack, high + slack)

    def padded(self, share: float) -> Extent:
        """Wider on both sides, but not across zero."""
        slack = (self.high - self.low) * share
        return Extent(max(self.low - slack, 0) if self.low >= 0 else self.low - slack, self.high + slack)

    def scale(self) -> dict[str, Any]:
        return {"domain": [self.low, self.high], "nice": False, "zero": False}

    def position(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def round(self, value: float | None) -> float | None:
        """To far less than a pixel, which keeps the page small."""
        if value is None or not finite(value):
            return None
        rounded = round(float(value), max(0, 4 - math.floor(math.log10(self.high - self.low))))
        return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded


@dataclass(frozen=True)
class Ticks:
    values: list[float]
    texts: list[str]

    @classmethod
    def even(cls, extent: Extent, most: int, whole: bool = False, percent: bool = False) -> Ticks:
        """At most this many steps of 1, 2 or 5 times a power of ten."""
        least = max((extent.high - extent.low) / most * 0.999, 1 if whole else 0)
        power = math.floor(math.log10(least))
        step = next(step for digit in (1, 2, 5, 10) if (step := float(f"{digit}e{power}")) >= least)
        first, last = math.ceil(extent.low / step - 1e-9), math.floor(extent.high / step + 1e-9)
        values = [float(f"{count * step:.14g}") for count in range(first, last + 1)]
        decimals = max(0, -math.floor(math.log10(step) + 1e-9) - 2 * percent)
        style = f",.{decimals}{'%' if percent else 'f'}"
        if not 1e-4 <= max(abs(extent.low), abs(extent.high)) < 1e7:
            return cls(values, list(map(scientific, values)))
        return cls(values, [format(value, style).replace("-", "−") for value in values])

    @classmethod
    def across(cls, extent: Extent, room: float, whole: bool = False, percent: bool = False) -> Ticks:
        """As many as fit side by side."""
        widest = cls.even(extent, 7, whole, percent).width
        return cls.even(extent, max(2, min(7, int(room / (widest + 14)))), whole, percent)

    @property
    def width(self) -> float:
        return max(map(labels.width, self.texts), default=0)

    def axis(self, title: str, room: float, **more: Any) -> dict[str, Any]:
        expression = f"{json.dumps(self.texts)}[indexof({self.values}, datum.value)]"
        placed = {"values": self.values, "tickCount": 100, "labelExpr": expression}  # a low count would thin them
        return {"title": labels.fit(title, room * 0.92), **placed, **more}


def scientific(value: float) -> str:
    digits, power = f"{value:.9e}".split("e")
    return f"{float(digits):.10g}e{int(power)}".replace("-", "−") if value else "0"


def finite(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def are_whole(values: Iterable[float]) -> bool:
    """Counts and steps, between which a tick would mean nothing. Rates that are all 0 or 1 are not."""
    numbers = [float(value) for value in values]
    return all(number.is_integer() for number in numbers) and max(map(abs, numbers), default=0) > 1


def at(name: str, **more: Any) -> dict[str, Any]:
    return {"field": name, "type": "quantitative", **more}


def series_colour(block: Block) -> dict[str, Any]:
    """Rows carry their series' number in `s`."""
    colours = [key.colour for key in theme.keys(block)]
    scale = {"domain": list(range(len(colours))), "range": colours}
    return {"field": "s", "type": "nominal", "scale": scale, "legend": None}


def add_rules(plot: Plot, rules: Sequence[Rule], positions: Sequence[float], free_left: bool = False) -> None:
    """`positions` run from 0 to 1 along each rule's axis.

    Upright rules are labelled above the plot, a line each; level ones at alternate ends, the freer end first.
    """
    upright = [(rule, place) for rule, place in zip(rules, positions, strict=True) if rule.axis == "x"]
    level = [(rule, place) for rule, place in zip(rules, positions, strict=True) if rule.axis == "y"]
    rows = []
    for line, (rule, x, side) in enumerate(_pointed(plot, upright), start=1):
        top = -line * LINE
        rows.append(_rule_row(rule, _room(plot, x, side), side, (x, top), (x, plot.height), top + 9))
    for turn, (rule, place) in enumerate(sorted(level, key=lambda pair: -pair[1])):
        y, side = (1 - place) * plot.height, 1 if turn % 2 != free_left else -1
        ends = [(0, y), (plot.inner_width, y)][::side]
        rows.append(_rule_row(rule, plot.inner_width / min(len(level), 2) - 8, side, ends[0], ends[1], y - 5))
    plot.top += LINE * len(upright) + (6 if any(place > 0.95 for _, place in level) else 0)
    plot.datasets["rules"] = rows
    start = {"x": at("px", scale=None), "y": at("py", scale=None)}
    stroke = {"type": "rule", "color": theme.INK, "strokeDash": [2, 3]}
    plot.add("rules", stroke, **start, x2={"field": "qx"}, y2={"field": "qy"})
    text = {"type": "text", "align": {"expr": "datum.align"}, "dy": 0, "fontStyle": "italic"}
    plot.add("rules", text, x=at("tx", scale=None), y=at("ty", scale=None), text={"field": "text"})


def _pointed(plot: Plot, upright: Sequence[tuple[Rule, float]]) -> list[tuple[Rule, float, int]]:
    """Each rule, its pixel and its label's side, from the lowest label up.

    A label points away from the other rules, so as not to pass for theirs. One with no room for that points to the
    middle, on a higher line, where no other rule crosses it.
    """
    pointed = []
    for rule, place in upright:
        x, inward = place * plot.inner_width, 1 if place < 0.5 else -1
        away = 1 if place * len(upright) > sum(other for _, other in upright) else -1
        is_clear = len(upright) > 1 and labels.width(rule.label) <= _room(plot, x, away)
        pointed.append(((not is_clear, abs(place - 0.5)), (rule, x, away if is_clear else inward)))
    return [each for _, each in sorted(pointed, key=lambda pair: pair[0])]


def _room(plot: Plot, x: float, side: int) -> float:
    return (plot.inner_width - x + plot.right if side > 0 else x + plot.left) - 8


def _rule_row(
    rule: Rule, room: float, side: int, start: tuple[float, float], end: tuple[float, float], text_y: float
) -> Row:
    pixels = {"px": start[0], "py": start[1], "qx": end[0], "qy": end[1], "tx": start[0] + 5 * side, "ty": text_y}
    row: Row = {name: round(value, 1) for name, value in pixels.items()}
    return row | {"text": labels.fit(rule.label, room), "align": "left" if side > 0 else "right"}
