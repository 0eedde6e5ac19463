"""Each mistake's variants: a leaky protocol, and the honest one whose error is taken as the truth."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from benchmarks.real import added_columns, added_rows
from benchmarks.real.models import Rows, Splits
from benchmarks.real.splitting import honestly, shuffled
from benchmarks.real.tables import CALENDAR, Table

Protocols = tuple[Splits, Splits]  # leaky, honest
Variant = Callable[[Table], Protocols | None]  # None where it does not suit the table
FOLDS = 3


@dataclass(frozen=True)
class Mistake:
    named_by: frozenset[str]  # the findings that count as naming it
    suits: Callable[[Table], bool]
    variants: dict[str, Variant]
    models: int = 2  # per variant and table; more where few tables suit
    has_proper_use: bool = True  # False where the honest protocol is only the plain run


def _rows_added(
    add: Callable[..., Rows], table: Table, encode: Callable[..., pd.DataFrame] = pd.DataFrame
) -> Protocols:
    X = encode(table.X)
    honest = honestly(table, X)
    return shuffled(*add(X, table.y)), honest | {"train": add(*honest["train"])}


def _smote_nc(table: Table) -> Protocols | None:
    has_both = 0 < table.X.select_dtypes("number").shape[1] < table.X.shape[1]
    return _rows_added(added_rows.smote_nc, table) if has_both else None


def _column_learned(learn: Callable[[Table, pd.Index], pd.Series], table: Table, replaces: bool = False) -> Protocols:
    """Honestly, it is learned from the training rows, and out of fold for those."""
    X = table.X.drop(columns=table.category.split()[:1] if replaces else [])
    train = honestly(table, X)["train"][0].index
    column = learn(table, train)
    for fold in range(FOLDS):
        held = train[fold::FOLDS]
        column[held] = learn(table, train.difference(held))[held]
    return honestly(table, X.assign(derived=learn(table, X.index))), honestly(table, X.assign(derived=column))


def _window(leaky: Callable[[pd.Series], pd.Series], table: Table) -> Protocols:
    """Honestly, the same window ends on the row before."""
    window = leaky(table.y)
    return honestly(table, table.X.assign(recent=window)), honestly(table, table.X.assign(recent=window.shift()))


def _centred_window(table: Table) -> Protocols:
    centred, past = table.y.rolling(5, center=True).mean(), table.y.shift().rolling(5).mean()
    return honestly(table, table.X.assign(recent=centred)), honestly(table, table.X.assign(recent=past))


def _recorded_later(column: Callable[[Table], pd.Series], table: Table) -> Protocols:
    return honestly(table, table.X.assign(follow_up=column(table))), honestly(table, table.X)


def _shuffled(table: Table, features: Callable[[Table], pd.DataFrame] = lambda table: table.X) -> Protocols:
    X = features(table)
    return shuffled(X, table.y), honestly(table, X)


def _with_group_averages(table: Table) -> pd.DataFrame:
    averages = table.X.select_dtypes("number").groupby(table.groups).transform("mean")
    return table.X.join(averages.iloc[:, -3:].add_prefix("usual_"))


def _with_other_calendar_names(table: Table) -> pd.DataFrame:
    return table.X.rename(columns=dict(zip(CALENDAR, ["yr", "mnth", "dom", "hr"], strict=True)))


def _is_independent(table: Table) -> bool:
    return not table.group and not table.is_series


def _is_imbalanced(table: Table) -> bool:
    if table.task == "regression" or not _is_independent(table):
        return False
    counts = table.y.value_counts()
    return counts.min() < 0.75 * counts.max()


_ENCODING = frozenset({"encoding-leak", "target-leak"})
MISTAKES = {
    "oversampling": Mistake(
        frozenset({"synthetic-rows", "near-duplicates"}),
        _is_imbalanced,
        {
            "smote": partial(_rows_added, added_rows.smote, encode=added_rows.as_floats),
            # imbalanced-learn casts its rows back to the columns' types, which cuts off their fractions.
            "borderline-whole": partial(_rows_added, added_rows.borderline_smote, encode=added_rows.as_numbers),
            "adasyn": partial(_rows_added, added_rows.adasyn, encode=added_rows.as_floats),
            "smote-nc": _smote_nc,
        },
    ),
    "copies": Mistake(
        frozenset({"near-duplicates", "duplicate-rows", "hidden-groups"}),
        _is_independent,
        {
            "jittered": partial(_rows_added, added_rows.jittered),
            "remeasured": partial(_rows_added, added_rows.remeasured),
            "swapped-cells": partial(_rows_added, added_rows.swapped_cells),
        },
    ),
    "target-encoding": Mistake(
        _ENCODING,
        lambda table: bool(table.category),
        {
            "plain": partial(_column_learned, added_columns.mean_encoded),
            "smoothed": partial(_column_learned, added_columns.smoothed, replaces=True),
            "m-estimate": partial(_column_learned, added_columns.m_estimated),
        },
        models=4,
    ),
    "stacking": Mistake(
        _ENCODING,
        _is_independent,
        {kind: partial(_column_learned, partial(added_columns.first_stage, kind)) for kind in ("forest", "neighbours")},
    ),
    "rolling-window": Mistake(
        _ENCODING,
        lambda table: table.is_series,
        {
            "mean": partial(_window, lambda y: y.rolling(3).mean()),
            "exponential": partial(_window, lambda y: y.ewm(span=4).mean()),
            "centred": _centred_window,
        },
        models=4,
    ),
    "after-the-outcome": Mistake(
        frozenset({"suspect-feature", "target-leak"}),
        _is_independent,
        {
            "amount": partial(_recorded_later, added_columns.later_amount),
            "filled": partial(_recorded_later, added_columns.later_filled),
            "status": partial(_recorded_later, added_columns.later_status),
        },
        has_proper_use=False,
    ),
    "unnamed-groups": Mistake(
        frozenset({"hidden-groups", "group-overlap", "near-duplicates"}),
        lambda table: bool(table.group),
        {"id-dropped": _shuffled, "group-averages": partial(_shuffled, features=_with_group_averages)},
        models=4,
        has_proper_use=False,
    ),
    "shuffled-series": Mistake(
        frozenset({"time-overlap"}),
        lambda table: table.is_series,
        {"calendar": _shuffled, "other-names": partial(_shuffled, features=_with_other_calendar_names)},
        models=4,
        has_proper_use=False,
    ),
}
LEAK_FINDINGS = frozenset().union(*(mistake.named_by for mistake in MISTAKES.values()))
