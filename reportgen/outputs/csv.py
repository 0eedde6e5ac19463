"""Every held-out row, as a table for a spreadsheet."""

from __future__ import annotations

import codecs
import csv
import io

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reportgen.core.rows import HasRows

# A spreadsheet skips spaces and invisible characters before a formula, and some accept full-width signs.
_FORMULA = r"^([\t\r\n]|[\s\pZ\pC]*[-=+@＝＋－＠])"
_NUMBER = r"^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def render(report: HasRows) -> bytes:
    tables = report.held_out_rows()
    header = io.StringIO()
    csv.writer(header).writerow(_as_text(pa.array(tables[0].column_names)).to_pylist())
    sink = io.BytesIO()
    sink.write(codecs.BOM_UTF8)  # without which Excel takes the file for the system's own encoding
    sink.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    for table in tables:
        safe = pa.table([_as_text(column.combine_chunks()) for column in table.columns], table.column_names)
        pyarrow.csv.write_csv(safe, sink, pyarrow.csv.WriteOptions(include_header=False, batch_size=65_536))
    return sink.getvalue()


def _as_text(cells: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet would run."""
    if pa.types.is_dictionary(cells.type):
        return _as_text(cells.dictionary).take(cells.indices)
    if not pa.types.is_string(cells.type) or not pc.any(runs := pc.match_substring_regex(cells, _FORMULA)).as_py():
        return cells
    runs = pc.and_not(runs, pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
