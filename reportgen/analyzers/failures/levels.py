"""The model's scores at each level of the context columns."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Estimate, Rule, Share, Table
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats.intervals import critical_z, difference, p_of
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.tasks import metrics
from reportgen.tasks.scored import Scored
from reportgen.wording import alike, capital, listing, metric_name, percent, plural, quote, split_name

LARGE_DROP, LARGE_RISE = 0.07, 0.3  # in a score, and as a share of an error
MOST_COLUMNS, FEWEST_JUDGED, MOST_DRAWN = 20, 20, 12


@dataclass(frozen=True, eq=False)
class Level:
    column: str
    name: str
    members: np.ndarray  # per scored row
    rows: Scored
    headline: Estimate
    fair: Estimate


@dataclass(frozen=True, eq=False)
class Weakness:
    level: Level
    rest: Estimate
    z: float


def analyze(study: Study) -> Result:
    scored, split = study.searched(), study.search_split
    names = sorted(
        study.sample.shared(study.sample.context, split), key=lambda name: name not in study.settings.context
    )
    if not names:
        raise Skipped("Name columns to break the scores down by, such as a region or an age band, with --context.")
    tables = {name: levels for name in names[:MOST_COLUMNS] if (levels := _levels(study, scored, name))}
    bar = critical_z(sum(map(len, tables.values())) / 2)
    weak = [found for levels in tables.values() if (found := _weakest(study, scored, levels)) and found.z > bar]
    weak.sort(key=lambda found: -found.z)
    blocks: list[Block] = [_chart(study, tables[found.level.column], found) for found in weak[:1]]
    shown = {found.level.column for found in weak} or set(list(tables)[:2])
    blocks += [_table(study, name, levels, folded=name not in shown) for name, levels in tables.items()]
    values = {name: [_values(study, level) for level in levels] for name, levels in tables.items()}
    cut = f" Tables show {MOST_COLUMNS} of {len(names):,} columns; --context picks them." * (len(names) > MOST_COLUMNS)
    if not weak:
        verdict = f"No level of {listing(list(map(quote, names)))} scores clearly worse than the rest.{cut}"
        return Result(verdict, "Check that any gaps between levels are acceptable for your use.", blocks, values=values)
    finding = _finding(study, scored, weak)
    return Result(finding.title + cut, finding.advice, blocks, [finding], values)


def _levels(study: Study, scored: Scored, column: str) -> list[Level]:
    bins = study.sample.bins[column]
    codes = bins.codes(study.run.splits[study.search_split].context[column])[scored.rows]
    levels = []
    for code in np.flatnonzero(np.bincount(codes) >= MIN_NAMED_ROWS).tolist():
        members = codes == code
        rows = scored.take(members)
        headline = study.measure(rows, study.metric)
        fair = headline if study.metric == study.fair_metric else study.measure(rows, study.fair_metric)
        levels.append(Level(column, bins.name(code), members, rows, headline, fair))
    return levels


def _weakest(study: Study, scored: Scored, levels: list[Level]) -> Weakness | None:
    metric, overall = study.fair_metric, study.estimate(study.search_split, study.fair_metric)
    sign = metrics.better_sign(metric)
    judged = [level for level in levels if FEWEST_JUDGED <= len(level.rows) <= len(scored) - FEWEST_JUDGED]
    if not judged:
        return None
    level = min(judged, key=lambda level: sign * difference(level.fair, overall).z)
    sides = [level.rows, scored.take(~level.members)]
    if scored.task == "multiclass":
        # An average over classes compares only where both sides have the same ones.
        common = (sides[0].class_rows > 0) & (sides[1].class_rows > 0)
        sides = [side.take(common[side.label]) for side in sides]
    own, rest = (metrics.estimate(metric, side) for side in sides)
    gap = difference(own, rest)
    large = -sign * gap.value >= (LARGE_DROP if sign > 0 else LARGE_RISE * (rest.value or 0))
    return Weakness(level, rest, -sign * gap.z) if large else None


def _rates(rows: Scored) -> dict[str, float]:
    if rows.task == "regression":
        return {"mean_label": rows.mean(rows.label), "mean_prediction": rows.mean(rows.prediction)}
    if rows.task == "multiclass":
        return {"accuracy": rows.mean(rows.correct)}
    false_positive, true_positive = ratio(rows.confusion[:, 1], rows.confusion.sum(axis=1), np.nan).tolist()
    return {
        "label_rate": float(rows.prevalence[1]),
        "selection_rate": rows.mean(rows.prediction),
        "true_positive_rate": true_positive,
        "false_positive_rate": false_positive,
    }


def _values(study: Study, level: Level) -> dict[str, object]:
    return {"level": level.name, "rows": len(level.rows), **_rates(level.rows), study.metric: level.headline}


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
    headers = [capital(metric_name(name)) for name in (study.metric, *_rates(levels[0].rows))]
    hidden = len(study.searched()) - sum(len(level.rows) for level in levels)
    return Table(
        f"By {quote(column)}, on {split_name(study.search_split)}",
        [column, "Rows", *headers],
        rows,
        note=f"Not shown: {plural(hidden, 'row')} in levels of under {MIN_NAMED_ROWS} rows." if hidden else "",
        folded=folded,
    )


def _chart(study: Study, levels: list[Level], weak: Weakness) -> BarChart:
    sign = metrics.better_sign(study.fair_metric)
    scored = sorted(
        (level for level in levels if level.fair.value is not None), key=lambda level: sign * (level.fair.value or 0)
    )
    return BarChart(
        f"The model does worse where {quote(weak.level.column)} is {weak.level.name}",
        capital(metric_name(study.fair_metric)),
        [Bar(v.name, v.fair.value or 0.0, v.fair.low, v.fair.high, study.search_split) for v in scored[:MOST_DRAWN]],
        "dots",
        [Rule("x", study.estimate(study.search_split, study.fair_metric).value or 0.0, "all rows")],
    )


def _finding(study: Study, scored: Scored, weak: list[Weakness]) -> Finding:
    top, metric = weak[0], study.fair_metric
    level, loss = top.level, scored.weight * scored.loss ** (1 if scored.classes else 2)
    share_of_errors = float(loss[level.members].sum() / (loss.sum() or 1.0))
    name = level.name if study.sample.bins[level.column].ordered else quote(level.name)
    return Finding(
        "weak-slice",
        "warning",
        f"Where {quote(level.column)} is {name} ({plural(len(level.rows), 'row')}, {percent(share_of_errors)} of the "
        f"error), {metric_name(metric)} is {', against '.join(alike(level.fair, top.rest))} elsewhere.",
        "Read those rows' errors; then add training rows or features for them, or handle them apart.",
        [found.level.column for found in weak],
        {"level": level.name, "rows": len(level.rows), "share_of_errors": share_of_errors, "p_value": p_of(top.z)}
        | {"metric": metric, "slice": level.fair, "rest": top.rest},
        explained_by=["confounder"] if _is_only_an_offset(top, metric) else [],
    )


def _is_only_an_offset(weak: Weakness, metric: str) -> bool:
    """Whether the level would be no worse than the rest once its mean error was taken out."""
    rows = weak.level.rows
    if rows.classes:
        return False
    centred = replace(rows, prediction=rows.prediction + rows.mean(rows.label - rows.prediction))
    return metrics.point(metric, centred) < (1 + LARGE_RISE) * (weak.rest.value or 0)


ANALYZER = Analyzer(
    "levels",
    "Scores by context",
    "Each row is one level of a column that the model did not see. The selection rate is the share predicted "
    "positive. Levels are judged on a metric that their class mix does not move.",
    analyze,
    raises=["weak-slice"],
)
