"""The files that hold the same examples, which must give up the same rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs import names
from reportgen.inputs.field import Field
from reportgen.inputs.layout.file_names import Key
from reportgen.inputs.layout.parts import ROW_KINDS, Part, Parts
from reportgen.inputs.layout.sheets import row_count_error, shared_id
from reportgen.inputs.notes import Notes
from reportgen.inputs.sampling.keys import keys_of
from reportgen.inputs.sampling.readers import Reader, batch_rows, reader_of
from reportgen.inputs.sampling.roles import names_in
from reportgen.inputs.sampling.shares import pilot_rows, width_of
from reportgen.inputs.sheet import Sheet
from reportgen.inputs.tables.drawn import Drawn
from reportgen.inputs.tables.table import Table, read_table

PILOT_STRETCHES = 200  # neighbouring rows show what repeats, and distant ones what a sorted file holds


@dataclass(frozen=True, eq=False)
class Batch:
    start: int
    rows: int
    columns: Mapping[str, list[tuple[Table, str]]]  # by the purpose that they were asked for
    _keys: dict[str, np.ndarray] = field(default_factory=dict)

    def keys(self, purpose: str) -> np.ndarray:
        if purpose not in self._keys:
            self._keys[purpose] = keys_of([table.cells(name) for table, name in self.columns[purpose]], self.rows)
        return self._keys[purpose]


@dataclass(eq=False)
class Bundle:
    """Tables whose rows are in step. The first leads."""

    split: str | None
    readers: dict[Key, Reader]
    joined: list[Key] = field(default_factory=list)  # the parts that are joined to it on an id

    @property
    def lead(self) -> Reader:
        return next(iter(self.readers.values()))

    @cached_property
    def width(self) -> int:
        return sum(map(width_of_part, self.pilot_parts.values()))

    @cached_property
    def pilot_places(self) -> np.ndarray:
        most = pilot_rows(sum(map(_first_width, self.readers.values())))
        if self.lead.rows <= most:
            return np.arange(self.lead.rows)
        length = max(most // PILOT_STRETCHES, 1)
        starts = np.linspace(0, self.lead.rows - length, PILOT_STRETCHES).astype(np.int64)
        return np.unique(starts[:, None] + np.arange(length))

    @cached_property
    def pilot(self) -> Part:
        return self.lead.drawn(self.pilot_places)

    @cached_property
    def pilot_parts(self) -> dict[Key, Part]:
        return {key: self.pilot if r is self.lead else r.drawn(self.pilot_places) for key, r in self.readers.items()}

    def drawn(self, places: np.ndarray, *about: np.ndarray) -> dict[Key, Part]:
        return {key: reader.drawn(places, *about) for key, reader in self.readers.items()}

    def has(self, fields: Sequence[Field]) -> bool:
        return bool(self._located(fields))

    def batches(self, wanted: Mapping[str, Sequence[Field]]) -> Iterator[Batch]:
        located = {purpose: self._located(fields) for purpose, fields in wanted.items()}
        needed: dict[Reader, set[str]] = {}
        for reader, name in (pair for pairs in located.values() for pair in pairs):
            needed.setdefault(reader, set()).add(name)
        size = batch_rows(self.width)
        streams = {reader: reader.batches(own, size) for reader, own in needed.items()}
        for start in range(0, self.lead.rows, size):
            tables = {reader: next(stream) for reader, stream in streams.items()}
            columns = {purpose: [(tables[r], name) for r, name in pairs] for purpose, pairs in located.items()}
            yield Batch(start, min(size, self.lead.rows - start), columns)

    def _located(self, fields: Sequence[Field]) -> list[tuple[Reader, str]]:
        found: list[tuple[Reader, str]] = []
        for each in fields:
            for reader in self.readers.values():
                for name in names_in([each], reader.part.name):
                    if name in reader.columns:
                        found.append((reader, name))
                    elif len(reader.columns) == 1:  # a file of labels is renamed when it is read
                        found.append((reader, reader.columns[0]))
                    elif not reader.columns and reader.part.is_array:
                        found.append((reader, "values"))
        return list(dict.fromkeys(found))


@dataclass(frozen=True, eq=False)
class Joined:
    """A table that is joined on an id: it gives up the ids that the bundles did."""

    reader: Reader
    own_id: str
    leads: dict[Key, str]  # each lead that it is joined to, and that table's name for the id

    def keyed(self, wanted: Mapping[str, Sequence[Field]]) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """For each batch, the keys of its ids, and those of each purpose that the table has columns for."""
        located = {
            purpose: own for purpose, fields in wanted.items() if (own := names_in(fields, self.reader.part.name))
        }
        needed = {self.own_id, *(name for own in located.values() for name in own)}
        for batch in self.reader.batches(needed, batch_rows(_first_width(self.reader))):
            keys = {purpose: keys_of([*map(batch.cells, own)], batch.rows) for purpose, own in located.items()}
            yield keys_of([batch.cells(self.own_id)], batch.rows), keys

    def drawn(self, leads: Mapping[Key, Part], settings: Settings) -> Part:
        tables = {key: read_table(leads[key].value, leads[key].name, settings) for key in self.leads}
        ids = [keys_of([table.cells(self.leads[key])], table.rows) for key, table in tables.items()]
        wanted, start, places = pd.Index(pd.unique(np.concatenate(ids))), 0, [np.empty(0, np.int64)]
        for offered, _ in self.keyed({}):
            places.append(start + np.flatnonzero(wanted.get_indexer(offered) >= 0))
            start += len(offered)
        return self.reader.drawn(np.concatenate(places))


def _first_width(reader: Reader) -> int:
    return width_of_part(reader.drawn(np.arange(min(reader.rows, 100))))


def width_of_part(part: Part) -> int:
    value = part.value
    if isinstance(value, Drawn):
        return width_of(value.cells)
    return max(8 * value.size // max(value.shape[0], 1), 8)  # of a sparse matrix, the cells that it stores


def bundles_of(parts: Parts, settings: Settings, notes: Notes) -> tuple[list[Bundle], dict[Key, Joined]]:
    keys = sorted((key for key in parts.found if key[1] in ROW_KINDS), key=lambda key: ROW_KINDS.index(key[1]))
    readers = {key: reader_of(parts.found[key], key[1], settings, notes) for key in keys}
    bundles: dict[str | None, Bundle] = {}
    joined: dict[Key, Joined] = {}
    for key in sorted(keys, key=lambda key: not readers[key].columns):  # an array cannot lead
        reader, hosts = readers[key], _hosts(key, bundles)
        if not hosts and reader.columns:
            bundles[key[0]] = Bundle(key[0], {key: reader})
        for bundle in hosts:
            if key[1] == "embeddings" and key[0] is None and reader.rows != bundle.lead.rows:
                continue  # they may be a vocabulary's
            if (ids := _ids_to_join_on(bundle, reader, len(hosts) == 1, settings)) is None:
                bundle.readers[key] = reader
            else:
                bundle.joined.append(key)
                joined.setdefault(key, Joined(reader, ids[1], {})).leads[next(iter(bundle.readers))] = ids[0]
    return list(bundles.values()), joined


def _hosts(key: Key, bundles: Mapping[str | None, Bundle]) -> list[Bundle]:
    """The bundles that a part adds its columns to."""
    split, kind = key
    if split in bundles:
        return list(bundles.values()) if split is None and kind == "features" else [bundles[split]]
    if kind not in ("features", "embeddings"):
        return []
    if split is None:
        return list(bundles.values())
    return [bundles[None]] if None in bundles and (split == "val" or _names_splits(bundles[None])) else []


def _names_splits(bundle: Bundle) -> bool:
    chosen = bundle.lead.settings.split
    return bool(chosen) or any(names.matches(name, names.SPLIT) for name in bundle.lead.columns)


def _ids_to_join_on(bundle: Bundle, reader: Reader, may_be_in_step: bool, settings: Settings) -> tuple[str, str] | None:
    """None where the rows are in step."""
    lead, in_step = bundle.lead, may_be_in_step and reader.rows == bundle.lead.rows
    ids = None
    if reader.columns:
        places = bundle.pilot_places if in_step else np.arange(min(reader.rows, len(bundle.pilot_places)))
        ours, theirs = (read_table(p.value, p.name, settings) for p in (bundle.pilot, reader.drawn(places)))
        ids = shared_id(Sheet.of(ours, None), theirs, settings, certain=in_step)
        if ids and in_step and _are_same(ours.cells(ids[0]), theirs.cells(ids[1])):
            return None
    if ids is None and not in_step:
        if bundle.split is None:
            raise InputError(
                f"{reader.part.name} and {lead.part.name} share no id column, which a run past the row limit needs "
                "to sample the same rows of both. Add one to both, or name it with --id."
            )
        raise row_count_error(reader.part.name, reader.rows, lead.part.name, lead.rows)
    return ids


def _are_same(first: pa.ChunkedArray, second: pa.ChunkedArray) -> bool:
    return np.array_equal(keys_of([first], len(first)), keys_of([second], len(second)))
