"""ROC and precision-recall curves: how well the scores rank rows, whatever the threshold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result, Skipped
from reportgen.analyzers.quality.reversed_scores import reversed_scores, which_class
from reportgen.core.blocks import Block, Estimate, Rule, Series, Table, XYChart
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.sweep import Sweep, ratio
from reportgen.study import Study
from reportgen.study.cuts import shown_sweep
from reportgen.tasks.binary import AVERAGE_PRECISION
from reportgen.tasks.classification import ROC_AUC
from reportgen.tasks.multilabel import label_sweep
from reportgen.tasks.scored import Scored
from reportgen.wording import number, percent, quote, show, split_name

POINTS, MOST_CURVES, MOST_LISTED = 80, 6, 50
MANY_CLASSES = 12  # with more, the rest so outnumber a class that even a weak one's ROC curve looks perfect
_CHANCE = Series("chance", [0, 1], [0, 1], "guide")


@dataclass(frozen=True)
class OnePoint(Record):
    false_positive_rate: float
    true_positive_rate: float


@dataclass(frozen=True)
class Areas(Record):
    roc_auc: Estimate
    average_precision: Estimate


@dataclass(frozen=True)
class AreasByClass(Record):
    roc_auc: Mapping[str, float]


def analyze(study: Study) -> Result:
    varied = [name for name in study.held_out or ["train"] if _has_two_classes(study.scored[name])]
    if not varied:
        raise NotApplicable(f"Only one class occurs in the {split_name(study.search_split)} split.")
    split = next((name for name in varied if study.scored[name].scores is not None), None)
    if split is None and study.task.has_positive_class:
        return _hard_labels(study, varied[0])
    if split is None:
        raise Skipped("Supply a probability column per class, such as proba_CLASS.")
    result = _binary(study, split) if study.task.has_positive_class else _one_against_rest(study, split)
    if findings := reversed_scores(study):
        return replace(result, verdict=findings[0].title, next_step=findings[0].advice, findings=findings)
    return result


def _has_two_classes(rows: Scored) -> bool:
    return bool((rows.label != rows.label[0]).any())


def _roc_chart(title: str, series: list[Series]) -> XYChart:
    return XYChart(
        title, "False positive rate", "True positive rate", [*series, _CHANCE], x_domain=(0, 1), y_domain=(0, 1)
    )


def _precision_chart(title: str, series: list[Series], rules: list[Rule]) -> XYChart:
    return XYChart(title, "Recall", "Precision", series, rules, x_domain=(0, 1), y_domain=(0, 1))


def _operating_point(name: str, scored: Scored) -> Series:
    rates = ratio(scored.confusion[:, 1], scored.confusion.sum(axis=1))
    return Series(name, [float(rates[0])], [float(rates[1])], "points")


def _parts_few_rows(study: Study, rows: Scored) -> bool:
    """Whether --redact forbids the point in use, for lying only a few rows from a corner."""
    flagged = int(np.count_nonzero(rows.prediction))
    return study.settings.redact and 0 < min(flagged, len(rows) - flagged) < MIN_NAMED_ROWS


def _hard_labels(study: Study, split: str) -> Result:
    drawn = {name: rows for name, rows in study.scored.items() if rows.prevalence.all()}
    points = [_operating_point(name, rows) for name, rows in drawn.items() if not _parts_few_rows(study, rows)]
    point = _operating_point(split, study.scored[split])
    title = f"It finds {percent(point.y[0])} of positives and flags {percent(point.x[0])} of negatives"
    return Result(
        "The predictions are hard labels, so there is a single ROC point and no curve: a curve needs scores, "
        f"which can be cut at other thresholds. {title}.",
        "Save the model's probabilities as y_score to get the curves, calibration and the cheapest threshold.",
        [_roc_chart(title, points)] if points else [],
        values=OnePoint(point.x[0], point.y[0]),
    )


def _binary(study: Study, split: str) -> Result:
    scored = study.scored[split]
    drawn = [name for name, rows in study.scored.items() if rows.scores is not None and rows.prevalence.all()]
    sweeps = {name: shown_sweep(study, name) for name in drawn}
    auc, precision = study.estimate(split, ROC_AUC), study.estimate(split, AVERAGE_PRECISION)
    base_rate = float(scored.prevalence[1])
    in_use = [] if _parts_few_rows(study, scored) else [_operating_point(split, scored)]
    blocks = [
        _roc_chart(f"A positive outranks a negative {percent(auc.value)} of the time", _roc_lines(sweeps) + in_use),
        _precision_chart(
            f"Average precision is {number(precision.value, 2)}, where guessing gives {number(base_rate, 2)}",
            _precision_lines(sweeps),
            [Rule("y", base_rate, "guessing")],
        ),
    ]
    verdict = f"On {split_name(split)}, ROC AUC is {show(auc)} and average precision is {show(precision)}."
    if auc.high is not None and auc.high < 0.5:
        return Result(verdict, which_class(study), blocks, values=Areas(auc, precision), outcome="unclear")
    return Result(verdict, "", blocks, values=Areas(auc, precision))


def _roc_lines(sweeps: Mapping[str, Sweep]) -> list[Series]:
    return [Series(name, *sweep.roc_points(POINTS)) for name, sweep in sweeps.items()]


def _precision_lines(sweeps: Mapping[str, Sweep]) -> list[Series]:
    return [Series(name, *sweep.precision_points(POINTS)) for name, sweep in sweeps.items()]


def _class_sweep(rows: Scored, code: int) -> Sweep:
    return label_sweep(rows, code) if rows.task.has_label_sets else rows.sweep_of(code)


def _class_aucs(rows: Scored) -> tuple[np.ndarray, np.ndarray]:
    """Each class's ROC AUC, NaN unless some rows have it and some do not; and the rows that have it."""
    if rows.task.has_classes:
        return rows.class_aucs, rows.class_rows
    counts = rows.label.sum(axis=0)
    aucs = [label_sweep(rows, code).auc() if 0 < count < len(rows) else np.nan for code, count in enumerate(counts)]
    return np.array(aucs), counts


