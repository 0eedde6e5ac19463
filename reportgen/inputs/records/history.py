"""Training logs as the trainers write them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError, OtherLayout, private
from reportgen.core.records import History
from reportgen.core.settings import Settings
from reportgen.core.table_files import format_suffix, stem
from reportgen.inputs.records import boosting_logs
from reportgen.inputs.records.log_table import history_of_table
from reportgen.inputs.records.metric_names import higher_is_better, split_and_metric
from reportgen.inputs.tables.documents import read_json
from reportgen.inputs.tables.table import read_table
from reportgen.wording import listing, quote

_CATBOOST_TABLES = {"learn_error": "train", "test_error": "val"}


def read_history(named: Sequence[tuple[str, Any]], settings: Settings) -> History:
    """`named` pairs each path, frame, dict or list with what messages call it."""
    for name, _ in named[1:]:
        if _log_of(name) != _log_of(named[0][0]):
            raise InputError(
                f"{named[0][0]} and {name} are both training logs. Move one away, or point at the one that you mean."
            )
    tables = [(name, source) for name, source in named if stem(Path(name)) in _CATBOOST_TABLES]
    if tables:
        history = boosting_logs.from_catboost_tables(
            {_CATBOOST_TABLES[stem(Path(name))]: read_table(source, name, settings) for name, source in tables}
        )
    else:
        history = max((_read_one(source, name, settings) for name, source in _latest(named)), key=_last_step)
    if not history.curves:
        # Lightning's test() writes a metrics.csv too.
        raise (OtherLayout if stem(Path(named[0][0])) == "metrics" else InputError)(
            f"{named[0][0]} holds no metric to follow. A training log has a row per epoch or step, "
            "and columns such as epoch, loss and val_loss."
        )
    return history


def _log_of(name: str) -> str:
    """The same for the files that make up one training run's log."""
    name = re.sub(r"(^|(?<=/))checkpoint-\d+/(?=trainer_state)", "", name)
    return re.sub(r"(learn_error|test_error|catboost_training)\.[^/]+$", "catboost", name)


def _latest(named: Sequence[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Each checkpoint repeats the log so far, so only the last one and the final state can be the longest."""
    numbers = [re.fullmatch(r"checkpoint-(\d+)", PurePosixPath(name).parent.name) for name, _ in named]
    last = max((int(number[1]) for number in numbers if number), default=0)
    return [pair for pair, number in zip(named, numbers, strict=True) if not number or int(number[1]) == last]


def _last_step(history: History) -> float:
    return max((curve.steps[-1] for curve in history.curves), default=0)


def _read_one(source: Any, name: str, settings: Settings) -> History:
    if isinstance(source, str | os.PathLike) and format_suffix(Path(source)) == ".json":
        source = read_json(Path(source), name, settings.encoding)
    elif not isinstance(source, pd.DataFrame):
        source = getattr(source, "history", source)  # what Keras's fit() returns
    try:
        return _from_object(source, name, settings)
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError) as error:
        cause = private(f" ({error})", "")
        raise InputError(
            f"{name} is not laid out as a training log{cause}. Save it again as the trainer gives it."
        ) from error


def _from_object(source: Any, name: str, settings: Settings) -> History:
    if isinstance(source, Mapping):
        if "iterations" in source and "meta" in source:
            return boosting_logs.from_catboost_document(source)
        if "log_history" in source:
            table = read_table(_entries(source["log_history"]), name, settings)
            history = history_of_table(table, settings.seal_test, by_step=True)
            return _with_kept_checkpoint(history, source)
        if len(inner := _inner_logs(source)) > 1:
            raise OtherLayout(f"{name} holds several logs: {listing([*map(quote, inner)])}. Save one of them alone.")
        if inner:
            return _from_object(source[inner[0]], name, settings)
        if boosting_logs.is_evals_result(source):
            return boosting_logs.from_evals_result(source)
        source = _aligned(source, name)
    elif isinstance(source, list):
        source = _entries(source)
    return history_of_table(read_table(source, name, settings), settings.seal_test)


def _inner_logs(document: Mapping[str, Any]) -> list[str]:
    """The keys that hold a whole log, as in {"config": …, "history": …} or a log per model."""

    def is_log(key: str, value: Any) -> bool:
        entry = value[-1] if isinstance(value, list) and value else value
        if not isinstance(entry, Mapping) or split_and_metric(key)[0]:
            return False
        curves = [str(column) for column in entry if entry is not value or isinstance(entry[column], list)]
        return any(key == "history" or split_and_metric(column)[0] for column in curves)

    if any(_is_curve(str(key)) and isinstance(value, list) for key, value in document.items()):
        return []
    return [key for key, value in document.items() if is_log(str(key), value)]


def _is_curve(key: str) -> bool:
    return higher_is_better(key) is not None and split_and_metric(key)[0] != "test"


def _entries(entries: list[Any]) -> pd.DataFrame:
    """A logged NaN becomes infinite, to tell a diverged loss from one that an entry leaves out."""
    frame = pd.DataFrame(entries)
    for column in frame.columns[frame.columns.isin(["loss", "eval_loss"])]:
        logged = np.array([entry.get(column) is not None for entry in entries])
        frame[column] = frame[column].mask(logged & frame[column].isna(), np.inf)
    return frame


def _with_kept_checkpoint(history: History, state: Mapping[str, Any]) -> History:
    kept = re.search(r"checkpoint-(\d+)\W*$", str(state.get("best_model_checkpoint")))
    return replace(history, kept_step=int(kept[1])) if kept else history


def _aligned(columns: Mapping[str, Any], name: str) -> dict[str, Any]:
    """With validation_freq=k, Keras lists validation values for every k-th epoch only, and does not say k."""
    lists = {key: values for key, values in columns.items() if isinstance(values, list | tuple | np.ndarray)}
    epochs = max(map(len, lists.values()), default=0)
    aligned = {
        key: values
        for key, values in columns.items()
        if isinstance(values, pd.Series) or (isinstance(values, Mapping) and all(str(row).isdigit() for row in values))
    }
    for key, values in lists.items():
        if not len(values):
            continue
        fitting = range(epochs // (len(values) + 1) + 1, epochs // len(values) + 1)
        if len(fitting) != 1 and not _is_curve(key):  # class names, a final test score
            continue
        if len(fitting) != 1:
            raise InputError(
                f"{name} has {len(values):,} values of {key!r} for {epochs:,} epochs, so their epochs are unknown. "
                "Save the log as a table with an epoch column."
            )
        aligned[key] = pd.Series(list(values), index=range(fitting[0] - 1, epochs, fitting[0]))
    return aligned
