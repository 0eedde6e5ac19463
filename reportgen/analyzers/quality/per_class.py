"""The metrics section's figures for each class, and its confusion matrix."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Heatmap, Share, Table
from reportgen.core.record import Record
from reportgen.stats.classes import class_scores
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import quote, split_name

MOST_DRAWN, MOST_LISTED = 12, 50  # classes that fit a chart, and a table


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
    return {name: ClassRow(*figures) for name, *figures in zip(study.run.classes, *columns, strict=True)}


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


def confusion_chart(study: Study, scored: Scored) -> Heatmap:
    classes, counts = list(study.run.classes), scored.confusion
    mistakes = counts - np.diag(np.diag(counts))
    true, predicted = np.unravel_index(mistakes.argmax(), mistakes.shape)
    title = f"The commonest error is {quote(classes[true])} taken for {quote(classes[predicted])}"
    if len(classes) > MOST_DRAWN:
        involved = (mistakes + mistakes.T).max(axis=1)
        kept = np.sort(np.argsort(-involved, kind="stable")[: MOST_DRAWN - 1])
        merge = np.eye(len(classes))[kept]
        merge = np.vstack([merge, 1 - merge.sum(axis=0)])
        counts, classes = merge @ counts @ merge.T, [*(classes[code] for code in kept), "(all others)"]
    rows = split_name(study.final_split)
    return Heatmap(
        title if mistakes.any() else f"Every {rows} row is right",
        "Predicted",
        f"True class ({rows})",
        classes,
        classes,
        counts.tolist(),
    )
