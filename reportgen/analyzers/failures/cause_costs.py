"""The errors counted by likely cause, with what each cause costs in the headline metric."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.failures import error_causes as causes
from reportgen.core.blocks import Share, Table
from reportgen.core.record import Record
from reportgen.study import Study
from reportgen.study.small_groups import shown_groups
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, number, percent, plural


@dataclass(frozen=True)
class Words:
    id: str
    name: str
    evidence: str
    remedy: str


WORDS = {
    causes.STRAY: Words("invalid-answer", "the answer is no class", "", "Constrain the answers to the classes."),
    causes.COPY: Words(
        "conflicting-copy",
        "a near-copy in training has another label",
        "Nearly the same input, labelled otherwise",
        "Give near-copies one label.",
    ),
    causes.UNFAMILIAR: Words(
        "unfamiliar",
        "nothing in training is like it",
        "Unusually far from every training row",
        "Collect training rows like the unfamiliar ones.",
    ),
    causes.MISLABELLED: Words(
        "wrong-label",
        "the given label is probably wrong",
        "The model and nearly all neighbours agree on another",
        "Have the labels that the model and their neighbours contradict checked.",
    ),
    causes.OVERLAP: Words(
        "class-overlap",
        "two classes overlap",
        "Neighbours carry both the given and the predicted label",
        "Sharpen or merge the classes that overlap, or use a model that tells them apart.",
    ),
    causes.OTHER: Words("other", "no clear cause", "", ""),
}


@dataclass(frozen=True)
class Cause(Record):
    cause: str
    errors: int
    share: float
    metric: str
    cost: float | None  # what the metric would gain if these rows were answered rightly


@dataclass(frozen=True)
class CauseGroups:
    sentence: str
    remedy: str
    table: Table
    values: Sequence[Cause]


def by_cause(study: Study, errors: Scored, sample: Scored, codes: np.ndarray) -> CauseGroups | None:
    """`codes` are the causes of `sample`, which stands for `errors`."""
    if study.settings.redact:
        codes = _pooled(codes)
    if (codes == causes.OTHER).all():
        return None
    counts, metric = np.bincount(codes), study.headline
    # Rounding the running total keeps the scaled counts' sum exact.
    scaled = np.diff(np.round(np.cumsum(counts) * len(errors) / len(sample)), prepend=0)
    order = sorted(np.flatnonzero(counts).tolist(), key=lambda code: (code == causes.OTHER, -counts[code]))
    values = [
        Cause(
            WORDS[code].id,
            int(scaled[code]),
            float(counts[code] / len(sample)),
            metric.name,
            _cost(study, sample.rows[codes == code], len(errors) / len(sample)),
        )
        for code in order
    ]
    rows = [
        (capital(WORDS[code].name), WORDS[code].evidence, cause.errors, Share(cause.share), cause.cost)
        for code, cause in zip(order, values, strict=True)
    ]
    note = f"The cost is what {metric.label} would gain if those rows were answered rightly."
    if len(sample) < len(errors):
        note += f" Estimated from a sample of {plural(len(sample), 'error')}."
    table = Table(
        "Errors by likely cause", ("Cause", "Evidence", "Rows", "Share", f"Cost in {metric.label}"), rows, note
    )
    top, words = values[0], WORDS[order[0]]
    cost = "" if top.cost is None else f", which costs {number(top.cost)} in {metric.label}"
    return CauseGroups(f"In {percent(top.share)} of the errors, {words.name}{cost}.", words.remedy, table, values)


def _pooled(codes: np.ndarray) -> np.ndarray:
    """For --redact: causes with few rows join the rest, and so does one more if the rest would still be few."""
    named = shown_groups(np.bincount(codes, minlength=causes.OTHER + 1), redact=True)
    return np.where(np.isin(codes, named), codes, causes.OTHER)


def _cost(study: Study, rows: np.ndarray, scale: float) -> float | None:
    scored, metric = study.searched(), study.headline
    before = study.estimate(study.search_split, metric).value
    after = metric.point(_answered_rightly(scored, np.searchsorted(scored.rows, rows)))
    return None if before is None or math.isnan(after) else metric.sign * (after - before) * scale


def _answered_rightly(scored: Scored, places: np.ndarray) -> Scored:
    """The true class takes the predicted one's score; a single score becomes a typical right one."""
    label, wrong = scored.label[places], scored.prediction[places]
    prediction = scored.prediction.copy()
    prediction[places] = label
    if scored.scores is None:
        return replace(scored, prediction=prediction)
    scores = scored.scores.copy()
    if scores.ndim == 2:
        scores[places, label], scores[places, wrong] = scores[places, wrong], scores[places, label]
    else:
        for code, extreme in enumerate((scored.scores.min(), scored.scores.max())):
            right = scored.scores[scored.correct & (scored.label == code)]
            scores[places[label == code]] = np.median(right) if len(right) else extreme
    return replace(scored, prediction=prediction, scores=scores)
