"""A table of hyperparameter trials: scikit-learn's cv_results_, Optuna's trials_dataframe(), or your own."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError, OtherLayout
from reportgen.core.records import Objective, Search
from reportgen.core.settings import Settings, did_you_mean
from reportgen.core.spelling import label_key
from reportgen.inputs.records.metric_names import higher_is_better, split_and_metric, words_of
from reportgen.inputs.records.parameters import read_parameters
from reportgen.inputs.tables.table import UNNAMED, Table, read_table
from reportgen.wording import listing, quote

USUAL_FOLDS = 5
_STATES = {"FAIL": "failed", "FAILED": "failed", "PRUNED": "pruned", "RUNNING": "still running", "WAITING": "waiting"}
_NOT_A_PARAMETER = (
    r"number|trial( id| number)?|id|run|state|status|rank.*|(in )?fold\b.*|params|chosen|best (epoch|iteration)"
    r"|.*\b(std|time|seconds|duration|date|datetime)\b.*"
)


def read_search(source: Any, name: str, settings: Settings) -> Search:
    table = read_table(_with_parameters_as_text(source), name, settings)
    if _suffixes(table, "mean_test_"):
        search = _from_cv_results(table, settings)
    elif _suffixes(table, r"params[_.]") and any(re.fullmatch(r"values?(_.+)?", column) for column in table.columns):
        search = _from_optuna(table, settings)
    else:
        search = _from_own_table(table, settings)
    if not table.rows or not (search.objectives or settings.seal_test):
        raise OtherLayout(
            f"{name} holds no scored trials. A search has a row per trial, its parameters, and a column such as "
            "mean_test_score, value or val_loss; name another with --search-metric."
        )
    return search


def _with_parameters_as_text(source: Any) -> Any:
    """A live cv_results_ holds estimators, tuples and masked arrays, which no table column can."""
    if not isinstance(source, Mapping | pd.DataFrame):
        return source
    return {key: _as_text(source[key]) if str(key).startswith("param") else source[key] for key in source}


def _as_text(values: Any) -> list[str | None]:
    return [None if _is_blank(value) else str(value) for value in values]


def _is_blank(value: Any) -> bool:
    return any(value is blank for blank in (None, pd.NA, np.ma.masked)) or (
        isinstance(value, float) and np.isnan(value)
    )


def _suffixes(table: Table, prefix: str) -> dict[str, str]:
    """What follows the prefix → the column."""
    return {match[1]: column for column in table.columns if (match := re.fullmatch(prefix + "(.+)", column))}


def _scores(table: Table, column: str) -> np.ndarray:
    scores = table.numbers(column).astype(float)
    return np.where(np.isfinite(scores), scores, np.nan)


def _stops(table: Table) -> pd.Series:
    """Why each trial did not finish; missing where it did."""
    if "state" not in table.columns:
        return pd.Series(None, index=range(table.rows), dtype=object)
    return table.text("state").str.strip().str.upper().str.removeprefix("TRIALSTATE.").map(_STATES)


def _final_scores(table: Table, column: str) -> np.ndarray:
    """A pruned trial's value is from part-way through its training, so it does not compare with the others."""
    return np.where(_stops(table).isna(), _scores(table, column), np.nan)


def _from_cv_results(table: Table, settings: Settings) -> Search:
    objectives = tuple(_cv_objective(table, metric) for metric in _suffixes(table, "mean_test_"))
    notes = []
    if settings.seal_test:
        notes.append("The “test” scores are shown, since that is what scikit-learn calls a search's validation folds.")
    if settings.direction == "minimize":
        notes.append("--direction does not apply: scikit-learn negates losses, so a higher score is always better.")
    if any(objective.errors is not None and objective.fold_scores is None for objective in objectives):
        notes.append(f"The table does not give the number of folds; standard errors assume {USUAL_FOLDS}.")
    rounds = table.numbers("iter") if {"iter", "n_resources"} <= set(table.columns) else None
    parameters = _suffixes(table, "param_") or _suffixes(table, r"params\.")
    if not parameters and "params" not in table.columns:
        parameters = {c: c for c in _own_columns(table) if not re.match(r"(mean|split\d+)_(test|train)_", c)}
    return _search(table, objectives, parameters, settings, notes, rounds)


