"""Decides whether two runs scored the same rows, and lines those rows up."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.comparing.baseline import Baseline, EarlierRun
from reportgen.core.run import Split
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import plural


@dataclass(frozen=True)
class Pair:
    """Two models' predictions for the same rows in the same order, under this run's weights."""

    current: Scored
    earlier: Scored
    earlier_classes: tuple[str, ...]
    how: str  # a sentence or more on how the rows were matched


class Unpaired(Exception):
    """The rows are not known to be the same. The message says why."""


def pair_rows(study: Study, baseline: Baseline, split: str, earlier_split: str) -> Pair:
    if not isinstance(baseline, EarlierRun):
        raise Unpaired("a JSON report holds no rows")
    current, earlier = study.scored[split], baseline.scored[earlier_split]
    counterpart, matched_by = _counterparts(study.run.splits[split], baseline.run.splits[earlier_split])
    place = np.full(len(counterpart), -1)
    place[earlier.rows] = np.arange(len(earlier))
    place = place[counterpart[current.rows]]
    shared = place >= 0
    if not shared.any():
        raise Unpaired("no row was scored by both")
    how = f"Rows were matched by {matched_by}, and their labels agree."
    if lone := len(current) + len(earlier) - 2 * int(shared.sum()):
        how += f" Left out: {plural(lone, 'row')} that only one of the runs scored."
    current, earlier = current.take(shared), earlier.take(place[shared])
    if differing := int(_labels_differ(current, earlier, study.given_classes, baseline.classes).sum()):
        raise Unpaired(f"the label differs in {plural(differing, 'row')} matched by {matched_by}")
    if not np.allclose(current.weight, earlier.weight):
        how += " The runs' weights differ, so both were scored with this run's."
    group = earlier.group if current.group is None else current.group
    earlier = replace(earlier, weight=current.weight, group=group)
    return Pair(replace(current, group=group), earlier, baseline.classes, how)


def _counterparts(split: Split, earlier: Split) -> tuple[np.ndarray, str]:
    """For each row of the split, its position in the earlier one."""
    if split.rows != earlier.rows:
        raise Unpaired(f"this run has {plural(split.rows, 'row')} and the baseline {earlier.rows:,}")
    if split.ids is None or earlier.ids is None:
        return np.arange(split.rows), "position"
    ids, earlier_ids = (pa.array(each.astype(str), pa.large_string()) for each in (split.ids, earlier.ids))
    if ids.equals(earlier_ids):
        return np.arange(split.rows), "id"
    found = pc.index_in(ids, value_set=earlier_ids)
    if found.null_count:
        raise Unpaired(f"the baseline lacks {found.null_count:,} of this run's ids")
    if np.bincount(counterpart := found.to_numpy()).max() > 1:
        raise Unpaired("ids repeat and are not in the same order")
    return counterpart, "id"


def _labels_differ(
    current: Scored, earlier: Scored, classes: tuple[str, ...], earlier_classes: tuple[str, ...]
) -> np.ndarray:
    if current.task == "regression":
        # One run may have saved its labels in single precision or to six decimals.
        return ~np.isclose(current.label, earlier.label, rtol=1e-6, atol=1e-5 * float(current.label.std()))
    return current.label != pd.Index(classes).get_indexer(pd.Index(earlier_classes))[earlier.label]
