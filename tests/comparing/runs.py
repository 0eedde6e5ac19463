"""Runs built straight from arrays, for comparisons that need no files and no other analysis."""

import numpy as np
import pandas as pd

from reportgen.comparing.candidate import Candidate
from reportgen.comparing.review import review
from reportgen.core.run import Run, Split
from reportgen.core.settings import Settings
from reportgen.study import Study
from tests.sharing import document_of

WORSE = "worse-than-baseline"


def values_of(report):
    return document_of(report)["sections"]["comparison"]["values"]


def finding_of(report):
    return next((finding for finding in report.findings if finding.id == WORSE), None)


def is_worse(report):
    return finding_of(report) is not None


def run_of(label, options=None, **arrays):
    """The task follows from the labels."""
    if label.dtype.kind == "f":
        task, count = "regression", 0
    elif label.ndim == 2:
        task, count = "multilabel", label.shape[1]
    else:
        task, count = "binary" if label.max() == 1 else "multiclass", label.max() + 1
    if "ids" in arrays:
        arrays["ids"] = pd.Series(arrays["ids"])
    splits = {"val": Split("val", len(label), label, **arrays)}
    classes = tuple(f"c{code}" for code in range(count))
    return Run(Settings(**options or {}), task=task, classes=classes, splits=splits, probabilities=True)


def reviewed(now, before):
    return review(*(Candidate.of(Study(run), [], now.classes) for run in (now, before)))


def hard_review(label, now, before, **options):
    return reviewed(run_of(label, options, prediction=now), run_of(label, prediction=before))


def with_rates(recall, specificity, positives=2000, negatives=2000):
    """Labels, and predictions that have these rates."""
    found = np.arange(positives) < round(recall * positives)
    alarms = np.arange(negatives) >= round(specificity * negatives)
    return np.repeat([1, 0], [positives, negatives]), np.r_[found, alarms].astype(np.int8)
