"""One pass over a text file, in constant memory, that refuses it before anything past a limit is parsed."""

from __future__ import annotations

import codecs
import csv
import itertools
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa

from reportgen.core.table_files import is_compressed
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.streams import lines_of, open_bytes, open_for_arrow, open_text

BLOCK_BYTES = 1 << 20
# Unpacked text is kept, to unpack it only once, up to this size and this multiple of the file's own.
KEPT_BYTES, KEPT_EXPANSION = 1 << 28, 12
Opener = Callable[[], pa.NativeFile]

_STEPS = np.zeros(256, dtype=np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


def survey_delimited(
    path: Path, name: str, encoding: str, separator: str, header_lines: int, shortest_line: int
) -> tuple[Opener, bool]:
    """How to open the file again, and whether it holds a quote."""
    if not is_compressed(path) and path.stat().st_size <= shortest_line * limits.MOST["rows"]:
        # It takes memory only in proportion to its size, so its rows can be counted once they are read.
        with path.open("rb") as file:
            quoted = any(b'"' in block for block in iter(lambda: file.read(BLOCK_BYTES), b""))
        return lambda: open_for_arrow(path), quoted
    lines = _Lines(name)
    counted = False

    def look(block: bytes) -> None:
        nonlocal counted
        lines.add(block)
        if not counted and lines.count - header_lines > limits.MOST["rows"]:
            rows = _count_rows(path, name, encoding, separator, header_lines) if lines.quoted else lines.count
            limits.check("rows", rows, name, so_far=True)
            counted = True

    return _survey(path, name, encoding, "unpacked bytes", look), lines.quoted


def survey_json(path: Path, name: str, encoding: str, *, lists: bool) -> Opener:
    """`lists` also counts the items of the outer lists and objects, which are a single document's rows."""
    return _survey(path, name, encoding, "unpacked bytes of JSON", _Brackets(name, lists).add)


def _survey(path: Path, name: str, encoding: str, size_limit: str, look: Callable[[bytes], None]) -> Opener:
    decoder = None if codecs.lookup(encoding).name.startswith("utf-8") else codecs.getincrementaldecoder(encoding)()
    kept: deque[bytes] | None = deque() if is_compressed(path) else None
    packed, size = path.stat().st_size, 0
    with open_bytes(path) as stream:
        while block := stream.read(BLOCK_BYTES):
            look(decoder.decode(block).encode() if decoder else block)
            size += len(block)
            limits.check_unpacked(size, packed, name, size_limit)
            if kept is not None and size <= min(KEPT_BYTES, KEPT_EXPANSION * packed):
                kept.append(block)
            else:
                kept = None
    if kept is None:
        return lambda: open_for_arrow(path)
    whole = pa.allocate_buffer(size)
    with pa.FixedSizeBufferWriter(whole) as writer:
        while kept:
            writer.write(kept.popleft())
    return lambda: pa.BufferReader(whole)


class _Lines:
    """Counts the lines that are not empty, and refuses one that is too long."""

    def __init__(self, name: str) -> None:
        self.name, self.count, self.quoted = name, 0, False
        self._open = 0  # the length of the line that has not ended yet

    def add(self, block: bytes) -> None:
        if not block:
            return
        self.quoted = self.quoted or b'"' in block
        codes = np.frombuffer(block, np.uint8)
        ends = (codes == ord("\n")) | (codes == ord("\r"))
        self.count += int(np.count_nonzero(ends[1:] > ends[:-1])) + bool(ends[0] and self._open)
        if not ends.any():
            self._open += len(block)
        else:
            limits.check_line(self._open + int(ends.argmax()), self.name)
            self._open = len(block) - 1 - max(block.rfind(b"\n"), block.rfind(b"\r"))
        limits.check_line(self._open, self.name)


def _count_rows(path: Path, name: str, encoding: str, separator: str, header_lines: int) -> int:
    """Up to one past the limit. Slower than counting lines, but a quoted cell may hold several."""
    with open_text(path, encoding) as text:
        lines = lines_of(text, name)
        rows = filter(None, csv.reader(itertools.islice(lines, header_lines, None), delimiter=separator))
        return sum(1 for _ in itertools.islice(rows, limits.MOST["rows"] + 1))


class _Brackets:
    """Follows JSON's nesting, which overflows the parsers' stacks, and counts what may be its rows."""

    def __init__(self, name: str, lists: bool) -> None:
        self.name = name
        self._others = bytes(set(range(256)) - set(b'[]{}",' if lists else b'[]{}"'))
        self._escape, self._in_string, self._depth, self._documents = b"", False, 0, 0
        self._commas = dict.fromkeys((1, 2) if lists else (), 0)  # in the list or object that is open at each depth

    def add(self, block: bytes) -> None:
        marks = self._outside_strings(block)
        if not len(marks):
            return
        steps = _STEPS[marks]
        depths = self._depth + np.cumsum(steps, dtype=np.int32)
        self._depth = int(depths[-1])
        limits.check("levels of nesting", int(depths.max()), self.name, so_far=True)
        self._documents += int(np.count_nonzero((steps == 1) & (depths == 1)))
        limits.check("rows", self._documents, self.name, so_far=True)
        for depth, carried in self._commas.items():
            commas = np.cumsum((steps == 0) & (depths == depth), dtype=np.int32)
            counts = np.diff([-carried, *commas[(steps == 1) & (depths == depth)].tolist(), commas[-1]])
            limits.check("rows", int(counts.max()) + 1, self.name, so_far=True)
            self._commas[depth] = int(counts[-1])

    def _outside_strings(self, block: bytes) -> np.ndarray:
        block = self._escape + block
        if b"\\" in block:
            block = block.replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if block.endswith(b"\\") else b""
        marks = np.frombuffer(block.translate(None, self._others).replace(b'""', b""), np.uint8)
        quotes = marks == ord('"')
        inside = np.logical_xor.accumulate(quotes) ^ self._in_string
        self._in_string = bool(inside[-1]) if len(marks) else self._in_string
        return marks[~(inside | quotes)]
