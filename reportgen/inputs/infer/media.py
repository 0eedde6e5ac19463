"""The columns that hold each row's embedding and the name of its image file."""

from __future__ import annotations

import re
from collections import defaultdict

from reportgen.core.schema import Schema, Use
from reportgen.inputs import names
from reportgen.inputs.evidence import Evidence, claim
from reportgen.inputs.field import Field
from reportgen.inputs.layout.embeddings import embedding_files

FEWEST_COORDINATES = 16  # with fewer, emb_0, emb_1… may be features that someone wants to see
MOSTLY = 0.9  # of the different names; a few may be placeholders
_IMAGE = rf"(?i)(?:{'|'.join(map(re.escape, names.IMAGE_SUFFIXES))})$"


def find_embeddings(evidence: Evidence) -> Schema:
    found = embedding_files(evidence.stack)
    listed = evidence.given(found).find("embedding", (names.EMBEDDING,), _holds_numbers)
    found += claim(listed, "embedding", "by its name, and it holds lists of numbers", form="list")
    return found if found.uses else _coordinates(evidence)


def _holds_numbers(column: Field) -> bool:
    """NumPy prints a long array with `...` for most of it."""
    return column.is_vectors and not (column.is_text and column.head(5).str.contains("...", regex=False).any())


def _coordinates(evidence: Evidence) -> Schema:
    by_stem: dict[str, dict[int, Field]] = defaultdict(dict)
    for column in evidence.free.values():
        if (match := names.COORDINATE.fullmatch(column.key)) and evidence.may_be("embedding", column):
            by_stem[match[1]][int(match[2])] = column
    columns = [
        column for own in by_stem.values() if len(own) >= FEWEST_COORDINATES for _, column in sorted(own.items())
    ]
    if not all(column.is_numeric for column in columns):
        return Schema()
    return Schema(tuple(Use(column.name, "embedding", "numbered as its coordinates") for column in columns))


def find_images(evidence: Evidence) -> Schema:
    if evidence.has("image"):
        return Schema()
    ids = [evidence.seen(use.column) for use in evidence.decided.having("id")]
    columns = [column for column in (*evidence.open_to("image"), *ids) if _names_images(column)]
    column = min(columns, key=lambda column: names.NOT_THE_INPUT.fullmatch(column.key) is not None, default=None)
    return claim(column, "image", "its values name image files")


def _names_images(column: Field) -> bool:
    """Files, since a URL is never opened."""
    if column.is_numeric or column.is_dates or not any(part.table.mentions(part.name, ".") for part in column.given):
        return False
    if len(column.counts) < 2 or column.share_matching(_IMAGE, by_level=True) < MOSTLY:
        return False
    return column.share_matching("://", by_level=True) < 1 - MOSTLY
