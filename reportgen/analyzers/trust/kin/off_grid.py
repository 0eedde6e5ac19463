"""Rows of an oversampled class with one-off values, such as 3.2718, where real rows have only 3.2 or 3.3."""

from __future__ import annotations

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.kin.pairs import Pairs, labels_of
from reportgen.core.run import Split, is_present
from reportgen.stats.binning import is_numeric
from reportgen.stats.shares import share_z

# Oversampling leaves the largest class alone, so another must show the trace this much more often.
CONTRAST, CONTRAST_Z = 5, 4.0
LARGE_CLASS, FEWEST_OF_A_CLASS = 0.7, 20  # a share of the largest, which chance in a sample may have put ahead; rows
GROWN_CLASS = 0.2  # nobody oversamples a class to a smaller share of the largest
REAL_ONE_OFFS = 0.01  # a column marks rows if it would mistake no more real ones than this beyond the best column
FIRST_LOOK = 5_000  # rows of each split
OFF_GRID_SHARE, GRID_VALUES, MOST_COLUMNS = 0.15, 3, 64


def enriched_classes(marked: np.ndarray, label: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """Those with far more marked rows than some large class has, counting only the rows `among`."""
    known = is_present(label)
    sizes = np.bincount(label[known], minlength=1)
    counted = known if among is None else known & among
    rows, hits = (np.bincount(label[each], minlength=len(sizes)) for each in (counted, counted & marked))
    shares = hits / np.maximum(rows, 1)
    large = np.flatnonzero((rows >= FEWEST_OF_A_CLASS) & (sizes >= LARGE_CLASS * sizes.max()))
    if not len(large):
        return large
    plain = large[shares[large].argmin()]
    candidates = np.flatnonzero((shares > CONTRAST * shares[plain]) & (sizes >= GROWN_CLASS * sizes.max()))
    return np.array(
        [c for c in candidates if share_z(shares[plain], rows[plain], shares[c], rows[c]) > CONTRAST_Z], np.intp
    )


def off_grid_rows(pairs: Pairs, splits: list[Split]) -> dict[str, np.ndarray] | None:
    """Marked by the columns in which real rows are least often one-offs themselves."""
    if not (traces := _traces(pairs, splits, FIRST_LOOK)):
        return None
    if max(split.rows for split in splits) > FIRST_LOOK:  # more rows show more of the grid
        traces = _traces(pairs, splits, pairs.study.sample.limit) or traces
    made_up = {split.name: np.zeros(split.rows, bool) for split in splits}
    most_real = min(trace[0] for trace in traces) + REAL_ONE_OFFS
    for name, grid, classes in (trace[1:] for trace in traces if trace[0] <= most_real):
        for split in splits:
            column = split.feature_columns[name]
            made_up[split.name] |= (column.notna() & ~column.isin(grid)).to_numpy() & np.isin(labels_of(split), classes)
    return made_up


def _traces(pairs: Pairs, splits: list[Split], most: int) -> list[tuple[float, str, np.ndarray, np.ndarray]]:
    """For each column that shows it: the share of real rows that are one-offs, its name, its grid, and the classes."""
    sampled = [pairs.study.sample.splits[split.name] for split in splits]
    rows = {split.name: each.rows[:most] for split, each in zip(splits, sampled, strict=True)}
    held_out = np.repeat([name in pairs.splits for name in rows], list(map(len, rows.values())))
    label = np.concatenate([labels_of(split)[rows[split.name]] for split in splits])[held_out]
    traces, first_of_its_kind = [], _first_of_its_kind(pairs, rows)
    for name in [name for name in pairs.space.columns if is_numeric(sampled[0].columns[name])][:MOST_COLUMNS]:
        values = np.concatenate([each.columns[name].to_numpy()[:most] for each in sampled])
        distinct, counts = np.unique(values[np.isfinite(values) & first_of_its_kind], return_counts=True)
        if np.count_nonzero(counts > 2) < GRID_VALUES:
            continue
        values, grid = values[held_out], distinct[counts > 1]
        one_off = np.isin(values, distinct[counts == 1])
        if len(classes := _classes_off_grid(values, one_off, label)):
            traces.append((one_off[~np.isin(label, classes)].mean(), name, grid, classes))
    return traces


def _first_of_its_kind(pairs: Pairs, rows: dict[str, np.ndarray]) -> np.ndarray:
    """Per sampled row. Copies of one row repeat its values without making a grid of them."""
    keys = next((keys for keys in pairs.study.row_keys if rows.keys() <= keys.codes.keys()), None)
    if keys is None:
        return np.ones(sum(map(len, rows.values())), bool)
    codes = np.concatenate([keys.codes[name][sampled] for name, sampled in rows.items()])
    return ~(pd.Index(codes).duplicated() & keys.distinctive[codes])


def _classes_off_grid(values: np.ndarray, one_off: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Classes are compared over the same values, since real ones are one-offs too wherever they are thin."""
    if np.count_nonzero(one_off) < FEWEST_OF_A_CLASS:
        return np.zeros(0, np.intp)
    low, middle, high = np.quantile(values[one_off], [0.1, 0.5, 0.9])
    halves = (values >= low) & (values <= middle), (values > middle) & (values <= high)
    inside = halves[0] | halves[1]
    if not len(classes := enriched_classes(one_off, label, inside)):
        return classes
    own = np.isin(label, classes)
    sides = [(one_off[half & own], one_off[half & ~own]) for half in halves]
    is_grid = all(len(ours) and len(theirs) and ours.mean() > 2 * theirs.mean() for ours, theirs in sides)
    is_grid = is_grid and len(np.unique(values[inside & ~own & ~one_off])) >= GRID_VALUES
    # A class with no rows on the grid was measured otherwise, not added to.
    is_mixed = one_off[own & inside].mean() >= OFF_GRID_SHARE and not one_off[own].all()
    return classes if is_grid and is_mixed else classes[:0]
