"""Writes a run's parts as a folder that `build` and `--baseline` read."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from reportgen.analyzers.registry import ANALYZERS
from reportgen.core.errors import InputError
from reportgen.core.run import Run
from reportgen.core.settings import Settings
from reportgen.core.settings_file import SETTINGS_FILE
from reportgen.inputs.names import NAME_LISTS
from reportgen.inputs.records.boosting_logs import is_evals_result
from reportgen.inputs.records.side_tables import KINDS, kind_of_name
from reportgen.inputs.tables import sources
from reportgen.tasks import TASKS
from reportgen.wording import listing

MANIFEST = ".reportgen-files"  # what an earlier save wrote, and so may replace


def save_run(source: Any, run: Run, folder: Path) -> None:
    if isinstance(source, str | os.PathLike):
        raise InputError(f"This run is already saved as {source}. Pass that to build or --baseline.")
    parts = dict(source) if isinstance(source, Mapping) else {_lone_name(run): source}
    if (curve := run.learning_curve) and run.refits:
        scores = {f"train_{curve.metric}": curve.train_scores, f"val_{curve.metric}": curve.val_scores}
        parts["learning_curve"] = {"train_size": curve.sizes} | scores
    _save({str(name): part for name, part in parts.items() if part is not None}, _options(run.settings), folder)


def _lone_name(run: Run) -> str:
    return next((kind for kind in KINDS if getattr(run, kind) is not None), "predictions")


def _options(settings: Settings) -> dict[str, Any]:
    """Without the baseline's path, and without what names a function that is not saved."""
    findings = {"worse-than-baseline", *(id for analyzer in ANALYZERS for id in analyzer.raises)}
    metrics = {metric.name for task in TASKS.values() for metric in task.metrics}
    lower, upper = (
        {key: limit for key, limit in limits.items() if key.rpartition(".")[2] in metrics}
        for limits in (settings.min, settings.max)
    )
    ignore = tuple(id for id in settings.ignore if id in findings)
    return replace(settings, baseline=None, min=lower, max=upper, ignore=ignore).chosen()


def _save(parts: Mapping[str, Any], options: Mapping[str, Any], folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".reportgen-", dir=folder) as temporary:
            draft = Path(temporary)
            for name, part in parts.items():
                _write(name, part, draft)
            settings = "".join(f"{name} = {_toml(value)}\n" for name, value in options.items())
            (draft / SETTINGS_FILE).write_text(settings, encoding="utf-8", newline="\n")
            digests = {path.name: _digest(path) for path in sorted(draft.iterdir())}
            (draft / MANIFEST).write_text(json.dumps(digests, indent=1), encoding="utf-8", newline="\n")
            stale = _replaceable(folder, digests)
            for path in draft.iterdir():
                path.replace(folder / path.name)
            for name in stale - digests.keys():
                (folder / name).unlink()
    except OSError as error:
        raise InputError(f"The run cannot be saved in {folder}: {error.strerror}. Choose another folder.") from error


def _replaceable(folder: Path, new: Mapping[str, str]) -> set[str]:
    """The untouched files of an earlier save. Any other that would be overwritten, or read as the run, is refused."""
    try:
        earlier = dict(json.loads((folder / MANIFEST).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        earlier = {}
    present = sorted(folder.iterdir())
    ours = {path.name for path in present if path.name in earlier and _digest(path) == earlier[path.name]}
    clashing = [
        path.name
        for path in present
        if path.name not in ours
        and path.name[0] != "."
        and (path.name.lower() in new or (path.suffix != ".json" and sources.is_table_file(path)))
    ]
    if clashing:
        raise InputError(
            f"{folder} already holds {listing(clashing)}, which save_run did not write and would overwrite or mix "
            "with this run. Nothing was changed. Choose a new folder."
        )
    return ours


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(name: str, part: Any, folder: Path) -> None:
    if isinstance(part, str | os.PathLike):
        source = Path(part)
        if source.is_dir():
            raise InputError(f"{name} is the folder {source.name}, which save_run does not copy. Pass it as a frame.")
        shutil.copyfile(source, folder / (name + "".join(source.suffixes[-2:])))
    elif name in NAME_LISTS:
        lines = "".join(" ".join(str(each).splitlines()) + "\n" for each in part)
        (folder / f"{name}.txt").write_text(lines, encoding="utf-8", newline="\n")
    elif hasattr(part, "tocsr"):
        from scipy.sparse import save_npz

        save_npz(folder / f"{name}.npz", part.tocsr())
    elif isinstance(part, Mapping) and is_evals_result(part):
        logged = {rows: {metric: [*map(float, each)] for metric, each in log.items()} for rows, log in part.items()}
        (folder / f"{name}.json").write_text(json.dumps(logged), encoding="utf-8")
    elif kind_of_name(name) == "search" and isinstance(part, Mapping | pd.DataFrame):
        # As text, since parameters can be any object.
        pd.DataFrame(part).to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    elif hasattr(part, "columns") or isinstance(part, Mapping):
        columns = sources.from_frame(part, name)
        pq.write_table(pa.table(columns.cells, names=columns.names), folder / f"{name}.parquet")
    else:
        array = np.asarray(part)
        np.save(folder / f"{name}.npy", array.astype(str) if array.dtype == object else array, allow_pickle=False)


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
