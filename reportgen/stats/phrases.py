"""Set phrases that occur in the texts of one class only."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

LONGEST_SEED, LONGEST, MOST_SEEDS = 3, 40, 200  # tokens, tokens, and seeds grown
AGREE = 0.95  # a phrase grows by a token that this share of its occurrences have beside it
EDGE = "\x01"  # stands before and after each text
KEPT_CHARACTERS = 400  # of each end of a long text


@dataclass(frozen=True, eq=False)
class Phrase:
    tokens: tuple[str, ...]
    code: int  # the class
    opens: bool
    closes: bool


def spaced(texts: pd.Series) -> pa.Array:
    """In lower case, with one space around each word and mark. All numbers read alike, as in "ticket 0"."""
    text = pc.utf8_lower(pa.array(texts.to_numpy(object, na_value=""), pa.large_string()))
    for pattern, replacement in ((r"([^\pL\pN_'\s])", r" \1 "), (r"\b\d{3,}\b", "0"), (r"\s+|^|$", " ")):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def holds(texts: pa.Array, phrase: Phrase) -> np.ndarray:
    return pc.match_substring(texts, f" {' '.join(phrase.tokens)} ").to_numpy(zero_copy_only=False)


def set_phrases(texts: pd.Series, label: np.ndarray, fewest: np.ndarray, purity: float) -> Iterator[Phrase]:
    """Each pure run of up to three tokens, grown for as long as its occurrences agree. `fewest` is texts, by class.

    A run that holds a shorter pure one is passed over: it is only one way to use that word.
    """
    clipped = texts.where(
        texts.str.len() <= 2 * KEPT_CHARACTERS, texts.str[:KEPT_CHARACTERS] + " " + texts.str[-KEPT_CHARACTERS:]
    )
    lists = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spaced(EDGE + clipped.fillna("") + EDGE)))
    encoded = pc.dictionary_encode(pc.list_flatten(lists))
    text, token = pc.list_parent_indices(lists).to_numpy(), encoded.indices.to_numpy().astype(np.int64)
    vocabulary = encoded.dictionary.to_pylist()
    edge = vocabulary.index(EDGE)
    starts, run = np.flatnonzero(token != edge), token[token != edge]
    spent, seen = np.zeros(len(token), bool), set()
    for length in range(1, LONGEST_SEED + 1):
        common, owners = _common_and_pure(run, text[starts], label, fewest, purity)
        for seed, code in list(owners.items())[:MOST_SEEDS]:
            places = starts[run == seed]
            first, last, place = _grown(token, places, length, edge)
            tokens = tuple(vocabulary[index] for index in token[place + first : place + last] if index != edge)
            if tokens not in seen:
                seen.add(tokens)
                yield Phrase(tokens, code, token[place + first] == edge, token[place + last - 1] == edge)
            spent[places] = True
        longer = common[run] & ~spent[starts] & ~spent[starts + 1] & (token[starts + length] != edge)
        starts = starts[longer]
        run = pd.factorize(run[longer] * len(vocabulary) + token[starts + length])[0]


def _common_and_pure(
    run: np.ndarray, text: np.ndarray, label: np.ndarray, fewest: np.ndarray, purity: float
) -> tuple[np.ndarray, dict[int, int]]:
    """Per run, whether it is common enough in some class; and the class of each pure one, commonest first."""
    run, text = np.divmod(pd.unique(run * len(label) + text), len(label))
    cells, counts = np.unique(run * len(fewest) + label[text], return_counts=True)
    (own, code), totals = np.divmod(cells, len(fewest)), np.bincount(run)
    enough = counts >= fewest[code]
    common = np.zeros(len(totals), bool)
    common[own[enough]] = True
    pure = np.flatnonzero(enough & (counts >= purity * totals[own]))
    return common, {int(own[cell]): int(code[cell]) for cell in pure[np.argsort(-counts[pure], kind="stable")]}


def _grown(token: np.ndarray, places: np.ndarray, length: int, edge: int) -> tuple[int, int, int]:
    """Where the phrase begins and ends, counted from a seed's place, and one place where it stands whole."""
    ends = {-1: 0, 1: length - 1}
    for step in ends:
        while ends[1] - ends[-1] < LONGEST and token[places[0] + ends[step]] != edge:
            beside = token[places + ends[step] + step]
            agree = beside == np.bincount(beside).argmax()
            if agree.mean() < AGREE:
                break
            places, ends[step] = places[agree], ends[step] + step
    return ends[-1], ends[1] + 1, int(places[0])
