"""Writes a Report to files. Each format is a module whose `render(report)` gives it whole, loaded on first use."""

from __future__ import annotations

import hashlib
import os
import shutil
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from uuid import uuid4

from reportgen import charts
from reportgen.core.errors import InputError, ReportWarning
from reportgen.core.ranking import Ranking
from reportgen.core.report import Report
from reportgen.core.rows import HasRows
from reportgen.core.table_files import is_table_file
from reportgen.wording import plural

FORMATS = {".html": "html", ".md": "markdown", ".eml": "email", ".json": "json", ".xml": "junit", ".csv": "csv"}
Paths = Iterable[str | os.PathLike[str]]


def check_paths(paths: Paths, redact: bool = False, compares: bool = False) -> None:
    """Refuses, before any work is done, a path that the report could not be written to."""
    for path in map(Path, paths):
        if _is_csv(path) and compares:
            raise InputError(
                f"The output {path} would list one run's rows, and compare has several runs. "
                "Get it from build, on the run that you choose."
            )
        if _is_csv(path) and redact:
            raise InputError(
                f"The output {path} would list every held-out row, which --redact forbids. Drop one or the other."
            )
        if os.path.isdir(path):
            raise InputError(f"The output {path} is a folder. Name a file, such as {path / 'report.html'}.")
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"The output {path} has no known suffix. End its name with one of {', '.join(FORMATS)}.")
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"The output {path} is not a regular file. Choose another name.")
        folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
        if not folder.is_dir():
            raise InputError(f"The output {path} cannot be written: {folder.name} is a file. Choose another folder.")


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def draws_charts(paths: Paths) -> bool:
    return any(Path(path).suffix.lower() in (".html", ".eml") for path in paths)


def write_reports(report: Report, paths: Paths) -> None:
    """No file is replaced until all of them are rendered and on disk, so a failure leaves earlier files whole."""
    formats = {Path(path): Path(path).suffix.lower() for path in paths}
    check_paths(formats, bool(report.settings.get("redact")), not isinstance(report, HasRows))
    if draws_charts(formats):
        charts.start()
    texts = {suffix: _render(report, suffix) for suffix in dict.fromkeys(formats.values())}
    _replace({path: texts[suffix] for path, suffix in formats.items()}, report)
    _warn_of_lost_charts(report)


def _warn_of_lost_charts(report: Report) -> None:
    if reasons := charts.take_losses(block for section in report.sections.values() for block in section.blocks):
        message = f"{plural(len(reasons), 'chart')} could not be drawn: {'; '.join(dict.fromkeys(reasons))}."
        warnings.warn(f"{message} The rest of the report is whole.", ReportWarning, stacklevel=4)


def _render(report: Report, suffix: str) -> bytes:
    module = "ranking_json" if suffix == ".json" and isinstance(report, Ranking) else FORMATS[suffix]
    text: str | bytes = import_module(f"{__name__}.{module}").render(report)
    # A file name that is not Unicode reaches the title as lone surrogates.
    return text if isinstance(text, bytes) else text.encode("utf-8", errors="replace")


def _replace(contents: Mapping[Path, bytes], report: Report) -> None:
    # Resolved, so that a symbolic link keeps pointing at the report.
    drafts = {path: Path(os.path.realpath(path)).with_name(f".reportgen-{uuid4().hex}.tmp") for path in contents}
    try:
        for path in drafts:
            _refuse_input(path, report)
        for path, draft in drafts.items():
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.touch()
            if path.exists():
                shutil.copymode(path, draft)
            draft.write_bytes(contents[path])
        for path, draft in drafts.items():
            draft.replace(os.path.realpath(path))
    except OSError as error:
        raise InputError(f"The output {path} cannot be written: {error.strerror}. Choose another place.") from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _refuse_input(path: Path, report: Report) -> None:
    """A report knows its inputs by content, not by where they are."""
    if path.exists():
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        for file in report.inputs:
            if file.sha256 == digest:
                raise InputError(f"The output {path} would overwrite the run's input {file.name}. Choose another name.")
        # A run that was given as frames cannot say which files they were read from.
        if _is_csv(path) and is_table_file(path) and _has_columns(path):
            raise InputError(
                f"The output {path} would overwrite a table that reportgen did not write. "
                "Choose another name, or delete it first."
            )


def _has_columns(path: Path) -> bool:
    with path.open("rb") as file:
        return not set(file.readline()).isdisjoint(b",;\t|")
