"""Finds the columns that hold a class's score each: by name or by the predictions, never by position."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reportgen.core.schema import Schema
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence, leave_out
from reportgen.inputs.field import Field
from reportgen.inputs.infer.scores import Scores, classes_by_prediction, of_family
from reportgen.inputs.infer.vocabulary import ClassColumn, Vocabulary

_GAP = re.compile(r"[_ .:=(\[]|-(?!\d+$)|(?<=[a-zA-Z])(?=-?\d+$)")
_STEMS = (names.CLASS_STEM, names.DOUBTFUL_CLASS_STEM)
SPARE = "another form of the model's scores"


def find_family(
    evidence: Evidence, vocabulary: Vocabulary, seen: Sequence[str], prediction: ClassColumn | None
) -> tuple[Scores | None, Schema]:
    """Columns with one stem and a class each, such as proba_cat and proba_dog, or a lone one; and the spare ones."""
    chosen = evidence.column("score") if evidence.is_chosen("score") else None
    match = _ClassMatcher(vocabulary, seen)
    families: dict[str, dict[str, Field]] = defaultdict(dict)
    for column in [chosen] if chosen else evidence.open_to("score"):
        for stem, spellings in _readings(column.name):
            families[stem].setdefault(match(spellings), column)
    found = [s for stem, family in families.items() if (s := _family(evidence, stem, family, seen, prediction))]
    if not found:
        return None, Schema()
    best = max(found, key=lambda s: (len(set(s.classes) & set(seen)), len(s.classes), not names.LOGIT.match(s.stem)))
    others = (other for other in found if len(other.classes) > 1 or names.CLASS_STEM.fullmatch(other.stem))
    used = set(best.columns)
    return best, leave_out((column for other in others for column in other.columns if column not in used), SPARE)


def find_unnamed_family(evidence: Evidence, seen: Sequence[str], prediction: ClassColumn) -> Scores | None:
    """Neighbouring columns of any names that add up to 1, and whose highest is the predicted class."""
    row = int(np.argmax(prediction.column.levels[0] >= 0))
    firsts = {c: first for c in evidence.open_to("score") if c.is_numeric and 0 <= (first := c.numbers()[row]) <= 1}
    shares, totals = list(firsts), np.cumsum([0, *firsts.values()])
    if len(seen) < 2 or len(shares) < len(seen):
        return None
    for start in np.flatnonzero(np.abs(totals[len(seen) :] - totals[: -len(seen)] - 1) < 0.1):
        family = {column.name: column for column in shares[start : start + len(seen)]}
        scores = of_family(family, "", "they add up to 1, and the highest is the predicted class")
        if not (values.sum_to(1, scores.values) and values.has_fractions(scores.values)):
            continue
        if classes := classes_by_prediction(scores, seen, prediction):
            return replace(scores, classes=classes)
    return None


def _readings(name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each way to read a name as a stem and the spellings of a class. A stem that follows its class starts with `_`."""
    yield "", (name,)
    stems = set()
    for gap in _GAP.finditer(name):
        before, after = name[: gap.start()], name[gap.end() :]
        if gap[0] + after[-1:] in ("()", "[]") or (gap[0] + after[-1:] == "=)" and "(" in before):
            after = after[:-1]
        if after and (stem := names.normal(before)) and stem not in stems and names.matches(stem, _STEMS):
            stems.add(stem)
            yield stem, (after.strip(),)
        if before and gap[0] and names.CLASS_SUFFIX.fullmatch(names.normal(after)):
            bare = re.sub(r"(?i)^class[_ ]?(?=\d+$)", "", before.strip())
            yield f"_{names.normal(after)}", (bare, before.strip())


