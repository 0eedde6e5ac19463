"""Columns that are neither features nor context: indexes, identifiers, and copies of the label or prediction."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reportgen.core.schema import Schema, Use
from reportgen.core.spelling import plain
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence
from reportgen.inputs.infer.derived import find_derived
from reportgen.inputs.infer.features import SHAP, has_stray_words
from reportgen.inputs.stack import Field, Stack
from reportgen.inputs.subjects import reading_of
from reportgen.inputs.tables.table import UNNAMED
from reportgen.inputs.values import ENOUGH_ROWS, FEW_LEVELS

DERIVED = "derived from the prediction"
PATH, PROSE = "a path", "free text"
_FILE = r"(?i)(\w+://.*|.*\w\.(jpe?g|png|gif|bmp|tiff?|webp|wav|mp3|flac|mp4|txt|json|npy|dcm|nii(\.gz)?|pdf))"


def find_left_out(evidence: Evidence) -> Schema:
    stack = evidence.stack
    columns = [c for c in evidence.free.values() if c.name not in evidence.declared and not SHAP.fullmatch(c.name)]
    reasons = {column.name: _why_left_out(column, evidence) for column in columns}
    suspects = [column for column in columns if not reasons[column.name] and not stack.is_feature_file_column(column)]
    if evidence.settings.seal_test:  # even --context must not show how the test rows fared
        suspects += [evidence.seen(use.column) for use in evidence.decided.having("context")]
    reasons |= {c.name: "only in the sealed test split" for c in suspects if evidence.is_only_sealed(c)}
    reasons |= {c.name: DERIVED for c in find_derived(evidence, [c for c in suspects if not reasons.get(c.name)])}
    uses = [Use(name, "left-out", reason) for name, reason in reasons.items() if reason]
    inputs = [replace(use, role="other-input") for use in uses if use.reason in (PATH, PROSE)]
    return Schema((*uses, *inputs))


def _why_left_out(column: Field, evidence: Evidence) -> str | None:
    key, stack = column.key, evidence.stack
    is_input = stack.is_feature_file_column(column)
    if not is_input and _is_named_as_derived(column, evidence):
        return DERIVED
    if column.is_empty:
        return "empty"
    if names.ROW_INDEX.fullmatch(key) or (names.DOUBTFUL_ROW_INDEX.fullmatch(key) and _is_row_index(column, stack)):
        return "a saved row index"
    if column.name.startswith(UNNAMED):
        return "has no name"
    if evidence.is_only_sealed(column) and not is_input:
        return None
    if not stack.is_model_input(column) and _is_label_again(column, evidence):  # among the inputs it is a leak
        return "the label, spelled another way"
    if column.is_vectors:
        is_sparks = key == "features" and not column.is_text and not _has_named_features(evidence)
        return None if is_sparks else "holds lists"
    if names.IDENTIFIER.fullmatch(key) and len(column.levels[1]) > min(FEW_LEVELS, stack.rows / 2):
        return "an identifier"
    if column.is_numeric:
        return "a row counter" if not is_input and _counts_rows(column) else None
    return None if column.is_dates or has_stray_words(column) else _why_not_a_category(column)


def _why_not_a_category(column: Field) -> str | None:
    head = column.head()
    if names.PATH.fullmatch(column.key) and head.nunique() > min(FEW_LEVELS, len(head) / 2):
        return PATH
    if head.str.fullmatch(_FILE).all():
        return PATH
    if len(head) < ENOUGH_ROWS or head.nunique() <= 0.9 * len(head):
        return None
    if len(column.levels[1]) <= 0.5 * np.count_nonzero(column.levels[0] >= 0):
        return None
    return PROSE if head.str.contains(" ").mean() > 0.5 else "an identifier: nearly every value differs"


def _is_named_as_derived(column: Field, evidence: Evidence) -> bool:
    reading = reading_of(column.name)
    if names.DERIVED.fullmatch(column.key):
        return True
    if reading.kind != "probability":
        return False
    is_one_of_several = evidence.is_chosen("score") or evidence.is_chosen("prediction")
    return is_one_of_several or reading.key == reading_of(evidence.label.name).key or _is_other_class(column, evidence)


def _is_other_class(column: Field, evidence: Evidence) -> bool:
    return reading_of(column.name).subject in evidence.decided.classes


def _is_label_again(column: Field, evidence: Evidence) -> bool:
    if evidence.decided.task == "multilabel":
        return False
    if not (names.matches(column.name, (*names.LABEL, names.LABEL_NAME)) or reading_of(column.name).kind == "truth"):
        return False
    return values.same_partition(column, evidence.label)


def _has_named_features(evidence: Evidence) -> bool:
    """Spark keeps the columns that it assembled the vector from, and they have the better names."""
    return any(
        c.is_numeric and not names.matches(c.name, (names.DERIVED, names.ROW_INDEX)) for c in evidence.free.values()
    )


def _is_row_index(column: Field, stack: Stack) -> bool:
    head = column.head().map(plain)
    is_named = names.NAMED_ROW_INDEX.fullmatch(column.key) is not None
    is_first = column.name == stack.names[0] and _counts_rows(column)
    return bool(head.map(str.isdigit).all()) and head.is_unique and (is_named or is_first)


def _counts_rows(column: Field) -> bool:
    table, name = column.given[0].table, column.given[0].name
    if table.rows < ENOUGH_ROWS or str(table.cells(name)[0].as_py()).strip() not in ("0", "1", "0.0", "1.0"):
        return False
    return table.is_numeric(name) and bool((np.diff(table.numbers(name)) == 1).all())
