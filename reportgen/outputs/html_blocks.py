"""What the page's templates need to know about a block beyond its fields."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any

from markupsafe import Markup

from reportgen import wording
from reportgen.charts import labels, theme
from reportgen.core import blocks
from reportgen.core.blocks import BarChart, Block, Estimate, Example, Heatmap, Series, Table, ThresholdExplorer, XYChart
from reportgen.core.report import Headline
from reportgen.outputs.html_tables import BESIDE_CHART, columns_of, width_of

split_colour = theme.split_colour
Run = tuple[str, list[Block]]  # a layout, and the blocks in it
_KINDS = (blocks.Text, blocks.Figures, Table, blocks.Chart, blocks.Examples, blocks.Gallery, ThresholdExplorer)
EXPLORED_RATES = ("precision", "recall", "specificity", "accuracy", "f1")
_MOST_DESCRIBED = 8
_MOST_CONTRIBUTIONS = 5
_MOST_MEASURED = 20  # rows of a table, to tell how wide it is


def kind(block: Block) -> str:
    return next(known.__name__ for known in _KINDS if isinstance(block, known))


def runs(section_blocks: Sequence[Block]) -> list[Run]:
    """The blocks in order, grouped where they can sit side by side: charts, or a lone chart and its table."""
    groups: list[Run] = []
    for name, run in groupby(section_blocks, kind):
        members = list(run)
        groups += [(name, members)] if name == "Chart" else [(name, [block]) for block in members]
    # A chart takes the table after it, or failing that the one before.
    return _paired(_paired(groups, ("Chart", "Table")), ("Table", "Chart"))


def _paired(groups: list[Run], order: tuple[str, str]) -> list[Run]:
    paired: list[Run] = []
    for name, run in groups:
        if paired and (_alone(paired[-1][1]), _alone(run)) == order:
            name, run = "ChartAndTable", sorted(paired.pop()[1] + run, key=kind)
        paired.append((name, run))
    return paired


def _alone(run: list[Block]) -> str | None:
    return kind(run[0]) if len(run) == 1 and not (isinstance(run[0], Table) and _needs_own_line(run[0])) else None


def _needs_own_line(table: Table) -> bool:
    return table.folded or width_of(columns_of(table, _MOST_MEASURED)) > BESIDE_CHART


def split_lead(section_blocks: Sequence[Block]) -> tuple[list[Block], Block | None, Sequence[Block]]:
    """A lone opening chart goes beside the verdict, and the words and figures around it go under the verdict."""
    opening = list(takewhile(lambda block: kind(block) in ("Chart", "Figures", "Text"), section_blocks))
    charts = [block for block in opening if kind(block) == "Chart"]
    if len(charts) != 1:
        return [], None, section_blocks
    return [block for block in opening if block is not charts[0]], charts[0], section_blocks[len(opening) :]


def legend(block: Block) -> list[tuple[int, theme.Key, str]]:
    """Each key with its series' number and its label."""
    keys = theme.legend(block)
    return list(zip(keys, keys.values(), labels.fit_all((key.label for key in keys.values()), 270), strict=True))


def classes_in(examples: Sequence[Example], side: str) -> list[str]:
    """The classes that a filter on `label` or `prediction` offers. A regression has none."""
    names = {name for example in examples if isinstance(name := getattr(example, side), str)}
    return sorted(names, key=wording.natural_order)


def json_text(text: str) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return Markup(text.replace("<", "\\u003c"))


