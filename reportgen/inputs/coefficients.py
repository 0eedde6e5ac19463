"""A linear model's coefficients: a row per feature, and a column of weights or one per class."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd

from reportgen.core.errors import InputError
from reportgen.core.run import Coefficients
from reportgen.core.schema import Schema
from reportgen.core.spelling import label_key
from reportgen.inputs import names
from reportgen.inputs.answers import has_score_per_class
from reportgen.inputs.tables.table import UNNAMED, Table
from reportgen.wording import listing, quote


def feature_names(table: Table) -> pd.Series:
    column = _name_column(table)
    terms = table.text(column)
    if terms.isna().any():
        raise table.error(column, int(terms.isna().argmax()), "names no feature. Give every coefficient its feature.")
    stripped = terms.str.strip()
    only_padding = stripped.equals(terms) or stripped.nunique() == terms.nunique()  # character n-grams differ in spaces
    return stripped if only_padding else terms


def read_coefficients(table: Table, schema: Schema, *columns: Collection[str]) -> Coefficients:
    """`columns` are the run's, dense and sparse, since a feature can be called `bias`."""
    terms = feature_names(table)
    repeated = terms.duplicated().to_numpy()
    weights = _in_class_order(table, _weights(table, terms, repeated), schema)
    terms = terms[~repeated]
    candidates = terms[terms.str.contains("intercept|const|bias", case=False)]
    marked = (t for pattern in names.INTERCEPT for t in candidates if pattern.fullmatch(names.normal(t)))
    intercept = next((term for term in marked if not any(term in own for own in columns)), None)
    if intercept is None:
        return Coefficients(tuple(terms.tolist()), weights, None)
    is_feature = (terms != intercept).to_numpy()
    return Coefficients(tuple(terms[is_feature].tolist()), weights[is_feature], weights[~is_feature][0])


def _name_column(table: Table) -> str:
    named = [column for column in table.columns if names.COEFFICIENT_NAME.fullmatch(names.normal(column))]
    worded = named or [column for column in table.columns if not table.is_numeric(column)]
    if not worded or not table.rows:
        raise InputError(f"{table.name} has no column of feature names. Save it with the header feature,coefficient.")
    return worded[0]


def _weights(table: Table, terms: pd.Series, repeated: np.ndarray) -> dict[str, np.ndarray]:
    """By column title; or by class, where a class column makes the table long."""
    name_column = _name_column(table)
    titles = [c for c in table.columns if c != name_column and not c.startswith(UNNAMED)]
    keys = {title: names.normal(title) for title in titles}
    values = sorted(
        (t for t in titles if names.COEFFICIENT_VALUE.fullmatch(keys[t])), key=lambda t: "coef" not in keys[t]
    )
    classes = [title for title in titles if names.COEFFICIENT_CLASS.fullmatch(keys[title])]
    if values and classes and repeated.any():
        long = pd.DataFrame({"term": terms, "class": table.text(classes[0]), "weight": _finite(table, values[0])})
        _refuse_repeats(table, name_column, long.duplicated(["term", "class"]).to_numpy())
        wide = long.pivot(index="term", columns="class", values="weight").reindex(terms.unique()).fillna(0.0)
        return {name: wide[name].to_numpy() for name in wide.columns}
    _refuse_repeats(table, name_column, repeated)
    return {title: _finite(table, title) for title in values[:1] or titles}


def _refuse_repeats(table: Table, column: str, repeated: np.ndarray) -> None:
    if repeated.any():
        raise table.error(column, int(repeated.argmax()), "is listed twice. Keep one coefficient per feature.")


def _finite(table: Table, column: str) -> np.ndarray:
    values = table.numbers(column).astype(np.float64)
    if not np.isfinite(values).all():
        raise table.error(
            column, int(np.argmin(np.isfinite(values))), "is not a coefficient. Write 0 for an unused feature."
        )
    return values


def _in_class_order(table: Table, by_title: dict[str, np.ndarray], schema: Schema) -> np.ndarray:
    by_class = {_class_of(title, schema): weights for title, weights in by_title.items()}
    if len(by_title) == 1 and not has_score_per_class(schema):
        ((name, weights),) = by_class.items()
        return (-weights if (name,) == schema.classes[:1] else weights)[:, None]
    if schema.classes and all(name in by_class for name in schema.classes):
        return np.column_stack([by_class[name] for name in schema.classes])
    wanted = (
        f"a column for each of {listing([*map(quote, schema.classes)])}"
        if has_score_per_class(schema)
        else "one called coefficient"
    )
    found = f"the weight columns {listing([*map(quote, by_title)])}" if by_title else "no weight column"
    raise InputError(f"{table.name} has {found}, but this run needs {wanted}. Rename them, or remove the file.")


def _class_of(title: str, schema: Schema) -> str:
    stem, _, suffix = title.partition("_")
    prefixed = names.COEFFICIENT_VALUE.fullmatch(stem.casefold()) or stem.casefold() == "class"
    spellings = [title, suffix] if prefixed else [title]
    if exact := [spelling for spelling in spellings if spelling in schema.classes]:
        return exact[0]
    written = {text: name for use in schema.having("label") for text, name in use.spellings.items() if name}
    known = {label_key(text): name for text, name in (written | {name: name for name in schema.classes}).items()}
    return next((known[key] for key in map(label_key, spellings) if key in known), title)
