"""Under --seal-test, takes this run's test rows out of the baseline, whatever the baseline calls them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.comparing.checks import Checks
from reportgen.comparing.pairing import places_of
from reportgen.comparing.stored import StoredReport, StoredSplit
from reportgen.core.run import Run, Split, is_present, weights_of
from reportgen.tasks import task_named
from reportgen.tasks.scored import Scored

LEAST_AGREEMENT = 0.9  # of labels under equal ids; with less, the ids are row numbers that restart in each split
MOST_UNMATCHED = 0.01  # a table of the test rows may have lost or gained a few
# Where nearly all test rows have inputs of their own, fresh rows match only about a tenth of them by chance.
LEAST_DISTINCT, LEAST_RECOGNISED = 0.95, 0.15


def sealed_run(earlier: Run, run: Run) -> Run:
    if "test" not in run.splits:
        return earlier
    splits = {}
    for name, split in earlier.splits.items():
        held = np.zeros(split.rows, dtype=bool) if name == "test" else _test_rows(split, earlier, run)
        if not held.all():
            splits[name] = _taken(split, np.flatnonzero(~held)) if held.any() else split
    return replace(earlier, splits=splits)


def sealed_report(report: StoredReport, run: Run) -> StoredReport:
    splits = {name: split for name, split in report.splits.items() if name != "test"}
    if "val" in splits and "test" not in report.splits and not report.checks.sealed:
        alike = {name for name, split in run.splits.items() if _has_labels_of(splits["val"], split, run)}
        if "test" in alike and "val" not in alike:
            del splits["val"]
    if len(splits) == len(report.splits):
        return report
    # Any of its findings may rest on test scores.
    return replace(report, splits=splits, recalls={}, checks=Checks(sealed=True, scored_test=True))


def _has_labels_of(stored: StoredSplit, split: Split, run: Run) -> bool:
    """The trivial model's scores depend on the labels alone, so they stand in for them."""
    if split.rows != stored.rows or split.label is None or not run.task or not is_present(split.label).any():
        return False
    task, rows = task_named(run.task), np.flatnonzero(is_present(split.label))
    labelled = Scored(task, len(run.classes), rows, split.label[rows], split.label[rows], weights_of(split, rows))
    both = [(score, stored.trivial.get(name)) for name, score in task.trivial_scores(labelled).items()]
    # A row that the model failed to predict is missing from the stored scores.
    tolerance = 1e-6 + 2 * stored.unscored / stored.rows
    return all(math.isclose(a, b, rel_tol=tolerance, abs_tol=1e-9) for a, b in both if a is not None and b is not None)


def _test_rows(split: Split, earlier: Run, run: Run) -> np.ndarray:
    """Per row of the baseline's split. Where only its contents show that it holds test rows, all count as such."""
    test, own = run.splits["test"], run.splits.get(split.name)
    in_test, in_own = (_same_examples(split, earlier, other, run) for other in (test, own))
    if (by_id := in_test & ~in_own).any():
        return by_id
    if split.name == "train" or in_own.sum() > in_test.sum():
        return by_id
    return np.full(split.rows, _has_test_features(split, earlier, run) or _has_test_labels(split, earlier, run))


def _same_examples(split: Split, earlier: Run, other: Split | None, run: Run) -> np.ndarray:
    """Per row, whether the other split has its id."""
    if other is None or split.ids is None or other.ids is None:
        return np.zeros(split.rows, dtype=bool)
    places = places_of(split.ids, other.ids)
    found = places >= 0
    if split.label is None or other.label is None:
        return found
    judged = found & is_present(split.label) & is_present(other.label)[places]
    agree = _labels(split, earlier, run)[judged] == _labels(other, run, run)[places[judged]]
    return found & (agree.sum() >= LEAST_AGREEMENT * len(agree))


def _has_test_features(split: Split, earlier: Run, run: Run) -> bool:
    test = run.splits["test"]
    columns = sorted(_inputs(split).keys() & _inputs(test).keys())
    if not columns:
        return False
    others = [each for each in run.splits.values() if each is not test and set(columns) <= set(_inputs(each))]
    tested, given = _fingerprints(test, columns), _fingerprints(split, columns)
    for other in others:
        tested = tested[~np.isin(tested, _fingerprints(other, columns))]
    distinct = np.unique(tested)
    recognised = int(np.isin(distinct, given).sum())
    return len(distinct) >= LEAST_DISTINCT * test.rows and recognised >= LEAST_RECOGNISED * min(split.rows, test.rows)


def _has_test_labels(split: Split, earlier: Run, run: Run) -> bool:
    """Alone or with the other splits' labels, in any order."""
    labelled = {name: _labels(each, run, run) for name, each in run.splits.items() if each.label is not None}
    if split.label is None or "test" not in labelled:
        return False
    given, tested, val = _labels(split, earlier, run), labelled["test"], labelled.get("val", np.empty(0))
    is_validation = np.array_equal(given, val)
    if "test" in earlier.splits or (is_validation and not np.array_equal(given, tested)):
        return False
    wholes = tested, np.concatenate([val, tested]) if len(val) else tested, np.concatenate([*labelled.values()])
    unmatched = min(_unmatched(given, whole) for whole in wholes)
    return unmatched <= MOST_UNMATCHED * len(given) and (not len(val) or unmatched <= _unmatched(given, val))


def _unmatched(first: np.ndarray, second: np.ndarray) -> int:
    codes = pd.factorize(np.concatenate([first, second]))[0]
    return int(np.abs(np.bincount(codes, np.repeat([1, -1], [len(first), len(second)]))).sum())


def _labels(split: Split, of: Run, run: Run) -> np.ndarray:
    """A hash of each row's label, which does not depend on the class codes or on the digits that were saved."""
    assert split.label is not None
    if not of.classes:
        reference = run.splits["test"].label
        scale = float(np.nanstd(reference)) if reference is not None and is_present(reference).any() else 1.0
        # The odd step keeps round numbers away from the edges between steps.
        return pd.util.hash_array(np.round(np.nan_to_num(split.label) / (scale or 1.0) * 997) + 0.0)
    names = pd.util.hash_array(np.array([*of.classes, ""], dtype=object))
    return names[split.label] if split.label.ndim == 1 else (split.label == 1) @ names[:-1]


def _inputs(split: Split) -> dict[str, pd.Series]:
    """The columns by which a row can be recognised. A measured label is one."""
    inputs = split.feature_columns | dict(split.context.items())
    if split.text is not None:
        inputs["(text)"] = split.text
    if split.label is not None and split.label.dtype.kind == "f":
        inputs["(label)"] = pd.Series(split.label)
    return inputs


def _fingerprints(split: Split, columns: Sequence[str]) -> np.ndarray:
    inputs = _inputs(split)
    frame = pd.DataFrame({name: _coarse(inputs[name]) for name in columns})
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _coarse(column: pd.Series) -> pd.Series:
    """One run may have saved its numbers in single precision."""
    return column.clip(-1e38, 1e38).astype(np.float32) if column.dtype.kind == "f" else column


def _taken(split: Split, rows: np.ndarray) -> Split:
    def take(values: Any) -> Any:
        if isinstance(values, pd.Series | pd.DataFrame):
            return values.iloc[rows].reset_index(drop=True)
        return values[rows]

    every = {field.name: getattr(split, field.name) for field in fields(split)}
    per_row = {name: values for name, values in every.items() if getattr(values, "shape", ())[:1] == (split.rows,)}
    return replace(split, rows=len(rows), **{name: take(values) for name, values in per_row.items()})
