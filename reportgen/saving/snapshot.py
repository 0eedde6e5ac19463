"""A run's parts as they were when it was analysed, out of reach of whatever the caller does to them later."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.core.run import Run
from reportgen.core.table_files import FORMATS, format_suffix, is_compressed, stem
from reportgen.inputs.layout.parts import Part, Parts
from reportgen.inputs.records.side_tables import Kind, kind_of_name
from reportgen.inputs.sampling.stored import to_store
from reportgen.inputs.tables import sources
from reportgen.inputs.tables.drawn import Drawn
from reportgen.saving.files import Content, Frame

Snapshot = Mapping[str, Content]  # by the name of its file


def take_snapshot(parts: Parts, run: Run) -> Snapshot:
    """`parts` are those that were analysed, so past the row limit they are the sample."""
    files = dict(_example_part(*key, part, run, parts.assumptions) for key, part in parts.found.items())
    files |= dict(_side_part(kind, part, run) for kind, found in parts.side.items() for part in found)
    if (curve := run.learning_curve) and run.refits:
        scores = {f"train_{curve.metric}": curve.train_scores, f"val_{curve.metric}": curve.val_scores}
        files["learning_curve.parquet"] = _frame({"train_size": curve.sizes} | scores, run)
    return files


def _example_part(split: str | None, kind: str, part: Part, run: Run, account: Sequence[str]) -> tuple[str, Content]:
    name = (split or "predictions") if kind == "table" else f"{split}_{kind}" if split else kind
    value = part.value
    if isinstance(value, Drawn):
        return f"{name}.parquet", to_store(value, account)
    if kind in ("classes", "feature_names") and (part.names or not isinstance(value, Path)):
        return f"{name}.txt", "".join(" ".join(str(each).splitlines()) + "\n" for each in part.names or value)
    if kind in ("classes", "feature_names"):
        return f"{name}.txt" + value.suffix * is_compressed(value), value.read_bytes()
    if isinstance(value, Path) and (value.is_dir() or format_suffix(value) == ".json"):
        # A folder is many files, and the name of a JSON file does not settle what it holds.
        columns = sources.from_path(value, part.name, run.settings)
        return f"{name}.parquet", pa.table(columns.cells, names=columns.names)
    if isinstance(value, Path):
        return name + (value.suffix if part.is_array else _suffix(value)), value.read_bytes()
    if hasattr(value, "tocsr"):
        own = run.splits[split].sparse if split and split in run.splits else None
        return f"{name}.npz", value.tocsr(copy=True) if own is None else own
    if part.is_array and kind != "coefficients":  # those may be a Series, named by its index
        return f"{name}.npy", np.array(value)
    return f"{name}.parquet", _frame(value, run)


def _side_part(kind: Kind, part: Part, run: Run) -> tuple[str, Content]:
    """Under its own name where that says what it is, since one log can be several files."""
    given, value = Path(Path(part.name).name), part.value
    name = stem(given) if kind_of_name(given) == kind else kind
    if isinstance(value, Path) and value.is_dir():
        columns = sources.from_path(value, part.name, run.settings)
        return f"{name}.parquet", pa.table(columns.cells, names=columns.names)
    if isinstance(value, Path):
        return name + _suffix(value), value.read_bytes()
    if kind == "history" and not hasattr(type(value), "columns"):
        return f"{name}.json", json.dumps(getattr(value, "history", value), default=_plain, skipkeys=True)
    if kind == "search" and isinstance(value, Mapping | pd.DataFrame):
        # As text, since parameters can be any object.
        return f"{name}.csv", pd.DataFrame(value).to_csv(index=False, lineterminator="\n")
    return f"{name}.parquet", _frame(value, run)


def _suffix(path: Path) -> str:
    """A table of any other suffix was read as delimited text."""
    known = format_suffix(path)
    return (known if known in FORMATS else ".csv") + path.suffix * is_compressed(path)


def _plain(value: Any) -> Any:
    if isinstance(value, pd.Series):
        return {str(row): each for row, each in value.items()}
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _frame(frame: Any, run: Run) -> Frame:
    if isinstance(frame, pd.DataFrame):
        columns = [(name, values.array) for name, values in frame.items()]
        return _copied(columns, frame.index.copy(deep=True), run)
    table = sources.from_frame(frame, "The table")
    columns = [(name, _from_arrow(cells)) for name, cells in zip(table.names, table.cells, strict=True)]
    return _copied(columns, None, run)


def _from_arrow(cells: pa.ChunkedArray) -> Any:
    """Arrow's numbers may be a view of the caller's NumPy array; its text never is."""
    if (pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)) and not cells.null_count:
        return pd.arrays.NumpyExtensionArray(cells.to_numpy())
    is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
    return pd.arrays.ArrowExtensionArray(cells if is_text or not len(cells) else pa.concat_arrays(cells.chunks))


def _copied(columns: list[tuple[Any, Any]], index: pd.Index | None, run: Run) -> Frame:
    """Features are most of a run's memory, so the run's own copy stands in for each one that it holds."""
    kept, types = [], []
    for name, values in columns:
        own = _held_by(run, str(name), np.asarray(values)) if type(values) is pd.arrays.NumpyExtensionArray else None
        kept.append(values.copy() if own is None else own)
        types.append(None if own is None else np.asarray(values).dtype)
    return Frame([name for name, _ in columns], kept, types, index)


def _held_by(run: Run, name: str, values: np.ndarray) -> np.ndarray | None:
    for split in run.splits.values():
        column = split.feature_columns.get(name)
        if column is None or column.dtype.kind != "f" or values.dtype.kind not in "iuf" or len(column) != len(values):
            continue
        own = column.to_numpy()
        with np.errstate(invalid="ignore"):
            is_equal = np.array_equal(own.astype(values.dtype, copy=False), values, equal_nan=True)
        if is_equal and not np.may_share_memory(own, values):
            return own
    return None
