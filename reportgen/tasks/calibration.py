"""How far stated probabilities are from what happened, and the correction for a changed class mix."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, kl_div, logit

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Spread, symmetric_interval
from reportgen.stats.shares import effective_rows
from reportgen.stats.sweep import ratio
from reportgen.tasks.formulas import calibration_bin
from reportgen.tasks.scored import Scored

# No fitted model is exactly calibrated, so the tests are against this much error, and this factor on the events.
TOLERATED, TOLERATED_FACTOR = 0.015, 1.25
MOST_FITTED = 100_000  # rows for the slope, which they fix to about 0.01
SURE = 1e-6  # a probability nearer than this to 0 or 1 counts as this, to keep its log-odds finite


@dataclass(frozen=True)
class Reliability:
    """Per occupied bin."""

    rows: np.ndarray
    stated: np.ndarray
    happened: np.ndarray


def reliability(scored: Scored, bins: np.ndarray) -> Reliability:
    assert scored.forecast is not None
    weight, *sums = (np.bincount(bins, scored.weight * values) for values in (1, *scored.forecast))
    used = weight > 0
    return Reliability(np.bincount(bins)[used], *(total[used] / weight[used] for total in sums))


@dataclass(frozen=True)
class Miscalibration:
    z: float
    bias: float  # what happened minus what was stated, on average
    overconfidence: float  # positive where probabilities are too extreme


def miscalibration(scored: Scored) -> Miscalibration:
    """Tests three patterns: too high or low throughout, too extreme or timid, and any pattern over the bins."""
    assert scored.forecast is not None
    stated, happened = scored.forecast
    share = scored.weight / scored.total
    gaps, chance = share * (happened - stated), share**2 * stated * (1 - stated)
    # The observed spread is too small where nothing happened, and the stated one where the model is overconfident.
    observed = scored.clusters.spread(gaps)
    spread = Spread(max(observed.error, math.sqrt(chance.sum())), observed.design_df, math.inf)
    tolerated = TOLERATED * min(1.0, 10 * float(1 - scored.prevalence.max()))
    bias = float(gaps.sum())
    overconfidence = float(np.where(stated > 0.5, -gaps, gaps).sum()) if scored.task.has_positive_class else -bias

    bins = calibration_bin(stated)
    variances = np.maximum(np.bincount(bins, gaps**2), np.bincount(bins, chance))
    design_effect = max(spread.error**2 / (variances.sum() or 1.0), 1.0)
    noise = math.sqrt(2 / math.pi) * float(np.sqrt(variances * design_effect).sum())
    beyond_noise = float(np.abs(np.bincount(bins, gaps)).sum()) - noise
    largest = max(abs(bias), abs(overconfidence), beyond_noise)
    return Miscalibration(spread.z(largest - tolerated), bias, overconfidence)


@dataclass(frozen=True)
class Events:
    """Weighted totals of the forecast outcome or, where that is the commoner, of its opposite."""

    observed: float
    expected: float
    is_opposite: bool
    z: float  # that their ratio is beyond the tolerated factor


def events(scored: Scored) -> Events:
    assert scored.forecast is not None
    stated, happened = (values.astype(float) for values in scored.forecast)
    if is_opposite := scored.mean(happened) > 0.5:
        stated, happened = 1 - stated, 1 - happened
    observed, expected = scored.mean(happened), max(scored.mean(stated), SURE / len(scored))
    tolerated = float(np.clip(observed, expected / TOLERATED_FACTOR, expected * TOLERATED_FACTOR))
    # Poisson's likelihood ratio, which stays honest for a handful of events.
    deviance = 2 * effective_rows(scored.clusters, happened - stated) * float(kl_div(observed, tolerated))
    return Events(observed * scored.total, expected * scored.total, is_opposite, math.sqrt(max(deviance, 0)))


def calibration_slope(scored: Scored) -> Estimate:
    """Of the outcome's log-odds on the stated ones: 1 is right, less is too extreme, more is too timid."""
    rows = scored if len(scored) <= MOST_FITTED else scored.sample(MOST_FITTED)
    assert rows.forecast is not None
    stated, happened = rows.forecast
    odds, share = logit(np.clip(stated.astype(float), SURE, 1 - SURE)), rows.weight / rows.total
    true, false = odds[happened], odds[~happened]
    if not len(true) or not len(false) or true.min() >= false.max() or false.min() >= true.max():
        return Estimate(None, reason="the probabilities are constant, or part the outcomes completely")
    design = np.column_stack([np.ones(len(rows)), odds - rows.mean(odds)])
    fit = np.array([logit(rows.mean(happened)), 0.0])
    for _ in range(50):
        chance = expit(design @ fit)
        inverse = np.linalg.pinv((design.T * (share * chance * (1 - chance))) @ design)
        step = inverse @ (design.T @ (share * (happened - chance)))
        fit += step / max(np.abs(step).max(), 1.0)  # a full step overshoots where events are rare
        if np.abs(step).max() < 1e-7:
            spread = rows.clusters.spread(design @ inverse[1] * share * (happened - chance))
            return symmetric_interval(float(fit[1]), spread)
    return Estimate(None, reason="the probabilities part the outcomes almost completely")


def prior_corrected(scored: Scored, trained: np.ndarray) -> Scored:
    """The probabilities moved from the `trained` class shares to those of these rows."""
    assert scored.scores is not None
    factor = ratio(scored.prevalence, trained, otherwise=1.0)
    if scored.task.has_positive_class:
        positive, negative = scored.scores * factor[1], (1 - scored.scores) * factor[0]
        scores = ratio(positive, positive + negative)
        return replace(scored, scores=scores, prediction=(scores >= 0.5).astype(np.int8))
    scores = scored.scores * factor.astype(scored.scores.dtype)
    scores /= np.maximum(scores.sum(axis=1, keepdims=True), np.finfo(scores.dtype).tiny)
    return replace(scored, scores=scores, prediction=scores.argmax(axis=1))
