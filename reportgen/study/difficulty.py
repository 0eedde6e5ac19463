"""How likely each sampled row was to go wrong, going by the model's own confidence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.stats.expectation import expected_given, typical_error
from reportgen.stats.imitation import imitate
from reportgen.stats.slicing import log_ratios
from reportgen.study.feature_table import terms_of
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored

LARGE_RESIDUAL = 0.8  # the quantile above which a regression's row counts as having gone wrong


@dataclass(frozen=True, eq=False)
class Difficulty:
    scored: Scored
    positions: np.ndarray  # in the feature sample
    loss: np.ndarray  # 1 for a wrong class, or the squared error
    expected_loss: np.ndarray
    ratios: np.ndarray  # alternatives × rows, for the slice search
    guessed: bool  # whether the confidence is a stand-in for one that the model did not give


def difficulty_of(study: Study, split: str) -> Difficulty:
    scored, positions = study.sampled(split)
    if scored.task.has_quantity:
        loss = scored.loss**2
        # Errors that grow with the prediction are the model's nature, not a weak slice.
        typical = typical_error(scored.prediction, scored.loss) ** 2
        relative = loss / typical
        wrong, chance = relative > np.quantile(relative, LARGE_RESIDUAL), np.full(len(scored), 1 - LARGE_RESIDUAL)
        expected = typical * scored.mean(relative)
        ratios = log_ratios(wrong, chance, [chance + share * (1 - chance) for share in (0.6, 0.3)])
        return Difficulty(scored, positions, loss, expected, ratios, guessed=False)
    confidence = _confidence(scored)
    signal = _imitated_confidence(study, split, scored, positions) if confidence is None else confidence
    expected = _chance_of_error(scored, signal)
    # The search counts rows, so its chances are those among these rows, which may hold more of a rare class.
    counted = scored.reweighted(np.ones(len(scored))) if np.ptp(scored.weight) else scored
    chance = expected if counted is scored else _chance_of_error(counted, signal)
    # Three ways to be worse: the score says nothing there, or many or some labels are the other way round.
    clueless = np.maximum(chance, 1 - counted.prevalence[scored.prediction]).clip(max=0.99)
    ratios = log_ratios(~scored.correct, chance, [clueless, *(chance + share * (1 - chance) for share in (0.5, 0.17))])
    return Difficulty(scored, positions, scored.loss, expected, ratios, guessed=confidence is None)


def _confidence(scored: Scored) -> np.ndarray | None:
    """Any number that, within a predicted class, tracks how sure the model is."""
    if scored.scores is None:
        return scored.confidence
    if scored.task.has_positive_class:
        return scored.scores
    own = scored.scores[np.arange(len(scored)), scored.prediction]
    return own if scored.probabilities else own - np.partition(scored.scores, -2, axis=1)[:, -2]


def _imitated_confidence(study: Study, split: str, scored: Scored, positions: np.ndarray) -> np.ndarray:
    """The margin of a model that imitates the hard labels, which shows how near the boundary each row lies."""
    names = study.sample.shared(list(study.sample.strongest), split)
    if not names:
        return np.zeros(len(scored))
    matrix = terms_of(study, split, names, positions)
    scores = imitate(matrix, scored.prediction, scored.weight, scored.classes, matrix)
    if scores.ndim == 1:
        return scores
    best, second = np.partition(scores, -2, axis=1)[:, :-3:-1].T
    own = scores[np.arange(len(scored)), scored.prediction]
    return own - np.where(own == best, second, best)


def _chance_of_error(scored: Scored, confidence: np.ndarray) -> np.ndarray:
    chance = np.empty(len(scored))
    sides = scored.prediction if scored.task.has_positive_class else np.zeros(len(scored))
    for side in np.unique(sides):
        rows = sides == side
        chance[rows] = expected_given(confidence[rows].astype(float), scored.loss[rows], scored.weight[rows])
    # A bin that happens to hold no error must not make the next one look impossible.
    return np.clip(chance, min(0.02, max(scored.mean(scored.loss) / 8, 1e-4)), 0.95)
