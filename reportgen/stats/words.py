"""Words of many texts at once, and which of them follow a negation."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NEGATIONS = r"^(not|no|never|cannot|without|hardly|.+n't|(do|does|did|is|was|ca|wo|could|would)nt)$"
_CLAUSE_END = r"^([.,;:!?]|but)$"
REACH = 3  # "not a very good" still negates "good"


@dataclass(frozen=True, eq=False)
class Words:
    """An entry per word of every text."""

    vocabulary: list[str]
    text: np.ndarray  # which text it is in
    word: np.ndarray  # into `vocabulary`
    negated: np.ndarray


def split_words(texts: pd.Series) -> Words:
    lowered = pc.replace_substring(pc.utf8_lower(pa.array(texts.fillna("").to_numpy(), pa.large_string())), "’", "'")
    spaced = pc.replace_substring_regex(lowered, r"([^\pL\pN_'\s])", r" \1 ")
    lists = pc.utf8_split_whitespace(spaced)
    encoded = pc.dictionary_encode(pc.list_flatten(lists))
    text, word = pc.list_parent_indices(lists).to_numpy(), encoded.indices.to_numpy()

    def matching(pattern: str) -> np.ndarray:
        return pc.match_substring_regex(encoded.dictionary, pattern).to_numpy(zero_copy_only=False)[word]

    negation, place = matching(NEGATIONS), np.arange(len(word))
    boundary = matching(_CLAUSE_END) | (np.diff(text, prepend=-1) > 0)
    last_negation = np.maximum.accumulate(np.where(negation, place, -1))
    last_boundary = np.maximum.accumulate(np.where(boundary, place, 0))
    negated = (last_negation >= last_boundary) & (place - last_negation <= REACH)
    kept = matching(r"\pL\pL") & ~negation
    return Words(encoded.dictionary.to_pylist(), text[kept], word[kept], negated[kept])
