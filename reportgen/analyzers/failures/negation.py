"""Whether a text model's errors cluster on words that follow a negation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.core.blocks import Bar, BarChart, Block, Table
from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.core.run import Run
from reportgen.stats.intervals import ALPHA, wilson
from reportgen.stats.words import Words, split_words
from reportgen.study import Study
from reportgen.study.small_groups import parts_few
from reportgen.wording import percent, plural, split_name

MOST_CHARACTERS = 600_000  # read per split
MOST_CLASSES = 20
# Fewer errors than this, in number or as a share of all, are not worth a change to the features.
LEAST_MISLED, LEAST_SHARE_OF_ERRORS = 3, 0.05
LEAST_RATIO = 1.25  # of the error rate on negated texts to that on the rest
ENOUGH_NEGATED = 30  # with fewer such texts, even twice the error rate would go unproven
ADVICE = (
    "Join each negation to the words after it, so that “not good” becomes the feature not_good, or add bigrams "
    "(ngram_range=(1, 2)). Keep “not” and “no” off the stop-word list."
)


@dataclass(frozen=True)
class Rates(Record):
    negated: int
    negated_errors: int
    others: int
    other_errors: int
    misled: int  # errors in the direction of the negated word
    p_value: float  # of so many errors falling on negated texts
    single_words_only: bool  # the model adds up single words, and negation does reverse them

    @property
    def negated_rate(self) -> float:
        return self.negated_errors / max(self.negated, 1)

    @property
    def other_rate(self) -> float:
        return self.other_errors / max(self.others, 1)

    @property
    def share_misled(self) -> float:
        return self.misled / max(self.negated_errors + self.other_errors, 1)


def _needs_text(study: Study) -> None:
    if all(split.text is None for split in study.run.splits.values()):
        raise NotApplicable("It needs a column of raw text.")


def analyze(study: Study) -> Result:
    if study.run.splits[study.search_split].text is None or len(study.run.classes) > MOST_CLASSES:
        raise NotApplicable(f"It needs the held-out rows' text, and at most {MOST_CLASSES} classes.")
    texts = _texts(study)
    words = split_words(texts.text)
    points_to = _class_of_each_word(words, texts.label.to_numpy(), len(study.run.classes))[words.word]
    telling = words.negated & (points_to >= 0)
    wrong, searched = (texts.label != texts.prediction).to_numpy(), (texts.split == study.search_split).to_numpy()
    misleading = telling & (wrong & searched)[words.text] & (points_to == texts.prediction.to_numpy()[words.text])
    negated = np.bincount(words.text[telling], minlength=len(texts)) > 0
    counted = (negated, negated & wrong, ~negated, ~negated & wrong)
    with_negation, their_errors, others, other_errors = (int((rows & searched).sum()) for rows in counted)
    blind = _adds_up_single_words(study.run) and _negation_reverses(texts, words.text[telling], points_to[telling])
    misled, p_value = len(np.unique(words.text[misleading])), _chance_of_as_many(texts, negated, wrong)
    rates = Rates(with_negation, their_errors, others, other_errors, misled, p_value, blind)
    return _judge(study, rates, _blocks(rates, words, misleading))


def _judge(study: Study, rates: Rates, blocks: list[Block]) -> Result:
    name = split_name(study.search_split)
    if not rates.negated:
        return Result(f"No {name} text has a telling word after an English negation.", values=rates)
    if study.settings.redact and parts_few([rates.negated, rates.others]):
        return Result(f"Too few {name} texts have a negated word, or lack one, to compare them.", outcome="unclear")
    comparison = (
        f"The model gets {percent(rates.negated_rate)} of the {plural(rates.negated, f'{name} text')} with a negated "
        f"word wrong, and {percent(rates.other_rate)} of the rest"
    )
    higher = rates.negated_errors > 0 and rates.negated_rate >= LEAST_RATIO * rates.other_rate
    evident = rates.single_words_only or (higher and rates.p_value < ALPHA)
    if not (evident and rates.misled >= LEAST_MISLED and rates.share_misled >= LEAST_SHARE_OF_ERRORS):
        if higher or rates.negated < ENOUGH_NEGATED:
            verdict = f"{comparison}; that does not settle whether negations mislead it."
            return Result(verdict, blocks=blocks, values=rates, outcome="unclear")
        verdict = f"{comparison}; errors do not cluster on negations."
        return Result(verdict, blocks=blocks, values=rates, outcome="passed")
    title = (
        f"In {rates.misled:,} {name} errors ({percent(rates.share_misled)} of them), the model takes a word after "
        "a negation at face value, as if “not good” meant “good”."
    )
    finding = Finding("negation", "note", title, ADVICE, [study.run.columns.get("text", "text")], rates)
    return Result(f"{title} {comparison}.", ADVICE, blocks, [finding], rates)


def _adds_up_single_words(run: Run) -> bool:
    """Such a model cannot treat a negated word differently, however rare its errors on them are."""
    if run.coefficients is None or not run.sparse_names:
        return False
    return not pd.Series(run.sparse_names).str.contains(r"(?i)\w \w|^(?:not?|neg)_|_neg$").any()


def _negation_reverses(texts: pd.DataFrame, text: np.ndarray, points_to: np.ndarray) -> bool:
    """Whether, for some class, texts that negate one of its words have that label less often than chance would.

    Class by class, since "not" reverses praise far more reliably than blame.
    """
    rows, first = np.unique(text, return_index=True)
    label, pointed = texts.label.to_numpy(), points_to[first]
    usual = np.bincount(label) / len(label)
    trials, agreed = (np.bincount(each, minlength=len(usual)) for each in (pointed, pointed[label[rows] == pointed]))
    return bool((bdtr(agreed, trials, usual) < ALPHA / len(usual)).any())


def _texts(study: Study) -> pd.DataFrame:
    """Training rows join in: they show what words mean, and a blind spot shows in them too."""
    frames = []
    for name in dict.fromkeys([study.search_split, "train"]):
        if name in study.scored and (text := study.run.splits[name].text) is not None:
            scored = study.scored[name]
            length = text.iloc[scored.rows[scored.drawn(1000)]].fillna("").str.len().mean() + 1
            rows = scored.sample(int(MOST_CHARACTERS / length) + 300)
            columns = {"text": text.array[rows.rows], "label": rows.label, "prediction": rows.prediction}
            frames.append(pd.DataFrame(columns | {"split": name}))
    return pd.concat(frames, ignore_index=True)


def _class_of_each_word(words: Words, label: np.ndarray, classes: int) -> np.ndarray:
    """The class that a word points to when it is not negated; -1 for a word that tells little."""
    plain, size = ~words.negated, len(words.vocabulary)
    cells = words.word[plain].astype(np.intp) * classes + label[words.text[plain]]
    counts = np.bincount(cells, minlength=size * classes).reshape(size, classes)
    uses, usual = np.maximum(counts.sum(axis=1, keepdims=True), 1), np.bincount(label, minlength=classes) / len(label)
    excess = counts / uses - usual
    clear = (excess > 0.4 * (1 - usual)) & (excess > 2 * np.sqrt(usual * (1 - usual) / uses))
    return np.where(clear.any(axis=1), (excess * clear).argmax(axis=1), -1)


def _chance_of_as_many(texts: pd.DataFrame, negated: np.ndarray, wrong: np.ndarray) -> float:
    """That so many errors fall on negated texts, were errors spread evenly within each split and class."""
    if not (observed := np.count_nonzero(negated & wrong)):
        return 1.0
    share = pd.Series(negated).groupby([texts.split, texts.label]).transform("mean")
    return float(bdtrc(observed - 1, np.count_nonzero(wrong), share[wrong].mean()))


def _blocks(rates: Rates, words: Words, misleading: np.ndarray) -> list[Block]:
    groups = {
        "With a negated word": (rates.negated_rate, rates.negated),
        "The rest": (rates.other_rate, rates.others),
    }
    intervals = {label: (rate, wilson(rate, rows)) for label, (rate, rows) in groups.items() if rows}
    bars = [Bar(label, rate, interval.low, interval.high) for label, (rate, interval) in intervals.items()]
    title = f"The model gets {percent(rates.negated_rate)} of the texts with a negated word wrong"
    blocks: list[Block] = [BarChart(title, "Error rate", bars, percent=True)]
    counts = pd.Series(words.word[misleading]).value_counts().head(10)
    if len(counts):
        rows = [(words.vocabulary[word], int(count)) for word, count in zip(counts.index, counts, strict=True)]
        blocks.append(Table("Negated words read at face value", ("Word", "Times in errors"), rows, private=True))
    return blocks


ANALYZER = Analyzer(
    "negation",
    "Negation",
    "A negated word is one that points to a class on its own, such as “good”, and comes within three words after "
    "“not”, “no”, “never” or the like. A model that counts words one by one reads it at face value.",
    analyze,
    raises=("negation",),
    needs=[_needs_text, needs.classes, needs.predictions],
)
