"""The same sample as `streamed` takes, worked out by Spark so that only its rows are collected.

The hash is Spark's own, so it holds other rows than a sample of the same table as Parquet.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from pyspark.sql import functions as sql

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.answers import MOST_CLASSES
from reportgen.inputs.layout.file_names import Key
from reportgen.inputs.layout.parts import Part, Parts
from reportgen.inputs.sampling.account import account_of
from reportgen.inputs.sampling.forecasts import STRETCHES, forecast_unit
from reportgen.inputs.sampling.roles import Roles, roles_in
from reportgen.inputs.sampling.shares import (
    FEWEST_UNITS,
    adding_up,
    budget_of,
    rare_steps,
    size_limits,
    split_steps,
    width_of,
)
from reportgen.inputs.sampling.spark_columns import (
    KEYS,
    LABEL,
    SERIES,
    SIZE,
    SPLIT,
    STEP,
    TICKET,
    TIME,
    UNIT,
    looked_up,
    with_keys,
    working,
)
from reportgen.inputs.sampling.spark_tables import pilot_of, whole_tables
from reportgen.inputs.tables.drawn import Draw, Drawn
from reportgen.inputs.tables.spark_frames import collected, quoted


@dataclass(frozen=True)
class Counts:
    sizes: Counter[str]
    classes: Mapping[str, Counter[int]]
    crowded: Mapping[str, list[int]]  # by key, the values that too many rows share


def sample_of(parts: Parts, lengths: Mapping[Key, int], settings: Settings) -> Parts:
    frames, others = whole_tables(parts, lengths, settings)
    pilots = {key: pilot_of(frame, lengths[key]) for key, frame in frames.items()}
    titles = {key: parts.found[key].name for key in frames}
    roles = roles_in(replace(parts, found={k: Part(titles[k], pilots[k]) for k in frames}), settings)
    budget = budget_of(max(map(width_of, pilots.values())))
    keyed = {key: with_keys(frame, key[0], roles) for key, frame in frames.items()}
    every = _together(list(keyed.values()))
    counts = _counts(every, roles, budget)
    unit, spans = _forecast(every, roles, counts.sizes.total(), budget)
    steps = split_steps(counts.sizes, budget)
    if unit == "series":
        steps = dict.fromkeys(steps, math.ceil(counts.sizes.total() / budget))
    rare = {name: rare_steps(own, steps[name]) for name, own in counts.classes.items()}
    most = _size_limits(every, roles, counts.sizes, steps)
    favoured = any(rare.values()), bool(most)
    marked = {
        key: _with_steps(_with_tickets(frame, counts, unit, spans), steps, rare, most) for key, frame in keyed.items()
    }
    if any(favoured) and roles.fields("group"):
        marked = _with_groups_of_rare_rows(marked, steps, budget)
    compared = list(roles.compared(counts.sizes["train"])) if steps.get("train", 1) > 1 else []
    every = _together(list(marked.values()))
    found, units, matched = dict(others), set(), 0
    for key, frame in marked.items():
        cells = collected(_kept(frame, every, compared if key[0] in ("train", None) else []))
        own_steps, splits = cells[STEP].to_numpy(), cells[SPLIT].to_numpy()
        weights = np.empty(len(cells))
        for name in set(splits):
            weights[splits == name] = adding_up(own_steps[splits == name], counts.sizes[name])
        units |= set(cells[UNIT].unique().to_pylist())
        matched += int((weights == 0).sum())
        if not len(cells):
            raise InputError(f"The sample holds no row of {titles[key]}. Report on that table alone.")
        found[key] = Part(titles[key], Drawn(cells.select(frames[key].columns), Draw(weights=weights)))
    said = account_of(counts.sizes.total(), units, steps, favoured, matched)
    return replace(parts, found=found, assumptions=tuple(said))


def _together(frames: Sequence[Any]) -> Any:
    added = [name for name in frames[0].columns if name.startswith(working(""))]
    return reduce(lambda first, second: first.union(second), (frame.select(*added) for frame in frames))


def _counts(every: Any, roles: Roles, budget: int) -> Counts:
    most = 4 * (MOST_CLASSES + 1)
    counted = every.groupBy(SPLIT, LABEL).count().limit(most + 1).collect()
    if len(counted) > most:  # the labels are no classes
        counted = every.groupBy(SPLIT, sql.lit(None)).count().collect()
    sizes = Counter[str]()
    classes: dict[str, Counter[int]] = defaultdict(Counter)
    for split, label, count in counted:
        sizes[split] += count
        if label is not None:
            classes[split][label] = count
    crowded = {}
    for key, fields in roles.keys.items():
        rows = every.where(sql.col(working(key)).isNotNull())
        rows = rows.where(sql.col(working("id")).isNull()) if key in ("content", "row") else rows
        common = rows.groupBy(working(key)).count().where(sql.col("count") > budget / FEWEST_UNITS)
        crowded[key] = [row[0] for row in common.collect()] if fields else []
    return Counts(sizes, classes, crowded)


def _size_limits(every: Any, roles: Roles, rows: Mapping[str, int], steps: Mapping[str, int]) -> dict[str, float]:
    if not (splits := list(filter(roles.is_sized, rows))):
        return {}
    sized = every.where(sql.col(SPLIT).isin(splits) & sql.col(SIZE).isNotNull())
    found = sized.groupBy(SPLIT).agg(sql.sum(SIZE), sql.max(SIZE)).collect()
    totals, largest = ({row[0]: row[place] for row in found} for place in (1, 2))
    return size_limits(totals, largest, rows, steps)


def _forecast(every: Any, roles: Roles, rows: int, budget: int) -> tuple[str | None, dict[str, tuple[float, float]]]:
    if not roles.may_be_forecast:
        return None, {}
    dated = every.where(sql.col(TIME).isNotNull())
    spans = {name: (a, b) for name, a, b in dated.groupBy(SPLIT).agg(sql.min(TIME), sql.max(TIME)).collect()}
    lengths = dated.where(sql.col(SERIES).isNotNull()).groupBy(SERIES).count()
    series, longest = lengths.agg(sql.count("*"), sql.max("count")).first()
    periods = dated.select(TIME).distinct().count()
    return forecast_unit(roles, rows, series, longest or 0, periods, spans, budget), spans


def _fraction(key: Any) -> Any:
    return sql.shiftrightunsigned(key, 11) / 2.0**53


def _with_tickets(frame: Any, counts: Counts, unit: str | None, spans: Mapping[str, tuple[float, float]]) -> Any:
    tickets = {}
    if unit == "series":
        tickets[unit] = _fraction(sql.col(SERIES))
    elif unit == "time":
        last = looked_up(sql.col(SPLIT), {name: span[1] for name, span in spans.items()})
        length = looked_up(sql.col(SPLIT), {name: b - a for name, (a, b) in spans.items() if b > a})
        tickets[unit] = (last - sql.col(TIME)) / length * (STRETCHES - 1e-9) % 1
    for key in KEYS:
        column = sql.col(working(key))
        tickets[key] = sql.when(~column.isin(counts.crowded[key]), _fraction(column))
    # The position is a column first, since Spark would count anew wherever it is used.
    frame = frame.withColumn(working("position"), sql.monotonically_increasing_id())
    tickets["position"] = _fraction(sql.xxhash64(working("position")))
    named = (sql.when(ticket.isNotNull(), name) for name, ticket in tickets.items())
    return frame.withColumns({TICKET: sql.coalesce(*tickets.values()), UNIT: sql.coalesce(*named)})


def _with_steps(
    frame: Any, steps: Mapping[str, int], rare: Mapping[str, Mapping[int, int]], most: Mapping[str, float]
) -> Any:
    by_class = {f"{split} {label}": step for split, own in rare.items() for label, step in own.items()}
    own = looked_up(sql.concat_ws(" ", SPLIT, sql.col(LABEL).cast("string")), by_class)
    step = sql.coalesce(own, looked_up(sql.col(SPLIT), steps))
    if most:
        fits = looked_up(sql.col(SPLIT), most) / sql.col(SIZE)
        step = sql.when(fits < step, sql.greatest(fits, sql.lit(1))).otherwise(step)
    return frame.withColumn(STEP, step.cast("long"))


def _is_kept() -> Any:
    return sql.col(TICKET) * sql.col(STEP) < 1


def _with_groups_of_rare_rows(marked: dict[Key, Any], steps: Mapping[str, int], budget: int) -> dict[Key, Any]:
    """A rare or outsized row brings its whole group, unless that would double the sample."""
    every, on, lower = _together(list(marked.values())), [SPLIT, working("group")], working("lower step")
    is_rare = sql.col(STEP) < looked_up(sql.col(SPLIT), steps)
    groups = every.where(is_rare & _is_kept() & (sql.col(UNIT) == "group")).groupBy(on).agg(sql.min(STEP).alias(lower))
    if every.join(groups, on, "left_semi").count() > budget:
        return marked
    return {
        key: frame.join(groups, on, "left").withColumn(STEP, sql.coalesce(lower, STEP)).drop(lower)
        for key, frame in marked.items()
    }


def _kept(frame: Any, every: Any, compared: Sequence[str]) -> Any:
    """With one training row, of no weight, for each key of a held-out row that the training sample lacks."""
    is_training = sql.col(SPLIT) == "train"
    kept, matches = frame.where(_is_kept()), []
    for key in map(working, compared):
        wanted = every.where(_is_kept() & ~is_training).select(key).subtract(kept.where(is_training).select(key))
        rows = frame.where(is_training).join(wanted, key, "left_semi")
        first = sql.min_by(sql.struct(*map(quoted, frame.columns)), sql.struct(*map(working, KEYS)))
        matches.append(rows.groupBy(key).agg(first.alias("first")).select("first.*"))
    if not matches:
        return kept
    extra = reduce(lambda first, second: first.unionByName(second), matches).dropDuplicates([*map(working, KEYS)])
    return kept.unionByName(extra.withColumn(STEP, sql.lit(0)))
