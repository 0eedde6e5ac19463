"""Chart blocks as Vega-Lite."""

from __future__ import annotations

from typing import Any

from reportgen.charts import labels, theme
from reportgen.charts.bars import plot_bars
from reportgen.charts.heatmap import plot_heatmap
from reportgen.charts.parts import Plot, Spec
from reportgen.charts.xy import LIVE_ONLY, plot_xy
from reportgen.core.blocks import BarChart, Chart, Heatmap, Series, ThresholdExplorer, XYChart


def live(block: Chart | ThresholdExplorer) -> Spec:
    """For the page, which writes the title and legend itself. The signal `off` lists the series to hide."""
    plot = _plot(block)
    lists: dict[str, list[Any]] = {**plot.lists, "off": []}
    return {
        "layer": plot.layers or [{"data": {"values": []}, "mark": "point"}],
        "width": plot.inner_width,
        "height": plot.height,
        "autosize": {"type": "none", "contains": "content"},
        "padding": {"left": plot.left, "right": plot.right, "top": plot.top, "bottom": plot.bottom},
        "params": [{"name": name, "value": value} for name, value in lists.items()],
        "background": "transparent",
        "usermeta": plot.tooltip,
        "config": theme.config(),
        "datasets": plot.datasets,
    }


def still(spec: Spec) -> Spec:
    return spec | {"layer": [layer for layer in spec["layer"] if layer.get("name") != LIVE_ONLY]}


def unmeasured(spec: Spec) -> Spec:
    """Measuring text is half the cost of drawing, and no layout here needs it. Text of size 0 is not measured."""
    return still(spec) | {"config": theme.config(font_size=0)}


def standalone(chart: Chart) -> Spec:
    """For a picture that has to carry its own legend."""
    spec = still(live(chart))
    if keys := theme.legend(chart):
        names = labels.fit_all((key.label for key in theme.keys(chart)), 170)
        spec["params"].append({"name": "legend", "value": names})
        legend: Spec = {"title": None, "orient": "bottom", "columns": 2, "labelFontSize": theme.FONT_SIZE}
        legend |= {"values": list(keys), "labelExpr": "legend[datum.value]", "symbolOpacity": 1, "symbolType": "circle"}
        for layer in spec["layer"]:
            if "legend" in (colour := layer.get("encoding", {}).get("color", {})):
                colour["legend"] = legend
    return spec | {"background": "white", "autosize": "pad", "padding": 8}


def _plot(block: Chart | ThresholdExplorer) -> Plot:
    if isinstance(block, ThresholdExplorer):
        return plot_xy(_roc(block))
    if isinstance(block, XYChart):
        return plot_xy(block)
    if isinstance(block, BarChart):
        return plot_bars(block)
    if isinstance(block, Heatmap):
        return plot_heatmap(block)
    raise TypeError(f"no drawing is defined for {type(block).__name__}")


def _roc(explorer: ThresholdExplorer) -> XYChart:
    """The page's script moves the last point of this chart."""
    x = [fp / (explorer.negatives or 1) for fp in explorer.fp]
    y = [tp / (explorer.positives or 1) for tp in explorer.tp]
    series = [
        Series("chance", [0, 1], [0, 1], "guide"),
        Series(explorer.split, [1, *x, 0], [1, *y, 0]),
        Series("this threshold", [x[explorer.start]], [y[explorer.start]], "points"),
    ]
    return XYChart("", "False positive rate", "True positive rate (recall)", series, x_domain=(0, 1), y_domain=(0, 1))
