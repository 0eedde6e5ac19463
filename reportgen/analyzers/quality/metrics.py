"""How good the model is, beside a model that has learned nothing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.quality.neglected_classes import neglected_classes
from reportgen.analyzers.quality.per_class import MOST_DRAWN, ClassRow, class_charts, class_rows, class_table
from reportgen.analyzers.quality.skill import standing_of
from reportgen.analyzers.quality.weak_fold import weak_fold
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Estimate, Rule, Table
from reportgen.core.record import Record, optional
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.study import Study
from reportgen.study.naive import best_naive
from reportgen.wording import capital, show, split_name

MOST_FOLDS = 30  # more is leave-one-out or near it, where a fold's own score says nothing


@dataclass(frozen=True)
class Fold(Record):
    rows: int
    metrics: Mapping[str, Estimate]


@dataclass(frozen=True)
class Values(Record):
    headline: str
    trivial: Mapping[str, Mapping[str, float | None]]
    folds: Mapping[str, Fold] | None = optional()
    per_class: Mapping[str, ClassRow] | None = optional()

    def _entries(self) -> dict[str, object]:
        """Format 1 of the JSON report has the trivial model's scores under "baseline"."""
        return {"baseline" if key == "trivial" else key: value for key, value in super()._entries().items()}


def analyze(study: Study) -> Result:
    final, folds = study.scored[study.final_split], _folds(study)
    classes = class_rows(study, final) if study.run.classes else None
    standing = standing_of(study)
    findings = [*standing.findings, *(neglected_classes(study) if study.task.has_classes else [])]
    findings += weak_fold(study, list(folds)) if folds else []

    blocks: list[Block] = [_metric_table(study), *([_fold_table(study, folds)] if folds else [])]
    if classes and study.task.has_classes:
        by_class = [*class_charts(study, final, classes), class_table(study, classes)]
        blocks = [*by_class, *blocks] if len(classes) > MOST_DRAWN else [*blocks, *by_class]
    score = f"{study.headline.label} is {show(study.estimate(study.final_split, study.headline))}"
    return Result(
        f"{standing.words}: {score} on {len(final):,} {split_name(study.final_split)} rows.",
        findings[0].advice if findings else _next_step(study),
        [_headline_chart(study, folds, standing.words), *blocks],
        findings,
        Values(study.headline.name, study.trivial, folds or None, classes),
        outcome="passed" if standing.is_proven else "unclear",
    )


def _next_step(study: Study) -> str:
    if not study.held_out:
        return "Score rows that the model was not trained on; training scores flatter it."
    if study.is_sealed("test") and "test" in study.run.splits:
        return "Test scores are sealed. Drop --seal-test once, for the final model."
    return ""


def _folds(study: Study) -> dict[str, Fold]:
    split = next((name for name in study.held_out if study.run.splits[name].fold is not None), "")
    if not split or len(study.run.folds) > MOST_FOLDS:
        return {}
    scored, fold = study.scored[split], study.run.splits[split].fold
    assert fold is not None
    parts = {name: scored.take(fold[scored.rows] == code) for code, name in enumerate(study.run.folds)}
    return {
        name: Fold(len(part), {metric.name: metric.estimate(part) for metric in study.metrics_of(split)})
        for name, part in parts.items()
        if len(part) >= (MIN_NAMED_ROWS if study.settings.redact else 1)
    }


def _headline_chart(study: Study, folds: Mapping[str, Fold], title: str) -> BarChart:
    headline = study.headline
    shown = [(capital(split_name(split)), study.estimate(split, headline), split) for split in study.scored]
    shown += [(f"Fold {name}", fold.metrics.get(headline.name, Estimate(None)), "val") for name, fold in folds.items()]
    trivial, name = study.trivial[study.final_split].get(headline.name), study.task.trivial_answer.removeprefix("the ")
    if rule := best_naive(study, study.final_split):
        trivial, name = headline.point(rule.rows), "naive"
    return BarChart(
        title,
        capital(headline.label),
        [Bar(label, e.value, e.low, e.high, series) for label, e, series in shown if e.value is not None],
        style="dots",
        rules=[] if trivial is None else [Rule("x", trivial, name)],
    )


def _metric_table(study: Study) -> Table:
    listed = [metric for split in study.scored for metric in study.metrics_of(split) if metric.is_listed]
    metrics = dict.fromkeys([study.headline, *listed])
    estimates = {metric: {split: study.estimate(split, metric) for split in study.scored} for metric in metrics}
    undefined = [
        f"{capital(split_name(split))} {metric.label} is undefined: {estimate.reason}."
        for metric, by_split in estimates.items()
        for split, estimate in by_split.items()
        if estimate.value is None
    ]
    trivial, rows = study.trivial[study.final_split], f"the {split_name(study.final_split)} rows"
    rival = f"Always {study.task.trivial_answer}"
    if rule := best_naive(study, study.final_split):
        trivial = {metric.name: value for metric in metrics if math.isfinite(value := metric.point(rule.rows))}
        rival, rows = "Naive rule", f"{rule.name}, on {rows}"
    return Table(
        "Metrics, with their 95% intervals",
        ["Metric", *(capital(split_name(split)) for split in study.scored), rival],
        [[capital(metric.label), *each.values(), trivial.get(metric.name)] for metric, each in estimates.items()],
        note=" ".join([f"The last column is for {rows}.", *undefined]),
    )


def _fold_table(study: Study, folds: Mapping[str, Fold]) -> Table:
    metrics = list(dict.fromkeys([study.headline, *study.task.fold_metrics]))
    rows: list[list[Cell]] = [
        [name, fold.rows, *(fold.metrics.get(metric.name) for metric in metrics)] for name, fold in folds.items()
    ]
    return Table("By fold", ["Fold", "Rows", *(capital(metric.label) for metric in metrics)], rows)


ANALYZER = Analyzer(
    "metrics",
    "Metrics",
    "Each interval holds 95% of the time for new rows like these, and counts the rows of one group, or of one streak "
    "in time, as one draw. A confusion matrix has a row per true class; a good model fills its diagonal.",
    analyze,
    raises=["no-better-than-trivial", "misleading-accuracy", "class-never-predicted", "weak-slice"],
    needs=[needs.predictions],
)
