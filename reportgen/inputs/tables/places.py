"""Where a table's rows are in the file or frame that it was read from. Nothing is counted until it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from reportgen.inputs.tables.delimited import Layout, row_reader
from reportgen.inputs.tables.streams import open_bytes, open_text

BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class Places:
    unit: str = "row"
    first: int = 0  # where the rows follow one another
    listed: pd.Index | np.ndarray | None = None  # otherwise

    def of(self, rows: np.ndarray) -> list[str]:
        found = rows + self.first if self.listed is None else self.listed[rows]
        return [str(place) for place in found.tolist()]


Locator: TypeAlias = Callable[[], Places]


def delimited_lines(layout: Layout, rows: int) -> Places:
    """The line on which each row starts."""
    if _count_lines(layout.path) == layout.skipped_lines + rows:
        return Places("line", layout.skipped_lines + 1)
    starts, line = [], 0
    with open_text(layout.path, layout.encoding) as text:
        reader = row_reader(text, layout)
        for row in reader:
            if len(row) == len(layout.header):  # any other is blank
                starts.append(layout.skipped_lines + line + 1)
            line = reader.line_num
    return _lines(starts, rows)


def json_lines(path: Path, encoding: str, rows: int) -> Places:
    if _count_lines(path) == rows:
        return Places("line", 1)
    with open_text(path, encoding) as text:
        return _lines([i for i, line in enumerate(text, 1) if line.lstrip("\ufeff \t").startswith("{")], rows)


def _lines(starts: list[int], rows: int) -> Places:
    """Rows are numbered instead where the lines do not add up, as when the file has changed since."""
    return Places("line", listed=np.array(starts)) if len(starts) == rows else Places()


def _count_lines(path: Path) -> int:
    breaks, last = 0, b""
    with open_bytes(path) as stream:
        while block := stream.read(BLOCK_BYTES):
            breaks += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            last = block
    return breaks - last[len(last.rstrip(b"\r\n")) :].count(b"\n") + 1
