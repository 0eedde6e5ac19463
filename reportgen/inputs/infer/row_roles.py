"""The roles that describe a row, as opposed to the model's answer for it."""

from __future__ import annotations

import re

from reportgen.core.schema import Role, Schema
from reportgen.core.split_words import split_of
from reportgen.inputs import names, values
from reportgen.inputs.evidence import BY_NAME, Evidence, Patterns, Test, claim
from reportgen.inputs.field import Field

FEWEST_GROUPS = 20  # a column called `group` with fewer levels is a category, not a unit such as a user
MOST_FOLDS = 1000


def find_row_roles(evidence: Evidence) -> Schema:
    """Each role goes to the first rule that finds a column."""
    found = Schema()
    for role, patterns, accept, reason in _RULES:
        if not evidence.has(role) and (column := evidence.find(role, patterns, _filled_and(accept))):
            found += claim(column, role, reason)
            evidence = evidence.given(found)
    return found


def find_id(evidence: Evidence) -> Schema:
    """In a table of several models, the ids only differ once one model is picked."""
    if evidence.has("id") or not evidence.has("model"):
        return Schema()
    role, patterns, accept, reason = _RULES[-1]
    return claim(evidence.find(role, patterns, _filled_and(accept)), role, reason)


def _filled_and(accept: Test) -> Test:
    return lambda column: not column.is_empty and accept(column)


def _names_some_splits(column: Field) -> bool:
    return any(map(split_of, column.levels[1][:MOST_FOLDS]))


def _names_only_splits(column: Field) -> bool:
    return all(map(split_of, column.levels[1][:MOST_FOLDS]))


def _counts_folds(column: Field) -> bool:
    """A protein's fold or a fold change is a feature; a `split` of other words is reported as unknown splits."""
    levels = column.levels[1]
    return len(levels) <= MOST_FOLDS and all(
        re.search(r"^-?\d+$|^\D+\d+(\D+\d+)?$|^\w$", word) or split_of(word) for word in levels
    )


def _is_unit(column: Field) -> bool:
    if len(column.levels[1]) < FEWEST_GROUPS or values.is_prose(column):
        return False
    return not column.share_matching(r"^-?\d+\.\d*[1-9]\d*$")


def _holds_days(column: Field) -> bool:
    return column.is_dates and column.given[0].table.has_days(column.given[0].name)


def _holds_numbered_days(column: Field) -> bool:
    """Spreadsheet serials, 20240131 and Unix times; a day of the month stays a feature."""
    return column.is_numeric and not (column.numbers() <= 1e4).any()


def _all_differ(column: Field) -> bool:
    """In a long table a few may repeat, which is then a finding."""
    if column.is_vectors:
        return False
    counts = values.first_table_counts(column)
    return len(counts) > 10 and len(counts) >= counts.sum() * (0.9 if len(counts) > values.MANY_LEVELS else 1)


_RULES: tuple[tuple[Role, Patterns, Test, str], ...] = (
    ("split", names.SPLIT, _names_some_splits, BY_NAME),
    ("split", (*names.DOUBTFUL_SPLIT, *names.FOLD), _names_only_splits, "its values name splits"),
    ("fold", (*names.FOLD, *names.SPLIT), _counts_folds, "by its name, and it counts folds"),
    ("weight", names.WEIGHT, values.is_filled, BY_NAME),
    ("group", names.GROUP, values.is_filled, BY_NAME),
    ("group", names.DOUBTFUL_GROUP, _is_unit, "by its name, and it has many levels"),
    ("time", names.TIME, lambda column: column.is_dates or column.is_numeric, BY_NAME),
    ("time", names.DOUBTFUL_TIME, _holds_days, "by its name, and it holds dates"),
    ("time", names.NUMBERED_DATE, _holds_numbered_days, "by its name, and it holds dates as numbers"),
    ("text", names.TEXT, lambda column: not column.is_numeric, BY_NAME),
    ("text", names.DOUBTFUL_TEXT, values.is_prose, "by its name, and it holds prose"),
    ("id", names.ID[1:], values.is_filled, BY_NAME),
    ("id", (names.IDENTIFIER,), _all_differ, "by its name, and its values all differ"),
)
