"""Rows of an oversampled class whose flags were blended: a flag of 0.37, or a one-hot category with no level at all."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from reportgen.analyzers.trust.kin.off_grid import LARGE_CLASS, enriched_classes
from reportgen.analyzers.trust.kin.pairs import Pairs, labels_of
from reportgen.core.run import Split, is_present
from reportgen.stats.binning import is_numeric

MOST_ROWS = 2_000  # of each split, which show what the flags of real rows are like
MOSTLY_WHOLE = 0.5  # of a flag's values are still 0 or 1

Rule = tuple[str, ...]  # one flag, which is 0 or 1; or the flags of one category, which sum to 1


def blended_rows(pairs: Pairs, splits: list[Split]) -> dict[str, np.ndarray] | None:
    """Those that break a rule that every row of some large class keeps."""
    sampled = [pairs.study.sample.splits[split.name] for split in splits]
    names = [name for name in pairs.space.columns if _is_flag(pairs, name)]
    if len(names) < 2:
        return None
    flags = {name: np.concatenate([each.columns[name].to_numpy()[:MOST_ROWS] for each in sampled]) for name in names}
    labels = [labels_of(split)[each.rows[:MOST_ROWS]] for split, each in zip(splits, sampled, strict=True)]
    held_out, label = (
        np.repeat([split.name in pairs.splits for split in splits], list(map(len, labels))),
        np.hstack(labels),
    )
    sizes = np.bincount(label[is_present(label)], minlength=1)
    broken = {rule: _breaks([flags[name] for name in rule]) for rule in _rules(flags)}
    for plain in np.flatnonzero(sizes >= LARGE_CLASS * sizes.max()):
        rules = [rule for rule, rows in broken.items() if rows.any() and not rows[label == plain].any()]
        # One column may be an honest share that only one class has part of.
        if sum(map(len, rules)) < 2:
            continue
        marked = np.any([broken[rule] for rule in rules], axis=0)
        if len(classes := enriched_classes(marked[held_out], label[held_out])):
            return {split.name: _breaks_any(split, rules) & np.isin(labels_of(split), classes) for split in splits}
    return None


def _is_flag(pairs: Pairs, name: str) -> bool:
    column = pairs.study.sample.splits[pairs.space.source].columns[name]
    if not is_numeric(column):
        return False
    values = column.to_numpy()[:MOST_ROWS]
    return bool(values.min() == 0 and values.max() <= 1 and np.mean(values % 1 == 0) >= MOSTLY_WHOLE)


def _rules(flags: dict[str, np.ndarray]) -> Iterator[Rule]:
    """Each flag, and each run of flags that are never set together, which is how encoders lay a category out."""
    yield from ((name,) for name in flags)
    run: list[str] = []
    total = np.zeros(1)
    for name, values in flags.items():
        if (total + values).max() > 1 + 1e-6:
            yield from [tuple(run)] * (len(run) > 1)
            run, total = [], np.zeros(1)
        run, total = [*run, name], total + values
    yield from [tuple(run)] * (len(run) > 1)


def _breaks(columns: list[np.ndarray]) -> np.ndarray:
    return columns[0] % 1 > 0 if len(columns) == 1 else np.sum(columns, axis=0) < 1 - 1e-6


def _breaks_any(split: Split, rules: list[Rule]) -> np.ndarray:
    return np.any([_breaks([split.feature_columns[name].to_numpy() for name in rule]) for rule in rules], axis=0)
