"""Finds the model's scores, and which class each belongs to: by name, never by position or sort order."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import InputError
from reportgen.inputs import names
from reportgen.inputs.classes import Answers, Classes, conventional_pair, in_order
from reportgen.inputs.roles import Roles
from reportgen.inputs.stack import Field, Notes
from reportgen.wording import listing, quote

ROUNDING = 1e-6  # how far float error takes a probability past 0 or 1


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


def find_class_scores(roles: Roles, vocabulary: Classes, seen: Sequence[str]) -> Scores | None:
    """A family of columns with one stem and a class each, such as proba_cat and proba_dog; or a lone one of them."""
    chosen = roles.chosen.get("score")
    columns = [c for c in roles.stack if c.name not in roles.declared and not roles.stack.is_feature_file_column(c)]
    match = _ClassMatcher(vocabulary, seen)
    families: dict[str, dict[str, Field]] = defaultdict(dict)
    for column in [chosen] if chosen else columns:
        for stem, suffix in _readings(column.name):
            families[stem].setdefault(match(suffix), column)
    found = [s for stem, family in families.items() if (s := _family(roles, stem, family, seen, bool(chosen)))]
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
    """Each way to read a column's name as a stem and a class."""
    yield "", name
    if mljar := re.fullmatch(r"prediction_0_for_.+_1_for_(.+)", name):
        yield "proba", f"1\0{mljar[1]}"
        return
    for gap in re.finditer(r"[_ .:=(\[-]|(?<=[a-zA-Z])(?=\d+$)", name):
        before, after = name[: gap.start()], name[gap.end() :]
        after = after[:-1] if gap[0] + after[-1:] in ("()", "[]") else after
        for stem, suffix in ((before, after), (after, before)):
            key = names.normal(stem)
            if (
                key
                and suffix
                and _is_stem(key)
                and (stem is before or key not in ("x", "p", "class", "pred", "predicted", "prediction"))
            ):
                yield key if stem is before else f"_{key}", suffix.strip()


def _is_stem(key: str) -> bool:
    return bool(names.CLASS_STEM.fullmatch(key) or names.DOUBTFUL_CLASS_STEM.fullmatch(key))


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


def _family(roles: Roles, stem: str, family: dict[str, Field], seen: Sequence[str], chosen: bool) -> Scores | None:
    stem, is_suffix = stem.lstrip("_"), stem.startswith("_")
    known = {name: column for name, column in family.items() if name in seen}
    certain = bool(names.CLASS_STEM.fullmatch(stem)) and not is_suffix
    if chosen:
        return _scores(known, stem) if known and not next(iter(known.values())).is_vectors else None
    if not stem:
        family = _with_neighbours(roles, known, family) if known else {}
    usable = {name: c for name, c in family.items() if not c.is_empty and (c.is_numeric or (certain and name in seen))}
    known = {name: column for name, column in known.items() if name in usable}
    numbered = {name: column for name, column in usable.items() if name.isdigit()}
    for members in (usable, {**known, **numbered}, known):
        if len(members) > 1 and (known or members == numbered) and _sum_to_one(scores := _scores(members, stem)):
            if certain or _has_fractions(scores.values):
                return scores
    if certain:
        members = usable if names.LOGIT.match(stem) and len(usable) > 1 else {**known, **numbered}
        if len(members) > 1 or known:
            return _scores(members, stem)
        is_pair = len(usable) == 2 and _sum_to_one(_scores(usable, stem))
        return _scores(usable, stem) if is_pair else None
    return _doubtful_family(roles, stem, known, usable, seen)


def _doubtful_family(
    roles: Roles, stem: str, known: dict[str, Field], family: dict[str, Field], seen: Sequence[str]
) -> Scores | None:
    """Columns that might be features count as scores only where nothing else could be the model's output."""
    if not known or stem in ("x", "class") or not _has_fractions((scores := _scores(known, stem)).values):
        return None
    if any(roles.candidates("score", names.SCORE[:-1], lambda _: True)):
        return None
    is_vague = stem in ("", "p", "pr") and all(name.isdigit() for name in known)
    if is_vague and (len(family) > len(known) or len(known) > 1 or not stem):
        return None
    if len(known) == len(seen) > 1:
        return scores if stem or "prediction" not in roles.found else None
    return scores if len(known) == 1 and len(seen) <= 2 and _within_unit(scores.values) else None


def _with_neighbours(roles: Roles, known: dict[str, Field], everything: dict[str, Field]) -> dict[str, Field]:
    """Columns named just after the classes stand together, so those of classes that never occur are beside them."""
    if not all(column.is_numeric for column in known.values()) or _sum_to_one(_scores(known, "")):
        return known
    order = {name: i for i, name in enumerate(roles.stack.names)}
    at = {order[column.name]: name for name, column in everything.items()}
    own = [order[column.name] for column in known.values()]
    family = {at[i]: everything[at[i]] for i in range(min(own), max(own) + 1) if i in at}
    for i, step in ((max(own) + 1, 1), (min(own) - 1, -1)):
        total = sum(column.numbers()[:200] for column in family.values() if column.is_numeric)
        while i in at and (column := everything[at[i]]).is_numeric and _within_unit(column.numbers()[:200]):
            if not _within_unit((total := total + column.numbers()[:200]) / 1.02):
                break
            family[at[i]], i = column, i + step
    return family


def _scores(family: dict[str, Field], stem: str) -> Scores:
    columns = tuple(family.values())
    return Scores(columns, np.column_stack([column.numbers() for column in columns]), tuple(family), stem)


