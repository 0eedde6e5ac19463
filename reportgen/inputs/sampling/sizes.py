"""How much each row adds to its split's error, so that a sample cannot miss a wild prediction, weight or cost."""

from __future__ import annotations

import numpy as np

from reportgen.inputs.answers import usable
from reportgen.inputs.sampling.bundles import Batch


def sizes_in(batch: Batch) -> np.ndarray:
    """The product of whichever the run has: weight, largest cost and largest squared error. 0 where one is unknown."""
    errors = [(each - actual) ** 2 for actual in _numbers(batch, "actual") for each in _numbers(batch, "predicted")]
    sizes = np.ones(batch.rows)
    for factor in filter(None, (_numbers(batch, "weight"), _numbers(batch, "cost"), errors)):
        sizes *= np.fmax.reduce(factor)
    return np.fmax(sizes, 0)


def _numbers(batch: Batch, purpose: str) -> list[np.ndarray]:
    return [usable(table.numbers_among_words(name).astype(float)) for table, name in batch.columns[purpose]]
