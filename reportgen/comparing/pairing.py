"""Decides whether two runs scored the same rows, and lines those rows up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.comparing.candidate import Asked, Candidate, counted_wrong
from reportgen.core.run import Split
from reportgen.inputs.sampling.shares import largest_size
from reportgen.tasks.scored import Scored
from reportgen.wording import plural

LEAST_SHARED = 0.5  # of the smaller split; with fewer, pairing gives up more rows than it gains in precision
SAMPLING_Z = 3  # two samples of the same rows give totals within so many standard errors
MOST_MISWEIGHED = 0.05  # of a run's squared error


@dataclass(frozen=True)
class Pair:
    """Two models' predictions for the same rows in the same order, with this run's positions, weights and prices."""

    current: Scored
    earlier: Scored
    answered: np.ndarray  # per row, whether both predicted it
    matched_by: str
    only_current: int  # labelled rows that the other run lacks
    only_earlier: int
    failed: int  # rows that only this run failed to predict; they are in the pair, as wrong
    failed_earlier: int  # likewise, but left out instead unless this run has such rows too
    reweighted: bool


class Unpaired(Exception):
    """The rows are not known to be the same. The message says why."""


def pair_rows(current: Candidate, earlier: Candidate, split: str, earlier_split: str) -> Pair:
    splits = current.study.run.splits[split], earlier.study.run.splits[earlier_split]
    now, before = current.asked(split), earlier.asked(earlier_split)
    place, matched_by = line_up(now, before, *splits)
    shared = np.flatnonzero(place >= 0)
    totals = now.stands_for.sum(), before.stands_for.sum()
    now, before = in_thinnest_sample([now.take(shared), before.take(place[shared])])
    only_current, only_earlier = (rows_beyond(now.stands_for, total) for total in totals)
    failed, failed_earlier = int((before.answered & ~now.answered).sum()), int((now.answered & ~before.answered).sum())
    # The baseline's failures must not excuse a worse model; they only offset this run's own.
    kept = np.flatnonzero(before.answered | now.answered if failed else before.answered)
    now, before = now.take(kept), before.take(kept)
    first, second = counted_wrong(now, before.answered_loss), counted_wrong(before, now.answered_loss)
    reweighted = not np.allclose(first.weight, second.weight)
    group = second.group if first.group is None else first.group
    first = replace(first, group=group)
    second = replace(judged_like(first, second), rows=first.rows)
    both = now.answered & before.answered
    return Pair(first, second, both, matched_by, only_current, only_earlier, failed, failed_earlier, reweighted)


def in_thinnest_sample(runs: Sequence[Asked]) -> list[Asked]:
    """Runs' answers to the same rows. Only the thinnest sample's weights make those rows stand for all the others."""
    most = np.maximum.reduce([each.stands_for for each in runs])
    return [
        each
        if np.array_equal(each.stands_for, most)
        else Asked(each.rows.reweighted(each.given_weight * most), each.answered, most)
        for each in runs
    ]


def rows_beyond(stands_for: np.ndarray, total: float) -> int:
    """Of an input's `total` rows, those that the shared ones do not stand for, counted as rows of their sample."""
    others = total - stands_for.sum()
    by_chance = SAMPLING_Z * math.sqrt(max(stands_for @ (stands_for - 1), 0))
    return round(others / stands_for.mean()) if others > by_chance else 0


def judged_like(first: Scored, rows: Scored) -> Scored:
    """With all that the first has of these rows themselves, so that only the answers differ."""
    shared = ("weight", "group", "prices", "ticket", "protected", "moment", "scale", "is_series")
    return replace(rows, **{name: getattr(first, name) for name in shared})


