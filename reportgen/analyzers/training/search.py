"""A hyperparameter search: its best trial, what mattered, and whether it looked in the right range."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.training import search_blocks
from reportgen.analyzers.training.search_edges import Edge, rising_edges
from reportgen.analyzers.training.search_trials import Trials, setting_text
from reportgen.core.blocks import Text
from reportgen.core.record import Record, inline
from reportgen.core.records import ParameterValue, Search
from reportgen.core.report import Finding
from reportgen.stats.edges import FEWEST_VALUES
from reportgen.study import Study
from reportgen.wording import capital, listing, number, plural, quote, short_name


@dataclass(frozen=True)
class Ranking(Record):
    best_trial: int
    within_one_standard_error: list[int] | None
    importance: Mapping[str, float]


@dataclass(frozen=True)
class Searched(Record):
    best_score: float | None
    best_params: Mapping[str, ParameterValue] | None
    metric: str | None
    trials: int
    ranking: Ranking | None = inline()


@dataclass(frozen=True)
class Edges(Record):
    parameters: Mapping[str, Edge]


def analyze(study: Study) -> Result:
    search = study.run.search
    if search is None:
        raise Skipped("Add a search table: scikit-learn's cv_results_ or Optuna's trials_dataframe(), saved as CSV.")
    if not search.objectives:
        raise Skipped("Score the trials on validation rows: this search has only sealed test figures.")
    objective = next((each for each in search.objectives if each.name == search.ranked_by), search.objectives[0])
    unranked = Searched(None, None, search.ranked_by, len(search.trials))
    if np.isnan(objective.scores).all():
        unscored = f"No trial has a score.{_unfinished(search)}"
        return Result(unscored, "Fix what stops the trials.", values=unranked, outcome="unclear")
    trials = Trials(search, objective)
    notes = [Text("How the search was read:", search.notes)] if search.notes else []
    if objective.higher_is_better is None:
        blocks = [*search_blocks.landscape(trials), *notes]
        return Result(*_undirected(trials), blocks, values=unranked, outcome="unclear")
    ranking = Ranking(
        int(search.trials[trials.best]),
        None if trials.close is None else search.trials[trials.close].tolist(),
        {name: effect.share for name, effect in trials.effects.items()},
    )
    values = replace(
        unranked, best_score=trials.best_score, best_params=trials.settings_of(trials.best), ranking=ranking
    )
    blocks = [*search_blocks.leaders(trials), *search_blocks.landscape(trials), *search_blocks.progress(trials), *notes]
    return replace(_judged(trials), blocks=blocks, values=values)


def _judged(trials: Trials) -> Result:
    verdict = _verdict(trials)
    clear, unproven = rising_edges(trials)
    if clear:
        finding = _search_edge(trials, clear)
        return Result(verdict, finding.advice, findings=[finding])
    if unproven:
        verdict += f" It may still be improving with {_beyond(unproven)}, but the trials do not prove it."
        return Result(verdict, f"Try {_beyond(unproven)}. {_next_step(trials)}", outcome="unclear")
    most_values = max((len(parameter.tried) for parameter in trials.parameters.values()), default=0)
    if most_values >= FEWEST_VALUES:
        return Result(verdict, _next_step(trials), outcome="passed")
    if most_values:
        verdict += " No parameter has enough values to show whether its range was wide enough."
    return Result(verdict, _next_step(trials), outcome="unclear" if most_values else "informs")


def _unfinished(search: Search) -> str:
    counts = [f"{count:,} {state}" for state, count in search.unfinished.items()]
    return f" Trials left out: {listing(counts)}." if counts else ""


def _undirected(trials: Trials) -> tuple[str, str]:
    search, scores = trials.search, trials.objective.scores
    how = "--direction minimize or --direction maximize"
    if search.ranked_by is None:
        names = listing([quote(objective.name) for objective in search.objectives])
        return (
            f"No best trial is named: the search has several objectives, {names}.{_unfinished(search)}",
            f"Choose one with --search-metric, and say which way it improves with {how}.",
        )
    return (
        f"No best trial is named, because the table does not say whether a higher or a lower value is better. "
        f"Values run from {number(np.nanmin(scores))} to {number(np.nanmax(scores))}.{_unfinished(search)}",
        f"Run again with {how}, as the study was created.",
    )


def _verdict(trials: Trials) -> str:
    search = trials.search
    count = plural(len(search.trials), "trial")
    chosen = trials.settings_of(trials.best)
    settings = listing([f"{short_name(name)} = {setting_text(value)}" for name, value in chosen.items()], 5)
    score = f"{trials.name} {number(trials.best_score)}" + (f", with {settings}" if settings else "")
    if trials.best != trials.top:
        top = f"Trial {search.trials[trials.top]:,} has the top score, {number(trials.top_score)}."
        return f"Of {count}, the search chose one that has {score}. {top}{_unfinished(search)}"
    said = f"The best of {count} has {score}."
    if search.rounds is not None:
        said += " It comes from the last round of halving, since earlier rounds had fewer resources."
    if ties := int((trials.objective.scores[trials.finalists] == trials.best_score).sum()) - 1:
        said += f" It is the first of {ties + 1:,} that tie."
    if trials.close is not None and len(trials.close) > ties + 1:
        said += f" It is one of {len(trials.close):,} trials within one standard error of the top."
    if len(trials.compared) > 1:
        said += " A score picked as the best of many trials is optimistic: expect less on new data."
    return said + _unfinished(search)


def _next_step(trials: Trials) -> str:
    steps = []
    if trials.close is not None and len(trials.close) > 1:
        steps.append("Among the trials within one standard error, prefer the simplest or the cheapest.")
    if trials.influential:
        steps.append(f"In a further search, concentrate on {listing([*map(quote, trials.influential[:2])])}.")
    return " ".join([*steps, "Quote the score on rows that the search never saw, not this one."])


def _search_edge(trials: Trials, edges: Mapping[str, Edge]) -> Finding:
    name, worst = max(edges.items(), key=lambda pair: pair[1].gain)
    title = (
        f"{capital(trials.name)} was still improving at the {worst.side} end of the range tried for {quote(name)}: "
        f"by {number(worst.gain)} from {setting_text(worst.from_)} to {setting_text(worst.edge)}."
    )
    advice = f"Search again with {_beyond(edges)}; the best value may lie outside the range."
    return Finding("search-edge", "warning", title, advice, evidence=Edges(edges), heading="The search was too narrow")


def _beyond(edges: Mapping[str, Edge]) -> str:
    words = {"upper": "above", "lower": "below"}
    return listing([f"{quote(name)} {words[edge.side]} {setting_text(edge.edge)}" for name, edge in edges.items()])


ANALYZER = Analyzer(
    "search",
    "Hyperparameter search",
    "Each trial trained the model with other settings and scored it on validation rows; scikit-learn's tables call "
    "those “test”. Trials within one standard error of the best cannot be told apart from it. A parameter matters by "
    "the share of the differences between trials' ranks that it alone explains.",
    analyze,
    raises=("search-edge",),
)
