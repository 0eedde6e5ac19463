"""The short thresholds that a binary run's page offers, and the cheapest of them.

Whatever names the cheapest threshold takes it from here. It is chosen by the explorer's own rule, so the two agree.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.sweep import Sweep
from reportgen.stats.targets import AS_GOOD, shorter
from reportgen.study.cuts import Chosen, chosen_on, cut_in_use, priced_sweep, same_cut, shown_sweep
from reportgen.study.remembered import per_study
from reportgen.study.study import Study


@dataclass(frozen=True, eq=False)
class Steps:
    offered: np.ndarray  # ascending
    costs: np.ndarray
    in_use: float
    chosen: Chosen


@per_study
def steps_of(study: Study) -> Steps:
    """For a search split that has scores and both classes."""
    rows, shown = study.searched(), shown_sweep(study, study.search_split)
    exact = chosen_on(rows, shown)
    priced, in_use = priced_sweep(rows, rows.sweep), cut_in_use(study, rows)
    if study.settings.redact:
        offered = shown.ranking.thresholds[::-1]
        return Steps(offered, priced.errors_at(offered), in_use, exact)
    sweep = rows.sweep
    balanced = replace(sweep, weight=sweep.weight / np.where(sweep.positive, sweep.positives, sweep.negatives))
    youden = _short(study, exact.youden, balanced)
    named = np.array([in_use, _short(study, exact.cheapest, priced), youden])
    # One step for each set of predictions that the section names, so that no twin of it wins a tie.
    levels, first = np.unique(rows.ranking.reached(named), return_index=True)
    others = _round_thresholds(study)
    offered = np.unique(np.r_[named[first], others[~np.isin(rows.ranking.reached(others), levels)]])
    costs = priced.errors_at(offered)
    cheapest = offered[np.flatnonzero(costs <= costs.min() * (1 + 1e-12))[-1]]
    youden = named[first][levels == rows.ranking.reached(youden)][0]
    return Steps(offered, costs, in_use, Chosen(float(cheapest), float(youden)))


def _short(study: Study, threshold: float, weighted: Sweep) -> float:
    same, least = same_cut(study, threshold), weighted.errors_at(threshold)
    final = study.scored[study.final_split]

    def moves_few(short: float) -> bool:
        if final.scores is None:
            return True
        called = final.ranking.rows_above[final.ranking.reached(np.array([same, short]))]
        return bool(np.ptp(called) <= AS_GOOD * len(final))

    as_cheap = (short for short in shorter(same) if weighted.errors_at(short) <= least * (1 + AS_GOOD))
    return next(filter(moves_few, as_cheap), same)


def _round_thresholds(study: Study) -> np.ndarray:
    """Closer together where the scores crowd."""
    sweep = study.searched().sweep
    crowded = sweep.ranking.thresholds[sweep.outline(60)]
    even: np.ndarray
    if study.run.probabilities:
        even, nearer_end = np.arange(101) / 100, np.minimum(crowded, 1 - crowded)
        decimals = np.clip(1 - np.floor(np.log10(nearer_end + 1e-9)), 2, 6)
    else:
        low, high = crowded[-1], crowded[0]
        digits = 2 - math.floor(math.log10(high - low or 1.0))
        even = np.round(np.linspace(low - 10.0**-digits, high + 10.0**-digits, 101), digits)
        decimals = np.full(len(crowded), digits + 1)
    return np.r_[even, [round(score, int(places)) for score, places in zip(crowded.tolist(), decimals, strict=True)]]
