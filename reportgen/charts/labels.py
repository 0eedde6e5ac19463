"""Fitting text into a chart from estimated widths, so that no layout depends on the fonts installed."""

from __future__ import annotations

import unicodedata
from bisect import bisect_right
from itertools import accumulate

from reportgen.charts.theme import FONT_SIZE

_EMS = (
    dict.fromkeys("abcdeghknopqsuvxyz0123456789_?$#", 0.57)
    | dict.fromkeys(" fijltI.,:;!|'/[]", 0.3)
    | dict.fromkeys("r()-“”", 0.36)
    | dict.fromkeys("mwMW%@…—жшщюмыфЖШЩЮМЫФ", 0.95)
)


def _advance(character: str) -> float:
    if character in _EMS:
        return _EMS[character] * FONT_SIZE
    if unicodedata.east_asian_width(character) in "WF":
        return FONT_SIZE * (1.05 if character.isalpha() else 1.3)
    return 0 if unicodedata.combining(character) else FONT_SIZE * (0.76 if character.isupper() else 0.63)


def width(text: str) -> float:
    """In pixels, erring on the wide side."""
    return sum(map(_advance, text))


def _fitting(text: str, room: float) -> int:
    return bisect_right(list(accumulate(map(_advance, text))), room)


def _one_line(text: str) -> str:
    """Control characters are not allowed in SVG."""
    return "".join(" " if unicodedata.category(character) in ("Cc", "Cs", "Cn") else character for character in text)


def fit(text: str, room: float) -> str:
    """Cut in the middle, because long names tend to differ at their ends."""
    text = _one_line(text)
    if width(text) <= room:
        return text
    half = (room - width("…")) / 2
    return text[: _fitting(text, half)] + "…" + text[len(text) - _fitting(text[::-1], half) :]


def wrap(text: str, room: float) -> list[str]:
    """One line or two, broken between words where that wastes little."""
    text = _one_line(text)
    end = _fitting(text, room)
    if end == len(text):
        return [text]
    gap = max(text.rfind(mark, 0, end) for mark in " _-/") + 1
    end = gap if gap > end / 2 else end
    return [text[:end].rstrip(), fit(text[end:].lstrip(), room)]
