"""Synthetic predictions, and the chapter's sections without the rest of the report."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from reportgen.analyzers.quality.chapter import ANALYZERS
from reportgen.assembly.sections import section_of
from reportgen.core.run import Run, Split
from reportgen.core.settings import Settings
from reportgen.study import Study


def binary(rows=1000, seed=0, slope=2.0, offset=0.0):
    """Labels drawn from the scores, which are therefore calibrated."""
    rng = np.random.default_rng(seed)
    scores = expit(slope * rng.normal(size=rows) + offset)
    return {"label": (rng.random(rows) < scores).astype(int), "scores": scores}


def multiclass(rows=1000, classes=4, seed=0, sharpness=3.0):
    rng = np.random.default_rng(seed)
    logits = sharpness * rng.normal(size=(rows, classes))
    return {"label": (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), "scores": softmax(logits, axis=1)}


def multilabel(rows=600, labels=4, seed=0):
    rng = np.random.default_rng(seed)
    scores = expit(3 * rng.normal(size=(rows, labels)) - 2)
    return {"label": (rng.random(scores.shape) < scores).astype(np.int8), "scores": scores}


def regression(rows=300, seed=0, noise=0.3):
    rng = np.random.default_rng(seed)
    prediction = 10 + rng.normal(size=rows)
    return {"label": prediction + noise * rng.normal(size=rows), "prediction": prediction}


def from_counts(counts):
    """Hard labels with this confusion matrix."""
    cells = np.repeat(np.arange(np.size(counts)), np.ravel(counts))
    return {"label": cells // len(counts), "prediction": cells % len(counts)}


def study_of(val=None, *, train=None, test=None, **options):
    given = {name: each for name, each in {"train": train, "val": val, "test": test}.items() if each}
    first = next(iter(given.values()))
    label = first["label"]
    if label.dtype.kind == "f":
        task, classes = "regression", 0
    elif label.ndim == 2:
        task, classes = "multilabel", label.shape[1]
    else:
        classes = max(label.max(), first.get("prediction", label).max(), 1) + 1
        task = "binary" if classes == 2 else "multiclass"
    scores = first.get("scores", np.array([2]))
    run = Run(
        Settings(**options),
        task=task,
        classes=tuple(f"c{code}" for code in range(classes)),
        splits={name: Split(name, len(each["label"]), **each) for name, each in given.items()},
        probabilities=not ((scores < 0) | (scores > 1)).any(),
        folds=tuple(map(str, pd.unique(first.get("fold", np.zeros(0))))),
    )
    return Study(run)


def section(id, val=None, **given):
    found = section_of(next(each for each in ANALYZERS if each.id == id), study_of(val, **given))
    assert found.status != "failed", found.reason
    return found


def raised(id, finding, val=None, **given):
    return next((each for each in section(id, val, **given).findings if each.id == finding), None)
