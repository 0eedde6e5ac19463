"""A model's scores: which class each column belongs to, and whether they are probabilities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.errors import InputError
from reportgen.inputs import names
from reportgen.inputs.infer.classes import Answers, Classes, conventional_pair, in_order
from reportgen.inputs.infer.tasks import ROUNDING, within_unit
from reportgen.inputs.layout.arrays import from_logits
from reportgen.inputs.notes import Notes
from reportgen.inputs.stack import Field
from reportgen.wording import listing, quote

_SIDES = {"0": 0, "neg": 0, "negative": 0, "no": 0, "1": 1, "pos": 1, "positive": 1, "yes": 1}


@dataclass(frozen=True, eq=False)
class Scores:
    columns: tuple[Field, ...]
    values: np.ndarray  # rows × columns
    classes: tuple[str, ...]  # the class of each column; none for a bare score
    stem: str  # the columns' name without their class
    by_position: bool = False  # an array or list, whose classes are its positions

    @property
    def title(self) -> str:
        return listing([quote(column.name) for column in self.columns])


def from_column(column: Field, listed: Sequence[str], vocabulary: Classes) -> Scores:
    """One column: a bare score, or a list with a score per class."""
    values = column.vectors() if column.is_vectors else column.numbers()[:, None]
    width = values.shape[1]
    if width > 1 and listed and len(listed) != width:
        raise InputError(
            f"{column.place} has {width} scores per row, but {len(listed)} classes are listed. Correct the list."
        )
    classes = listed or [vocabulary.name(str(i)) for i in range(width)]
    return Scores((column,), values, tuple(classes) if width > 1 else (), column.key, by_position=not listed)


def with_true_classes(scores: Scores, seen: Sequence[str], prediction: Answers | None, notes: Notes) -> Scores:
    """Positions, and columns numbered for classes with other names, are matched through the predictions or refused."""
    width, strangers = len(scores.classes), set(seen) - set(scores.classes)
    if width < 2 or not (strangers or scores.by_position):
        return scores
    matched = _classes_by_prediction(scores, seen, prediction) if prediction else None
    if matched and matched != scores.classes:
        notes.assume(f"The classes of {scores.title} were identified by the class predicted where each is highest.")
        return replace(scores, classes=matched)
    sides = [_SIDES.get(name.casefold(), -1) for name in scores.classes]
    if sorted(sides) == [0, 1] and (pair := conventional_pair(seen)):
        return replace(scores, classes=tuple(pair[side] for side in sides))
    # A class that the model was never trained on has no column; classes counted from 1 are not that.
    numbered = set(scores.classes) == set(map(str, range(width)))
    if matched or not strangers or set(scores.classes) <= set(seen) or (not numbered and 2 * len(strangers) < width):
        return scores
    raise InputError(
        f"{scores.columns[0].given[0].table.name}: the scores in {scores.title} are for the classes "
        f"{listing([*map(quote, scores.classes)])}, but the labels are {listing([*map(quote, in_order(seen))])}. "
        "Name each column proba_CLASS, list the classes in column order in classes.txt, "
        "or pass --score with --positive."
    )


def _classes_by_prediction(scores: Scores, seen: Sequence[str], prediction: Answers) -> tuple[str, ...] | None:
    predicted = prediction.coded(seen)
    rows = np.flatnonzero((predicted >= 0) & np.isfinite(scores.values).all(axis=1))[:100_000]
    width = len(scores.classes)
    if width == 2 == len(seen) and len(np.unique(predicted[rows])) == 2:  # any threshold keeps the classes apart
        lead = scores.values[rows, 1] - scores.values[rows, 0]
        low, high = (lead[predicted[rows] == code] for code in (0, 1))
        return tuple(seen) if low.max() <= high.min() else tuple(seen[::-1]) if high.max() <= low.min() else None
    votes = np.zeros((width, len(seen)), dtype=int)
    np.add.at(votes, (scores.values[rows].argmax(axis=1), predicted[rows]), 1)
    if width == 2 or not len(rows) or votes.max(axis=1).sum() < 0.98 * len(rows):
        return None
    matched = [seen[int(row.argmax())] if row.any() else None for row in votes]
    if all(name in (None, own) for name, own in zip(matched, scores.classes, strict=True)):
        return scores.classes
    rest = [name for name in seen if name not in matched]
    filled = tuple(name or (rest[0] if len(rest) == 1 else "") for name in matched)
    return filled if all(filled) and len(set(filled)) == width else None


def as_probabilities(scores: Scores, named_by_option: bool, notes: Notes) -> tuple[np.ndarray, bool]:
    """The scores with logits and percentages converted, and whether they are then probabilities."""
    values, lone = scores.values.astype(np.float64), scores.values.shape[1] == 1
    if names.LOGIT.match(scores.stem) or (not lone and _are_log_probabilities(values)):
        notes.assume(f"The logits or log-probabilities in {scores.title} were turned into probabilities.")
        return np.exp(np.minimum(values, 0)) if lone and "prob" in scores.stem else from_logits(values), True
    values[np.isinf(values)] = np.nan
    promised = names.PROBABILITY.fullmatch(scores.stem) is not None
    if not within_unit(values) and are_percentages(scores):
        notes.assume(f"The values of {scores.title} run from 0 to 100, so they are read as percentages.")
        values /= 100
    bounded = within_unit(values)
    if promised and not named_by_option and not bounded:
        row, position = np.argwhere((values < -ROUNDING) | (values > 1 + ROUNDING))[0]
        problem = "is not a probability between 0 and 1. Correct it, or pass --score to read the column as raw scores."
        raise scores.columns[min(position, len(scores.columns) - 1)].error(row, problem)
    if bounded and (lone or sum_to_one(scores)):
        notes.assume(f"The scores in {scores.title} lie within 0 and 1, so they are read as probabilities.")
        return values.clip(0, 1, out=values), True
    reason = "do not add up to 1" if bounded else "go outside 0 to 1"
    notes.assume(f"The scores in {scores.title} {reason}, so they are raw scores, not probabilities.")
    return values, False


def are_percentages(scores: Scores) -> bool:
    if not within_unit(scores.values / 100):
        return False
    if scores.values.shape[1] > 1:
        return sum_to_one(scores)
    promised = names.matches(scores.stem, (names.PROBABILITY, *names.CONFIDENCE))
    return bool(promised and np.mean(scores.values > 1) > 0.25 and np.nanmax(scores.values) > 10)


def sum_to_one(scores: Scores) -> bool:
    """Allows for rounding to two decimals, and for percentages."""
    totals = scores.values.sum(axis=1, dtype=np.float64)
    totals = totals[np.isfinite(totals)]
    slack = min(0.1, 0.0051 * scores.values.shape[1])
    return len(totals) > 0 and any(np.mean(np.abs(totals / whole - 1) <= slack) > 0.99 for whole in (1, 100))


def _are_log_probabilities(values: np.ndarray) -> bool:
    head = values[:1000][~np.isnan(values[:1000]).any(axis=1)]
    return len(head) > 0 and bool((head <= 0).all()) and np.allclose(np.exp(head).sum(axis=1), 1, atol=0.01)
