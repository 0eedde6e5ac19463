"""Every held-out row with its answers, its loss, its place in the user's file, and the analyses' flags."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.analyzers.analyzer import Analyzer
from reportgen.core.errors import InputError
from reportgen.core.report import Section
from reportgen.core.rows import LEADING_COLUMNS, Flag
from reportgen.core.run import MISSING, Run, Split, is_present
from reportgen.study import Study
from reportgen.study.identity import label_codes
from reportgen.study.scoring import own_points, predictions_of
from reportgen.tasks.classification import has_probabilities
from reportgen.tasks.formulas import row_log_losses
from reportgen.tasks.scored import Scored

Columns = dict[str, pa.Array]
_PLACE_COLUMNS = {"row": "source_row", "sheet row": "sheet_row"}  # other units are their own column's name


def held_out_rows(run: Run, analyzers: Sequence[Analyzer], sections: Mapping[str, Section]) -> list[pa.Table]:
    if run.settings.redact:
        raise InputError("A redacted report lists no rows. Build it again without redact.")
    # A new study, so that a report stays small and can be pickled. It lacks the user's own metrics, and needs none.
    study = Study(replace(run, settings=replace(run.settings, metric=None)))
    splits = [split for name, split in run.splits.items() if name != "train" and not study.is_sealed(name)]
    if not splits:
        raise InputError("A .csv output lists the unsealed held-out rows, and this run has none. Drop that output.")
    flags = [flag for each in analyzers if each.id in sections for flag in each.flags(study, sections[each.id])]
    parts = [
        [_leading(study, split) for split in splits],
        [_outputs(study, split) for split in splits],
        [_flags(study, split, flags) for split in splits],
        [_whereabouts(split) for split in splits],
    ]
    names = dict.fromkeys(name for part in parts for columns in part for name in columns)
    tables = []
    for split, *own in zip(splits, *parts, strict=True):
        known = {name: column for columns in own for name, column in columns.items()}
        tables.append(pa.table({name: known.get(name, pa.nulls(split.rows)) for name in names}))
    return tables


def _leading(study: Study, split: Split) -> Columns:
    loss = np.full(split.rows, np.nan)
    if (scored := study.scored.get(split.name)) is not None:
        loss[scored.rows] = _losses(scored)
    columns = (
        _words(np.zeros(split.rows, np.int8), [split.name]),
        pa.array(np.arange(split.rows) if split.input_rows is None else split.input_rows),
        pa.nulls(split.rows) if split.ids is None else _cells(split.ids),
        _answers(study, split, split.label),
        _predictions(study, split),
        _numbers(loss),
    )
    return dict(zip(LEADING_COLUMNS, columns, strict=True))


def _losses(scored: Scored) -> np.ndarray:
    """Log loss where there is one, since right and wrong alone would not sort the rows."""
    return row_log_losses(scored) if has_probabilities(scored) else scored.loss


def _predictions(study: Study, split: Split) -> pa.Array:
    codes = predictions_of(study.task, split, study.operating_point)
    if codes is not None and codes is not split.prediction and split.scores is not None:
        codes[~is_present(split.scores)] = MISSING
    written = _answers(study, split, codes)
    if split.stray_answers is None:
        return written
    strays = split.stray_answers.reindex(range(split.rows))
    return pc.coalesce(_cells(strays.astype("string")), written.cast(pa.string()))


def _answers(study: Study, split: Split, answers: np.ndarray | None) -> pa.Array:
    if answers is None:
        return pa.nulls(split.rows)
    if study.task.has_quantity:
        return _numbers(answers)
    if not study.task.has_label_sets:
        return _words(answers, study.run.classes)
    present = np.flatnonzero(is_present(answers))
    _, first, inverse = np.unique(label_codes(answers[present]), return_index=True, return_inverse=True)
    codes = np.full(split.rows, MISSING)
    codes[present] = inverse
    return _words(codes, [str(study.task.written(each, study.run.classes)) for each in answers[present[first]]])


def _outputs(study: Study, split: Split) -> Columns:
    run, numbers = study.run, {}
    if split.scores is not None and split.scores.ndim == 1:
        # Reversing a reversed score leaves noise in its last digits.
        numbers["score"] = own_points(run, split.scores).round(14) if run.settings.lower_is_positive else split.scores
    elif split.scores is not None:
        named = zip(run.classes[: run.invalid_class], split.scores.T, strict=False)
        numbers |= {f"score_{name}": scores for name, scores in named}
    if split.confidence is not None:
        numbers["confidence"] = split.confidence
    if split.bounds is not None:
        numbers["lower"], numbers["upper"] = split.bounds.T
    if split.quantiles is not None:
        numbers |= {f"q{100 * at:g}": each for at, each in zip(run.quantile_levels, split.quantiles.T, strict=True)}
    if split.weight is not None:
        numbers["weight"] = split.weight
    if split.total_rows:
        numbers["sampled_from"] = np.full(split.rows, split.total_rows)
    return {name: _numbers(values) for name, values in numbers.items()}


def _flags(study: Study, split: Split, flags: Sequence[Flag]) -> Columns:
    missing = np.zeros(split.rows, bool)
    given = [answers for answers in (split.prediction, split.scores) if answers is not None]
    for answers in given:
        missing |= ~is_present(answers)
    if coverage := study.coverage.get(split.name):
        missing[coverage.unanswered] = True
    flags = [*flags, Flag("missing_prediction", {split.name: missing | (not given)})]
    return {
        flag.name: _words(flag.codes[split.name], flag.words) if split.name in flag.codes else pa.nulls(split.rows)
        for flag in flags
    }


def _whereabouts(split: Split) -> Columns:
    columns = {}
    if (origin := split.origin) is not None:
        if origin.file:
            name = origin.file.encode(errors="replace").decode()  # a file's name need not be Unicode
            columns["file"] = _words(np.zeros(split.rows, np.int8), [name])
        places = pa.array(origin.places(np.arange(split.rows)), pa.string())
        columns[_PLACE_COLUMNS.get(origin.unit, origin.unit)] = places
    shown = {"image": split.images, "text": split.text}
    return columns | {name: _cells(cells) for name, cells in shown.items() if cells is not None}


def _words(codes: np.ndarray, words: Sequence[str]) -> pa.Array:
    codes = codes.astype(np.int32)
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), pa.array(words, pa.string()))


def _numbers(values: np.ndarray) -> pa.Array:
    return pa.array(values + 0, mask=~np.isfinite(values))  # adding zero turns -0 into 0


def _cells(cells: pd.Series) -> pa.Array:
    return pa.array(cells.astype("string[pyarrow]")).cast(pa.string())
