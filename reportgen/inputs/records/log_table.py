"""A training log with a row per epoch, step or logging call: Keras, Lightning, Hugging Face, Ultralytics, your own."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from reportgen.core.errors import OtherLayout
from reportgen.core.records import Curve, History, Trainer
from reportgen.inputs.records import trainers
from reportgen.inputs.records.metric_names import higher_is_better, split_and_metric, words_of
from reportgen.inputs.tables.margins import without_repeated_headers
from reportgen.inputs.tables.table import UNNAMED, Table
from reportgen.wording import quote

_COUNTERS = {
    "epoch": r"((train|trainer) )?epochs?( (num|number|no|idx|index))?|ep",
    "step": r"((train|trainer) )?(global )?steps?",
    "iteration": r"(training )?(iter|iterations?)",
    "round": r"(boosting )?rounds?|number of trees",
}
_BOOKKEEPING = r"\b(lr|learning rate|grad norm|time|timestamp|runtime|per second|flos|std|stdv|fold|tokens|seed)\b"
_RUN = r"(model|run|experiment|config|method|optimi[sz]er|arch|architecture|trial|seed)( name| id)?"
Columns = dict[tuple[str, str], np.ndarray]  # (split, metric) → a value per row, NaN where the row has none


def history_of_table(table: Table, seal_test: bool, by_step: bool = False) -> History:
    table = without_repeated_headers(table)
    counters = {
        unit: _counts(table, column) for unit, pattern in _COUNTERS.items() if (column := _find(table, pattern))
    }
    counters = {unit: np.where(np.isfinite(counts), counts, np.nan) for unit, counts in counters.items()}
    columns = _metric_columns(table)
    if not columns:
        return History("epoch", ())
    notes = []
    if seal_test:  # so that not even their gaps have a say; the analysis skips a log that has nothing else
        columns = {key: values for key, values in columns.items() if key[0] != "test"} or columns
    if any(re.fullmatch("test-.+-mean", column) for column in table.columns):
        notes.append("The “test” columns are read as validation, since that is what xgb.cv calls its held-out folds.")
    columns = _without_closing_evaluation(table, columns)
    if {"epoch", "step"} <= counters.keys():
        by_step |= any(column.startswith("eval_") for column in table.columns)
        fitting = ~_after_the_fit(columns, counters["epoch"], counters["step"]) | by_step
        columns = {key: np.where(fitting, values, np.nan) for key, values in columns.items()}
    if counters:
        unit = _unit_of(counters, columns, by_step)
        steps = counters[unit]
    else:
        unit = "round" if any(column.endswith("-mean") for column in table.columns) else "epoch"
        steps = _row_numbers(table)
        notes.append(f"The log has no {unit} column, so its rows are counted from {steps[0]:.0f}.")
    folded = _find(table, "fold") is not None
    if folded:
        notes.append("The curves are means over the folds.")
    elif any(_superseded(steps[~np.isnan(values + steps)]).any() for values in columns.values()):
        if (run := _find(table, _RUN)) and (runs := len(table.levels(run)[1])) > 1:
            raise OtherLayout(f"{table.name} holds the logs of {runs} runs, told apart by {quote(run)}. Keep one.")
        notes.append(f"The {unit} count goes back, as when training is run again; the later rows replace the earlier.")
    columns, summed = _with_total_loss(_with_divergence(columns))
    curves = [curve_of(metric, split, steps, values, folded) for (split, metric), values in columns.items()]
    # A lone test figure is the final evaluation, not a curve.
    kept = tuple(curve for curve in curves if len(curve.steps) > (curve.split == "test"))
    trainer = _trainer_of(table, counters, columns, unit, by_step)
    return History(unit, kept, (*notes, *summed), trainer=trainer)


def _trainer_of(
    table: Table, counters: dict[str, np.ndarray], columns: Columns, unit: str, is_hugging_face: bool
) -> Trainer | None:
    """Told from the layout; None for a log of the user's own making."""
    names = table.columns
    from_zero = bool((counters.get("epoch", _row_numbers(table)) == 0).any())
    if is_hugging_face:
        return trainers.HUGGING_FACE if unit == "step" else None
    if any(name.startswith("metrics/") for name in names) and any(re.match("lr/pg|x/lr", name) for name in names):
        return trainers.ULTRALYTICS_FROM_ZERO if from_zero else trainers.ULTRALYTICS
    if not counters and unit == "round":
        lightgbm = any(name.endswith("-stdv") for name in names)
        return (trainers.LIGHTGBM if lightgbm else trainers.XGBOOST) if from_zero else None
    if counters.keys() == {"epoch", "step"} and from_zero and not _logged(columns, "val").all():
        lightning = trainers.LIGHTNING_BY_EPOCH if unit == "epoch" else trainers.LIGHTNING_BY_STEP
        return lightning if table.name.endswith("metrics.csv") else None
    is_keras = counters.keys() <= {"epoch"} and from_zero and {"loss", "val_loss"} <= set(names)
    return trainers.KERAS if is_keras else None


