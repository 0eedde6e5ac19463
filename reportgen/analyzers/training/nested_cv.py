"""How much a search's best score flatters it, from repeating the whole search inside outer folds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result, Skipped
from reportgen.core.blocks import Bar, BarChart
from reportgen.core.record import Record
from reportgen.stats.fold_means import mean_over_folds
from reportgen.study import Study
from reportgen.wording import decimals_of, number, show, value_of


@dataclass(frozen=True)
class Optimism(Record):
    best_score: float
    nested_score: float
    low: float | None
    high: float | None
    optimism: float
    folds: int


def analyze(study: Study) -> Result:
    run = study.run
    if run.explain is None or run.search is None:
        raise NotApplicable("It needs a fitted search.")
    if run.refits is None:
        raise Skipped("Pass refit=True to from_estimator, to see how much the search's best score flatters it.")
    if isinstance(nested := run.refits.nested, str):
        raise Skipped(nested)
    # scikit-learn's scores end at 1, and its negated losses at 0.
    ceiling = 0 if nested.scoring.startswith("neg_") else 1 if np.nanmax(nested.outer_scores) <= 1 else np.inf
    honest = mean_over_folds(nested.outer_scores, most=ceiling)
    assert honest.value is not None and honest.high is not None
    optimism = nested.best_score - honest.value
    best, gap = (number(figure, decimals_of(honest)) for figure in (nested.best_score, optimism))
    if nested.best_score > honest.high:
        judgement = f"The best score flatters the search by {gap}"
    elif optimism > 0 and best != value_of(honest):
        judgement = "The best score is higher, but within the noise"
    else:
        judgement = "The best score shows no sign of flattering the search"
    verdict = (
        f"The search reports a best {nested.scoring} of {best}. Repeated inside "
        f"{run.refits.folds}, its winners score {show(honest)} on rows that it never saw. {judgement}."
    )
    if len(nested.outer_scores) < run.refits.fold_count:
        verdict += f" Only {len(nested.outer_scores)} of the folds finished."
    bars = [Bar("The search's best score", nested.best_score), Bar("Nested", honest.value, honest.low, honest.high)]
    return Result(
        verdict,
        "Quote the nested score or a held-out one, not the search's best score.",
        [BarChart(judgement, nested.scoring, bars, "dots")],
        values=Optimism(nested.best_score, honest.value, honest.low, honest.high, optimism, len(nested.outer_scores)),
    )


ANALYZER = Analyzer(
    "nested_cv",
    "Nested cross-validation",
    "A search picks the trial that did best on its folds, so part of that score is luck. Here the whole search is "
    "repeated on part of the training split, and its winner is scored on the rest.",
    analyze,
)
