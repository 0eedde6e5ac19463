"""Forecast errors that run in streaks, with the true value of each figure."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter
from scipy.stats import foldnorm

from reportgen.stats.intervals import symmetric_interval
from reportgen.tasks.regression import MAE, MASE, R2, REGRESSION, RMSE, WAPE
from reportgen.tasks.scored import Scored

LEVEL, SIGNAL, RIVAL_ERROR = 20.0, 2.0, 1.2
MEAN_ERROR = float(foldnorm.mean(0))
TRUTH = {
    "rmse": 1.0,
    "mae": MEAN_ERROR,
    "r2": 1 - 1 / (1 + SIGNAL**2),
    "wape": MEAN_ERROR / LEVEL,
    "mase": MEAN_ERROR,
    "bias": 0.0,
    "paired rmse": 1 - RIVAL_ERROR,
}


@dataclass(frozen=True)
class Panel:
    series: int
    shared: float  # of the errors' variance, between the series on one date


PANELS = {"one series": Panel(1, 0), "10 series": Panel(10, 0), "10 series that err together": Panel(10, 0.5)}


def errors(rng, correlation, periods, panel):
    """First-order autoregressive, of variance 1, period after period."""
    shocks = np.sqrt(1 - panel.shared) * rng.normal(size=(periods, panel.series))
    shocks += np.sqrt(panel.shared) * rng.normal(size=(periods, 1))
    shocks[1:] *= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks, axis=0).ravel()


def draw(rng, correlation, periods, panel):
    """A model, and a rival on the same rows whose errors are partly the same."""
    count = periods * panel.series
    signal, error = LEVEL + SIGNAL * rng.normal(size=count), errors(rng, correlation, periods, panel)
    moment, series = np.divmod(np.arange(count), panel.series)
    rows = Scored(REGRESSION, 0, np.arange(count), signal + error, signal, np.ones(count), group=series)
    rows = replace(rows, moment=moment, scale=np.ones(count), is_series=True)
    other = RIVAL_ERROR * (0.8 * error + 0.6 * errors(rng, correlation, periods, panel))
    return rows, rows.with_answers(rows.label - other)


def estimates(rows, rival):
    found = {metric.name: metric.estimate(rows) for metric in (RMSE, MAE, R2, WAPE, MASE)}
    found["bias"] = symmetric_interval(*rows.clusters.spread_of_mean(rows.prediction - rows.label))
    return found | {"paired rmse": RMSE.difference(rows, rival).estimate}


def coverages(correlation, periods, panel, samples):
    """Figure → coverage; and RMSE's mean width over what it is when every row counts as a draw."""
    rng, held, widths = np.random.default_rng(periods), dict.fromkeys(TRUTH, 0), []
    for _ in range(samples):
        rows, rival = draw(rng, correlation, periods, panel)
        found, plain = estimates(rows, rival), RMSE.estimate(replace(rows, moment=None, group=None))
        widths.append((found["rmse"].high - found["rmse"].low) / (plain.high - plain.low))
        for name, estimate in found.items():
            held[name] += estimate.low <= TRUTH[name] <= estimate.high
    return {name: hits / samples for name, hits in held.items()}, float(np.mean(widths))
