"""The test of a model against the trivial one, on the same rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.stats.chance import agreement_z, covariance_z, ranks, signed_rank_z
from reportgen.stats.intervals import Z95, critical_z, difference
from reportgen.study.naive import NaiveRule
from reportgen.tasks.classification import has_scores
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored

# With a correlation below this between answers and labels, a lead must be proven as strictly as a finding is.
# Otherwise one random model in forty would pass.
WEAK_CORRELATION = 0.15
PLAIN_GAIN = 0.1  # of the trivial loss; a lead this large may be proven by ranks, where one row swamps the mean
PLAINLY_WORSE = 2.0  # times the trivial loss; it is called worse even where a few rows cause it
MOST_CELLS, FEWEST_TESTED = 500_000, 2_000  # rows × classes, and rows, that the test against chance looks at
# Where those hold fewer of a binary run's rarer class, even a good model may not show, so all are used.
FEWEST_RARE = 30


@dataclass(frozen=True)
class Contest:
    metric: Metric
    model: Estimate
    trivial: float
    z: float  # positive where the model is ahead
    chance_z: float  # against shuffled answers alone
    bar: float  # what `chance_z` must reach
    is_worse: bool
    only_luck: bool  # ahead of the trivial model, but by no more than shuffled answers can be
    rule: NaiveRule | None = None  # the rival, where that is not the trivial model

    @property
    def is_won(self) -> bool:
        return self.z >= Z95 and self.chance_z >= self.bar


def trivial_model(rows: Scored) -> Scored:
    """What the model has to beat."""
    return rows.task.trivial(rows)


def contest(rows: Scored, metric: Metric, model: Estimate | None = None) -> Contest | None:
    """None where the labels leave nothing to predict, or the metric is undefined."""
    model, trivial = model or metric.estimate(rows), trivial_model(rows)
    to_beat = metric.point(trivial)
    if model.value is None or math.isnan(to_beat) or (rows.label == rows.label[0]).all():
        return None
    gain = metric.sign * (model.value - to_beat)
    most = max(MOST_CELLS // max(rows.classes, 1), FEWEST_TESTED)
    tested = rows if len(rows) <= most else rows.sample(most)
    if rows.task.has_positive_class and tested.class_rows.min() < FEWEST_RARE:
        tested = rows
    if tested.moment is not None:  # a shuffle breaks up streaks and series too
        tested = tested.timeless()
    chance = _chance_z(tested, metric)
    # On a score of one class a row, a constant does no better than shuffled answers, so they are the bar.
    paired = chance if rows.task.has_classes and not metric.is_loss else _paired_z(rows, trivial, metric, model)
    z = min(paired, chance) if gain > 0 else min(paired, 0.0)
    bar = float(np.clip(WEAK_CORRELATION * math.sqrt(tested.clusters.count), Z95, critical_z()))
    if metric.is_loss:
        plainly_worse = model.value >= PLAINLY_WORSE * to_beat
    else:
        plainly_worse = abs(chance) >= Z95 and _excludes(model, to_beat)
    return Contest(
        metric,
        model,
        to_beat,
        z,
        chance,
        bar,
        is_worse=gain < 0 and (paired <= -Z95 or plainly_worse),
        only_luck=gain > 0 and chance < bar and _excludes(model, to_beat),
    )


def naive_contest(rows: Scored, metric: Metric, rule: NaiveRule) -> Contest | None:
    """On the rows that the rule answers. Shuffled answers lose to it, so they need no test of their own."""
    rows = rows.take(rule.answered)
    model, to_beat = metric.estimate(rows), metric.point(rule.rows)
    if model.value is None or math.isnan(to_beat) or not (rows.loss.any() or rule.rows.loss.any()):
        return None
    z, is_behind = _paired_z(rows, rule.rows, metric, model), metric.sign * (model.value - to_beat) < 0
    plainly_worse = metric.is_loss and model.value >= PLAINLY_WORSE * to_beat
    return Contest(metric, model, to_beat, z, z, Z95, is_behind and (z <= -Z95 or plainly_worse), False, rule)


def _excludes(estimate: Estimate, value: float) -> bool:
    return estimate.low is not None and estimate.high is not None and not estimate.low <= value <= estimate.high


def _paired_z(rows: Scored, trivial: Scored, metric: Metric, model: Estimate) -> float:
    paired = metric.difference(rows, trivial)
    z = metric.sign * paired.z
    if not rows.task.has_quantity:
        # A flawless model has no spread of its own, and only its interval knows how few rows that rests on.
        to_beat = metric.point(trivial)
        return z or metric.sign * difference(model, Estimate(to_beat, to_beat, to_beat)).z
    # One extreme label is a huge error for the mean, and would hide a win on all the other rows.
    lead = math.copysign(1, metric.sign * paired.value)
    errors = [math.sqrt(each.mean(each.loss**2)) for each in (rows, trivial)]
    if lead * (errors[1] - errors[0]) < PLAIN_GAIN * errors[1]:
        return z
    return lead * max(lead * z, lead * _ranked_z(trivial.loss - rows.loss, rows))


def _ranked_z(gains: np.ndarray, rows: Scored) -> float:
    if rows.moment is None:
        return signed_rank_z(gains, rows.clusters)
    # The gains may run in streaks where the model's errors do not.
    mean, spread = rows.clusters.spread_of_mean(np.sign(gains) * ranks(np.abs(gains)))
    return spread.z(mean)


def _chance_z(rows: Scored, metric: Metric) -> float:
    if rows.task.has_quantity:
        pairs = [(rows.label, rows.prediction), (ranks(rows.label), ranks(rows.prediction))]
        return max(covariance_z(*pair, rows.clusters) for pair in pairs)
    if has_scores(rows) and not metric.needs(replace(rows, scores=None, confidence=None)):
        assert rows.scores is not None
        is_one_hot = rows.scores.ndim > rows.label.ndim
        label = rows.label[:, None] == np.arange(rows.classes) if is_one_hot else rows.label
        return covariance_z(label.astype(float), ranks(rows.scores), rows.clusters)
    if rows.task.has_classes:
        return agreement_z(rows.label, rows.prediction, rows.classes, rows.clusters)
    return covariance_z(rows.label.astype(float), rows.prediction.astype(float), rows.clusters)
