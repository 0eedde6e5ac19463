"""The challenger's lead over the model, allowing for the luck of the held-out rows.

A few hundred labels measure a lead roughly. How far the two models' answers lie apart needs no labels, and says what
the lead would be if the challenger were about right. The two measures are averaged, each by its precision.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.plan import Gain
from reportgen.stats.intervals import Z95, Difference, difference
from reportgen.study.challenger import Paired
from reportgen.study.gains import error_left, gain_of, improvement, pooled
from reportgen.tasks.metric import Metric

HINT_Z = 1.0  # the labels themselves must favour the challenger before their luck is allowed for
# As shares of the error, fitted on real tables: what the challenger's own mistakes add to the error that it expects,
# and the standard deviation of real leads about the implied one.
OWN_MISTAKES, IMPLIED_SPREAD = 0.1, 0.1
AGREEMENT = 0.15  # of a clear lead; a smaller allowance is not worth a figure that differs from the scores
IMAGINED_ROWS, MOST_CELLS = 20_000, 200_000
ALLOWING = ", allowing for luck"


def lead_of(metric: Metric, held: Paired, where: str, test: Paired | None, may_imply: bool) -> Gain:
    """Test rows count only where the others hint at a lead and leave it unclear."""
    own = improvement(metric, held)
    if own.estimate.high is None or own.z <= HINT_Z:
        return gain_of(metric, held, where, test, own)
    implied = implied_lead(metric, held) if may_imply else None
    measured, lead = own, tempered(own, implied)
    if lead.z <= Z95 and test and _agree(own, on_test := improvement(metric, test)):
        measured, where = pooled([(own, len(held.model)), (on_test, len(test.model))]), f"{where} and test together"
        lead = tempered(measured, implied if measured.z > HINT_Z else None)
    return gain_of(metric, held, where if lead is measured else where + ALLOWING, test, lead)


def implied_lead(metric: Metric, rows: Paired) -> Difference | None:
    """The lead on labels drawn as the challenger expects them, less what its own mistakes would cost it."""
    imagined, left = _imagined(rows), error_left(metric, rows.model)
    ours, theirs = (error_left(metric, each) for each in (imagined.model, imagined.challenger))
    if not (ours > 0 and left > 0 and theirs >= 0):
        return None
    return _around(min(ours - (1 + OWN_MISTAKES) * theirs, left), ours * IMPLIED_SPREAD)


def _imagined(rows: Paired) -> Paired:
    """Each row several times over, with labels that cover what the challenger expects of it evenly."""
    most = min(IMAGINED_ROWS, MOST_CELLS // max(rows.model.classes, 1))
    places = rows.model.drawn(most // 2)
    turns = most // len(places) if rows.model.classes else 2
    rows, turn = rows.take(np.tile(places, turns)), np.repeat(np.arange(turns), len(places))
    own = rows.challenger
    if own.scores is None:
        label = np.where(turn, own.label, 2 * own.prediction - own.label)
    else:
        shares = np.column_stack([1 - own.scores, own.scores]) if own.scores.ndim == 1 else own.scores
        draws = (turn + np.random.default_rng(0).random(len(turn))) / turns
        label = (shares.cumsum(axis=1)[:, :-1] < draws[:, None]).sum(axis=1).astype(own.label.dtype)
    return Paired(replace(rows.model, label=label), replace(own, label=label))


def tempered(own: Difference, implied: Difference | None) -> Difference:
    # The labels can refute it, as where the challenger's probabilities are off.
    if implied is None or not _agree(own, implied):
        return own
    noise, spread = standard_error(own.estimate), standard_error(implied.estimate)
    trust = spread**2 / (spread**2 + noise**2)
    value = trust * own.value + (1 - trust) * implied.value
    if own.z > Z95 and abs(value - own.value) <= AGREEMENT * own.value:
        return own
    return _around(value, noise * math.sqrt(trust))


def _agree(first: Difference, second: Difference) -> bool:
    return second.estimate.high is not None and abs(difference(first.estimate, second.estimate).z) <= Z95


def standard_error(gain: Estimate) -> float:
    assert gain.value is not None and gain.high is not None
    return (gain.high - gain.value) / Z95


def _around(value: float, error: float) -> Difference:
    return Difference(Estimate(value, value - Z95 * error, value + Z95 * error), value / error)
