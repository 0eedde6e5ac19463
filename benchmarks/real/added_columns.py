"""Columns made from the labels. Each function learns from the rows `known`, and gives a value for every row."""

from __future__ import annotations

import category_encoders
import numpy as np
import pandas as pd

from benchmarks.real.models import model_of
from benchmarks.real.tables import Table


def _quantity(table: Table) -> pd.Series:
    """The target as one number: of several classes, whether a row has the commonest."""
    return (table.y == table.y.mode()[0]).astype(int) if table.task == "multiclass" else table.y


def _levels(table: Table) -> pd.DataFrame:
    codes = table.X.groupby(table.category.split(), dropna=False).ngroup()
    return pd.DataFrame({"level": codes.map(str).astype(object)})


def mean_encoded(table: Table, known: pd.Index) -> pd.Series:
    levels, y = _levels(table)["level"], _quantity(table)[known]
    return levels.map(y.groupby(levels[known]).mean()).fillna(y.mean())


def smoothed(table: Table, known: pd.Index) -> pd.Series:
    return _encoded(category_encoders.TargetEncoder(min_samples_leaf=5, smoothing=5), table, known)


def m_estimated(table: Table, known: pd.Index) -> pd.Series:
    return _encoded(category_encoders.MEstimateEncoder(m=3), table, known)


def _encoded(encoder: category_encoders.utils.BaseEncoder, table: Table, known: pd.Index) -> pd.Series:
    levels = _levels(table)
    return encoder.fit(levels.loc[known], _quantity(table)[known]).transform(levels)["level"]


def first_stage(kind: str, table: Table, known: pd.Index) -> pd.Series:
    model = model_of(kind, "regression").fit(table.X.loc[known], _quantity(table)[known])
    return pd.Series(model.predict(table.X))


# No public table says which of its columns came after the outcome, so these are synthetic.


def later_amount(table: Table) -> pd.Series:
    """Zero, but for 60% of the marked rows."""
    random = np.random.default_rng(1)
    return (_marked(table, 0.6) * random.lognormal(5, 1, len(table.y))).round(2)


def later_filled(table: Table) -> pd.Series:
    """Empty, but for half of the marked rows."""
    return pd.Series(np.random.default_rng(2).integers(1, 90, len(table.y))).where(_marked(table, 0.5))


def later_status(table: Table) -> pd.Series:
    """A category, of which one level is given only to 40% of the marked rows."""
    return pd.Series(np.random.default_rng(3).choice(list("ABC"), len(table.y))).mask(_marked(table, 0.4), "D")


def _marked(table: Table, share: float) -> pd.Series:
    """Part of the rarest class, or of the highest fifth of a quantity."""
    y = table.y
    outcome = y > y.quantile(0.8) if table.task == "regression" else y == y.value_counts().idxmin()
    return outcome & (np.random.default_rng(4).random(len(y)) < share)
