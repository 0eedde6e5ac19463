"""Reads what --baseline names: an earlier run, or an earlier JSON report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen.comparing.stored import StoredReport, stored_report
from reportgen.core.errors import AbsentColumn, InputError
from reportgen.core.run import Run
from reportgen.core.saved_runs import current
from reportgen.core.schema import SCHEMA_FILE
from reportgen.core.settings import COLUMN_ROLES, Settings
from reportgen.core.settings_file import stored_options
from reportgen.inputs import load_run
from reportgen.tasks import task_named
from reportgen.wording import listing, quote

# A saved run says how its own tables are read, so it inherits none of these.
READING_OPTIONS = (*COLUMN_ROLES, "task", "model", "encoding", "decimal", "date_order", "sheet")


def load_baseline(path: Path, run: Run, source: object) -> Run | StoredReport:
    """`source` is what `run` was read from."""
    if not path.exists():
        raise InputError("There is no such file or folder. Point --baseline at an earlier run or its JSON report.")
    earlier = stored_report(path) or _earlier_run(path, run, source)
    check_comparable(run, earlier, "this run")
    return earlier


def positive_of(run: Run | StoredReport) -> str | None:
    if isinstance(run, StoredReport):
        return run.positive
    return run.classes[1] if run.task and task_named(run.task).has_positive_class else None


def with_one_cut(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options to lay over others. Either way of setting the threshold replaces the other."""
    cuts = dict.fromkeys(("threshold", "operate_at"))
    return (cuts if cuts.keys() & options.keys() else {}) | dict(options)


def for_saved_run(path: Path, settings: Settings) -> Settings:
    is_saved = (current(path) / SCHEMA_FILE).is_file()
    return replace(settings, **{name: getattr(Settings(), name) for name in READING_OPTIONS}) if is_saved else settings


def _earlier_run(path: Path, run: Run, source: object) -> Run:
    positive, stored = positive_of(run), stored_options(path)
    own = replace(for_saved_run(path, replace(run.settings, positive=positive)), **with_one_cut(stored))
    redact = run.settings.redact or own.redact
    settings = replace(own, baseline=None, metric=None, seal_test=run.settings.seal_test, redact=redact)
    try:
        earlier = load_leniently(path, settings)
    except InputError as error:
        also = f" and, as a binary run, its positive class {quote(positive)}" if positive else ""
        raise InputError(
            f"{error} The baseline is read with this run's options{also}, "
            "except for what a reportgen.toml in its own folder sets."
        ) from error
    splits = earlier.splits.values()
    can_cut = earlier.task and task_named(earlier.task).has_threshold and any(s.scores is not None for s in splits)
    # A threshold saved with this run is part of its model. Forcing it on the baseline would hide that it changed.
    saved_with_run = settings.threshold == stored_options(source, vars(run.settings)).get("threshold")
    has_own_cut = bool(stored) or any(split.prediction is not None for split in splits)
    if not can_cut:
        return replace(earlier, settings=replace(earlier.settings, threshold=None, operate_at=None))
    if saved_with_run and has_own_cut and "threshold" not in stored:
        return replace(earlier, settings=replace(earlier.settings, threshold=None))
    return earlier


def load_leniently(path: object, settings: Settings) -> Run:
    """A column to drop or to keep as context, or the choice among several models, may be newer than the baseline."""
    try:
        return load_run(path, settings)
    except AbsentColumn as absent:
        if absent.option == "model" and settings.model is not None:
            return load_leniently(path, replace(settings, model=None))
        if absent.option not in ("context", "drop"):
            raise
        context, drop = (tuple(c for c in named if c != absent.column) for named in (settings.context, settings.drop))
        return load_leniently(path, replace(settings, context=context, drop=drop))


def check_comparable(run: Run | StoredReport, other: Run | StoredReport, name: str) -> None:
    """`name` is what a message calls `run`."""
    if run.task is None:
        return
    if other.task != run.task:
        kind = f"is a {other.task} run" if other.task else "has no predictions"
        raise InputError(f"It {kind}, but {name} is a {run.task} run. Name a run of the same task.")
    if (positive := positive_of(run)) is None:
        return
    if isinstance(other, StoredReport) and other.positive != positive:
        raise InputError(
            f"Its positive class is {quote(other.positive or '')}, but that of {name} is {quote(positive)}. "
            "Give both the same --positive, or name the earlier run instead of its report."
        )
    if positive not in other.classes:
        raise InputError(
            f"Its classes are {listing([*map(quote, other.classes)])}, without {quote(positive)}, the positive class "
            f"of {name}. Name a run with the same classes."
        )
