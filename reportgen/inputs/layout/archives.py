"""Several arrays in one .npz, as `numpy.savez` writes them and Hugging Face's `Trainer.predict` names them."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs import names
from reportgen.inputs.layout.file_names import NAME_LISTS, key_of
from reportgen.inputs.tables.documents import read_json
from reportgen.inputs.tables.numpy_files import as_column, load_array, shapes_in
from reportgen.inputs.tables.table import Table, read_table
from reportgen.wording import quote

MODEL_CONFIG = "config.json"


def holds_examples(path: Path, settings: Settings) -> bool:
    """Whether the file holds both labels and predictions."""
    if path.suffix.lower() != ".npz":
        return False
    try:
        shapes = shapes_in(path, path.name)
    except InputError:
        return False  # if it is a part of the run it is read again, and then reports its fault
    outputs = (*names.PREDICTION, *names.SCORE, names.PROBABILITY)
    predicted = any(name in (settings.prediction, settings.score) or names.matches(name, outputs) for name in shapes)
    return predicted and bool(_labels_among(shapes, settings))


def read_archive(path: Path, name: str, settings: Settings) -> Table:
    """A column for each array with a value, or a row of values, per label."""
    shapes = shapes_in(path, name)
    labels = _labels_among(shapes, settings)[0]
    rows = shapes[labels][0]
    columns = {}
    for member, shape in shapes.items():
        if not shape or names.normal(member) in NAME_LISTS:
            continue
        if shape[0] == rows and len(shape) <= 2:
            values = load_array(path, name, member)
            columns["logits" if _are_logits(member, values, shapes) else member] = as_column(values, name)
        elif key_of(member, is_array=True):
            raise InputError(
                f"{name}: {quote(member)} has the shape {shape}, but {quote(labels)} has {shapes[labels]}. "
                "Save one split to a file, with one value, or one row of values, per example."
            )
    return read_table(pa.table(columns), name, settings)


def class_names(path: Path) -> tuple[Path, list[str]] | None:
    """From the archive itself, or else from the Hugging Face model's configuration beside it; and that file."""
    for member, shape in shapes_in(path, path.name).items():
        if NAME_LISTS.get(names.normal(member)) == "classes" and len(shape) == 1:
            return path, load_array(path, path.name, member).astype(str).tolist()
    config = path.with_name(MODEL_CONFIG)
    try:
        labels = read_json(config, MODEL_CONFIG)["id2label"]
        classes = [str(labels[str(code)]) for code in range(len(labels))]
    except (InputError, KeyError, TypeError):
        return None  # there is none, or it belongs to another tool
    unnamed = all(label == f"LABEL_{code}" for code, label in enumerate(classes))
    return None if unnamed or len(classes) < 2 else (config, classes)


def _labels_among(shapes: dict[str, tuple[int, ...]], settings: Settings) -> list[str]:
    arrays = [member for member, shape in shapes.items() if shape]
    return [member for member in arrays if member == settings.label or names.matches(member, names.LABEL)]


def _are_logits(member: str, values: np.ndarray, shapes: dict[str, tuple[int, ...]]) -> bool:
    """The Trainer calls a classifier's logits `predictions`."""
    if member != "predictions" or "label_ids" not in shapes or "logits" in shapes:
        return False
    per_class = values.ndim == 2 and values.shape[1] > 1 and values.dtype.kind == "f"
    return per_class and bool(((values < 0) | (values > 1)).any())
