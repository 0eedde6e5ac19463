"""A search's parameter values. They are Python reprs, which are taken apart as text and never evaluated."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from reportgen.core.records import UNUSED, ParameterValue
from reportgen.inputs.tables.table import Table

_STRING = r"'(?:[^'\\]|\\.)*'" + r'|"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(_STRING + r"|[][(){}<>,]", re.DOTALL)
_ITEM = re.compile(rf"\s*({_STRING})\s*:(.*)", re.DOTALL)
_WORDS = {"none": None, "null": None, "true": True, "false": False, "np.true_": True, "np.false_": False}


def read_parameters(table: Table, columns: Mapping[str, str]) -> dict[str, list[ParameterValue]]:
    """`columns` maps each parameter to its column. The `params` cell tells None from not set, or stands in."""
    values = {name: _column_values(table, column) for name, column in columns.items()}
    complete = values and all(c.startswith("param") and UNUSED not in values[name] for name, c in columns.items())
    if "params" not in table.columns or complete:
        return values
    codes, cells = table.levels("params")
    parsed = [*map(_items, cells), {}]
    if cells and not any(cell.startswith("{") for cell in cells):
        return values | {"params": _column_values(table, "params")}
    names = dict.fromkeys([*values, *(name for items in parsed for name in items)])
    stated = {name: [parsed[code].get(name, UNUSED) for code in codes] for name in names}
    return stated | {
        name: [other if value is UNUSED else value for value, other in zip(column, stated[name], strict=True)]
        for name, column in values.items()
    }


def _column_values(table: Table, column: str) -> list[ParameterValue]:
    if pa.types.is_float64(table.cells(column).type) and not np.isinf(numbers := table.numbers(column)).any():
        # Asking for their spellings would read the whole file again for each column.
        return [UNUSED if math.isnan(number) else number for number in numbers.tolist()]
    codes, spellings = table.levels(column)
    values = [*map(_value, spellings), UNUSED]
    if any(isinstance(value, str) and value[:1].isdigit() for value in values) and table.is_numeric(column):
        numbers = table.numbers(column)  # written with a decimal comma
        return [float(n) if np.isfinite(n) else values[code] for n, code in zip(numbers, codes, strict=True)]
    return [values[code] for code in codes]


def _items(cell: str) -> dict[str, ParameterValue]:
    """The entries of a dict's repr, split at the commas that are outside strings and brackets."""
    if not (cell.startswith("{") and cell.endswith("}")):
        return {}
    cuts, depth = [0], 0
    for token in _TOKEN.finditer(cell):
        depth += (token[0] in "([{<") - (token[0] in ")]}>")
        if token[0] == "," and depth == 1:
            cuts.append(token.start())
    pieces = (cell[start + 1 : end] for start, end in zip(cuts, [*cuts[1:], -1], strict=True))
    return {item[1][1:-1]: _value(item[2]) for item in map(_ITEM.fullmatch, pieces) if item}


def _value(text: str) -> ParameterValue:
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))  # an address differs from run to run
    if wrapped := re.fullmatch(r"(?:np|numpy)\.(?:float|u?int|str_)\d*\((.*)\)", text):
        text = wrapped[1]
    if text.lower() in _WORDS and text != "none":  # penalty="none" is a word
        return _WORDS[text.lower()]
    if re.fullmatch(r"[+-]?(0|[1-9]\d{0,17})", text):
        return int(text)
    if re.fullmatch(r"[+-]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][+-]?\d+)?", text) and math.isfinite(float(text)):
        return float(text)
    return text[1:-1] if re.fullmatch(_STRING, text) else text
