"""The base of a finding's evidence and of a section's values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field, fields
from typing import Any


class Record(Mapping[str, Any]):
    """A frozen dataclass that also reads as the mapping that the JSON report holds.

    A trailing underscore is dropped from a field's key, so that `from_` and `values_` can be fields.
    """

    def __init_subclass__(cls) -> None:
        # Set here, it survives @dataclass, so that a record equals the dict that it reads as.
        cls.__eq__ = Mapping.__eq__  # type: ignore[method-assign]

    def _entries(self) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        for each in fields(self):  # type: ignore[arg-type]
            value = getattr(self, each.name)
            if each.metadata.get("inline"):
                entries.update(value or {})
            elif value is not None or not each.metadata.get("optional"):
                entries[each.name.removesuffix("_")] = value
        return entries

    def __getitem__(self, key: str) -> Any:
        return self._entries()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __len__(self) -> int:
        return len(self._entries())


def inline() -> Any:
    """A field whose own entries stand among the record's: another record, or a mapping by split or column."""
    return field(default=None, metadata={"inline": True})


def optional() -> Any:
    """A field that has no key while it is None."""
    return field(default=None, metadata={"optional": True})
