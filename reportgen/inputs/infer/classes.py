"""The classes that labels and predictions name, however each spells them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.run import MISSING
from reportgen.core.settings import did_you_mean
from reportgen.inputs.notes import Notes
from reportgen.inputs.stack import Field
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.wording import listing, plural, quote

_PAIRS = (("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))
_TRUTH = {word: str(value) for pair in _PAIRS for value, word in enumerate(pair)}
_NEVER_A_CLASS = frozenset(mark for mark in MISSING_MARKS if re.match(r"(?i)nan|<|#|\\", mark))
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9]\d{0,30}))(?:[.,]0+)?|tensor\((-?\d{1,30})\.?\)")


def plain(spelling: str) -> str:
    """`1` for `1.0`, `1,00` and `+1`. `01` stays as written."""
    if re.fullmatch(r"-?\d\.\d+e\+\d\d", spelling) and float(spelling).is_integer():  # as numpy.savetxt writes
        return str(int(float(spelling)))
    match = _WHOLE.fullmatch(spelling.replace("−", "-"))
    return str(int(match[1] or match[2])) if match else spelling


def is_whole(spelling: str) -> bool:
    return re.fullmatch(r"-?[0-9]{1,31}", spelling) is not None


class Classes:
    """Gives one name to all spellings of a class: `1`, `1.0` and, among truth values, `True`."""

    def __init__(self, spellings: Sequence[str], listed: Sequence[str] = ()) -> None:
        """`listed` is classes.txt, which names the classes that are given by number, unless it lists those numbers."""
        self._truth_values = _are_truth_values(
            {plain(word).casefold() for word in {*spellings, *listed} - {*MISSING_MARKS}}
        )
        self._has_numbers = any(map(is_whole, map(plain, spellings)))  # which a Hugging Face pipeline calls LABEL_0…
        self.numbered = bool(listed) and not set(filter(is_whole, map(plain, spellings))) <= set(map(plain, listed))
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
        return _TRUTH.get(word.casefold(), word) if self._truth_values else word


def _are_truth_values(words: set[str]) -> bool:
    """Single letters count only as the pairs y/n and t/f."""
    letters = {word for word in words if len(word) == 1 and word.isalpha()}
    return words <= {*_TRUTH, "0", "1"} and letters in (set(), {"n", "y"}, {"f", "t"})


def conventional_pair(seen: Collection[str]) -> tuple[str, str] | None:
    """(negative, positive) for 0/1, ±1, true/false and yes/no, even where only one of them occurs."""
    by_word = {name.casefold(): name for name in seen}
    if not by_word or len(by_word) != len(seen):
        return None
    like = next(iter(seen))
    case = str.upper if like.isupper() else str.title if like.istitle() else str.lower
    for negative, positive in (("0", "1"), ("-1", "1"), *_PAIRS):
        if set(by_word) <= {negative, positive}:
            return by_word.get(negative, case(negative)), by_word.get(positive, case(positive))
    truth = {_TRUTH.get(word, word): name for word, name in by_word.items()}
    return (truth["0"], truth["1"]) if _are_truth_values(set(by_word)) and set(truth) == {"0", "1"} else None


def in_order(classes: Iterable[str]) -> list[str]:
    return sorted(classes, key=lambda name: (0, int(name), name) if is_whole(name) else (1, 0, name))


@dataclass(frozen=True, eq=False)
class Answers:
    """A column of classes: labels, or hard predictions."""

    column: Field
    codes: np.ndarray
    names: list[str]  # one per code; several codes may share a name

    @classmethod
    def of(cls, column: Field, classes: Classes) -> Answers:
        codes, spellings = column.levels
        return cls(column, codes, [classes.name(spelling) for spelling in spellings])

    def counts(self) -> dict[str, int]:
        totals: dict[str, int] = {}
        for name, count in zip(self.names, np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:], strict=True):
            totals[name] = totals.get(name, 0) + int(count)
        return {name: count for name, count in totals.items() if count}

    def coded(self, classes: Sequence[str]) -> np.ndarray:
        position = {name: i for i, name in enumerate(classes)}
        return np.array([*(position.get(name, MISSING) for name in self.names), MISSING], dtype=np.int32)[self.codes]

    def error(self, name: str, problem: str) -> InputError:
        return self.column.error(int(np.argmax(self.coded([name]) == 0)), problem)


def missing_words(
    label: Answers, prediction: Answers | None, named: set[str], lone_score: bool, notes: Notes
) -> set[str]:
    """Which words such as `NA` and `None` mark a missing value, rather than a class, in this run.

    `named` are the classes that score columns, classes.txt or --positive vouch for.
    """
    true, predicted = label.counts(), prediction.counts() if prediction else {}
    others = {*true, *predicted} - set(MISSING_MARKS)
    closed = all(map(is_whole, others)) or conventional_pair(others) is not None
    missing = set()
    for word in sorted({*true, *predicted} - others - named):
        in_both = word in true and word in predicted
        if word in _NEVER_A_CLASS or len(named) > 1 or (lone_score and len(others) > 1):
            is_class = False
        elif closed and others:
            is_class = in_both and word != "NA"
        else:
            is_class = in_both or (word in true and (word.casefold() == "none" or len(others) < 2))
        if is_class:
            notes.assume(f"{quote(word)} is read as a class, not as a missing value.")
        else:
            missing.add(word)
            cells = plural(true.get(word, 0) + predicted.get(word, 0), "cell")
            notes.assume(f"{quote(word)} among the labels or predictions ({cells}) is read as missing, not as a class.")
    return missing


def refuse_multilabel(label: Field) -> None:
    """`cat|dog` is two classes if `cat` and `dog` also occur alone; `tench, Tinca tinca` is one."""
    known = set(label.levels[1][:5000])
    for separator in "|;, ":
        compound = {word: [piece.strip() for piece in word.split(separator)] for word in known if separator in word}
        built = sorted(word for word, pieces in compound.items() if known.issuperset(pieces))
        if len(built) > max(0 if separator in "|;" else 1, len(compound) / 2):
            raise limits.multilabel(f"{label.place} holds several classes in a cell, such as {built[0]!r}")


def refuse_strangers(label: Answers, prediction: Answers, missing: set[str]) -> None:
    """Predictions in another vocabulary than the labels would all count as wrong."""
    true, predicted = set(label.counts()) - missing, set(prediction.counts()) - missing
    recased = {name.casefold() for name in true - predicted} & {name.casefold() for name in predicted - true}
    apart = bool(predicted) and not true & predicted and len(true | predicted) > 2
    if recased or apart or _numbered_differently(true, predicted):
        raise prediction.error(
            in_order(predicted - true)[0],
            f"is not among the labels in {quote(label.column.name)} ({listing([*map(quote, in_order(true))], 6)}). "
            "Write labels and predictions the same way, or list the classes in their numbers' order in classes.txt.",
        )


def _numbered_differently(true: set[str], predicted: set[str]) -> bool:
    """±1 against 0/1, or classes counted from 1 against an argmax counted from 0."""
    sides = sorted((true, predicted), key=lambda side: "0" not in side)
    from_zero, from_one = ({str(start + i) for i in range(len(true))} for start in (0, 1))
    return len(true) > 1 and sides[0] == from_zero and sides[1] in (from_one, {"-1", "1"} if len(true) == 2 else None)


def named_positive(wanted: str, vocabulary: Classes, classes: Sequence[str]) -> str:
    """Where only one class occurs, the positive one may be the other."""
    name = vocabulary.name(unicodedata.normalize("NFC", wanted.strip()))
    alike = [other for other in classes if other.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    if name in classes or len(classes) < 2:
        return name
    shown = listing([*map(quote, classes)])
    raise InputError(f"--positive is {wanted!r}, but the classes are {shown}.{did_you_mean(wanted, classes)}")
