"""The question to ask of a column that marks part of one outcome: was it recorded afterwards?"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from reportgen.core.record import Record, inline
from reportgen.core.report import Finding
from reportgen.stats.binning import is_numeric
from reportgen.study import Study
from reportgen.study.closure import Closure
from reportgen.study.leak_cost import CostEvidence, refit_cost
from reportgen.study.suspects import Suspect, suspects
from reportgen.wording import listing, percent, quote, whole_percent


@dataclass(frozen=True)
class MarkEvidence(Record):
    how: str
    cover: float
    purity: float
    cost: CostEvidence | None = inline()


def suspect_finding(study: Study, known: Collection[str]) -> Finding | None:
    """None for columns that the model plainly never saw."""
    if not (found := sorted(suspects(study, known), key=lambda each: study.accepts("suspect-feature", each.column))):
        return None
    if study.held_out and not _beats_trivial(study):
        return None
    first, closure = found[0], Closure([each.column for each in found])
    if (cost := refit_cost(study, closure)) and cost.unused:
        return None
    names = [quote(name) for name in closure.columns]
    them = "it" if len(found) == 1 else "them"
    others = f" ({listing(names[1:])} likewise)" if names[1:] else ""
    without = cost.clause.replace("; ", f"; without {them}, ", 1) if cost else ""
    advice = f"If {listing(names)} cannot be known when the model is used, remove {them} and retrain. "
    advice += f"Otherwise pass --ignore suspect-feature:{first.column}."
    return Finding(
        "suspect-feature",
        "warning",
        f"Was {names[0]} recorded after the outcome? It {_state(study, first)} for {percent(first.cover)} of "
        f"{_outcome(study, first)} and for {'no' if first.purity == 1 else 'hardly any'} others{others}{without}.",
        advice,
        closure.columns,
        MarkEvidence(first.mark.how, first.cover, first.purity, cost.evidence if cost else None),
        effect="inflates",
        closure=closure,
    )


def _beats_trivial(study: Study) -> bool:
    """A model that does not has gained nothing from any column."""
    metric, split = study.fair, study.search_split
    trivial = study.trivial[split].get(metric.name)
    return trivial is None or metric.sign * (metric.point(study.scored[split]) - trivial) > metric.least_change(trivial)


def _state(study: Study, suspect: Suspect) -> str:
    """It names only values that many rows share."""
    mark, column = suspect.mark, study.sample.splits[study.sample.described].columns[suspect.column]
    if mark.how in ("level", "unusual"):
        value = f"{mark.value:g}" if is_numeric(column) else quote(column.cat.categories[int(mark.value)])
        return f"is {value}" if mark.how == "level" else f"is other than {value}"
    return {"filled": "is filled in", "empty": "is empty"}.get(mark.how, f"is unusually {mark.how}")


def _outcome(study: Study, suspect: Suspect) -> str:
    if suspect.code is not None:
        return f"{quote(study.run.classes[suspect.code])} rows"
    share = whole_percent(float(np.mean(suspect.outcome)))
    return f"the {share} of rows with the {'highest' if suspect.is_top else 'lowest'} labels"
