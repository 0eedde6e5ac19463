"""A table of scores by training size."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from reportgen.core.errors import InputError
from reportgen.core.records import LearningCurve
from reportgen.core.settings import Settings
from reportgen.inputs.records.metric_names import higher_is_better, split_and_metric, words_of
from reportgen.inputs.tables.table import Table, read_table
from reportgen.wording import listing, quote

_SIZE = r"(train(ing)? )?(set )?sizes?( abs)?|n( train| samples)?|(train(ing)? )?(rows|samples|examples)"
_SCIKIT_LEARNS = r"(mean_)?scores?(_mean)?|mean"
_SEALED = (
    "{} may be measured on the sealed test split. If it comes from validation folds, write val for test in its name."
)


def read_learning_curve(source: Any, name: str, settings: Settings) -> LearningCurve:
    table = read_table(source, name, settings)
    size = next((column for column in table.columns if re.fullmatch(_SIZE, " ".join(words_of(column)))), None)
    scores = {
        split_and_metric(column): column
        for column in reversed(table.columns)
        if column != size and not {"std", "sd", "time", "size"} & set(words_of(column))
    }
    held_out = [key for split in ("val", "test") for key in reversed(scores) if key[0] == split]
    if size is None or not held_out or not table.rows:
        raise InputError(
            f"{name} needs the columns train_size, train_score and val_score, and a row per size and fold. "
            f"It has {listing([*map(quote, table.columns)], 8) or 'no columns'}, and {table.rows:,} rows."
        )
    sizes = table.numbers(size).astype(float)
    if (bad := ~(np.isfinite(sizes) & (sizes > 0))).any():
        raise table.error(size, int(np.argmax(bad)), "is not a training size. Give the number of training rows.")
    (split, metric), notes = held_out[0], []
    if split == "test":
        column = quote(scores[held_out[0]])
        if _fold_column(table) or re.fullmatch(_SCIKIT_LEARNS, metric.lower()):
            notes.append(f"{column} is read as the validation folds, which scikit-learn's learning_curve calls “test”.")
        elif settings.seal_test:
            return LearningCurve(sizes, np.full(table.rows, np.nan), notes=(_SEALED.format(column),))
        else:
            notes.append(f"The table has no validation score, so {column} stands in for it.")
    order = _by_fold(table)
    val = table.numbers(scores[held_out[0]]).astype(float)[order]
    train = table.numbers(scores["train", metric]).astype(float)[order] if ("train", metric) in scores else None
    metric = re.sub(r"^mean_|_mean$|^mean$", "", metric).replace("scores", "score") or "score"
    higher = higher_is_better(metric)
    if higher is None:
        higher = not _looks_like_an_error(sizes[order], train, val)
        notes.append(
            "A higher score is read as better."
            if higher
            else "A lower score is read as better: it is lower on training rows, and falls as data is added."
        )
    return LearningCurve(sizes[order], val, train, metric, higher, tuple(notes))


def _fold_column(table: Table) -> str | None:
    return next((column for column in table.columns if column.lower() == "fold"), None)


def _by_fold(table: Table) -> np.ndarray:
    fold = _fold_column(table)
    return np.arange(table.rows) if fold is None else np.argsort(table.levels(fold)[0], kind="stable")


def _looks_like_an_error(sizes: np.ndarray, train: np.ndarray | None, val: np.ndarray) -> bool:
    if train is None or not (known := np.isfinite(train + val)).any():
        return False
    sizes, train, val = sizes[known], train[known], val[known]
    falls = val[sizes == sizes.max()].mean() < val[sizes == sizes.min()].mean()
    smallest = sizes == sizes.min()
    return bool(falls and (val >= 0).all() and (train[smallest] < val[smallest]).all() and train.mean() < val.mean())
