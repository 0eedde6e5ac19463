"""ROC and precision-recall curves: how well the scores rank rows, whatever the threshold."""

from __future__ import annotations

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result, Skipped
from reportgen.core.blocks import Block, Estimate, Rule, Series, Table, XYChart
from reportgen.core.report import Finding
from reportgen.stats.intervals import critical_z, difference
from reportgen.stats.sweep import Sweep, ratio
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, number, percent, quote, show, split_name, value_of

POINTS, MOST_CURVES, MOST_LISTED = 80, 6, 50
REVERSED = 0.4
_CHANCE = Series("chance", [0, 1], [0, 1], "guide")


def analyze(study: Study) -> Result:
    scored = study.searched("binary", "multiclass")
    if np.count_nonzero(scored.prevalence) < 2:
        raise NotApplicable(f"Only one class occurs in the {split_name(study.search_split)} split.")
    if scored.task == "binary":
        return _hard_labels(study) if scored.scores is None else _binary(study)
    if scored.scores is None:
        raise Skipped("Supply a probability column per class, such as proba_CLASS.")
    return _one_against_rest(study, scored)


def roc_series(name: str, sweep: Sweep) -> Series:
    at = sweep.outline(POINTS)
    return Series(
        name, [0, *(sweep.fp[at] / sweep.negatives).tolist()], [0, *(sweep.tp[at] / sweep.positives).tolist()]
    )


def _precision_series(name: str, sweep: Sweep) -> Series:
    recall = sweep.tp / sweep.positives
    at = np.unique(np.minimum(np.searchsorted(recall, np.linspace(1 / POINTS, 1, POINTS)), len(recall) - 1))
    # Steps, as average precision counts them: a straight line between points would overstate it.
    x = np.column_stack([np.r_[0, recall[at][:-1]], recall[at]]).ravel()
    return Series(name, x.tolist(), np.repeat(sweep.precision[at], 2).tolist())


def _roc_chart(title: str, series: list[Series]) -> XYChart:
    return XYChart(
        title, "False positive rate", "True positive rate", [*series, _CHANCE], x_domain=(0, 1), y_domain=(0, 1)
    )


def _precision_chart(title: str, series: list[Series], rules: list[Rule]) -> XYChart:
    return XYChart(title, "Recall", "Precision", series, rules, x_domain=(0, 1), y_domain=(0, 1))


def _operating_point(name: str, scored: Scored) -> Series:
    rates = ratio(scored.confusion[:, 1], scored.confusion.sum(axis=1))
    return Series(name, [float(rates[0])], [float(rates[1])], "points")


def _hard_labels(study: Study) -> Result:
    points = [_operating_point(name, rows) for name, rows in study.scored.items() if rows.prevalence.all()]
    point = _operating_point(study.search_split, study.searched())
    title = f"It finds {percent(point.y[0])} of positives and flags {percent(point.x[0])} of negatives"
    return Result(
        "The predictions are hard labels, so there is a single ROC point and no curve: a curve needs scores, "
        f"which can be cut at other thresholds. {title}.",
        "Save the model's probabilities as y_score to get the curves, calibration and the cheapest threshold.",
        [_roc_chart(title, points)],
        values={"false_positive_rate": point.x[0], "true_positive_rate": point.y[0]},
    )


def _binary(study: Study) -> Result:
    split, scored = study.search_split, study.searched()
    drawn = {name: rows for name, rows in study.scored.items() if rows.scores is not None and rows.prevalence.all()}
    auc, precision = (study.estimate(split, metric) for metric in ("roc_auc", "average_precision"))
    base_rate = float(scored.prevalence[1])
    blocks = [
        _roc_chart(
            f"A positive outranks a negative {percent(auc.value)} of the time",
            [*(roc_series(name, rows.sweep) for name, rows in drawn.items()), _operating_point(split, scored)],
        ),
        _precision_chart(
            f"Average precision is {number(precision.value, 2)}, where guessing gives {number(base_rate, 2)}",
            [_precision_series(name, rows.sweep) for name, rows in drawn.items()],
            [Rule("y", base_rate, "guessing")],
        ),
    ]
    verdict = f"On {split_name(split)}, ROC AUC is {show(auc)} and average precision is {show(precision)}."
    negative, positive = map(quote, study.run.classes)
    if auc.high is not None and auc.high < 0.5:
        next_step = f"The scores are taken to be for {positive}. If they are for {negative}, name it with --positive."
    else:
        next_step = "Choose the point on the curve that suits the cost of each error, under Thresholds and cost."
    values = {"roc_auc": auc, "average_precision": precision}
    return Result(verdict, next_step, blocks, _reversed(auc, next_step), values)


def _reversed(auc: Estimate, advice: str) -> list[Finding]:
    if auc.value is None or auc.value > REVERSED or difference(Estimate(0.5, 0.5, 0.5), auc).z < critical_z():
        return []
    title = f"The scores rank rows backwards: ROC AUC is {value_of(auc)}, where guessing gives 0.5."
    return [Finding("reversed-scores", "warning", title, advice, evidence={"roc_auc": auc})]


def _one_against_rest(study: Study, scored: Scored) -> Result:
    classes = study.run.classes
    aucs = scored.class_aucs
    weakest = [int(code) for code in np.argsort(aucs, kind="stable") if not np.isnan(aucs[code])]
    sweeps = {classes[code]: scored.sweep_of(code) for code in weakest[:MOST_CURVES]}
    drawn = "each class" if len(sweeps) == len(weakest) else f"the {len(sweeps)} weakest of {len(weakest):,} classes"
    hardest, least_precise = classes[weakest[0]], min(sweeps, key=lambda name: sweeps[name].average_precision())
    blocks: list[Block] = [
        _roc_chart(
            f"{quote(hardest)} is the hardest class to tell from the rest",
            [roc_series(f"class {name}", sweep) for name, sweep in sweeps.items()],
        ),
        _precision_chart(
            f"Average precision is {number(sweeps[least_precise].average_precision(), 2)} for {quote(least_precise)}",
            [_precision_series(f"class {name}", sweep) for name, sweep in sweeps.items()],
            [],
        ),
        Table(
            "Each class against the rest, weakest first",
            ["Class", "Rows", "ROC AUC"],
            [[classes[code], int(scored.class_rows[code]), float(aucs[code])] for code in weakest[:MOST_LISTED]],
            folded=True,
        ),
    ]
    return Result(
        f"Against the rest, ROC AUC runs from {number(aucs[weakest[0]], 3)} for {quote(hardest)} to "
        f"{number(aucs[weakest[-1]], 3)} on {split_name(study.search_split)}. The curves show {drawn}.",
        f"Read the errors of {listing([quote(name) for name in list(sweeps)[:2]])} first.",
        blocks,
        values={"roc_auc": dict(zip(classes, aucs.tolist(), strict=True))},
    )


ANALYZER = Analyzer(
    "curves",
    "ROC and precision-recall",
    "Each point of a curve is one threshold, and the dot is the one in use. A better model bends the ROC curve "
    "towards the top left and keeps precision high further right. With rare positives, precision says more.",
    analyze,
    raises=["reversed-scores"],
)
