"""Answers that are none of the classes, as a language model gives when it strays from its instructions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.core.blocks import Table
from reportgen.core.record import Record, inline
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.wording import percent, plural, shorten, split_name

WARNING_SHARE = 0.01  # as much as the smallest change in a score that matters
MOST_LISTED, MOST_CHARACTERS = 8, 120


@dataclass(frozen=True)
class Strays(Record):
    rows: int
    invalid: int
    rate: float
    share_of_errors: float


@dataclass(frozen=True)
class Values(Record):
    splits: Mapping[str, Strays] = inline()


@dataclass(frozen=True)
class Evidence(Record):
    split: str
    strays: Strays = inline()


@dataclass(frozen=True)
class Answer(Record):
    answer: str
    rows: int


@dataclass(frozen=True)
class Commonest(Record):
    commonest: Sequence[Answer]


def analyze(study: Study) -> Result:
    answers = {name: _stray_answers(study, name) for name in study.held_out or study.scored}
    if not any(map(len, answers.values())):
        raise NotApplicable("Every answer is one of the classes.")
    measured = {name: _measured(study, name, len(strays)) for name, strays in answers.items()}
    split = max(measured, key=lambda name: measured[name].rate)
    finding, commonest = _finding(split, measured[split]), _commonest(answers[split])
    rows = [(each.answer or "(empty)", each.rows) for each in commonest]
    table = Table("The commonest of those answers", ("Answer", "Rows"), rows, private=True)
    return Result(finding.title, finding.advice, [table], [finding], Values(measured), Commonest(commonest))


def _stray_answers(study: Study, split: str) -> pd.Series:
    strays = study.run.splits[split].stray_answers
    return pd.Series([], dtype=object) if strays is None else strays[np.isin(strays.index, study.scored[split].rows)]


def _measured(study: Study, split: str, invalid: int) -> Strays:
    scored = study.scored[split]
    errors = int(np.count_nonzero(scored.loss))
    return Strays(len(scored), invalid, invalid / len(scored), invalid / max(errors, invalid, 1))


def _commonest(strays: pd.Series) -> list[Answer]:
    counts = sorted(strays.value_counts().items(), key=lambda pair: (-pair[1], pair[0]))
    return [Answer(shorten(str(answer), MOST_CHARACTERS), int(rows)) for answer, rows in counts[:MOST_LISTED]]


def _finding(split: str, strays: Strays) -> Finding:
    verb, they = (
        ("is", "It counts as wrong, and is") if strays.invalid == 1 else ("are", "They count as wrong, and are")
    )
    return Finding(
        "invalid-answers",
        "warning" if strays.rate >= WARNING_SHARE else "note",
        f"{strays.invalid:,} of {plural(strays.rows, f'{split_name(split)} answer')} ({percent(strays.rate)}) {verb} "
        f"none of the classes. {they} {percent(strays.share_of_errors)} of the errors.",
        "List the classes in the prompt or constrain the output to them. Map answers that plainly mean a class to it "
        "before scoring.",
        evidence=Evidence(split, strays),
        heading="Some answers are no class",
    )


ANALYZER = Analyzer(
    "answers",
    "Invalid answers",
    "An answer that differs from one class only by case, space or closing punctuation is that class. Any other "
    "counts as wrong, and is no class of its own in any average.",
    analyze,
    raises=["invalid-answers"],
    needs=[needs.classes, needs.predictions],
)
