"""How far stated probabilities are from what happened, and the correction for a changed class mix."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.intervals import Spread
from reportgen.stats.sweep import ratio
from reportgen.tasks.formulas import CALIBRATION_BINS, calibration_bin
from reportgen.tasks.scored import Scored

TOLERATED = 0.015  # no fitted model is exactly calibrated, so the test is against this much error
PATTERNS = 3


@dataclass(frozen=True)
class Reliability:
    """Per occupied bin."""

    rows: np.ndarray
    stated: np.ndarray
    happened: np.ndarray


def reliability(scored: Scored) -> Reliability:
    assert scored.forecast is not None
    stated, happened = scored.forecast
    bins = calibration_bin(stated)
    weight, *sums = (np.bincount(bins, scored.weight * v, CALIBRATION_BINS) for v in (1, stated, happened))
    used = weight > 0
    return Reliability(np.bincount(bins, minlength=CALIBRATION_BINS)[used], *(s[used] / weight[used] for s in sums))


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
    overconfidence = float(np.where(stated > 0.5, -gaps, gaps).sum()) if scored.task == "binary" else -bias

    bins = calibration_bin(stated)
    variances = np.maximum(np.bincount(bins, gaps**2), np.bincount(bins, chance))
    design_effect = max(spread.error**2 / (variances.sum() or 1.0), 1.0)
    noise = math.sqrt(2 / math.pi) * float(np.sqrt(variances * design_effect).sum())
    beyond_noise = float(np.abs(np.bincount(bins, gaps)).sum()) - noise
    largest = max(abs(bias), abs(overconfidence), beyond_noise)
    return Miscalibration(spread.z(largest - tolerated), bias, overconfidence)


def prior_corrected(scored: Scored, trained: np.ndarray) -> Scored:
    """The probabilities moved from the `trained` class shares to those of these rows."""
    assert scored.scores is not None
    factor = ratio(scored.prevalence, trained, otherwise=1.0)
    if scored.task == "binary":
        positive, negative = scored.scores * factor[1], (1 - scored.scores) * factor[0]
        scores = ratio(positive, positive + negative)
        return replace(scored, scores=scores, prediction=(scores >= 0.5).astype(np.int8))
    scores = scored.scores * factor.astype(scored.scores.dtype)
    scores /= np.maximum(scores.sum(axis=1, keepdims=True), np.finfo(scores.dtype).tiny)
    return replace(scored, scores=scores, prediction=scores.argmax(axis=1))
