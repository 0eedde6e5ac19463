"""CSV and its relatives: find the separator and the header, then let Arrow parse."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen.core.errors import InputError, private
from reportgen.inputs.tables import limits
from reportgen.inputs.tables.numerals import MISSING_MARKS
from reportgen.inputs.tables.streams import open_text, text_head
from reportgen.inputs.tables.survey import Opener, survey_delimited
from reportgen.wording import plural, shorten

SEPARATORS = "\t;|,"  # rarest in running text first, which settles ties
SAMPLE_ROWS = 200
SAMPLE_CELLS = 5000
BLOCK_BYTES = limits.MOST["bytes in a row"]  # Arrow needs a row to fit in a block
_FRACTION = re.compile(r"\s*[+-]?(\d*\.\d*[1-9]\d*(e[+-]?\d+)?|\d(\.\d+)?e-\d+)\s*", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(rf"{_FRACTION.pattern}|\s*[+-]?(\d+\.?0*(e\+?\d+)?|inf)\s*", re.IGNORECASE)
_THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*")


@dataclass(frozen=True)
class Layout:
    path: Path
    name: str
    encoding: str
    separator: str
    header: list[str]
    skipped_lines: int  # up to and including the header
    fractional: frozenset[int]  # columns that start as plain decimal numbers, and so are parsed without becoming text
    shortest_line: int  # among the first
    quoted: bool = True  # Arrow parses a third faster where no cell can hold a line break
    open: Opener | None = None  # once the file is known to be within the limits


def header_position(rows: Sequence[Sequence[str]]) -> int:
    """The first row that spans the table; titles and notes above it fill only its first cells."""
    used: set[int] = set()
    width = max(map(len, rows), default=0)
    for row in rows:
        used |= _filled(row)
        if len(used) == width:
            break
    for position, cells in enumerate(map(_filled, rows)):
        if cells and ((max(used) in cells and 2 * len(cells) >= len(used)) or len(cells) > max(2, len(used) / 2)):
            return position
    return next((position for position, row in enumerate(rows) if len(_filled(row)) > 1), 0)


def _filled(row: Sequence[str]) -> set[int]:
    return {i for i, cell in enumerate(row) if cell.strip()}


def find_layout(path: Path, name: str, encoding: str) -> Layout:
    head = text_head(path, name, encoding, lines=5 * SAMPLE_ROWS)
    csv.field_size_limit(max(csv.field_size_limit(), BLOCK_BYTES))
    samples = {separator: _sample(head, separator) for separator in SEPARATORS}
    separator = _separator(samples)
    sample = samples[separator]
    if not sample:
        raise InputError(f"{name} is empty. Write the table again, with a header row and a row per example.")
    width = _usual_width(sample)
    limits.check("columns", width, name)
    # R writes no header cell above its row names, and some exports end only the data rows with a separator.
    candidates = [(line, row) for line, row in sample if len(row) >= max(width - 1, min(width, 2))]
    candidates = _without_overlong_rows(candidates, width)
    body = [row for _, row in candidates if len(row) == width]
    padded = [(line, _padded(row, width, body)) for line, row in candidates]
    position = header_position([row for _, row in padded])
    line, header = padded[position]
    below = [row for _, row in padded[position + 1 :] if len(row) == len(header)][: SAMPLE_CELLS // len(header) + 5]
    fractional = frozenset(i for i, cells in enumerate(zip(*below, strict=True)) if _is_fractional(cells))
    return Layout(path, name, encoding, separator, header, line, fractional, min(map(len, head)))


def read_columns(layout: Layout) -> tuple[Layout, list[pa.ChunkedArray]]:
    """The columns, and the layout under which they could be read."""
    opener, quoted = survey_delimited(
        layout.path, layout.name, layout.encoding, layout.separator, layout.skipped_lines, layout.shortest_line
    )
    return _read_columns(replace(layout, quoted=quoted, open=opener))


def _read_columns(layout: Layout) -> tuple[Layout, list[pa.ChunkedArray]]:
    types = {i: pa.float64() if i in layout.fractional else pa.string() for i in range(len(layout.header))}
    try:
        columns = _read(layout, types)
    except pa.ArrowInvalid as error:
        if "conversion error to double" in str(error):  # a word further down; the column is judged when it is used
            return _read_columns(replace(layout, fractional=frozenset()))
        if "CSV parse error" not in str(error) or not (fault := _first_fault(layout)):
            raise
    else:
        if not any(_may_hold_rows(cells, layout) for cells in columns) or not (fault := _first_fault(layout)):
            return layout, columns
    if layout.separator == "\t" and layout.quoted:  # most TSV writers never quote, so a quote is just a character
        return _read_columns(replace(layout, quoted=False))
    raise fault


def _may_hold_rows(cells: pa.ChunkedArray, layout: Layout) -> bool:
    """A quote that is never closed makes Arrow take the following lines for one cell."""
    if cells.type != pa.string() or not layout.quoted:
        return False
    broken = cells.filter(pc.match_substring(cells, "\n"))
    separators = pc.max(pc.count_substring(broken, layout.separator)).as_py() or 0
    return len(broken) > 0 and (separators >= len(layout.header) - 1 or "\n" in cells[-1].as_py())


def row_reader(text: io.TextIOWrapper, layout: Layout, strict: bool = False) -> Any:
    """Python's reader of the rows below the header. Unlike Arrow's, it counts lines."""
    return csv.reader(
        itertools.islice(text, layout.skipped_lines, None),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
        strict=strict,
    )


def _first_fault(layout: Layout) -> InputError | None:
    """Arrow reads blocks in parallel, and so cannot say on which line a row went wrong."""
    with open_text(layout.path, layout.encoding) as text:
        reader = row_reader(text, layout, strict=True)
        line = 0
        try:
            for row in reader:
                if len(row) != len(layout.header) and any(map(str.strip, row)):
                    shown = private(repr(shorten(layout.separator.join(row))), "the row")
                    problem = (
                        f"{shown} has {plural(len(row), 'cell')}, but the header has "
                        f"{len(layout.header)}. The file may be cut short, or a cell that holds "
                        f"{layout.separator!r} may lack its quotes"
                    )
                    break
                line = reader.line_num
            else:
                return None
        except csv.Error:
            problem = "a quote is never closed, or one inside a cell is not doubled. The file may be cut short"
    return InputError(f"{layout.name}, line {layout.skipped_lines + line + 1:,}: {problem}. Correct that line.")


def read_as_written(layout: Layout, position: int) -> pa.ChunkedArray:
    return _read(layout, {position: pa.string()})[0]


def _sample(head: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """The first rows that are not blank, each with the line that it ends on."""
    reader = csv.reader(io.StringIO("".join(head), newline=""), delimiter=separator)
    rows = ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    return list(itertools.islice(((n, row) for n, row in rows if not _is_preamble(n, row)), SAMPLE_ROWS))


def _is_preamble(line: int, row: list[str]) -> bool:
    return (line == 1 and row[0].startswith("sep=")) or (row[0].startswith("# ") and len(row[0].split()) > 3)


def _usual_width(sample: list[tuple[int, list[str]]]) -> int:
    counts = Counter(len(row) for _, row in sample)
    return max(counts, key=lambda width: (width > 1 and counts[width] > 1, counts[width], width), default=0)


def _separator(samples: Mapping[str, list[tuple[int, list[str]]]]) -> str:
    """The one that cuts most rows alike. A cell may hold another in every row, as `size|colour` does."""
    regularity = {separator: _regularity(sample) for separator, sample in samples.items()}
    tied = [separator for separator in SEPARATORS if regularity[separator] == max(regularity.values())]
    if len(tied) == 1 or tied[0] == "\t":  # no one types a tab into a cell
        return tied[0]

    def merit(separator: str) -> tuple[int, int]:
        cells = (cell for _, row in samples[separator][:20] for cell in row)
        numbers = sum(bool(_PLAIN_NUMBER.fullmatch(cell.replace(",", "."))) for cell in cells)
        return numbers, _usual_width(samples[separator])

    return max(tied, key=merit)


def _regularity(sample: list[tuple[int, list[str]]]) -> int:
    width = _usual_width(sample)
    if width < 2:
        return 0
    return sum(len(row) == width or (len(row) == width - 1 > 1 and i == 0) for i, (_, row) in enumerate(sample))


def _without_overlong_rows(rows: list[tuple[int, list[str]]], width: int) -> list[tuple[int, list[str]]]:
    """A row with a cell too many is a fault, not the header, unless a wider table starts there below some notes."""
    usual = [i for i, (_, row) in enumerate(rows) if len(row) == width]
    if len(rows) - usual[-1] > 2:
        return rows
    return [entry for i, entry in enumerate(rows) if i < usual[0] or len(entry[1]) <= width]


def _padded(row: list[str], width: int, body: list[list[str]]) -> list[str]:
    if len(row) != width - 1:
        return row
    first_cells = [cells[0] for cells in body]
    row_names = len(set(first_cells)) == len(first_cells) and any(cells[-1].strip() for cells in body)
    return ["", *row] if row_names else [*row, ""]


def _is_fractional(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if cell not in MISSING_MARKS]
    certain = any(_FRACTION.fullmatch(cell) and not _THOUSANDS.fullmatch(cell) for cell in given)
    return certain and all(map(_PLAIN_NUMBER.fullmatch, given))


def _read(layout: Layout, types: Mapping[int, pa.DataType]) -> list[pa.ChunkedArray]:
    read = pyarrow.csv.ReadOptions(
        column_names=[str(i) for i in range(len(layout.header))],
        skip_rows=layout.skipped_lines,
        encoding=layout.encoding.lower().removesuffix("-sig"),
        block_size=BLOCK_BYTES,
    )
    parse = pyarrow.csv.ParseOptions(
        delimiter=layout.separator,
        quote_char='"' if layout.quoted else False,
        newlines_in_values=layout.quoted,
        invalid_row_handler=lambda row: "error" if row.text.replace(layout.separator, "").strip() else "skip",
    )
    convert = pyarrow.csv.ConvertOptions(
        column_types={str(i): kind for i, kind in types.items()},
        include_columns=[str(i) for i in types],
        null_values=list(MISSING_MARKS),
    )
    assert layout.open
    with layout.open() as stream:
        return pyarrow.csv.read_csv(stream, read, parse, convert).columns
