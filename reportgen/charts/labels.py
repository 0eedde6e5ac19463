"""Fitting text into a chart from estimated widths, so that no layout depends on the fonts installed."""

from __future__ import annotations

import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import accumulate, takewhile

from reportgen.charts.theme import FONT_SIZE

_BREAKS = " _-/"
_MOST_CONTEXT = 6  # shared characters kept beside the part in which names differ
_OPENINGS = (46, 0, 0)  # pixels of their shared start that names keep, in each try at telling them apart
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
    gap = max(text.rfind(mark, 0, end) for mark in _BREAKS) + 1
    end = gap if gap > end / 2 else end
    return [text[:end].rstrip(), fit(text[end:].lstrip(), room)]


def fit_all(names: Iterable[str], room: float) -> list[str]:
    """Each on one line, and different names differently."""
    return [line for (line,) in _apart(list(names), lambda name: [fit(name, room)])]


def wrap_all(names: Iterable[str], room: float) -> list[list[str]]:
    """Each on one line or two, and different names differently."""
    return _apart(list(names), lambda name: wrap(name, room))


def _apart(names: list[str], shorten: Callable[[str], list[str]]) -> list[list[str]]:
    """Names that would look the same give up what they share instead, and failing that are numbered."""
    texts = {name: name for name in names}
    for opening in _OPENINGS:
        for clash in _clashes(texts, shorten):
            texts.update(zip(clash, _differences([texts[name] for name in clash], opening), strict=True))
    numbers = {name: number for number, name in enumerate(texts, start=1)}
    for clash in _clashes(texts, shorten):
        texts.update({name: f"{name} #{numbers[name]}" for name in clash})
    return [shorten(texts[name]) for name in names]


def _clashes(texts: dict[str, str], shorten: Callable[[str], list[str]]) -> list[list[str]]:
    by_label = defaultdict(list)
    for name, text in texts.items():
        by_label[tuple(shorten(text))].append(name)
    return [names for names in by_label.values() if len(names) > 1]


def _differences(texts: list[str], opening: float) -> list[str]:
    """Without the start and the end that all of them have, but for an opening and the rest of a word."""
    start = _spare(texts)
    end = _spare([text[start:][::-1] for text in texts])
    kept = texts[0][: min(start, _fitting(texts[0], opening))]
    head = kept + "…" * (len(kept) < start)
    return [head + text[start : len(text) - end] + "…" * bool(end) for text in texts]


def _spare(texts: list[str]) -> int:
    """How much of their shared start can go: up to its last break between words, if that is near its end."""
    shared = "".join(same[0] for same in takewhile(lambda same: len(set(same)) == 1, zip(*texts, strict=False)))
    gap = max(map(shared.rfind, _BREAKS + "…")) + 1
    return gap if len(shared) - gap <= _MOST_CONTEXT else len(shared) - _MOST_CONTEXT // 2
