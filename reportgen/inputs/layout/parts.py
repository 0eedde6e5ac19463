"""The files, frames and arrays of a run, each under the part that it plays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.core.errors import InputError
from reportgen.inputs.layout.file_names import Key
from reportgen.inputs.records import side_tables

ARRAY_KINDS = ("labels", "probs", "logits", "predictions")
EXAMPLE_KINDS = ("table", *ARRAY_KINDS)
ROW_KINDS = (*EXAMPLE_KINDS, "features", "embeddings")  # all that have a row per example


@dataclass(frozen=True, eq=False)
class Part:
    name: str  # relative to the run
    value: Any  # a Path, or the caller's object
    names: tuple[str, ...] | None = None  # where finding a list of names meant reading it

    @property
    def is_array(self) -> bool:
        if isinstance(self.value, Path):
            return self.value.suffix.lower() in (".npy", ".npz")
        return not hasattr(type(self.value), "columns") and not isinstance(self.value, Mapping)


@dataclass
class Parts:
    name: str = "model"
    found: dict[Key, Part] = field(default_factory=dict)
    side: dict[side_tables.Kind, list[Part]] = field(default_factory=lambda: defaultdict(list))
    params: Part | None = None
    folder: Path | None = None  # the run's own, or the one that its only table lies in
    assumptions: tuple[str, ...] = ()  # where a sample has taken the place of the tables

    def add(self, key: Key, part: Part) -> None:
        if key in self.found:
            raise both(self.found[key].name, part.name)
        self.found[key] = part

    def has_examples(self) -> bool:
        return any(kind in EXAMPLE_KINDS for _, kind in self.found)

    def all(self) -> list[Part]:
        """Each file once, though an archive may hold both the examples and the classes."""
        every = [*self.found.values(), *(part for parts in self.side.values() for part in parts)]
        every += [self.params] if self.params else []
        return list({(part.name, id(part.value)): part for part in every}.values())


def both(first: str, second: str) -> InputError:
    return InputError(
        f"{first} and {second} both look like the same table of the run. "
        "Move one away, rename them train, val and test, or point at the one that you mean."
    )
