"""Scores that rank rows backwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.record import Record, optional
from reportgen.core.report import Finding
from reportgen.stats.chance import covariance_z, ranks
from reportgen.stats.intervals import critical_z
from reportgen.stats.pieces import columns_of
from reportgen.stats.sweep import Sweep, rank
from reportgen.study import Study
from reportgen.tasks.classification import ROC_AUC
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, quote, split_name, value_of

REVERSED = 0.4  # a ROC AUC that would be a useful 0.6 the other way round


@dataclass(frozen=True)
class Evidence(Record):
    split: str
    roc_auc: Estimate  # the lowest, where there is a score for each class
    classes: Sequence[str] | None = optional()


def reversed_scores(study: Study) -> list[Finding]:
    splits = study.held_out or ["train"]
    backwards = {split: found for split in splits if (found := _backwards(study.scored[split]))}
    if not backwards:
        return []
    split = list(backwards)[-1]
    aucs = backwards[split]
    if study.task.has_positive_class:
        evidence, subject = Evidence(split, study.estimate(split, ROC_AUC)), "The scores"
        advice = which_class(study)
    else:
        names = [study.run.classes[code] for code in sorted(aucs, key=aucs.__getitem__)]
        evidence = Evidence(split, Estimate(min(aucs.values())), names)
        subject = f"The scores of {listing([quote(name) for name in names], 3)}"
        advice = "Check that each score column is named for its own class, and that higher means more likely."
    if sound := [name for name in splits if name not in backwards and _ranks_forwards(study, name)]:
        advice = f"They rank the right way on {split_name(sound[0])}: compare how the two splits' files were written."
    figure = f"{'as low as ' if len(aucs) > 1 else ''}{value_of(evidence.roc_auc)}"
    return [
        Finding(
            "reversed-scores",
            "warning",
            f"{subject} rank {split_name(split)} rows backwards: ROC AUC is {figure}, where guessing gives 0.5.",
            advice,
            evidence=evidence,
            explained_by=[] if study.task.has_positive_class else ["permuted-classes"],
            effect="breaks",
            heading="The scores are backwards",
        )
    ]


def which_class(study: Study) -> str:
    negative, positive = map(quote, study.run.classes)
    return f"The scores are taken to be for {positive}. If they are for {negative}, name it with --positive."


def _ranks_forwards(study: Study, split: str) -> bool:
    auc = study.estimate(split, ROC_AUC) if study.task.has_classes else Estimate(None)
    return auc.low is not None and auc.low > 1 - REVERSED


def _backwards(rows: Scored) -> dict[int, float]:
    """The ROC AUC of each score column that is clearly the wrong way round."""
    if rows.scores is None:
        return {}
    columns, found = rows.scores.reshape(len(rows), -1), {}
    for code, scores in enumerate(columns_of(columns)):
        if rows.task.has_label_sets:
            positive = rows.label[:, code] == 1
        else:
            positive = rows.label == (1 if rows.task.has_positive_class else code)
        if positive.all() or not positive.any() or _is_plainly_forwards(scores, positive):
            continue
        auc = Sweep(rank(scores), positive, rows.weight).auc()
        if auc <= REVERSED and -covariance_z(positive * 1.0, ranks(scores), rows.clusters) > critical_z(len(columns.T)):
            found[code] = auc
    return found


def _is_plainly_forwards(scores: np.ndarray, positive: np.ndarray) -> bool:
    """Spares a sort. If four positives in five beat a score that four negatives in five do not, ROC AUC is over 0.6."""
    theirs = scores[positive]
    fifth = np.partition(theirs, len(theirs) // 5)[len(theirs) // 5]
    return bool(np.count_nonzero((scores < fifth) & ~positive) >= 0.8 * (len(scores) - len(theirs)))
