"""Columns that hold a first-stage model's output for rows that it was fitted on.

Such an output is part honest guess and part the row's own label. So the label is best recovered by stretching the
column and *subtracting* an honest guess, where an honest output would only ever be averaged with one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.analyzers.trust.traces import Trace
from reportgen.stats.learners import fold_codes
from reportgen.stats.stand_ins import forest, linear, neighbours
from reportgen.study import Study
from reportgen.study.challenger import MOST_COLUMNS, can_learn
from reportgen.study.label_numbers import Follower, followers
from reportgen.study.pool import pool_of, poolable

MOST_TESTED, FOLDS, MOST_ROWS, FEWEST_ROWS = 4, 5, 4_000, 50
FOLLOWS_Z = 5.0  # a first stage that follows the label less has not memorised it
STRETCH, SUBTRACTED = 1.1, -0.12  # the column's weight, and the guess's
PROOF_Z, SUBTRACTED_Z = 3.3, 2.0  # how clear each must be; a weak guess has an unsteady weight
MOST_RESCALED = 0.3  # how far from one the two weights may sum


def in_sample_outputs(study: Study, known: set[str]) -> Iterator[Trace]:
    """`known` are the columns that are already explained."""
    averages = [each for each in followers(study) if each.on_scale and each.z > FOLLOWS_Z]
    tested = [each for each in averages if each.column not in known and (study.task.has_quantity or not each.whole)]
    splits = poolable(study)
    if not tested or study.task.has_label_sets or not set(splits) - {"train"}:
        return
    # Lagged labels are on the label's scale too, and an honest trend is had by subtracting one from another.
    outputs = known | {each.column for each in averages}
    inputs = study.sample.shared([name for name in study.sample.strongest if name not in outputs], *splits)
    for each in tested[:MOST_TESTED] if inputs else ():
        if study.sample.shared([each.column], *splits) and _holds_own_label(study, each, inputs[:MOST_COLUMNS]):
            claim = "looks like a model's output for rows that it was fitted on: it holds part of each held-out label"
            yield Trace(each.column, "in-sample-output", claim)


def _holds_own_label(study: Study, follower: Follower, inputs: list[str]) -> bool:
    pool = pool_of(study, [*inputs, follower.column])
    column, rows = pool.examples.table[:, -1], pool.without([follower.column], {})
    rows = replace(rows, label=follower.number.of(rows.label), classes=0, group=None)
    held = np.flatnonzero((pool.split != "train") & ~np.isnan(column))
    if len(held) < FEWEST_ROWS or not np.ptp(column[held]):
        return False
    # Neighbours are often sought by the numbers alone.
    numbers = replace(rows, table=rows.table * ~rows.categorical)
    guessers = [(neighbours, rows), (linear, rows), (neighbours, numbers)][: 2 + rows.categorical.any()]
    # The first stage saw all rows, so the guesses learn from all but a fold of the held-out ones.
    fold = np.full(len(column), -1)
    fold[held] = fold_codes(np.arange(len(held)), FOLDS)
    guesses = np.empty((len(column), len(guessers) + 1))
    for code in range(FOLDS):
        if not can_learn(rows.take(fold != code)):
            return False
        for index, (guess, seen) in enumerate(guessers):
            guesses[fold == code, index] = guess(seen.take(fold != code), seen.table[fold == code])
    if _is_subtracted(rows.label[held], column[held], guesses[held, :-1]):
        return True
    training = np.flatnonzero(pool.split == "train")[:MOST_ROWS]
    if not can_learn(rows.take(training)):
        return False
    guesses[held, -1] = forest(rows.take(training), rows.table[held])
    return _is_subtracted(rows.label[held], column[held], guesses[held])


def _is_subtracted(label: np.ndarray, column: np.ndarray, guesses: np.ndarray) -> bool:
    terms = np.column_stack([column, guesses])
    terms, label = (terms - terms.mean(axis=0)) / (label.std() or 1.0), (label - label.mean()) / (label.std() or 1.0)
    solver = np.linalg.pinv(terms)
    weights = solver @ label
    # Rows of the solver: the column's weight, and the guesses' together. Errors are White's, for uneven noise.
    solver, residual = np.array([solver[0], solver[1:].sum(axis=0)]), label - terms @ weights
    (stretch, subtracted), errors = solver @ label, np.sqrt(solver**2 @ residual**2)
    is_large = stretch > STRETCH and subtracted < SUBTRACTED
    if not (is_large and stretch - 1 > PROOF_Z * errors[0] and -subtracted > SUBTRACTED_Z * errors[1]):
        return False
    # A centred feature can have any slope, and a guess that knows nothing runs against the labels of its own fold.
    is_an_average = abs(stretch + subtracted - 1) < MOST_RESCALED + SUBTRACTED_Z * errors[1]
    holds_the_guess = np.corrcoef(column, -terms[:, 1:] @ weights[1:])[0, 1] * np.sqrt(len(label)) > PROOF_Z
    return bool(is_an_average and holds_the_guess)
