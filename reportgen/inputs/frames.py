"""Each split's features, context and attributions, read so that no second copy of the whole run is held."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from reportgen.core.schema import Form, Schema, Use
from reportgen.inputs.column_values import Gaps, Values, stored_form, typed
from reportgen.inputs.field import Field, finite
from reportgen.inputs.reading import Tables
from reportgen.inputs.selection import Selection
from reportgen.inputs.stack import Stack

Frames = dict[tuple[str, str], dict[str, Values]]  # a split and a role → its columns
Selections = Mapping[str, Selection]
WORTH_SHARING = 5_000  # rows; with fewer, one copy is quicker than reading each file's part


def frames_of(
    tables: Tables, stack: Stack, schema: Schema, selections: Selections
) -> tuple[Frames, frozenset[str], Gaps]:
    """And the names of the columns of dates."""
    frames: Frames = defaultdict(dict)
    dates, gaps = set(), Gaps()
    uses = [use for use in schema.uses if use.role in ("feature", "context", "shap")]
    last = {use.column: use for use in uses}
    for use in uses:
        column = stack.fields[use.column]
        form = use.form or stored_form(column)
        if form == "date":
            dates.add(use.title or use.column)
        # Numbers from a file can stay where they were read. A caller's frame may change, and is copied.
        can_stay = form == "number" and column.is_numeric and stack.rows >= WORTH_SHARING
        can_stay = can_stay and all(part.table.name in tables.files for part in column.given)
        having = {split: selection for split, selection in selections.items() if selection.has(column)}
        for own, chosen in _by_sheet(column, having) if can_stay else [(column, having)]:
            for name, values in _values(own, use, form, gaps):
                for split, selection in chosen.items():
                    frames[split, use.role][name] = values[selection.rows]
        if not tables.is_shared and last[use.column] is use:
            column.release()
    return frames, frozenset(dates), gaps


def _values(column: Field, use: Use, form: Form, gaps: Gaps) -> Iterator[tuple[str, Values]]:
    title = use.title or use.column
    if use.role == "shap":
        yield title, finite(column.numbers())
    else:
        yield from typed(column, title, form, gaps)


def _by_sheet(column: Field, selections: Selections) -> Iterator[tuple[Field, Selections]]:
    """Each sheet's part of the column, with its splits' rows counted from that sheet's start."""
    for sheet, part in enumerate(column.parts):
        start = sum(column.sizes[:sheet])
        if part:
            own = {split: each.counted_from(start) for split, each in selections.items() if each.sheet == sheet}
            yield column.in_sheet(sheet), own
