"""What the plan's analyzers share: when a trial makes sense, and scoring a correction on rows that did not fit it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.plan import Step
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.folds import random_parts
from reportgen.tasks.scored import Scored

FEWEST_ROWS = 50  # fewer cannot both fit a correction and judge it
MOST_ROWS, MOST_CELLS = 10_000, 300_000  # enough to fix a few coefficients
MISREAD = ("reversed-scores", "permuted-classes", "prediction-mismatch")
# A correction fitted to the old model would not suit the new one.
NEW_MODEL = ("stronger-model", "scale-features", "change-setting", "use-naive-rule")
FLOORS = (1e-3, 1e-7, 1e-15)  # what a probability of zero counts as: the largest that is below all the others

NOTHING = Result("")


def measuring(id: str, title: str, analyze: Callable[[Study, Sequence[Finding]], Result]) -> Analyzer:
    """An analyzer that tries a change on held-out rows."""

    def guarded(study: Study, findings: Sequence[Finding]) -> Result:
        if not study.held_out or raised(findings, *MISREAD):
            raise Skipped("Supply held-out predictions that are read the right way.")
        return analyze(study, findings)

    return Analyzer(id, title, "", guarded, needs=[needs.one_answer, needs.predictions], reads_findings=True)


def raised(findings: Sequence[Finding], *ids: str) -> Finding | None:
    return next((finding for finding in findings if finding.id in ids and not finding.accepted), None)


def listed(*steps: Step) -> Result:
    return Result("", steps=steps)


def in_vain(attempt: str) -> Result:
    return Result("", tried=[attempt])


def sample_of(study: Study, split: str) -> Scored:
    rows = study.scored[split]
    return rows.sample(min(MOST_ROWS, max(MOST_CELLS // max(rows.classes, 1), 10 * FEWEST_ROWS)))


def other_split(study: Study, split: str) -> Scored | None:
    """The test rows that can say whether a gain on `split` held."""
    return study.scored.get("test") if split != "test" else None


def folds_of(rows: Scored, time: np.ndarray | None = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of rows to fit on and rows to score. With the split's times, the earlier half predicts the later."""
    if time is not None and (later := time[rows.rows] > np.median(time[rows.rows])).any():
        yield ~later, later
        return
    part = random_parts(rows)
    if len(codes := np.unique(part)) > 1:
        yield from ((part != code, part == code) for code in codes)


def cross_fitted(
    rows: Scored, correct: Callable[[np.ndarray, np.ndarray], Scored], time: np.ndarray | None = None
) -> Paired | None:
    """`correct` takes those two masks, and gives the scored rows as corrected by what it learnt from the others."""
    folds = list(folds_of(rows, time))
    if len(rows) < FEWEST_ROWS or not folds:
        return None
    parts = [correct(fitted, scored) for fitted, scored in folds]
    before = rows.take(np.concatenate([np.flatnonzero(scored) for _, scored in folds]))
    scores = [part.scores for part in parts if part.scores is not None]
    prediction = np.concatenate([part.prediction for part in parts])
    return Paired(before, replace(before, prediction=prediction, scores=np.concatenate(scores) if scores else None))


def floor_of(rows: Scored) -> float:
    stated = _by_class(rows)
    least = stated[stated > 0].min(initial=1.0)
    return next((floor for floor in FLOORS if floor <= least), FLOORS[-1])


def logs_of(rows: Scored, floor: float) -> np.ndarray:
    """Rows × classes of log-probabilities."""
    return np.log(np.maximum(_by_class(rows), floor))


def _by_class(rows: Scored) -> np.ndarray:
    assert rows.scores is not None
    scores = rows.scores.astype(float)
    return np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores


def with_logs(rows: Scored, logs: np.ndarray) -> Scored:
    """The rows with those log-probabilities, which need not be normalised, and their predictions unchanged."""
    scores = softmax(logs, axis=1)
    return replace(rows, scores=scores[:, 1] if rows.task.has_positive_class else scores)


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}") + 0.0
