"""The result of analysing a run: all that any output format may read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from reportgen.core.blocks import Block, Estimate, Table
from reportgen.core.plan import Plan, Step

Severity = Literal["critical", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "note")
# What a finding does to the scores, in the order in which findings of one severity are listed:
# they leave rows out; they are too good; the model is not fit for use; it could be better; they are too uncertain.
Effect = Literal["voids", "inflates", "breaks", "harms", "blurs"]
EFFECTS: tuple[Effect, ...] = ("voids", "inflates", "breaks", "harms", "blurs")
# A section raised a finding; could have, and had the rows to; has too few rows or only a sign; or never judges.
Outcome = Literal["flagged", "passed", "unclear", "informs"]
Chapter = Literal["comparison", "quality", "trust", "failures", "training", "other"]
MIN_NAMED_ROWS = 10  # a slice or level with fewer rows is named only in private blocks and values


@dataclass(frozen=True)
class Finding:
    """Safe to share: it holds no value from a single row, and names no level of under MIN_NAMED_ROWS rows."""

    id: str
    severity: Severity
    title: str  # one sentence, with its number
    advice: str  # the next step
    columns: Sequence[str] = ()
    evidence: Mapping[str, Any] = field(default_factory=dict)
    explained_by: Sequence[str] = ()  # ids of findings that, when present, make this one their consequence
    effect: Effect = "harms"
    heading: str = ""  # a few words that become the verdict's title where this finding leads
    closure: object = field(default=None, repr=False, compare=False)  # of a leak: how to close it, for the study
    # Filled in when the report is assembled:
    section: str = ""
    consequences: Sequence[str] = ()
    accepted: bool = False
    in_baseline: bool = False  # the baseline run has it too, on the same columns and at least as severely

    @property
    def stands(self) -> bool:
        """Whether it is an alarm that the user has not accepted."""
        return self.severity != "note" and not self.accepted

    @property
    def precedes_plan(self) -> bool:
        """Whether it puts the scores in doubt, and every gain with them."""
        return self.stands and (self.severity == "critical" or self.effect in ("voids", "inflates"))


@dataclass(frozen=True)
class Section:
    """One analysis. Only private blocks and `private_values` may hold values from single rows."""

    id: str
    title: str
    verdict: str = ""
    next_step: str = ""
    how_to_read: str = ""
    blocks: Sequence[Block] = ()
    findings: Sequence[Finding] = ()
    values: Mapping[str, Any] = field(default_factory=dict)  # for the JSON report; may hold NumPy scalars and NaN
    private_values: Mapping[str, list[Any]] = field(default_factory=dict)  # join `values`; --redact empties them
    outcome: Outcome | None = None  # None unless it ran
    leak: str = ""  # the kind of leak that it looks for, if any
    status: Literal["ran", "skipped", "failed"] = "ran"
    reason: str | None = None  # skipped: what to supply; failed: what crashed
    applicable: bool = True  # False for a skipped section that no input would unlock
    steps: Sequence[Step] = ()  # for the plan
    tried: Sequence[str] = ()  # changes that were measured and are not worth a step, such as "recalibrating"
    chapter: Chapter = "other"
    featured: bool = False  # what a run is read for, so the page shows it open whatever it found

    @property
    def shareable_reason(self) -> str:
        """Without a crash's own message, which may quote a cell."""
        return (self.reason or "").partition(": ")[0] if self.status == "failed" else self.reason or ""


@dataclass(frozen=True)
class InputFile:
    name: str  # relative to the run
    sha256: str


@dataclass(frozen=True)
class SplitSummary:
    rows: int
    metrics: Mapping[str, Estimate] = field(default_factory=dict)
    trivial: Mapping[str, float | None] = field(default_factory=dict)  # the majority-class or mean predictor's
    unscored: int = 0  # rows without a usable label, prediction or weight
    sealed: bool = False
    total_rows: int | None = None  # in the input; more than `rows` where a run past the row limit was sampled


@dataclass(frozen=True)
class Expected:
    """The headline metric to expect on new data, once the leaks that were found are closed."""

    estimate: Estimate
    why: str  # a sentence on how it was measured


@dataclass(frozen=True)
class Naive:
    """A forecast's best naive rule, and its score on the same rows."""

    value: float
    name: str


@dataclass(frozen=True)
class Headline:
    metric: str
    split: str
    estimate: Estimate
    trivial: float | None
    trivial_name: str  # such as "always predicting the mean"
    expected: Expected | None = None
    naive: Naive | None = None

    @property
    def rival(self) -> tuple[float | None, str]:
        """The score to beat, and whose it is: a forecast's naive rule, else the trivial model."""
        return (self.naive.value, self.naive.name) if self.naive else (self.trivial, self.trivial_name)


