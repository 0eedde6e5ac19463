"""Which column plays which role: the one that an option names, or else the one with a conventional name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from reportgen.core.errors import AbsentColumn, InputError
from reportgen.core.settings import COLUMN_ROLES, Settings, did_you_mean, flag_of
from reportgen.inputs import names
from reportgen.inputs.notes import Notes
from reportgen.inputs.stack import Field, Stack
from reportgen.wording import listing, quote

Patterns = Sequence[re.Pattern[str]]
FEWEST_GROUPS = 20  # a column called `group` with fewer levels is a category, not a unit such as a user
MOST_FOLDS = 1000
OUTPUTS = ("prediction", "score", "confidence")


@dataclass
class Roles:
    """Finds roles on request, and takes their columns out of the stack."""

    stack: Stack
    settings: Settings
    notes: Notes
    declared: frozenset[str]  # named as features by coefficients or shap columns

    def __post_init__(self) -> None:
        options = {role: name for role in COLUMN_ROLES if (name := getattr(self.settings, role)) is not None}
        self.chosen = {role: self._named(role, name) for role, name in options.items()}
        self.context = [self._named("context", name) for name in self.settings.context]
        dropped = [self._named("drop", name) for name in self.settings.drop]
        self.found = dict(self.chosen)
        self._refuse_double_duty(dropped)
        self.stack.take([*self.chosen.values(), *self.context, *dropped])
        self.notes.left_out.update(dict.fromkeys((column.name for column in dropped), "named by --drop"))

    def find(self, role: str, patterns: Patterns, accept: Callable[[Field], bool] = lambda _: True) -> Field | None:
        """The role's column. Tables that spell it differently each give their own."""
        if role in self.found:
            return self.found[role]
        kept: list[Field] = []
        for tier in self.candidates(role, patterns, accept):
            better = list(kept)
            for column in (c for c in tier if not any(map(c.meets, better))):
                if rival := next(filter(column.meets, kept), None):
                    self._refuse_rivals(role, rival, column)
                elif not kept or (role in ("label", *OUTPUTS) and not patterns[-1].fullmatch(column.key)):
                    kept.append(column)  # the least certain names, such as `class`, never stand in for better ones
        return self.assign(role, kept) if kept else None

    def candidates(
        self, role: str, patterns: Patterns, accept: Callable[[Field], bool] = lambda _: True
    ) -> list[list[Field]]:
        """The free columns that match each pattern. A known feature can also be the group, the time or the text."""

        def eligible(column: Field) -> bool:
            if column.name in self.declared and role not in ("group", "time", "text"):
                return False
            if role in ("weight", "fold", "split") and self.stack.is_model_input(column):
                return False
            return not (role in OUTPUTS and self.stack.is_feature_file_column(column)) and accept(column)

        return [[c for c in self.stack if pattern.fullmatch(c.key) and eligible(c)] for pattern in patterns]

    def assign(self, role: str, columns: Sequence[Field]) -> Field:
        self.stack.take(columns)
        self.found[role] = reduce(Field.or_else, columns)
        return self.found[role]

    def _refuse_rivals(self, role: str, first: Field, second: Field) -> None:
        if role in ("label", "prediction", "score", "weight", "fold", "split") and not same_partition(first, second):
            raise InputError(
                f"{first.given[0].table.name}: both {quote(first.name)} and {quote(second.name)} could be the {role}. "
                f"Say which with {flag_of(role)}."
            )

    def _named(self, option: str, name: str) -> Field:
        alike = [
            column
            for column in self.stack.names
            if column.casefold() == unicodedata.normalize("NFC", name.strip()).casefold()
        ]
        if column := self.stack.get(name) or (self.stack.get(alike[0]) if len(alike) == 1 else None):
            return column
        raise AbsentColumn(
            f"{flag_of(option)} names the column {name!r}, which is not in {self.files}."
            f"{did_you_mean(name, self.stack.names)} {self.column_list}",
            option,
            name,
        )

    def _refuse_double_duty(self, dropped: list[Field]) -> None:
        uses = [*self.chosen.items(), *(("context", c) for c in self.context), *(("drop", c) for c in dropped)]
        for i, (first, column) in enumerate(uses):
            for second in (option for option, other in uses[:i] if other is column and option != first):
                if {first, second} & {"label", "prediction", "score", "drop"}:
                    raise InputError(
                        f"{flag_of(second)} and {flag_of(first)} both name {quote(column.name)}. Remove one of them."
                    )

    def no_predictions(self) -> InputError:
        if len(several := [quote(c.name) for c in self.stack if names.MODEL_PREDICTION.fullmatch(c.key)]) > 1:
            return InputError(
                f"{self.files}: {listing(several)} could each be the prediction. "
                "Say which with --prediction or --score."
            )
        return InputError(
            f"{self.files}: no column of predictions or scores, such as y_pred or y_score, was found. "
            f"Name it with --prediction or --score. {self.column_list}"
        )

    @property
    def files(self) -> str:
        return listing([sheet.name for sheet in self.stack.sheets])

    @property
    def column_list(self) -> str:
        empty = {column.name for column in self.stack if column.is_empty}
        shown = [quote(name) + (" (empty)" if name in empty else "") for name in self.stack.names]
        return f"The columns are {listing(shown, most=25)}."


