"""A language model's answers: those that are a class but for their spelling, and those that are no class."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

from reportgen.core.schema import NO_CLASS, Schema
from reportgen.core.spelling import is_whole, plain
from reportgen.inputs import names, values
from reportgen.inputs.answers import answer_key, unanswered
from reportgen.inputs.evidence import Evidence, assume
from reportgen.inputs.field import Field
from reportgen.inputs.infer.vocabulary import Vocabulary, class_levels
from reportgen.inputs.tables.numerals import MISSING_MARKS

WELL_SEEN = 5  # where even the rarest class has this many labels, the labels are unlikely to lack a class
MANY_STRAYS = 3  # different answers; a classifier may well predict one or two classes that the labels lack
_NON_ANSWER = re.compile(r"invalid.*|(parse_?)?error|timeout|refus(al|ed)|unsure|unclear|unpars[ea]+ble|no_?answer")


def settle_answers(evidence: Evidence) -> Schema:
    """Gives the prediction its spellings. An ordinary classifier's predictions are left as they are."""
    label, prediction, uses = evidence.label, evidence.column("prediction"), evidence.decided.having("prediction")
    if prediction is None or prediction.is_numeric or any(use.spellings for use in uses):
        return Schema()
    classes = {*map(plain, class_levels(label)), *evidence.listed_classes}
    is_generated = _is_generated(evidence, prediction)
    if not _are_classes(label) or NO_CLASS in classes or (all(map(is_whole, classes)) and not is_generated):
        return Schema()
    answers = prediction.levels[1].tolist()
    respelled, strays = _sorted_out(evidence, answers, classes)
    is_loose = bool(respelled) and not classes.isdisjoint(answers)  # a classifier spells its classes one way
    if len(strays) == len(answers) and not (is_generated and evidence.decided.model):
        strays = []  # another vocabulary altogether, which is refused; but one prompt of several may fail throughout
    elif _has_listed_scores(evidence):
        strays = []
    elif is_generated or _look_written(evidence, set(strays) - {*MISSING_MARKS}, classes, is_loose):
        empty = unanswered(prediction, evidence.stack, evidence.decided) & (label.levels[0] >= 0)
        strays += [""] if empty.any() else []
    else:
        strays = []
    if not respelled and not strays:
        return Schema()
    # Sealed rows decide nothing, but are read by the same rules.
    every, every_stray = _sorted_out(evidence, evidence.stack.column(uses).levels[1].tolist(), classes)
    spellings = every | dict.fromkeys(sorted({*strays, *every_stray}) if strays else (), NO_CLASS)
    found = Schema(tuple(replace(use, spellings=spellings) for use in uses))
    if respelled:
        found += assume("An answer that differs from a class only by case, space or closing punctuation is that class.")
    if strays:
        found += assume(
            "An answer that is none of the classes counts as wrong. If it is a class, list them all in classes.txt."
        )
    return found


def _are_classes(label: Field) -> bool:
    """As opposed to the answers to open questions, which seldom recur."""
    return 0 < len(class_levels(label)) <= max(5, label.counts.sum() / 2)


def _is_generated(evidence: Evidence, prediction: Field) -> bool:
    has_prompts = any(names.PROMPT.fullmatch(column.key) for column in evidence.stack.fields.values())
    return has_prompts or names.GENERATED.fullmatch(prediction.key) is not None


def _sorted_out(evidence: Evidence, answers: list[str], classes: set[str]) -> tuple[dict[str, str], list[str]]:
    """The answers that are one class in another spelling, with that class; and those that are no class."""
    times = Counter(map(answer_key, classes))
    by_key = {key: name for name in classes if (key := answer_key(name)) and times[key] == 1}
    others = [answer for answer in answers if plain(answer) not in classes]
    respelled = {answer: by_key[key] for answer in sorted(others) if (key := answer_key(answer)) in by_key}
    others = [answer for answer in others if answer not in respelled]
    vocabulary = Vocabulary([*sorted(classes), *others], evidence.listed_classes)  # knows True for 1, and 1 for a name
    scored = _scored_names(evidence) if others else set()
    return respelled, [a for a in others if vocabulary.name(a) not in classes and names.normal(a) not in scored]


def _scored_names(evidence: Evidence) -> set[str]:
    """What could be a class in the name of a column of scores: `sea_lion` in `proba_sea_lion` or `sea_lion_prob`."""
    found = set()
    for column in evidence.open_to("score"):
        words = column.key.split("_")
        if column.is_numeric:
            found |= {"_".join(part) for i in range(len(words)) for part in (words[i:], words[: i + 1])}
    return found


def _has_listed_scores(evidence: Evidence) -> bool:
    """A list with a score per class may hold classes that nothing else names."""
    chosen = evidence.column("score")
    columns = [chosen] if chosen else [c for tier in evidence.candidates("score", names.SCORE) for c in tier]
    return any(column.is_vectors for column in columns)


def _look_written(evidence: Evidence, strays: set[str], classes: set[str], is_loose: bool) -> bool:
    """Whether the strays are a writer's own words, rather than classes that these rows' labels happen to lack."""
    if all(map(is_whole, strays)):
        return False
    if is_loose or evidence.listed_classes or any(_NON_ANSWER.fullmatch(names.normal(stray)) for stray in strays):
        return True
    longest = max(len(name.split()) for name in classes)
    if any(len(stray.split()) > 2 * longest + 1 for stray in strays):
        return True
    if evidence.label.counts.min() < WELL_SEEN or _has_scores(evidence):
        return False
    return evidence.has("text") or len(strays) >= MANY_STRAYS


def _has_scores(evidence: Evidence) -> bool:
    patterns = (names.PROBABILITY, *names.SCORE, *names.CONFIDENCE)
    return evidence.has("score") or any(evidence.candidates("score", patterns, values.mostly_numbers))
