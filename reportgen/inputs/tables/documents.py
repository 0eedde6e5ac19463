"""JSON documents."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from reportgen.core.errors import InputError
from reportgen.inputs.tables.streams import open_text, reading


def read_json(path: Path, name: str, encoding: str = "utf-8") -> Any:
    """One document, compressed or not. Whatever is wrong with it is an InputError that starts with `name`."""
    with reading(name, encoding), open_text(path, encoding) as file:
        try:
            return json.loads(file.read().removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {error.lineno:,}: not valid JSON ({error.msg}). Correct that line."
            ) from error
