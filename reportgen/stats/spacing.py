"""Whether a row's nearest neighbours stand clear of the next ones, judged by the spacing of those."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

# Gaps, in usual gaps, that a quarter, one in fifty, and hardly any of independent rows reach.
APART, CLEAR, STARK = 1.5, 4.0, 10.0
MOST_TWINS = 10
LAST_RANK = 17  # the very last are unreliable where the neighbours were chosen by another measure


@dataclass(frozen=True, eq=False)
class Gaps:
    """Each row's widest gap between one neighbour and the next."""

    before: np.ndarray  # how many neighbours come before it
    width: np.ndarray  # in usual gaps


def widest_gaps(closeness: np.ndarray) -> Gaps:
    """`closeness` is rows × neighbours, falling along each row, on a logarithmic scale.

    Among independent points in any dimension, the gap after the k-th neighbour is exponential with a mean that
    falls as 1/k. So the later gaps say how wide the first should be.
    """
    every, gaps = np.arange(len(closeness)), closeness[:, :MOST_TWINS] - closeness[:, 1 : MOST_TWINS + 1]
    before = gaps.argmax(axis=1) + 1
    harmonic = np.append(0, np.cumsum(1 / np.arange(1, LAST_RANK + 1)))
    usual = (closeness[every, before] - closeness[:, LAST_RANK]) / (harmonic[LAST_RANK] - harmonic[before])
    # A row whose later neighbours happen to tie would make any gap look wide.
    return Gaps(before, gaps[every, before - 1] / np.maximum(usual, max(np.median(usual), 1e-3)))


def closeness_of(distance: np.ndarray) -> np.ndarray:
    """Distances far below the table's own spacing, down to none, are all alike."""
    return -np.log(distance + 0.02 * np.median(distance[:, -1]) + 1e-9)


def linked(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A code for each of `count` points, shared by all that a chain of links joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    return connected_components(coo_array((np.ones(len(first)), (first, second)), (count, count)), directed=False)[1]
