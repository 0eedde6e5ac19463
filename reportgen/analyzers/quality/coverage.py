"""Labelled held-out rows that the model gave no usable answer for, which every metric leaves out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.core.blocks import Share, Table
from reportgen.core.record import Record, inline, optional
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.core.run import weights_of
from reportgen.stats.chance import covariance_z, ranks
from reportgen.stats.intervals import Clusters, critical_z
from reportgen.study import Study
from reportgen.tasks.classification import ACCURACY
from reportgen.tasks.multilabel import SUBSET_ACCURACY
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, number, percent, plural, quote, split_name

WARNING_SHARE = 0.01  # as much as the smallest change in a score that matters
CRITICAL_SHARE = 0.10  # the rows that are left no longer stand for the split


@dataclass(frozen=True)
class Gap(Record):
    rows: int  # with a label
    missing: int
    share: float
    accuracy: float | None = optional()  # of hard labels, on the answered rows
    accuracy_counted_wrong: float | None = optional()
    labels_differ: bool | None = optional()  # None where there are too few rows to compare


@dataclass(frozen=True)
class Values(Record):
    splits: Mapping[str, Gap] = inline()


@dataclass(frozen=True)
class Evidence(Record):
    split: str
    gap: Gap = inline()


def analyze(study: Study) -> Result:
    splits = [name for name in study.coverage if name != "train"]
    if not splits:
        raise NotApplicable("No unsealed held-out split has both labels and a prediction column.")
    contrasts = {split: _label_contrast(study, split) for split in splits}
    gaps = {split: _gap(study, split, contrasts[split]) for split in splits}
    split = max(gaps, key=lambda name: gaps[name].share)
    worst = gaps[split]
    if not worst.missing:
        return Result("Every labelled held-out row has a usable prediction.", values=Values(gaps), outcome="passed")
    table = Table(
        "Labelled rows without a usable prediction",
        ["Split", "Labelled rows", "Without a prediction", "Share"],
        [[capital(split_name(name)), gap.rows, gap.missing, Share(gap.share)] for name, gap in gaps.items()],
    )
    words = (
        f"{worst.missing:,} of {plural(worst.rows, f'labelled {split_name(split)} row')} ({percent(worst.share)}) "
        f"{'has' if worst.missing == 1 else 'have'} no usable prediction"
    )
    if worst.share < WARNING_SHARE:
        return Result(f"{words}, too few to move the scores much.", "", [table], values=Values(gaps), outcome="passed")
    finding = _finding(study, split, worst, words, contrasts[split])
    return Result(finding.title, finding.advice, [table], [finding], Values(gaps))


def _gap(study: Study, split: str, contrast: str | None) -> Gap:
    coverage, scored = study.coverage[split], study.scored.get(split)
    missing = len(coverage.unanswered)
    accuracy = counted_wrong = None
    if missing and scored and _are_hard_labels(study, split, scored):
        accuracy = scored.mean(scored.correct)
        lost = float(weights_of(study.run.splits[split], coverage.unanswered).sum())
        counted_wrong = accuracy * scored.total / (scored.total + lost)
    differ = None if contrast is None else bool(contrast)
    return Gap(len(coverage.usable) + missing, missing, coverage.unanswered_share, accuracy, counted_wrong, differ)


def _are_hard_labels(study: Study, split: str, scored: Scored) -> bool:
    return not scored.task.has_quantity and study.run.splits[split].prediction is not None


def _label_contrast(study: Study, name: str) -> str | None:
    """How the unanswered rows' labels differ from the others'; empty if they do not, None if too few rows can tell."""
    coverage, split = study.coverage[name], study.run.splits[name]
    if min(len(coverage.usable), len(coverage.unanswered)) < MIN_NAMED_ROWS:
        return None
    assert split.label is not None
    rows = np.r_[coverage.unanswered, coverage.usable]
    label, weight = split.label[rows], weights_of(split, rows)
    missing = np.arange(len(rows)) < len(coverage.unanswered)
    clusters = Clusters(None if split.group is None else split.group[rows], weight)
    if study.task.has_quantity:
        means = [number(float(np.average(label[part], weights=weight[part]))) for part in (missing, ~missing)]
        differ = abs(covariance_z(missing * 1.0, ranks(label), clusters)) > critical_z()
        return f"their mean label is {means[0]}, against {means[1]}" if differ else ""
    classes = study.run.classes
    theirs, others = (study.task.label_shares(label[part], weight[part], len(classes)) for part in (missing, ~missing))
    pooled = study.task.label_shares(label, weight, len(classes))
    code = int(np.argmax((theirs - others) / np.sqrt(pooled * (1 - pooled) + 1 / len(coverage.unanswered))))
    has_it = label[:, code] if label.ndim == 2 else label == code
    if abs(covariance_z(missing * 1.0, has_it * 1.0, clusters)) <= critical_z(len(classes)):
        return ""
    return f"{percent(theirs[code])} are {quote(classes[code])}, against {percent(others[code])}"


def _finding(study: Study, split: str, gap: Gap, words: str, contrast: str | None) -> Finding:
    sentences = [f"{words}, so {'nothing was scored there' if gap.share == 1 else 'the scores leave them out'}."]
    if gap.accuracy is not None:
        name = (SUBSET_ACCURACY if study.task.has_label_sets else ACCURACY).label
        sentences.append(
            f"With them counted wrong, {name} is {percent(gap.accuracy_counted_wrong)}, not {percent(gap.accuracy)}."
        )
    if contrast is not None:
        sentences.append(f"They differ from the rest: {contrast}." if contrast else "Their labels are like the rest's.")
    return Finding(
        "missing-predictions",
        "critical" if gap.share >= CRITICAL_SHARE else "warning",
        " ".join(sentences),
        "Find why they are empty, infinite or overflowing: a failed batch, a join that lost rows, or missing inputs. "
        "Fill them with the fallback that production would use, and score again.",
        evidence=Evidence(split, gap),
        effect="voids",
        heading="Predictions are missing",
    )


ANALYZER = Analyzer(
    "coverage",
    "Missing predictions",
    "A row with a label and an empty, infinite or overflowing prediction cannot be scored. Such rows are often the "
    "hard ones, so leaving them out flatters the model.",
    analyze,
    raises=["missing-predictions"],
)
