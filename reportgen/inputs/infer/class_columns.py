"""Finds the columns that hold a class's score each: by name, never by position or sort order."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.inputs import names
from reportgen.inputs.infer.classes import Answers, Classes
from reportgen.inputs.infer.roles import Roles
from reportgen.inputs.infer.scores import Scores, sum_to_one
from reportgen.inputs.infer.tasks import has_fractions, separates, within_unit
from reportgen.inputs.stack import Field

_GAP = re.compile(r"[_ .:=(\[]|-(?!\d+$)|(?<=[a-zA-Z])(?=-?\d+$)")  # H2O writes p1 and p-1
_STEMS = (names.CLASS_STEM, names.DOUBTFUL_CLASS_STEM)


def find_class_scores(roles: Roles, vocabulary: Classes, seen: Sequence[str], answers: Answers | None) -> Scores | None:
    """A family of columns with one stem and a class each, such as proba_cat and proba_dog; or a lone one of them."""
    chosen = roles.chosen.get("score")
    columns = [c for c in roles.stack if c.name not in roles.declared and not roles.stack.is_feature_file_column(c)]
    match = _ClassMatcher(vocabulary, seen)
    families: dict[str, dict[str, Field]] = defaultdict(dict)
    for column in [chosen] if chosen else columns:
        for stem, suffix in _readings(column.name):
            families[stem].setdefault(match(suffix), column)
    found = [s for stem, family in families.items() if (s := _family(roles, stem, family, seen, answers))]
    if not found:
        return None
    best = max(found, key=lambda s: (len(set(s.classes) & set(seen)), len(s.classes), not names.LOGIT.match(s.stem)))
    for other in found:
        spare = [column for column in other.columns if column not in best.columns]
        if len(other.classes) > 1 or names.CLASS_STEM.fullmatch(other.stem):
            roles.notes.left_out.update(dict.fromkeys((c.name for c in spare), "another form of the model's scores"))
            roles.stack.take(spare)
    roles.stack.take(best.columns)
    return best


def _readings(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a column's name as a stem and a class. A stem that follows its class starts with `_`.

    A class that has two possible spellings gives both, with a NUL between them.
    """
    yield "", name
    if mljar := re.fullmatch(r"prediction_0_for_.+_1_for_(.+)", name):
        yield "proba", f"1\0{mljar[1]}"
        return
    stems = set()
    for gap in _GAP.finditer(name):
        before, after = name[: gap.start()], name[gap.end() :]
        after = (
            after[:-1]
            if gap[0] + after[-1:] in ("()", "[]") or (gap[0] + after[-1:] == "=)" and "(" in before)
            else after
        )
        if after and (stem := names.normal(before)) and stem not in stems and names.matches(stem, _STEMS):
            stems.add(stem)
            yield stem, after.strip()
        if before and gap[0] and names.CLASS_SUFFIX.fullmatch(names.normal(after)):
            bare = re.sub(r"(?i)^class[_ ]?(?=\d+$)", "", before.strip())
            yield f"_{names.normal(after)}", f"{bare}\0{before.strip()}"


class _ClassMatcher:
    """R and spreadsheets change a class's case and punctuation when it becomes a column's name."""

    def __init__(self, vocabulary: Classes, seen: Sequence[str]) -> None:
        self._vocabulary, self._seen = vocabulary, set(seen)
        self._loose: dict[str, list[str]] = defaultdict(list)
        for name in seen:
            self._loose[_letters(name)].append(name)

    def __call__(self, suffix: str) -> str:
        spellings = [self._vocabulary.name(spelling) for spelling in suffix.split("\0")]
        for name in reversed(spellings):
            if name in self._seen:
                return name
        alike = self._loose.get(_letters(spellings[0]), [])
        is_word = any(map(str.isalpha, spellings[0]))
        return alike[0] if len(alike) == 1 and is_word else spellings[0]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _family(
    roles: Roles, stem: str, family: dict[str, Field], seen: Sequence[str], answers: Answers | None
) -> Scores | None:
    certain, stem = names.CLASS_STEM.fullmatch(stem) is not None, stem.lstrip("_")
    known = {name: family[name] for name in seen if name in family and not family[name].is_vectors}
    if "score" in roles.chosen:
        return _scores(known, stem) if known else None
    if not stem:
        family = _with_neighbours(roles, known, family) if known else {}
    usable = {name: c for name, c in family.items() if not c.is_empty and (c.is_numeric or (certain and name in known))}
    known = {name: column for name, column in known.items() if name in usable}
    numbered = {name: column for name, column in usable.items() if name.isdigit()}
    only_scores = names.PROBABILITY.fullmatch(stem) and not any(roles.candidates("score", names.SCORE[:-1]))
    if not (certain or known or only_scores or stem in ("p", "pred", "prediction") or (stem == "score" and answers)):
        return None
    for members in (usable, known | numbered, known):
        if (
            len(members) > 1
            and sum_to_one(scores := _scores(members, stem))
            and (certain or has_fractions(scores.values))
        ):
            return scores
    if not certain:
        return _doubtful_family(roles, _scores(known, stem), len(usable), seen, answers) if known else None
    # Where only one class occurs, a lone proba_spam names the other.
    members = usable if names.LOGIT.match(stem) or len(seen) == 1 else known | numbered
    return _scores(members, stem) if len(members) > 1 or known or (members and len(seen) == 1) else None


def _doubtful_family(
    roles: Roles, scores: Scores, relatives: int, seen: Sequence[str], answers: Answers | None
) -> Scores | None:
    """Columns that might be features count as scores only where nothing else could be the model's output."""
    if scores.stem in ("x", "class") or not has_fractions(scores.values):
        return None
    if "score" in roles.found or any(roles.candidates("score", names.SCORE)):
        return None
    is_series = scores.stem in ("", "p", "pr") and all(map(str.isdigit, scores.classes))  # p1, p2, p3
    if is_series and (relatives > 1 or not scores.stem):
        return None
    if len(scores.classes) > 1:
        return scores if len(scores.classes) == len(seen) and (scores.stem or not answers) else None
    agrees = answers is None or separates(scores.values[:, 0], answers)
    return scores if len(seen) <= 2 and agrees and (within_unit(scores.values) or scores.stem) else None


def _with_neighbours(roles: Roles, known: dict[str, Field], everything: dict[str, Field]) -> dict[str, Field]:
    """Columns named just after the classes stand together, so those of classes that never occur are beside them."""
    if not all(column.is_numeric for column in known.values()) or sum_to_one(_scores(known, "")):
        return known
    order = {name: i for i, name in enumerate(roles.stack.names)}
    at = {order[column.name]: name for name, column in everything.items()}
    own = [order[column.name] for column in known.values()]
    family = {at[i]: everything[at[i]] for i in range(min(own), max(own) + 1) if i in at}
    for i, step in ((max(own) + 1, 1), (min(own) - 1, -1)):
        total = sum(column.numbers()[:200] for column in family.values() if column.is_numeric)
        while i in at and (column := everything[at[i]]).is_numeric and within_unit(column.numbers()[:200]):
            if not within_unit((total := total + column.numbers()[:200]) / 1.02):
                break
            family[at[i]], i = column, i + step
    return family


def _scores(family: dict[str, Field], stem: str) -> Scores:
    columns = tuple(family.values())
    return Scores(columns, np.column_stack([column.numbers() for column in columns]), tuple(family), stem)
