"""The logs of XGBoost, LightGBM and CatBoost, which name sets of rows rather than columns."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen.core.records import Curve, History, Trainer
from reportgen.inputs.records import trainers
from reportgen.inputs.records.log_table import curve_of
from reportgen.inputs.records.metric_names import higher_is_better, split_and_metric
from reportgen.inputs.tables.table import Table
from reportgen.wording import listing, quote

_CATBOOST_NOTE = (
    "CatBoost calls its evaluation set “test”; it is read as validation, the last one if there are several."
)
# Beside the sets of rows: the last round that the model predicts with, and the number of the first in that count.
_KEPT_ROUND_KEYS = ("best_iteration", "first_round")
EvalsResult = Mapping[str, Mapping[str, Any]]


def from_catboost_tables(tables: Mapping[str, Table]) -> History:
    curves = [
        curve_of(column, split, table.numbers(table.columns[0]), table.numbers(column))
        for split, table in tables.items()
        for column in table.columns[1:]
        if not re.search(r":\d+$", column)  # an evaluation set before the last
    ]
    return _catboost_history(curves)


def from_catboost_document(document: Mapping[str, Any]) -> History:
    curves, meta = [], document["meta"]
    for kind, split in (("learn", "train"), ("test", "val")):
        for key in meta.get(f"{kind}_sets", [])[-1:]:
            entries = [
                entry for entry in document["iterations"] if len(entry.get(key, ())) == len(meta[f"{kind}_metrics"])
            ]
            steps = np.array([entry["iteration"] for entry in entries], dtype=float)
            for i, metric in enumerate(meta[f"{kind}_metrics"]):
                values = np.array([entry[key][i] for entry in entries], dtype=float)
                higher = {"Min": False, "Max": True}.get(metric.get("best_value"))
                curves.append(Curve(metric["name"], split, steps, values, higher))
    return _catboost_history(curves)


def _catboost_history(curves: list[Curve]) -> History:
    validated = any(curve.split == "val" for curve in curves)
    notes = (_CATBOOST_NOTE,) if validated else ()
    return History("iteration", tuple(c for c in curves if len(c.steps)), notes, trainer=trainers.CATBOOST)


def is_evals_result(document: Mapping[str, Any]) -> bool:
    """Whether it is laid out as {set of rows: {metric: [a value per round]}}."""
    sets = _sets_of(document)
    return bool(sets) and all(
        isinstance(metrics, Mapping) and all(isinstance(values, list | np.ndarray) for values in metrics.values())
        for metrics in sets.values()
    )


def _sets_of(document: Mapping[str, Any]) -> EvalsResult:
    return {name: metrics for name, metrics in document.items() if name not in _KEPT_ROUND_KEYS}


def from_evals_result(document: Mapping[str, Any]) -> History:
    result = _sets_of(document)
    splits = _splits_of(result)
    curves = [
        Curve(
            metric, split, np.arange(len(values), dtype=float), np.array(values, dtype=float), higher_is_better(metric)
        )
        for split, name in splits.items()
        for metric, values in result[name].items()
        if len(values)
    ]
    notes = ["Rounds are counted from 0."]
    if any(_stated_split(name) is None for name in result):
        roles = {"train": "the training set", "val": "validation", "test": "the test set"}
        taken = listing([f"{quote(name)} is read as {roles[split]}" for split, name in splits.items()])
        notes.append(f"The log does not say which rows each set holds: {taken}. Name the keys train and val to say.")
    trainer, kept = _booster_of(result, document.get("first_round")), document.get("best_iteration")
    return History("round", tuple(curves), tuple(notes), None if kept is None else int(kept) - trainer.offset, trainer)


def _booster_of(result: EvalsResult, first_round: int | None) -> Trainer:
    """Told by the names that each library gives to sets of rows and to metrics."""
    names = [*result, *(metric for metrics in result.values() for metric in metrics)]

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, name) for name in names)

    if first_round == 1 or (first_round is None and has(r"valid_\d+|(binary|multi)_(logloss|error)|l[12]")):
        return trainers.LIGHTGBM
    if has("learn|Logloss|MultiClass|RMSE"):
        return trainers.CATBOOST
    if first_round == 0 or has(r"validation_\d+|m?logloss|m?error|aucpr"):
        return trainers.XGBOOST
    return trainers.SOME_BOOSTER


def _stated_split(name: str) -> str | None:
    """None for validation_0 and the like, which give only a position."""
    return None if re.fullmatch(r"valid(ation)?_\d+", name) else split_and_metric(name)[0]


def _splits_of(result: EvalsResult) -> dict[str, str]:
    """Sets known only by position are taken in the order people pass them: training, validation, test."""
    stated = {split: name for name in reversed(list(result)) if (split := _stated_split(name))}
    unnamed = [name for name in result if _stated_split(name) is None]
    if "learn" in result:  # CatBoost watches the last set
        unnamed.reverse()
    free = [split for split in ("train", "val", "test") if split not in stated]
    if free[:2] == ["train", "val"]:
        if len(unnamed) == 1:
            free.remove("train")
        elif unnamed and _turns_up(result[unnamed[0]]) and not _turns_up(result[unnamed[1]]):
            free[:2] = "val", "train"
    return stated | dict(zip(free, unnamed, strict=False))


def _turns_up(metrics: Mapping[str, Any]) -> bool:
    """Boosting keeps lowering the loss on the rows that it is fitted to."""
    losses = [
        np.array(values, dtype=float)
        for metric, values in metrics.items()
        if higher_is_better(metric) is False and "error" not in metric and len(values)
    ]
    return any(loss[-1] - loss.min() > 0.01 * abs(loss.min()) for loss in losses)
