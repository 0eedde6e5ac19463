"""The thresholds section's cost chart and explorer."""

from __future__ import annotations

import numpy as np

from reportgen.core.blocks import Rule, Series, ThresholdExplorer, XYChart
from reportgen.stats.binning import plain
from reportgen.study import Study
from reportgen.study.cut_steps import Steps
from reportgen.study.cuts import priced_sweep, shown_cut, written_cut
from reportgen.wording import quote

SMALL = 0.05  # a probability below this is lost at the edge of an even axis


def prices_in_words(study: Study) -> tuple[str, str]:
    """What a false positive and a false negative cost."""
    fp, fn = (
        f"the row's {quote(cost)}" if isinstance(cost, str) else plain(cost)
        for cost in (study.settings.cost_fp, study.settings.cost_fn)
    )
    return fp, fn


def cost_chart(study: Study, steps: Steps, in_use: float | None) -> XYChart:
    settings, costs, cheapest = study.settings, steps.costs, steps.chosen.cheapest
    x = np.array([shown_cut(study, cut) for cut in steps.offered.tolist()])
    at, now = (int(np.abs(steps.offered - cut).argmin()) for cut in (cheapest, steps.in_use))
    lowest = min(x[at], x[now])
    is_log = bool(study.run.probabilities and lowest > 0 and min(lowest, study.searched().prevalence[1]) < SMALL)
    # Calling every row positive can cost a hundred times the minimum, which would flatten the part that matters.
    top = 2 * max(min(costs[0], costs[-1]), costs[now])
    is_tall = 0 < top < costs.max()
    drawn = x > 0 if is_log else np.ones(len(x), bool)
    if is_log and is_tall:
        drawn &= x >= x[drawn & (costs <= top)].min() / 2
    prices = "your costs" if settings.cost_columns else "costs of {} and {}".format(*prices_in_words(study))
    return XYChart(
        f"At {prices}, the cheapest threshold is {written_cut(study, cheapest)}",
        "Threshold",
        "Total cost",
        [
            Series(study.search_split, x[drawn].tolist(), costs[drawn].tolist()),
            Series("cheapest", [float(x[at])], [float(costs[at])], "points"),
        ],
        [] if in_use is None else [Rule("x", shown_cut(study, in_use), f"in use: {written_cut(study, in_use)}")],
        x_scale="log" if is_log else "linear",
        y_domain=(0, float(top)) if is_tall else None,
    )


def explorer(study: Study, steps: Steps) -> ThresholdExplorer:
    rows, cost_fp, cost_fn = study.searched(), study.settings.cost_fp, study.settings.cost_fn
    tp, fp = rows.sweep.counts_at(steps.offered)
    priced = priced_sweep(rows, rows.sweep)
    caught, wasted = priced.counts_at(steps.offered)
    return ThresholdExplorer(
        study.search_split,
        [shown_cut(study, cut) for cut in steps.offered.tolist()],
        tp.tolist(),
        fp.tolist(),
        rows.sweep.positives,
        rows.sweep.negatives,
        int(np.abs(steps.offered - steps.in_use).argmin()),
        1.0 if isinstance(cost_fp, str) else cost_fp,
        1.0 if isinstance(cost_fn, str) else cost_fn,
        wasted.tolist() if isinstance(cost_fp, str) else None,
        (priced.positives - caught).tolist() if isinstance(cost_fn, str) else None,
    )
