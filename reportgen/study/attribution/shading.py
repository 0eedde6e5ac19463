"""A row's text in pieces, shaded by what its words contributed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby

import numpy as np

MOST_CHARACTERS = 1_200
# Between the words of an n-gram or of not_good: punctuation, and the one-letter words that vectorisers drop.
_GAP = r"(?:\W+\w\b)*[\W_]+"


def shaded(text: str, pushes: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    """`pushes` are features with their push towards the wrong answer; the strongest word gets a shade of ±1."""
    text = text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
    lowered, push = text.casefold(), np.zeros(len(text))
    for feature, amount in pushes:
        words = re.findall(r"[^\W_]+", feature.rsplit("__", 1)[-1])
        if words and words[-1].casefold() in lowered:
            found = list(re.finditer(rf"\b{_GAP.join(words)}\b", text, re.IGNORECASE))
            for match in found:
                push[match.start() : match.end()] += amount / len(found) / len(words)
    shades = (push / (np.abs(push).max(initial=0) or 1)).round(2).tolist()
    runs = groupby(zip(text, shades, strict=True), key=lambda pair: pair[1])
    return [("".join(character for character, _ in run), shade) for shade, run in runs]