def _cv_objective(table: Table, metric: str) -> Objective:
    folds = [_scores(table, c) for c in table.columns if re.fullmatch(rf"split\d+_test_{re.escape(metric)}", c)]
    fold_scores = np.column_stack(folds) if len(folds) > 1 else None
    errors = None
    if fold_scores is not None:
        errors = fold_scores.std(axis=1, ddof=1) / np.sqrt(len(folds))
    elif not folds and f"std_test_{metric}" in table.columns:
        errors = _scores(table, f"std_test_{metric}") / np.sqrt(USUAL_FOLDS - 1)
    train = _scores(table, f"mean_train_{metric}") if f"mean_train_{metric}" in table.columns else None
    return Objective(metric, _scores(table, f"mean_test_{metric}"), True, errors, fold_scores, train)


def _from_optuna(table: Table, settings: Settings) -> Search:
    objectives = tuple(
        Objective(re.sub(r"^values?_(?=\D)", "", column), _final_scores(table, column), None)
        for column in table.columns
        if re.fullmatch(r"values?(_.+)?", column) and not _is_sealed(column, settings)
    )
    search = _search(table, objectives, _suffixes(table, r"params[_.]"), settings, [])
    if len(objectives) > 1 and not settings.search_metric:
        search = replace(search, ranked_by=None, notes=())
    return _directed(search, settings)


def _own_columns(table: Table) -> list[str]:
    """Parameters and results, without the bookkeeping."""
    return [
        column
        for column in table.columns
        if not column.startswith(UNNAMED) and not re.fullmatch(_NOT_A_PARAMETER, " ".join(words_of(column)))
    ]


def _from_own_table(table: Table, settings: Settings) -> Search:
    columns = [column for column in _own_columns(table) if not _is_sealed(column, settings)]
    results = [column for column in columns if column == settings.search_metric or _is_result(table, column)]
    parameters = {re.sub(r"^params?_", "", column): column for column in columns if column not in results}
    varied = [*parameters.values(), *({"params"} & set(table.columns))]
    folded, notes = any(column.lower() == "fold" for column in table.columns), []
    if results and not varied and (folded or "fit_time" in table.columns):  # as cross_validate() gives
        raise OtherLayout(f"{table.name} has scores by fold but no parameters, so it is not a search.")
    if results and folded and (means := _means_over_folds(table, varied, results, settings)).rows < table.rows:
        table = means
        notes.append("Each trial's scores are means over its folds.")
    results.sort(key=lambda column: ["val", None, "test", "train"].index(split_and_metric(column)[0]))
    objectives = tuple(Objective(column, _final_scores(table, column), higher_is_better(column)) for column in results)
    return _directed(_search(table, objectives, parameters, settings, notes), settings)


def _means_over_folds(table: Table, varied: list[str], results: list[str], settings: Settings) -> Table:
    """A trial that stopped in any fold keeps that state, and so has no score."""
    numbered = [c for c in ("number", "trial") if c in table.columns and len(table.levels(c)[1]) < table.rows]
    keys = [table.text(column).rename(column) for column in dict.fromkeys([*numbered, *varied])]
    folds = pd.DataFrame({column: _scores(table, column) for column in results})
    trials = folds.groupby(keys, sort=False, dropna=False).mean()
    if "state" in table.columns:
        states = table.text("state").where(_stops(table).notna())
        trials["state"] = states.groupby(keys, sort=False, dropna=False).first().fillna("COMPLETE").to_numpy()
    return read_table(trials.reset_index(), table.name, settings)


def _is_result(table: Table, column: str) -> bool:
    """l1_ratio and loss_weight are parameters, though they start like metrics."""
    words = words_of(column) or [""]
    scored = (
        words[-1] in ("score", "value", "objective")
        or (higher_is_better(words[-1]) is not None and words[-1] not in ("l1", "l2", "cost"))
        or words[0] in ("accuracy", "precision", "recall", "f1", "auc")
        or (words[0] in ("val", "valid", "cv", "oof", "test", "train", "mean") and higher_is_better(column) is not None)
    )
    return scored and not column.startswith("param") and table.is_numeric(column)


