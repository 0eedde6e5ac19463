"""The metrics section's figures for each class, and its confusion matrix."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Bar, BarChart, Block, Cell, Heatmap, Rule, Share, Table
from reportgen.core.record import Record
from reportgen.stats.classes import class_scores
from reportgen.study import Study
from reportgen.study.small_groups import shown_groups
from reportgen.tasks.scored import Scored
from reportgen.wording import amount, number, quote, split_name

MOST_DRAWN, MOST_LISTED = 12, 50  # classes that fit a chart, and a table
MOST_IN_MATRIX, MOST_BARS = 20, 8


@dataclass(frozen=True)
class ClassRow(Record):
    rows: int
    share: float
    precision: float
    recall: float
    f1: float


def class_rows(study: Study, scored: Scored) -> dict[str, ClassRow]:
    scores = class_scores(scored.label, scored.prediction, scored.weight, scored.classes)
    rows = scored.class_rows if study.task.has_classes else scored.label.sum(axis=0)
    columns = [each.tolist() for each in (rows, scores.true / scored.total, scores.precision, scores.recall, scores.f1)]
    named = enumerate(zip(study.run.classes, *columns, strict=True))
    return {name: ClassRow(*figures) for code, (name, *figures) in named if code != study.run.invalid_class}


def class_table(study: Study, classes: Mapping[str, ClassRow]) -> Table:
    weakest = sorted(classes.items(), key=lambda item: np.nan_to_num(item[1].f1, nan=2))[:MOST_LISTED]
    cut = f"The weakest {len(weakest)} of {len(classes):,}; the JSON report has them all."
    return Table(
        f"By class on {split_name(study.final_split)}, weakest first",
        ["Class", "Rows", "Share", "Precision", "Recall", "F1"],
        [[name, row.rows, *map(Share, (row.share, row.precision, row.recall, row.f1))] for name, row in weakest],
        note=cut if len(weakest) < len(classes) else "",
        folded=len(weakest) > MOST_DRAWN,
    )


def class_charts(study: Study, scored: Scored, classes: Mapping[str, ClassRow]) -> list[Block]:
    """The confusion matrix; among many classes, the weakest of them and the pairs most confused."""
    if len(classes) <= MOST_DRAWN:
        return [_confusion_matrix(study, scored)]
    if not scored.loss.any():
        return []
    if scored.classes <= MOST_IN_MATRIX:
        return [_weakest_chart(study, classes), _confusion_matrix(study, scored)]
    return [*_pair_table(study, scored), _weakest_chart(study, classes)]


def _mistakes(scored: Scored) -> np.ndarray:
    return scored.confusion - np.diag(np.diag(scored.confusion))


def _commonest_error(study: Study, scored: Scored) -> str:
    mistakes, split = _mistakes(scored), split_name(study.final_split)
    if not mistakes.any():
        return f"Every {split} row is right"
    true, predicted = (quote(study.run.classes[code]) for code in np.unravel_index(mistakes.argmax(), mistakes.shape))
    return f"The commonest {split} error is {true} taken for {predicted}"


def _confusion_matrix(study: Study, scored: Scored) -> Heatmap:
    # The positive class comes first, as it does in the threshold explorer.
    columns = [1, 0] if study.task.has_positive_class else list(range(scored.classes))
    rows = [code for code in columns if code != study.run.invalid_class]
    return Heatmap(
        _commonest_error(study, scored),
        "Predicted",
        f"True class ({split_name(study.final_split)})",
        [study.run.classes[code] for code in columns],
        [study.run.classes[code] for code in rows],
        scored.confusion[np.ix_(rows, columns)].tolist(),
    )


def _weakest_chart(study: Study, classes: Mapping[str, ClassRow]) -> BarChart:
    occurring = [(name, row.f1) for name, row in classes.items() if row.rows]
    weakest = sorted(occurring, key=lambda item: item[1])[:MOST_BARS]
    return BarChart(
        f"The weakest of {len(classes):,} classes on {split_name(study.final_split)} is {quote(weakest[0][0])}",
        "F1",
        [Bar(name, f1) for name, f1 in weakest],
        style="dots",
        rules=[Rule("x", float(np.median([f1 for _, f1 in occurring])), "median class")],
    )


def _pair_table(study: Study, scored: Scored) -> list[Block]:
    mistakes, names = _mistakes(scored).ravel(), study.run.classes
    cells, counts = np.unique(scored.cell[~scored.correct], return_counts=True)
    cells = cells[shown_groups(counts, redact=True)] if study.settings.redact else cells
    rows: list[list[Cell]] = [
        [names[cell // scored.classes], names[cell % scored.classes], amount(mistakes[cell])]
        for cell in cells[np.argsort(-mistakes[cells], kind="stable")[:MOST_BARS]]
    ]
    title = f"The commonest of {number(amount(mistakes.sum()))} {split_name(study.final_split)} errors"
    return [Table(title, ["True class", "Predicted as", "Rows"], rows)] if rows else []
