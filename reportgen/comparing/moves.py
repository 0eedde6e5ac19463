"""The rows whose error rose or fell from one model to the next."""

from __future__ import annotations

import numpy as np

from reportgen.comparing.pairing import Pair
from reportgen.tasks.classification import has_probabilities

LISTED_ROWS = 10


def _moves(pair: Pair) -> dict[str, np.ndarray]:
    """Per kind of move, in the task's words, how far each row's error went that way."""
    rise = pair.current.loss - pair.earlier.loss
    return dict(zip(pair.current.task.loss_moves, (rise, -rise), strict=True))


def moved_counts(pair: Pair) -> dict[str, int]:
    return {kind: int((move > 0).sum()) for kind, move in _moves(pair).items()}


def moved_most(pair: Pair) -> dict[str, np.ndarray]:
    """Per kind, the places in the pair of the rows that moved most, among those that both models predicted."""
    now, before = pair.current, pair.earlier
    by_probability = now.task.has_classes and has_probabilities(now) and has_probabilities(before)
    swing = np.abs(now.label_probability - before.label_probability) if by_probability else None
    listed = {}
    for kind, move in _moves(pair).items():
        places = np.flatnonzero((move > 0) & pair.answered)
        ties = places if now.ticket is None else now.ticket[places]
        listed[kind] = places[np.lexsort((ties, -(move if swing is None else swing)[places]))[:LISTED_ROWS]]
    return listed
