"""The exhibits of a risk review: Gini, KS, the score's bands and its stability."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.analyzers.quality.stability import Stability, stability_of, stability_sentence, stability_tables
from reportgen.core.blocks import Cell, Estimate, Share, Table
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.sweep import Sweep
from reportgen.study import Study
from reportgen.study.cuts import shown_cut, shown_sweep
from reportgen.tasks.separation import GINI, KS
from reportgen.wording import amount, capital, percent, show, split_name

BANDS = 10


@dataclass(frozen=True)
class Band(Record):
    threshold: float | None  # parts it from the next band; None for the last
    rows: int
    share: float  # of all the weight
    observed: float  # positives
    expected: float | None  # the sum of the probabilities
    rate: float
    lift: float
    gain: float  # the share of all positives in this band and those before it


@dataclass(frozen=True)
class Values(Record):
    split: str
    gini: Mapping[str, Estimate]
    ks: Mapping[str, Estimate]
    bands: Sequence[Band]
    stability: Stability


def analyze(study: Study) -> Result:
    ranked = [name for name, rows in study.scored.items() if rows.scores is not None and rows.prevalence.all()]
    if (split := study.final_split) not in ranked or len(bands := _bands(study, split)) < 2:
        raise NotApplicable("Score bands need both classes, and scores that differ on at least twenty rows.")
    gini, ks = ({name: study.estimate(name, metric) for name in ranked} for metric in (GINI, KS))
    stability, top = stability_of(study), bands[0]
    verdict = (
        f"On {split_name(split)}, Gini is {show(gini[split])} and KS is {show(ks[split])}. The top "
        f"{percent(top.share)} of rows hold {percent(top.gain)} of the positives. {stability_sentence(stability)}"
    )
    by_split: list[list[Cell]] = [[capital(split_name(name)), gini[name], ks[name]] for name in ranked]
    blocks = [
        _band_table(study, split, bands),
        *([Table("Gini and KS by split", ["Split", "Gini", "KS"], by_split, folded=True)] if len(ranked) > 1 else []),
        *stability_tables(stability),
    ]
    return Result(verdict.strip(), "", blocks, values=Values(split, gini, ks, bands, stability))


def _band_ends(sweep: Sweep) -> np.ndarray:
    """The last level of each band: as near to equal weights as ties allow, with enough rows to show."""
    rows, total = sweep.ranking.rows_above[1:], sweep.tp + sweep.fp
    count = max(min(BANDS, int(rows[-1]) // MIN_NAMED_ROWS), 1)
    ends, taken = [], 0
    for wanted in total[-1] * np.arange(1, count) / count:
        level = int(np.searchsorted(total, wanted))
        level -= bool(level and wanted - total[level - 1] < total[level] - wanted)
        if min(rows[level] - taken, rows[-1] - rows[level]) >= MIN_NAMED_ROWS:
            ends.append(level)
            taken = rows[level]
    return np.array([*ends, len(rows) - 1])


def _bands(study: Study, split: str) -> list[Band]:
    rows, sweep = study.scored[split], shown_sweep(study, split)
    assert rows.scores is not None
    ends, ranking = _band_ends(sweep), rows.ranking
    stated = np.cumsum(np.bincount(sweep.ranking.level, rows.weight * rows.scores))
    counts, observed, weights, expected = (
        np.diff(running[ends], prepend=0).tolist()
        for running in (sweep.ranking.rows_above[1:], sweep.tp, sweep.tp + sweep.fp, stated)
    )
    cuts = sweep.ranking.thresholds[ends[:-1]].tolist()
    cuts = cuts if study.settings.redact else [ranking.round_between(*ranking.gap(cut)) for cut in cuts]
    return [
        Band(
            shown_cut(study, cuts[place]) if place < len(cuts) else None,
            counts[place],
            weights[place] / rows.total,
            amount(observed[place]),
            expected[place] if rows.probabilities else None,
            observed[place] / weights[place],
            observed[place] / weights[place] / float(rows.prevalence[1]),
            min(float(sweep.tp[end]) / sweep.positives, 1.0),
        )
        for place, end in enumerate(ends)
    ]


def _ranges(study: Study, bands: Sequence[Band]) -> list[str]:
    """With three digits, or as many more as keep the edges apart."""
    cuts = [band.threshold for band in bands if band.threshold is not None]
    digits = next(count for count in range(3, 18) if len({f"{cut:.{count}g}" for cut in cuts}) == len(cuts))
    digits += max(map(abs, cuts)) >= 100  # half points
    edges = [np.format_float_positional(cut, digits, fractional=False, trim="-") for cut in cuts]
    pairs = list(pairwise(edges))
    if study.settings.lower_is_positive:
        return [f"under {edges[0]}", *(f"{low} to {high}" for low, high in pairs), f"over {edges[-1]}"]
    return [f"over {edges[0]}", *(f"{low} to {high}" for high, low in pairs), f"under {edges[-1]}"]


def _band_table(study: Study, split: str, bands: Sequence[Band]) -> Table:
    columns: dict[str, list[Cell]] = {
        "Score": list(_ranges(study, bands)),
        "Rows": [band.rows for band in bands],
        "Positives": [band.observed for band in bands],
        "Expected": [band.expected for band in bands],
        "Positive rate": [Share(band.rate) for band in bands],
        "Lift": [band.lift for band in bands],
        "Positives so far": [Share(band.gain) for band in bands],
    }
    if bands[0].expected is None:
        del columns["Expected"]
    title = f"Score bands on {split_name(split)}, the likeliest positives first"
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)), folded=not _is_for_review(study))


def _is_for_review(study: Study) -> bool:
    """Whether the options are those of a risk model, whose readers come for this table."""
    settings = study.settings
    is_ranked_so = study.headline in (GINI, KS)
    return bool(
        settings.lower_is_positive or settings.goal or settings.protected or settings.cost_columns or is_ranked_so
    )


ANALYZER = Analyzer(
    "risk",
    "Score bands",
    "Gini is twice ROC AUC minus one. KS is the widest gap between the true and the false positive rate. Lift is a "
    "band's positive rate over the overall rate, and should fall from band to band.",
    analyze,
    needs=[needs.positive_class, needs.predictions],
)
