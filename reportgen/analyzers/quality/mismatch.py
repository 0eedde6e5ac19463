"""Predicted classes that no threshold or weighted argmax of the scores would give."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.stats.sweep import Sweep, rank
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import percent, split_name

# Votes, Platt scaling and unrecorded folds disagree with the scores on close calls only. A call is close within
# this factor in the odds or, for raw scores, this share of their standard deviation.
CLOSE_ODDS, CLOSE_DEVIATIONS = 2.0, 0.25
PLAIN_SHARE = 0.02  # of the rows, contradicted where the call is not close
PLAIN_SHARE_OF_RARE = 0.25  # or of the rows of the rarer predicted class, where that is fewer
ANY_SHARE = 0.25  # of the rows, contradicted however close the call
FEWEST_ROWS = 5  # fewer could be corrections by hand
MOST_CELLS, FEWEST_SAMPLED = 500_000, 5_000  # rows × classes, and rows: enough to pin a share of 2% down
MOST_FOLDS = 100  # more is leave-one-out or near it, where a rule for each fold would excuse anything
TINY = 1e-12


@dataclass(frozen=True)
class Disagreement(Record):
    split: str
    rows: int
    contradicted: int  # under the rule that fits the predictions best
    plainly: int  # of those, the calls that were not close
    rarer_class: int | None  # the rows given the rarer answer, where there are two

    @property
    def is_mismatch(self) -> bool:
        plain = min(PLAIN_SHARE * self.rows, PLAIN_SHARE_OF_RARE * (self.rarer_class or math.inf))
        return self.plainly >= max(plain, FEWEST_ROWS) or self.contradicted >= max(ANY_SHARE * self.rows, FEWEST_ROWS)


def disagreement(study: Study, split: str) -> Disagreement | None:
    """None unless the split has both scores and a prediction column that is in use."""
    rows, given = study.scored[split], study.run.splits[split]
    point = study.operating_point
    if rows.scores is None or given.prediction is None or (point and point.replaces_predictions):
        return None
    most = max(MOST_CELLS // rows.classes, FEWEST_SAMPLED)
    rows = rows if len(rows) <= most else rows.sample(most)
    fold = np.zeros(len(rows)) if given.fold is None or len(study.run.folds) > MOST_FOLDS else given.fold[rows.rows]
    contradicted, plainly = np.sum([_contradictions(rows.take(fold == code)) for code in np.unique(fold)], axis=0)
    positives = int(np.count_nonzero(rows.prediction))
    rarer = min(positives, len(rows) - positives) if study.task.has_positive_class else None
    return Disagreement(split, len(rows), int(contradicted), int(plainly), rarer)


def _contradictions(rows: Scored) -> tuple[int, int]:
    assert rows.scores is not None
    scores = rows.scores.astype(float)
    close = math.log(CLOSE_ODDS) if rows.probabilities else CLOSE_DEVIATIONS * float(scores.std())
    if rows.task.has_threshold:
        scores = logit(np.clip(scores, TINY, 1 - TINY)) if rows.probabilities else scores
        columns = zip(scores.reshape(len(rows), -1).T, rows.prediction.reshape(len(rows), -1).T, strict=True)
        excess = np.max([_beyond_threshold(score, predicted == 1) for score, predicted in columns], axis=0)
        if rows.task.has_label_sets:
            excess = np.minimum(excess, _beyond_top_labels(scores, rows.prediction == 1))
    else:
        excess = _beyond_argmax(np.log(scores + TINY) if rows.probabilities else scores, rows.prediction)
    return int((excess > 0).sum()), int((excess > close).sum())


def _beyond_threshold(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Per row, how far it lies on the wrong side of the threshold that fits best. A tie may fall either way."""
    sweep = Sweep(rank(scores), positive, np.ones(len(scores)))
    wrong = (sweep.fp - sweep.negatives_at) + (sweep.positives - sweep.tp)
    threshold = sweep.ranking.thresholds[wrong.argmin()]
    return np.where(positive, threshold - scores, scores - threshold)


def _beyond_top_labels(scores: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Per row, how far it is from having just its highest labels, as under a rule of the top few or of at least one."""
    lowest_given, highest_left = (
        np.where(given, scores, np.inf).min(axis=1),
        np.where(given, -np.inf, scores).max(axis=1),
    )
    return np.where(given.any(axis=1), highest_left - lowest_given, np.inf)


def _beyond_argmax(scores: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """Per row, how far the top class's lead exceeds what a class weight could excuse.

    Under weights, a class that loses with some lead over another never wins with a smaller one.
    """
    each, top = np.arange(len(scores)), scores.argmax(axis=1)
    lead, excused = scores[each, top] - scores[each, prediction], np.zeros(len(scores))
    for code in np.unique(top[lead > 0]):
        won, lost = scores[prediction == code], top == code
        least_winning_lead = (won[:, [code]] - won).min(axis=0, initial=np.inf)
        excused[lost] = np.maximum(least_winning_lead[prediction[lost]], 0)
    return lead - excused


def mismatch_finding(study: Study, found: Disagreement) -> Finding:
    rule = "threshold on" if study.task.has_threshold else "weighting of"
    remedy = " Pass --threshold to predict from the scores." if study.task.has_threshold else ""
    return Finding(
        "prediction-mismatch",
        "warning",
        f"The predicted classes contradict the scores on {percent(found.contradicted / found.rows)} of "
        f"{split_name(found.split)} rows, under the {rule} the scores that fits them best.",
        f"Check that both come from one model, in one row order: some metrics use one and some the other.{remedy}",
        evidence=found,
        explained_by=["permuted-classes", "reversed-scores"],
        effect="breaks",
        heading="Predictions and scores disagree",
    )
