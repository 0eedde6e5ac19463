"""Keeps outputs off the files that a report is made from."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.core.settings_file import settings_files, stored_options
from reportgen.core.table_files import part_files
from reportgen.inputs.layout.archives import MODEL_CONFIG
from reportgen.inputs.layout.discovery import LOG_DEPTH, discover, files_in


@dataclass(frozen=True)
class InputPaths:
    """Absolute, so that they outlast a change of the working folder."""

    run: tuple[Path, ...]
    baseline: Path | None
    settings: Settings

    @classmethod
    def of(cls, source: object, settings: Settings) -> InputPaths:
        values = source.values() if isinstance(source, Mapping) else [source]
        run = tuple(Path(value).absolute() for value in values if isinstance(value, str | os.PathLike))
        return cls(run, Path(settings.baseline).absolute() if settings.baseline else None, settings)

    def refuse_as_outputs(self, outputs: Iterable[str | os.PathLike[str]]) -> None:
        sources = [("run", path) for path in self.run] + ([("baseline", self.baseline)] if self.baseline else [])
        for output in filter(os.path.exists, map(Path, outputs)):
            for owner, source in sources:
                if read := self._read_as(output, source, owner):
                    raise InputError(
                        f"The output {output} would overwrite the {owner}'s input {read.name}. Choose another name."
                    )

    def _read_as(self, output: Path, source: Path, owner: str) -> Path | None:
        """The file of this source that is the output, by whatever name or link."""
        if not os.path.exists(source):
            return None
        if certain := _same(output, [*settings_files(source), *_files_of(source)]):
            return certain
        nearby = files_in(source, LOG_DEPTH) if source.is_dir() else [source.with_name(MODEL_CONFIG)]
        if not _same(output, (file for path in nearby for file in _files_of(path))):
            return None  # which spares the usual rebuild a second look into every file
        with suppress(InputError):  # reading the run reports that
            settings = replace(self.settings, **stored_options(source)) if owner == "baseline" else self.settings
            return _same(output, (file for part in discover(source, settings).all() for file in _files_of(part.value)))
        return None


def _files_of(path: Path) -> Iterator[Path]:
    yield from part_files(path) if path.is_dir() else [path]


def _same(output: Path, files: Iterable[Path]) -> Path | None:
    return next((file for file in files if os.path.exists(file) and os.path.samefile(file, output)), None)
