"""Lays a model's inputs and answers out as the tables of a run, with a Schema that says what each column is."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.core.errors import InputError
from reportgen.core.run import MISSING
from reportgen.core.schema import Form, Role, Schema, ScoreKind, Use
from reportgen.core.settings import Settings, did_you_mean
from reportgen.core.spelling import is_whole, plain
from reportgen.estimators.columns import used_columns
from reportgen.estimators.data import Data, is_frame, is_text, to_pandas
from reportgen.estimators.meaning import Meaning
from reportgen.estimators.predictor import Answer, Predictor
from reportgen.inputs.options import ROW_ROLES, with_options
from reportgen.inputs.tables.limits import MOST
from reportgen.inputs.tables.table import UNNAMED

ROLE_KEYS = ("id", "group", "time", "text", "weight", "image")
BOUNDS: dict[str, Role] = {"y_lower": "lower", "y_upper": "upper"}
Key = tuple[str, str]  # where a column comes from ("other", "input" or "answer"), and its name there


class Layout:
    """Collects the splits. A column is stored under its own name unless another has taken that."""

    def __init__(self, predictor: Predictor, meaning: Meaning, settings: Settings, embedded: bool) -> None:
        self._predictor, self._meaning, self._settings = predictor, meaning, settings
        self._embedded = embedded
        self._stored: dict[Key, str] = {}
        self._taken: set[str] = set()
        self._uses: dict[tuple[str, Role], Use] = {}
        self._tables: dict[str, dict[str, Any]] = {}
        self._arrays: dict[str, Any] = {}
        self._notes: list[str] = []

    def add(self, name: str, split: Data, transformed: Any, answer: Answer) -> None:
        table = self._tables[name] = {}
        features, unused, text = self._inputs(name, split.X, transformed)
        others = unused | {str(column): values for column, values in split.others.items()}
        # A `weight` that a transformer drops may as well be a body's, and taking it would change every score.
        keys = [key for key in ROLE_KEYS if key != "weight" or key in split.others]
        roles = {column: role for column, role in self._roles(others, keys).items() if not (text and role == "text")}
        # Options name columns, so those that have a role get their own names first.
        for column, role in roles.items():
            self._put(table, ("other", column), others[column], Use(column, role, "passed as such"))
        if text:
            self._put(table, ("input", text[0]), text[1], Use(text[0], "text", "the model's input"))
        categories = {*self._predictor.adapter.category_columns()} if not self._predictor.steps else set()
        for column, values in features.items():
            form = "category" if column in categories else _form_of(values)
            self._put(table, ("input", column), values, Use(column, "feature", "the model's input", form))
        for column, values in others.items():
            if column not in roles and column not in features and not (text and column == text[0]):
                stated = _interval(column, split.others) if self._meaning.task.has_quantity else None
                self._put(table, ("other", column), values, stated or _context(column, values, split.y))
        self._add_answers(table, split, answer)

    def parts(self) -> dict[str, Any]:
        return {name: pd.DataFrame(table, copy=False) for name, table in self._tables.items()} | self._arrays

    def schema(self) -> Schema:
        meaning = self._meaning
        schema = Schema(
            tuple(self._uses.values()),
            meaning.task.name,
            meaning.classes,
            cast(ScoreKind, meaning.gives) if meaning.has_scores else None,
            features_declared=True,
            assumptions=(*meaning.assumptions, *dict.fromkeys(self._notes)),
        )
        return with_options(schema, self._settings, self._column_named)

    def _column_named(self, option: str, name: str) -> str:
        known = {column: stored for (source, column), stored in reversed(self._stored.items()) if source != "answer"}
        alike = [name] if name in known else [column for column in known if column.casefold() == name.casefold()]
        if len(alike) != 1:
            raise InputError(
                f"{option} names the column {name!r}, which is neither in X nor among the other columns."
                f"{did_you_mean(name, known)} Pass it as (X, y, {{{name!r}: values}})."
            )
        return known[alike[0]]

    def _roles(self, others: Mapping[str, Any], keys: list[str]) -> dict[str, Role]:
        settings = self._settings
        named = {column: role for role in ROW_ROLES if (column := getattr(settings, role)) in others}
        spoken_for = {*named, *settings.context, *settings.drop}
        by_key = {key: key for key in keys if key in others and key not in spoken_for and not getattr(settings, key)}
        return cast(dict[str, Role], named | by_key)

    def _inputs(self, split: str, X: Any, transformed: Any) -> tuple[dict[str, Any], dict[str, Any], Any]:
        """The dense features, the columns that a transformer drops, and the raw text with its name."""
        predictor = self._predictor
        if self._embedded:
            self._arrays[f"{split}_embeddings"] = X
            self._notes.append(
                "X looks like embeddings, so its columns are not examined one by one. Pass feature_names if they are "
                "features."
            )
            return {}, {}, None
        if is_text(X):
            if sparse.issparse(transformed) and (words := predictor.names_of(X, transformed)):
                self._arrays |= {f"{split}_features": transformed, "feature_names": words}
            return {}, {}, (self._settings.text or "text", pd.Series(np.asarray(X, dtype=object)))
        if is_frame(X):
            (used, text), frame = used_columns(predictor, X), to_pandas(X)
            text = text if self._settings.text in (None, text) else None
            seen = set(used)
            unused = {str(column): values for column, values in frame.items() if column not in seen}
            features = {str(column): frame[column] for column in used if text is None or column != text}
            return features if self._fits(len(features), "columns") else {}, unused, text and (text, frame[text])
        if isinstance(X, list) or X.ndim > 2:
            return {}, {}, None
        names = predictor.input_names(X)
        if len(set(names)) < len(names):
            raise InputError("feature_names lists a name twice. Give each column its own.")
        if not self._fits(len(names), "sparse columns" if sparse.issparse(X) else "columns"):
            return {}, {}, None
        if sparse.issparse(X):
            self._arrays |= {f"{split}_features": X, "feature_names": names}
            return {}, {}, None
        frame = pd.DataFrame(np.asarray(X).reshape(len(X), -1), columns=names, copy=False)
        return dict(frame.infer_objects().items()), {}, None

    def _fits(self, features: int, limit: str) -> bool:
        room = MOST[limit] - 3 * len(self._meaning.classes) - 100  # for the answers and the other columns
        if features > room:
            self._notes.append(f"The model's {features:,} features are too many to examine, so they are left out.")
        return features <= room

    def _add_answers(self, table: dict[str, Any], split: Data, answer: Answer) -> None:
        meaning = self._meaning
        if split.y is not None:
            label = Use(self._settings.label or "y_true", "label", "given as y")
            self._add_coded(table, label, meaning.coded(split.y))
        if (prediction := meaning.prediction(answer)) is not None:
            self._add_coded(table, Use("y_pred", "prediction", "the model's answer"), prediction)
        if meaning.has_scores:
            stem = "proba" if meaning.gives == "probability" else "y_score"
            for name, scores in zip(meaning.classes, meaning.scores(answer.outputs).T, strict=True):
                use = Use(f"{stem}_{name}", "score", "the model's answer", classes=(name,))
                self._put(table, ("answer", use.column), scores, use)

    def _add_coded(self, table: dict[str, Any], use: Use, coded: np.ndarray) -> None:
        classes, key = self._meaning.classes, ("answer", use.role)
        if not classes:
            self._put(table, key, coded, use)
        elif coded.ndim == 2:
            for name, marks in zip(classes, coded.T, strict=True):
                own = replace(use, column=f"{use.column}_{name}", classes=(name,))
                self._put(table, ("answer", own.column), pd.arrays.IntegerArray(marks, marks == MISSING), own)
        elif all(name and plain(_tidy(name)) == name for name in classes):
            are_numbers = all(is_whole(name) and name == str(int(name)) and len(name) < 16 for name in classes)
            self._put(
                table, key, pd.Categorical.from_codes(coded, [*map(int, classes)] if are_numbers else classes), use
            )
        else:  # a table's reader would tidy these names, and might merge two
            spellings = {str(code): name for code, name in enumerate(classes)}
            self._put(table, key, pd.Categorical.from_codes(coded, [*spellings]), replace(use, spellings=spellings))

    def _put(self, table: dict[str, Any], key: Key, values: Any, use: Use) -> None:
        if key not in self._stored:
            stored = re.sub(f"^{UNNAMED}", "Unnamed_", _tidy(use.column))
            while not stored or stored.casefold() in self._taken:
                stored += "_"
            self._stored[key] = stored
            self._taken.add(stored.casefold())
        stored = self._stored[key]
        table[stored] = values
        title = use.column if use.column != stored else ""
        self._uses.setdefault((stored, use.role), replace(use, column=stored, title=title))


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _form_of(values: pd.Series) -> Form | None:
    """Text is categories even where it looks like numbers or dates. None leaves the rest to their stored type."""
    return "category" if pd.api.types.infer_dtype(values) in ("string", "categorical") else None


def _interval(column: str, others: pd.DataFrame) -> Use | None:
    """A bound, or a quantile such as q10; q1 to q4 are more likely quarters."""
    if column in BOUNDS and set(BOUNDS) <= set(others):
        return Use(column, BOUNDS[column], "passed as such")
    if column in others and re.fullmatch(r"q(0[1-9]|[1-9]\d)", column):
        return Use(column, "quantile", "passed as such", level=int(column[1:]) / 100)
    return None


def _context(column: str, values: pd.Series, y: np.ndarray | None) -> Use:
    if y is not None and y.ndim == 1 and _are_equal(values[:20], y[:20]) and _are_equal(values, y):
        return Use(column, "left-out", "the label itself")
    return Use(column, "context", "not seen by the model", _form_of(values))


def _are_equal(column: pd.Series, y: np.ndarray) -> bool:
    return column.astype(object).equals(pd.Series(y, dtype=object))
