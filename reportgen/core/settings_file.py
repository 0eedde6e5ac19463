"""Finds and reads reportgen.toml. A settings file is applied, refused or warned of, and never passed over."""

from __future__ import annotations

import os
import re
import tomllib
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from reportgen.core.errors import InputError, ReportWarning
from reportgen.core.saved_runs import current
from reportgen.core.settings import OPTIONS, PATH_OPTIONS, Settings, checked_options, flag_of
from reportgen.core.split_words import split_of
from reportgen.core.table_files import is_table_file

SETTINGS_FILE = "reportgen.toml"
_MISNAMED = re.compile(r"(?i)[._]?report[-_ ]?gen([-_.](config|settings))?(\.(to?ml|ya?ml|ini|cfg|conf))+(\.txt)?")


def load_settings(source: object, options: Mapping[str, Any]) -> Settings:
    """The run's reportgen.toml, overridden by the options that are not None."""
    given = {key: value for key, value in options.items() if value is not None or key not in OPTIONS}
    checked = checked_options(given, "")
    stored = stored_options(source, overridden=checked)
    for limits in ("min", "max"):
        checked[limits] = stored.get(limits, {}) | checked.get(limits, {})
    if not settings_files(source):
        _warn_of_misplaced(source)
    return Settings(**(stored | checked))


def stored_options(source: object, overridden: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The options of every folder that the run's files lie in. They must agree, except on what is overridden."""
    merged: dict[str, Any] = {}
    origins: dict[tuple[str, str], tuple[Path, Any]] = {}
    settled = {key for key, _ in _entries(overridden or {})}
    for path in settings_files(source):
        options = _read(path)
        for key, value in _entries(options):
            first, earlier = origins.setdefault(key, (path, value))
            if earlier != value and key not in settled:
                raise InputError(
                    f"{_shown(first)} and {_shown(path)} disagree on {' '.join(key).strip()}. "
                    f"Make them agree, or settle it with {flag_of(key[0])}."
                )
        for name, value in options.items():
            merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return merged


def settings_files(source: object) -> list[Path]:
    """Those of a path, or of a mapping's paths."""
    found = []
    for folder in map(current, _folders(source)):
        if os.path.lexists(folder / SETTINGS_FILE):
            found.append(folder / SETTINGS_FILE)
        elif misnamed := [name for name in _names_in(folder) if _MISNAMED.fullmatch(name)]:
            raise InputError(
                f"{_shown(folder / misnamed[0])} would not be read. "
                f"Write the options as TOML in a file called {SETTINGS_FILE}, or move it away."
            )
    return found


def _folders(source: object) -> list[Path]:
    values: Collection[object] = source.values() if isinstance(source, Mapping) else [source]
    paths = [Path(os.path.abspath(value)) for value in values if isinstance(value, str | os.PathLike)]
    return list(
        dict.fromkeys(folder for path in paths if os.path.exists(current(path)) for folder in _run_folders(path))
    )


def _run_folders(path: Path) -> Iterator[Path]:
    """The folder that is or holds `path`, and its parent too while it is only one table or one split of a run."""
    folder = path if path.is_dir() else path.parent
    yield folder
    with suppress(OSError):
        while folder != folder.parent and _is_piece_of_run(folder):
            folder = folder.parent
            yield folder


def _is_piece_of_run(folder: Path) -> bool:
    return is_table_file(folder) or (bool(split_of(folder.name)) and not os.path.lexists(folder / SETTINGS_FILE))


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _entries(options: Mapping[str, Any]) -> Iterator[tuple[tuple[str, str], Any]]:
    """Each limit of `min` and `max` counts as an option of its own."""
    for name, value in options.items():
        for metric, inner in value.items() if isinstance(value, Mapping) else [("", value)]:
            yield (name, metric), inner


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        spelled = {key.replace("-", "_"): value for key, value in stored.items()}
        options = checked_options(spelled, f"{SETTINGS_FILE}: ")
    except RecursionError:
        raise InputError(f"{SETTINGS_FILE} is nested too deeply to be read. Correct or remove it.") from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{SETTINGS_FILE} is not readable as UTF-8 TOML: {cause}. Correct or remove it.") from error
    if len(spelled) < len(stored):
        twice = next(key for key in stored if "-" in key and key.replace("-", "_") in stored)
        raise InputError(f"{SETTINGS_FILE} sets {twice} twice, with hyphens and with underscores. Remove one.")
    for name in options.keys() & PATH_OPTIONS:
        options[name] = os.path.normpath(path.parent.resolve() / options[name])
    return options


def _warn_of_misplaced(source: object) -> None:
    """A file above the run, or in the working folder, may be another run's; so it is neither applied nor refused."""
    if not (folders := _folders(source)):
        return
    around = [*folders[-1].parents[:3], Path(os.path.abspath(os.curdir))]
    strays = [folder / SETTINGS_FILE for folder in around if os.path.isfile(folder / SETTINGS_FILE)]
    strays += [path for folder in (*folders, around[-1]) if _has_our_table(path := folder / "pyproject.toml")]
    if strays:
        own = _shown(folders[-1] / SETTINGS_FILE)
        message = f"The options in {_shown(strays[0])} are not used. This run's options belong in {own}."
        warnings.warn(message, ReportWarning, stacklevel=2)


def _has_our_table(pyproject: Path) -> bool:
    return os.path.isfile(pyproject) and os.access(pyproject, os.R_OK) and b"[tool.reportgen" in pyproject.read_bytes()


def _shown(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"
