"""What a dialect or a step of inference may look at: the tables, the options and the decisions made so far."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from reportgen.core.run import SPLIT_NAMES
from reportgen.core.schema import Role, Schema, Use
from reportgen.core.settings import Settings, flag_of
from reportgen.inputs.answers import has_label_sets
from reportgen.inputs.field import Field
from reportgen.inputs.one_hot import class_column
from reportgen.inputs.selection import of_model, split_codes
from reportgen.inputs.stack import Stack
from reportgen.inputs.unsettled import Unsettled
from reportgen.inputs.values import is_filled, same_partition
from reportgen.wording import quote

Patterns = Sequence[re.Pattern[str]]
Test = Callable[[Field], bool]
OUTPUTS = ("prediction", "score")
BY_NAME = "by its name"


def claim(column: Field | None, role: Role, reason: str = BY_NAME, **details: Any) -> Schema:
    """The decision that a column has a role; no decision for no column."""
    names = (column.name, *column.other_names) if column else ()
    return Schema(tuple(Use(name, role, reason, **details) for name in names))


def leave_out(columns: Iterable[Field], reason: str) -> Schema:
    return Schema(tuple(Use(name, "left-out", reason) for c in columns for name in (c.name, *c.other_names)))


def assume(*sentences: str) -> Schema:
    return Schema(assumptions=sentences)


@dataclass(frozen=True, eq=False)
class Evidence:
    stack: Stack
    settings: Settings
    listed_classes: tuple[str, ...] = ()  # by classes.txt
    declared: frozenset[str] = frozenset()  # the columns that coefficients or shap columns name as features
    feature_sources: tuple[str, ...] = ()  # the files that name the model's features
    decided: Schema = field(default_factory=Schema)
    veiled: Mapping[str, Field] = field(default_factory=dict)  # columns without their sealed rows

    def given(self, part: Schema) -> Evidence:
        if part == Schema():
            return self
        stack = of_model(self.stack, part)
        veiled = self.veiled if stack is self.stack else {}
        return replace(self, stack=stack, veiled=veiled, decided=self.decided + part)

    def sealed(self) -> Evidence:
        """Under --seal-test, the same without test rows, so that no later decision depends on the test predictions."""
        if not self.settings.seal_test or not (hidden := self.rows_of("test")).any():
            return self
        columns = self.stack.fields.values()
        return replace(self, veiled={c.name: replace(c, hidden=hidden) for c in columns if _has_values(c, ~hidden)})

    def is_only_sealed(self, column: Field) -> bool:
        return self.settings.seal_test and column.name not in self.veiled and bool(self.rows_of("test").any())

    def rows_of(self, split: str) -> np.ndarray:
        return self._split_codes == SPLIT_NAMES.index(split)

    @cached_property
    def _split_codes(self) -> np.ndarray:
        return np.concatenate(split_codes(self.stack, self.decided))

    @cached_property
    def free(self) -> dict[str, Field]:
        """The columns that have no role yet."""
        taken = {use.column for use in self.decided.uses}
        return {name: self.seen(name) for name in self.stack.names if name not in taken}

    def seen(self, name: str) -> Field:
        """A column as inference may see it."""
        return self.veiled.get(name, self.stack.fields[name])

    def has(self, *roles: Role) -> bool:
        return any(use.role in roles for use in self.decided.uses)

    def is_chosen(self, role: Role) -> bool:
        """Whether an option named the role's column."""
        return getattr(self.settings, role) is not None

    def column(self, role: Role) -> Field | None:
        if role == "label":
            return self._label
        columns = [self.seen(use.column) for use in self.decided.having(role)]
        return reduce(Field.or_else, columns) if columns else None

    @property
    def label(self) -> Field:
        """For the steps after the one that finds it."""
        assert self._label is not None
        return self._label

    @cached_property
    def _label(self) -> Field | None:
        uses = self.decided.having("label")
        if not uses:
            return None
        return (
            self.stack.column(uses)
            if self.decided.task and has_label_sets(self.decided)
            else class_column(self.stack, uses)
        )

    def may_be(self, role: Role, column: Field) -> bool:
        """A known feature can also be the group, the time or the text, but no output."""
        if column.name in self.declared and role not in ("group", "time", "text"):
            return False
        if role in ("weight", "fold", "split", "model"):
            return not self.stack.is_model_input(column)
        return not (role in OUTPUTS and self.stack.is_feature_file_column(column))

    def open_to(self, role: Role) -> list[Field]:
        return [column for column in self.free.values() if not column.is_empty and self.may_be(role, column)]

    def candidates(self, role: Role, patterns: Patterns, accept: Test = is_filled) -> list[list[Field]]:
        """The free columns that match each pattern."""
        return [
            [c for c in self.free.values() if pattern.fullmatch(c.key) and self.may_be(role, c) and accept(c)]
            for pattern in patterns
        ]

    def find(self, role: Role, patterns: Patterns, accept: Test = is_filled) -> Field | None:
        """The column with the most certain name. Tables that spell the label or an output differently each give one."""
        kept: list[Field] = []
        for tier in self.candidates(role, patterns, accept):
            better = list(kept)
            for column in (c for c in tier if not any(map(c.meets, better))):
                if rival := next(filter(column.meets, kept), None):
                    _refuse_rivals(role, rival, column)
                elif not kept or (role in ("label", *OUTPUTS) and not patterns[-1].fullmatch(column.key)):
                    kept.append(column)  # the least certain names, such as `class`, never stand in for better ones
        return reduce(Field.or_else, kept) if kept else None


def _refuse_rivals(role: Role, first: Field, second: Field) -> None:
    if role in ("label", "prediction", "score", "weight", "fold", "split") and not same_partition(first, second):
        raise Unsettled(
            f"{first.given[0].table.name}: both {quote(first.name)} and {quote(second.name)} could be the {role}. "
            f"Say which with {flag_of(role)}.",
            claim(first, role),
        )


def _has_values(column: Field, rows: np.ndarray) -> bool:
    if column.is_vectors:
        return bool((np.repeat([part is not None for part in column.parts], column.sizes) & rows).any())
    present = ~np.isnan(column.numbers()) if column.is_numeric else column.levels[0] >= 0
    return bool((present & rows).any())
