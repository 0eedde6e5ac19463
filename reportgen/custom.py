"""The user's own metrics and analyzers, which are plain functions."""

from __future__ import annotations

import inspect
import math
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.registry import ANALYZERS
from reportgen.core.blocks import Block, Estimate, Table, Text
from reportgen.core.errors import InputError
from reportgen.core.report import SEVERITIES, Finding
from reportgen.core.run import Run
from reportgen.study import Study
from reportgen.tasks.metrics import METRICS
from reportgen.tasks.scored import Scored
from reportgen.wording import capital

# Analyzers run on threads, but a user's model and functions need not be thread-safe.
USER_CODE = threading.RLock()
RESAMPLES, RESAMPLED_ROWS, TABLE_ROWS = 200, 3_000, 50
SCORE_PARAMETERS = {"y_score", "y_prob", "y_proba", "y_pred_proba", "scores"}

Function = Callable[..., Any]


def named(keyword: str, functions: Any, taken: Iterable[str]) -> dict[str, Function]:
    if isinstance(functions, Mapping):
        pairs = [(str(name), function) for name, function in functions.items()]
    else:
        listed = functions if isinstance(functions, list | tuple) else [functions]
        pairs = [(getattr(getattr(each, "func", each), "__name__", type(each).__name__), each) for each in listed]
    used = set(taken)
    for name, function in pairs:
        if not callable(function):
            raise InputError(f"{keyword} holds {function!r}, which is not a function. Pass a list of functions.")
        if name in used or name == "<lambda>":
            cause = "has no name" if name == "<lambda>" else f"is called {name!r}, a name already in use"
            raise InputError(f'A function in {keyword} {cause}. Name it with {keyword}={{"my_name": function}}.')
        used.add(name)
    return dict(pairs)


def custom_metrics(functions: Any, run: Run) -> dict[str, Callable[[Scored], Estimate]]:
    metrics = named("metrics", functions, METRICS)
    if run.settings.metric in metrics:
        raise InputError(
            f"metric is {run.settings.metric!r}, but your own metric cannot be the headline, since the checks do not "
            "know which way it improves. Gate on it with min= or max= instead."
        )
    return {name: partial(_estimate, function, run) for name, function in metrics.items()}


def custom_analyzers(functions: Any) -> list[Analyzer]:
    analyzers = named("analyzers", functions, ["comparison", *(analyzer.id for analyzer in ANALYZERS)])
    return [
        Analyzer(name, capital(name.replace("_", " ")), inspect.getdoc(function) or "", partial(_analyze, function))
        for name, function in analyzers.items()
    ]


def _labels(run: Run, values: np.ndarray) -> np.ndarray:
    """A copy in the user's own terms: whole numbers, booleans or names."""
    if not run.classes:
        return values.copy()
    if set(run.classes) <= {"True", "False"}:
        return (np.array(run.classes) == "True")[values]
    whole = all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in run.classes)
    return np.array([*map(int, run.classes)] if whole else run.classes)[values]


def _estimate(function: Function, run: Run, scored: Scored) -> Estimate:
    try:
        parameters = inspect.signature(function).parameters
        wants_scores = any(name in SCORE_PARAMETERS for name in list(parameters)[1:2])
        if wants_scores and scored.scores is None:
            return Estimate(None, reason="it needs scores, and these rows have none")
        weighted = bool(np.ptp(scored.weight))
        if weighted and "sample_weight" not in parameters:
            return Estimate(None, reason="the rows are weighted, and the function takes no sample_weight")
        fixed = getattr(function, "keywords", {})
        tells_positive = run.task == "binary" and "pos_label" in parameters and "pos_label" not in fixed

        def measure(rows: Scored) -> float:
            options: dict[str, Any] = {"sample_weight": rows.weight.copy()} if weighted else {}
            options |= {"pos_label": _labels(run, np.array(1)).item()} if tells_positive else {}
            predicted = np.array(rows.scores) if wants_scores else _labels(run, rows.prediction)
            with USER_CODE:
                return float(function(_labels(run, rows.label), predicted, **options))

        value = measure(scored)
    except Exception as error:
        # The message may quote a row, so it stays out of the report.
        return Estimate(None, reason=f"the function raised {type(error).__name__}")
    if not math.isfinite(value):
        return Estimate(None, reason="the function gave no finite number")
    return Estimate(value, *(value + _bootstrap_margins(measure, scored)).tolist())


def _bootstrap_margins(measure: Callable[[Scored], float], scored: Scored) -> np.ndarray:
    """How far the 95% interval reaches below and above; empty if unknown. Whole groups are resampled."""
    random, total = np.random.default_rng(0), scored.clusters.count
    count = min(total, max(total * RESAMPLED_ROWS // len(scored), 30))
    draw = random.permutation(total)[scored.clusters.codes]
    rows, draw = scored.take(draw < count), draw[draw < count]
    repeats = random.multinomial(count, np.full(count, 1 / count), RESAMPLES)
    try:
        moves = np.array([measure(rows.take(np.repeat(np.arange(len(rows)), each[draw]))) for each in repeats])
        moves -= measure(rows)
    except Exception:
        return np.empty(0)
    if not np.isfinite(moves).all() or not np.ptp(moves):
        return np.empty(0)
    margins = np.quantile(moves, [0.025, 0.975], method="weibull") * math.sqrt(count / total)
    return margins.clip([-np.inf, 0], [0, np.inf])


def _frame(run: Run, name: str, scored: Scored) -> pd.DataFrame:
    split = run.splits[name]
    columns: dict[str, Any] = {"y_true": _labels(run, scored.label), "y_pred": _labels(run, scored.prediction)}
    if scored.scores is not None and scored.scores.ndim == 1:
        columns["y_score"] = scored.scores
    elif scored.scores is not None:
        columns |= {f"y_score_{label}": scores for label, scores in zip(run.classes, scored.scores.T, strict=True)}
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
    return Result(verdict, findings[0].advice if findings else "", blocks, findings)


def _table(frame: pd.DataFrame) -> Table:
    """Private, since it may list single rows."""
    shown = frame.head(TABLE_ROWS).reset_index(drop=isinstance(frame.index, pd.RangeIndex))
    rows = [
        [cell if isinstance(cell, int | float) and not isinstance(cell, bool) else str(cell) for cell in row]
        for row in shown.itertuples(index=False)
    ]
    note = f"The first {TABLE_ROWS} of {len(frame):,} rows." if len(frame) > TABLE_ROWS else ""
    return Table("Details", [str(column) for column in shown.columns], rows, note, private=True)
