"""Parts of a split for judging a choice on rows that did not make it."""

from __future__ import annotations

import numpy as np

from reportgen.tasks.scored import Scored

PARTS = 5


def random_parts(rows: Scored) -> np.ndarray:
    """Per row, its part. A group stays whole, and the order of the rows plays no part."""
    assert rows.ticket is not None
    tickets = np.full(rows.clusters.count, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(tickets, rows.clusters.codes, rows.ticket)
    return (tickets % np.uint64(PARTS)).astype(np.intp)[rows.clusters.codes]