def _is_sealed(column: str, settings: Settings) -> bool:
    """Whatever is named after the test split, such as test_errors, but for a setting such as test_size."""
    split, rest = split_and_metric(column)
    return settings.seal_test and split == "test" and rest != "size" and not column.startswith("param")


def _directed(search: Search, settings: Settings) -> Search:
    """--direction speaks for the objective that ranks the trials."""
    if not settings.direction:
        return search
    objectives = (
        replace(objective, higher_is_better=settings.direction == "maximize")
        if objective.name == search.ranked_by
        else objective
        for objective in search.objectives
    )
    return replace(search, objectives=tuple(objectives))


def _search(
    table: Table,
    objectives: tuple[Objective, ...],
    parameters: Mapping[str, str],
    settings: Settings,
    notes: list[str],
    rounds: np.ndarray | None = None,
) -> Search:
    trials, numbered = _trial_numbers(table)
    names = [objective.name for objective in objectives]
    # A training score can rise down a grid by itself, so only the rows that the first metric uses count.
    alike = [o for o in objectives if split_and_metric(o.name)[0] == split_and_metric(names[0])[0]]
    sorted_by = [objective.name for objective in alike if _is_sorted(objective)]
    ranked_by = _chosen_metric(names, table.name, settings) or next(iter(sorted_by + names), None)
    if len(names) > 1 and not settings.search_metric:
        reason = "the headline metric" if ranked_by == settings.metric else "the first of the table's metrics"
        reason = "by which the table is sorted" if ranked_by in sorted_by else reason
        notes = [*notes, f"Trials are ranked by {quote(str(ranked_by))}, {reason}; --search-metric changes that."]
    unscored = [np.isnan(objective.scores) for objective in objectives if objective.name == ranked_by]
    unfinished = Counter(_stops(table).astype(object).fillna("failed")[unscored[0]] if unscored else ())
    return Search(
        trials,
        read_parameters(table, parameters),
        objectives,
        ranked_by,
        unfinished=dict(sorted(unfinished.items())),
        rounds=rounds,
        in_order=numbered or not sorted_by,
        notes=tuple(notes),
        chosen=_chosen_row(table),
    )


def _chosen_row(table: Table) -> int | None:
    if "chosen" not in table.columns:
        return None
    codes, spellings = table.levels("chosen")
    rows = np.flatnonzero(np.isin(codes, [code for code, text in enumerate(spellings) if label_key(text) == "1"]))
    return int(rows[0]) if len(rows) == 1 else None


def _chosen_metric(names: list[str], table: str, settings: Settings) -> str | None:
    if not settings.search_metric:
        return settings.metric if settings.metric in names else None
    spellings = (settings.search_metric, re.sub(r"^(mean_test|values?)_", "", settings.search_metric))
    for spelling in (*spellings, f"values_{settings.search_metric}"):
        if spelling in names:
            return spelling
    raise InputError(
        f"--search-metric is {settings.search_metric!r}, which {table} does not have."
        f"{did_you_mean(settings.search_metric, names)} Choose from {listing(names, 12)}."
    )


def _trial_numbers(table: Table) -> tuple[np.ndarray, bool]:
    """The trials' numbers, and whether the table gave them."""
    for column in table.columns:
        if (column in ("number", "trial") or column.startswith(UNNAMED)) and table.is_numeric(column):
            numbers = table.numbers(column)
            if np.isfinite(numbers).all() and len(np.unique(numbers)) == table.rows:
                return numbers.astype(np.int64), True
    return np.arange(table.rows), False


def _is_sorted(objective: Objective) -> bool:
    """Best first, over enough distinct scores that chance is no explanation."""
    scores = objective.scores[np.isfinite(objective.scores)] * (-1 if objective.higher_is_better is False else 1)
    return len(np.unique(scores)) > 4 and bool((np.diff(scores) <= 0).all())
