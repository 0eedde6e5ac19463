"""How the held-out score moves along the time column: by period, and where it falls most clearly."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.trust.drops import (
    SIGN_Z,
    Drop,
    drop_on,
    holds_at_equal_mix,
    spread_about_trend,
    watched_metrics,
)
from reportgen.core.blocks import Estimate
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.association import midranks
from reportgen.stats.binning import quantile_codes
from reportgen.stats.intervals import critical_z
from reportgen.study import Study
from reportgen.study.joining import joined
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored

MOST_ROWS, MOST_PERIODS, ROWS_PER_PERIOD = 30_000, 6, 100
FEWEST_ROWS, FEWEST_OF_A_CLASS = 30, 5  # on either side of a comparison
# The shares of the rows, in time order, where the earlier side ends and the later begins. Outer thirds see a gradual
# decay best, and the others a break.
CUTS = ((1 / 3, 2 / 3), *((share, share) for share in (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95)))
# The cuts overlap, as do the metrics, and only a fall counts: together they err about as often as four tests.
PROOF_Z = critical_z(4)
LATEST = 0.15  # the share of the rows that must still be worse, or the fall was a passing dip


@dataclass(frozen=True, eq=False)
class Dated:
    """The held-out rows that have a time, in time order."""

    rows: Scored
    time: np.ndarray
    split: np.ndarray  # per row, its split's name

    def sides(self, cut: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the earlier and the later rows. Rows of one moment stay together."""
        end, start = (self.time[int(share * len(self.time))] for share in cut)
        earlier = self.time < end if end > self.time[0] else self.time == end
        return earlier, (self.time >= start) & ~earlier


@dataclass(frozen=True)
class Decay:
    drop: Drop
    proven: bool
    earlier_share: float
    later_share: float
    since: float  # about when the later rows begin
    within_splits: bool  # False where it may be no more than the step from validation to test

    @property
    def is_sign(self) -> bool:
        return self.drop.exceeds(PROOF_Z - 1)


def dated_rows(study: Study) -> Dated | None:
    parts, times, names = [], [], []
    for name in study.held_out:
        if (time := study.run.splits[name].time) is not None:
            rows = study.scored[name].sample(MOST_ROWS)
            parts.append(rows.take(~np.isnan(time[rows.rows])))
            times.append(time[parts[-1].rows])
            names.append(np.full(len(parts[-1]), name))
    if sum(map(len, parts)) < 2 * FEWEST_ROWS:
        return None
    order = np.argsort(np.concatenate(times), kind="stable")
    return Dated(joined(parts).take(order), np.concatenate(times)[order], np.concatenate(names)[order])


def find_decay(study: Study, dated: Dated) -> Decay | None:
    """The first fall that is proven, else the first sign of one, else the fair metric's nearest approach to one."""
    cuts = [sides for sides in map(dated.sides, CUTS) if all(_can_be_scored(dated.rows, side) for side in sides)]
    found = []
    for metric in watched_metrics(study) if cuts else ():
        if decay := _decay_in(study, dated, metric, cuts):
            if decay.proven:
                return decay
            found.append(decay)
    return next((decay for decay in found if decay.is_sign), found[0] if found else None)


def _can_be_scored(rows: Scored, side: np.ndarray) -> bool:
    if rows.task.has_positive_class and np.bincount(rows.label[side], minlength=2).min() < FEWEST_OF_A_CLASS:
        return False
    return bool(side.sum() >= FEWEST_ROWS)


def _decay_in(study: Study, dated: Dated, metric: Metric, cuts: list[tuple[np.ndarray, np.ndarray]]) -> Decay | None:
    rows = dated.rows
    if (influence := metric.influence(rows)) is None:
        return None
    # Each row's influence ranks the cuts cheaply; the metric itself is then worked out at the best of them.
    gain = metric.sign * influence
    clearest = max(cuts, key=lambda sides: _fall_z(gain, rows.weight, *sides))
    pooled_z = _fall_z(gain, rows.weight, *clearest)
    earlier, later = clearest if pooled_z > SIGN_Z else cuts[0]
    before, after = rows.take(earlier), rows.take(later)
    if (drop := drop_on(study, metric, before, after)) is None:
        return None
    if not drop.is_plain:
        pooled_z /= _widening(rows, gain, earlier, later)
    # A short side that happens to hold no large error looks too certain by its own spread, but not by that of all rows.
    drop = replace(drop, z=min(drop.z, max(pooled_z, 0.0)))
    if drop.exceeds(SIGN_Z) and not holds_at_equal_mix(study, metric, before, after, min(drop.z, PROOF_Z)):
        return None
    proven = drop.exceeds(PROOF_Z) and _lasts(dated, drop, later)
    start = int(later.argmax())
    since = float(dated.time[start - MIN_NAMED_ROWS : start + MIN_NAMED_ROWS].mean())  # no single row's time
    within = proven and _falls_within_splits(dated, gain, cuts)
    return Decay(drop, proven, float(earlier.mean()), float(later.mean()), since, within)


def _fall_z(gain: np.ndarray, weight: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> float:
    return _slope_z(gain, earlier / (weight @ earlier) - later / (weight @ later))


def _widening(rows: Scored, gain: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> float:
    """How much streaks widen a standard error, once the fall itself is taken out."""
    if rows.moment is None:
        return 1.0
    spread, rest = spread_about_trend(rows, gain, earlier, later)
    return spread.error / float(np.linalg.norm(rest)) if rest.any() else 1.0


def _slope_z(gain: np.ndarray, contrast: np.ndarray) -> float:
    spread = float(np.linalg.norm(contrast) * gain.std())
    return float(contrast @ gain) / spread if spread else 0.0


def _lasts(dated: Dated, drop: Drop, later: np.ndarray) -> bool:
    latest = dated.rows.take(later & dated.sides((1 - LATEST, 1 - LATEST))[1])
    assert drop.before.value is not None
    recovered = drop.metric.sign * (drop.before.value - drop.metric.point(latest)) < drop.size / 4
    return not recovered


def _falls_within_splits(dated: Dated, gain: np.ndarray, cuts: list[tuple[np.ndarray, np.ndarray]]) -> bool:
    split = np.unique(dated.split, return_inverse=True)[1]
    if not split.any():
        return True

    def fall_z(lateness: np.ndarray) -> float:
        split_means = np.bincount(split, lateness) / np.bincount(split)
        return _slope_z(gain, split_means[split] - lateness)

    at_a_break = max(fall_z(later.astype(float)) for _, later in cuts)
    return fall_z(midranks(dated.time)) > SIGN_Z or at_a_break > PROOF_Z - 1


def scores_by_period(dated: Dated, metric: Metric) -> Mapping[str, list[tuple[float, Estimate]]]:
    """Per split, each period's mean time and score."""
    periods = {}
    for name in dict.fromkeys(dated.split.tolist()):
        own = np.flatnonzero(dated.split == name)
        period = quantile_codes(dated.time[own], min(MOST_PERIODS, len(own) // ROWS_PER_PERIOD))
        members = [own[period == code] for code in np.flatnonzero(np.bincount(period) >= ROWS_PER_PERIOD // 2)]
        scores = [(float(dated.time[rows].mean()), metric.estimate(dated.rows.take(rows))) for rows in members]
        periods[name] = [(moment, score) for moment, score in scores if score.low is not None]
    return periods
