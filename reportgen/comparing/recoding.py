"""Puts one run's predictions in another's class codes, so that any metric can be taken on both."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.core.schema import NO_CLASS
from reportgen.tasks.scored import Scored


def shared_classes(own: Sequence[str], reference: Sequence[str]) -> tuple[str, ...]:
    """The reference's classes under their codes, and then any others."""
    return tuple(dict.fromkeys([*reference, *own]))


def recoded(rows: Scored, own: Sequence[str], reference: Sequence[str]) -> Scored:
    if tuple(own) == tuple(reference):
        return rows
    if rows.task.has_positive_class:
        return rows if own[1] == reference[1] else _flipped(rows)
    if rows.task.has_label_sets:
        columns = pd.Index(own).get_indexer(pd.Index(reference))
        label, prediction = (_picked(marks, columns, 0) for marks in (rows.label, rows.prediction))
    else:
        classes = pd.Index(shared_classes(own, reference))
        columns, codes = pd.Index(own).get_indexer(classes), classes.get_indexer(pd.Index(own))
        label, prediction = codes[rows.label], codes[rows.prediction]
    scores = rows.scores
    if scores is not None:
        scores = _picked(scores, columns, 0 if rows.probabilities else scores[np.isfinite(scores)].min())
    rows = replace(rows, classes=len(columns), label=label, prediction=prediction, scores=scores)
    names = shared_classes(own, reference)
    return replace(rows, invalid_class=names.index(NO_CLASS)) if NO_CLASS in names else rows


def _picked(table: np.ndarray, columns: np.ndarray, absent: float) -> np.ndarray:
    picked = table[:, columns]
    picked[:, columns < 0] = absent
    return picked


def _flipped(rows: Scored) -> Scored:
    """The same binary predictions, with the other class as the positive one."""
    scores = None if rows.scores is None else 1 - rows.scores if rows.probabilities else -rows.scores
    return replace(rows, label=1 - rows.label, prediction=1 - rows.prediction, scores=scores)