def line_up(now: Asked, before: Asked, split: Split, earlier: Split) -> tuple[np.ndarray, str]:
    """For each row of `now`, its place in `before` or -1, and what they were matched by."""
    counterpart, matched_by = _counterparts(split, earlier)
    place = np.full(earlier.rows + 1, -1)  # the last stands for a row without a counterpart
    place[before.rows.rows] = np.arange(len(before.rows))
    place = place[counterpart[now.rows.rows]]
    shared = np.flatnonzero(place >= 0)
    if split.total_rows or earlier.total_rows:
        stands_for = np.maximum(now.stands_for[shared], before.stands_for[place[shared]])
        if _misweighs_errors(now, shared, stands_for) or _misweighs_errors(before, place[shared], stands_for):
            raise Unpaired("a few huge errors would be lost or overweighted in the rows that their samples share")
    now, before = now.take(shared), before.take(place[shared])
    if not (now.answered & before.answered).any():
        raise Unpaired("no row was scored by both")
    if differing := int(_labels_differ(now.rows, before.rows).sum()):
        raise Unpaired(f"the label differs in {plural(differing, 'row')} matched by {matched_by}")
    return place, matched_by


def _misweighs_errors(run: Asked, shared: np.ndarray, stands_for: np.ndarray) -> bool:
    """Each run's sample keeps its own outsized errors, and the other's has those rows only by chance."""
    if not run.rows.task.has_quantity:
        return False
    sizes = run.given_weight * run.answered_loss**2
    own, paired = sizes * run.stands_for, np.zeros(len(sizes))
    paired[shared] = sizes[shared] * stands_for
    is_outsized = own > largest_size(own.sum(), len(own)) / 2  # rounding its step down can halve a row's part
    return bool(abs((paired - own)[is_outsized].sum()) > MOST_MISWEIGHED * own.sum())


def places_of(ids: pd.Series, among: pd.Series) -> np.ndarray:
    """Where each id first stands among the others; -1 where it is missing or absent."""
    found = pc.index_in(_as_text(ids), value_set=_as_text(among), skip_nulls=True)
    return np.asarray(found.fill_null(-1))


def _as_text(ids: pd.Series) -> pa.Array:
    text = pa.array(ids.astype("string"), pa.large_string())
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text  # as a long file's ids are


def _counterparts(split: Split, earlier: Split) -> tuple[np.ndarray, str]:
    """For each row of the split, its position in the earlier one, or -1."""
    is_sampled = bool(split.total_rows or earlier.total_rows)
    if split.ids is None or earlier.ids is None:
        if split.total_rows == earlier.total_rows and split.input_rows is not None and earlier.input_rows is not None:
            counterpart = pd.Index(earlier.input_rows).get_indexer(split.input_rows)
            if np.mean(counterpart >= 0) >= LEAST_SHARED:
                return counterpart, "position"
        if split.rows != earlier.rows and is_sampled:
            raise Unpaired("their samples hold different rows, as they do unless both runs have ids")
        if split.rows != earlier.rows:
            sizes = f"this run has {plural(split.rows, 'row')} and the baseline {earlier.rows:,}"
            raise Unpaired(f"{sizes}, without ids in both to match them by")
        return np.arange(split.rows), "position"
    if _as_text(split.ids).equals(_as_text(earlier.ids)):
        return np.arange(split.rows), "id"
    counterpart = places_of(split.ids, earlier.ids)
    own = np.flatnonzero(counterpart >= 0)
    found = counterpart[own]
    in_both_inputs = np.maximum(split.rows_behind(own), earlier.rows_behind(found)).sum()
    if in_both_inputs < LEAST_SHARED * min(each.total_rows or each.rows for each in (split, earlier)):
        if is_sampled:
            raise Unpaired("their samples share few ids: they have other rows or groups, or only one is from Spark")
        raise Unpaired(f"the baseline lacks {split.rows - len(found):,} of this run's ids")
    if np.bincount(found).max() > 1 or np.count_nonzero(places_of(earlier.ids, split.ids) >= 0) > len(found):
        raise Unpaired("ids repeat and are not in the same order")
    return counterpart, "id"


def _labels_differ(current: Scored, earlier: Scored) -> np.ndarray:
    if current.task.has_quantity:
        # One run may have saved its labels in single precision or to six decimals.
        return ~np.isclose(current.label, earlier.label, rtol=1e-6, atol=1e-5 * float(current.label.std()))
    return (current.label != earlier.label).reshape(len(current), -1).any(axis=1)
