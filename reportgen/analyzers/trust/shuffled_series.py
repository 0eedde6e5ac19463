"""A series that was split at random, though no column has the role of its time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.overlap import Overlap
from reportgen.core.record import Record, inline
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.study.clock import FEWEST_MOMENTS, Clock
from reportgen.study.closure import Closure
from reportgen.study.label_numbers import label_numbers
from reportgen.study.leak_cost import CostEvidence, is_grave, refit_cost
from reportgen.study.neighbours import neighbours
from reportgen.wording import listing, percent, quote, split_name

LEAST_SHARE = 0.2  # of the held-out rows; less is a ragged boundary, not a shuffle
MEMORY, MEMORY_Z = 0.15, 3.3  # the correlation of one moment's mean label with the next one's
# A date that is not the row's time, such as a year of manufacture, has a trend and no memory beyond it.
TREND_PIECES = 6
EVEN = 0.4  # of the spread that chance gives to counts; three in four of those stay within 1.15 of it
GAPS = 2  # a count of days may skip weekends and holidays, and so span up to this many times its values
BUNCHED = 0.2  # of its range: how far a time's quantiles may lie from even steps
STRANGERS = 1.2  # the ratio of those distances, which a random split leaves within 5% of 1
MOST_CLASSES = 3


@dataclass(frozen=True)
class ShuffleEvidence(Record):
    split: str
    rows: int
    share: float
    cost: CostEvidence | None = inline()


def shuffle_finding(study: Study, clock: Clock, earlier: list[Overlap]) -> Finding | None:
    """None unless the labels run on in time, and the rows are plainly one series or predicting forwards costs."""
    overlap = max(earlier, key=lambda each: each.share, default=None)
    if overlap is None or overlap.share < LEAST_SHARE:
        return None
    series = _mean_labels(study, clock)
    remembers = any(_has_memory(means, TREND_PIECES) for means in series)
    if not remembers and not any(_has_memory(means, 0) for means in series):
        return None
    is_date = clock.is_calendar or clock.columns[0] in study.run.date_columns
    if not (_is_own_time(clock) or (remembers and (is_date or _is_spread_evenly(clock)))) or _are_strangers(study):
        return None
    closure = Closure(times=clock.times)
    cost = refit_cost(study, closure)
    is_plain = remembers and clock.is_calendar and (cost is None or _rows_a_moment(clock).median() == 1)
    if not is_plain and not (cost and cost.inflated):
        return None
    evidence = ShuffleEvidence(overlap.split, overlap.rows, overlap.share, cost.evidence if cost else None)
    parts = listing([quote(name) for name in clock.columns], len(clock.columns))
    return Finding(
        "time-overlap",
        "critical" if cost and is_grave(study, cost.hidden) and remembers and is_date else "warning",
        f"The rows form a series by {parts}, yet {percent(overlap.share)} "
        f"of {split_name(overlap.split)} rows are earlier than rows in {overlap.where}, so the model learned from "
        f"their future{cost.clause if cost else ''}.",
        "Train on the earliest rows and hold out the latest (TimeSeriesSplit). If the model will only fill gaps in "
        "this period, pass --ignore time-overlap.",
        clock.columns,
        evidence,
        effect="inflates",
        closure=closure,
    )


def _rows_a_moment(clock: Clock) -> pd.Series:
    return pd.Series(np.concatenate(list(clock.times.values()))).value_counts()


def _is_own_time(clock: Clock) -> bool:
    """By its name, or by having as many rows at each moment as a series has, and no chance draw would."""
    if clock.is_calendar or clock.is_stamp:
        return True
    counts = _rows_a_moment(clock)
    usual = float(np.median(counts))
    counts_up = not (counts.index % 1).any() and np.ptp(counts.index) <= GAPS * len(counts)
    return (usual > 1 or counts_up) and bool(np.quantile(np.abs(counts - usual), 0.75) <= EVEN * np.sqrt(usual))


def _is_spread_evenly(clock: Clock) -> bool:
    """Rows keep coming as time runs on, where durations bunch up."""
    shares = np.linspace(0.05, 0.95, 19)
    cuts = np.nanquantile(np.concatenate(list(clock.times.values())), shares)
    return bool(np.abs(cuts - np.linspace(cuts[0], cuts[-1], len(cuts))).max() < BUNCHED * np.ptp(cuts))


def _are_strangers(study: Study) -> bool:
    """Whether the held-out rows lie further from the training rows than those do from each other.

    Then whole series were held out, such as other states or patients, and no row has its own future in training.
    """
    held, trained = (neighbours(study, name) for name in (study.search_split, "train"))
    if held is None or trained is None or held.space.kind != "features":
        return False
    return bool(np.median(held.distance[:, 0]) > STRANGERS * np.median(trained.distance[:, 0]) > 0)


def _mean_labels(study: Study, clock: Clock) -> list[np.ndarray]:
    """For each of a few numbers that stand for the label, its mean at each moment, in time order."""
    sampled = {name: study.sample.labelled(name) for name in clock.times}
    sampled = {name: rows for name, rows in sampled.items() if len(rows.label)}
    if not sampled:
        return []
    time = np.concatenate(
        [clock.times[name][study.sample.splits[name].rows[rows.positions]] for name, rows in sampled.items()]
    )
    label = np.concatenate([rows.label for rows in sampled.values()])
    numbers = label_numbers(study, label)[:MOST_CLASSES]
    return [pd.Series(number.of(label)).groupby(time).mean().to_numpy() for number in numbers]


def _has_memory(means: np.ndarray, pieces: int) -> bool:
    if len(means) < FEWEST_MOMENTS:
        return False
    place = np.linspace(0, 1, len(means))
    trend = np.column_stack([np.ones(len(means)), *(np.maximum(place - knot / pieces, 0) for knot in range(pieces))])
    rest = means - trend @ np.linalg.lstsq(trend, means, rcond=None)[0]
    if rest.std() <= 1e-9 * np.abs(means).max():
        return False
    memory = float(rest[1:] @ rest[:-1] / (rest @ rest))
    return memory > max(MEMORY, MEMORY_Z / np.sqrt(len(means)))
