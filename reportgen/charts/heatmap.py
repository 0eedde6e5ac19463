"""A table of counts, each shaded by its share of the row."""

from __future__ import annotations

import math
from typing import Any

from reportgen import wording
from reportgen.charts import labels, theme
from reportgen.charts.parts import Plot, Row, at
from reportgen.core.blocks import Heatmap

_LABEL_ROOM = 130
_MOST_NARROW_COLUMNS = 10


def plot_heatmap(chart: Heatmap) -> Plot:
    width = theme.WIDTH if len(chart.columns) <= _MOST_NARROW_COLUMNS else theme.WIDE
    rows = labels.fit_all(chart.rows, _LABEL_ROOM)
    left = round(max(map(labels.width, rows))) + 32
    cell_height = max(24, min(80, 220 // len(rows)))
    plot = Plot(width, cell_height * len(rows), left=left, right=6, top=4)
    cell_width = plot.inner_width / len(chart.columns)
    # Names lie flat where they fit or have room to be cut; otherwise they slant.
    flat = cell_width > 110 or max(map(labels.width, chart.columns)) < cell_width - 4
    columns = labels.fit_all(chart.columns, cell_width - 4 if flat else _LABEL_ROOM)
    plot.bottom += 0 if flat else round(max(map(labels.width, columns)) * math.sqrt(0.5))
    plot.datasets["points"] = _cells(chart, cell_width)
    plot.lists = {"rows": rows, "columns": columns}
    plot.tooltip = {
        "captions": {"r": chart.y_label, "c": chart.x_label},
        "rows": list(map(wording.short_name, chart.rows)),
        "columns": list(map(wording.short_name, chart.columns)),
    }

    slant = (
        {"labelAngle": 0} if flat else {"labelAngle": -45, "labelAlign": "right", "labelPadding": 12, "labelOffset": 4}
    )
    x_title = labels.fit(chart.x_label, plot.inner_width)
    x = _band("c", "columns", len(columns), title=x_title, titleY=plot.bottom - 7, **slant)
    y = _band("r", "rows", len(rows), title=labels.fit(chart.y_label, plot.height), titleX=12 - left)
    shade = {"type": "rect", "color": theme.HEAT, "fillOpacity": {"expr": "datum.n ? 0.09 + 0.48 * datum.p : 0.03"}}
    plot.add("points", shade, x=x, y=y)
    plot.datasets["counts"] = [cell for cell in plot.datasets["points"] if cell["text"]]
    plot.add(
        "counts",
        {"type": "text", "fontWeight": 700 if len(columns) <= 4 else 500},
        x=x,
        y=y,
        text={"field": "text"},
    )
    return plot


def _band(field: str, names: str, count: int, **axis: Any) -> dict[str, Any]:
    scale = {"type": "band", "domain": list(range(count)), "paddingInner": 0.04, "paddingOuter": 0}
    return at(field, type="ordinal", scale=scale, axis={"labelExpr": f"{names}[datum.value]", **axis})


def _cells(chart: Heatmap, room: float) -> list[Row]:
    sparse = len(chart.columns) > 4  # zeros would bury the counts that matter
    cells = []
    for r, counts in enumerate(chart.counts):
        total = float(sum(counts)) or 1
        for c, count in enumerate(map(float, counts)):
            text = "" if sparse and not count else _count(count, room)
            cells.append({"r": r, "c": c, "n": round(count, 4), "p": round(count / total, 3), "text": text})
    return cells


def _count(count: float, room: float) -> str:
    text = wording.number(round(count) if count.is_integer() or count >= 100 else count)
    if labels.width(text) <= room - 2:
        return text
    unit, suffix = (1e6, "M") if count >= 999_500 else (1e3, "k") if count >= 1000 else (1, "")
    return f"{count / unit:.{0 if count / unit >= 9.95 else 1}f}{suffix}"
