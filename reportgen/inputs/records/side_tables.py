"""Recognises and reads the tables beside the predictions: histories, learning curves, searches and annotations."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any, Literal

from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.core.table_files import is_table_file, stem
from reportgen.inputs.records.annotations import RATER, read_annotations
from reportgen.inputs.records.history import read_history
from reportgen.inputs.records.learning_curve import read_learning_curve
from reportgen.inputs.records.search import read_search
from reportgen.inputs.records.without_paths import SideTable, without_paths

Kind = Literal["history", "learning_curve", "search", "annotations"]
KINDS: tuple[Kind, ...] = ("history", "learning_curve", "search", "annotations")

_NAMES: dict[Kind, str] = {
    "history": r"((train|training|model|loss|keras|xgb|xgboost|lgbm?|lightgbm)_)?history"
    r"|trainer_state|log_history|training_log|(\w+_)?evals(_results?)?"
    r"|learn_error|test_error|catboost_training",
    "learning_curve": r"learning_curves?",
    "search": r"((grid|random)_?)?search(_results)?|(\w+_)?cv_results(_\w*)?|optuna(_trials|_study)?"
    r"|(hyper)?param(eter)?s?_(search|tuning)(_results)?|tuning_results",
    "annotations": r"annotations",
}
# Keras, Lightning and Ultralytics use generic names, which only their place gives away.
_LOG_PLACES = r"/(training\.log|version_\d+/metrics\.csv|(classify|detect|segment|pose|obb)/train[-\d]*/results\.csv)$"
_STEP = r"epochs?([_ ](num|number|no|idx|#))?|_?steps?|global_step|iter|iterations?|(boosting_)?round|number_of_trees"
_LOGGED = r"(.*[_/ -])?(\w*loss(es)?|acc|accuracy|auc|rmse|mae|mse|error|f1)([_/ -].*)?"
_PREDICTED = r"y_?(true|pred|score|prob).*|labels?|target|pred(ictions?|icted)?|id"


def kind_of_name(relative_path: str | PurePath) -> Kind | None:
    """None also for generic names such as results.csv, whose columns must decide."""
    path = Path(relative_path)
    name = re.sub(r"[ .-]+", "_", stem(path).lower())
    if re.search(_LOG_PLACES, "/" + path.as_posix()):
        return "history"
    if path.suffix and not is_table_file(path):
        return None
    return next((kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)


def kind_of_file(relative_path: str | PurePath, header: Callable[[], Iterable[str]]) -> Kind | None:
    """By its name; but people also call a curve by epoch a learning curve."""
    kind = kind_of_name(relative_path)
    columns = list(header()) if kind == "learning_curve" else []
    by_epoch = any(re.fullmatch(_STEP, column.lower()) for column in columns)
    return (kind_of_columns(columns) or kind) if by_epoch else kind


def kind_of_columns(columns: Iterable[str]) -> Kind | None:
    names = [column.strip().lower() for column in columns if not column.startswith("Unnamed: ")]

    def count(pattern: str) -> int:
        return sum(re.fullmatch(pattern, name) is not None for name in names)

    if count(r"mean_test_.+") and count(r"params|param_.+|rank_test_.+"):
        return "search"
    if count(r"params_.+") and count(r"values?(_.+)?") and count("number|state"):
        return "search"
    if count("train_sizes?") and count(r"(val|valid|validation|test|cv)_.+"):
        return "learning_curve"
    if not count(r"y_?(pred|score|prob).*|pred(ictions?|icted)?|proba?_.+|logit_.+") and (
        count(RATER + r"[_ ]?(\d+|[a-z])|" + RATER + r"[_ ](?!id$).+") >= max(2, len(names) / 2)
        or (count(RATER + "(_id)?") and count("label|annotation|rating") and len(names) <= 4)
    ):
        return "annotations"
    by_set = count(r"(train|training|val|valid|validation|eval|test)[_/ -]" + _LOGGED)
    if not count(_PREDICTED) and ((count(_STEP) and count(_LOGGED)) or (by_set and count("loss|.*-mean|train_loss"))):
        return "history"
    return "history" if count(r"valid(ation)?_\d+|learn") and count(r"(train|valid|learn)\w*") == len(names) else None


def read_side_table(kind: Kind, sources: Sequence[Any], settings: Settings) -> SideTable:
    """`sources` are all the run's paths, frames or dicts of this kind; only one trainer's log may span several."""
    named = list(zip(_names_of(sources, kind), sources, strict=True))
    if kind == "history":
        return without_paths(read_history(named, settings))
    if len(named) > 1:
        raise InputError(
            f"{named[0][0]} and {named[1][0]} both hold the run's {kind.replace('_', ' ')}. "
            "Move one away, or point at the one that you mean."
        )
    readers: dict[Kind, Callable[[Any, str, Settings], SideTable]] = {
        "learning_curve": read_learning_curve,
        "search": read_search,
        "annotations": read_annotations,
    }
    return without_paths(readers[kind](named[0][1], named[0][0], settings))


def _names_of(sources: Sequence[Any], kind: Kind) -> list[str]:
    """Paths relative to the folder that they share."""
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return [kind] * len(sources)
    paths = [Path(source).absolute() for source in sources]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared).as_posix() for path in paths]
