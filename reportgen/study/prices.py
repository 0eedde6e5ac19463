"""What each row would cost to get wrong."""

from __future__ import annotations

import numpy as np

from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.core.run import Split
from reportgen.core.settings import Settings
from reportgen.study.small_groups import parts_few
from reportgen.tasks.scored import Scored


def prices_of(settings: Settings, split: Split) -> np.ndarray | None:
    if settings.cost_columns or not settings.has_costs:
        return split.prices
    return np.broadcast_to(np.array([settings.cost_fp, settings.cost_fn]), (split.rows, 2))


def pooled_prices(rows: Scored) -> np.ndarray:
    """For --redact: each price becomes the mean of ten or more rows of its class that have neighbouring scores.

    Otherwise two thresholds with one positive between them would differ in cost by exactly that row's price.
    """
    assert rows.prices is not None and rows.ticket is not None
    pooled = np.zeros_like(rows.prices, dtype=float)
    scores = np.zeros(len(rows)) if rows.scores is None else rows.scores
    for code, price in enumerate(rows.prices.T):
        pooled[:, code] = price[0] if np.ptp(price) == 0 else rows.mean(price)
        members = np.flatnonzero(rows.label == code)
        if len(members) < MIN_NAMED_ROWS or np.ptp(price) == 0:
            continue
        members = members[np.lexsort((rows.ticket[members], scores[members]))]
        # Errors pool only with errors where there are enough, which keeps the cost in use exact.
        sides = [members[rows.correct[members]], members[~rows.correct[members]]]
        for side in [members] if parts_few([len(side) for side in sides]) else filter(len, sides):
            block = np.arange(len(side)) * (len(side) // MIN_NAMED_ROWS) // len(side)
            weight = rows.weight[side]
            pooled[side, code] = (np.bincount(block, weight * price[side]) / np.bincount(block, weight))[block]
    return pooled
