"""Which columns an alarm may rest on: not one that gives the label away, nor one that the model may never have seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import ndtri

from reportgen.stats.association import association, midranks
from reportgen.stats.binning import ABSENT
from reportgen.stats.expectation import expected_given
from reportgen.stats.ridge import fit_ridge
from reportgen.stats.sweep import ratio
from reportgen.study.feature_table import terms_of
from reportgen.study.power import FEWEST_ROWS, power_of
from reportgen.study.remembered import per_study
from reportgen.study.residuals import Target, targets_of
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored

GIVES_AWAY, AT_LEAST = 0.97, 0.9  # a column's power alone, and what the rows must show it to be
# Shares of a variance: of the output, for a column that it follows; of the residual, for one that it has missed.
FOLLOWS, MISSED, MISSED_BY_A_SMALL_TREE = 0.01, 0.03, 0.1
SHAPES, ALL_BUT_IMITATED = 0.1, 0.001  # of what an imitation leaves of the output; and too little left to share out
BY_LUCK = 20  # over the rows, the share that a column of ten levels explains about once in a thousand tries
FEW_OUTPUTS = 64  # a model with no more distinct outputs is a small tree, which leaves useful columns unused
BENDS = (-9, -2, -1, 0, 1, 2)  # of a curve of the label, in its normal scores; the first is below them all
CANDIDATES, MOST_COLUMNS, MOST_CLASSES, MOST_ROWS = 12, 200, 5, 5_000  # the columns are the strongest


@dataclass(frozen=True)
class ColumnRoles:
    giveaways: frozenset[str] = frozenset()  # features and context that all but restate the label
    seen: frozenset[str] = frozenset()  # declared features, or leftover columns that the model's output follows
    unseen: frozenset[str] = frozenset()  # leftover columns that tell so much that the model would have used them

    def fair(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in self.giveaways and name not in self.unseen]


@per_study
def column_roles(study: Study) -> ColumnRoles:
    if not study.search_split or study.task.has_label_sets:
        return ColumnRoles()
    sample = study.sample
    candidates = [*list(sample.strongest)[:CANDIDATES], *sample.context]
    giveaways = frozenset(name for name in candidates if _gives_label_away(study, name))
    if study.run.features_declared:
        return ColumnRoles(giveaways, frozenset(sample.features))
    return ColumnRoles(giveaways, *_seen_and_unseen(study))


@per_study
def used_among(study: Study, columns: frozenset[str]) -> frozenset[str]:
    """Of columns that all but restate the label, those that the model's output shows it to have had.

    `seen` misses them beside a good model: once the label is known, too little of such a column is left to explain
    much of the output. But an outcome then explains nothing at all, so more than luck is enough.
    """
    seen = columns & column_roles(study).seen
    if study.run.features_declared:
        return seen
    # `seen` allows for one class at a time, so it takes in an outcome that tells the others apart.
    seen = seen if len(study.run.classes) <= 2 else frozenset()
    if seen == columns:
        return seen
    names = study.sample.shared(list(study.sample.strongest), study.search_split)[:MOST_COLUMNS]
    doubted = np.array([name in columns and name not in seen for name in names], bool)
    rows, positions = _first_rows(study, study.search_split)
    targets = targets_of(rows, MOST_CLASSES) if len(rows) else []
    if len(targets) > 1:
        # An outcome would tell apart the classes that have no target.
        kept = np.any([each.actual for each in targets], axis=0)
        rows, positions = rows.take(kept), positions[kept]
        targets = targets_of(rows, MOST_CLASSES)
    if not doubted.any() or len(rows) < FEWEST_ROWS:
        return seen
    output, label = _sides(targets)
    if study.task.has_quantity:
        label = _curves_of(rows.label)
    used = _imitation_needs(study, names, doubted, positions, output, label, _beyond_luck(len(rows)))
    return seen.union(compress(names, used))


def _curves_of(label: np.ndarray) -> np.ndarray:
    """Terms that can follow a smooth curve of the label, such as its logarithm, as an outcome may."""
    normal = ndtri(pd.Series(label).rank().to_numpy() / (len(label) + 1))
    logs = [np.log(label)] if label.min() > 0 else []
    return np.column_stack([label, *logs, *(np.maximum(normal, bend) for bend in BENDS)])


def _gives_label_away(study: Study, name: str) -> bool:
    sample = study.sample
    split = next(
        (split for split in (sample.described, study.search_split) if split and sample.shared([name], split)), ""
    )
    if not split or len((rows := sample.labelled(split)).label) < FEWEST_ROWS or not np.ptp(rows.label[:MOST_ROWS]):
        return False
    column = sample.splits[split].columns[name].take(rows.positions[:MOST_ROWS])
    power = power_of(name, column, rows.label[:MOST_ROWS], len(study.run.classes))
    return bool(power.value >= GIVES_AWAY and power.low >= AT_LEAST)


def _seen_and_unseen(study: Study) -> tuple[frozenset[str], frozenset[str]]:
    names = study.sample.shared(list(study.sample.strongest), study.search_split)[:MOST_COLUMNS]
    if not names:
        return frozenset(), frozenset()
    rows, codes = _examined(study, study.search_split, names)
    if not len(rows):
        return frozenset(), frozenset()
    targets = targets_of(rows, MOST_CLASSES)
    outright, beyond_label = _followed(codes, targets)
    # A column computed from the label moves with any good model's output, but no longer once the label is known.
    seen = outright & beyond_label
    missed = _missed_in(study, study.search_split, names)
    unseen = ~seen & (missed > MISSED)
    if unseen.any() and "train" in study.scored and study.sample.shared(names, "train") == names:
        # A model that fits noise also neglects columns, but not on its own training rows.
        unseen &= _missed_in(study, "train", names) > MISSED
        # Held-out rows may be too few, or vary too little in a column, to show that the output follows it.
        trained, its_codes = _examined(study, "train", names)
        if unseen.any():
            unseen &= ~_followed(its_codes, targets_of(trained, MOST_CLASSES)).all(axis=0)
    if unseen.any() and len(np.unique(targets[0].output)) <= FEW_OUTPUTS:
        strength = association(codes, rows.label, rows.classes)
        unseen &= (outright & (missed > MISSED_BY_A_SMALL_TREE)) | (strength > strength[seen].max(initial=0))
    if unseen.any():
        unseen &= ~_shape_the_output(study, names, unseen)
    return frozenset(compress(names, seen)), frozenset(compress(names, unseen))


def _shape_the_output(study: Study, names: list[str], doubted: np.ndarray) -> np.ndarray:
    """Which doubted columns an imitation of the output needs beside the others, whether or not it knows the label.

    A model can use a column and still miss its curve. An outcome helps only without the label, and a cause that the
    model lacked helps only with it.
    """
    rows, positions = _first_rows(study, study.search_split)
    return _imitation_needs(study, names, doubted, positions, *_sides(targets_of(rows, MOST_CLASSES)), SHAPES)


def _sides(targets: Sequence[Target]) -> tuple[np.ndarray, np.ndarray]:
    """The output and the label, with a column per target."""
    return np.column_stack([each.output for each in targets]), np.column_stack([each.actual for each in targets])


def _imitation_needs(
    study: Study,
    names: list[str],
    doubted: np.ndarray,
    positions: np.ndarray,
    output: np.ndarray,
    label: np.ndarray,
    beyond_label: float,
) -> np.ndarray:
    """`beyond_label` is the share that a column must explain of what is left once the label is known."""
    others = terms_of(study, study.search_split, list(compress(names, ~doubted)), positions)

    def left(*terms: np.ndarray) -> float:
        return 1 - fit_ridge(np.hstack([others, *terms]), output).left_out_r2

    shapes, alone, labelled = np.zeros(len(names), bool), left(), left(label)
    for place in np.flatnonzero(doubted)[:CANDIDATES] if alone > ALL_BUT_IMITATED else ():
        own = terms_of(study, study.search_split, [names[place]], positions)
        shapes[place] = left(own) < (1 - SHAPES) * alone and left(own, label) < (1 - beyond_label) * labelled
    return shapes


def _first_rows(study: Study, split: str) -> tuple[Scored, np.ndarray]:
    rows, positions = study.sampled(split)
    return rows.take(np.arange(min(len(rows), MOST_ROWS))), positions[:MOST_ROWS]


def _examined(study: Study, split: str, names: list[str]) -> tuple[Scored, np.ndarray]:
    rows, positions = _first_rows(study, split)
    return rows, study.sample.codes(split, names)[:, positions]


def _missed_in(study: Study, split: str, names: list[str]) -> np.ndarray:
    """Zero where luck would explain it."""
    rows, codes = _examined(study, split, names)
    if not len(rows):
        return np.zeros(len(names))
    ordered = np.array([study.sample.bins[name].ordered for name in names])
    shares = [_missed(codes, ordered, target.residual) for target in targets_of(rows, MOST_CLASSES)]
    most = np.max(shares, axis=0)
    return most * (most > BY_LUCK / len(rows))


def _followed(codes: np.ndarray, targets: Sequence[Target]) -> np.ndarray:
    shares = np.max([_following(codes, target) for target in targets], axis=0)
    return shares > _beyond_luck(codes.shape[1])


def _beyond_luck(rows: int) -> float:
    return max(FOLLOWS, BY_LUCK / rows)


def _following(codes: np.ndarray, target: Target) -> np.ndarray:
    """Per column, the share of the output's variance that it explains: outright, and among rows of one label."""
    output, actual = midranks(target.output), midranks(target.actual)
    actual -= actual.mean()
    beyond_label = output - actual * float(actual @ output) / (float(actual @ actual) or 1.0)
    beyond_label -= expected_given(actual, beyond_label, np.ones(len(actual)))
    return np.array([association(codes, output, 0), association(codes, beyond_label, 0)]) ** 2


def _missed(codes: np.ndarray, ordered: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """Per column, the share of the residual that the simplest model would have taken from it.

    That is a number's trend and whether it is missing. A bend does not count: a linear model sees it and cannot use it.
    """
    absent = codes == ABSENT
    place = np.where(absent, 0, codes).astype(np.float32)
    place = np.where(absent, 0, place - ratio(place.sum(axis=1), (~absent).sum(axis=1))[:, None])
    centred = residual - residual.mean()
    trend = ratio((place @ centred) ** 2, (place**2).sum(axis=1) * float(centred @ centred))
    by_level = association(np.where(ordered[:, None], absent, codes), residual, 0) ** 2
    return by_level + trend * ordered
