"""Steps that the evidence supports and that no held-out row can put a figure on."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.plan import trial
from reportgen.core.plan import Step
from reportgen.core.report import Finding
from reportgen.study import Study

MANY_TWINS = 0.02  # of the held-out rows; mending fewer labels would not show in a score
# By finding, the quickest first. A log's best step and a search's best trial were picked by the very scores that would
# measure them, and mended labels would change the rows that do the measuring.
STEPS = {
    "trained-too-long": ("use-checkpoint", "Go back to the best checkpoint"),
    "stopped-early": ("train-longer", "Train for longer"),
    "search-edge": ("widen-search", "Widen the search"),
    "low-agreement": ("fix-labels", "Make the labels agree"),
    "suspect-labels": ("fix-labels", "Audit the contradicted labels"),
}


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    steps = []
    for id, (action, title) in STEPS.items():
        if (finding := trial.raised(findings, id)) and _is_supported(study, finding, findings):
            steps.append(Step(action, title, finding.advice, answers=[id]))
    return trial.listed(*steps)


def _is_supported(study: Study, finding: Finding, findings: Sequence[Finding]) -> bool:
    """A model that is misread, badly fitted or merely overconfident contradicts good labels too."""
    if finding.id != "suspect-labels":
        return True
    twins = finding.evidence.get("conflicting_rows")
    if twins and twins >= MANY_TWINS * len(study.searched()):
        return True
    is_explained = trial.raised(findings, *trial.MISREAD, "underfit", "overfit")
    return bool(finding.evidence.get("beyond_overconfidence")) and not is_explained


ANALYZER = Analyzer("plan_unmeasured", "The plan: steps without a figure", "", analyze, reads_findings=True)
