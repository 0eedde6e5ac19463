"""The columns that are added to a Spark DataFrame to sample it by: each row's keys, split, time and size."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import functions as sql

from reportgen.core.spelling import OTHER_SPACES
from reportgen.inputs.answers import OVERFLOW
from reportgen.inputs.field import Field
from reportgen.inputs.sampling.roles import Roles
from reportgen.inputs.tables.spark_frames import quoted

KEYS = ("group", "id", "content", "row")  # as in `Roles.keys`
MOST_WORDS = 1000  # in a split column


def working(name: str) -> str:
    """A working column, which is never collected under a user's name."""
    return f"reportgen {name}"


SPLIT, LABEL, TIME, SERIES, SIZE, STEP, TICKET, UNIT = map(
    working, ("split", "label", "time", "series", "size", "step", "ticket", "unit")
)


def _names(frame: Any, fields: Sequence[Field]) -> list[str]:
    stored = {name.strip().casefold(): name for name in frame.columns}
    names = (stored.get(field.name.casefold()) or stored.get(field.name.casefold().split(".")[0]) for field in fields)
    return [quoted(name) for name in dict.fromkeys(names) if name]


def _columns(frame: Any, fields: Sequence[Field]) -> list[Any]:
    return [sql.col(name) for name in _names(frame, fields)]


def _key(columns: Sequence[Any]) -> Any:
    """Of the cells as text, so that 7, 7.0 and "7" are one id. Null where all are."""
    if not columns:
        return sql.lit(None).cast("long")
    spaced = (sql.regexp_replace(column.cast("string"), OTHER_SPACES, " ") for column in columns)
    texts = [sql.regexp_replace(sql.trim(text), r"\.0$", "") for text in spaced]
    return sql.when(sql.coalesce(*texts).isNotNull(), sql.xxhash64(*(sql.coalesce(t, sql.lit("")) for t in texts)))


def _size(frame: Any, roles: Roles) -> Any:
    """As `sizes_in` has it, but null for unknown."""
    numbers = {purpose: [*map(_number, _names(frame, fields))] for purpose, fields in roles.sizing.items()}
    errors = [(each - actual) ** 2 for actual in numbers["actual"] for each in numbers["predicted"]]
    size = sql.lit(1.0)
    for factor in filter(None, (numbers["weight"], numbers["cost"], errors)):
        size *= sql.array_max(sql.array(*factor))
    return sql.when(size > 0, size)


def _number(name: str) -> Any:
    """Through text, since it may be wrapped in a list. Null if unusable: in Spark, NaN is above every number."""
    number = sql.expr(f"try_cast(btrim(cast({name} AS string), '[]') AS double)")
    return sql.when(sql.abs(number) < OVERFLOW, number)


def with_keys(frame: Any, split: str | None, roles: Roles) -> Any:
    fields = {**roles.keys, "label": roles.label}
    fields["series"] = roles.series if roles.may_be_forecast else []
    added = {working(name): _key(_columns(frame, own)) for name, own in fields.items()}
    added[SIZE] = _size(frame, roles)
    added[TIME] = sql.lit(None).cast("double")
    for column in _columns(frame, roles.fields("time") if roles.may_be_forecast else [])[:1]:
        added[TIME] = (column if roles.fields("time")[0].is_numeric else sql.try_to_timestamp(column)).cast("double")
    added[SPLIT] = sql.lit(split or "val")
    for column in _columns(frame, roles.fields("split"))[:1]:
        words = [row[0] for row in frame.select(column.cast("string")).distinct().limit(MOST_WORDS).collect()]
        if split is None or len(words) > 1:
            named = {word: roles.split_named(word.strip()) or "other" for word in words if word}
            added[SPLIT] = sql.coalesce(looked_up(column.cast("string"), named), sql.lit("other"))
    return frame.withColumns(added)


def looked_up(column: Any, values: Mapping[Any, Any]) -> Any:
    """Null where the mapping has no such key."""
    if not values:
        return sql.lit(None)
    return sql.try_element_at(sql.create_map(*(sql.lit(each) for pair in values.items() for each in pair)), column)
