"""The columns without a role: which are features, and which context."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from reportgen.core.schema import Form, Role, Schema, Use
from reportgen.inputs import names
from reportgen.inputs.column_values import stored_form
from reportgen.inputs.evidence import BY_NAME, Evidence, assume
from reportgen.inputs.field import Field
from reportgen.inputs.infer.costs import is_plainly_used
from reportgen.inputs.infer.series import SERIES
from reportgen.inputs.options import COST_ROLES
from reportgen.inputs.stack import Stack
from reportgen.inputs.tables.table import Table
from reportgen.inputs.values import FEW_LEVELS, is_varied
from reportgen.wording import listing

SHAP = re.compile(r"shap_(?!(?:base|bias|expected)(?:_values?)?$)(.+)", re.IGNORECASE | re.DOTALL)
TEXT = "string[pyarrow]"


def declared_features(stack: Stack, terms: pd.Series | None) -> frozenset[str]:
    """The columns that coefficients or shap columns name, whole or by level (`color=red`, `color_red`)."""
    explained = pd.Series([match[1] for name in stack.names if (match := SHAP.fullmatch(name))], dtype=TEXT)
    wanted = explained if terms is None else pd.concat([terms.astype(TEXT), explained])
    if not len(wanted):
        return frozenset()
    prefixed = wanted[wanted.str.contains("__", regex=False)]  # num__age
    bare = {term.split("__", 1)[1] for term in prefixed if term not in stack.fields}

    def named(spellings: Collection[str]) -> set[str]:
        """Looked up this way round, since a vocabulary can have millions of terms."""
        return {*wanted[wanted.isin(spellings)], *bare.intersection(spellings)}

    whole = named(stack.names)
    by_level = {name: _level_names(column) for name, column in stack.fields.items() if name not in whole}
    levels = named([level for own in by_level.values() for level in own])
    return frozenset(whole).union(name for name, own in by_level.items() if not levels.isdisjoint(own))


def _level_names(column: Field) -> list[str]:
    if column.is_vectors or (not column.is_text and column.head(200).nunique() > FEW_LEVELS):
        return []
    spellings = ("{}_{}", "{}={}", "{}{}", "{}[T.{}]", "{}.{}", "{}: {}")
    levels = {level for part in column.given for level in part.table.head(part.name, 2000).unique()[:FEW_LEVELS]}
    return [s.format(column.name, level) for level in levels for s in spellings[: 2 if level.isdigit() else None]]


def find_attributions(evidence: Evidence) -> Schema:
    matches = filter(None, map(SHAP.fullmatch, evidence.free))
    return Schema(tuple(Use(match[0], "shap", BY_NAME, title=match[1]) for match in matches))


def find_features(evidence: Evidence) -> Schema:
    stack, decided = evidence.stack, evidence.decided
    sources = [*evidence.feature_sources, *(["the shap columns"] if evidence.has("shap") else [])]
    named = f"named by {listing(sources)}"
    uses = []
    for name, column in evidence.free.items():
        if not sources:
            uses.append(Use(name, "feature", "has no other role"))
        elif name in evidence.declared or stack.is_feature_file_column(column):
            uses.append(Use(name, "feature", named))
        else:
            uses.append(Use(name, "context", "not among the model's features"))
    said = _sentence(sources, {use.role for use in uses})
    shared = {use.column for use in decided.uses if _is_also_feature(use, evidence, bool(sources))}
    shared -= {use.column for role in ("context", "left-out") for use in decided.having(role)}
    reason = named if sources else "beside its other role"
    uses += [*(Use(name, "feature", reason) for name in sorted(shared)), *decided.having("context")]
    typed = tuple(replace(use, form=_form(stack.fields[use.column])) for use in uses)
    return Schema(typed, features_declared=bool(sources)) + said


def _is_also_feature(use: Use, evidence: Evidence, are_declared: bool) -> bool:
    if use.role not in ("group", "time", *COST_ROLES):
        return False
    column = evidence.seen(use.column)
    if use.column in evidence.declared:
        return True
    if use.role not in COST_ROLES and use.reason != SERIES:
        return False
    if are_declared:
        return evidence.stack.is_feature_file_column(column)
    return is_plainly_used(column, evidence) if use.role in COST_ROLES else len(column.levels[1]) <= FEW_LEVELS


def _sentence(sources: list[str], roles: set[Role]) -> Schema:
    if sources and "context" in roles:
        return assume(
            f"The features are those named by {listing(sources)}; "
            "the other columns are context that the model did not see."
        )
    if sources or not roles:
        return Schema()
    return assume(
        "Nothing names the model's features, so every column without a role is taken for one; "
        "--context marks those that the model did not see."
    )


def _form(column: Field) -> Form:
    form = stored_form(column)
    if form == "number" and column.is_numeric and _is_code(column):
        return "category"
    return "number" if form == "category" and has_stray_words(column) else form


def _is_code(column: Field) -> bool:
    """Postcodes such as 01234, and small identifiers, name things rather than measure them."""
    if names.IDENTIFIER.fullmatch(column.key):
        return len(column.levels[1]) <= FEW_LEVELS
    return column.given[0].table.has_leading_zeros(column.given[0].name)


def has_stray_words(column: Field) -> bool:
    """Whether a column of many different numbers holds a few words."""
    if column.is_numeric or not is_varied(column) or column.share_matching(r"^[-+]?\.?\d") < 0.5:
        return False
    return bool(column.stacked(Table.non_numbers, False).sum() <= max(1, 0.05 * sum(column.sizes)))
