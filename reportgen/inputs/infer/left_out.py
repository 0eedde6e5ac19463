"""Columns that are neither features nor context: indexes, identifiers, and copies of the label or prediction."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from reportgen.core.schema import Schema, Use
from reportgen.inputs import names, values
from reportgen.inputs.evidence import Evidence
from reportgen.inputs.field import Field
from reportgen.inputs.infer.derived import find_derived
from reportgen.inputs.infer.features import SHAP, has_stray_words
from reportgen.inputs.stack import Stack
from reportgen.inputs.subjects import reading_of
from reportgen.inputs.tables.table import UNNAMED
from reportgen.inputs.values import ENOUGH_ROWS, FEW_LEVELS

DERIVED = "derived from the prediction"
PATH, PROSE = "a path", "free text"
_FILE = r"(?i)^(\w+://.*|.*\w\.(jpe?g|png|gif|bmp|tiff?|webp|wav|mp3|flac|mp4|txt|json|npy|dcm|nii(\.gz)?|pdf))$"


def find_left_out(evidence: Evidence) -> Schema:
    stack = evidence.stack
    columns = [c for c in evidence.free.values() if c.name not in evidence.declared and not SHAP.fullmatch(c.name)]
    reasons = {column.name: _why_left_out(column, evidence) for column in columns}
    suspects = [column for column in columns if not reasons[column.name] and not stack.is_feature_file_column(column)]
    if evidence.settings.seal_test:  # even --context must not show how the test rows fared
        suspects += [evidence.seen(use.column) for use in evidence.decided.having("context")]
    reasons |= {c.name: "only in the sealed test split" for c in suspects if evidence.is_only_sealed(c)}
    reasons |= {c.name: DERIVED for c in find_derived(evidence, [c for c in suspects if not reasons.get(c.name)])}
    # After those, since a rank by score is a counter too.
    counters = (c for c in columns if not reasons[c.name] and not stack.is_feature_file_column(c) and _counts_rows(c))
    reasons |= {column.name: "a row counter" for column in counters}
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
        return None
    if not column.levels[1].size:
        return "empty"
    return None if column.is_dates or has_stray_words(column) else _why_not_a_category(column)


def _why_not_a_category(column: Field) -> str | None:
    if names.PATH.fullmatch(column.key) and values.is_varied(column, FEW_LEVELS):
        return PATH
    if re.search(_FILE, column.levels[1][0]) and column.share_matching(_FILE) == 1:
        return PATH
    if column.counts.sum() < ENOUGH_ROWS or len(column.counts) <= column.counts.sum() / 2:
        return None
    own = values.first_table_counts(column)  # another split may repeat its rows
    if len(own) <= min(0.9 * own.sum(), values.MANY_LEVELS):
        return None
    return PROSE if column.share_matching(" ") > 0.5 else "an identifier: nearly every value differs"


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
    if not names.NAMED_ROW_INDEX.fullmatch(column.key):
        return column.name == stack.names[0] and _counts_rows(column)
    if not column.is_numeric or values.has_fractions(column.numbers()) or (column.numbers() < 0).any():
        return False
    counts = values.first_table_counts(column)
    return len(counts) > values.MANY_LEVELS or bool((counts == 1).all())


def _counts_rows(column: Field) -> bool:
    """Each number from 0 or 1 up, once, however the rows have been sorted since."""
    table, name = column.given[0].table, column.given[0].name
    if table.rows < ENOUGH_ROWS or not re.fullmatch(r"\s*\d+(\.0)?\s*", str(table.cells(name)[0].as_py())):
        return False
    if not table.is_numeric(name) or (numbers := table.numbers(name)).max() not in (table.rows - 1, table.rows):
        return False
    return bool((np.diff(np.sort(numbers)) == 1).all())
