"""A study and its sections in, a Report out."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reportgen.analyzers.plan import chapter as planning
from reportgen.assembly import summary
from reportgen.assembly.findings import rank_findings
from reportgen.assembly.gate import gaps_of, limits_of
from reportgen.assembly.plan import plan_of
from reportgen.assembly.sections import analyze
from reportgen.assembly.verdict import verdict_of
from reportgen.core.errors import InputError
from reportgen.core.report import Comparison, Report, Section, Verdict
from reportgen.core.settings import OPTIONS, PATH_OPTIONS, Settings
from reportgen.study import Study


def assemble(study: Study, sections: Sequence[Section], comparison: Comparison | None, uncompared: str) -> Report:
    """`uncompared` says why a baseline that was given could not be compared."""
    run, settings = study.run, study.settings
    findings = rank_findings(sections, settings.ignore)
    trials = analyze(study, planning.ANALYZERS, lambda section: None, earlier=sections)
    plan = plan_of([*sections, *trials], findings, [trial.next_step for trial in trials if trial.next_step])
    sections = [*sections, *(trial for trial in trials if trial.status == "failed")]
    undecided = Report(
        title=settings.title or run.name,
        description=summary.describe_model(study),
        created=now(),
        task=run.task,
        classes=run.classes[: run.invalid_class],
        positive=run.classes[1] if run.task and study.task.has_positive_class else None,
        verdict=Verdict("incomplete", "", ""),
        headline=summary.headline_of(study, sections),
        splits=summary.summarise_splits(study),
        findings=findings,
        sections={section.id: section for section in sections},
        comparison=comparison,
        limits=limits_of(study, findings),
        gaps=gaps_of(study, sections, uncompared),
        settings=shareable_settings(settings),
        assumptions=summary.assumptions_of(study),
        inputs=run.inputs,
        metric_labels=summary.metric_labels(study),
        key_metrics=summary.key_metrics(study),
        plan=plan,
        is_sampled=bool(run.sampled_from),
    )
    return replace(undecided, verdict=verdict_of(undecided))


def now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {epoch!r}. Set it to whole seconds since 1970, or unset it.") from None
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def shareable_settings(settings: Settings) -> dict[str, Any]:
    options = {name: getattr(settings, name) for name in OPTIONS}
    return options | {name: options[name] and Path(options[name]).name for name in PATH_OPTIONS}
