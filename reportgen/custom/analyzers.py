"""A user's function as one more analyzer."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.registry import ANALYZERS
from reportgen.core.blocks import Block, Table, Text
from reportgen.core.report import SEVERITIES, Finding
from reportgen.core.run import Run
from reportgen.custom import USER_CODE, Function, named
from reportgen.custom.answers import in_users_terms
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import capital

TABLE_ROWS = 50


def custom_analyzers(functions: Any) -> list[Analyzer]:
    analyzers = named("analyzers", functions, ["comparison", *(analyzer.id for analyzer in ANALYZERS)])
    return [
        Analyzer(name, capital(name.replace("_", " ")), inspect.getdoc(function) or "", partial(_analyze, function))
        for name, function in analyzers.items()
    ]


def _frame(run: Run, name: str, scored: Scored) -> pd.DataFrame:
    split = run.splits[name]
    answers = {"y_true": in_users_terms(run, scored.label), "y_pred": in_users_terms(run, scored.prediction)}
    columns: dict[str, Any] = {}
    for stem, array in (answers | {"y_score": scored.scores}).items():
        if array is not None and array.ndim == 1:
            columns[stem] = array
        elif array is not None:
            columns |= {f"{stem}_{label}": column for label, column in zip(run.classes, array.T, strict=True)}
    roles = {"id": split.ids, "group": split.group, "time": split.time, "text": split.text, "weight": split.weight}
    columns |= {role: np.asarray(values)[scored.rows] for role, values in roles.items() if values is not None}
    for column, values in (*split.features.items(), *split.context.items()):
        columns.setdefault(str(column), values.array[scored.rows])
    return pd.DataFrame(columns, index=scored.rows, copy=True)


def _analyze(function: Function, study: Study) -> Result:
    splits = {name: _frame(study.run, name, scored) for name, scored in study.scored.items()}
    with USER_CODE:
        result = function(splits)
    parts = [] if result is None else list(result) if isinstance(result, list | tuple) else [result]
    for part in parts:
        if not isinstance(part, str | Finding | pd.DataFrame):
            raise TypeError(f"it returned a {type(part).__name__}, not a sentence, a Finding or a pandas frame")
        if isinstance(part, Finding) and part.severity not in SEVERITIES:
            raise ValueError(f"a finding's severity is {part.severity!r}, not one of {', '.join(SEVERITIES)}")
    findings = [part for part in parts if isinstance(part, Finding)]
    sentences = [part for part in parts if isinstance(part, str)] or [finding.title for finding in findings[:1]]
    blocks: list[Block] = [Text(sentence) for sentence in sentences[1:]]
    blocks += [_table(part) for part in parts if isinstance(part, pd.DataFrame)]
    verdict = sentences[0] if sentences else "Nothing to flag."
    return Result(
        verdict, findings[0].advice if findings else "", blocks, findings, outcome="informs" if parts else "passed"
    )


def _table(frame: pd.DataFrame) -> Table:
    """Private, since it may list single rows."""
    shown = frame.head(TABLE_ROWS).reset_index(drop=isinstance(frame.index, pd.RangeIndex))
    rows = [
        [cell if isinstance(cell, int | float) and not isinstance(cell, bool) else str(cell) for cell in row]
        for row in shown.itertuples(index=False)
    ]
    note = f"The first {TABLE_ROWS} of {len(frame):,} rows." if len(frame) > TABLE_ROWS else ""
    return Table("Details", [str(column) for column in shown.columns], rows, note, private=True)
