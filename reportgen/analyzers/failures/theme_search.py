"""Groups of similar texts or images that fail more than expected: found on half the rows, confirmed on the rest."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc

from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.regions import near_errors, with_a_word
from reportgen.stats.shares import effective_rows
from reportgen.stats.slicing import log_ratios
from reportgen.stats.sweep import ratio
from reportgen.stats.words import Words, split_words
from reportgen.study import Study
from reportgen.study.difficulty import difficulty_of
from reportgen.study.spaces import space_of
from reportgen.tasks.scored import Scored

MOST_ROWS, FEWEST_ROWS, MOST_CHARACTERS = 6_000, 1_500, 1_500_000  # searched; fewer where texts are long
WORSE = 0.4  # the search looks for groups in which this share of the right answers have turned wrong
PROMISING = math.log(50)  # the evidence that a group needs in the half that found it
CONFIRMED = 0.005  # its p-value in the other half; looser than usual, as it has already stood out once
MOST_TRIED, MOST_THEMES = 3, 4  # groups a half; themes shown
# How many times the expected errors a theme must have, and what share of all errors its excess must be. Hard labels
# cannot say which rows the model knew to be hard, so there a theme must also be wrong at least half the time.
LARGE_RATIO, LARGE_EXCESS, WRONG_WITHOUT_CONFIDENCE = 1.5, 0.04, 0.5


@dataclass(frozen=True, eq=False)
class Searched:
    """A sample of distinct inputs, in random order."""

    rows: Scored
    expected: np.ndarray  # each row's chance of being wrong
    has_confidence: bool
    vectors: np.ndarray | None  # centred, of length 1
    words: Words | None  # once a text


@dataclass(frozen=True, eq=False)
class Theme:
    members: np.ndarray
    confirming: np.ndarray  # the members that had no part in finding it
    p_value: float  # on those, allowing for how many groups were tried


def searched_rows(study: Study) -> Searched:
    split, space = study.run.splits[study.search_split], space_of(study)
    rows = study.sampled(split.name)[0]
    has_confidence = rows.scores is not None or rows.confidence is not None
    expected = difficulty_of(study, split.name).expected_loss if has_confidence else _usual_for_class(rows)
    most = MOST_ROWS
    if split.text is not None:
        length = split.text.take(rows.rows[:MOST_ROWS]).str.len().fillna(0).mean()
        most = int(np.clip(MOST_CHARACTERS / max(length, 1), FEWEST_ROWS, MOST_ROWS))
    kept, vectors = np.arange(min(len(rows), most)), None
    # Repeats of one input go wrong together, and would confirm each other.
    if space is not None and space.kind in ("embeddings", "text") and split.name in space.splits:
        vectors = space.vectors(split, rows.rows[kept])
        kept = kept[~pd.Series(map(bytes, vectors)).duplicated().to_numpy() & vectors.any(axis=1)]
        vectors = _centred(vectors[kept])
    elif split.text is not None:
        kept = kept[~split.text.take(rows.rows[kept]).duplicated().to_numpy()]
    words = None if split.text is None else _distinct(split_words(split.text.take(rows.rows[kept])))
    return Searched(rows.take(kept), expected[kept], has_confidence, vectors, words)


def find_themes(searched: Searched) -> list[Theme]:
    """The strongest first, each with mostly rows of its own."""
    rows, expected = searched.rows, searched.expected
    [evidence] = log_ratios(~rows.correct, expected, [expected + WORSE * (1 - expected)])
    half = _halves(rows)
    tried = [(group, ~finds) for finds in (half, ~half) for group in _proposed(searched, finds, evidence)]
    tried.sort(key=lambda pair: -evidence[pair[0]].sum())
    themes: list[Theme] = []
    covered = np.zeros(len(rows), bool)
    for members, confirms in tried:
        if covered[members].mean() > 0.5 or not _is_large(searched, members & ~covered):
            continue
        p_value = len(tried) * _p_value(searched, members & confirms & ~covered, confirms & ~members & ~covered)
        if p_value < CONFIRMED:
            themes.append(Theme(members, members & confirms, p_value))
            covered |= members
    return themes[:MOST_THEMES]


def _usual_for_class(rows: Scored) -> np.ndarray:
    """For hard labels: the higher of the error rates of a row's class and of its predicted class."""
    overall, harm = rows.mean(rows.loss), rows.weight * rows.loss
    rates = [
        ratio(np.bincount(side, harm), np.bincount(side, rows.weight))[side] for side in (rows.label, rows.prediction)
    ]
    return np.clip(np.maximum(*rates), max(overall / 2, 1e-4), 0.95)


def _centred(vectors: np.ndarray) -> np.ndarray:
    """Many embeddings share one strong direction, along which all rows look alike."""
    vectors = vectors - vectors.sum(axis=0) / max(len(vectors), 1)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def _distinct(words: Words) -> Words:
    first = ~pd.Series(words.text.astype(np.int64) * len(words.vocabulary) + words.word).duplicated().to_numpy()
    return Words(words.vocabulary, words.text[first], words.word[first], words.negated[first])


def _halves(rows: Scored) -> np.ndarray:
    """Whole groups, numbered in the sample's random order."""
    draws = pd.factorize(rows.clusters.codes)[0]
    return draws % 2 == 0


def _proposed(searched: Searched, finds: np.ndarray, evidence: np.ndarray) -> list[np.ndarray]:
    groups = [] if searched.words is None else with_a_word(searched.words, finds, evidence[finds])
    groups += [] if searched.vectors is None else near_errors(searched.vectors, finds, evidence[finds])
    groups.sort(key=lambda group: -evidence[group & finds].sum())
    proposed, covered = [], np.zeros(len(finds), bool)
    for group in groups:
        if evidence[group & finds & ~covered].sum() >= PROMISING:
            proposed.append(group)
            covered |= group
    return proposed[:MOST_TRIED]


def _expected_in(searched: Searched, members: np.ndarray, rest: np.ndarray) -> float:
    """Going by the rest, since the expectation is an average that the theme itself has pulled up."""
    rows, expected = searched.rows, searched.expected
    scale = float(rows.weight[rest] @ rows.loss[rest]) / (float(rows.weight[rest] @ expected[rest]) or 1.0)
    return min(max(scale, 0.75) * float(np.average(expected[members], weights=rows.weight[members])), 0.99)


def _is_large(searched: Searched, members: np.ndarray) -> bool:
    rows = searched.rows
    if np.count_nonzero(members) < MIN_NAMED_ROWS:
        return False
    inside = rows.take(members)
    wrong, expected = inside.mean(inside.loss), _expected_in(searched, members, ~members)
    if not searched.has_confidence and wrong < WRONG_WITHOUT_CONFIDENCE:
        return False
    excess = (wrong - expected) * inside.total
    return wrong >= LARGE_RATIO * expected and excess >= LARGE_EXCESS * float(rows.weight @ rows.loss)


def _p_value(searched: Searched, members: np.ndarray, rest: np.ndarray) -> float:
    """The binomial tail at the mean chance, which is never below the tail at each row's own chance."""
    inside = searched.rows.take(members)
    if len(inside) < 2 or not inside.loss.any():
        return 1.0
    draws = effective_rows(inside.clusters, inside.loss)
    errors = inside.mean(inside.loss) * draws
    return float(betainc(errors, draws - errors + 1, _expected_in(searched, members, rest)))
