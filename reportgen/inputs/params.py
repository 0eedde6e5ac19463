"""The model's settings, from params.json or a mapping."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.run import Parameter
from reportgen.inputs.layout.parts import Part
from reportgen.inputs.tables.documents import read_json

# Past these it is data, such as a vocabulary or the weights, rather than settings.
MOST_BYTES, MOST_PARAMS, MOST_LEVELS, LONGEST = 1_000_000, 1000, 10, 500


def read_params(part: Part) -> dict[str, Parameter]:
    """Nested keys are dotted, and a list is its JSON text."""
    given = part.value
    if isinstance(given, Path):
        if given.is_file() and given.stat().st_size > MOST_BYTES:
            raise InputError(f"{part.name} is larger than {MOST_BYTES // 10**6} MB. Keep only the settings in it.")
        given = read_json(given, part.name)
    if not isinstance(given, Mapping):
        raise InputError(f'{part.name} does not name settings. Write it as {{"max_depth": 6}}.')
    params = dict(islice(_flat(given, ()), MOST_PARAMS + 1))
    if len(params) > MOST_PARAMS:
        raise InputError(f"{part.name} has more than {MOST_PARAMS:,} settings. Keep those that matter.")
    return dict(sorted(params.items()))


def _flat(given: Mapping[Any, Any], above: tuple[str, ...]) -> Iterator[tuple[str, Parameter]]:
    for key, value in given.items():
        path = (*above, str(key))
        if isinstance(value, Mapping) and value and len(path) < MOST_LEVELS:
            yield from _flat(value, path)
        else:
            yield ".".join(path)[:LONGEST], _plain(value)


def _plain(value: Any) -> Parameter:
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    is_listed = isinstance(value, list | tuple)
    return (json.dumps(value, ensure_ascii=False, default=str, skipkeys=True) if is_listed else str(value))[:LONGEST]
