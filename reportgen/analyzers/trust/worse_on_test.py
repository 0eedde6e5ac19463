"""Whether the test split bears out the validation score and, if not, the likely reason."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result, Skipped
from reportgen.analyzers.trust import drift, duplicates, groups, label_shift, time_order
from reportgen.analyzers.trust.drops import (
    SIGN_Z,
    Drop,
    despite_trends,
    drop_between,
    holds_at_equal_mix,
    watched_metrics,
)
from reportgen.core.blocks import Bar, BarChart, Estimate
from reportgen.core.record import Record, optional
from reportgen.core.report import Finding
from reportgen.stats.intervals import critical_z, p_of
from reportgen.study import Study
from reportgen.wording import alike, capital, quote, split_name

PROOF_Z = critical_z()  # only a fall counts, which pays for looking at a second metric
MISLABELLED_OUTPUTS = ("reversed-scores", "permuted-classes")  # either says more exactly what went wrong
EXPLAINED = 0.75  # the share of the drop that a cause must account for to stand in its place


@dataclass(frozen=True)
class Gap(Record):
    metric: str
    val: Estimate
    test: Estimate
    p_value: float
    likely_cause: str | None = optional()  # a finding's id


@dataclass(frozen=True)
class Cause:
    finding: Finding
    words: str
    explains: bool = False  # measured to account for most of the drop


def analyze(study: Study) -> Result:
    if study.is_sealed("test"):
        raise NotApplicable("The test split is sealed.")
    if study.held_out != ["val", "test"]:
        raise Skipped("Supply both a validation and a test split with labels and predictions.")
    val, test = study.scored["val"], study.scored["test"]
    drops = [
        despite_trends(study, drop, val, test)
        for metric in watched_metrics(study)
        if (drop := drop_between(study, metric, study.estimate("val", metric), study.estimate("test", metric)))
    ]
    if not drops:
        return Result("The scores cannot be compared, as one split holds a single class.", outcome="unclear")
    signs = [
        drop
        for drop in drops
        if drop.exceeds(SIGN_Z) and holds_at_equal_mix(study, drop.metric, val, test, min(drop.z, PROOF_Z))
    ]
    if proven := next((drop for drop in signs if drop.exceeds(PROOF_Z)), None):
        finding = _finding(study, proven, drops[0])
        return Result(finding.title, finding.advice, [_chart(proven)], [finding], finding.evidence)
    drop = (signs or drops)[0]
    values = _gap(drop)
    if signs:
        verdict = f"Test may be worse than validation, though chance could give the gap: {_scores(drop)}."
        return Result(verdict, "Quote the test score.", values=values, outcome="unclear")
    if drop.exceeds(SIGN_Z):
        cause = "the labels' higher level" if study.task.has_quantity else "the mix of labels"
        verdict = f"{capital(_scores(drop))}, but {cause} accounts for the gap."
        return Result(verdict, values=values, outcome="unclear")
    if not drop.rules_out_collapse:
        verdict = f"{capital(_scores(drop))}, on too few rows to rule out a large drop."
        return Result(verdict, values=values, outcome="unclear")
    return Result(f"Test is not clearly worse than validation: {_scores(drop)}.", values=values, outcome="passed")


def _gap(drop: Drop, cause: Cause | None = None) -> Gap:
    return Gap(drop.metric.name, drop.before, drop.after, p_of(drop.z), cause.finding.id if cause else None)


def _scores(drop: Drop) -> str:
    on_val, on_test = alike(drop.before, drop.after)
    return f"{drop.metric.label} is {on_val} on validation and {on_test} on test"


def _finding(study: Study, drop: Drop, fair: Drop) -> Finding:
    causes = sorted(_causes(study, drop), key=lambda cause: not cause.explains)
    cause, title = next(iter(causes), None), f"The model does worse on test: {_scores(drop)}"
    look = "Check that test rows were prepared and scored as validation rows were, and that tuning did not overfit."
    if study.task.has_positive_class and drop is not fair and not fair.exceeds(SIGN_Z):
        title += f", though {fair.metric.label} holds"
        look = "The scores still rank the rows but have moved against the threshold: check how they were scaled."
    if cause:
        look = f"The likely cause is {cause.words}."
    roots = [each.finding.id for each in causes if each.explains and not _is_accepted(study, each.finding)]
    roots += [id for id in MISLABELLED_OUTPUTS if id not in study.settings.ignore]
    return Finding(
        "worse-on-test",
        "warning",
        f"{title}.",
        f"Expect the test score on new data. {look}",
        evidence=_gap(drop, cause),
        explained_by=roots,
        effect="breaks",
        heading="Worse on test than on validation",
    )


def _is_accepted(study: Study, finding: Finding) -> bool:
    by_column = bool(finding.columns) and all(study.accepts(finding.id, column) for column in finding.columns)
    return by_column or finding.id in study.settings.ignore


def _causes(study: Study, drop: Drop) -> Iterator[Cause]:
    """The other checks run again here, which costs nothing unless test is worse."""
    for analyzer in (groups.ANALYZER, duplicates.ANALYZER, time_order.ANALYZER, drift.ANALYZER, label_shift.ANALYZER):
        try:
            findings = analyzer.analyze(study).findings
        except Skipped:
            continue
        for finding in findings:
            if cause := _as_cause(study, finding, drop, analyzer.leak):
                yield cause


def _as_cause(study: Study, finding: Finding, drop: Drop, leak: str) -> Cause | None:
    evidence = finding.evidence

    def accounts_for(worse: float, better: float) -> bool:
        return drop.metric.sign * (better - worse) >= EXPLAINED * drop.size

    if finding.id == "worsens-over-time":
        if evidence["within_splits"] and _test_is_later(study):
            return Cause(finding, f"the decline along {quote(finding.columns[0])}", explains=True)
    elif finding.effect == "inflates" and evidence["split"] == "val":
        unseen, words = evidence["unseen"], f"a leak into validation ({leak})"
        if unseen is None or evidence["metric"] != drop.metric.name:
            return Cause(finding, words)
        if drop.before.value is not None and accounts_for(unseen.value, drop.before.value):
            return Cause(finding, words, explains=True)
    elif finding.id == "feature-drift" and evidence["split"] == "test":
        measured = evidence.get("metric") == drop.metric.name
        explains = measured and accounts_for(evidence["score"], evidence["score_at_training_mix"])
        return Cause(finding, f"the change in {quote(finding.columns[0])}", explains)
    elif finding.id == "label-shift" and evidence["split"] == "test":
        test = study.scored["test"]
        if study.task.has_quantity:
            unbiased = replace(test, prediction=test.prediction + test.mean(test.label - test.prediction))
            explains = accounts_for(drop.metric.point(test), drop.metric.point(unbiased))
            return Cause(finding, "the shift in the labels", explains)
        return Cause(finding, "whatever also shifted the labels")
    return None


def _test_is_later(study: Study) -> bool:
    val, test = (study.run.splits[name].time for name in ("val", "test"))
    if val is None or test is None or np.isnan(val).all() or np.isnan(test).all():
        return False
    return bool(np.nanmedian(test) > np.nanquantile(val, 0.9))


def _chart(drop: Drop) -> BarChart:
    sides = {"val": drop.before, "test": drop.after}
    bars = [
        Bar(capital(split_name(name)), score.value, score.low, score.high, name)
        for name, score in sides.items()
        if score.value is not None
    ]
    return BarChart("The model does worse on test", capital(drop.metric.label), bars, "dots")


ANALYZER = Analyzer(
    "test_gap",
    "Test against validation",
    "The test split is the check on everything chosen with the validation split. A gap counts only if it remains "
    "when both are given the same mix of classes.",
    analyze,
    raises=["worse-on-test"],
    needs=[needs.predictions],
)
