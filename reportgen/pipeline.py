"""Runs in, a Report out: the order of the steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from reportgen.analyzers.registry import ANALYZERS
from reportgen.assembly.assemble import assemble
from reportgen.assembly.gate import check_ignored, check_metric_options
from reportgen.assembly.sections import analyze
from reportgen.comparing.baseline import baseline_of
from reportgen.comparing.section import FINDING, with_baseline
from reportgen.core.progress import working
from reportgen.core.ranking import Ranking
from reportgen.core.report import Report, Section
from reportgen.core.run import Run
from reportgen.core.settings import Settings
from reportgen.custom.analyzers import custom_analyzers
from reportgen.custom.metrics import custom_metrics
from reportgen.study import Study

if TYPE_CHECKING:
    from reportgen.comparing.choosing.sources import Sources

FINDINGS = frozenset({FINDING, *(id for analyzer in ANALYZERS for id in analyzer.raises)})


def report_of(run: Run, source: Any, metrics: Any, analyzers: Any, on_section: Callable[[Section], None]) -> Report:
    """`source` is what the run was read from; `metrics` and `analyzers` are the user's own functions."""
    study, own = Study(run, custom_metrics(metrics, run)), custom_analyzers(analyzers)
    if not own:  # nothing says what a user's analyzer can raise
        check_ignored(study.settings, FINDINGS)
    check_metric_options(study)
    baseline = baseline_of(study, [*ANALYZERS, *own] if study.settings.only_new else ANALYZERS, source)
    sections = analyze(study, [*ANALYZERS, *own], on_section)
    sections, comparison = with_baseline(study, baseline, sections, on_section)
    failed = baseline is not None and comparison is None
    uncompared = next(section.shareable_reason for section in sections if section.id == "comparison") if failed else ""
    return assemble(study, sections, comparison, uncompared)


def comparison_of(
    sources: Sources,
    settings: Settings,
    given: Mapping[str, Any],
    metrics: Any,
    analyzers: Any,
) -> Ranking:
    """`given` holds the options that the user passed, which overrule each run's own."""
    # Imported here, so that a single report does not wait for them.
    from reportgen.comparing.choosing.decision import decide
    from reportgen.comparing.choosing.entrants import read_entrants
    from reportgen.comparing.choosing.report import ranking_of
    from reportgen.comparing.choosing.screening import Examiner

    own = custom_analyzers(analyzers)
    if not own and not any(isinstance(source, Report) for source in sources.named.values()):
        check_ignored(settings, FINDINGS)
    with working("Reading the runs") as reword:
        entrants = read_entrants(sources, settings, given, lambda run: Study(run, custom_metrics(metrics, run)))
        reword("Comparing")
        examiner = Examiner(settings, ANALYZERS, own, lambda name: reword(f"Checking {name}"))
        return ranking_of(decide(entrants, settings, examiner), sources)
