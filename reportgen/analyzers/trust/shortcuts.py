"""A tag or a stock sentence in the text that gives the label away, such as a note that staff added afterwards."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.core.blocks import Estimate
from reportgen.core.record import Record, optional
from reportgen.core.report import Finding
from reportgen.core.run import is_present
from reportgen.stats.hashing import smallest
from reportgen.stats.intervals import ALPHA
from reportgen.stats.phrases import Phrase, holds, set_phrases, spaced
from reportgen.study import Study
from reportgen.study.closure import Closure
from reportgen.study.leak_cost import untouched_rows
from reportgen.wording import alike, percent, plural, quote, shorten

MOST_ROWS, MOST_CHECKED = 4_000, 20_000  # searched in one split, and checked in each held-out one
FEWEST_ROWS, LEAST_COVER, PURITY = 20, 0.1, 0.97  # texts with the phrase; of its class; of them in its class
WHOLE_CLASS = 0.9  # the cover from which it is a leak rather than a question
# Telling words stand anywhere in a sentence. What was pasted in has markup, many words, or a fixed place.
MARKUP, MANY_WORDS, FIXED_WORDS = re.compile(r"[\[\]<>{}#=|*@_~]|[^\W\d]\d|\d[^\W\d]"), 5, 2
FEW_CLASSES = 5  # among more, a class is a topic, and one plain word may well name it
FOLLOWED = 0.9  # a model that has learned the phrase gets this share of its texts right


@dataclass(frozen=True)
class PhraseEvidence(Record):
    phrase: str
    class_: str
    cover: float
    purity: float
    metric: str | None = optional()
    without: Estimate | None = optional()


@dataclass(frozen=True, eq=False)
class Shortcut:
    phrase: Phrase
    written: str
    cover: float
    purity: float


def has_enough_text(study: Study) -> bool:
    split = _searched(study)
    return bool(split) and study.task.has_classes and study.run.splits[split].rows >= 2 * FEWEST_ROWS


def _searched(study: Study) -> str:
    having = (name for name, split in study.run.splits.items() if split.text is not None and split.label is not None)
    return next(having, "")


def shortcut_finding(study: Study) -> Finding | None:
    if not has_enough_text(study) or not (found := _shortcuts(study)):
        return None
    untouched, right = {}, []
    for name in study.held_out:
        if (text := study.run.splits[name].text) is not None:
            rows = study.scored[name].sample(MOST_CHECKED)
            texts = spaced(text.iloc[rows.rows])
            marked = np.logical_or.reduce([holds(texts, each.phrase) for each in found])
            untouched[name] = np.zeros(len(text), bool)
            untouched[name][rows.rows[~marked]] = True
            right.append(rows.correct[marked])
    answers = np.concatenate(right or [np.zeros(0)])
    if right and not len(answers):
        return None  # it is in no scored text, so it has flattered no score
    return _finding(study, found, Closure(untouched=untouched), bool(len(answers) and answers.mean() >= FOLLOWED))


def _shortcuts(study: Study) -> list[Shortcut]:
    """Widest first."""
    split = study.run.splits[_searched(study)]
    assert split.text is not None and split.label is not None
    rows = np.flatnonzero(is_present(split.label))
    rows = rows[smallest(study.tickets[split.name][rows], MOST_ROWS)]
    # A text that is repeated whole is no phrase within texts.
    rows = rows[~split.text.iloc[rows].duplicated().to_numpy()]
    texts, label = split.text.iloc[rows], split.label[rows].astype(np.int64)
    if len(rows) < 2 * FEWEST_ROWS:
        return []
    counts, found, prepared = np.bincount(label), [], None
    for phrase in set_phrases(texts, label, np.maximum(LEAST_COVER * counts, FEWEST_ROWS), PURITY):
        may_be_whole = np.count_nonzero(counts) <= FEW_CLASSES
        if not _looks_pasted(phrase) and not may_be_whole:
            continue
        prepared = spaced(texts) if prepared is None else prepared
        marked = holds(prepared, phrase)
        hits = np.count_nonzero(label[marked] == phrase.code)
        cover, by_luck = hits / counts[phrase.code], (counts[phrase.code] / len(label)) ** hits * len(label)
        if hits >= FEWEST_ROWS and by_luck < ALPHA and (_looks_pasted(phrase) or cover >= WHOLE_CLASS):
            found.append(Shortcut(phrase, _as_written(phrase, texts[marked]), cover, hits / np.count_nonzero(marked)))
    return sorted(found, key=lambda each: (-each.cover, -len(each.written), each.written))


def _looks_pasted(phrase: Phrase) -> bool:
    words = sum(any(map(str.isalnum, token)) for token in phrase.tokens)
    bracketed = "(" in phrase.tokens and ")" in phrase.tokens
    has_markup = bracketed or any(map(MARKUP.search, phrase.tokens))
    # Questions and sentences on one topic begin alike, so an opening counts only where punctuation sets it off.
    fixed = (phrase.closes and words >= FIXED_WORDS) or (phrase.opens and not phrase.tokens[-1][-1].isalnum())
    return has_markup or words >= MANY_WORDS or fixed


def _as_written(phrase: Phrase, texts: pd.Series) -> str:
    """In lower case and without its long numbers, so that it is no single row's."""
    sample = re.sub(r"\b\d{3,}\b", "0", texts.iloc[0].lower())
    match = re.search(r"\s*".join(map(re.escape, phrase.tokens)), sample)
    return shorten(" ".join(match.group().split() if match else phrase.tokens).lstrip(".,;!? ") or phrase.tokens[0], 80)


def _finding(study: Study, found: list[Shortcut], closure: Closure, followed: bool) -> Finding:
    first, metric = found[0], study.headline if study.scored else None
    name, column = study.run.classes[first.phrase.code], study.run.columns.get("text", "text")
    place = "closes" if first.phrase.closes else "opens" if first.phrase.opens else "is in"
    claim = f"The phrase {quote(first.written)} {place} {percent(first.cover)} of {quote(name)} texts and "
    claim += "no others" if first.purity == 1 else "hardly any others"
    if len(found) > 1:
        claim += f", and {plural(len(found) - 1, 'other phrase marks', 'other phrases mark')} a class too"
    rows = untouched_rows(study, study.final_split, closure.untouched, {}) if metric else None
    without = metric.estimate(rows) if metric and rows is not None and len(rows) >= FEWEST_ROWS else None
    if metric and without and without.value is not None:
        rest, reported = alike(without, study.estimate(study.final_split, metric))
        claim += f"; {metric.label} is {rest} on the texts without it, and {reported} on all"
    is_whole = first.cover >= WHOLE_CLASS
    return Finding(
        "target-leak" if is_whole else "suspect-feature",
        "critical" if is_whole and followed and _looks_pasted(first.phrase) else "warning",
        f"{claim}." if is_whole else f"{claim}. Was it added after the outcome?",
        "Unless new texts will hold it before their label is known, strip it from every split and retrain.",
        [column],
        PhraseEvidence(first.written, name, first.cover, first.purity, metric.name if metric else None, without),
        effect="inflates",
        closure=closure,
    )
