"""Predicted classes that would score far better under other names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.stats.relabelling import better_names
from reportgen.study import Study
from reportgen.study.folds import random_parts
from reportgen.tasks.classification import ACCURACY, BALANCED_ACCURACY, ROC_AUC
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, percent, quote, split_name

MOST_ROWS = 100_000  # ample for a renaming that matters, even among a thousand classes


@dataclass(frozen=True)
class Renaming(Record):
    split: str
    mapping: Mapping[str, str]  # the class as predicted → the class that it stands for
    of_scores: bool  # the score columns are misnamed, whatever the prediction column says
    metric: str
    before: float
    after: float


def find_renaming(study: Study, split: str) -> Renaming | None:
    rows = study.scored[split]
    if rows.scores is None:
        return _renaming(study, split, rows, of_scores=False)
    if rows.scores.ndim == 1:
        is_reversed = ROC_AUC.point(rows) < 0.5  # then the scores are at fault, and have a finding of their own
        return None if is_reversed else _renaming(study, split, rows, of_scores=False)
    highest = replace(rows, prediction=rows.scores.argmax(axis=1))
    if found := _renaming(study, split, highest, of_scores=True):
        lowest = replace(rows, prediction=rows.scores.argmin(axis=1))
        is_reversed = ACCURACY.point(lowest) > max(found.after, ACCURACY.point(highest))
        return None if is_reversed else found
    return None if (highest.prediction == rows.prediction).all() else _renaming(study, split, rows, of_scores=False)


def _renaming(study: Study, split: str, rows: Scored, of_scores: bool) -> Renaming | None:
    tested = rows if len(rows) <= MOST_ROWS else rows.sample(MOST_ROWS)
    if (invalid := study.run.invalid_class) is not None:  # an answer that is no class is not a misnamed one
        tested = tested.take(tested.prediction != invalid)
        if not len(tested):
            return None
    names = better_names(tested.label, tested.prediction, rows.classes, tested.clusters, random_parts(tested))
    if names is None:
        return None
    renamed = replace(rows, prediction=names[rows.prediction])
    # A model that favours rare classes on purpose can lose accuracy by being put right.
    metric = ACCURACY if ACCURACY.point(renamed) > ACCURACY.point(rows) else BALANCED_ACCURACY
    predicted = rows.confusion.sum(axis=0)
    moved = [code for code in np.argsort(-predicted, kind="stable") if names[code] != code and predicted[code]]
    mapping = {study.run.classes[code]: study.run.classes[names[code]] for code in moved}
    return Renaming(split, mapping, of_scores, metric.name, metric.point(rows), metric.point(renamed))


def permuted_finding(found: Renaming) -> Finding:
    pairs = listing([f"{quote(said)} as {quote(meant)}" for said, meant in found.mapping.items()], 3)
    metric = ACCURACY if found.metric == ACCURACY.name else BALANCED_ACCURACY
    if found.of_scores:
        subject, advice = "The score columns", "Name the score columns in the model's own order, such as `classes_`."
    else:
        subject, advice = "The predicted classes", "Decode the predictions with the label map that training used."
    return Finding(
        "permuted-classes",
        "warning",
        f"{subject} look misnamed: reading {pairs} takes {split_name(found.split)} {metric.label} "
        f"from {percent(found.before)} to {percent(found.after)}.",
        f"{advice} Look for a map rebuilt from a set or in another sort order, and for codes that start at 1.",
        evidence=found,
        effect="breaks",
        heading="The classes look mixed up",
    )
