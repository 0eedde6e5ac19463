"""A random ticket for each row that depends on what the row holds and not on where it stands.

Samples take the rows with the lowest tickets, so the same rows give the same findings in any order.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np
import pandas as pd

from reportgen.core.run import Split
from reportgen.stats.hashing import ODD, are_distinct, column_bits, float_bits, mixed, sparse_hash


def draw_tickets(split: Split, sealed: bool) -> np.ndarray:
    """The model's outputs only order rows with equal inputs, so that two models' samples of the same rows agree."""
    tickets = np.full(split.rows, ODD)
    if not _fold_until_distinct(tickets, _inputs(split)):
        alike = pd.Series(tickets).duplicated(keep=False).to_numpy()
        outputs = () if sealed else _numbers(split.prediction, split.confidence, split.scores)
        tickets[alike] = _told_apart(tickets[alike], (bits[alike] for bits in outputs))
    return mixed(tickets, tickets >> np.uint64(17))


def _fold_until_distinct(tickets: np.ndarray, columns: Iterator[np.ndarray]) -> bool:
    """In place. Returns whether it could stop early, with all rows told apart."""
    next_check = 4
    for used, bits in zip(count(1), columns):
        mixed(tickets, bits)
        if used == next_check:
            if are_distinct(tickets):
                return True
            next_check *= 2
    return False


def _told_apart(tickets: np.ndarray, outputs: Iterator[np.ndarray]) -> np.ndarray:
    if not len(tickets) or _fold_until_distinct(tickets, outputs):
        return tickets
    # Without a number each, equal rows would enter a sample all together or not at all.
    repeat = pd.Series(tickets).groupby(tickets, sort=False).cumcount().to_numpy().astype(np.uint64)
    return mixed(tickets, repeat * ODD)


def _inputs(split: Split) -> Iterator[np.ndarray]:
    yield from _numbers(split.label, split.time, split.group, split.weight, split.fold)
    for column in (*split.feature_columns.values(), *dict(split.context.items()).values()):
        yield column_bits(column)
    if split.sparse is not None:
        yield from (sparse_hash(split.sparse, half) for half in (0, 1))
    if split.text is not None:  # a missing text is None in pandas 2 and NaN in 3, which hash differently
        yield pd.util.hash_pandas_object(split.text.fillna(""), index=False, categorize=False).to_numpy()


def _numbers(*arrays: np.ndarray | None) -> Iterator[np.ndarray]:
    for array in arrays:
        if array is not None:
            yield from map(float_bits, array.reshape(len(array), -1).T)
