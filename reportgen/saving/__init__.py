"""Writes a run as a folder that `build` and `--baseline` read."""

from __future__ import annotations

import json
from pathlib import Path

from reportgen.core.errors import InputError
from reportgen.core.params import shareable
from reportgen.core.run import Run
from reportgen.core.schema import SCHEMA_FILE
from reportgen.core.settings_file import SETTINGS_FILE
from reportgen.inputs.layout.discovery import PARAMS_FILE
from reportgen.saving.files import write_file
from reportgen.saving.folder import replace_run
from reportgen.saving.options import options_toml
from reportgen.saving.snapshot import Snapshot


def save_run(snapshot: Snapshot | None, run: Run, folder: Path) -> None:
    if snapshot is None:
        raise InputError("This run was read from a path, so it is saved already. Pass that to build or --baseline.")
    files = {**snapshot, SETTINGS_FILE: options_toml(run).encode()}
    if params := shareable(run.params):
        files[PARAMS_FILE] = (json.dumps(params, indent=1) + "\n").encode()
    if run.schema.uses:
        files[SCHEMA_FILE] = run.schema.to_json().encode()

    def write(draft: Path) -> None:
        for name, content in files.items():
            write_file(draft / name, content, run.settings.encoding)

    try:
        replace_run(folder, list(files), write)
    except OSError as error:
        raise InputError(f"The run cannot be saved in {folder}: {error.strerror}. Choose another folder.") from error
