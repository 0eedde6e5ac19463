"""Lines, bands and points against two numeric axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from reportgen.charts import theme
from reportgen.charts.parts import (
    Extent,
    Plot,
    Row,
    Spec,
    Ticks,
    add_rules,
    are_whole,
    at,
    finite,
    scientific,
    series_colour,
)
from reportgen.core.blocks import Series, XYChart

HEIGHT = 225
LIVE_ONLY = "hover"
_DAY = 86400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_MARKERS = 60  # more than this and the markers hide their line


def plot_xy(chart: XYChart) -> Plot:
    x, y = _x_extent(chart), _y_extent(chart)
    y_ticks = Ticks.even(y, 6)
    plot = Plot(theme.WIDTH, HEIGHT, left=round(y_ticks.width) + 30)
    x_ticks = _x_ticks(chart, x, plot.inner_width)
    plot.right = max(12, round(x_ticks.width / 2))
    numbers = {key.name: number for number, key in enumerate(theme.keys(chart))}
    plot.datasets["points"] = [
        {"s": numbers[series.name], "k": k} | row
        for k, series in enumerate(chart.series)
        for row in _rows(chart, series, x, y)
    ]
    plot.lists["names"] = [key.label for key in theme.keys(chart)]
    plot.tooltip = {"captions": {"x": chart.x_label, "y": chart.y_label}, "dates": chart.x_scale == "date"}
    across = {"type": "log", "domain": [10**x.low, 10**x.high], "nice": False} if chart.x_scale == "log" else x.scale()
    x_axis = x_ticks.axis(chart.x_label, plot.inner_width)
    y_axis = y_ticks.axis(chart.y_label, HEIGHT + 30, titleX=12 - plot.left, titleY=HEIGHT / 2 + 4)
    _add_marks(plot, chart, at("x", scale=across, axis=x_axis), at("y", scale=y.scale(), axis=y_axis))
    places = {
        rule: x.position(_along(chart, rule.value)) if rule.axis == "x" else y.position(rule.value)
        for rule in chart.rules
        if finite(rule.value)
    }
    visible = {rule: place for rule, place in places.items() if 0 <= place <= 1}
    levels = [place for rule, place in visible.items() if rule.axis == "y"]
    near = [row for row in plot.datasets["points"] if any(-0.02 < y.position(row["y"]) - up < 0.1 for up in levels)]
    free_left = sum(x.position(_along(chart, row["x"])) - 0.5 for row in near) > 0
    add_rules(plot, list(visible), list(visible.values()), free_left)
    return plot


def _along(chart: XYChart, value: float) -> float:
    """An x value on the scale that the axis spaces evenly."""
    if chart.x_scale != "log":
        return value
    return math.log10(value) if finite(value) and value > 0 else math.nan


def _x_extent(chart: XYChart) -> Extent:
    values = [value for series in chart.series for value in series.x]
    values += [rule.value for rule in chart.rules if rule.axis == "x"]
    extent = Extent.of(_along(chart, value) for value in chart.x_domain or values)
    has_markers = any(series.style in ("points", "cloud", "dotted") for series in chart.series)
    return extent.padded(0.03) if has_markers and not chart.x_domain else extent


def _y_extent(chart: XYChart) -> Extent:
    if chart.y_domain:
        return Extent.of(chart.y_domain)
    values = [value for series in chart.series for part in _y_parts(series) for value in part]
    return Extent.of(values + [rule.value for rule in chart.rules if rule.axis == "y"]).padded(0.05)


def _y_parts(series: Series) -> list[Sequence[float]]:
    return [series.y] if series.low is None or series.high is None else [series.y, series.low, series.high]


def _rows(chart: XYChart, series: Series, x: Extent, y: Extent) -> list[Row]:
    rows = []
    for across, *up in zip(series.x, *_y_parts(series), strict=True):
        if finite(_along(chart, across)) and finite(up[0]):
            row: Row = {"x": float(f"{across:.6g}") if chart.x_scale == "log" else x.round(across)}
            rows.append(row | dict(zip(("y", "lo", "hi"), map(y.round, up), strict=False)))
    return rows


def _x_ticks(chart: XYChart, x: Extent, room: float) -> Ticks:
    if chart.x_scale == "linear":
        return Ticks.across(x, room, are_whole(value for series in chart.series for value in series.x))
    return _log_ticks(x) if chart.x_scale == "log" else _date_ticks(x)


def _log_ticks(x: Extent) -> Ticks:
    """The finest round steps that give at most six ticks."""
    if x.high - x.low < 0.5:
        return Ticks.even(Extent(10**x.low, 10**x.high), 4)
    powers = range(math.floor(x.low), math.ceil(x.high) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ticks = [float(f"{step}e{power}") for power in powers for step in steps]
        ticks = [tick for tick in ticks if -1e-9 <= x.position(math.log10(tick)) <= 1 + 1e-9]
        if len(ticks) <= 6:
            break
    ticks = ticks[:: math.ceil(len(ticks) / 6)]
    plain = ticks[0] >= 1e-4 and ticks[-1] < 1e6
    return Ticks(ticks, [f"{tick:,g}" if plain else scientific(tick) for tick in ticks])


def _date_ticks(x: Extent) -> Ticks:
    """Three or four, at midnight where the span is days."""
    span = x.high - x.low
    units = [(_DAY, "%d %b %Y"), (3600, "%d %b %H:%M"), (60, "%d %b %H:%M")]
    unit, style = next((pair for pair in units if span >= 3 * pair[0]), (1, "%H:%M:%S"))
    step = unit * math.ceil(span / 3.6 / unit)
    seconds = list(range(math.ceil(x.low / unit) * unit, math.floor(x.high) + 1, step))
    return Ticks(list(map(float, seconds)), [format(_EPOCH + timedelta(seconds=s), style) for s in seconds])


def _add_marks(plot: Plot, chart: XYChart, x: dict[str, Any], y: dict[str, Any]) -> None:
    clip = _overflows(chart)
    colour = series_colour(chart)

    def add(among: Sequence[Series], mark: Spec, **more: Any) -> Spec | None:
        wanted = [k for k, series in enumerate(chart.series) if any(series is other for other in among)]
        if not wanted:
            return None
        layer = plot.add("points", mark | {"clip": clip}, **({"x": x, "y": y, "color": colour} | more))
        layer["transform"] = [{"filter": f"indexof({wanted}, datum.k) >= 0 && indexof(off, datum.s) < 0"}]
        return layer

    def styled(*styles: str) -> list[Series]:
        return [series for series in chart.series if series.style in styles]

    apart = {"detail": {"field": "k", "type": "nominal"}}
    interval = {"y": y | {"field": "lo", "stack": None}, "y2": {"field": "hi"}}
    # Without `order: False`, Vega-Lite would sort by x and scramble the upright steps of a ROC curve.
    line = {"type": "line", "order": False, "strokeJoin": "round"}
    dot = {"type": "circle", "opacity": 1, "strokeWidth": 0}
    lines = styled("line", "dotted")
    marked = [s for s in lines if len(s.x) == 1 or (s.style == "dotted" and len(s.x) <= _MOST_MARKERS)]
    add([s for s in lines if s.low is not None], {"type": "area", "fillOpacity": 0.16}, **apart, **interval)
    add(styled("cloud"), dot | {"size": 22, "fillOpacity": 0.45})
    add(styled("guide"), line | {"strokeWidth": 1.3, "strokeDash": [5, 4]}, **apart)
    add(lines, line | {"strokeWidth": 2}, **apart)
    add(marked, dot | {"size": 36})
    add([s for s in styled("points") if s.low is not None], {"type": "rule", "strokeWidth": 1.5}, **interval)
    add(styled("points"), dot | {"size": 80})
    nearest = {"condition": {"param": "near", "empty": False, "value": 1}, "value": 0}
    if hover := add(styled("line", "dotted", "points", "cloud"), dot | {"size": 90}, opacity=nearest):
        select = {"type": "point", "nearest": True, "on": "pointerover", "clear": "pointerout"}
        hover.update(name=LIVE_ONLY, params=[{"name": "near", "select": select}])


def _overflows(chart: XYChart) -> bool:
    """Clipping halves the markers on the edge, so it is used only where a given domain cuts the data."""
    axes = [(chart.x_domain, series.x) for series in chart.series]
    axes += [(chart.y_domain, part) for series in chart.series for part in _y_parts(series)]
    given = [(Extent.of(domain), values) for domain, values in axes if domain]
    return any(abs(extent.position(value) - 0.5) > 0.51 for extent, values in given for value in filter(finite, values))
