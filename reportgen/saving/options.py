"""The options of a saved run: those that `build` can obey with nothing but the folder."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reportgen.core.run import Run
from reportgen.core.settings import Settings
from reportgen.pipeline import FINDINGS
from reportgen.tasks import TASKS

_NOT_SAVED = "\n# Not in force, as these need a baseline or a function that is not saved:\n"


def options_toml(run: Run) -> str:
    """What cannot be kept stays as a comment. A baseline's path is left out, since it may hold a user's name."""
    given, kept = replace(run.settings, baseline=None).chosen(), _self_contained(run).chosen()
    lost = {name: value for name, value in given.items() if kept.get(name) != value}
    return _lines(kept, "") + (_NOT_SAVED + _lines(lost, "# ") if lost else "")


def _self_contained(run: Run) -> Settings:
    settings, metrics = run.settings, {metric.name for task in TASKS.values() for metric in task.metrics}

    def built_in(limits: Mapping[str, float]) -> dict[str, float]:
        return {key: limit for key, limit in limits.items() if key.rpartition(".")[2] in metrics}

    return replace(
        settings,
        baseline=None,
        only_new=False,
        metric=settings.metric if settings.metric in metrics or not run.splits else None,
        min=built_in(settings.min),
        max=built_in(settings.max),
        min_change=built_in(settings.min_change),
        ignore=tuple(entry for entry in settings.ignore if entry.partition(":")[0] in FINDINGS),
    )


def _lines(options: Mapping[str, Any], prefix: str) -> str:
    return "".join(f"{prefix}{name} = {_toml(value)}\n" for name, value in options.items())


def _toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
