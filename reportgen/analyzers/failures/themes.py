"""Error themes: groups of similar texts or images on which the model is worse than its own confidence implies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.analyzers.failures.theme_search import Searched, Theme, find_themes, searched_rows
from reportgen.core.blocks import Block, Cell, Gallery, Glimpse, Share, Table
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS, Finding, Section
from reportgen.core.rows import Flag
from reportgen.core.run import MISSING
from reportgen.stats.words import Words
from reportgen.study import Study
from reportgen.study.examples import can_be_seen, glimpse_of
from reportgen.wording import capital, listing, percent, plural, quote, short_name, split_name

ENOUGH_ROWS = 300  # with fewer, a theme of a tenth of the rows could be wrong half the time and go unconfirmed
# A word names a theme if this share of its texts hold it, and this many times the share of other texts.
COMMON_INSIDE, TIMES_OUTSIDE, MOST_WORDS = 0.1, 3, 4
OF_THE_BEST = 0.2  # a word that tells less than this share of what the best one does is only its companion
EXTREME_LENGTH, MOSTLY = 0.25, 0.8  # a theme mostly among this share of longest or shortest texts is that slice
MOST_TEXTS, MOST_PICTURES = 4, 8


@dataclass(frozen=True)
class ThemeValues(Record):
    name: str
    words: Sequence[str]
    rows: int
    share_of_errors: float
    error_rate: float
    expected_error_rate: float
    confirming_rows: int
    confirming_error_rate: float
    p_value: float


@dataclass(frozen=True)
class Values(Record):
    split: str
    rows: int
    themes: Sequence[ThemeValues]


@dataclass(frozen=True)
class Members(Record):
    members: list[list[int]]  # per theme, its rows


def analyze(study: Study) -> Result:
    split = study.run.splits[study.search_split]
    if split.text is None and split.embeddings is None:
        raise NotApplicable("The run has neither text nor embeddings.")
    searched = searched_rows(study)
    themes = find_themes(searched) if len(searched.rows) else []
    told = [_described(study, searched, theme) for theme in themes]
    values = Values(split.name, len(searched.rows), told)
    members = Members([sorted(map(split.input_row, searched.rows.rows[theme.members])) for theme in themes])
    rows = plural(len(searched.rows), f"distinct {split_name(split.name)} row")
    if themes:
        finding = _finding(study, searched, themes[0], told[0])
        blocks = _blocks(study, searched, themes, told)
        sampled = f" Measured on a sample of {rows}." * _is_sample(study, searched)
        return Result(finding.title + sampled, finding.advice, blocks, [finding], values, members)
    if len(searched.rows) < ENOUGH_ROWS:
        verdict = f"No theme was found, but {rows} are too few to confirm any but the largest."
        return Result(verdict, values=values, private_values=members, outcome="unclear")
    verdict = f"Among {rows}, no group of similar {_things(study)} clearly fails more than {_yardstick(searched)}."
    return Result(verdict, values=values, private_values=members, outcome="passed")


def _is_sample(study: Study, searched: Searched) -> bool:
    return len(searched.rows) < 0.9 * len(study.searched())


def _things(study: Study) -> str:
    split = study.run.splits[study.search_split]
    return "images" if split.images is not None else "texts" if split.text is not None else "rows"


def _yardstick(searched: Searched) -> str:
    return "the model's confidence implies" if searched.has_confidence else "is usual for their classes"


def _described(study: Study, searched: Searched, theme: Theme) -> ThemeValues:
    rows = searched.rows
    inside, confirming = rows.take(theme.members), rows.take(theme.confirming)
    words = [] if searched.words is None else _distinctive(searched.words, theme.members)
    name = f"similar {_things(study)}"
    [(label, count)] = Counter(inside.label.tolist()).most_common(1)
    if words:
        name = f"{_things(study)} marked by {listing([quote(word) for word in words])}"
    elif count >= max(MIN_NAMED_ROWS, MOSTLY * len(inside)):
        name += f", mostly labelled {quote(study.run.classes[label])}"
    return ThemeValues(
        name,
        words,
        len(inside),
        float(inside.weight @ inside.loss) / float(rows.weight @ rows.loss),
        inside.mean(inside.loss),
        inside.mean(searched.expected[theme.members]),
        len(confirming),
        confirming.mean(confirming.loss),
        theme.p_value,
    )


def _distinctive(words: Words, members: np.ndarray) -> list[str]:
    """Only words of many texts, so that none gives a row away."""
    inside, having = np.bincount(words.word, members[words.text]), np.bincount(words.word)
    share, elsewhere = inside / members.sum(), (having - inside + 0.5) / (np.count_nonzero(~members) + 1)
    fit = np.flatnonzero((having >= MIN_NAMED_ROWS) & (share >= COMMON_INSIDE) & (share >= TIMES_OUTSIDE * elsewhere))
    telling = rel_entr(share, elsewhere)
    fit = fit[telling[fit] >= OF_THE_BEST * telling[fit].max(initial=0)]
    ranked = sorted(fit, key=lambda word: (-telling[word], words.vocabulary[word]))
    return [words.vocabulary[word] for word in ranked[:MOST_WORDS]]


def _finding(study: Study, searched: Searched, theme: Theme, told: ThemeValues) -> Finding:
    expected = percent(told.expected_error_rate)
    against = f"{_yardstick(searched)} {expected}" if searched.has_confidence else f"{expected} {_yardstick(searched)}"
    causes = ["target-leak", "reversed-scores", "permuted-classes", "prediction-mismatch"]
    rows = f"{told.rows:,}" + " sampled" * _is_sample(study, searched)
    return Finding(
        "weak-slice",
        "warning",
        f"On {rows} {told.name} ({percent(told.share_of_errors)} of the errors), "
        f"{percent(told.error_rate)} of predictions are wrong, where {against}.",
        "Check how such rows are labelled; then add training rows like them, or handle them apart.",
        [study.run.columns[role] for role in ("text", "image") if role in study.run.columns],
        told,
        explained_by=causes + ["weak-slice"] * _is_a_length(study, searched, theme),
    )


def _is_a_length(study: Study, searched: Searched, theme: Theme) -> bool:
    if (text := study.run.splits[study.search_split].text) is None:
        return False
    place = text.take(searched.rows.rows).str.len().fillna(0).rank(pct=True).to_numpy(float)[theme.members]
    return bool(max(np.mean(place <= EXTREME_LENGTH), np.mean(place >= 1 - EXTREME_LENGTH)) >= MOSTLY)


def _blocks(study: Study, searched: Searched, themes: list[Theme], told: list[ThemeValues]) -> list[Block]:
    names = [f"{number}. {capital(each.name)}" for number, each in enumerate(told, start=1)]
    rows: list[Sequence[Cell]] = [
        (name, t.rows, *map(Share, (t.share_of_errors, t.error_rate, t.confirming_error_rate, t.expected_error_rate)))
        for name, t in zip(names, told, strict=True)
    ]
    columns = ("Theme", "Rows", "Share of the errors", "Wrong", "Wrong in the confirming half", "Expected")
    table = Table(f"Themes on {split_name(study.search_split)}", columns, rows)
    if not can_be_seen(study.run.splits[study.search_split]):
        return [table]
    groups = [(name, _typical_errors(study, searched, theme)) for name, theme in zip(names, themes, strict=True)]
    return [table, Gallery("Typical errors of each theme", groups, "Each is captioned: given label → prediction.")]


def _typical_errors(study: Study, searched: Searched, theme: Theme) -> list[Glimpse]:
    rows, split = searched.rows, study.run.splits[study.search_split]
    classes = [short_name(name) for name in study.run.classes]
    places = np.flatnonzero(theme.members & ~rows.correct)
    if searched.vectors is not None:
        places = places[np.argsort(-searched.vectors[places] @ searched.vectors[theme.members].sum(axis=0))]
    return [
        glimpse_of(study, split.name, rows.rows[at], f"{classes[rows.label[at]]} → {classes[rows.prediction[at]]}")
        for at in places[: MOST_TEXTS if split.images is None else MOST_PICTURES]
    ]


def flags(study: Study, section: Section) -> list[Flag]:
    """The first theme that each searched row is in."""
    if not (told := section.values.get("themes")):
        return []
    split = study.run.splits[study.search_split]
    codes = np.full(split.rows, MISSING)
    for code, members in reversed(list(enumerate(section.private_values["members"]))):
        codes[members if split.input_rows is None else np.isin(split.input_rows, members)] = code
    return [Flag("theme", {split.name: codes}, [theme.name for theme in told])]


ANALYZER = Analyzer(
    "themes",
    "Error themes",
    "Half of the rows propose groups that share a word or lie close together. A group counts only if its rows in the "
    "other half also fail more often than expected.",
    analyze,
    raises=["weak-slice"],
    needs=[needs.classes, needs.predictions],
    flags=flags,
)
