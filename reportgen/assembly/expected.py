"""The score to expect once the leaks that were found are closed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from reportgen.core.report import MIN_NAMED_ROWS, Expected, Finding, Section
from reportgen.study import Study
from reportgen.study.closure import Closure, together
from reportgen.study.joining import joined
from reportgen.study.leak_cost import no_better_than, refit_cost, untouched_rows
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, plural, quote, split_name

ENOUGH_ROWS, ENOUGH_OF_A_CLASS = 100, 20  # untouched; with fewer, a refit is the steadier guide
PLENTY = 500  # with fewer in the test split, the validation split's are added
FEWEST_ROWS = 30  # where there can be no refit


def expected_of(study: Study, sections: Sequence[Section]) -> Expected | None:
    leaks = [finding for section in sections for finding in section.findings if finding.closure]
    closures = [closure for finding in leaks if (closure := _standing(study, finding))]
    if not closures or not study.held_out or study.estimate(study.final_split, study.headline).value is None:
        return None
    closure = together(closures, {name: split.rows for name, split in study.run.splits.items()})
    rows, where = _untouched(study, closure)
    if rows is not None and _are_enough(rows, ENOUGH_ROWS, ENOUGH_OF_A_CLASS):
        if not closure.columns:
            return _on_untouched(study, rows, where)
        return _by_refit(study, Closure(closure.columns, closure.untouched, mended=closure.mended))
    # A leak that only names its untouched rows would stay open in a refit.
    if all(each.columns or each.splits_again for each in closures) and (refitted := _by_refit(study, closure)):
        return refitted
    usable = rows is not None and not closure.columns and _are_enough(rows, FEWEST_ROWS, MIN_NAMED_ROWS)
    return _on_untouched(study, rows, where) if rows is not None and usable else None


def _standing(study: Study, finding: Finding) -> Closure | None:
    """What is left of its closure, once the user has accepted what they will."""
    closure = finding.closure
    if not isinstance(closure, Closure) or finding.severity == "note" or finding.id in study.settings.ignore:
        return None
    accepted = [name for name in finding.columns if study.accepts(finding.id, name)]
    if not accepted:
        return closure
    if len(accepted) == len(finding.columns):
        return None
    return replace(closure, columns=[name for name in closure.columns if name not in accepted])


def _untouched(study: Study, closure: Closure) -> tuple[Scored | None, str]:
    """The headline split's untouched rows or, where those are few, all held-out ones; and what to call them."""
    found = {name: untouched_rows(study, name, closure.untouched, closure.made_up) for name in study.held_out}
    parts, final = [rows for rows in found.values() if rows is not None], found[study.final_split]
    if final is None or len(final) >= PLENTY or len(parts) == 1:
        return final, split_name(study.final_split)
    return joined(parts), "held-out"


def _are_enough(rows: Scored, in_all: int, of_a_class: int) -> bool:
    return len(rows) >= in_all and not (rows.task.has_positive_class and rows.class_rows.min() < of_a_class)


def _on_untouched(study: Study, rows: Scored, where: str) -> Expected | None:
    metric, split = study.headline, study.final_split
    if (estimate := metric.estimate(rows)).value is None:
        return None
    mix = ", weighted to the real mix of classes" if study.task.has_classes else ""
    why = f"Measured on the {plural(len(rows), f'{where} row')} that no leak found reaches{mix}."
    return Expected(no_better_than(study.estimate(split, metric), estimate, metric), why)


def _by_refit(study: Study, closure: Closure) -> Expected | None:
    if (cost := refit_cost(study, closure)) is None:
        return None
    dropped = [quote(name) for name in closure.columns if name not in closure.mended]
    lagged = [quote(name) for name in closure.columns if name in closure.mended]
    changes = {
        f"without {listing(dropped)}": dropped,
        f"with {listing(lagged)} lagged": lagged,
        "without the synthetic rows": closure.made_up,
        "with related rows kept on one side": closure.keys,
        "on the earliest rows only": closure.times,
    }
    how = " and ".join(change for change, made in changes.items() if made)
    stand_in = f"{cost.stand_in}, the stand-in that answers most like the model,"
    return Expected(cost.expected, f"Estimated from what {stand_in} loses when refitted {how}.")
