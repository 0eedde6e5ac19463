"""Every option, defined once for the command line, reportgen.toml and Python."""

from __future__ import annotations

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from reportgen.core.errors import InputError
from reportgen.core.goal import Goal, read_goal

COLUMN_ROLES = ("label", "prediction", "score", "id", "group", "time", "text", "weight", "fold", "split")


class _DefaultCost(float):
    """The 1 that an error costs when nobody said, as opposed to a 1 that was given."""


PATH_OPTIONS = ("baseline", "image_root")


def _option(kind: str, metavar: str, help: str, default: Any = None, choices: tuple[str, ...] = ()) -> Any:
    metadata = {"kind": kind, "metavar": metavar, "help": help, "choices": choices}
    if kind == "limits":
        return field(default_factory=dict, metadata=metadata)
    return field(default={"list": (), "flag": False}.get(kind, default), metadata=metadata)


def _column(help: str) -> Any:
    return _option("text", "COLUMN", help)


def _choice(help: str, *choices: str) -> Any:
    return _option("text", "|".join(choices), help, choices=choices)


@dataclass(frozen=True)
class Settings:
    label: str | None = _column("The true value.")
    prediction: str | None = _column("The predicted value.")
    score: str | None = _column("The positive class's score or probability.")
    id: str | None = _column("The row's identifier.")
    group: str | None = _column("The user, patient or other unit that several rows belong to.")
    time: str | None = _column("When the row happened.")
    text: str | None = _column("The row's raw text.")
    weight: str | None = _column("The sample weight.")
    fold: str | None = _column("The fold of an out-of-fold prediction.")
    split: str | None = _column("The split that the row belongs to.")
    context: tuple[str, ...] = _option("list", "COLUMN", "A column that the model did not see. Repeats.")
    drop: tuple[str, ...] = _option("list", "COLUMN", "A column to leave out. Repeats.")

    protected: tuple[str, ...] = _option("list", "COLUMN", "Report disparities between its levels. Repeats.")
    image: str | None = _column("Each row's image file.")
    image_root: str | None = _option("text", "DIR", "The folder that image files must lie in (default: the run's).")
    encoding: str = _option("text", "NAME", "The encoding of text files (default UTF-8).", "utf-8")
    decimal: str | None = _choice("The decimal mark, where a file could be read both ways.", "point", "comma")
    date_order: str | None = _choice("How to read dates such as 01/02/2024.", "day-first", "month-first")
    sheet: str | None = _option("text", "NAME", "The worksheet to read from a workbook that has several.")

    model: str | None = _option("text", "NAME", "The one model to take from a table that holds several.")
    task: str | None = _choice("Override the inferred task.", "binary", "multiclass", "multilabel", "regression")
    positive: str | None = _option("text", "LABEL", "The positive class.")
    lower_is_positive: bool = _option("flag", "", "Low scores mean the positive class, as scorecard points do.")
    metric: str | None = _option("text", "NAME", "The headline metric.")
    threshold: float | None = _option("number", "T", "Predict positive when score >= T.")
    operate_at: str | None = _option(
        "text", "GOAL=VALUE", "Choose the threshold for a recall, precision, specificity, alerts or accuracy."
    )
    cost_fp: float | str = _option("text", "C|COLUMN", "The price of a false positive (default 1).", _DefaultCost(1))
    cost_fn: float | str = _option("text", "C|COLUMN", "The price of a false negative (default 1).", _DefaultCost(1))
    horizon: int | None = _option("number", "STEPS", "How many periods ahead a forecast was made (default 1).")
    season: int | None = _option("number", "STEPS", "The periods in a forecast's season (default: from its dates).")
    direction: str | None = _choice("Which way a search's objective improves.", "minimize", "maximize")
    search_metric: str | None = _option("text", "NAME", "The metric that ranks trials, where a search has several.")

    baseline: str | None = _option("text", "PATH", "An earlier run, or an earlier JSON report, to compare with.")
    fail_on: str | None = _choice("Exit 1 on a finding at least this severe.", "critical", "warning")
    ignore: tuple[str, ...] = _option(
        "list", "FINDING[:COLUMN]", "Accept a finding, or accept it for one column. Repeats."
    )
    only_new: bool = _option("flag", "", "With --baseline, only findings that the baseline lacks trip --fail-on.")
    min_change: Mapping[str, float] = _option("limits", "METRIC=VALUE", "The smallest drop that matters. Repeats.")
    min: Mapping[str, float] = _option("limits", "METRIC=VALUE", "Exit 1 if a metric is below this. Repeats.")
    max: Mapping[str, float] = _option("limits", "METRIC=VALUE", "Exit 1 if a metric is above this. Repeats.")

    title: str | None = _option("text", "TEXT", "The model's name in the report.")
    report_url: str | None = _option("text", "URL", "Where the page is published, for Markdown and email to link.")
    redact: bool = _option("flag", "", "Leave out every value that comes from a single row.")
    seal_test: bool = _option("flag", "", "Hide test performance; the test split's integrity is still checked.")
    static: bool = _option("flag", "", "Write the page without any script.")

    @property
    def has_costs(self) -> bool:
        """Whether the user priced an error, even at 1."""
        return not (isinstance(self.cost_fp, _DefaultCost) and isinstance(self.cost_fn, _DefaultCost))

    @property
    def cost_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cost for cost in (self.cost_fp, self.cost_fn) if isinstance(cost, str)))

    @property
    def goal(self) -> Goal | None:
        return read_goal(self.operate_at) if self.operate_at else None

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults, and any cost that was given."""
        defaults = vars(Settings())
        return {
            name: value
            for name in OPTIONS
            if (value := getattr(self, name)) != defaults[name] or type(value) is not type(defaults[name])
        }


OPTIONS = {option.name: option.metadata for option in fields(Settings)}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def checked_options(options: Mapping[str, Any], origin: str) -> dict[str, Any]:
    checked = {}
    for name, value in options.items():
        if name not in OPTIONS:
            raise InputError(
                f"{origin}unknown option {name!r}.{did_you_mean(name, OPTIONS)} `reportgen build --help` lists them."
            )
        try:
            checked[name] = _convert(name, value)
        except ValueError as expected:
            raise InputError(f"{origin}{name} is {value!r}, but {flag_of(name)} takes {expected}.") from None
    return checked


def _convert(name: str, value: Any) -> Any:
    if name in ("cost_fp", "cost_fn"):
        return _cost(value)
    if name in ("horizon", "season"):
        return _steps(value)
    if name == "operate_at":
        return str(read_goal(value))
    kind, choices = OPTIONS[name]["kind"], OPTIONS[name]["choices"]
    if kind == "flag":
        if not isinstance(value, bool):
            raise ValueError("true or false")
        return value
    if kind == "number":
        return _number(value)
    if kind == "list":
        return tuple(map(_text, value if isinstance(value, Iterable) and not isinstance(value, str) else [value]))
    if kind == "limits":
        return _limits(value)
    if choices and value not in choices:
        raise ValueError("one of " + ", ".join(choices))
    return _text(value)


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError("a finite number")
    return float(value)


def _cost(value: Any) -> float | str:
    if isinstance(value, _DefaultCost):
        return value
    if isinstance(value, str) and value.strip():
        try:
            value = float(value)
        except ValueError:
            return value
    if _number(value) < 0:
        raise ValueError("a number that is not negative, or a column")
    return _number(value)


def _steps(value: Any) -> int:
    if _number(value) < 1 or not _number(value).is_integer():
        raise ValueError("a whole number of periods, from 1")
    return int(value)


def _text(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise ValueError("one name or path")
    return str(value)


def _limits(value: Any) -> dict[str, float]:
    try:
        if isinstance(value, Mapping):
            # TOML reads the key val.roc_auc as a nested table.
            nested = {f"{k}.{m}": v for k, t in value.items() if isinstance(t, Mapping) for m, v in t.items()}
            flat = {key: limit for key, limit in value.items() if not isinstance(limit, Mapping)}
            return {key: _number(limit) for key, limit in (flat | nested).items()}
        return {key.strip(): _number(float(limit)) for key, limit in (pair.split("=") for pair in value)}
    except (ValueError, TypeError, AttributeError):
        raise ValueError("metrics with their limits, such as roc_auc=0.85") from None
