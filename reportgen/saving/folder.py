"""Replaces the run in a folder, so that it is the old one or the new one at every moment.

The folder may hold the user's own files, so it cannot be swapped as a whole. A finished draft is renamed to a hidden
folder inside it, which readers take for the run until all its files are in place.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from reportgen.core.errors import InputError
from reportgen.core.saved_runs import PENDING
from reportgen.core.schema import SCHEMA_FILE
from reportgen.core.table_files import format_suffix, is_table_file, stem
from reportgen.inputs.layout.file_names import NAME_LISTS, key_of
from reportgen.inputs.records.side_tables import kind_of_name
from reportgen.inputs.tables.documents import read_json
from reportgen.wording import listing

MANIFEST = ".reportgen-files"  # what an earlier save wrote, and so may replace
_SCRATCH = ".reportgen-draft-"


def replace_run(folder: Path, names: Collection[str], write: Callable[[Path], None]) -> None:
    """`write` puts the files called `names` into the empty folder that it is given."""
    folder.mkdir(parents=True, exist_ok=True)
    _refuse_clashes(folder, names)
    scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=folder))
    try:
        _finish(folder, scratch)
        draft = scratch / "new"
        draft.mkdir()
        write(draft)
        digests = {name: _digest(draft / name) for name in sorted(names)}
        (draft / MANIFEST).write_text(json.dumps(digests, indent=1), encoding="utf-8", newline="\n")
        try:
            draft.rename(folder / PENDING)
            _finish(folder, scratch)
        except BaseException:
            with suppress(OSError):  # the new run is whole either way, but other programs cannot see it yet
                _finish(folder, scratch)
            raise
    finally:
        for each in folder.glob(f"{_SCRATCH}*"):  # also those of saves that were killed
            shutil.rmtree(each, ignore_errors=True)


def _finish(folder: Path, scratch: Path) -> None:
    """Puts a pending run in place. It can be cut short and repeated any number of times."""
    pending = folder / PENDING
    if not pending.is_dir():
        return
    new, passing = _manifest(pending), scratch / "file"
    for name in _untouched(folder, _manifest(folder)) - new.keys():
        (folder / name).unlink()
    for name in (*new, MANIFEST):
        passing.unlink(missing_ok=True)
        try:
            os.link(pending / name, passing)
        except OSError:  # a file system without links
            shutil.copyfile(pending / name, passing)
        passing.replace(folder / name)
    pending.rename(Path(tempfile.mkdtemp(dir=scratch), "done"))


def _refuse_clashes(folder: Path, names: Collection[str]) -> None:
    """Any file but an untouched one of an earlier save must neither be overwritten nor be read as part of the run."""
    earlier, pending = _manifest(folder), _manifest(folder / PENDING)
    ours = _untouched(folder, earlier) | _untouched(folder, pending)
    written = {name.lower() for name in (*names, *earlier, *pending, SCHEMA_FILE)}
    sides = {kind_of_name(name) for name in names} - {None}
    clashing = [
        path.name
        for path in sorted(folder.iterdir())
        if path.name not in ours and not path.name.startswith(".")
        if path.name.lower() in written or _holds_rows(path) or (path.is_file() and kind_of_name(path.name) in sides)
    ]
    if clashing:
        raise InputError(
            f"{folder} already holds {listing(clashing)}, which save_run did not write and would overwrite or mix "
            "with this run. Nothing was changed. Choose a new folder."
        )


def _holds_rows(path: Path) -> bool:
    suffix = format_suffix(path)
    if suffix in (".npy", ".npz"):
        return key_of(stem(path), is_array=True) is not None
    return stem(path).lower() in NAME_LISTS if suffix == ".txt" else suffix != ".json" and is_table_file(path)


def _manifest(folder: Path) -> dict[str, str]:
    """Each file's digest, by its name."""
    try:
        listed = dict(read_json(folder / MANIFEST, MANIFEST))
    except (ValueError, TypeError):  # there is none, or it is damaged
        return {}
    return {name: digest for name, digest in listed.items() if isinstance(name, str) and Path(name).name == name}


def _untouched(folder: Path, digests: dict[str, str]) -> set[str]:
    return {name for name, digest in digests.items() if (folder / name).is_file() and _digest(folder / name) == digest}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
