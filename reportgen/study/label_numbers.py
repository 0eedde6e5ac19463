"""The label as a number, in each of the ways that people average it, and the columns that may be such averages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.run import is_present
from reportgen.stats.binning import is_numeric
from reportgen.stats.sweep import ratio
from reportgen.study.feature_table import table_of
from reportgen.study.power import FEWEST_ROWS
from reportgen.study.remembered import per_study
from reportgen.study.study import Study

MOST_ROWS, MOST_COLUMNS, MOST_CLASSES = 5_000, 300, 100
OVERSHOOT = 1.0  # in deviations of the label: how far a regressor's output may leave its range
SAME_MEAN = 0.15  # in deviations of the label: an average of labels has about their mean


@dataclass(frozen=True)
class LabelNumber:
    """The label itself, whether a row has the class `code`, or the number that each class is named by."""

    code: int | None = None
    named: tuple[float, ...] = ()

    def of(self, label: np.ndarray) -> np.ndarray:
        """NaN where the label is missing."""
        if self.named:
            values = np.array(self.named)[label]
        elif self.code is None:
            values = label
        else:
            values = label[:, self.code] if label.ndim == 2 else label == self.code
        return np.where(is_present(label), values, np.nan)


@dataclass(frozen=True)
class Follower:
    """A numeric feature, and the label's number that it follows most closely."""

    column: str
    number: LabelNumber
    z: float  # of their correlation
    on_scale: bool  # it has that number's mean, and stays within its range
    whole: bool
    distinct_share: float


@per_study
def followers(study: Study) -> list[Follower]:
    """Closest first. Judged on a sample of the described split."""
    sample, split = study.sample, study.sample.described
    if not split or len((rows := sample.labelled(split)).label) < FEWEST_ROWS:
        return []
    dense, columns = study.run.splits[split].feature_columns, sample.splits[split].columns
    names = [name for name in sample.strongest or dense if name in dense and is_numeric(columns[name])][:MOST_COLUMNS]
    table, numbers = table_of(study, split, names, rows.positions[:MOST_ROWS]), label_numbers(study, rows.label)
    labels = np.column_stack([number.of(rows.label[:MOST_ROWS]) for number in numbers])
    centre, spread = labels.mean(axis=0), labels.std(axis=0)
    standard, found = ratio(labels - centre, spread), []
    for name, column in zip(names, table.T, strict=True):
        known = ~np.isnan(column)
        if len(values := column[known]) < FEWEST_ROWS or not np.ptp(values):
            continue
        z = np.where(known, column - values.mean(), 0) @ standard / (values.std() * np.sqrt(len(values)))
        slack = OVERSHOOT * spread
        within = (values.min() >= labels.min(axis=0) - slack) & (values.max() <= labels.max(axis=0) + slack)
        on_scale = within & (np.abs(values.mean() - centre) < SAME_MEAN * spread) & (values.std() < 1.2 * spread)
        best = int(np.argmax(np.where(on_scale & (z > -1), z, -np.inf) if (on_scale & (z > -1)).any() else np.abs(z)))
        whole, distinct = not (values % 1).any(), len(pd.unique(values)) / len(values)
        found.append(Follower(name, numbers[best], float(z[best]), bool(on_scale[best]), whole, distinct))
    return sorted(found, key=lambda each: -abs(each.z))


def label_numbers(study: Study, label: np.ndarray) -> list[LabelNumber]:
    classes = study.run.classes
    if not classes:
        return [LabelNumber()]
    counts = label.sum(axis=0) if label.ndim == 2 else np.bincount(label, minlength=len(classes))
    # Of two classes the positive one comes first, so that it wins a tie.
    codes = [1, 0] if study.task.has_positive_class else np.argsort(-counts, kind="stable")[:MOST_CLASSES]
    numbers = [LabelNumber(int(code)) for code in codes]
    if study.task.has_classes and not study.task.has_positive_class:
        numbers.append(LabelNumber(named=_class_numbers(classes)))
    return numbers


def _class_numbers(classes: Sequence[str]) -> tuple[float, ...]:
    """Grades such as 1 to 5 as they are; other classes as a label encoder numbers them."""
    named = pd.to_numeric(pd.Series(classes), errors="coerce")
    return tuple((named if named.notna().all() else pd.Series(classes).rank() - 1).astype(float))
