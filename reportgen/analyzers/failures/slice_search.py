"""Which of the slices that the search proposes are large enough to matter, and proven."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.association import association
from reportgen.stats.binning import quantile_codes
from reportgen.stats.intervals import ALPHA
from reportgen.stats.shares import effective_rows
from reportgen.stats.slicing import Candidate, search_slices
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.study.column_roles import column_roles
from reportgen.study.difficulty import Difficulty, difficulty_of
from reportgen.tasks.classification import BALANCED_ACCURACY
from reportgen.tasks.scored import Scored

FEWEST_ROWS, FEWEST_SEARCHED, MOST_SLICES = 15, 60, 4
# How many times the expected errors, or squared error, a slice must have, and what share of all its excess must be.
LARGE_RATIO, LARGE_SQUARED_RATIO, LARGE_EXCESS = 1.4, 1.8, 0.04
# Markov's bound is loose by about this factor for sums of many rows, and overlapping slices repeat each other.
SLACK = 10
# For hard labels, which give no confidence: an association with the predictions, an error rate, and the share of its
# skill elsewhere that a model keeps on rows that are only somewhat harder.
STEERS, WORSE_THAN_A_CLOSE_CALL, KEPT_SKILL = 0.15, 0.65, 0.6
BEYOND_LABELS = 1.3  # times the loss of all rows with the same labels; a slice under this only picks hard labels
LABEL_BINS = 30


@dataclass(frozen=True, eq=False)
class Found:
    candidate: Candidate
    members: np.ndarray
    proven: bool  # else only more than the search finds by luck on most runs


def find_slices(study: Study, names: list[str], difficulty: Difficulty) -> list[Found]:
    codes = study.sample.codes(study.search_split, names)[:, difficulty.positions]
    ordered = np.array([study.sample.bins[name].ordered for name in names])
    seen = column_roles(study).seen
    found: list[Found] = []
    covered = np.zeros(codes.shape[1], bool)
    for candidate in search_slices(codes, ordered, difficulty.ratios, FEWEST_ROWS):
        members = candidate.holds(codes)
        # A slice must stand without the rows that a stronger one already explains.
        own = members & ~covered
        if np.count_nonzero(own) < MIN_NAMED_ROWS or not _is_large(difficulty, own):
            continue
        if difficulty.guessed and _could_be_merely_hard(difficulty, candidate, codes, members):
            continue
        unseen = [condition for condition in candidate.conditions if names[condition.column] not in seen]
        if unseen and _restates_label(
            difficulty, members, [c.holds(codes) for c in candidate.conditions if c not in unseen]
        ):
            continue
        evidence = _evidence(difficulty, own)
        if _is_proven(study, names, candidate, evidence):
            found.append(Found(candidate, members, proven=True))
            covered |= members
        elif evidence.max() >= math.log(candidate.searched):
            found.append(Found(candidate, members, proven=False))
    return ([each for each in found if each.proven] or found[:1])[:MOST_SLICES]


def _is_large(difficulty: Difficulty, members: np.ndarray) -> bool:
    """Against the rest, since the expectation is an average that the slice itself has pulled up."""
    weight = difficulty.scored.weight
    loss, expected = (float(weight[members] @ v[members]) for v in (difficulty.loss, difficulty.expected_loss))
    rest, rest_expected = (float(weight[~members] @ v[~members]) for v in (difficulty.loss, difficulty.expected_loss))
    expected *= max(rest / (rest_expected or 1.0), 0.75)
    times = LARGE_SQUARED_RATIO if difficulty.scored.task.has_quantity else LARGE_RATIO
    return loss > times * expected and loss - expected >= LARGE_EXCESS * float(weight @ difficulty.loss)


def _restates_label(difficulty: Difficulty, members: np.ndarray, seen_conditions: list[np.ndarray]) -> bool:
    """Whether the slice errs no more than like rows with the same labels, as one recorded after the outcome would."""
    rows = difficulty.scored
    labels = quantile_codes(rows.label, LABEL_BINS) if rows.task.has_quantity else rows.label
    weight = rows.weight * np.logical_and.reduce([np.ones(len(rows), bool), *seen_conditions])
    usual = ratio(np.bincount(labels, weight * difficulty.loss), np.bincount(labels, weight))[labels]
    return bool(weight[members] @ difficulty.loss[members] < BEYOND_LABELS * (weight[members] @ usual[members]))


def _could_be_merely_hard(difficulty: Difficulty, candidate: Candidate, codes: np.ndarray, members: np.ndarray) -> bool:
    """For hard labels: the model keeps most of its skill there, or the slice may be the decision boundary."""
    scored = difficulty.scored
    if _skill(scored.take(members)) > KEPT_SKILL * _skill(scored.take(~members)) > 0:
        return True
    # Columns that steer the predictions can fence off the boundary, where half of them are rightly wrong.
    steering = association(codes[[c.column for c in candidate.conditions]], scored.prediction, scored.classes)
    return bool(steering.max() > STEERS and difficulty.loss[members].mean() < WORSE_THAN_A_CLOSE_CALL)


def _skill(rows: Scored) -> float:
    """Balanced accuracy on a scale from guessing to flawless; NaN for one class."""
    chance = 1 / max(int(np.count_nonzero(rows.prevalence)), 2)
    return (BALANCED_ACCURACY.point(rows) - chance) / (1 - chance)


def _evidence(difficulty: Difficulty, members: np.ndarray) -> np.ndarray:
    """Per alternative, discounted where the slice's rows come in groups that go wrong together."""
    if np.count_nonzero(members) < 2:
        return np.zeros(len(difficulty.ratios))
    rows = difficulty.scored.take(members)
    ratios = difficulty.ratios[:, members]
    # The slice's own errors raised what is expected of every row, which hid this much of its evidence.
    unmasked = 1 / (1 - min(members.mean(), 1 / 3))
    return unmasked * ratios.sum(axis=1) * effective_rows(rows.clusters, ratios[-1]) / len(rows)


def _is_proven(study: Study, names: list[str], candidate: Candidate, evidence: np.ndarray) -> bool:
    needed = math.log(candidate.searched / ALPHA / SLACK)
    if evidence.max() >= needed:
        return True
    # The test split is never searched, but it may confirm a slice that validation half proves.
    used = [names[condition.column] for condition in candidate.conditions]
    confirms = study.search_split == "val" and "test" in study.scored and study.sample.shared(used, "test") == used
    if evidence.max() < needed / 4 or not confirms or len(study.sampled("test")[0]) < FEWEST_SEARCHED:
        return False
    test = difficulty_of(study, "test")
    codes = {
        c.column: study.sample.codes("test", [name])[0, test.positions]
        for c, name in zip(candidate.conditions, used, strict=True)
    }
    return bool((evidence + _evidence(test, candidate.holds(codes))).max() >= needed)
