"""Searches for the slices of rows where a model lost more against its baseline than it did elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.binning import ABSENT, OTHER, WIDTH, Bins, level_sums
from reportgen.stats.intervals import critical_z
from reportgen.stats.sweep import ratio
from reportgen.study.sample import FeatureSample
from reportgen.tasks.scored import Scored
from reportgen.wording import quote

MOST_SLICES, MOST_TESTED = 5, 30
# The smallest rise that matters: in an error rate, and as a share of any other mean loss.
LEAST_ERROR_RATE_RISE, LEAST_RELATIVE_RISE = 0.02, 0.1
# The clearest slice is named without proof if its error grew by this factor and it would be proven on its own.
STRIKING_RISE = 1.75


@dataclass(frozen=True)
class WorseSlice(Record):
    column: str
    level: str
    rows: int
    baseline_error: float  # the task's mean loss
    error: float
    worsened: int  # rows
    improved: int
    confirmed: bool


@dataclass(frozen=True)
class _Candidate:
    promise: float
    column: int
    level: str
    members: np.ndarray  # per bin, whether the slice holds it


def worse_slices(sample: FeatureSample, split: str, current: Scored, earlier: Scored) -> list[WorseSlice]:
    """At most one slice a column, clearest first. One is confirmed if it stands out among all those considered."""
    names = sample.shared(sample.features + sample.context, split)
    _, sampled, paired = np.intersect1d(sample.splits[split].rows, current.rows, True, return_indices=True)
    if not names or len(paired) < 2 * MIN_NAMED_ROWS:
        return []
    codes = sample.codes(split, names)[:, sampled]
    whole = current, earlier
    current, earlier = current.take(paired), earlier.take(paired)
    rise = current.loss - earlier.loss
    candidates, considered = _screen([sample.bins[name] for name in names], codes, current, rise)
    least = LEAST_ERROR_RATE_RISE if current.task.has_classes else LEAST_RELATIVE_RISE * earlier.mean(earlier.loss)
    found: list[tuple[_Candidate, bool]] = []
    explained = np.zeros(len(current), dtype=bool)
    for candidate in candidates[:MOST_TESTED]:
        inside = candidate.members[codes[candidate.column]]
        # Judged without the slices already found, or every column related to one would be listed too.
        evidence = _evidence(current, rise, inside & ~explained, ~inside & ~explained, least)
        before, now = _errors_in(inside, earlier, current)
        confirmed = evidence >= critical_z(considered / 2)
        if confirmed or (not found and evidence >= critical_z() and now >= STRIKING_RISE * before):
            found.append((candidate, confirmed))
            explained |= inside
    found.sort(key=lambda each: not each[1])
    return [
        _on_all_rows(sample, split, names[candidate.column], candidate, confirmed, *whole)
        for candidate, confirmed in found[:MOST_SLICES]
    ]


def _on_all_rows(
    sample: FeatureSample,
    split: str,
    name: str,
    candidate: _Candidate,
    confirmed: bool,
    current: Scored,
    earlier: Scored,
) -> WorseSlice:
    inside = candidate.members[sample.bins[name].codes(sample.whole_column(split, name))[current.rows]]
    rise = current.loss[inside] - earlier.loss[inside]
    before, now = _errors_in(inside, earlier, current)
    worsened, improved = int((rise > 0).sum()), int((rise < 0).sum())
    return WorseSlice(name, candidate.level, len(rise), before, now, worsened, improved, confirmed)


def _errors_in(inside: np.ndarray, *runs: Scored) -> list[float]:
    return [float(np.average(rows.loss[inside], weights=rows.weight[inside])) for rows in runs]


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
        for level in range(1, len(bins.edges) + 1):
            yield f"is under {bins.edge(level - 1)}", code < level
            yield f"is at least {bins.edge(level - 1)}", (code >= level) & (code < OTHER)


def _evidence(rows: Scored, rise: np.ndarray, inside: np.ndarray, outside: np.ndarray, least: float) -> float:
    """The z that the error rose inside, and by more than outside; 0 unless by at least `least`."""
    if min(inside.sum(), outside.sum()) < MIN_NAMED_ROWS:
        return 0.0
    shares = [rows.weight * part / (rows.weight @ part) for part in (inside, outside)]
    within, elsewhere = (float(share @ rise) for share in shares)
    # Centred on the outside's mean, so that a small slice whose rows happen to agree is not taken for certain.
    moves = [share * (rise - elsewhere) for share in shares]
    evidence = min(
        rows.clusters.spread(shares[0] * rise).z(within),
        rows.clusters.spread(moves[0] - moves[1]).z(within - elsewhere),
    )
    return evidence if min(within, within - elsewhere) >= least else 0.0
