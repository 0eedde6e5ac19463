"""Small runs for the trust checks."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.runs import build


def cut(frame, seed=0):
    frame = frame.sample(frac=1, random_state=seed)
    return {"train": frame[: len(frame) * 7 // 10], "val": frame[len(frame) * 7 // 10 :]}


def unscored(frame, **options):
    """The alarms that the features and labels alone raise."""
    is_quantity = options.get("task") == "regression" or frame.y_true.dtype.kind == "f"
    answers = frame.y_true + 1e-3 * frame.y_true.std() if is_quantity else frame.y_true
    return build(cut(frame.assign(y_pred=answers)), **options)


def memorised(run, rows):
    val = run["val"]
    return run | {"val": val.assign(y_score=val.y_score.mask(rows, 0.05 + 0.9 * val.y_true))}


def binary(rows, signal=2.0, seed=0, offset=0.0):
    """Calibrated scores. `signal` may be an array, with a value for each row."""
    rng = np.random.default_rng(seed)
    score = expit(signal * rng.normal(size=rows) + offset)
    return pd.DataFrame({"y_true": (rng.random(rows) < score).astype(int), "y_score": score})


def regression(rows, noise=1.0, seed=0):
    """Every error is within a thousandth of `noise` in size."""
    rng = np.random.default_rng(seed)
    predicted = rng.normal(0, 3, rows)
    return pd.DataFrame(
        {"y_true": predicted + noise * rng.choice([-1, 1], rows) * rng.uniform(1, 1.001, rows), "y_pred": predicted}
    )


def multilabel(rows, seed=0, offsets=(-1, -1.5, -2), signal=2.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    scores = expit(signal * x + offsets)
    labels = (rng.random(scores.shape) < scores).astype(int)
    columns = {f"x{code}": x[:, code] for code in range(3)}
    for code, name in enumerate(["anger", "joy", "fear"]):
        columns |= {name: labels[:, code], f"prob_{name}": scores[:, code]}
    return pd.DataFrame(columns)
