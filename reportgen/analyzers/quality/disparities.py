"""Whether the model treats the levels of a --protected column differently."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result, Skipped
from reportgen.analyzers.quality.level_rates import (
    BASE_RATE,
    SELECTION,
    Column,
    Gap,
    Level,
    Measure,
    clear_gaps,
    columns_of,
    is_large,
)
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Table, Text
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.study import Study
from reportgen.tasks.parity import FEWEST_OF_A_CLASS, FEWEST_ROWS, SELECTION_RATIO, TPR_GAP
from reportgen.wording import capital, listing, number, percent, plural, quote, show, split_name

ENOUGH_DRAWS = 100  # in every level, for a pass; with fewer, a gap of ten points is within the noise
MOST_LISTED, MOST_KEPT = 12, 100  # levels on the page; in the JSON report
_LIMITS = (
    "A gap shows that the levels are treated differently on these rows. It does not show why, or that it is unfair "
    "or unlawful: the labels may differ by level, or be biased themselves. Leaving the column out of the features "
    "seldom closes a gap, as others stand in for it."
)


@dataclass(frozen=True)
class Values(Record):
    split: str
    levels: Mapping[str, Sequence[Level]]  # by column
    gaps: Sequence[Gap]


def _protected(study: Study) -> None:
    if not study.settings.protected:
        raise NotApplicable("No column was named with --protected.")


def analyze(study: Study) -> Result:
    splits = study.held_out[::-1] or [study.final_split]
    if not (columns := [column for split in splits for column in columns_of(study, split)]):
        raise Skipped("Supply the protected columns in a held-out split.")
    gaps = sorted(clear_gaps(columns), key=lambda each: study.accepts("disparity", each[0].name))
    # Each column is shown on the last split, unless only an earlier one has a clear gap.
    shown: dict[str, Column] = {}
    for column in [*(each[0] for each in gaps), *columns]:
        shown.setdefault(column.name, column)
    levels = {name: column.records() for name, column in shown.items()}
    lead = next(iter(shown.values()))
    blocks: list[Block] = [
        *_chart(study, lead, gaps[0][1] if gaps else next(iter(lead.means)), levels[lead.name]),
        Text(_LIMITS),
        *(_table(column, levels[name]) for name, column in shown.items() if levels[name]),
    ]
    kept = {name: _most_telling(each, MOST_KEPT) for name, each in levels.items()}
    values = Values(lead.split, kept, [gap for *_, gap in gaps])
    if gaps:
        finding = _finding(study, gaps)
        return Result(f"{finding.title} {_ratios(study)}".strip(), finding.advice, blocks, [finding], values)
    doubt = _doubt(list(shown.values()))
    verdict = doubt or f"No large gap between the levels of {listing([quote(name) for name in shown])}."
    verdict, advice = f"{verdict} {_ratios(study)}".strip(), "Score more rows of the small levels." if doubt else ""
    return Result(
        verdict, advice, blocks, values=values, outcome="unclear" if doubt or not study.held_out else "passed"
    )


def _doubt(columns: Sequence[Column]) -> str:
    for column in columns:
        name, judged = quote(column.name), column.judged()
        if not judged:
            return f"{name} does not have two levels of {FEWEST_ROWS} rows, so nothing was compared."
        if large := [measure.label for measure, means in judged.items() if is_large(measure, means).any()]:
            return f"The levels of {name} differ in {listing(large)}, but that could be chance."
        if column.sizes.draws[column.sizes.codes >= 0].min() < ENOUGH_DRAWS:
            return f"No large gap was seen, but some levels of {name} have too few rows to rule one out."
    return ""


def _ratios(study: Study) -> str:
    split = study.final_split
    metrics = [metric for metric in (SELECTION_RATIO, TPR_GAP) if metric in study.metrics_of(split)]
    estimates = {metric.label: study.estimate(split, metric) for metric in metrics}
    figures = [f"the {label} is {show(each)}" for label, each in estimates.items() if each.value is not None]
    return f"On {split_name(split)}, {listing(figures)}." if figures else ""


def _finding(study: Study, gaps: Sequence[tuple[Column, Measure, Gap]]) -> Finding:
    column, measure, gap = gaps[0]
    low, high = (number(mean) if study.task.has_quantity else percent(mean) for mean in (gap.low, gap.high))
    title = (
        f"By {quote(column.name)}, the {measure.label} on {split_name(gap.split)} is {low} for {quote(gap.low_level)} "
        f"against {high} for {quote(gap.high_level)}"
    )
    if measure is SELECTION:
        base_rates = {level.level: level.rates[BASE_RATE.key].value for level in column.records()}
        title += f", where {percent(base_rates[gap.low_level])} and {percent(base_rates[gap.high_level])} are positive"
    names = list(dict.fromkeys(each.column for *_, each in gaps))
    others = f" The levels of {listing([quote(name) for name in names[1:]])} differ too." if names[1:] else ""
    return Finding(
        "disparity",
        "warning",
        f"{title}.{others}",
        "Decide which rates must be equal for this use, then check the labels and the amount of training data for "
        "the level that fares worse.",
        columns=names,
        evidence=gap,
        heading="Protected levels are treated differently",
    )


def _most_telling(levels: Sequence[Level], most: int) -> list[Level]:
    """The compared levels with the lowest and highest of each rate, then the largest; in their own order."""
    ranked = []
    for key in levels[0].rates if levels else ():
        rated = [(level.rates[key].value, place) for place, level in enumerate(levels) if level.compared]
        rated = [(value, place) for value, place in rated if value is not None]
        ranked += [min(rated)[1], max(rated)[1]] if rated else []
    ranked += sorted(range(len(levels)), key=lambda place: -levels[place].rows)
    return [levels[place] for place in sorted(list(dict.fromkeys(ranked))[:most])]


def _chart(study: Study, column: Column, measure: Measure, levels: Sequence[Level]) -> list[Block]:
    rates = {level.level: level.rates[measure.key] for level in _most_telling(levels, MOST_LISTED) if level.compared}
    bars = [Bar(name, rate.value, rate.low, rate.high) for name, rate in rates.items() if rate.value is not None]
    if len(bars) < 2:
        return []
    title = f"The {measure.label} is highest for {quote(max(bars, key=lambda bar: bar.value).label)}"
    return [BarChart(title, capital(measure.label), bars, percent=not study.task.has_quantity)]


def _table(column: Column, levels: Sequence[Level]) -> Table:
    listed = _most_telling(levels, MOST_LISTED)
    rows: list[list[Cell]] = [
        [each.level + " *" * (not each.compared), each.rows, *each.rates.values()] for each in listed
    ]
    notes = ["The numbers are cut into bands of about equal size."] * column.levels.is_banded
    if not all(level.compared for level in listed):
        notes.append(f"* Not compared: the value is missing, or the level has under {FEWEST_ROWS} rows.")
    if any(rate.value is None for level in listed for rate in level.rates.values()):
        notes.append(f"A true or false positive rate needs {FEWEST_OF_A_CLASS} rows of its class.")
    if unlisted := len(column.sizes) - len(listed):
        why = f"with under {MIN_NAMED_ROWS} rows" if len(listed) == len(levels) else "smaller than these"
        notes.append(f"Not listed: {plural(unlisted, 'level')} {why}.")
    return Table(
        f"By {quote(column.name)} on {split_name(column.split)}, with 95% intervals",
        ["Level", "Rows", *(capital(measure.label) for measure in column.means)],
        rows,
        " ".join(notes),
    )


ANALYZER = Analyzer(
    "disparities",
    "Disparities",
    "The selection rate is the share predicted positive, and the selection ratio is the lowest level's over the "
    "highest's. Where the share that is positive differs by level, no useful model makes all these rates equal.",
    analyze,
    raises=["disparity"],
    needs=[_protected, needs.predictions],
)
