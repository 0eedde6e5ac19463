"""Horizontal bars or dots, with their intervals and their values written at the right."""

from __future__ import annotations

from collections import Counter
from statistics import median_high
from typing import Any

from reportgen import wording
from reportgen.charts import labels, theme
from reportgen.charts.parts import Extent, Plot, Row, Ticks, add_rules, are_whole, at, finite, series_colour
from reportgen.core.blocks import Bar, BarChart, Estimate

_LABEL_ROOM = 165
_THICKNESS = 14


def plot_bars(chart: BarChart) -> Plot:
    bars = [bar for bar in chart.bars if finite(bar.value)]
    extent = _extent(chart, bars)
    whole = list(dict.fromkeys(bar.label for bar in bars))
    names = dict(zip(whole, labels.wrap_all(whole, _LABEL_ROOM), strict=True))
    middles, centres, height = _stack(bars, names)
    numbers = {key.name: number for number, key in enumerate(theme.keys(chart))}
    rows: list[Row] = [
        {"s": numbers[bar.series], "label": wording.short_name(bar.label), "py": centre, "text": text}
        | {"x": extent.round(bar.value), "lo": extent.round(bar.low), "hi": extent.round(bar.high)}
        for bar, centre, text in zip(bars, centres, _texts(bars, chart.percent), strict=True)
    ]
    left = max((labels.width(line) for lines in names.values() for line in lines), default=0) + 12
    right = max((labels.width(row["text"]) for row in rows), default=0) + 14
    plot = Plot(theme.WIDTH, height, left=max(round(left), 24), right=max(round(right), 30), top=4)
    plot.datasets["points"] = rows
    plot.datasets["labels"] = [{"py": middles[n] - 6.5 * (len(lines) - 1), "text": lines} for n, lines in names.items()]
    plot.lists["names"] = [key.label for key in theme.keys(chart)]
    plot.tooltip = {"captions": {"x": chart.value_label}, "percent": chart.percent}
    _add_marks(plot, chart, extent)
    rules = [rule for rule in chart.rules if finite(rule.value) and rule.axis == "x"]
    add_rules(plot, rules, [extent.position(rule.value) for rule in rules])
    return plot


def _extent(chart: BarChart, bars: list[Bar]) -> Extent:
    values = [value for bar in bars for value in (bar.value, bar.low, bar.high)] + [rule.value for rule in chart.rules]
    if chart.style == "dots":
        return Extent.of(values).padded(0.08)
    return Extent.of([*values, 0] if any(values) else []).padded(0.02)


def _stack(bars: list[Bar], names: dict[str, list[str]]) -> tuple[dict[str, float], list[float], int]:
    """The pixel row of each label and of each bar, and the total height. Bars of one label sit together."""
    counts, step = Counter(bar.label for bar in bars), _THICKNESS + 2
    gap = 16 if len(bars) <= 6 else 8 if len(bars) <= 20 else 3
    middles, height = {}, 0
    for label, lines in names.items():
        room = max(counts[label] * step, 14 * len(lines)) + gap
        middles[label], height = height + room / 2, height + room
    placed: Counter[str] = Counter()
    centres = []
    for bar in bars:
        centres.append(middles[bar.label] + step * (placed[bar.label] - (counts[bar.label] - 1) / 2))
        placed[bar.label] += 1
    return middles, centres, max(height, 30)


def _texts(bars: list[Bar], percent: bool) -> list[str]:
    """All to one precision: that of the typical interval, or else of the largest value."""
    if percent:
        return wording.percents([bar.value for bar in bars])
    supported = [wording.decimals_of(Estimate(bar.value, bar.low, bar.high)) for bar in bars]
    largest = max((abs(bar.value) for bar in bars), default=0) or 1
    known = [decimals for decimals in supported if decimals is not None] or [max(0, wording.usual_decimals(largest))]
    return [_text(bar, median_high(known)) for bar in bars]


def _text(bar: Bar, decimals: int) -> str:
    """A small, sure value beside vague ones is not rounded away."""
    if bar.low is None or bar.high is None or bar.low <= round(bar.value, decimals) <= bar.high:
        return wording.number(bar.value, decimals)
    return wording.unblurred(bar.value, decimals)


def _add_marks(plot: Plot, chart: BarChart, extent: Extent) -> None:
    whole = are_whole(bar.value for bar in chart.bars)
    axis = Ticks.across(extent, plot.inner_width, whole, chart.percent).axis(chart.value_label, plot.width)
    # The title may be wider than the plot: it then borrows the room under the labels.
    axis["titleX"] = min(plot.inner_width / 2, plot.inner_width + plot.right - labels.width(axis["title"]) * 0.54)
    x = at("x", scale=extent.scale(), axis=axis, stack=None)
    y, colour = at("py", scale=None), series_colour(chart)

    def add(mark: dict[str, Any], **encoding: Any) -> None:
        plot.add("points", mark, y=y, **encoding)["transform"] = [{"filter": "indexof(off, datum.s) < 0"}]

    whisker: dict[str, Any] = {"color": colour} if chart.style == "dots" else {"color": {"value": theme.INK}}
    if chart.style == "bars":
        add({"type": "bar", "orient": "horizontal", "size": _THICKNESS}, x=x, x2={"datum": 0}, color=colour)
    if any(finite(bar.low) for bar in chart.bars):
        add({"type": "rule", "strokeWidth": 1.5}, x=x | {"field": "lo"}, x2={"field": "hi"}, **whisker)
    if chart.style == "dots":
        add({"type": "circle", "size": 80, "opacity": 1, "strokeWidth": 0}, x=x, color=colour)
    add({"type": "text", "align": "right", "x": plot.inner_width + plot.right - 2}, text={"field": "text"})
    plot.add("labels", {"type": "text", "align": "right", "x": -8}, y=y, text={"field": "text"})
