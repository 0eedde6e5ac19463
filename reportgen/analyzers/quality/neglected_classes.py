"""Classes that the model seldom or never predicts, which a good-looking accuracy can hide."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.stats.intervals import wilson
from reportgen.study import Study
from reportgen.tasks.classification import ROC_AUC
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, number, percent, plural, quote, split_name

LOPSIDED = 0.65  # a majority this large makes accuracy look good on its own
LITTLE_GAIN = 0.1  # of the errors that always answering the majority makes
FAR_WORSE = -0.5  # of the same; such a model has given up accuracy on purpose, and it misleads nobody
GOOD_RANKING = 0.8  # with this ROC AUC only the threshold is at fault
MAYBE_GOOD_RANKING = 0.85  # an interval that reaches this leaves a good ranking open
ENOUGH_ROWS = 15  # a class with a recall of a third goes unpredicted on this many rows once in 400 runs
ENOUGH_GROUPS = 5  # fewer could be a few odd patients or users


@dataclass(frozen=True)
class MisleadingAccuracy(Record):
    accuracy: float
    majority_share: float
    minority_recall: Estimate
    roc_auc: float | None


@dataclass(frozen=True)
class NeverPredicted(Record):
    split: str
    classes: Sequence[str]
    rows: int


def neglected_classes(study: Study) -> list[Finding]:
    misleading = _misleading_accuracy(study)
    if misleading and (misleading.severity == "warning" or study.task.has_positive_class):
        return [misleading]
    return [finding for finding in (_never_predicted(study), misleading) if finding]


def _misleading_accuracy(study: Study) -> Finding | None:
    scored = study.searched()
    majority = int(scored.prevalence.argmax())
    share, accuracy = float(scored.prevalence[majority]), scored.mean(scored.correct)
    in_minority = scored.label != majority
    if share < LOPSIDED or not in_minority.any() or not FAR_WORSE <= (accuracy - share) / (1 - share) < LITTLE_GAIN:
        return None
    held = [study.scored[name] for name in study.held_out]
    errors = sum(float(rows.weight @ rows.loss) for rows in held)
    if errors < (1 - LITTLE_GAIN) * sum(rows.total * (1 - rows.prevalence[majority]) for rows in held):
        return None  # validation was merely unlucky
    minority = scored.take(in_minority)
    found = wilson(minority.mean(minority.correct), minority.clusters.count)
    never_tries = all((rows.prediction == majority).all() for rows in study.scored.values())
    assert found.high is not None
    if found.high >= 0.5 and not never_tries:
        return None
    ranks_well = any(_ranks_well(study.estimate(name, ROC_AUC)) for name in study.held_out or ["train"])
    if ranks_well and study.settings.goal and study.task.has_threshold:
        return None  # only the threshold would be at fault, and the user chose it
    missed = f"{quote(study.run.classes[1 - majority])} rows" if scored.classes == 2 else "the other classes' rows"
    auc = study.estimate(study.search_split, ROC_AUC).value
    return Finding(
        "misleading-accuracy",
        "note" if ranks_well else "warning",
        f"Accuracy of {percent(accuracy)} is about what always answering {quote(study.run.classes[majority])} gives"
        f" ({percent(share)}); the model finds {percent(found.value)} of {missed}.",
        f"The ranking is usable (ROC AUC {number(auc, 2)}), so move the threshold, with --operate-at or your costs."
        if ranks_well
        else "Judge it by recall and precision on the rare rows; reweight them in training or lower the threshold.",
        evidence=MisleadingAccuracy(accuracy, share, found, auc),
        explained_by=["permuted-classes", "reversed-scores"],
    )


def _ranks_well(auc: Estimate) -> bool:
    """Also true where so few rows are rare that a good ranking cannot be ruled out."""
    if auc.value is None or auc.high is None:
        return False
    return auc.value >= GOOD_RANKING or (auc.value > 0.5 and auc.high >= MAYBE_GOOD_RANKING)


def _never_predicted(study: Study) -> Finding | None:
    for split in reversed(study.held_out):
        rows = study.scored[split]
        codes = _unpredicted(rows)
        # Rare positives that never reach the threshold are what misleading-accuracy judges.
        if not codes or (study.task.has_positive_class and rows.prevalence[codes[0]] <= 1 - LOPSIDED):
            continue
        names, count = [study.run.classes[code] for code in codes], int(rows.class_rows[codes].sum())
        named = listing([quote(name) for name in names])
        return Finding(
            "class-never-predicted",
            "warning",
            f"The model never predicts {named} on {split_name(split)}, so it misses all {plural(count, 'row')} of "
            f"{'that class' if len(codes) == 1 else 'those classes'} ({percent(float(rows.prevalence[codes].sum()))}).",
            "Move the threshold, or check that the scores are on the scale that it assumes."
            if study.task.has_positive_class and rows.scores is not None
            else "Check that training had these classes under the same names; if so, weight them up or add rows.",
            evidence=NeverPredicted(split, names, count),
            explained_by=["permuted-classes", "reversed-scores", "prediction-mismatch", "no-better-than-trivial"],
        )
    return None


def _unpredicted(rows: Scored) -> list[int]:
    """The classes with enough independent rows to tell, commonest first."""
    suspects = np.flatnonzero(~rows.confusion.any(axis=0) & (rows.class_rows >= ENOUGH_ROWS)).tolist()
    codes = [code for code in suspects if len(np.unique(rows.clusters.codes[rows.label == code])) >= ENOUGH_GROUPS]
    return sorted(codes, key=lambda code: -rows.class_rows[code])
