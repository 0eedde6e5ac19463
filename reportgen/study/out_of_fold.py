"""The challenger's predictions for the pooled rows of all unsealed splits, with groups or periods kept apart."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.core.run import MISSING
from reportgen.stats.binning import quantile_codes
from reportgen.stats.learners import Examples, Kind, fold_codes, learn
from reportgen.study.challenger import (
    FEWEST_ROWS,
    MOST_ROWS,
    MOST_SCORES,
    answered_by,
    can_learn,
    columns_for,
    examples_of,
)
from reportgen.study.remembered import ByContent, per_study
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored


@dataclass(frozen=True, eq=False)
class OutOfFold:
    scored: Scored  # its `rows` are positions in each row's own split
    split: np.ndarray  # per row, that split's name
    fold: np.ndarray
    columns: tuple[str, ...]
    rows: int  # the fewest that a fold's model was fitted on


def out_of_fold(
    study: Study,
    keys: Mapping[str, np.ndarray] | None = None,
    *,
    in_order: bool = False,
    folds: int = 3,
    without: Collection[str] = (),
    adding: Collection[str] = (),
    kind: Kind | None = None,
) -> OutOfFold | None:
    """Predictions for the pooled labelled rows of the unsealed splits, each by a challenger fitted on other folds.

    `keys` holds a number per row of each split to pool. Equal keys, such as a group's, share a fold; a negative one is
    a row alone. With `in_order` they are times, and each period but the first is predicted from the earlier ones.
    Without keys, the folds are random. None where no fold has enough to learn from.
    """
    sample = study.sample
    splits = [name for name in sample.splits if not study.is_sealed(name) and (keys is None or name in keys)]
    splits = [name for name in splits if len(sample.labelled(name).label) and sample.shared(sample.features, name)]
    if not splits or study.task.has_label_sets or not (columns := columns_for(study, splits, without, adding)):
        return None
    by_split = tuple((name, None if keys is None else ByContent(keys[name])) for name in splits)
    return _out_of_fold(study, columns, by_split, in_order, folds, kind)


@per_study
def _out_of_fold(
    study: Study,
    columns: tuple[str, ...],
    keys: tuple[tuple[str, ByContent | None], ...],
    in_order: bool,
    folds: int,
    kind: Kind | None,
) -> OutOfFold | None:
    examples, facts = _pooled(study, columns, keys, in_order)
    if len(facts) < FEWEST_ROWS:
        return None
    key = facts.key.to_numpy()
    fold = quantile_codes(key, folds + 1) if in_order else fold_codes(key, folds)
    # Tuning must keep the same rows together as the folds do, or it would reward memorising them.
    learnable = examples if in_order else replace(examples, group=key)
    held, outputs, sizes = [], [], []
    for code in np.unique(fold):
        fitted = learnable.take(fold < code if in_order else fold != code)
        if can_learn(fitted):
            held.append(np.flatnonzero(fold == code))
            outputs.append(learn(fitted, kind).predict(examples.table[held[-1]]))
            sizes.append(len(fitted.label))
    if not held:
        return None
    order = np.concatenate(held)
    examples, facts = examples.take(order), facts.iloc[order]
    rows = Scored(
        study.task,
        examples.classes,
        rows=facts.row.to_numpy(),
        label=examples.label,
        prediction=examples.label,
        weight=examples.weight,
        group=examples.group,
        ticket=facts.ticket.to_numpy(),
    )
    return OutOfFold(
        answered_by(rows, np.concatenate(outputs)), facts.split.to_numpy(), fold[order], columns, min(sizes)
    )


def _pooled(
    study: Study, columns: tuple[str, ...], keys: tuple[tuple[str, ByContent | None], ...], in_order: bool
) -> tuple[Examples, pd.DataFrame]:
    """The rows of several splits in one random order, with each one's split, position, ticket and key."""
    parts, frames = [], []
    for name, key in keys:
        examples, rows = examples_of(study, name, columns)
        parts.append(examples)
        facts = {"row": rows, "ticket": study.tickets[name][rows], "key": MISSING if key is None else key.array[rows]}
        frames.append(pd.DataFrame(facts | {"split": name}))
    table, label, weight, group = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("table", "label", "weight", "group")
    )
    joined = replace(parts[0], table=table, label=label, weight=weight, group=group)
    pooled = pd.concat(frames, ignore_index=True).sort_values("ticket", kind="stable")
    pooled = pooled.dropna(subset="key") if in_order else pooled
    pooled = pooled.head(min(MOST_ROWS, MOST_SCORES // max(parts[0].classes, 1)))
    return joined.take(pooled.index.to_numpy()), pooled
