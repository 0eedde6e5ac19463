"""The columns that decide a row's place in the sample, as inferred from a few rows beforehand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.schema import Role, Schema
from reportgen.core.settings import Settings
from reportgen.core.split_words import split_of
from reportgen.inputs import names
from reportgen.inputs.field import Field
from reportgen.inputs.infer.steps import infer_what_can_be
from reportgen.inputs.infer.wide_models import OTHERS
from reportgen.inputs.layout.parts import Parts
from reportgen.inputs.reading import tables_of
from reportgen.inputs.sampling.keys import keys_of
from reportgen.inputs.stack import Stack
from reportgen.tasks import task_named
from reportgen.tasks.task import Task

CHANCE_MATCHES = 1e-6  # expected for a row among all the others, if its columns were independent


@dataclass(frozen=True, eq=False)
class Roles:
    stack: Stack
    schema: Schema
    is_test_sealed: bool

    @property
    def task(self) -> Task | None:
        return task_named(self.schema.task) if self.schema.task else None

    def fields(self, *roles: Role) -> list[Field]:
        return [self.stack.fields[use.column] for role in roles for use in self.schema.having(role)]

    @property
    def label(self) -> list[Field]:
        """None unless it may be a column of classes."""
        uses = self.schema.having("label")
        has_no_classes = self.task is not None and not self.task.has_classes
        if has_no_classes or any(len(use.classes) == 1 for use in uses):
            return []
        return [field for field in self.fields("label") if not field.is_vectors]

    @property
    def content(self) -> list[Field]:
        """What the model saw, in every table. It never holds an output, so it is the same for two models."""
        shared = {field.key: field for field in self.fields("text") or self.fields("feature") if all(field.parts)}
        return [field for key, field in sorted(shared.items()) if not names.CANDIDATE_MODEL.fullmatch(key)]

    @property
    def keys(self) -> dict[str, list[Field]]:
        """A row's ticket comes from the first of these that it has, and that few other rows share."""
        known = self.fields("label", "group", "time", "text", "image", "other-input", "weight", "feature", "context")
        row = {field.key: field for field in known if not names.CANDIDATE_MODEL.fullmatch(field.key)}
        whole = [row[key] for key in sorted(row)]
        return {"group": self.fields("group"), "id": self.fields("id"), "content": self.content, "row": whole}

    @property
    def sizing(self) -> dict[str, list[Field]]:
        """What a row's size is worked out from. One sample serves every model in a table."""
        actual, predicted = [], []
        if self.task is not None and self.task.has_quantity:
            others = (self.stack.fields[use.column] for use in self.schema.having("left-out") if use.reason == OTHERS)
            actual = self.fields("label")
            predicted = self.fields("prediction") + [field for field in others if field.is_numeric]
        costs = self.fields("cost-fp", "cost-fn")
        return {"weight": self.fields("weight"), "cost": costs, "actual": actual, "predicted": predicted}

    def is_sized(self, split: str) -> bool:
        """A sealed split's sample must not depend on its predictions."""
        return any(self.sizing.values()) and not (self.is_test_sealed and split == "test")

    @property
    def may_be_forecast(self) -> bool:
        return self.task is not None and self.task.has_quantity and bool(self.fields("time"))

    @property
    def series(self) -> list[Field]:
        """The columns that would name a forecast's series."""
        named = [field for field in self.stack.fields.values() if names.SERIES.fullmatch(field.key)]
        return list({field.name: field for field in (*self.fields("group"), *named)}.values())

    def split_named(self, word: str | None) -> str | None:
        spellings = {text: name for use in self.schema.having("split") for text, name in use.spellings.items()}
        return spellings.get(word, split_of(word)) if word else None

    def compared(self, training_rows: int) -> dict[str, list[Field]]:
        """What held-out rows are looked for by among all the training rows."""
        compared = {"group": self.fields("group"), "id": self.fields("id")}
        # Chance matches are judged against those inside the training sample, which has too few unless drawn by content.
        chance = training_rows * np.prod([_chance_of_match(field) for field in self.content])
        if chance < CHANCE_MATCHES or self.fields("text") or not any(compared.values()):
            compared["content"] = self.content
        return {purpose: fields for purpose, fields in compared.items() if fields}


def roles_in(pilot: Parts, settings: Settings) -> Roles:
    tables = tables_of(pilot, settings)
    return Roles(tables.stack, infer_what_can_be(tables, settings), settings.seal_test)


def names_in(fields: Sequence[Field], table: str) -> list[str]:
    """What that table calls those of the fields that it has."""
    return list(dict.fromkeys(part.name for field in fields for part in field.given if part.table.name == table))


def _chance_of_match(field: Field) -> float:
    first = field.given[0]
    counts = np.unique(keys_of([first.table.cells(first.name)], first.table.rows), return_counts=True)[1]
    return float(counts @ (counts - 1)) / max(first.table.rows * (first.table.rows - 1), 1)
