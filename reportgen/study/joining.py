"""The scored rows of several splits as one set."""

from __future__ import annotations

from dataclasses import fields, replace

import numpy as np

from reportgen.tasks.scored import Scored


def joined(parts: list[Scored]) -> Scored:
    """With what all of them have."""
    arrays = {}
    for name in (field.name for field in fields(Scored)):
        pieces = [getattr(part, name) for part in parts]
        if isinstance(pieces[0], np.ndarray):
            arrays[name] = None if any(piece is None for piece in pieces) else np.concatenate(pieces)
    return replace(parts[0], **arrays)  # type: ignore[arg-type]
