"""The records as they may be shown: with a stand-in for each absolute path among their names and values."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from reportgen.core.paths import PathHider
from reportgen.core.records import Annotations, History, LearningCurve, Search

SideTable = History | LearningCurve | Search | Annotations


def without_paths(record: SideTable) -> SideTable:
    hide = cache(PathHider())
    if isinstance(record, History):
        record = replace(record, curves=tuple(replace(curve, metric=hide(curve.metric)) for curve in record.curves))
    elif isinstance(record, LearningCurve):
        record = replace(record, metric=hide(record.metric))
    elif isinstance(record, Annotations):
        record = replace(record, annotators=tuple(map(hide, record.annotators)), labels=tuple(map(hide, record.labels)))
    else:
        parameters = {
            hide(name): [hide(value) if isinstance(value, str) else value for value in values]
            for name, values in record.parameters.items()
        }
        objectives = tuple(replace(objective, name=hide(objective.name)) for objective in record.objectives)
        ranked_by = record.ranked_by and hide(record.ranked_by)
        record = replace(record, parameters=parameters, objectives=objectives, ranked_by=ranked_by)
    return replace(record, notes=tuple(map(hide, record.notes)))
