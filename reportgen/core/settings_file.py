"""Finds and reads reportgen.toml."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reportgen.core.errors import InputError
from reportgen.core.settings import OPTIONS, Settings, checked_options

SETTINGS_FILE = "reportgen.toml"


def load_settings(source: object, options: Mapping[str, Any]) -> Settings:
    """The run folder's reportgen.toml, overridden by the options that are not None."""
    given = {key: value for key, value in options.items() if value is not None or key not in OPTIONS}
    stored, checked = stored_options(source), checked_options(given, "")
    for limits in ("min", "max"):
        checked[limits] = stored.get(limits, {}) | checked.get(limits, {})
    return Settings(**(stored | checked))


def stored_options(source: object) -> dict[str, Any]:
    """The options in the reportgen.toml of a run folder; none for any other source."""
    if not isinstance(source, str | os.PathLike) or not (path := Path(source, SETTINGS_FILE)).is_file():
        return {}
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{SETTINGS_FILE} is not readable as UTF-8 TOML: {error}. Correct or remove it.") from error
    options = checked_options({key.replace("-", "_"): value for key, value in stored.items()}, f"{SETTINGS_FILE}: ")
    if "baseline" in options:
        options["baseline"] = str(path.parent / options["baseline"])
    return options
