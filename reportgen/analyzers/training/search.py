"""A hyperparameter search: its best trial, what mattered, and whether it looked in the right range."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.training import search_blocks
from reportgen.analyzers.training.search_trials import Trials, setting_text
from reportgen.core.blocks import Text
from reportgen.core.records import Search
from reportgen.core.report import Finding
from reportgen.stats.trends import ONE_SIDED_Z, headroom
from reportgen.stats.tuning import rise_at_edge, trial_noise
from reportgen.study import Study
from reportgen.wording import capital, listing, number, plural, quote

USEFUL_GAIN = 0.02  # of the headroom
SMALLEST_GAIN = 0.002  # in a score between 0 and 1
_COUNT = r"^(n|num|min|max)_|depth|lea(f|ves)|neighbou?rs|layers|degree|units|size|^[kp]$|epochs|iter"
_SHARE = r"sample|ratio|fraction|features|_df$|dropout|momentum|share|percent|prob|rsm|^nu$|^rho$|gamma|beta"
_STARTS_AT_TWO = r"min_samples_split|num_leaves|max_leaf_nodes|n_clusters|bins?$"


def analyze(study: Study) -> Result:
    search = study.run.search
    if search is None:
        raise Skipped("Add a search table: scikit-learn's cv_results_ or Optuna's trials_dataframe(), saved as CSV.")
    if not search.objectives:
        raise Skipped("Score the trials on validation rows: this search has only sealed test figures.")
    objective = next((each for each in search.objectives if each.name == search.ranked_by), search.objectives[0])
    values: dict[str, Any] = {
        "best_score": None,
        "best_params": None,
        "metric": search.ranked_by,
        "trials": len(search.trials),
    }
    if np.isnan(objective.scores).all():
        return Result(f"No trial has a score.{_unfinished(search)}", "Fix what stops the trials.", values=values)
    trials = Trials(search, objective)
    notes = [Text("How the search was read:", search.notes)] if search.notes else []
    if objective.higher_is_better is None:
        return Result(*_undirected(trials), [*search_blocks.landscape(trials), *notes], values=values)
    values |= {
        "best_score": trials.best_score,
        "best_params": trials.settings_of(trials.best),
        "best_trial": search.trials[trials.best],
        "within_one_standard_error": None if trials.close is None else search.trials[trials.close].tolist(),
        "importance": {name: effect.share for name, effect in trials.effects.items()},
    }
    finding = _search_edge(trials)
    return Result(
        _verdict(trials),
        finding.advice if finding else _next_step(trials),
        [*search_blocks.leaders(trials), *search_blocks.landscape(trials), *search_blocks.progress(trials), *notes],
        [finding] if finding else [],
        values,
    )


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
    settings = listing([f"{name} = {setting_text(v)}" for name, v in trials.settings_of(trials.best).items()], 5)
    said = f"The best of {count} has {trials.name} {number(trials.best_score)}{f', with {settings}' * bool(settings)}."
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


def _search_edge(trials: Trials) -> Finding | None:
    objective, rows = trials.objective, trials.compared
    if len(rows) < 3:
        return None
    higher = bool(objective.higher_is_better)
    useful = max(
        USEFUL_GAIN * headroom(trials.best_score, higher),
        SMALLEST_GAIN * (higher and 0 <= trials.best_score <= 1),
        trials.best_error or 0.0,
    )
    folds, errors = (None if array is None else array[rows] for array in (objective.fold_scores, objective.errors))
    noise = trial_noise(folds, errors, trials.gains)
    edges: dict[str, dict[str, Any]] = {}
    for name in trials.parameters:
        for upper in (False, True):
            rise = rise_at_edge(name, trials.parameters, trials.gains, upper, noise)
            if rise and rise.z >= ONE_SIDED_Z and rise.gain > useful and _is_open(trials, name, upper):
                edge = float(trials.parameters[name].tried[-1 if upper else 0])
                side = "upper" if upper else "lower"
                edges[name] = {"side": side, "edge": edge, "from": rise.start, "gain": rise.gain}
    if not edges:
        return None
    name, worst = max(edges.items(), key=lambda pair: pair[1]["gain"])
    title = (
        f"{capital(trials.name)} was still improving at the {worst['side']} end of the range tried for {quote(name)}: "
        f"by {number(worst['gain'])} from {setting_text(worst['from'])} to {setting_text(worst['edge'])}."
    )
    onward = [
        f"{quote(name)} {'above' if edge['side'] == 'upper' else 'below'} {setting_text(edge['edge'])}"
        for name, edge in edges.items()
    ]
    advice = f"Search again with {listing(onward)}; the best value may lie outside the range."
    return Finding("search-edge", "warning", title, advice, evidence={"parameters": edges})


def _is_open(trials: Trials, name: str, upper: bool) -> bool:
    """Whether there is anything beyond this edge that could be tried, and has not been."""
    everything, tried = trials.all_parameters[name], trials.parameters[name].tried
    edge, word = tried[-1 if upper else 0], name.lower().rpartition("__")[2]
    chosen = everything.numbers[trials.best]
    if re.search("seed|random_state", word) or edge != everything.tried[-1 if upper else 0]:  # trials beyond it failed
        return False
    if trials.search.rounds is not None and not trials.parameters[name].is_continuous and chosen != edge:
        return False
    whole = bool((tried % 1 == 0).all())
    if upper:
        unlimited = word.startswith("max_") and (None in everything.levels or tried[0] == -1)
        is_share = tried[0] >= 0 and 0.98 <= edge <= 1 and re.search(_SHARE, word) and (word != "gamma" or edge < 1)
        return not (unlimited or is_share)
    if edge == 0 or (edge == -1 and tried[1] > 0 and whole):
        return False
    # Random draws from a range that starts at zero come close to it, but never reach it.
    if not trials.parameters[name].is_logarithmic and 0 < edge < 3 * tried[-1] / len(tried) and not whole:
        return not trials.parameters[name].is_continuous
    floor = 2 if re.search(_STARTS_AT_TWO, word) else 1
    return not (whole and edge == floor and (floor == 2 or re.search(_COUNT, word) or tried[1] == 2))


ANALYZER = Analyzer(
    "search",
    "Hyperparameter search",
    "Each trial trained the model with other settings and scored it on validation rows; scikit-learn's tables call "
    "those “test”. Trials within one standard error of the best cannot be told apart from it. A parameter matters by "
    "the share of the differences between trials' ranks that it alone explains.",
    analyze,
    raises=("search-edge",),
)
