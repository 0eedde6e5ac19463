"""Numbers as people and spreadsheets write them."""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.tables.dates import MONTH
from reportgen.inputs.tables.nulls import null_where

# What stands for "no value" among numbers and dates. Among words these are words: `None` can be a class.
MISSING_MARKS = (
    *("", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "NaT", "<NA>", "NULL", "null", "Null", "None", "none"),
    *("?", "-", "--", "–", "—", ".", "\\N", "#N/A", "#NA", "#DIV/0!", "#NUM!", "#VALUE!", "#NULL!", "#REF!"),
    "No log",  # Hugging Face's progress table
)
_GROUPING = r" \x{a0}\x{202f}\x{2009}'’"
_WRAPPED = (
    r"^(?:tensor\(|array\(|np\.\w+\(|\[)+ *(-?\d+(?:\.\d+)?(?:\.?e[+-]?\d+)?|nan)\.? *\]*(?:, \w+=.*)?[)\]]$"
    r"|^\['([^']+)'\]$"
)
_CURRENCY = r"[\s\x{a0}\x{202f}]*\p{Sc}[\s\x{a0}\x{202f}]*"


def _grammar(decimal: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}{_GROUPING}]\d{{3}})+|[1-9]\d?([{thousands}]\d\d)+[{thousands}]\d{{3}})"
    return rf"(?i)^[+-]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?%?|inf|infinity|nan)$"


_GRAMMAR = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}


def unwrapped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the wrapping of one value, where every cell has it: Keras's `[0.5]`, PyTorch's `tensor(0.5)`."""
    if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type) or pa.types.is_fixed_size_list(cells.type):
        return pc.list_element(cells, 0) if pc.all(pc.equal(pc.list_value_length(cells), 1)).as_py() else cells
    if not len(cells) or not isinstance(first := cells[0].as_py(), str) or not re.match(_WRAPPED, first):
        return cells
    if not pc.all(pc.match_substring_regex(cells, f"{_WRAPPED}|^$")).as_py():
        return cells
    return pc.replace_substring_regex(cells, _WRAPPED, r"\1\2")


def is_word(cell: str | None) -> bool:
    """Plainly neither a number nor a date, which spares a column of categories every closer look."""
    word = (cell or "").strip()
    if word in MISSING_MARKS or re.search(r"(?i)inf|nan", word):
        return False
    if re.search(r"\d", word):
        return word[0].isalpha() and not re.search(MONTH, word.lower())
    return re.search(r"\w", word) is not None


def present(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed cells, null where they mark a missing value."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return null_where(trimmed, pc.is_in(trimmed, pa.array(MISSING_MARKS)))


def undecorated(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without currency signs, and with a leading hyphen for every way of writing a negative."""
    cells = pc.replace_substring(pc.replace_substring_regex(cells, _CURRENCY, ""), "−", "-")
    if pc.any(pc.match_substring_regex(cells, "[０-９]")).as_py():  # not always, or m² and ½ would hold digits
        cells = pc.utf8_normalize(cells, "NFKC")
    cells = pc.replace_substring_regex(cells, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")
    return pc.replace_substring_regex(cells, r"[\s\x{a0}\x{202f}]+%$", "%")


def fits(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Which undecorated cells are numbers under this decimal mark; null for a missing cell."""
    return pc.match_substring_regex(cells, _GRAMMAR[mark])


def possible_marks(cells: pa.ChunkedArray) -> list[str]:
    """The decimal marks under which every undecorated cell is a number."""
    return [mark for mark in _GRAMMAR if pc.all(fits(cells, mark), min_count=0).as_py()]


def parse(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Undecorated cells that fit the mark, as float64."""
    digits = pc.replace_substring_regex(cells, f"[{',' if mark == 'point' else '.'}{_GROUPING}%]", "")
    values = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())
    return pc.if_else(pc.ends_with(cells, "%"), pc.divide(values, 100.0), values)