def option_text(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={limit}" for name, limit in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return "on" if value is True else str(value)


def describe(chart: Block) -> str:
    """A chart's text alternative."""
    if isinstance(chart, XYChart):
        opening = f"{wording.capital(chart.y_label)} against {chart.x_label}"
        parts = [_describe_series(series) for series in chart.series if series.style != "guide"]
        parts += [f"a line marks {rule.label}" for rule in chart.rules]
    elif isinstance(chart, BarChart):
        opening, parts = wording.capital(chart.value_label), [_describe_bar(chart, bar) for bar in chart.bars]
    elif isinstance(chart, Heatmap):
        opening, parts = f"Largest counts of {chart.y_label} by {chart.x_label}", _describe_cells(chart)
    else:
        return "The ROC curve, with a point at the chosen threshold."
    more = [f"and {len(parts) - _MOST_DESCRIBED} more"] if len(parts) > _MOST_DESCRIBED else []
    return f"{opening}: {'; '.join(parts[:_MOST_DESCRIBED] + more)}."


def _describe_series(series: Series) -> str:
    name, known = wording.short_name(wording.split_name(series.name)), [y for y in series.y if math.isfinite(y)]
    if len(known) < 2:
        return f"{name} at {wording.number(known[0] if known else None)}"
    if series.style in ("points", "cloud"):
        return f"{name} between {wording.number(min(known))} and {wording.number(max(known))}"
    return f"{name} runs from {wording.number(known[0])} to {wording.number(known[-1])}"


def _describe_bar(chart: BarChart, bar: blocks.Bar) -> str:
    value = wording.percent(bar.value) if chart.percent else wording.show(Estimate(bar.value, bar.low, bar.high))
    return " ".join(
        filter(None, [wording.short_name(bar.label), wording.short_name(wording.split_name(bar.series)), value])
    )


def _describe_cells(chart: Heatmap) -> list[str]:
    cells = [
        (count, f"{wording.short_name(row)} as {wording.short_name(column)}, {amount(count)}")
        for row, counts in zip(chart.rows, chart.counts, strict=False)
        for column, count in zip(chart.columns, counts, strict=False)
    ]
    return [text for _, text in sorted(cells, key=lambda cell: -cell[0])]


def amount(value: float) -> str:
    """A count or a cost, which weights can make fractional. explorer.js writes a total cost the same way."""
    decimals = 2 if abs(value) >= 1 else 6
    return f"{value + 0.0:,.{decimals}f}".rstrip("0").rstrip(".")


def explorer_steps(explorer: ThresholdExplorer) -> list[dict[str, Any]]:
    """Everything shown at each threshold, so that the script works out nothing but the cost."""
    steps = [_step(explorer, *map(float, at)) for at in zip(explorer.thresholds, explorer.tp, explorer.fp, strict=True)]
    for step, text in zip(steps, _short_thresholds(explorer.thresholds), strict=True):
        step["text"]["threshold"] = text
    for name, priced in {"fp": explorer.priced_fp, "fn": explorer.priced_fn}.items():
        for step, cost in zip(steps, () if priced is None else priced, strict=False):
            step[name] = float(cost)
    return steps


def _short_thresholds(thresholds: Sequence[float]) -> list[str]:
    """Four significant digits, or as many as tell each from its neighbours."""
    texts = []
    for place, threshold in enumerate(thresholds):
        near = set(thresholds[max(place - 1, 0) : place + 2])
        digits = next((n for n in range(4, 17) if len({f"{each:.{n}g}" for each in near}) == len(near)), 17)
        texts.append(f"{float(f'{threshold:.{digits}g}'):.15g}")
    return texts


def _step(explorer: ThresholdExplorer, threshold: float, tp: float, fp: float) -> dict[str, Any]:
    positives, negatives = float(explorer.positives), float(explorer.negatives)
    fn, tn = max(positives - tp, 0), max(negatives - fp, 0)
    ratios = {
        "precision": (tp, tp + fp),
        "recall": (tp, positives),
        "specificity": (tn, negatives),
        "accuracy": (tp + tn, positives + negatives),
        "f1": (2 * tp, 2 * tp + fp + fn),
    }
    text = {name: amount(count) for name, count in {"tp": tp, "fp": fp, "fn": fn, "tn": tn}.items()}
    text |= {name: wording.number(part / whole if whole else None, 3) for name, (part, whole) in ratios.items()}
    text["exact"] = repr(threshold)  # a rounded threshold could put a row on the other side
    return {
        "fp": fp,
        "fn": fn,
        "x": round(fp / (negatives or 1), 4),
        "y": round(tp / (positives or 1), 4),
        "text": text,
    }


def contribution_bars(example: Example) -> list[tuple[blocks.Contribution, int, str]]:
    """The leading contributions, each with the length of its bar in pixels and its size as text."""
    parts = [part for part in example.contributions[:_MOST_CONTRIBUTIONS] if math.isfinite(part.contribution)]
    largest = max((abs(part.contribution) for part in parts), default=0) or 1
    decimals = wording.usual_decimals(largest)
    return [
        (part, math.ceil(48 * abs(part.contribution) / largest), wording.number(part.contribution, decimals))
        for part in parts
    ]


def has_shading(examples: Sequence[Example]) -> bool:
    return any(shade for example in examples for _, shade in example.text)


def pictures_in(block: Block) -> list[bytes]:
    """Empty for each file that could not be shown."""
    rows: list[Example | blocks.Glimpse] = []
    if isinstance(block, blocks.Examples):
        rows = [*block.rows, *(neighbour for example in block.rows for neighbour in example.neighbours)]
    elif isinstance(block, blocks.Gallery):
        rows = [glimpse for _, glimpses in block.groups for glimpse in glimpses]
    return [row.picture for row in rows if row.picture is not None]


def picture_address(picture: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(picture).decode()


def gauge(headline: Headline) -> dict[str, float] | None:
    """Where the score, its interval and the trivial model's score fall on a track, in percent."""
    estimate = headline.estimate
    marks = {"value": estimate.value, "low": estimate.low, "high": estimate.high, "trivial": headline.trivial}
    known = {name: mark for name, mark in marks.items() if mark is not None and math.isfinite(mark)}
    if "value" not in known or "trivial" not in known:
        return None
    low, high = min(0, *known.values()), max(known.values())
    high = 1 if 0.1 < high <= 1 or high == low else high + (high - low) * 0.1
    return {name: round(2 + 96 * (mark - low) / (high - low), 1) for name, mark in known.items()}