class _ClassMatcher:
    """R and spreadsheets change a class's case and punctuation when it becomes a column's name."""

    def __init__(self, vocabulary: Vocabulary, seen: Sequence[str]) -> None:
        self._vocabulary, self._seen = vocabulary, set(seen)
        self._loose: dict[str, list[str]] = defaultdict(list)
        for name in seen:
            self._loose[_letters(name)].append(name)

    def __call__(self, written: Sequence[str]) -> str:
        spellings = [self._vocabulary.name(spelling) for spelling in written]
        for name in reversed(spellings):
            if name in self._seen:
                return name
        alike = self._loose.get(_letters(spellings[0]), [])
        is_word = any(map(str.isalpha, spellings[0]))
        return alike[0] if len(alike) == 1 and is_word else spellings[0]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _family(
    evidence: Evidence, stem: str, family: dict[str, Field], seen: Sequence[str], prediction: ClassColumn | None
) -> Scores | None:
    certain, stem = names.CLASS_STEM.fullmatch(stem) is not None, stem.lstrip("_")
    known = {name: family[name] for name in seen if name in family and not family[name].is_vectors}
    if evidence.is_chosen("score"):
        return of_family(known, stem, "named by --score") if known else None
    if not stem:
        family = _with_neighbours(evidence, known, family) if known else {}
    usable = {name: c for name, c in family.items() if (certain and name in known) or values.mostly_numbers(c)}
    known = {name: column for name, column in known.items() if name in usable}
    numbered = {name: column for name, column in usable.items() if name.isdigit()}
    only_scores = names.PROBABILITY.fullmatch(stem) and not any(evidence.candidates("score", names.SCORE[:-1]))
    if not (certain or known or only_scores or stem in ("p", "pred", "prediction") or (stem == "score" and prediction)):
        return None
    for members in (members for members in (usable, known | numbered, known) if len(members) > 1):
        scores = of_family(members, stem)
        if values.are_shares(scores.values) and (certain or values.has_fractions(scores.values)):
            return scores
    if not certain:
        return _doubtful_family(evidence, of_family(known, stem), len(usable), seen, prediction) if known else None
    # Where only one class occurs, a lone proba_spam names the other.
    members = usable if names.LOGIT.match(stem) or len(seen) == 1 else known | numbered
    return of_family(members, stem) if len(members) > 1 or known or (members and len(seen) == 1) else None


def _doubtful_family(
    evidence: Evidence, scores: Scores, relatives: int, seen: Sequence[str], prediction: ClassColumn | None
) -> Scores | None:
    """Columns that might be features count as scores only where nothing else could be the model's output."""
    if scores.stem in ("x", "class") or not values.has_fractions(scores.values):
        return None
    if evidence.has("score") or any(evidence.candidates("score", names.SCORE)):
        return None
    is_series = scores.stem in ("", "p", "pr") and all(map(str.isdigit, scores.classes))  # p1, p2, p3
    if is_series and (relatives > 1 or not scores.stem):
        return None
    if len(scores.classes) > 1:
        return scores if len(scores.classes) == len(seen) and (scores.stem or not prediction) else None
    agrees = prediction is None or values.cuts(prediction.coded(seen), scores.values[:, 0])
    return scores if len(seen) <= 2 and agrees and (values.within_unit(scores.values) or scores.stem) else None


def _with_neighbours(evidence: Evidence, known: dict[str, Field], everything: dict[str, Field]) -> dict[str, Field]:
    """Columns named just after the classes stand together, so those of classes that never occur are beside them."""
    if not all(column.is_numeric for column in known.values()) or values.are_shares(of_family(known, "").values):
        return known
    order = {name: i for i, name in enumerate(evidence.stack.names)}
    at = {order[column.name]: name for name, column in everything.items()}
    own = [order[column.name] for column in known.values()]
    family = {at[i]: everything[at[i]] for i in range(min(own), max(own) + 1) if i in at}
    for i, step in ((max(own) + 1, 1), (min(own) - 1, -1)):
        total = sum(column.numbers()[:200] for column in family.values() if column.is_numeric)
        while i in at and (column := everything[at[i]]).is_numeric and values.within_unit(column.numbers()[:200]):
            if not values.within_unit((total := total + column.numbers()[:200]) / 1.02):
                break
            family[at[i]], i = column, i + step
    return family
