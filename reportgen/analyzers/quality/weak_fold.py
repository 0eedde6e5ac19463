"""One cross-validation fold whose predictions are far worse than the others', which the pooled score hides."""

from __future__ import annotations

from reportgen.core.report import Finding
from reportgen.stats.intervals import critical_z, p_of
from reportgen.study import Study
from reportgen.study.weak_levels import Evidence, Level, share_of_errors, weakest
from reportgen.wording import alike, quote

# Of the other folds' lead over the trivial model. Folds differ by less for innocent reasons: each has its own fit,
# and an early fold in time had fewer rows to learn from.
LEAD_LOST = 0.5


def weak_fold(study: Study, names: list[str]) -> list[Finding]:
    """Among the folds of those names."""
    scored, metric, fold = study.searched(), study.fair, study.run.splits[study.search_split].fold
    trivial = study.trivial[study.search_split].get(metric.name)
    if fold is None or trivial is None:
        return []
    column, levels = study.run.columns.get("fold", "fold"), []
    for name in names:
        members = fold[scored.rows] == study.run.folds.index(name)
        estimate = metric.estimate(rows := scored.take(members))
        levels.append(Level(column, name, members, rows, estimate, estimate))
    found = weakest(study, scored, levels)
    if found is None or found.own.value is None or found.rest.value is None or found.z <= critical_z(len(names) / 2):
        return []
    lead, lost = (metric.sign * (found.rest.value - other) for other in (trivial, found.own.value))
    if lead <= 0 or lost < LEAD_LOST * lead:
        return []
    level, (own, rest) = found.level, alike(found.own, found.rest)
    share = share_of_errors(scored, level)
    finding = Finding(
        "weak-slice",
        "warning",
        f"In fold {quote(level.name)}, {metric.label} is {own}, against {rest} in the other folds.",
        "Check that fold's training run, and that its predictions were written back to the right rows.",
        [column],
        Evidence(level.name, len(level.rows), share, p_of(found.z), metric.name, found.own, found.rest),
        explained_by=["worsens-over-time"],
    )
    return [finding]
