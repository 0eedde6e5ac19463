"""How numbers, metrics and splits are written, in findings and in every output format."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Sequence
from numbers import Integral

from reportgen.core.blocks import Cell, Estimate, Exact, Share

UNDEFINED = "–"
LONGEST_NAME = 100  # characters; a name up to this long is written whole
_MOST_EXTRA_DECIMALS = 3  # to tell two figures apart; closer than that, they are the same
_SPLITS = {"train": "training", "val": "validation"}


def split_name(split: str) -> str:
    return _SPLITS.get(split, split)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def usual_decimals(value: float) -> int:
    """Those of three significant digits: negative from a thousand up."""
    return 2 - math.floor(math.log10(abs(value))) if value else 0


def number(value: float | None, decimals: int | None = None) -> str:
    """Three significant digits, unless told the decimals; counts in full."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if isinstance(value, Integral):
        return f"{value:,}"
    if decimals is None:
        decimals = usual_decimals(value)
    elif abs(value) >= 10:  # decimals taken from a far smaller figure would be noise here
        decimals = min(decimals, max(5 - math.floor(math.log10(abs(value))), 0))
    if decimals > 7 or abs(value) >= 1e12:
        return f"{value:.3g}"
    return f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}"


def amount(value: float) -> int | float:
    """A weighted count, as an integer where it is whole."""
    return round(float(value)) if abs(value - round(float(value))) < 1e-9 else float(value)


def percent(share: float | None) -> str:
    """Never rounds to 0% or 100% what is not."""
    if share is None or not math.isfinite(share):
        return UNDEFINED
    gap = min(abs(share), abs(1 - share))
    decimals = 0 if gap == 0 or gap >= 0.095 else min(4, max(1, -math.floor(math.log10(gap)) - 2))
    return f"{100 * share:.{decimals}f}%".replace(".0%", "%")


def whole_percent(share: float) -> str:
    """For a rough share. It keeps a tenth only where it would read as none or all."""
    return percent(round(share, 3 if round(share, 2) in (0, 1) else 2))


def percents(shares: Sequence[float | None]) -> list[str]:
    """Shares that stand one above another: all have tenths if any has."""
    texts = list(map(percent, shares))
    if not any("." in text for text in texts):
        return texts
    return [
        text if "." in text or text == UNDEFINED else f"{share:.1%}" for share, text in zip(shares, texts, strict=True)
    ]


def decimals_of(estimate: Estimate) -> int | None:
    """The decimals that the interval supports: its half-width keeps a digit, or two if it starts with 1 or 2."""
    if estimate.low is None or estimate.high is None or not 0 < estimate.high - estimate.low < math.inf:
        return None
    decimals = -math.floor(math.log10((estimate.high - estimate.low) / 2 / 3))
    return max(decimals, 2) if abs(estimate.value or 0) <= 1 else decimals


def value_of(estimate: Estimate) -> str:
    return number(estimate.value, decimals_of(estimate))


def unblurred(value: float | None, decimals: int | None) -> str:
    """To decimals taken from another figure, unless they would change this one by more than a tenth."""
    is_blurred = value is not None and decimals is not None and abs(round(value, decimals) - value) > abs(value) / 10
    return number(value, None if is_blurred else decimals)


def beside(value: float | None, estimate: Estimate) -> str:
    return unblurred(value, decimals_of(estimate))


def alike(*estimates: Estimate | None) -> list[str]:
    """Values that one sentence compares. Scores all get the decimals of the least certain, or what tells them apart."""
    given = [estimate or Estimate(None) for estimate in estimates]
    decimals = min((places for estimate in given if (places := decimals_of(estimate)) is not None), default=None)
    are_scores = all(abs(estimate.value or 0) <= 1 for estimate in given)
    usual = [number(estimate.value, decimals) if are_scores else value_of(estimate) for estimate in given]
    known = {each.value: text for each, text in zip(given, usual, strict=True) if each.value and text != UNDEFINED}
    if len(set(known.values())) == len(known):
        return usual
    start = min(map(usual_decimals, known)) if decimals is None else decimals
    for places in range(start + 1, start + _MOST_EXTRA_DECIMALS + 1):
        if len({number(value, places) for value in known}) == len(known):
            return [number(estimate.value, places) for estimate in given]
    return usual


def interval_of(estimate: Estimate, decimals: int | None = None) -> str:
    """Empty where there is no interval."""
    if estimate.low is None or estimate.high is None:
        return ""
    decimals = decimals_of(estimate) if decimals is None else decimals
    return f"{number(estimate.low, decimals)} to {number(estimate.high, decimals)}"


def show(cell: Cell) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Exact) and math.isfinite(cell):
        return f"{cell:.12g}"
    if isinstance(cell, Estimate):
        return f"{value_of(cell)} ({interval})" if (interval := interval_of(cell)) else value_of(cell)
    return percent(cell.value) if isinstance(cell, Share) else number(cell)


def p_value(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.2g}"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def rough(value: float) -> str:
    """At most two significant digits, for a margin of error."""
    return f"{float(f'{value:.2g}'):,g}"


def short_name(name: str) -> str:
    """Whole, unless it is very long. A checksum then keeps it apart from names that differ only in what is cut."""
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[:39]}…{name[-20:]} #{zlib.crc32(name.encode(errors='replace')) % 16**4:04x}"


def quote(name: str) -> str:
    """A user's column, class or level inside a sentence."""
    return f"“{short_name(name)}”"


def listing(items: Sequence[str], most: int = 4) -> str:
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def natural_order(name: str) -> tuple[bool, float, list[tuple[int, str]]]:
    """A sort key: numbers by value and first, then text with "class 2" before "class 10"."""
    if re.fullmatch(r"[-+]?\d+(\.\d*)?", name):
        return False, float(name), []
    pieces = re.split(r"([0-9]+)", name)
    return True, 0.0, [(len(piece) if place % 2 else 0, piece) for place, piece in enumerate(pieces)]
