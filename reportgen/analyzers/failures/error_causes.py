"""Each error's likely cause, going by the labels and distances of its nearest training rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from reportgen.core.run import MISSING
from reportgen.study import Study
from reportgen.study.neighbours import Neighbours, neighbours
from reportgen.tasks.scored import Scored

# In the order in which they are tried; an error gets the first that fits.
STRAY, COPY, UNFAMILIAR, MISLABELLED, OVERLAP, OTHER = range(6)

# A near-copy's squared distance as a share of the last neighbour's, or every row of a tight class would be one.
COPY_OF_LAST = 0.5
# An unfamiliar row is further from training than this share of training rows are from each other, and than this share
# of rightly answered rows are; the second holds where augmentation gave every training row a twin.
FAR_IN_TRAINING, FAR_WHEN_RIGHT = 0.95, 0.75
# A label is doubted where the model is this sure, this share of neighbours agree with it, and they would do so this
# rarely by the class's frequency alone.
SURE, AGREEING, BY_CHANCE = 0.8, 0.9, 0.02
SURER = 0.9  # where a neighbour does have the given label
OVERLAPPING = 0.5  # the share of neighbours that the two classes must hold between them
RARE_AMONG_NEIGHBOURS = 0.5  # one neighbour speaks for a class that chance would give fewer; others need two
LEAST_KAPPA = 0.1  # of nearest neighbours' labels with the rows' own; below it, their labels are no evidence


@dataclass(frozen=True)
class Yardsticks:
    """What is usual in this run."""

    far: float  # from a row to its nearest training row
    usual: float  # the same, for the median row
    labels_tell: bool


def yardsticks_of(study: Study) -> Yardsticks | None:
    scored, own = study.searched(), neighbours(study, study.search_split)
    if own is None or (training := neighbours(study, own.source)) is None:
        return None
    label = np.full(study.run.splits[own.split].rows, MISSING)
    label[scored.rows] = scored.label
    theirs, ours = _labels(study, own)[:, 0], label[own.rows]
    both = (theirs != MISSING) & (ours != MISSING)
    if not both.any():
        return None
    chance = float(np.bincount(theirs[both], minlength=scored.classes) @ scored.prevalence) / both.sum()
    right = own.distance[np.isin(own.rows, scored.rows[scored.correct]), 0]
    return Yardsticks(
        max(_quantile(training.distance[:, 0], FAR_IN_TRAINING), _quantile(right, FAR_WHEN_RIGHT)),
        _quantile(own.distance[:, 0], 0.5),
        bool(np.mean(theirs[both] == ours[both]) - chance > LEAST_KAPPA * (1 - chance)),
    )


def causes_of(study: Study, errors: Scored, found: Neighbours, usual: Yardsticks) -> np.ndarray:
    """`found` holds the neighbours of those errors, in their order."""
    labels, squares, closest = _labels(study, found), found.distance.astype(float) ** 2, found.distance[:, 0]
    count = labels.shape[1]
    given, predicted = ((labels == side[:, None]).sum(axis=1) for side in (errors.label, errors.prediction))

    is_copy = found.nearly_the_same & (squares <= COPY_OF_LAST * squares[:, -1:])
    contradicted = (is_copy & (labels != MISSING) & (labels != errors.label[:, None])).any(axis=1)

    shares = study.class_shares.get(found.source, np.ones(errors.classes)).clip(0, 1)
    outvoted = (predicted >= AGREEING * count) & (bdtrc(predicted - 1, count, shares[errors.prediction]) < BY_CHANCE)
    # A model that gives no probability has only its neighbours to speak for it, so they must be closer than most.
    stated = _stated(errors)
    is_sure = (closest <= usual.usual) & (given == 0) if stated is None else stated >= np.where(given, SURER, SURE)
    enough = np.where(shares * count < RARE_AMONG_NEIGHBOURS, 1, 2)
    mixed = (given >= enough[errors.label]) & (predicted >= enough[errors.prediction])
    mixed &= given + predicted >= OVERLAPPING * count

    strays = study.run.splits[found.split].stray_answers
    fits = {
        STRAY: np.isin(errors.rows, [] if strays is None else strays.index),
        COPY: contradicted,
        UNFAMILIAR: np.isfinite(closest) & (closest > usual.far),
        MISLABELLED: outvoted & is_sure & usual.labels_tell,
        OVERLAP: mixed & usual.labels_tell,
    }
    return np.select(list(fits.values()), list(fits), OTHER)


def _stated(errors: Scored) -> np.ndarray | None:
    """The probability of the predicted class."""
    if errors.scores is None or not errors.probabilities:
        return errors.confidence
    return 1 - errors.label_probability if errors.scores.ndim == 1 else errors.task.shown_scores(errors)


def _labels(study: Study, found: Neighbours) -> np.ndarray:
    label = study.run.splits[found.source].label
    if label is None:
        return np.full(found.nearest.shape, MISSING)
    return np.where(found.nearest == MISSING, MISSING, label[found.nearest])


def _quantile(distances: np.ndarray, share: float) -> float:
    known = distances[np.isfinite(distances)]
    return float(np.quantile(known, share)) if len(known) else 0.0
