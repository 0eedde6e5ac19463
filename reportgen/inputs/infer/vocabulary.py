"""The classes that labels and predictions name, however each spells them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from reportgen.core.errors import InputError, private
from reportgen.core.run import MISSING
from reportgen.core.schema import Schema
from reportgen.core.spelling import is_whole, plain
from reportgen.inputs import values
from reportgen.inputs.answers import MOST_CLASSES
from reportgen.inputs.evidence import assume
from reportgen.inputs.field import Field, recoded
from reportgen.inputs.positive import TRUTH, are_truth_values, conventional_pair
from reportgen.inputs.subjects import words
from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.wording import listing, natural_order, plural, quote

_NEVER_A_CLASS = frozenset(mark for mark in MISSING_MARKS if re.match(r"(?i)nan|<|#|\\", mark))
IGNORED_LABELS = ("-100", "-999", "-9999")  # PyTorch's ignore_index, and survey data's "no answer"


class Vocabulary:
    """Gives one name to all spellings of a class: `1`, `1.0` and, among truth values, `True`."""

    def __init__(self, spellings: Sequence[str], listed: Sequence[str] = ()) -> None:
        """The first spelling of a class is its name. `listed` names the classes that are given by number."""
        real = {*spellings, *listed} - {*MISSING_MARKS, *IGNORED_LABELS}
        self._truth_values = are_truth_values({plain(word).casefold() for word in real})
        numbers = set(filter(is_whole, map(plain, spellings))) - {*IGNORED_LABELS}
        self._has_numbers = bool(numbers)  # which a Hugging Face pipeline calls LABEL_0…
        self.numbered = bool(listed) and not numbers <= set(map(plain, listed))
        self._listed = {str(i): name for i, name in enumerate(listed)} if self.numbered else {}
        self._names = {self._key(name, by_number=False): plain(name) for name in listed}
        for spelling in spellings:
            self._names.setdefault(self._key(spelling), plain(spelling))

    def name(self, spelling: str) -> str:
        return self._names.get(self._key(spelling), plain(spelling))

    def listed(self, spelling: str) -> str:
        """The name of an entry of classes.txt, which is never another entry's number."""
        return self._names[self._key(spelling, by_number=False)]

    def _key(self, spelling: str, by_number: bool = True) -> str:
        word = plain(re.sub(r"^LABEL_(?=\d+$)", "", spelling) if self._has_numbers else spelling)
        word = plain(self._listed.get(word, word)) if by_number else word
        return TRUTH.get(word.casefold(), word) if self._truth_values else word


def in_order(classes: Iterable[str]) -> list[str]:
    return sorted(classes, key=lambda name: (natural_order(name), name))


def shown(classes: Iterable[str], most: int = 6) -> str:
    """For an error message. Classes come from cells, which --redact withholds."""
    return private(listing([*map(quote, classes)], most), "withheld")


def class_levels(label: Field) -> tuple[str, ...]:
    """None where the label cannot be a class."""
    is_quantity = label.is_vectors or (label.is_numeric and values.has_fractions(label.numbers()))
    return () if is_quantity or len(label.levels[1]) > MOST_CLASSES else tuple(label.levels[1].tolist())


def class_words(label: Field) -> re.Pattern[str]:
    """Matches the label's classes in a column's name."""
    return _class_words(class_levels(label))