def curve_of(metric: str, split: str, steps: np.ndarray, values: np.ndarray, folded: bool = False) -> Curve:
    """A point per step: the mean of training batches or of folds, else the step's last evaluation."""
    curve = Curve(metric, split, steps[:0], values[:0], higher_is_better(metric))
    rows = np.flatnonzero(~np.isnan(values) & np.isfinite(steps))
    if not len(rows):
        return curve
    if not folded:
        rows = rows[~_superseded(steps[rows])]
    rows = rows[np.argsort(steps[rows], kind="stable")]
    steps, values = steps[rows].astype(float), values[rows].astype(float)
    starts = np.flatnonzero(np.diff(steps, prepend=-np.inf))
    ends = np.append(starts[1:], len(steps))
    merged = np.add.reduceat(values, starts) / (ends - starts) if folded or split == "train" else values[ends - 1]
    return replace(curve, steps=steps[starts], values=merged)


def _superseded(steps: np.ndarray) -> np.ndarray:
    """The rows that a later restart went back over. Rows that are merely out of order repeat no step."""
    back = np.diff(steps) < 0
    if not back.any() or len(np.unique(steps)) == len(steps):
        return np.zeros(len(steps), dtype=bool)
    restarts = np.append(np.where(back, steps[1:], np.inf), np.inf)
    return steps >= np.minimum.accumulate(restarts[::-1])[::-1]


def _find(table: Table, pattern: str) -> str | None:
    matches = (column for column in table.columns if re.fullmatch(pattern, " ".join(words_of(column))))
    return next((column for column in matches if not table.is_empty(column)), None)


def _counts(table: Table, column: str) -> np.ndarray:
    """3 for `3/10`."""
    if table.is_numeric(column):
        return table.numbers(column)
    counts = table.text(column).str.extract(r"^\s*(\d+) ?/ ?\d+\s*$")[0]
    return counts.to_numpy(dtype=float) if counts.notna().all() else table.numbers(column)


def _row_numbers(table: Table) -> np.ndarray:
    first = table.columns[0]
    has_index = first.startswith(UNNAMED) and table.is_numeric(first) and np.isfinite(table.numbers(first)).all()
    return table.numbers(first) if has_index else np.arange(table.rows, dtype=float)


def _named_values(table: Table) -> dict[str, np.ndarray]:
    """Long layouts, which name the metric or the split in a cell, become a column per metric and split."""
    named = {}
    for column in table.columns:
        words = " ".join(words_of(column))
        if column.startswith(UNNAMED) or any(re.fullmatch(pattern, words) for pattern in _COUNTERS.values()):
            continue
        if table.is_numeric(column) or (higher_is_better(column) is not None and not _holds_lists(table, column)):
            named[column] = table.numbers(column)
    value = _find(table, "value")
    if value in named and (key := _find(table, "metric|key|name|tag")):
        codes, names = table.levels(key)
        named = {name: np.where(codes == i, named[value], np.nan) for i, name in enumerate(names)}
    sided = any(split_and_metric(column)[0] == "val" for column in named)  # then a phase is a stage of training
    if not sided and (split := _find(table, "split|phase|stage|mode|set|dataset")) and not table.is_numeric(split):
        codes, names = table.levels(split)
        named = {
            f"{name}_{column}": np.where(codes == i, values, np.nan)
            for column, values in named.items()
            for i, name in enumerate(names)
            if split_and_metric(name)[0]
        } or named
    return named


def _holds_lists(table: Table, column: str) -> bool:
    """Keras writes a per-class metric as a bracketed list."""
    return bool(table.text(column).str.contains("[", regex=False).any())


