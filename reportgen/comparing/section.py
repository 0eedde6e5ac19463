"""The report's section on whether this model is better or worse than the baseline, and where."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.assembly.sections import analyze
from reportgen.comparing import words
from reportgen.comparing.baseline import Baseline
from reportgen.comparing.blocks import blocks_of
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.checks import marked
from reportgen.comparing.classes import ClassChange
from reportgen.comparing.moves import moved_counts, moved_most
from reportgen.comparing.pairing import Pair
from reportgen.comparing.review import Review, review
from reportgen.comparing.slices import WorseSlice
from reportgen.comparing.stored import SECTION
from reportgen.core.record import Record, inline
from reportgen.core.report import Change, Comparison, Finding, Section
from reportgen.study import Study
from reportgen.study.examples import place_of

FINDING = "worse-than-baseline"
HOW_TO_READ = (
    "Each difference is this run minus the baseline, with its 95% interval. Where the interval includes zero, "
    "the difference could be chance. Runs on the same rows are compared in pairs, which shows smaller changes."
)


@dataclass(frozen=True)
class ChangeFigures(Record):
    """A Change, with its difference's interval laid out flat."""

    change: Change

    def _entries(self) -> dict[str, object]:
        gap = self.change.difference
        return {**vars(self.change), "difference": gap.value, "low": gap.low, "high": gap.high}


@dataclass(frozen=True)
class Evidence(Record):
    metric: str
    split: str
    paired: bool
    unanswered: int
    figures: ChangeFigures = inline()


@dataclass(frozen=True)
class Values(Record):
    split: str
    paired: bool
    metric: str  # the headline of the comparison
    metrics: Mapping[str, ChangeFigures]
    regressions: Sequence[str]  # the metrics that raised the finding
    unanswered: int
    only_here: int | None  # rows without a counterpart; None where unpaired
    only_in_baseline: int | None
    worse_slices: Sequence[WorseSlice]
    unconfirmed_slices: Sequence[WorseSlice]
    lost_classes: Sequence[ClassChange]
    changes: Sequence[str]
    new_findings: Sequence[str]
    gone_findings: Sequence[str]
    moved: Mapping[str, int] = inline()


def with_baseline(
    study: Study, baseline: Baseline | None, sections: Sequence[Section], on_section: Callable[[Section], None]
) -> tuple[list[Section], Comparison | None]:
    """The sections, with the baseline's findings marked and the comparison among them, after the metrics."""

    def compare(study: Study) -> Result:
        if baseline is None:
            raise Skipped("Pass --baseline with an earlier run, or its JSON report, to see what changed.")
        return _result(review(Candidate.of(study, sections, study.given_classes), baseline))

    analyzer = Analyzer(
        SECTION, "Against the baseline", HOW_TO_READ, compare, raises=[FINDING], chapter="comparison", featured=True
    )
    (compared,) = analyze(study, [analyzer], on_section)
    first, *rest = marked(study, sections, baseline.checks) if baseline else sections
    return [first, compared, *rest], _comparison(compared)


def _comparison(section: Section) -> Comparison | None:
    values = section.values
    if not isinstance(values, Values):
        return None
    changes = {name: figures.change for name, figures in values.metrics.items()}
    return Comparison(values.split, values.paired, section.verdict, changes, values.new_findings, values.gone_findings)


def _result(review: Review) -> Result:
    findings, searched = [_finding(review)] if review.is_worse else [], review.searched
    listed = moved_most(searched) if searched else {}
    return Result(
        verdict=words.verdict(review),
        next_step=findings[0].advice if findings else words.next_step(review),
        blocks=list(blocks_of(review, listed)),
        findings=findings,
        values=_values(review),
        private_values=_listed_rows(review.study, searched, listed) if searched else {},
        outcome=review.outcome,
    )


def _listed_rows(study: Study, pair: Pair, listed: Mapping[str, np.ndarray]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    split = study.run.splits[study.search_split]
    for kind, places in listed.items():
        rows = pair.current.rows[places].tolist()
        values[f"{kind}_rows"] = [split.input_row(row) for row in rows]
        values[f"{kind}_places"] = [place_of(split, row) for row in rows]
    return values


def _finding(review: Review) -> Finding:
    on, judgement = review.contrast.on, review.judgement
    lead, paired = judgement.lead, on.pair is not None
    return Finding(
        FINDING,
        "warning",
        words.title(review),
        words.advice(review),
        columns=[found.column for found in review.slices if found.confirmed],
        evidence=Evidence(lead.metric.name, on.split, paired, judgement.failures.now, ChangeFigures(lead.change)),
        effect="breaks",
        heading=words.WORSE,
    )


def _values(review: Review) -> Values:
    pair, judgement = review.contrast.on.pair, review.judgement
    return Values(
        split=review.contrast.on.split,
        paired=pair is not None,
        metric=judgement.headline.metric.name,
        metrics={metric.name: ChangeFigures(change) for metric, change in review.contrast.changes.items()},
        regressions=[each.metric.name for each in judgement.regressions],
        unanswered=judgement.failures.now,
        only_here=pair.only_current if pair else None,
        only_in_baseline=pair.only_earlier if pair else None,
        worse_slices=[found for found in review.slices if found.confirmed],
        unconfirmed_slices=[found for found in review.slices if not found.confirmed],
        lost_classes=review.lost_classes,
        changes=review.differences,
        new_findings=review.new_findings,
        gone_findings=review.gone_findings,
        moved=moved_counts(pair) if pair else {},
    )
