"""Points that lie on the straight line between two others, as interpolated rows do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.stats.nearest import least, squared_norms

ANCHORS = 2  # a point's nearest few, each tried as one end
RIVALS = 24  # the best other ends, which show how straight a line chance gives here
FINEST = 1e-7  # a sine below this is rounding error
_BLOCK = 400_000


@dataclass(frozen=True, eq=False)
class Segments:
    """For each point, the segment that explains it best."""

    near: np.ndarray  # the places of its two ends
    far: np.ndarray
    along: np.ndarray  # 0 at the near end, 1 at the far one
    sine: np.ndarray  # of the bend at the point; 1 where nothing lies beyond it
    surprise: np.ndarray  # minus the log of the chance of so straight a line, given its rivals


def segments(points: np.ndarray, ends: np.ndarray) -> Segments:
    """Both are float64, and `ends` needs more than RIVALS rows. An end that equals the point is passed over."""
    step = max(_BLOCK // len(ends), 16)
    rough = np.pad(ends, ((0, -len(ends) % 8 + 8 * max(RIVALS - len(ends) // 8, 0)), (0, 0))).astype(np.float32)
    parts = [_best(points[start : start + step], ends, rough) for start in range(0, len(points), step)]
    return Segments(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _best(points: np.ndarray, ends: np.ndarray, rough: np.ndarray) -> list[np.ndarray]:
    every = np.arange(len(points))
    squares = np.full((len(points), len(rough)), np.inf, np.float32)
    squares[:, : len(ends)] = (-2 * points) @ ends.T + squared_norms(ends) + squared_norms(points)[:, None]
    unusable = (squares < 1e-9) | np.isinf(squares)
    squares[unusable] = np.inf
    reach, tried = 1 / np.sqrt(squares), []
    for _ in range(ANCHORS):
        near = squares.argmin(axis=1)
        squares[every, near] = np.inf
        back = _unit(ends[near] - points)
        cosine = back.astype(np.float32) @ rough.T
        cosine -= (back * points).sum(axis=1, dtype=np.float32)[:, None]
        cosine *= reach
        rivals = np.minimum(least(cosine, RIVALS), len(ends) - 1)
        onward = _unit(ends[rivals] - points[:, None])
        cosines = np.einsum("prc,pc->pr", onward, back)
        sines = np.sqrt(squared_norms(onward - cosines[:, :, None] * back[:, None]))
        sines = np.where(cosines < 0, sines.clip(FINEST, 1), 1)
        far = rivals[every, sines.argmin(axis=1)]
        lengths = [np.sqrt(squared_norms(ends[end] - points)) for end in (near, far)]
        along = lengths[0] / np.maximum(lengths[0] + lengths[1], FINEST)
        tried.append((near, far, along, sines.min(axis=1), _surprise(np.sort(sines, axis=1), ends.shape[1])))
    best = np.argmax([each[-1] for each in tried], axis=0)
    return [np.array(column)[best, every] for column in zip(*tried, strict=True)]


def _surprise(sines: np.ndarray, columns: int) -> np.ndarray:
    """By chance, the count of lines within an angle grows as a power of it, which the worse rivals reveal."""
    logs, first = np.log(sines), RIVALS // 4
    power = np.log(RIVALS / first) / np.maximum(logs[:, -1] - logs[:, first - 1], 0.1)
    return power.clip(1, max(columns - 1, 1)) * (logs[:, -1] - logs[:, 0]) - np.log(RIVALS)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.sqrt(squared_norms(vectors)), np.finfo(vectors.dtype).tiny)[..., None]
