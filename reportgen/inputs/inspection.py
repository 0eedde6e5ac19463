"""The text of `reportgen inspect`: how a run was understood, and what would unlock more checks."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import get_args

from reportgen.core.run import Run, Split
from reportgen.core.schema import Role, Schema, Use
from reportgen.inputs import names
from reportgen.inputs.records import side_tables
from reportgen.tasks import task_named
from reportgen.wording import listing, plural, quote, shorten

MOST_NAMES = 30


def describe(run: Run) -> str:
    sections = {
        "Files": [file.name for file in run.inputs][:MOST_NAMES],
        "Splits": _aligned((name, _contents(split)) for name, split in run.splits.items()),
        "Columns": _aligned(_columns(run)),
        "Left out": _aligned(_left_out(run)),
        "Other tables": [kind.replace("_", " ") for kind in ("coefficients", *side_tables.KINDS) if getattr(run, kind)],
        "Assumed": [textwrap.fill(sentence, 110, subsequent_indent="    ") for sentence in run.assumptions],
        "To unlock more checks": _aligned(_unlocks(run)),
    }
    blocks = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([f"{run.name}: {_task(run)}", *blocks])


def _aligned(pairs: Iterable[tuple[str, str]]) -> list[str]:
    rows = list(pairs)
    width = max((len(first) for first, _ in rows), default=0)
    return [f"{first:<{width}}  {second}" for first, second in rows]


def _names(columns: Iterable[str]) -> str:
    return listing([shorten(column) for column in columns], MOST_NAMES)


def _task(run: Run) -> str:
    if run.task is None:
        return "no predictions"
    model = f", model {quote(run.schema.model)}" if run.schema.model else ""
    if task_named(run.task).has_positive_class:
        negative, positive = map(quote, run.classes)
        return f"{run.task} classification, positive class {positive}, negative class {negative}{model}"
    if run.classes:
        return f"{run.task} classification, {len(run.classes):,} classes: {_names(run.classes)}{model}"
    return run.task + model


def _contents(split: Split) -> str:
    held = {
        "labels": split.label,
        "predictions": split.prediction,
        "scores": split.scores,
        "confidence": split.confidence,
    }
    found = [name for name, values in held.items() if values is not None]
    sampled = f" sampled from {split.total_rows:,}," if split.total_rows else ""
    return f"{plural(split.rows, 'row')}{sampled} with {listing(found) or 'features only'}"


def _columns(run: Run) -> Iterator[tuple[str, str]]:
    """A line for each role and reason."""
    lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    for use in sorted(run.schema.uses, key=lambda use: get_args(Role).index(use.role)):
        if use.role not in ("left-out", "other-input"):
            lines[_role(use, run.schema), use.reason].append(_column(use))
    for (role, reason), columns in lines.items():
        yield role, _names(columns) + (f"  ({reason})" if reason else "")
    if run.sparse_names:
        yield "features, sparse", plural(len(run.sparse_names), "column")


def _role(use: Use, schema: Schema) -> str:
    if use.role == "score":
        return f"score, {use.scores or schema.scores}"
    if use.role in ("feature", "context"):
        return f"{use.role}, {use.form}" if use.form else use.role
    return use.role


def _column(use: Use) -> str:
    name = use.column if use.role == "shap" else use.title or use.column
    return f"{name} for {quote(use.classes[0])}" if len(use.classes) == 1 and use.classes[0] not in name else name


def _left_out(run: Run) -> Iterator[tuple[str, str]]:
    for reason in dict.fromkeys(run.left_out.values()):
        yield f"{reason}:", _names(column for column, why in run.left_out.items() if why == reason)


def _unlocks(run: Run) -> Iterator[tuple[str, str]]:
    splits = run.splits.values()
    if not splits:
        yield "add val.csv, with labels and predictions", "metrics, errors and every check of the data"
        return
    has_features = any(split.features.shape[1] or split.sparse is not None for split in splits)
    has_context = any(split.context.shape[1] for split in splits)
    explained = run.coefficients or run.explain or any(split.shap is not None for split in splits)
    columns = [name for split in splits for name in (*split.features.columns, *split.context.columns)]
    weights = [name for name in columns if names.normal(name) in ("weight", "weights")]
    wishes = (
        ("train" in run.splits, "add a train split", "overfitting, label shift, drift and overlap"),
        ("test" in run.splits, "add a test split", "an unbiased score for what was chosen on validation"),
        (
            not run.classes or any(s.scores is not None for s in splits),
            "add y_score or proba_CLASS",
            "ROC, precision-recall, thresholds and calibration",
        ),
        (has_features, "add the feature columns", "target leaks, drift, duplicates and weak slices"),
        (explained, "add coefficients or shap_FEATURE", "the exact features behind each of the worst errors"),
        (has_context, "pass --context COLUMN", "confounders among columns that the model did not see"),
        ("group" in run.columns, "pass --group COLUMN", "users or patients shared between splits"),
        ("time" in run.columns, "pass --time COLUMN", "held-out rows earlier than training rows"),
        (
            "weight" in run.columns or not weights,
            f"pass --weight {''.join(weights[:1])}",
            "weighted metrics, if it is a sample weight",
        ),
        (run.history, "add history.csv", "the best epoch, and whether training ran too long"),
        (run.learning_curve, "add learning_curve.csv", "whether more data would help"),
        (run.search, "add search.csv", "which hyperparameters matter"),
        (run.annotations, "add annotations.csv", "how far annotators agree"),
    )
    yield from ((action, gain) for satisfied, action, gain in wishes if not satisfied)
