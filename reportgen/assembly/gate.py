"""The minimum and maximum metric values that gate a run."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.analyzers.analyzer import Analyzer
from reportgen.analyzers.registry import ANALYZERS
from reportgen.core.errors import InputError
from reportgen.core.report import Limit
from reportgen.core.run import SPLIT_NAMES
from reportgen.core.settings import Settings, did_you_mean
from reportgen.study import Study
from reportgen.wording import metric_name, split_name


def check_limits(study: Study) -> list[Limit]:
    return [
        _check(study, option, key, limit)
        for option, limits in (("min", study.settings.min), ("max", study.settings.max))
        for key, limit in limits.items()
    ]


def _check(study: Study, option: str, key: str, limit: float) -> Limit:
    split, _, metric = key.partition(".")
    if split not in SPLIT_NAMES:
        split, metric = study.final_split, key
    if split not in study.scored:
        cause = "the test split is sealed" if study.is_sealed(split) else "that split has no labels and predictions"
        raise InputError(f"{option} sets a limit on {key!r}, but {cause}. Remove the limit or name another split.")
    names = study.metric_names(split)
    if metric not in names:
        raise InputError(
            f"{option} sets a limit on {metric!r}, which this run does not have.{did_you_mean(metric, names)} "
            f"Choose from {', '.join(names)}."
        )
    estimate = study.estimate(split, metric)
    name = f"{split} {metric} {'>=' if option == 'min' else '<='} {limit:g}"
    subject = f"The {split_name(split)} {metric_name(metric)}"
    if estimate.value is None:
        return Limit(name, False, f"{subject} is undefined: {estimate.reason}.")
    passed = estimate.value >= limit if option == "min" else estimate.value <= limit
    relation = "meets the" if passed else "is below the" if option == "min" else "is above the"
    digits = next((count for count in range(3, 17) if _same_side(estimate.value, count, limit)), 17)
    return Limit(name, passed, f"{subject} of {estimate.value:.{digits}g} {relation} {option}imum of {limit:g}.")


def _same_side(value: float, digits: int, limit: float) -> bool:
    """Whether rounding leaves the value on its side of the limit."""
    rounded = float(f"{value:.{digits}g}")
    return (rounded < limit, rounded > limit) == (value < limit, value > limit)


def check_options(study: Study, own: Sequence[Analyzer]) -> None:
    if not own:
        _check_ignored(study.settings)
    check_limits(study)


def _check_ignored(settings: Settings) -> None:
    known = sorted({"worse-than-baseline", *(id for analyzer in ANALYZERS for id in analyzer.raises)})
    for id in settings.ignore:
        if id not in known:
            raise InputError(
                f"--ignore names {id!r}, which is no finding.{did_you_mean(id, known)} Choose from {', '.join(known)}."
            )