@dataclass(frozen=True)
class Verdict:
    level: Literal["critical", "warning", "clear", "incomplete"]
    title: str  # whether the scores can be trusted, in a few words
    text: str  # a sentence or two for a manager


@dataclass(frozen=True)
class Change:
    """One metric against the baseline run; `difference` is this run minus the baseline."""

    value: float
    baseline: float
    difference: Estimate
    p_value: float | None
    method: str
    outcome: Literal["better", "worse", "unclear"]


@dataclass(frozen=True)
class Comparison:
    split: str
    paired: bool
    summary: str
    metrics: Mapping[str, Change]
    new_findings: Sequence[str] = ()
    gone_findings: Sequence[str] = ()


@dataclass(frozen=True)
class Limit:
    """A minimum or maximum that the user set on a metric."""

    name: str  # such as "test roc_auc >= 0.85"
    passed: bool
    message: str


@dataclass(frozen=True)
class Gap:
    """Something that had to be judged and could not be. It fails a gate, and leads the verdict without one."""

    title: str
    text: str


@dataclass(frozen=True, repr=False)
class Report:
    title: str
    description: str  # what the model is, in a line
    created: str  # ISO 8601, UTC
    task: str | None
    classes: Sequence[str]
    positive: str | None
    verdict: Verdict
    headline: Headline | None
    splits: Mapping[str, SplitSummary]
    findings: Sequence[Finding]  # most severe first
    sections: Mapping[str, Section]
    comparison: Comparison | None = None
    limits: Sequence[Limit] = ()
    gaps: Sequence[Gap] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # every option, without paths
    assumptions: Sequence[str] = ()  # each default used, and the columns and rows left out
    inputs: Sequence[InputFile] = ()
    metric_labels: Mapping[str, str] = field(default_factory=dict)
    key_metrics: Sequence[str] = ()  # the few that a comment or an email has room for, the headline first
    plan: Plan = field(default_factory=Plan)
    is_sampled: bool = False  # the description then says from how many rows
    leaderboard: Table | None = None  # of a comparison of runs: the first few, best first

    def metric_label(self, name: str) -> str:
        return self.metric_labels.get(name, name)

    def findings_around_plan(self, most: int | None = None) -> tuple[Sequence[Finding], Sequence[Finding]]:
        """Of the first `most` findings, those that are shown before the plan and those after it."""
        shown = self.findings[:most]
        if not (self.plan.steps or self.plan.note):
            return (), shown
        return [each for each in shown if each.precedes_plan], [each for each in shown if not each.precedes_plan]

    def next_for(self, finding: Finding) -> str:
        """Beside the plan, a finding points to its step and does not say it again."""
        place = self.plan.place_of(finding.id)
        return finding.advice if place is None else f"Step {place} of the plan."

    def trips_gate(self, finding: Finding) -> bool:
        fail_on = self.settings.get("fail_on")
        if fail_on is None or finding.accepted or (finding.in_baseline and self.settings.get("only_new")):
            return False
        return finding.severity in ("critical", fail_on)

    @property
    def has_gate(self) -> bool:
        return bool(self.limits or self.settings.get("fail_on"))

    @property
    def gate_failures(self) -> list[str]:
        """A sentence for each thing that trips the gate."""
        if not self.has_gate:
            return []
        failures = []
        if tripping := dict.fromkeys(finding.id for finding in self.findings if self.trips_gate(finding)):
            failures.append(f"--fail-on {self.settings['fail_on']} stops on {', '.join(tripping)}.")
        failures += [limit.message for limit in self.limits if not limit.passed]
        failures += [f"It cannot be evaluated: {gap.title.lower()}." for gap in self.gaps]
        return failures + [f"The check “{section.title}” crashed." for section in self.crashed]

    @property
    def passed(self) -> bool:
        """Whether CI lets this run through: exactly when the command exits with 0."""
        return not self.gate_failures and not self.crashed

    @property
    def gate_remark(self) -> str:
        """Why the gate passed a run that has alarms, where --only-new is the reason."""
        old = dict.fromkeys(finding.id for finding in self.findings if finding.stands and finding.in_baseline)
        excused = self.settings.get("only_new") and self.settings.get("fail_on") and old
        return f"--only-new lets through what the baseline has too: {', '.join(old)}." if excused else ""

    @property
    def crashed(self) -> list[Section]:
        return [section for section in self.sections.values() if section.status == "failed"]

    @property
    def lists_rows(self) -> bool:
        """Whether the page or the JSON report holds values from single rows."""
        return any(
            any(section.private_values.values()) or any(block.private for block in section.blocks)
            for section in self.sections.values()
        )

    def __repr__(self) -> str:
        return f"<Report {self.title!r}: {self.verdict.title}; {len(self.findings)} findings>"
