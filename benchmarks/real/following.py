"""Does what a step of the plan says, from its `how` alone, and scores the result with scikit-learn."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from benchmarks.real.advised_runs import GROUP, answered, pipeline_of
from benchmarks.real.models import Rows

Frames = Mapping[str, pd.DataFrame]
NUMBER = r"-?\d[\d.]*(?:e[-+]?\d+)?"
ANSWERS = "^(y_score|y_pred|proba_.*)$"


def rows_of(frame: pd.DataFrame) -> Rows:
    return frame.drop(columns=["y_true", GROUP, *frame.filter(regex=ANSWERS)], errors="ignore"), frame["y_true"]


def gain_on_test(step: Mapping[str, Any], run: Frames, kind: str, task: str) -> float:
    """In the step's own metric; positive is better. `kind` is the run's model."""
    test, action, how = run["test"], step["action"], step["how"]
    numbers = [float(each.rstrip(".")) for each in re.findall(NUMBER, how)]
    changed, threshold = test.copy(), 0.5
    if action in ("stronger-model", "scale-features"):
        scope = dict(zip(("X_train", "y_train"), rows_of(run["train"]), strict=True))
        exec(how, scope)
        changed = answered(scope["model"], {"test": rows_of(test)}, task)["test"]
    elif action in ("recalibrate", "correct-prior"):
        columns = list(test.filter(regex=ANSWERS))
        scope = {"p": test[columns].to_numpy(), "classes": [name.removeprefix("proba_") for name in columns]}
        exec(how, scope)
        changed[columns] = scope["p"]
    elif action == "correct-offset":
        slope, offset = [1.0, *numbers][-2:]
        changed["y_pred"] = slope * test["y_pred"] + offset
    elif action == "clip-predictions":
        labels = pd.concat([run["train"], run["val"]])["y_true"]
        changed["y_pred"] = test["y_pred"].clip(labels.min(), labels.max())
    elif action == "move-threshold":
        threshold = numbers[0]
    elif action == "more-data":
        # The validation rows are all the new rows that there are: a third more, not twice as many.
        model = pipeline_of(kind, task).fit(*rows_of(pd.concat([run["train"], run["val"]])))
        changed = answered(model, {"test": rows_of(test)}, task)["test"]
    else:
        raise ValueError(f"The step {action} cannot be followed.")
    return error_in(step["metric"], test) - error_in(step["metric"], changed, threshold)


def error_in(metric: str, frame: pd.DataFrame, threshold: float = 0.5) -> float:
    label = frame["y_true"]
    if "y_pred" in frame:
        error = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error}[metric]
        return float(error(label, frame["y_pred"]))
    if "y_score" in frame:
        stated, classes = np.column_stack([1 - frame["y_score"], frame["y_score"]]), np.array([0, 1])
        predicted = (frame["y_score"] >= threshold).astype(int)
    else:
        columns = sorted(frame.filter(regex=ANSWERS))
        stated, classes = frame[columns].to_numpy(), np.array([name.removeprefix("proba_") for name in columns])
        predicted = classes[stated.argmax(axis=1)]
    if metric == "log_loss":
        return float(metrics.log_loss(label, stated, labels=classes))
    if metric == "roc_auc":
        return 1 - float(metrics.roc_auc_score(label, stated if len(classes) > 2 else stated[:, 1], multi_class="ovr"))
    score = {"cost": metrics.accuracy_score, "balanced_accuracy": metrics.balanced_accuracy_score}[metric]
    return 1 - float(score(label, predicted))
