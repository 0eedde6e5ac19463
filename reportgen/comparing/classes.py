"""Each class's recall in both runs, and the classes that this run has stopped finding."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from reportgen.comparing.baseline import Baseline
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.contrast import Contrast
from reportgen.comparing.stored import StoredReport
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.classes import ClassScores, class_scores
from reportgen.stats.intervals import ALPHA
from reportgen.tasks.scored import Scored

FEWEST_FOUND = 3  # rows of a class that the baseline must have found, for their loss to be more than a whim
LEFT_OF_RECALL = 0.1  # a class with no more than this share of its earlier recall is as good as lost


@dataclass(frozen=True)
class ClassChange(Record):
    class_: str
    rows: int
    baseline_recall: float
    recall: float
    predicted: bool  # for any row
    confirmed: bool  # the recall fell by more than chance, allowing for the number of classes

    @property
    def is_lost(self) -> bool:
        if self.predicted:
            return self.confirmed and self.recall <= LEFT_OF_RECALL * self.baseline_recall
        return round(self.baseline_recall * self.rows) >= FEWEST_FOUND


def class_changes(current: Candidate, baseline: Baseline, contrast: Contrast) -> list[ClassChange]:
    """For the classes with enough rows to be named, the largest fall first."""
    names, answered = current.study.run.classes, current.scored[contrast.on.split]
    if not names:
        return []
    rows = contrast.rows[0] if contrast.rows else answered
    now, predicted = _scores(rows).recall, _scores(answered).predicted > 0
    counts = class_scores(rows.label, rows.prediction, np.ones(len(rows)), rows.classes).true
    before = _earlier_recalls(current, baseline, contrast)
    changes = []
    for code in np.flatnonzero((counts >= MIN_NAMED_ROWS) & np.isfinite(before + now)).tolist():
        draws = counts[code] * rows.clusters.count / len(rows)
        found, found_before = round(now[code] * draws), round(before[code] * draws)
        confirmed = float(bdtr(found, found + found_before, 0.5)) < ALPHA / len(names)
        recalls = float(before[code]), float(now[code])
        changes.append(ClassChange(names[code], int(counts[code]), *recalls, bool(predicted[code]), confirmed))
    return sorted(changes, key=lambda change: change.recall - change.baseline_recall)


def _scores(rows: Scored) -> ClassScores:
    return class_scores(rows.label, rows.prediction, rows.weight, rows.classes)


def _earlier_recalls(current: Candidate, baseline: Baseline, contrast: Contrast) -> np.ndarray:
    """By this run's class codes; NaN where it is not known."""
    if contrast.rows:
        return _scores(contrast.rows[1]).recall[: len(current.classes)]
    assert isinstance(baseline, StoredReport)
    known = baseline.recalls if contrast.on.earlier_split == baseline.held_out[-1] else {}
    return np.array([known.get(name) for name in current.classes], dtype=float)
