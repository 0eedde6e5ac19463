"""The limits on metrics, and whatever keeps the gate from being evaluated at all."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from reportgen.core.errors import InputError
from reportgen.core.report import Finding, Gap, Limit, Section
from reportgen.core.run import SPLIT_NAMES, is_present
from reportgen.core.settings import Settings, did_you_mean
from reportgen.study import Study
from reportgen.wording import split_name


def check_ignored(settings: Settings, known: Collection[str]) -> None:
    for id in (entry.partition(":")[0] for entry in settings.ignore):
        if id not in known:
            raise InputError(
                f"--ignore names {id!r}, which is no finding.{did_you_mean(id, known)} "
                f"Choose from {', '.join(sorted(known))}."
            )


def check_metric_options(study: Study) -> None:
    """Refuses a misspelt metric or split before any analysis is run."""
    limits_of(study, findings=())
    for name in study.settings.min_change if study.scored else ():
        study.metric_named(name, study.final_split, "--min-change")


def limits_of(study: Study, findings: Sequence[Finding]) -> list[Limit]:
    voiding = next((each for each in findings if each.effect == "voids" and each.stands), None)
    return [
        _limit(study, option, key, bound, voiding)
        for option, bounds in (("min", study.settings.min), ("max", study.settings.max))
        for key, bound in bounds.items()
    ]


def _limit(study: Study, option: str, key: str, bound: float, voiding: Finding | None) -> Limit:
    split, _, name = key.partition(".")
    if split not in SPLIT_NAMES:
        split, name = _judged_split(study), key
    elif split not in study.run.splits or study.is_sealed(split):
        cause = "the test split is sealed" if study.is_sealed(split) else "that split has no labels and predictions"
        raise InputError(f"--{option} sets a limit on {key!r}, but {cause}. Remove the limit or name another split.")
    title = f"{split} {name} {'>=' if option == 'min' else '<='} {bound:g}"
    if split not in study.scored:
        instead = f" To judge validation instead, set it on val.{name}." if "val" in study.scored else ""
        return Limit(
            title, False, f"The limit on {name} cannot be checked: no {split_name(split)} row was scored.{instead}"
        )
    metric = study.metric_named(name, split, f"--{option}")
    estimate, subject = study.estimate(split, metric), f"The {split_name(split)} {metric.label}"
    if estimate.value is None:
        return Limit(title, False, f"{subject} is undefined: {estimate.reason}.")
    digits = next((count for count in range(3, 17) if _same_side(estimate.value, count, bound)), 17)
    score, wanted = f"{subject} of {estimate.value:.{digits}g}", f"{option}imum of {bound:g}"
    if not (estimate.value >= bound if option == "min" else estimate.value <= bound):
        return Limit(title, False, f"{score} is {'below' if option == 'min' else 'above'} the {wanted}.")
    if voiding:
        return Limit(title, False, f"{score} does not count towards the {wanted} while {voiding.id} stands.")
    return Limit(title, True, f"{score} meets the {wanted}.")


def _judged_split(study: Study) -> str:
    """Test, if it has labels and is not sealed. Never the training split, whose score says nothing of new rows."""
    test = study.run.splits.get("test")
    has_labels = test is not None and test.label is not None and is_present(test.label).any()
    return "test" if has_labels and not study.is_sealed("test") else "val"


def _same_side(value: float, digits: int, limit: float) -> bool:
    """Whether rounding leaves the value on its side of the limit."""
    rounded = float(f"{value:.{digits}g}")
    return (rounded < limit, rounded > limit) == (value < limit, value > limit)


def gaps_of(study: Study, sections: Sequence[Section], uncompared: str) -> list[Gap]:
    """`uncompared` says why a baseline that was given could not be compared."""
    gaps = []
    if study.run.splits and not study.held_out:
        gaps.append(_nothing_held_out(study))
    elif not study.run.splits and not any(section.outcome in ("passed", "flagged") for section in sections):
        gaps.append(Gap("Nothing could be judged", "No check had enough to go on."))
    if uncompared:
        gaps.append(Gap("Not compared with the baseline", f"The baseline could not be compared. {uncompared}"))
    return gaps


def _nothing_held_out(study: Study) -> Gap:
    sealed = ", as the test split is sealed" if "test" in study.run.splits and study.is_sealed("test") else ""
    if study.scored:
        text = f"No held-out row was scored{sealed}, and new data is likely to score worse than training rows."
        return Gap("Only training rows were scored", text)
    return Gap("No rows were scored", f"No held-out row has both a label and a usable prediction{sealed}.")
