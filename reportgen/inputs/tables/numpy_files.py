"""NumPy's .npy and .npz files. Pickles in them are never opened."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from reportgen.core.errors import InputError
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.streams import check_archive, reading


def shapes_in(path: Path, name: str) -> dict[str, tuple[int, ...]]:
    """Of the arrays in an .npz, from their headers alone."""
    shapes = {}
    with reading(name, "utf-8"), zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as file:
                shapes[member.removesuffix(".npy")] = _shape(file)
    return shapes


def load_array(path: Path, name: str, member: str | None = None) -> np.ndarray:
    """`member` may be left out for an .npz of one array."""
    with reading(name, "utf-8"):
        try:
            if path.suffix.lower() == ".npz":
                return _load_member(path, name, member)
            with path.open("rb") as file:
                _check_shape(_shape(file), name)
            return np.load(path, allow_pickle=False)
        except ValueError as error:
            if isinstance(error, InputError) or not ("pickle" in str(error) or "magic string" in str(error)):
                raise
            raise InputError(
                f"{name} is not a plain array, and pickled objects are never opened because they can run code. "
                "Save numbers or fixed-width text: numpy.save(path, values.astype(float)), or astype(str)."
            ) from error


def as_column(values: np.ndarray, name: str) -> pa.Array:
    """A list in each cell, where the array has several values in a row."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False).reshape(len(values), -1)
    if values.shape[1] == 1:
        return pa.array(values.ravel())
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {values.dtype} values, not numbers. Save it with astype(float).")
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])


def _load_member(path: Path, name: str, member: str | None) -> np.ndarray:
    shapes = shapes_in(path, name)
    if member is None and len(shapes) != 1:
        raise InputError(f"{name} holds {len(shapes)} arrays. Save the one you mean as .npy.")
    member = member or next(iter(shapes))
    _check_shape(shapes[member], name)
    check_archive(path, name)
    with np.load(path, allow_pickle=False) as archive:
        return archive[member]


def _shape(file: IO[bytes]) -> tuple[int, ...]:
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)[0]
    return np.lib.format.read_array_header_2_0(file)[0]


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    limits.check("rows", shape[0] if shape else 0, name)
