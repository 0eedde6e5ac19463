"""What a split that was sampled knows about the whole."""

from __future__ import annotations

from typing import Any

import numpy as np

from reportgen.inputs.selection import Selection
from reportgen.inputs.stack import Stack


def sample_fields(selection: Selection, stack: Stack, own_weights: np.ndarray | None) -> dict[str, Any]:
    """By the name of the Split field that they fill; none for a split that has all its rows."""
    for column in stack.fields.values():
        part = column.parts[selection.sheet]
        if part and (draw := part.table.draw) and draw.weights is not None:
            rows = selection.of(column)[1]
            rows = rows if part.table.kept is None else part.table.kept[rows]
            weights = draw.weights[rows]
            if (weights == 1).all():
                break
            return {
                "weight": weights if own_weights is None else weights * own_weights,
                "total_rows": max(round(weights.sum()), selection.count),
                "stands_for": weights,
                "input_rows": None if draw.ranks is None else draw.ranks[rows],
            }
    return {}
