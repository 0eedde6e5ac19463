"""Scaling or imputation that was fitted on held-out rows too."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import pdtrc

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.trust.overlap import FEWEST_TO_PASS
from reportgen.core.blocks import Table
from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.stats.binning import is_numeric
from reportgen.stats.intervals import ALPHA
from reportgen.study import Study
from reportgen.study.leftovers import are_metadata
from reportgen.wording import listing, plural, quote, split_name

# A statistic matches the pooled rows when chance would come this close this rarely. Rounding blurs the match, so a
# loose one counts too, where enough columns show it.
CLOSENESS = (1e-6, 1e-4, 1e-3, 1e-2, 5e-2)
SCALED, IMPUTED = "standardised", "mean-imputed"


@dataclass(frozen=True)
class Moments:
    rows: int
    total: float
    squares: float

    def __add__(self, other: Moments) -> Moments:
        return Moments(self.rows + other.rows, self.total + other.total, self.squares + other.squares)

    @property
    def mean(self) -> float:
        return self.total / self.rows

    def deviation(self, ddof: int = 0) -> float:
        return math.sqrt(max(self.squares - self.total * self.mean, 0) / max(self.rows - ddof, 1))


@dataclass(frozen=True)
class PooledFit:
    column: str
    step: str
    pooled_with: tuple[str, ...]
    chance: float  # of a match this close, had only the training rows been used
    train_mean: float
    pooled_mean: float


@dataclass(frozen=True)
class FittedColumns(Record):
    columns: Sequence[str]


@dataclass(frozen=True)
class PooledSteps(Record):
    steps: Mapping[str, str]
    pooled_with: Sequence[str]


def analyze(study: Study) -> Result:
    sample = study.sample
    held = [name for name in sample.splits if name != "train" and len(study.run.splits[name].features.columns)]
    if "train" not in sample.splits or not held or not len(study.run.splits["train"].features.columns):
        raise Skipped("Supply the training and held-out features as the model saw them.")
    names = sample.shared(list(study.run.splits["train"].features), "train", *held)
    names = [name for name in names if is_numeric(sample.splits["train"].columns[name])]
    pools = list(dict.fromkeys([tuple(held), *((name,) for name in held)]))
    candidates = [fit for name in names for fit in _pooled_fits(study, name, pools)]
    leaks = [
        fit
        for step in (SCALED, IMPUTED)
        for pool in pools
        for fit in _beyond_chance([each for each in candidates if each.step == step and each.pooled_with == pool])
    ]
    if not leaks:
        verdict = "No feature was standardised or mean-imputed with statistics from held-out rows."
        if min(study.run.splits[name].rows for name in ("train", *held)) < FEWEST_TO_PASS:
            return Result("There are too few rows to tell.", values=FittedColumns([]), outcome="unclear")
        if names and study.run.sampled_from:
            verdict = "The run was sampled, and only the exact means of all its rows would show such a leak."
            return Result(verdict, values=FittedColumns([]), outcome="unclear")
        return Result(verdict, values=FittedColumns([]), outcome="passed" if names else "informs")
    leaks.sort(key=lambda fit: study.accepts("preprocessing-leak", fit.column))
    finding = _finding(leaks, are_metadata(study))
    table = Table(
        "Features fitted on held-out rows",
        ["Feature", "Step", "Mean of training rows", "Mean of all rows"],
        [
            [fit.column, fit.step, f"{fit.train_mean:.5g}", f"{round(fit.pooled_mean, 7) + 0.0:.5g}"]
            for fit in leaks[:15]
        ],
    )
    return Result(finding.title, finding.advice, [table], [finding], FittedColumns(finding.columns))


def _pooled_fits(study: Study, name: str, pools: list[tuple[str, ...]]) -> Iterator[PooledFit]:
    sampled = study.sample.splits["train"].columns[name].to_numpy()
    sampled = sampled[~np.isnan(sampled)]
    if len(sampled) < 10:
        return
    mean, deviation = float(sampled.mean()), float(sampled.std())
    # Scaling leaves no round values, and those have a fair chance of averaging exactly 0.
    looks_scaled = abs(mean) < 0.5 and 0.5 < deviation < 1.5 and bool((sampled[:100] % 0.25).any())
    filler = _filler(sampled[np.abs(sampled - mean) < deviation / 2], len(sampled))
    if not looks_scaled and filler is None:
        return
    moments = {
        split: _moments(study.run.splits[split].feature_columns[name].to_numpy()) for split in ("train", *pools[0])
    }
    train = moments["train"]
    for pool in pools:
        pooled = sum((moments[split] for split in pool), train)
        # How far the pooled mean strays from the training mean by chance, in standard deviations.
        stray = math.sqrt(1 / train.rows - 1 / pooled.rows)
        if not stray:
            continue
        if looks_scaled:
            chance = _off_standard(pooled, stray)
            # Where the training rows are standard too, each split was scaled by itself.
            chance = chance if _off_standard(train, stray) > 100 * chance and abs(train.mean) > 1e-6 else 1.0
            yield PooledFit(name, SCALED, pool, chance, train.mean, pooled.mean)
        if filler is not None:
            chance = abs(filler - pooled.mean) / (stray * deviation)
            chance = chance if abs(filler - train.mean) > max(3 * abs(filler - pooled.mean), 1e-9 * deviation) else 1.0
            yield PooledFit(name, IMPUTED, pool, chance, train.mean, pooled.mean)


def _moments(values: np.ndarray) -> Moments:
    missing = np.isnan(values)
    values = (values[~missing] if missing.any() else values).astype(float, copy=False)
    return Moments(len(values), float(values.sum()), float(np.einsum("i,i", values, values)))


def _off_standard(moments: Moments, stray: float) -> float:
    """About the chance of a mean this near 0 together with a deviation this near 1."""
    off_one = min(abs(moments.deviation(ddof) - 1) for ddof in (0, 1))
    return 2 * (max(abs(moments.mean), off_one) / stray) ** 2


def _filler(near_mean: np.ndarray, rows: int) -> float | None:
    """A value near the mean that repeats as only a filled-in one would."""
    ordered, fewest = np.sort(near_mean), math.ceil(max(4, 0.002 * rows))
    if not (ordered[fewest - 1 :] == ordered[: 1 - fewest]).any():
        return None
    values, counts = np.unique(ordered, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    if len(order) > 5 and counts[order[0]] >= 3 * counts[order[1]]:
        return float(values[order[0]])
    # On a grid, such as whole years of age, any value repeats; the filler is the one off the grid.
    gaps = np.diff(values, prepend=np.nan, append=np.nan)
    evenly_spaced = np.isclose(gaps[:-1], gaps[1:], rtol=0.005, atol=0)
    off_grid = order[((np.abs(values - values.round(2)) > 1e-6) & ~evenly_spaced)[order]]
    return float(values[off_grid[0]]) if len(off_grid) and counts[off_grid[0]] >= fewest else None


def _beyond_chance(candidates: list[PooledFit]) -> list[PooledFit]:
    for closeness in reversed(CLOSENESS):
        close = [fit for fit in candidates if fit.chance <= closeness]
        if close and pdtrc(len(close) - 1, closeness * len(candidates)) < ALPHA / 5:
            return close
    return []


def _finding(leaks: list[PooledFit], only_metadata: bool) -> Finding:
    columns = list(dict.fromkeys(fit.column for fit in leaks))
    steps = " or ".join(dict.fromkeys(fit.step for fit in leaks))
    pooled = listing([split_name(name) for name in ("train", *leaks[0].pooled_with)])
    subject = f"{quote(columns[0])} was" if len(columns) == 1 else f"{plural(len(columns), 'feature')} were"
    return Finding(
        "preprocessing-leak",
        "note" if only_metadata else "warning",
        f"{subject} {steps} with statistics of the {pooled} rows together, not of the training rows alone.",
        "Fit scalers and imputers after splitting, inside a Pipeline, and check other fitted steps for the same slip.",
        columns,
        PooledSteps({fit.column: fit.step for fit in leaks}, list(leaks[0].pooled_with)),
        effect="inflates",
    )


ANALYZER = Analyzer(
    "preprocessing",
    "Preprocessing leak",
    "A scaler fitted on training rows leaves exactly those rows with mean 0 and deviation 1. If that holds for all "
    "rows together instead, or gaps were filled with the mean of all rows, held-out data shaped the features.",
    analyze,
    raises=["preprocessing-leak"],
    leak="scaling or imputing on held-out rows",
)