def same_partition(first: Field, second: Field) -> bool:
    """Whether two columns say the same where both are filled, as a class's number and its name do."""
    if first.is_vectors or second.is_vectors:
        return False
    (a, a_texts), (b, b_texts) = first.levels, second.levels
    both = (a >= 0) & (b >= 0)
    a, b = a[both], b[both]
    if len(a_texts) > len(a) / 2:  # any two columns of all-different values are one-to-one
        return bool(both.any()) and a_texts[a].equals(b_texts[b])
    return determines(a, b) and determines(b, a)


def determines(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether rows with one code in `a` have one value in `b`."""
    image = np.zeros(a.max() + 1, dtype=b.dtype)
    image[a] = b
    return np.array_equal(image[a], b)


def find_row_roles(roles: Roles) -> None:
    """The roles that describe a row, as opposed to the model's answer for it."""
    if (resample := roles.stack.get("id")) and ".row" in roles.stack.names and "fold" not in roles.found:
        roles.assign("fold", [resample])  # tidymodels keeps the resample's name in `id`
    roles.find("split", names.SPLIT, lambda c: not c.is_empty and _names_splits(c, any))
    roles.find("split", (*names.DOUBTFUL_SPLIT, *names.FOLD), lambda c: not c.is_empty and _names_splits(c, all))
    roles.find("fold", (*names.FOLD, *names.SPLIT), lambda c: 0 < len(c.levels[1]) <= MOST_FOLDS and _counts_folds(c))
    roles.find("weight", names.WEIGHT, lambda c: not c.is_empty)
    roles.find("group", names.GROUP, lambda c: not c.is_empty)
    roles.find("group", names.DOUBTFUL_GROUP, _is_unit)
    roles.find("time", names.TIME, lambda c: not c.is_empty and (c.is_dates or c.is_numeric))
    roles.find("time", names.DOUBTFUL_TIME, lambda c: c.is_dates and c.given[0].table.has_days(c.given[0].name))
    # Spreadsheet serials, 20240131 and Unix times; a day of the month stays a feature.
    roles.find("time", names.NUMBERED_DATE, lambda c: c.is_numeric and not c.is_empty and np.nanmin(c.numbers()) > 1e4)
    roles.find("text", names.TEXT, lambda c: not c.is_numeric)
    roles.find("text", names.DOUBTFUL_TEXT, _is_prose)
    roles.find("id", names.ID[:1], lambda c: c.name in names.RESAMPLED_IDS)
    roles.find("id", names.ID[1:], lambda c: not c.is_empty)
    roles.find("id", (names.IDENTIFIER,), lambda c: c.head().is_unique and len(c.head()) > 10)


def _names_splits(column: Field, quantifier: Callable[..., bool]) -> bool:
    words = [word for word in column.levels[1][:MOST_FOLDS] if word != "Unknown"]  # caret's rows without a truth
    return bool(words) and quantifier(map(names.split_of, words))


def _counts_folds(column: Field) -> bool:
    """A protein's fold or a fold change is a feature; a `split` of other words is reported as unknown splits."""
    return all(re.search(r"^-?\d+$|^\D+\d+(\D+\d+)?$|^\w$", word) or names.split_of(word) for word in column.levels[1])


def _is_unit(column: Field) -> bool:
    head = column.head()
    return (
        len(column.levels[1]) >= FEWEST_GROUPS
        and not _is_prose(column)
        and not head.str.fullmatch(r"-?\d+\.\d*[1-9]\d*").any()
    )


def _is_prose(column: Field) -> bool:
    head = column.head()
    return len(head) > 0 and head.str.count(" ").mean() >= 2 and head.nunique() > min(20, len(head) / 2)
