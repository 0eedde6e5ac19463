"""Searches for the slices of rows where a model lost more against its baseline than it did elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.comparing.pairing import Pair
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.binning import ABSENT, OTHER, WIDTH, Bins, level_sums, plain
from reportgen.stats.intervals import critical_z
from reportgen.stats.sweep import ratio
from reportgen.study.sample import FeatureSample
from reportgen.tasks.scored import Scored
from reportgen.wording import quote

MOST_SLICES, MOST_TESTED = 5, 30
LEAST_ERROR_RATE_RISE, LEAST_RELATIVE_RISE = 0.02, 0.1


@dataclass(frozen=True)
class WorseSlice:
    column: str
    level: str
    rows: int
    baseline_error: float  # the share of rows wrong, or the mean absolute error
    error: float


@dataclass(frozen=True)
class _Candidate:
    promise: float
    column: int
    level: str
    members: np.ndarray  # per bin, whether the slice holds it


def worse_slices(sample: FeatureSample, split: str, pair: Pair) -> list[WorseSlice]:
    """At most one slice a column, clearest first. The evidence is corrected for every slice considered."""
    names = sample.shared(sample.features + sample.context, split)
    _, sampled, paired = np.intersect1d(sample.splits[split].rows, pair.current.rows, True, return_indices=True)
    if not names or len(paired) < 2 * MIN_NAMED_ROWS:
        return []
    codes = sample.codes(split, names)[:, sampled]
    current, earlier = pair.current.take(paired), pair.earlier.take(paired)
    rise = current.loss - earlier.loss
    candidates, considered = _screen([sample.bins[name] for name in names], codes, current, rise)
    least = LEAST_RELATIVE_RISE * earlier.mean(earlier.loss) if current.task == "regression" else LEAST_ERROR_RATE_RISE
    found: list[WorseSlice] = []
    explained = np.zeros(len(current), dtype=bool)
    for candidate in candidates[:MOST_TESTED]:
        inside = candidate.members[codes[candidate.column]]
        # Judged without the slices already found, or every column related to one would be listed too.
        if _stands_out(current, rise, inside & ~explained, ~inside & ~explained, least, considered):
            errors = [float(np.average(rows.loss[inside], weights=rows.weight[inside])) for rows in (earlier, current)]
            found.append(WorseSlice(names[candidate.column], candidate.level, int(inside.sum()), *errors))
            explained |= inside
    return found[:MOST_SLICES]


def _screen(bins: list[Bins], codes: np.ndarray, rows: Scored, rise: np.ndarray) -> tuple[list[_Candidate], int]:
    """Each column's most promising slice, best first, and how many slices were considered."""
    counts, weights = level_sums(codes), level_sums(codes, rows.weight)
    excess = level_sums(codes, rows.weight * (rise - rows.mean(rise)))
    candidates, considered = [], 0
    for column, column_bins in enumerate(bins):
        levels, members = zip(*_slices_of(column_bins), strict=True)
        size, weight, more = (np.array(members) @ sums[column] for sums in (counts, weights, excess))
        large = (size >= MIN_NAMED_ROWS) & (size <= len(rows) - MIN_NAMED_ROWS)
        promise = large * ratio(more, np.sqrt(np.abs(weight * (rows.total - weight))))
        considered += int(large.sum())
        if promise[best := int(promise.argmax())] > 0:
            candidates.append(_Candidate(float(promise[best]), column, levels[best], members[best]))
    return sorted(candidates, key=lambda candidate: -candidate.promise), considered


def _slices_of(bins: Bins) -> Iterator[tuple[str, np.ndarray]]:
    """Every level and, for numbers, everything below and everything from each edge."""
    code = np.arange(WIDTH)
    yield "is missing", code == ABSENT
    for level, name in enumerate(bins.names):
        yield f"is {quote(name)}", code == level
    if bins.edges is not None:
        for level in range(len(bins.edges) + 1):
            if bins.names or 0 < level < len(bins.edges):
                yield f"is {bins.name(level)}", code == level
        for level, edge in enumerate(bins.edges, start=1):
            yield f"is under {plain(edge)}", code < level
            yield f"is at least {plain(edge)}", (code >= level) & (code < OTHER)


def _stands_out(
    rows: Scored, rise: np.ndarray, inside: np.ndarray, outside: np.ndarray, least: float, considered: int
) -> bool:
    """Whether the error rose inside, and by more than outside."""
    if min(inside.sum(), outside.sum()) < MIN_NAMED_ROWS:
        return False
    shares = [rows.weight * part / (rows.weight @ part) for part in (inside, outside)]
    within, elsewhere = (float(share @ rise) for share in shares)
    # Centred on the outside's mean, so that a small slice whose rows happen to agree is not taken for certain.
    moves = [share * (rise - elsewhere) for share in shares]
    evidence = min(
        rows.clusters.spread(shares[0] * rise).z(within),
        rows.clusters.spread(moves[0] - moves[1]).z(within - elsewhere),
    )
    return min(within, within - elsewhere) >= least and evidence >= critical_z(considered / 2)
