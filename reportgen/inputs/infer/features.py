"""The columns without a role: which are features, and which context."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from reportgen.inputs.feature_values import FEW_LEVELS, Gaps, Values, typed
from reportgen.inputs.infer.left_out import why_left_out
from reportgen.inputs.infer.outcomes import Outcomes
from reportgen.inputs.infer.roles import Roles
from reportgen.inputs.infer.splits import Selection
from reportgen.inputs.stack import Field, Stack, finite
from reportgen.wording import listing

SHAP = re.compile(r"shap_(?!(?:base|bias|expected)(?:_values?)?$)(.+)", re.IGNORECASE | re.DOTALL)


@dataclass
class Frames:
    """Columns cut into their splits as they arrive, so that no second copy of the whole run is held."""

    selections: Mapping[str, Selection]
    by_split: dict[str, dict[str, Values]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, column: Field, named: Iterable[tuple[str, Values]]) -> None:
        for name, values in named:
            for split, selection in self.selections.items():
                if selection.has(column):
                    self.by_split[split][name] = values[selection.rows]

    def frame(self, split: str) -> pd.DataFrame:
        rows = pd.RangeIndex(self.selections[split].count)
        return pd.DataFrame(self.by_split.get(split, {}), index=rows, copy=False)


@dataclass(frozen=True)
class Columns:
    declared: bool
    features: Frames
    context: Frames
    shap: Frames


def declared_features(stack: Stack, terms: Collection[str]) -> frozenset[str]:
    """The columns that coefficients or shap columns name, whole or by level (`color=red`, `color_red`)."""
    wanted = {*terms, *(match[1] for name in stack.names if (match := SHAP.fullmatch(name)))}
    wanted |= {term.split("__", 1)[1] for term in wanted if "__" in term and term not in stack.names}  # num__age
    return frozenset(c.name for c in stack if c.name in wanted or (wanted and _names_levels(c, wanted)))


def _names_levels(column: Field, wanted: set[str]) -> bool:
    if not column.given[0].table.is_text(column.given[0].name) and column.head(200).nunique() > FEW_LEVELS:
        return False
    spellings = ("{}_{}", "{}={}", "{}{}", "{}[T.{}]", "{}.{}", "{}: {}")
    levels = column.head().unique()[:FEW_LEVELS]
    return any(
        s.format(column.name, level) in wanted for level in levels for s in spellings[: 2 if level.isdigit() else None]
    )


def read_columns(roles: Roles, outcomes: Outcomes, selections: Mapping[str, Selection], sources: list[str]) -> Columns:
    """`sources` are whatever names the model's features: the coefficients, a features file."""
    stack, gaps = roles.stack, Gaps()
    features, context, shap = Frames(selections), Frames(selections), Frames(selections)
    for column in stack:
        if match := SHAP.fullmatch(column.name):
            shap.add(column, [(match[1], finite(column.numbers()))])
            stack.take([column])
    sources = [*sources, *(["the shap columns"] if shap.by_split else [])]
    also_features = [c for role, c in roles.found.items() if role in ("group", "time") and c.name in roles.declared]
    roles.notes.left_out.update(
        {c.name: reason for c in stack if c.name not in roles.declared and (reason := why_left_out(c, roles, outcomes))}
    )
    for column in (c for c in stack if c.name not in roles.notes.left_out):
        is_feature = not sources or column.name in roles.declared or stack.is_feature_file_column(column)
        (features if is_feature else context).add(column, typed(column, gaps))
        column.release()
    for column in also_features:
        features.add(column, typed(column, gaps))
    for column in roles.context:
        context.add(column, typed(column, gaps))
    gaps.state(roles.notes)
    if sources and context.by_split:
        roles.notes.assume(
            f"The features are those named by {listing(sources)}; "
            "the other columns are context that the model did not see."
        )
    elif features.by_split and not sources:
        roles.notes.assume(
            "Nothing names the model's features, so every column without a role is taken for one; "
            "--context marks those that the model did not see."
        )
    return Columns(bool(sources), features, context, shap)
