"""Whole JSON documents, and the rows in them."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from reportgen.core.errors import InputError
from reportgen.inputs.tables.streams import as_text, check_encoding, reading
from reportgen.inputs.tables.survey import survey_json
from reportgen.wording import quote


def read_json(path: Path, name: str, encoding: str = "utf-8") -> Any:
    """One document, compressed or not. Whatever is wrong with it is an InputError that starts with `name`."""
    with reading(name, encoding):
        return _parse(_text(path, name, encoding), name)


def read_rows(path: Path, name: str, encoding: str) -> Any:
    """From an object per line, or one document: a list of rows, or an object of columns."""
    # Every line break between two objects becomes an array's comma; JSON has none inside a string.
    rows = _parse("[" + re.sub(r"\}(?=[ \t]*[\r\n]\s*\{)", "},", _text(path, name, encoding)) + "]", name)
    if len(rows) == 1:
        rows = _rows_of_document(rows[0], name)
    if not rows or not all(isinstance(row, dict) for row in (rows if isinstance(rows, list) else [rows])):
        raise InputError(f'{name} holds no rows. Write an object per example, such as {{"y_true": 1, "y_pred": 0}}.')
    return rows


def _text(path: Path, name: str, encoding: str) -> str:
    check_encoding(encoding)
    with as_text(survey_json(path, name, encoding, lists=True)(), encoding) as file:
        return file.read().removeprefix("\ufeff")


def _parse(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno:,}: not valid JSON ({error.msg}). Correct that line.") from error


def _rows_of_document(document: Any, name: str) -> Any:
    """Rows or columns, from each layout of pandas' to_json and from a hand-made object with figures beside them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if {"format", "findings", "sections"} <= set(document):
        raise InputError(f"{name} is a report, not a run. Point at the new predictions and add --baseline {name}.")
    if {"columns", "data"} <= set(document):
        return [dict(zip(document["columns"], row, strict=True)) for row in document["data"]]
    if all(isinstance(value, dict) for value in document.values()):
        return list(document.values()) if all(map(str.isdigit, document)) else document
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    longest = max(map(len, lists.values()), default=0)
    columns = {key: value for key, value in lists.items() if len(value) == longest}
    if len(columns) == 1 and isinstance((rows := next(iter(columns.values())))[0], dict):
        return rows
    if uneven := [key for key, value in lists.items() if longest / 2 < len(value) < longest]:
        raise InputError(
            f"{name}: {quote(uneven[0])} has {len(lists[uneven[0]]):,} values, but {quote(next(iter(columns)))} has "
            f"{longest:,}. Give every list a value per example."
        )
    return columns if len(columns) > 1 else [document]
