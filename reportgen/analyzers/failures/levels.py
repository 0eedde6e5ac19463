"""The model's scores at each level of the context columns."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Estimate, Rule, Share, Table
from reportgen.core.record import Record, inline
from reportgen.core.report import Finding
from reportgen.stats.intervals import Z95, critical_z, p_of
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.study.column_roles import column_roles
from reportgen.study.small_groups import shown_groups
from reportgen.study.weak_levels import LARGE_RISE, Evidence, Level, Weakness, share_of_errors, weakest
from reportgen.tasks import label_of
from reportgen.tasks.classification import ACCURACY
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored
from reportgen.wording import alike, capital, listing, percent, plural, quote, split_name

ENOUGH_ROWS = 100  # unless a level and the rest both have this many, even a far lower score would go unproven
MOST_COLUMNS, MOST_DRAWN = 20, 12


@dataclass(frozen=True)
class LevelValues(Record):
    level: str
    rows: int
    figures: dict[str, float | Estimate] = inline()  # the task's rates, and the headline metric by its name


@dataclass(frozen=True)
class Values(Record):
    by_column: dict[str, list[LevelValues]] = inline()


def analyze(study: Study) -> Result:
    scored, split = study.searched(), study.search_split
    names = sorted(
        study.sample.shared(study.sample.breakdowns, split), key=lambda name: name not in study.settings.context
    )
    if not names:
        raise Skipped("Name columns to break the scores down by, such as a region or an age band, with --context.")
    tables = {name: levels for name in names[:MOST_COLUMNS] if (levels := _levels(study, scored, name))}
    # The levels of a column that restates the label differ for any model.
    judged = {name: tables[name] for name in column_roles(study).fair(list(tables))}
    gaps = [found for levels in judged.values() if (found := weakest(study, scored, levels))]
    gaps.sort(key=lambda found: (study.accepts("weak-slice", found.level.column), -found.z))
    weak = [found for found in gaps if found.z > critical_z(sum(map(len, judged.values())) / 2)]
    blocks: list[Block] = [_chart(study, tables[found.level.column], found) for found in weak[:1]]
    shown = {found.level.column for found in weak} or set(list(tables)[:2])
    blocks += [_table(study, name, levels, folded=name not in shown) for name, levels in tables.items()]
    values = Values({name: [_values(study, level) for level in levels] for name, levels in tables.items()})
    cut = f" Tables show {MOST_COLUMNS} of {len(names):,} columns; --context picks them." * (len(names) > MOST_COLUMNS)
    if weak:
        finding = _finding(study, scored, weak)
        return Result(finding.title + cut, finding.advice, blocks, [finding], values)
    if signs := [found for found in gaps if found.z > Z95]:
        verdict = f"{_contrast(study, scored, signs[0])} Among this many levels, that could be luck.{cut}"
        return Result(verdict, "Check that level on more held-out rows.", blocks, values=values, outcome="unclear")
    settled = [name for name, levels in judged.items() if any(_is_measured(level, scored) for level in levels)]
    if not settled:
        verdict = f"No level of {listing(list(map(quote, names)))} has the rows, with varied labels, to be judged."
        return Result(verdict + cut, blocks=blocks, values=values, outcome="unclear")
    verdict = f"No level of {listing(list(map(quote, settled)))} scores clearly worse than the rest.{cut}"
    return Result(verdict, blocks=blocks, values=values, outcome="passed")


def _is_measured(level: Level, scored: Scored) -> bool:
    return level.fair.low is not None and ENOUGH_ROWS <= len(level.rows) <= len(scored) - ENOUGH_ROWS


def _levels(study: Study, scored: Scored, column: str) -> list[Level]:
    bins = study.sample.bins[column]
    codes = bins.codes(study.sample.whole_column(study.search_split, column))[scored.rows]
    levels = []
    for code in shown_groups(np.bincount(codes), study.settings.redact).tolist():
        members = codes == code
        rows = scored.take(members)
        headline = study.headline.estimate(rows)
        fair = headline if study.headline is study.fair else study.fair.estimate(rows)
        levels.append(Level(column, bins.name(code), members, rows, headline, fair))
    return levels


def _rates(rows: Scored) -> dict[str, float]:
    if rows.task.has_quantity:
        return {"mean_label": rows.mean(rows.label), "mean_prediction": rows.mean(rows.prediction)}
    if not rows.task.has_positive_class:
        return {ACCURACY.name: rows.mean(rows.correct)} if rows.task.has_classes else {}
    false_positive, true_positive = ratio(rows.confusion[:, 1], rows.confusion.sum(axis=1), np.nan).tolist()
    return {
        "label_rate": float(rows.prevalence[1]),
        "selection_rate": rows.mean(rows.prediction),
        "true_positive_rate": true_positive,
        "false_positive_rate": false_positive,
    }


def _values(study: Study, level: Level) -> LevelValues:
    return LevelValues(level.name, len(level.rows), {**_rates(level.rows), study.headline.name: level.headline})


def _table(study: Study, column: str, levels: list[Level], folded: bool) -> Table:
    rows: list[list[Cell]] = [
        [
            level.name,
            len(level.rows),
            level.headline,
            *(Share(rate) if study.run.classes else rate for rate in _rates(level.rows).values()),
        ]
        for level in levels
    ]
    headers = [capital(label) for label in (study.headline.label, *map(label_of, _rates(levels[0].rows)))]
    hidden = len(study.searched()) - sum(len(level.rows) for level in levels)
    return Table(
        f"By {quote(column)}, on {split_name(study.search_split)}",
        [column, "Rows", *headers],
        rows,
        note=f"Not shown: {plural(hidden, 'row')} in the smallest levels." if hidden else "",
        folded=folded,
    )


def _chart(study: Study, levels: list[Level], weak: Weakness) -> BarChart:
    metric, split = study.fair, study.search_split
    bars = [Bar(v.name, v.fair.value, v.fair.low, v.fair.high, split) for v in levels if v.fair.value is not None]
    bars.sort(key=lambda bar: metric.sign * bar.value)
    overall = study.estimate(split, metric).value
    return BarChart(
        f"The model does worse where {quote(weak.level.column)} is {weak.level.name}",
        capital(metric.label),
        bars[:MOST_DRAWN],
        "dots",
        [] if overall is None else [Rule("x", overall, "all rows")],
    )


def _contrast(study: Study, scored: Scored, weak: Weakness) -> str:
    level = weak.level
    name = level.name if study.sample.bins[level.column].ordered else quote(level.name)
    size = f"{plural(len(level.rows), 'row')}, {percent(share_of_errors(scored, level))} of the error"
    scores = ", against ".join(alike(weak.own, weak.rest))
    return f"Where {quote(level.column)} is {name} ({size}), {study.fair.label} is {scores} elsewhere."


def _finding(study: Study, scored: Scored, weak: list[Weakness]) -> Finding:
    top, level = weak[0], weak[0].level
    share = share_of_errors(scored, level)
    return Finding(
        "weak-slice",
        "warning",
        _contrast(study, scored, top),
        "Add training rows or features for that level, or handle it apart.",
        [found.level.column for found in weak],
        Evidence(level.name, len(level.rows), share, p_of(top.z), study.fair.name, top.own, top.rest),
        explained_by=["confounder"] if _is_only_an_offset(top, study.fair) else [],
    )


def _is_only_an_offset(weak: Weakness, metric: Metric) -> bool:
    """Whether the level would be no worse than the rest once its mean error was taken out."""
    rows = weak.level.rows
    if not rows.task.has_quantity or weak.rest.value is None:
        return False
    centred = replace(rows, prediction=rows.prediction + rows.mean(rows.label - rows.prediction))
    return metric.point(centred) < (1 + LARGE_RISE) * weak.rest.value


ANALYZER = Analyzer(
    "levels",
    "Scores by context",
    "Each row is one level of a column that the model did not see. The selection rate is the share predicted "
    "positive. Levels are judged on a metric that their class mix does not move.",
    analyze,
    raises=["weak-slice"],
    needs=[needs.predictions],
)
