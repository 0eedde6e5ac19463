"""The baseline, read and evaluated, whether it came as a run or as a JSON report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reportgen.analyzers.analyzer import Analyzer
from reportgen.assembly.sections import analyze
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.loading import load_baseline
from reportgen.comparing.sealing import sealed_report, sealed_run
from reportgen.comparing.stored import StoredReport
from reportgen.core.errors import InputError, redacting
from reportgen.core.run import Run
from reportgen.study import Study
from reportgen.wording import quote

Baseline = Candidate | StoredReport


def baseline_of(study: Study, analyzers: Sequence[Analyzer], source: object = None) -> Baseline | None:
    """`source` is what this run was read from."""
    settings = study.settings
    if not settings.baseline:
        return None
    path = Path(settings.baseline)
    with redacting(settings.redact):
        try:
            earlier = load_baseline(path, study.run, source)
            if isinstance(earlier, StoredReport):
                baseline: Baseline = sealed_report(earlier, study.run) if settings.seal_test else earlier
            else:
                baseline = _evaluated(earlier, study, analyzers)
            if study.held_out and not baseline.held_out and not (settings.seal_test or baseline.checks.sealed):
                raise InputError("It has no scored validation or test split. Name a run with held-out predictions.")
        except InputError as error:
            # Both runs' files have the same names, so an error has to say whose it is.
            raise InputError(f"In the baseline {quote(path.name)}: {error}") from error
    return baseline


def _evaluated(earlier: Run, current: Study, analyzers: Sequence[Analyzer]) -> Candidate:
    run = sealed_run(earlier, current.run) if current.settings.seal_test else earlier
    try:
        study = Study(replace(run, settings=replace(run.settings, metric=current.settings.metric)), current.own_metrics)
    except InputError:  # it lacks this run's headline metric
        study = Study(run, current.own_metrics)
    sections = analyze(study, analyzers, lambda section: None) if study.held_out else []
    classes = current.given_classes if current.run.task else study.given_classes
    return Candidate.of(study, sections, classes)
