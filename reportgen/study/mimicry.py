"""How well some columns account for a model's own answers, which hints at whether they were its inputs."""

from __future__ import annotations

import numpy as np
from scipy.special import logit

from reportgen.stats.imitation import imitate
from reportgen.study.feature_table import terms_of
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored

MOST_ROWS, FEWEST_ROWS, MOST_CLASSES = 4000, 30, 4
SUREST = 1e-3  # probabilities are clipped here, so that a few certain rows do not dominate the logits


def unexplained_by(study: Study, split: str, columns: list[str]) -> float:
    """The share of the answers' variance that the columns miss, when fitted on the other half of the rows.

    NaN where the rows are too few or the answers never vary.
    """
    rows, positions = study.sampled(split)
    if len(rows) < FEWEST_ROWS:
        return np.nan
    answers = _answers(rows)[:MOST_ROWS]
    matrix = terms_of(study, split, columns, positions[:MOST_ROWS])
    halves, missed = np.array_split(np.arange(len(answers)), 2), 0.0
    for answer in answers.T:
        for fitted, held in (halves, halves[::-1]):
            guess = imitate(matrix[fitted], answer[fitted], np.ones(len(fitted)), 0, matrix[held])
            missed += float(((answer[held] - guess) ** 2).sum())
    variance = float(answers.var(axis=0).sum()) * len(answers)
    return missed / variance if variance else np.nan


def _answers(rows: Scored) -> np.ndarray:
    """Rows × a few numbers that stand for what the model said."""
    if rows.scores is not None:
        answers = rows.scores.astype(float)
        answers = logit(np.clip(answers, SUREST, 1 - SUREST)) if rows.probabilities else answers
    elif rows.task.has_classes:
        commonest = np.argsort(-np.bincount(rows.prediction), kind="stable")[:MOST_CLASSES]
        answers = (rows.prediction[:, None] == commonest).astype(float)
    else:
        answers = rows.prediction.astype(float)
    answers = answers.reshape(len(rows), -1)
    return answers[:, np.argsort(-answers.var(axis=0), kind="stable")[:MOST_CLASSES]]
