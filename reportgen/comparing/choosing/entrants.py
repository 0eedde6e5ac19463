"""Reads the runs to compare, under options that judge them all alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from reportgen.comparing.candidate import Candidate
from reportgen.comparing.choosing.sources import Sources, distinct, is_path
from reportgen.comparing.loading import check_comparable, for_saved_run, load_leniently, positive_of, with_one_cut
from reportgen.comparing.sealing import sealed_report, sealed_run
from reportgen.comparing.stored import StoredReport, stored_report
from reportgen.core.errors import InputError
from reportgen.core.report import Report, Section
from reportgen.core.run import Run
from reportgen.core.settings import Settings, flag_of
from reportgen.core.settings_file import stored_options
from reportgen.inputs import SeveralModels, load_models
from reportgen.study import Study
from reportgen.study.cuts import chosen_on, same_cut, shown_cut, shown_sweep
from reportgen.tasks import task_named
from reportgen.wording import quote

# What one run sets of these holds for all, or they would not be judged alike.
SHARED = ("metric", "cost_fp", "cost_fn", "fail_on", "redact", "seal_test")
StudyOf = Callable[[Run], Study]


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    run: Candidate | StoredReport
    levels: Mapping[str, str] = field(default_factory=dict)  # its value in each column of models of a long table
    cheapest: float | None = None  # the threshold that it was moved to, where errors have prices
    own_sections: Sequence[Section] = ()  # of a report that was built in Python
    from_table: bool = False  # one of several models in a table, whose order means nothing


@dataclass(frozen=True, eq=False)
class _Loaded:
    name: str
    run: Run | StoredReport
    own_sections: Sequence[Section] = ()
    from_table: bool = False


def agreed_settings(sources: Sources, common: Settings, given: Mapping[str, Any]) -> Settings:
    """`common` holds the `given` options, over those of the folder that the runs lie in."""
    if given.get("baseline"):
        raise InputError("compare takes no --baseline. Name that run among the others.")
    agreed: dict[str, tuple[str, Any]] = {}
    limits: dict[str, dict[str, float]] = {"min": {}, "max": {}}
    for name, source in sources.named.items():
        with _blamed(name):
            own = _own_options(source, given)
        for option in (option for option in SHARED if option in own and option not in given):
            first, value = agreed.setdefault(option, (name, own[option]))
            if isinstance(value, bool):
                agreed[option] = first, value or own[option] or getattr(common, option)
            elif value != own[option]:
                raise InputError(
                    f"The runs {quote(first)} and {quote(name)} disagree on {option}. Settle it with {flag_of(option)}."
                )
        limits = {kind: bounds | own.get(kind, {}) for kind, bounds in limits.items()}
    options = {option: value for option, (_, value) in agreed.items()}
    return replace(common, **options, min=limits["min"] | dict(common.min), max=limits["max"] | dict(common.max))


def read_entrants(sources: Sources, settings: Settings, given: Mapping[str, Any], study_of: StudyOf) -> list[Entrant]:
    fixed = {**given, **{option: getattr(settings, option) for option in (*SHARED, "min", "max")}, "baseline": None}
    fixed = with_one_cut(fixed)
    loaded: list[_Loaded] = []
    for name, source in sources.named.items():
        with _blamed(name):
            found = _load(name, source, settings, fixed, is_alone=len(sources.named) == 1)
            first = next((each.run for each in loaded if isinstance(each.run, Run)), None)
            # Prices and thresholds go by the positive class, so a run that took the other one is read again.
            if first and (positive := positive_of(first)) and positive_of(found[0].run) not in (None, positive):
                found = _load(name, source, settings, fixed | {"positive": positive}, is_alone=False)
        loaded += found
    if len(loaded) < 2:
        raise InputError(
            "There is only one run to compare. Name several runs, a folder of runs, or a table of several models; "
            "`reportgen build` reports on one."
            if loaded
            else "There are no runs to compare. Name at least two."
        )
    _check_alike(loaded)
    runs = [each.run for each in loaded if isinstance(each.run, Run)]
    classes, keeps_cut = _shared_classes(runs), "threshold" in given
    tested = next((run for run in runs if "test" in run.splits), None) if settings.seal_test else None
    entrants = []
    for name, each in zip(distinct([each.name for each in loaded]), loaded, strict=True):
        if isinstance(each.run, StoredReport):
            entrants.append(
                Entrant(name, sealed_report(each.run, tested or Run(settings)) if settings.seal_test else each.run)
            )
            continue
        with _blamed(name):
            run = sealed_run(each.run, tested) if tested and "test" not in each.run.splits else each.run
            candidate, cheapest = _evaluated(run, classes, study_of, keeps_cut)
        entrants.append(Entrant(name, candidate, _levels(run), cheapest, each.own_sections, each.from_table))
    return entrants


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the run {quote(name)}: {error}") from error


def _own_options(source: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    return _run_of(source).settings.chosen() if isinstance(source, Report) else stored_options(source, given)


def _run_of(report: Report) -> Run:
    if not isinstance(run := getattr(report, "run", None), Run):
        raise InputError("It is a comparison. Pass the runs that it was made from.")
    return run


def _load(name: str, source: Any, common: Settings, fixed: Mapping[str, Any], is_alone: bool) -> list[_Loaded]:
    if isinstance(source, Report):
        run = _run_of(source)
        settings = replace(run.settings, **{**fixed, "positive": run.settings.positive})
        # What the user's own analyzers found may rest on test scores.
        sections = [] if settings.seal_test and not run.settings.seal_test else list(source.sections.values())
        return [_Loaded(name, replace(run, settings=settings), sections)]
    if is_path(source) and Path(source).exists() and (stored := stored_report(Path(source))):
        return [_Loaded(name, stored)]
    settings = replace(common, **fixed)
    if is_path(source) and not is_alone:
        settings = for_saved_run(Path(source), settings)
    own = {option: value for option, value in stored_options(source, fixed).items() if option not in fixed}
    settings = replace(settings, **with_one_cut(own))
    runs = load_models(source, settings) if is_alone and not settings.model else {}
    if not runs:
        try:
            return [_Loaded(name, load_leniently(source, settings))]
        except SeveralModels:
            if not (runs := load_models(source, settings)):
                raise
    return [_Loaded(model if is_alone else f"{name}/{model}", run, from_table=True) for model, run in runs.items()]


def _check_alike(loaded: Sequence[_Loaded]) -> None:
    first = min(loaded, key=lambda each: (each.run.task is None, isinstance(each.run, StoredReport)))
    for each in loaded:
        with _blamed(each.name):
            if each.run.task is None:
                raise InputError("It has no predictions. Leave it out.")
            check_comparable(first.run, each.run, quote(first.name))


def _shared_classes(runs: Sequence[Run]) -> tuple[str, ...]:
    if not runs or not runs[0].task:
        return ()
    task = task_named(runs[0].task)
    if task.has_positive_class or task.has_label_sets:
        return runs[0].classes
    return tuple(dict.fromkeys(name for run in runs for name in run.classes))


def _evaluated(run: Run, classes: Sequence[str], study_of: StudyOf, keeps_cut: bool) -> tuple[Candidate, float | None]:
    if not any(split.scores is not None for split in run.splits.values()):
        run = _with(run, threshold=None, operate_at=None)
    try:
        study = study_of(run)
    except InputError:  # it lacks the metric, so it will not be ranked
        study = study_of(run := _with(run, metric=None))
    candidate = Candidate.of(study, (), classes)
    if keeps_cut or run.settings.operate_at or not study.held_out:
        return candidate, None
    if study.searched().prices is None or study.searched().scores is None:
        return candidate, None
    chosen = chosen_on(study.searched(), shown_sweep(study, study.search_split))
    cheapest = shown_cut(study, same_cut(study, chosen.cheapest))
    recut = Candidate.of(study_of(_with(run, threshold=cheapest)), (), classes)
    return replace(recut, recipe=replace(candidate.recipe, threshold=None)), cheapest


def _with(run: Run, **options: Any) -> Run:
    return replace(run, settings=replace(run.settings, **options))


def _levels(run: Run) -> dict[str, str]:
    columns = [use.column for use in run.schema.having("model") if use.spellings]
    if not columns or run.schema.model is None:
        return {}
    return dict(zip(columns, run.schema.model.rsplit("/", len(columns) - 1), strict=False))
