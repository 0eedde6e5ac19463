"""The baseline as the comparison needs it, whether it came as a run or as a JSON report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reportgen.analyzers.analyzer import Analyzer
from reportgen.assembly.findings import rank_findings
from reportgen.assembly.sections import analyze
from reportgen.comparing.loading import Checks, StoredReport, blaming_baseline, load_baseline
from reportgen.core.blocks import Estimate
from reportgen.core.errors import InputError
from reportgen.core.report import Section
from reportgen.study import Study
from reportgen.tasks import metrics
from reportgen.tasks.scored import Scored


class EarlierRun:
    """Offers what a StoredReport does, and the rows as well."""

    def __init__(self, study: Study, current: Study, analyzers: Sequence[Analyzer]) -> None:
        if study.scored and current.settings.metric in study.metric_names(study.final_split):
            study.metric = current.metric
        self.run = study.run
        flipped = self.run.task == current.run.task == "binary" and self.run.classes[1] != current.run.classes[1]
        self.classes = study.given_classes[::-1] if flipped else study.given_classes
        self.scored = {name: _flipped(study.scored[name]) if flipped else study.scored[name] for name in study.held_out}
        self.positive_share = {name: rows.mean(rows.label == 1) for name, rows in self.scored.items()}
        self.checks = checks_of(study, analyze(study, analyzers, lambda section: None))


Baseline = EarlierRun | StoredReport


def baseline_of(study: Study, analyzers: Sequence[Analyzer]) -> Baseline | None:
    if not study.settings.baseline:
        return None
    earlier = load_baseline(study.run)
    with blaming_baseline(study.settings):
        baseline = earlier if isinstance(earlier, StoredReport) else EarlierRun(Study(earlier), study, analyzers)
        if study.held_out and not held_out(baseline) and not (study.settings.seal_test or baseline.checks.sealed):
            raise InputError("It has no scored validation or test split. Name a run with held-out predictions.")
    return baseline


def held_out(baseline: Baseline) -> list[str]:
    scored = baseline.scored if isinstance(baseline, EarlierRun) else baseline.metrics
    return [name for name in ("val", "test") if name in scored]


def estimates(baseline: Baseline, split: str) -> Mapping[str, Estimate]:
    if isinstance(baseline, StoredReport):
        return baseline.metrics[split]
    return {name: metrics.estimate(name, baseline.scored[split]) for name in metrics.available(baseline.scored[split])}


def checks_of(study: Study, sections: Sequence[Section]) -> Checks:
    return Checks(
        listed={finding.id: finding.section for finding in rank_findings(sections, ())},
        raised={finding.id for section in sections for finding in section.findings},
        unchecked={section.id for section in sections if section.status != "ran"},
        sealed=study.settings.seal_test and "test" in study.run.splits,
        scored_test="test" in study.scored,
    )


def only_in(one: Checks, other: Checks) -> list[str]:
    """The findings of one run that the other was checked for and does not have."""
    if one.scored_test and other.sealed:
        return []  # any of them may rest on test scores
    return [
        id
        for id, section in one.listed.items()
        if id not in other.raised and section not in other.unchecked and id != "worse-than-baseline"
    ]


def _flipped(rows: Scored) -> Scored:
    """The same binary predictions, with the other class as the positive one."""
    scores = None if rows.scores is None else 1 - rows.scores if rows.probabilities else -rows.scores
    return replace(rows, label=1 - rows.label, prediction=1 - rows.prediction, scores=scores)