def _one_against_rest(study: Study, split: str) -> Result:
    scored, classes = study.scored[split], study.run.classes
    aucs, counts = _class_aucs(scored)
    weakest = [int(code) for code in np.argsort(aucs, kind="stable") if not np.isnan(aucs[code])]
    sweeps = {code: _class_sweep(scored, code) for code in weakest[:MOST_CURVES]}
    precisions = {classes[code]: sweep.average_precision() for code, sweep in sweeps.items()}
    shown = {
        f"class {classes[code]}": sweep.coarse(MIN_NAMED_ROWS) if study.settings.redact else sweep
        for code, sweep in sweeps.items()
    }
    drawn = "each class" if len(sweeps) == len(weakest) else f"the {len(sweeps)} weakest of {len(weakest):,} classes"
    hardest, least_precise = classes[weakest[0]], min(precisions, key=precisions.__getitem__)
    roc = _roc_chart(f"{quote(hardest)} is the hardest class to tell from the rest", _roc_lines(shown))
    blocks: list[Block] = [
        *([roc] if len(weakest) <= MANY_CLASSES else []),
        _precision_chart(
            f"Average precision is {number(precisions[least_precise], 2)} for {quote(least_precise)}",
            _precision_lines(shown),
            [],
        ),
        Table(
            "Each class against the rest, weakest first",
            ["Class", "Rows", "ROC AUC"],
            [[classes[code], int(counts[code]), float(aucs[code])] for code in weakest[:MOST_LISTED]],
            folded=True,
        ),
    ]
    return Result(
        f"Against the rest, ROC AUC runs from {number(aucs[weakest[0]], 3)} for {quote(hardest)} to "
        f"{number(aucs[weakest[-1]], 3)} on {split_name(split)}. The curves show {drawn}.",
        "",
        blocks,
        values=AreasByClass(dict(zip(classes, aucs.tolist(), strict=True))),
    )


ANALYZER = Analyzer(
    "curves",
    "ROC and precision-recall",
    "Each point of a curve is one threshold, and the dot is the one in use. A better model bends the ROC curve "
    "towards the top left and keeps precision high further right. With rare positives, precision says more.",
    analyze,
    raises=["reversed-scores"],
    needs=[needs.categories, needs.predictions],
)