@lru_cache(maxsize=4)
def _class_words(levels: tuple[str, ...]) -> re.Pattern[str]:
    classes = {*map(plain, levels), *(conventional_pair(levels) or ())}
    if classes and are_truth_values({name.casefold() for name in classes}):
        classes |= {word for word in TRUTH if len(word) > 1} | {"0", "1"}
    spelled = (r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", name))) for name in sorted(classes, key=len)[::-1])
    return words(rf"(?:class|p)?(?:{'|'.join(filter(None, spelled)) or '(?!)'})")


def names_a_class(column: Field, label: Field) -> bool:
    return class_words(label).search(column.name) is not None and values.mostly_numbers(column)


def by_frequency(column: Field, meanings: Mapping[str, str | None]) -> list[str]:
    """Its spellings, commonest first, so that a class's name does not depend on the order of the rows."""
    return [meanings.get(word) or word for _, word in sorted(zip(-column.counts, column.levels[1], strict=True))]


@dataclass(frozen=True, eq=False)
class ClassColumn:
    """A column of classes: labels, or hard predictions."""

    column: Field
    names: list[str]  # one per level of the column; several levels may share a name
    counts: dict[str, int]

    @classmethod
    def of(cls, column: Field, name_of: Callable[[str], str]) -> ClassColumn:
        own, counts = [*map(name_of, column.levels[1])], Counter[str]()
        for name, count in zip(own, column.counts, strict=True):
            counts[name] += int(count)
        return cls(column, own, dict(+counts))

    def without(self, missing: Collection[str]) -> ClassColumn:
        return replace(self, counts={name: count for name, count in self.counts.items() if name not in missing})

    def coded(self, classes: Sequence[str]) -> np.ndarray:
        position = {name: i for i, name in enumerate(classes)}
        return recoded(self.column.levels[0], [position.get(name, MISSING) for name in self.names])

    def error(self, name: str, problem: str) -> InputError:
        return self.column.error(int(np.argmax(self.coded([name]) == 0)), problem)


def placeholders(truth: ClassColumn, listed: Sequence[str]) -> dict[str, str]:
    """The labels that stand for no label, each with a sentence that says so."""
    found = {}
    real = truth.counts.keys() - {*IGNORED_LABELS, *MISSING_MARKS}
    if real and not any(is_whole(name) and int(name) < -1 for name in real):
        for name in (name for name in IGNORED_LABELS if name in truth.counts and name not in listed):
            rows = plural(truth.counts[name], "row")
            found[name] = f"The label {name} ({rows}) means “ignore”, so it is read as missing, not as a class."
    if "-1" in truth.counts and real - {"-1", "1"}:  # benchmarks hide a test split's labels that way
        pieces = np.split(truth.coded(["-1"]) == 0, np.cumsum(truth.column.sizes)[:-1])
        if all(piece.all() or not piece.any() for piece in pieces):
            found["-1"] = "A table whose every label is -1 is read as having no labels."
    return found


def missing_words(
    truth: ClassColumn, predicted: Mapping[str, int], named: set[str], lone_score: bool
) -> tuple[set[str], Schema]:
    """Which words such as `NA` and `None` mark a missing value, rather than a class, in this run.

    `named` are the classes that score columns, classes.txt or --positive vouch for.
    """
    true = truth.counts
    others = {*true, *predicted} - set(MISSING_MARKS)
    closed = all(map(is_whole, others)) or conventional_pair(others) is not None
    missing, said = set(), []
    for word in sorted({*true, *predicted} - others - named):
        in_both = word in true and word in predicted
        if word in _NEVER_A_CLASS or len(named) > 1 or (lone_score and len(others) > 1):
            is_class = False
        elif closed and others:
            is_class = in_both and word != "NA"
        else:
            is_class = in_both or (word in true and (word.casefold() == "none" or len(others) < 2))
        if is_class:
            said.append(f"{quote(word)} is read as a class, not as a missing value.")
        else:
            missing.add(word)
            cells = plural(true.get(word, 0) + predicted.get(word, 0), "cell")
            said.append(f"{quote(word)} among the labels or predictions ({cells}) is read as missing, not as a class.")
    return missing, assume(*said)


def failed_predictions(truth: ClassColumn, prediction: ClassColumn) -> set[str]:
    """Among numbered classes, `error`, `inf` and 1e400 are no prediction rather than one more class."""
    true = truth.counts.keys() - {*MISSING_MARKS}
    if not all(map(is_whole, true)) or not true & prediction.counts.keys():
        return set()
    return {name for name in prediction.counts if not is_whole(name) or len(name) > 18} - {*MISSING_MARKS, *true}


def refuse_strangers(truth: ClassColumn, prediction: ClassColumn) -> None:
    """Predictions in another vocabulary than the labels would all count as wrong."""
    true, predicted = set(truth.counts), set(prediction.counts)
    recased = {name.casefold() for name in true - predicted} & {name.casefold() for name in predicted - true}
    apart = bool(predicted) and not true & predicted and len(true | predicted) > 2
    if _numbered_differently(true, predicted) and len(true) > 2:
        raise prediction.error(
            in_order(predicted - true)[0],
            f"is not among the labels in {quote(truth.column.name)}: one counts its classes from 0 and the other "
            "from 1. Number both the same way or, if they are quantities, pass --task regression.",
        )
    if recased or apart or _numbered_differently(true, predicted):
        raise prediction.error(
            in_order(predicted - true)[0],
            f"is not among the labels in {quote(truth.column.name)} ({shown(in_order(true))}). "
            "Write labels and predictions the same way, or list the classes in their numbers' order in classes.txt.",
        )


def _numbered_differently(true: set[str], predicted: set[str]) -> bool:
    """±1 against 0/1, or classes counted from 1 against an argmax counted from 0."""
    sides = sorted((true, predicted), key=lambda side: "0" not in side)
    from_zero, from_one = ({str(start + i) for i in range(len(true))} for start in (0, 1))
    return len(true) > 1 and sides[0] == from_zero and sides[1] in (from_one, {"-1", "1"} if len(true) == 2 else None)
