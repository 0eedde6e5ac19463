"""Run in, Report out."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reportgen.analyzers.analyzer import Analyzer
from reportgen.analyzers.registry import ANALYZERS
from reportgen.assembly import summary
from reportgen.assembly.findings import rank_findings
from reportgen.assembly.gate import check_limits
from reportgen.assembly.sections import analyze
from reportgen.comparing import section as comparison
from reportgen.comparing.baseline import baseline_of
from reportgen.core.errors import InputError
from reportgen.core.report import Report, Section
from reportgen.core.settings import OPTIONS, Settings, did_you_mean
from reportgen.study import Study


def assemble(
    study: Study, custom: Sequence[Analyzer] = (), on_section: Callable[[Section], None] = lambda section: None
) -> Report:
    run, settings = study.run, study.settings
    if not custom:
        _check_ignored(settings)
    limits = check_limits(study)
    baseline = baseline_of(study, ANALYZERS)
    sections = analyze(study, [*ANALYZERS, *custom], on_section)
    (compared,) = analyze(study, [comparison.analyzer(baseline, sections)], on_section)
    sections = [sections[0], compared, *sections[1:]]  # after the metrics
    findings = rank_findings(sections, settings.ignore)
    headline = summary.headline_of(study)
    return Report(
        title=settings.title or run.name,
        description=summary.describe_model(study),
        created=_now(),
        task=run.task,
        classes=run.classes,
        positive=run.classes[1] if run.task == "binary" else None,
        verdict=summary.verdict_of(headline, findings, sections),
        headline=headline,
        splits=summary.summarise_splits(study),
        findings=findings,
        sections={section.id: section for section in sections},
        comparison=comparison.comparison_of(compared),
        limits=limits,
        settings=_shareable(settings),
        assumptions=summary.assumptions_of(study),
        inputs=run.inputs,
    )


def _check_ignored(settings: Settings) -> None:
    known = sorted({comparison.FINDING, *(id for analyzer in ANALYZERS for id in analyzer.raises)})
    for id in settings.ignore:
        if id not in known:
            raise InputError(
                f"--ignore names {id!r}, which is no finding.{did_you_mean(id, known)} Choose from {', '.join(known)}."
            )


def _now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {epoch!r}. Set it to whole seconds since 1970, or unset it.") from None
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _shareable(settings: Settings) -> dict[str, Any]:
    options = {name: getattr(settings, name) for name in OPTIONS}
    return options | {"baseline": settings.baseline and Path(settings.baseline).name}
