"""Held-out rows that were interpolated between other rows, as SMOTE and mixup make them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.kin.dummies import blended_rows
from reportgen.analyzers.trust.kin.off_grid import enriched_classes, off_grid_rows
from reportgen.analyzers.trust.kin.pairs import Pairs, labels_of
from reportgen.analyzers.trust.overlap import MATERIAL_SHARE
from reportgen.core.run import Split, is_present
from reportgen.stats.binning import is_numeric
from reportgen.stats.hashing import smallest
from reportgen.stats.segments import RIVALS, segments

ASKED, TRAINING_ENDS, HELD_OUT_ENDS, NEAR_ENDS = 600, 3_000, 800, 6  # the sizes of the first look
MARKED_ROWS = 8_000  # up to this many rows of a class, every synthetic one is sought
MOST_COLUMNS, COARSE_STEPS = 64, 15  # a column that spans fewer rounding steps counts for less
FEWEST_ROWS = 5
EXACT, SURPRISING, LIKELY = 1e-5, 7.0, 4.0  # a sine; two values of `Segments.surprise`
# Real rows are exactly in line too where two or three columns are in proportion, as a first bill and the total are.
MANY_COLUMNS, CHANCE_SHARE = 4, 0.04
LATTICE = 30  # whole numbers and filled gaps lie on lines too, but at fractions with a denominator up to this
SAME_LABEL, LABEL_SLACK = (
    0.8,
    0.1,
)  # the share of lines whose labels must fit; a number's slack, of the ends' difference

Table = Callable[[Split, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Synthetic:
    made_up: dict[str, np.ndarray]  # per row of each split
    examined: np.ndarray | None  # per row of the pairs; None where every row of every split was
    on_lines: bool  # else they were told by values that no real row has


def synthetic_rows(pairs: Pairs) -> Synthetic | None:
    names = dict.fromkeys([pairs.space.source, *pairs.splits])
    splits = [split for name in names if (split := pairs.study.run.splits[name]).label is not None]
    if len(splits) < len(names) or pairs.study.task.has_label_sets:
        return None
    searches = (off_grid_rows, blended_rows) if pairs.study.task.has_classes and pairs.space.kind == "features" else ()
    marks = [found for search in searches if (found := search(pairs, splits))]
    if (table := _table(pairs)) is None:
        return Synthetic(_either(marks), None, False) if marks else None
    asked = smallest(pairs.gathered(pairs.study.tickets), ASKED)
    on_line = _first_look(pairs, table, splits, asked)
    on_lines = _marked_throughout(pairs, table, splits, asked[on_line]) if on_line.any() else None
    if marks := [*marks, *filter(None, [on_lines])]:
        return Synthetic(_either(marks), None, bool(on_line.any()))
    if not on_line.any():
        return None
    made_up = {split.name: np.zeros(split.rows, bool) for split in splits}
    for place in asked[on_line]:
        made_up[pairs.split[place]][pairs.rows[place]] = True
    return Synthetic(made_up, np.isin(np.arange(len(pairs)), asked), True)


def _either(marks: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.any([each[name] for each in marks], axis=0) for name in marks[0]}


def _table(pairs: Pairs) -> Table | None:
    """Rows as numbers that are linear in the inputs, so that lines stay straight."""
    space = pairs.space
    if (unscaled := space.unscaled) is not None:
        width = unscaled(pairs.source, pairs.nearest[0]).shape[1]
        mixing = np.random.default_rng(0).standard_normal((width, min(width, MOST_COLUMNS)))
        return lambda split, rows: np.nan_to_num(unscaled(split, rows)) @ mixing
    sampled = pairs.study.sample.splits[space.source].columns
    scales: dict[str, tuple[float, float]] = {}
    for name in [name for name in space.columns if is_numeric(sampled[name])]:
        values = sampled[name].iloc[:TRAINING_ENDS].dropna().to_numpy(float)
        if len(steps := np.diff(np.unique(values))) > 1 and len(scales) < MOST_COLUMNS:
            scales[name] = values.mean(), max(values.std(), COARSE_STEPS * np.quantile(steps, 0.1))

    def table(split: Split, rows: np.ndarray) -> np.ndarray:
        columns = [
            (split.feature_columns[name].to_numpy()[rows].astype(float) - mid) / unit
            for name, (mid, unit) in scales.items()
        ]
        return np.nan_to_num(np.column_stack(columns))

    if len(scales) < 2:
        return None
    # Columns that are multiples of one another put every row on one line.
    some = table(pairs.source, pairs.study.sample.splits[space.source].rows[:TRAINING_ENDS])
    repeats = np.triu(np.abs(np.corrcoef(some.T)) > 0.99999, 1).any(axis=0)
    scales = {name: scale for (name, scale), repeat in zip(scales.items(), repeats, strict=True) if not repeat}
    return table


def _lines(
    points: np.ndarray, label: np.ndarray, ends: np.ndarray, end_label: np.ndarray, has_classes: bool
) -> pd.DataFrame:
    """For each point, its best line: how surprising it is, whether it is exact, its last end, and if the labels fit."""
    distinct = np.flatnonzero(~pd.Series(ends @ np.random.default_rng(0).random(ends.shape[1])).round(11).duplicated())
    if len(distinct) <= RIVALS or points.shape[1] < 2:
        return pd.DataFrame(
            {"surprise": 0.0, "exact": False, "moving": 0, "last_end": 0, "fits": False}, range(len(points))
        )
    found = segments(points, ends[distinct])
    near, far = distinct[found.near], distinct[found.far]
    moving = ((points != ends[near]) & (points != ends[far])).sum(axis=1)
    multiples = found.along[:, None] * np.arange(1, LATTICE + 1)
    on_lattice = (np.abs(multiples - multiples.round()) < 1e-5).any(axis=1)
    if has_classes:
        # Mixup and some kinds of Borderline SMOTE reach towards another class, and keep the nearer end's.
        fits = (end_label[near] == label) & ((end_label[far] == label) | (found.sine < EXACT))
    else:
        rise = end_label[far] - end_label[near]
        fits = np.abs(end_label[near] + found.along * rise - label) <= LABEL_SLACK * np.abs(rise)
    surprise = np.where((moving >= 2) & ~on_lattice, found.surprise, 0)
    return pd.DataFrame(
        {
            "surprise": surprise,
            "exact": found.sine < EXACT,
            "moving": moving,
            "last_end": np.maximum(near, far),
            "fits": fits,
        }
    )


def _first_look(pairs: Pairs, table: Table, splits: list[Split], asked: np.ndarray) -> np.ndarray:
    """Which of the asked rows lie on lines, if more do than chance explains."""
    study, has_classes = pairs.study, pairs.study.task.has_classes
    drawn = [study.sample.splits[split.name].rows for split in splits]
    ends = [pd.unique(np.append(drawn[0][:TRAINING_ENDS], pairs.nearest[asked, :NEAR_ENDS]))]
    ends += [rows[:HELD_OUT_ENDS] for rows in drawn[1:]]
    own = np.vstack([table(study.run.splits[name], pairs.rows[pairs.split == name]) for name in pairs.splits])
    label = pairs.gathered({split.name: labels_of(split) for split in splits})[asked]
    lines = _lines(
        own[asked],
        label,
        np.vstack([table(split, rows) for split, rows in zip(splits, ends, strict=True)]),
        np.concatenate([labels_of(split)[rows] for split, rows in zip(splits, ends, strict=True)]),
        has_classes,
    )
    straight, fits = (lines.surprise > SURPRISING).to_numpy(), lines.fits.to_numpy()
    fewest = max(FEWEST_ROWS, MATERIAL_SHARE * len(asked))
    exact = straight & lines.exact.to_numpy()
    if (certain := exact & (lines.moving >= MANY_COLUMNS).to_numpy()).sum() >= fewest:
        return certain | (exact & fits)
    if not has_classes:
        # A smooth series is nearly straight among its own rows, wherever it was cut.
        straight = straight & (lines.last_end < len(ends[0])).to_numpy()
    many = max(fewest, CHANCE_SHARE * len(asked))
    for found, least in ((exact, many), (straight, fewest if has_classes else many)):
        if (found & fits).sum() >= least and fits[found].mean() >= SAME_LABEL:
            found = found & fits & (np.isin(label, enriched_classes(found, label)) if has_classes else True)
            if found.any():
                return found
    return np.zeros(len(asked), bool)


def _marked_throughout(
    pairs: Pairs, table: Table, splits: list[Split], found: np.ndarray
) -> dict[str, np.ndarray] | None:
    """Every row that lies between two others of its class, in the classes of those found. None for too many rows."""
    study, has_classes = pairs.study, pairs.study.task.has_classes
    label = np.concatenate([labels_of(split) for split in splits])
    classes = pairs.gathered({split.name: labels_of(split) for split in splits})[found]
    parts = [label == code for code in np.unique(classes)] if has_classes else [is_present(label)]
    if max(map(np.count_nonzero, parts)) > MARKED_ROWS or sum(map(np.count_nonzero, parts)) > 2 * MARKED_ROWS:
        return None
    points = np.vstack([table(split, np.arange(split.rows)) for split in splits])
    order = np.argsort(np.concatenate([study.tickets[split.name] for split in splits]), kind="stable")
    marked = np.zeros(len(label), bool)
    for part in parts:
        rows = order[part[order]]
        lines = _lines(points[rows], label[rows], points[rows], label[rows], has_classes)
        marked[rows] = (lines.surprise > LIKELY) & (lines.fits | lines.exact)
    pieces = np.split(marked, np.cumsum([split.rows for split in splits])[:-1])
    return {split.name: piece for split, piece in zip(splits, pieces, strict=True)}
