"""A model's scores: which class each column belongs to, and what kind of number they are."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.schema import Form, Schema, ScoreKind
from reportgen.core.spelling import is_whole
from reportgen.inputs import lists, names, values
from reportgen.inputs.evidence import BY_NAME, assume, claim
from reportgen.inputs.field import Field
from reportgen.inputs.infer.vocabulary import ClassColumn, in_order, shown
from reportgen.inputs.positive import conventional_pair
from reportgen.wording import listing, quote

NAMED_AFTER_CLASS = "named after its class"
OVERSHOOT = 0.01  # by how much rounded probabilities that add up to 1 can pass 0 or 1
_SIDES = {"0": 0, "neg": 0, "negative": 0, "no": 0, "1": 1, "pos": 1, "positive": 1, "yes": 1}


@dataclass(frozen=True, eq=False)
class Scores:
    columns: tuple[Field, ...]
    values: np.ndarray  # rows × columns; NaN where there is no usable number
    classes: tuple[str, ...]  # the class of each column; none for a bare score
    stem: str  # the columns' name without their class
    reason: str = BY_NAME
    form: Form | None = None
    by_position: bool = False  # an array or list, whose classes are its positions
    is_confidence: bool = False  # named as the predicted class's probability

    @property
    def title(self) -> str:
        return listing([quote(column.name) for column in self.columns])

    @property
    def is_lone(self) -> bool:
        return self.values.shape[1] == 1

    def claimed(self, spellings: Mapping[str, str | None] | None = None) -> Schema:
        if self.form == "pairs":
            return claim(self.columns[0], "score", self.reason, form="pairs", spellings=spellings or {})
        if self.form or not self.classes:
            return claim(self.columns[0], "score", self.reason, form=self.form, classes=self.classes)
        pairs = zip(self.columns, self.classes, strict=True)
        return Schema(tuple(use for c, name in pairs for use in claim(c, "score", self.reason, classes=(name,)).uses))


def of_family(family: Mapping[str, Field], stem: str, reason: str = NAMED_AFTER_CLASS) -> Scores:
    columns = list(family.values())
    return Scores(tuple(columns), values.side_by_side(columns), tuple(family), stem, reason)


def of_column(column: Field, listed: Sequence[str], name_of: Callable[[str], str], reason: str) -> Scores:
    """One column: a bare score, or a list with a score per class."""
    if not column.is_vectors:
        return Scores((column,), values.output_numbers(column)[:, None], (), column.key, reason)
    given = column.vectors()
    width = given.shape[1]
    if width > 1 and listed and len(listed) != width:
        raise InputError(
            f"{column.place} has {width} scores per row, but {len(listed)} classes are listed. Correct the list."
        )
    classes = tuple(listed or [name_of(str(i)) for i in range(width)]) if width > 1 else ()
    return Scores((column,), given, classes, column.key, reason, "list", by_position=not listed)


def of_pairs(column: Field, name_of: Callable[[str], str], reason: str, exclusive: bool = True) -> Scores:
    classes = in_order(set(map(name_of, lists.listed_names(column))))
    given = lists.by_class(column, "", lambda text: classes.index(name_of(text)), len(classes))
    return Scores((column,), lists.completed(given) if exclusive else given, tuple(classes), "score", reason, "pairs")


def with_true_classes(scores: Scores, seen: Sequence[str], prediction: ClassColumn | None) -> tuple[Scores, Schema]:
    """Positions, and columns numbered for classes with other names, are matched through the predictions or refused."""
    width, strangers = len(scores.classes), set(seen) - set(scores.classes)
    if width < 2 or not (strangers or scores.by_position):
        return scores, Schema()
    matched = classes_by_prediction(scores, seen, prediction) if prediction and scores.form != "pairs" else None
    if matched and matched != scores.classes:
        said = f"The classes of {scores.title} were identified by the class predicted where each is highest."
        return replace(scores, classes=matched), assume(said)
    sides = [_SIDES.get(name.casefold(), -1) for name in scores.classes]
    if sorted(sides) == [0, 1] and scores.form != "pairs" and (pair := conventional_pair(seen)):
        return replace(scores, classes=tuple(pair[side] for side in sides)), Schema()
    # A class that the model was never trained on has no column; classes counted from another start are not that.
    is_shifted = all(map(is_whole, (*scores.classes, *seen))) and (len(seen) == width or "0" in scores.classes)
    if matched or not strangers or set(scores.classes) <= set(seen) or (not is_shifted and 2 * len(strangers) < width):
        return scores, Schema()
    raise InputError(
        f"{scores.columns[0].given[0].table.name}: the scores in {scores.title} are for the classes "
        f"{shown(scores.classes, 4)}, but the labels are {shown(in_order(seen), 4)}. "
        "Name each column proba_CLASS, list the classes in column order in classes.txt, "
        "or pass --score with --positive."
    )


def classes_by_prediction(scores: Scores, seen: Sequence[str], prediction: ClassColumn) -> tuple[str, ...] | None:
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


def kind_of(scores: Scores, named_by_option: bool, exclusive: bool = True) -> Schema:
    """Where the classes are not `exclusive`, their probabilities need not add up to 1."""
    given, title = scores.values, scores.title
    alone = scores.is_lone or not exclusive
    if names.LOGIT.match(scores.stem) or (not alone and _are_log_probabilities(given)):
        kind: ScoreKind = "log-probability" if alone and "prob" in scores.stem else "logit"
        return Schema(scores=kind) + assume(
            f"The logits or log-probabilities in {title} were turned into probabilities."
        )
    if are_percentages(scores):
        return Schema(scores="percent") + assume(
            f"The values of {title} run from 0 to 100, so they are read as percentages."
        )
    adds_up = not alone and values.sum_to(1, given)
    bounded = values.within_unit(given, OVERSHOOT if adds_up else values.ROUNDING)
    if bounded and (alone or adds_up):
        said = f"The scores in {title} lie within 0 and 1, so they are read as probabilities."
        return Schema(scores="probability") + assume(said)
    if not bounded and not named_by_option and (adds_up or names.PROBABILITY.fullmatch(scores.stem)):
        raise _not_a_probability(scores)
    reason = "do not add up to 1" if bounded else "go outside 0 to 1"
    return Schema(scores="raw") + assume(f"The scores in {title} {reason}, so they are raw scores, not probabilities.")


def confidence_kind(scores: Scores) -> Schema:
    in_percent = are_percentages(replace(scores, stem="probability"))
    if not in_percent and not values.within_unit(scores.values):
        raise _not_a_probability(scores)
    said = f"{scores.title} is read as the probability of the predicted class, whichever that is."
    return Schema(scores="confidence-percent" if in_percent else "confidence") + assume(said)


def are_percentages(scores: Scores) -> bool:
    given = scores.values
    if values.within_unit(given) or not values.within_unit(given / 100):
        return False
    if not scores.is_lone:
        return values.sum_to(100, given)
    promised = names.matches(scores.stem, (names.PROBABILITY, *names.CONFIDENCE))
    known = given[np.isfinite(given)]
    return bool(promised and np.mean(known > 1) > 0.25 and known.max() > 10)


def _not_a_probability(scores: Scores) -> InputError:
    outside = (scores.values < -values.ROUNDING) | (scores.values > 1 + values.ROUNDING)
    row, position = np.argwhere(outside & np.isfinite(scores.values))[0]
    problem = "is not a probability between 0 and 1. Correct it, or pass --score to read the column as raw scores."
    return scores.columns[min(position, len(scores.columns) - 1)].error(row, problem)


def _are_log_probabilities(given: np.ndarray) -> bool:
    head = given[np.flatnonzero(~np.isnan(given).any(axis=1))[:1000]]
    return len(head) > 0 and bool((head <= 0).all()) and np.allclose(np.exp(head).sum(axis=1), 1, atol=0.01)