def from_column(column: Field, listed: Sequence[str], vocabulary: Classes) -> Scores:
    """One column: a bare score, or a list with a score per class."""
    values = column.vectors() if column.is_vectors else column.numbers()[:, None]
    width = values.shape[1]
    if width > 1 and listed and len(listed) != width:
        raise InputError(
            f"{column.place} has {width} scores per row, but {len(listed)} classes are listed. Correct the list."
        )
    classes = (
        [vocabulary.name(str(i)) for i in range(width)] if not listed else [vocabulary.listed(name) for name in listed]
    )
    return Scores((column,), values, tuple(classes) if width > 1 else (), column.key, by_position=not listed)


def with_true_classes(scores: Scores, seen: Sequence[str], prediction: Answers | None, notes: Notes) -> Scores:
    """Columns numbered 0, 1, 2... for classes that have other names are matched through the predictions, or refused."""
    width, strangers = len(scores.classes), set(seen) - set(scores.classes)
    if width < 2 or not strangers:
        return scores
    numbered = sorted(scores.classes) == sorted(map(str, range(width)))
    if numbered and width == 2 and (pair := conventional_pair(seen)):
        return replace(scores, classes=tuple(pair[int(name)] for name in scores.classes))
    matched = _classes_by_prediction(scores, seen, prediction) if prediction else None
    if matched and matched != scores.classes:
        notes.assume(f"The classes of {scores.title} were identified by the predicted class where each is highest.")
        return replace(scores, classes=matched)
    if (
        matched
        or (width > 2 and set(scores.classes) <= set(seen))
        or (not numbered and len(strangers) < len(seen) and width > 2)
    ):
        return scores
    if set(scores.classes) <= set(seen):
        return scores
    raise InputError(
        f"{scores.columns[0].given[0].table.name}: the scores in {scores.title} are for the classes "
        f"{listing([*map(quote, scores.classes)])}, but the labels are {listing([*map(quote, in_order(seen))])}. "
        "Name each column proba_CLASS, list the classes in column order in classes.txt, or pass --score with --positive."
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
    matched = [seen[row.argmax()] if row.any() else None for row in votes]
    if all(name in (None, own) for name, own in zip(matched, scores.classes, strict=True)):
        return scores.classes
    rest = [name for name in seen if name not in matched]
    filled = tuple(name or (rest[0] if len(rest) == 1 else "") for name in matched)
    return filled if all(filled) and len(set(filled)) == width else None


def as_probabilities(scores: Scores, named_by_option: bool, notes: Notes) -> tuple[np.ndarray, bool]:
    """The scores with logits and percentages converted, and whether they are then probabilities."""
    from scipy.special import expit, softmax

    values, lone = scores.values.astype(np.float64), scores.values.shape[1] == 1
    if names.LOGIT.match(scores.stem) or (not lone and not _sum_to_one(scores) and _are_log_probabilities(values)):
        is_log = lone and "prob" in scores.stem
        notes.assume(
            f"The {'log-probabilities' if is_log else 'logits'} in {scores.title} were turned into probabilities."
        )
        with np.errstate(invalid="ignore", over="ignore"):
            return np.exp(values).clip(0, 1) if is_log else expit(values) if lone else softmax(values, axis=1), True
    values[np.isinf(values)] = np.nan
    promised = names.PROBABILITY.fullmatch(scores.stem) is not None
    if (
        _within_unit(values / 100)
        and not _within_unit(values)
        and (_sum_to_one(scores) if not lone else promised and np.nanmean(values > 1) > 0.25 and np.nanmax(values) > 10)
    ):
        notes.assume(f"The values of {scores.title} run from 0 to 100, so they are read as percentages.")
        values /= 100
    if promised and not named_by_option and not _within_unit(values):
        row, position = np.argwhere((values < -ROUNDING) | (values > 1 + ROUNDING))[0]
        problem = "is not a probability between 0 and 1. Correct it, or pass --score to read the column as raw scores."
        raise scores.columns[min(position, len(scores.columns) - 1)].error(row, problem)
    if _within_unit(values) and (lone or _sum_to_one(scores)):
        notes.assume(f"The scores in {scores.title} lie within 0 and 1, so they are read as probabilities.")
        return values.clip(0, 1, out=values), True
    reason = "do not add up to 1" if _within_unit(values) else "go outside 0 to 1"
    notes.assume(f"The scores in {scores.title} {reason}, so they are raw scores, not probabilities.")
    return values, False


def _sum_to_one(scores: Scores) -> bool:
    """Allows for rounding to two decimals, and for percentages."""
    totals = scores.values.sum(axis=1, dtype=np.float64)
    totals = totals[np.isfinite(totals)]
    slack = min(0.1, 0.0051 * scores.values.shape[1])
    return len(totals) > 0 and any(np.mean(np.abs(totals / whole - 1) <= slack) > 0.99 for whole in (1, 100))


def _are_log_probabilities(values: np.ndarray) -> bool:
    head = values[:1000][~np.isnan(values[:1000]).any(axis=1)]
    return len(head) > 0 and bool((head <= 0).all()) and np.allclose(np.exp(head).sum(axis=1), 1, atol=0.01)


def _within_unit(values: np.ndarray) -> bool:
    return not ((values < -ROUNDING) | ((values > 1 + ROUNDING) & (values < np.inf))).any()


def _has_fractions(values: np.ndarray) -> bool:
    return bool((np.floor(values) < values).any())
