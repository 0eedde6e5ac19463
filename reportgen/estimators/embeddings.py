"""Embeddings, whose coordinates mean nothing one by one: as a model's input, or passed beside it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

NETWORK_WIDTHS = (384, 512, 768, 1024, 1280, 1536, 2048, 3072, 4096)  # what common encoders put out
NARROWEST_UNIT, UNIT_TOLERANCE = 32, 0.01  # any other width counts only if every row has length 1
EXAMINED_ROWS = 200
KEYS = ("embedding", "embeddings")


def set_apart(splits: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The splits without the embeddings among their other columns, and those as parts of a run."""
    rest, parts = dict(splits), {}
    for name, given in splits.items():
        others = given[2] if isinstance(given, tuple) and len(given) == 3 else None
        if isinstance(others, Mapping) and (key := next((key for key in KEYS if key in others), None)):
            values = others[key]
            parts[f"{name}_embeddings"] = np.asarray(list(values) if getattr(values, "ndim", 1) == 1 else values)
            rest[name] = (*given[:2], {column: each for column, each in others.items() if column != key})
    return rest, parts


def is_embedding(X: Any) -> bool:
    """Strict, because a table that is taken for one loses the checks on its columns."""
    if not isinstance(X, np.ndarray) or X.ndim != 2 or X.dtype.kind != "f" or X.shape[1] < NARROWEST_UNIT:
        return False
    rows = np.asarray(X[:: max(len(X) // EXAMINED_ROWS, 1)], float)
    # Counts, flags, pixels and word weights repeat their values; a network's outputs hardly do.
    if not np.isfinite(rows).all() or np.median([len(np.unique(row)) for row in rows]) < X.shape[1] / 3:
        return False
    return X.shape[1] in NETWORK_WIDTHS or bool(np.allclose(np.linalg.norm(rows, axis=1), 1, atol=UNIT_TOLERANCE))