def _metric_columns(table: Table) -> Columns:
    named = {
        name: values
        for name, values in _named_values(table).items()
        if not re.search(_BOOKKEEPING, " ".join(words_of(name))) or "loss" in name.lower().split("_")[-1:]
        if "best" not in words_of(name)  # the best so far
    }
    if "loss" in named and ("train_runtime" in table.columns or np.isfinite(named.get("train_loss", [])).sum() == 1):
        named.pop("train_loss", None)  # Hugging Face's average over the whole run
    columns: Columns = {}
    said = set(map(split_and_metric, named))
    sides_named = {"train_loss", "valid_loss"} <= set(named)  # as in fastai, whose bare metrics are validation's
    # Lightning writes x_step and x_epoch for one metric; the epoch's figure is the steadier.
    for name in sorted(named, key=lambda name: bool(re.search(r"_step(/|$)", name))):
        split, metric = split_and_metric(re.sub(r"(_step|_epoch)(?=/|$)|/dataloader_idx_0$|-mean$", "", name))
        if name.startswith("metrics/"):  # Ultralytics measures these on validation
            split, metric = split or "val", metric.removeprefix("metrics/")
        if sides_named and not split and ("val", metric) not in said and higher_is_better(metric) is not None:
            split = "val"
        if split == "test" and name.endswith("-mean"):  # xgb.cv's held-out folds
            split = "val"
        if (split or higher_is_better(metric) is not None) and not np.isnan(named[name]).all():
            columns.setdefault((split or "train", metric or "score"), named[name])
    return columns


def _logged(columns: Columns, *splits: str) -> np.ndarray:
    """The rows that hold a figure for one of these splits."""
    rows = np.zeros(len(next(iter(columns.values()))), dtype=bool)
    for (split, _), values in columns.items():
        if split in splits:
            rows |= ~np.isnan(values)
    return rows


def _without_closing_evaluation(table: Table, columns: Columns) -> Columns:
    """After Hugging Face's summary, evaluate() scores the restored best checkpoint or other rows at the last step."""
    if "train_runtime" not in table.columns:
        return columns
    after = np.arange(table.rows) > np.flatnonzero(table.levels("train_runtime")[0] >= 0).max(initial=-1)
    if _logged(columns, "train")[after].any() or not _logged(columns, "val")[~after].any():
        return columns
    return {key: np.where(after, np.nan, values) for key, values in columns.items()}


def _after_the_fit(columns: Columns, epoch: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Lightning logs a separate validate() under the next epoch's number, though nothing was trained in it."""
    trained, validated = _logged(columns, "train") & ~np.isnan(epoch), _logged(columns, "val") & ~np.isnan(epoch)
    last = validated & (epoch == epoch[validated].max(initial=-1))
    earlier = validated & ~last
    if not earlier.any() or (trained & (epoch >= epoch[last][0])).any():
        return np.zeros(len(epoch), dtype=bool)
    every_epoch_trains = np.isin(epoch[earlier], epoch[trained]).all()
    spacing = np.diff(step[earlier], prepend=-1)[-1]
    return last & (every_epoch_trains or step[last][0] - step[earlier][-1] <= 1 < spacing)


def _unit_of(counters: dict[str, np.ndarray], columns: Columns, by_step: bool) -> str:
    finer = next((unit for unit in counters if unit != "epoch"), None)
    if finer is None or "epoch" not in counters:
        return finer or "epoch"
    validated = _logged(columns, "val") if _logged(columns, "val").any() else _logged(columns, "train", "test")
    epoch, step = counters["epoch"][validated], counters[finer][validated]
    if by_step or np.isnan(epoch).any():
        return finer
    restarts_each_epoch = ((np.diff(epoch) > 0) & (np.diff(step) <= 0)).any()
    within_epochs = ((np.diff(epoch) == 0) & (np.diff(step) > 0)).any() or (epoch % 1).any()
    return finer if within_epochs and not restarts_each_epoch else "epoch"


def _with_divergence(columns: Columns) -> Columns:
    """Where a log with every loss on every row goes on without any, they became NaN."""
    losses = [key for key in columns if key[1].lower().endswith("loss")]
    missing = np.array([np.isnan(columns[key]) for key in losses])
    if not losses:
        return columns
    lost = np.logical_and.accumulate(missing[:, ::-1], axis=1)[:, ::-1]
    if lost.all(axis=0).sum() < 2 or (missing != lost).any():  # one such row may be a summary, or half written
        return columns
    return columns | {key: np.where(rows, np.inf, columns[key]) for key, rows in zip(losses, lost, strict=True)}


def _with_total_loss(columns: Columns) -> tuple[Columns, list[str]]:
    """A detector logs the parts of its loss, but not their sum."""
    if ("val", "total_loss") in columns:
        return dict(sorted(columns.items(), key=lambda item: item[0][1] != "total_loss")), []
    parts = [metric for split, metric in columns if split == "val" and metric.endswith("_loss")]
    if len(parts) < 2 or ("val", "loss") in columns or any(("train", part) not in columns for part in parts):
        return columns, []
    totals = {(split, "loss"): np.sum([columns[split, part] for part in parts], axis=0) for split in ("train", "val")}
    return totals | columns, [f"The loss is the sum of {', '.join(parts)}."]
