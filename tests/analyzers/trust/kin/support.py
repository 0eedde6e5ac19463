"""Synthetic tables, a model that memorises them, and the section's result."""

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor

from reportgen.analyzers.trust.kin.section import analyze
from tests.analyzers.failures.support import study_of


def table(rows=600, width=8, seed=0, positives=0.5):
    """A noisy label that rests on the first column."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, width))).add_prefix("x")
    signal = frame.x0 + rng.normal(size=rows)
    return frame.assign(y_true=(signal > signal.quantile(1 - positives)).astype(int))


def fitted(frame, held=None):
    frame = frame.reset_index(drop=True)
    held = np.random.default_rng(9).random(len(frame)) < 0.3 if held is None else held
    features = frame.drop(columns="y_true").fillna(0)
    model = ExtraTreesRegressor(15, random_state=0).fit(features[~held], frame.y_true[~held])
    frame = frame.assign(**{"y_score" if frame.y_true.nunique() == 2 else "y_pred": model.predict(features)})
    return {"train": frame[~held], "val": frame[held]}


def result_of(run, **options):
    return analyze(study_of(run, True, **options))


def raised(run, **options):
    return [(finding.id, finding.severity) for finding in result_of(run, **options).findings]


def named(run, **options):
    return [id for id, _ in raised(run, **options)]


def jittered(frame, noise=0.03, seed=1):
    features = frame.filter(like="x")
    return frame.assign(**(features + np.random.default_rng(seed).normal(0, noise, features.shape)))


def interpolated(rows, count, seed=2):
    """Each between a row and one of its five nearest, as SMOTE does."""
    rng, values = np.random.default_rng(seed), rows.to_numpy(float)
    features = rows.filter(like="x").to_numpy()
    nearest = np.argsort(((features[:, None] - features) ** 2).sum(axis=2), axis=1)[:, 1:6]
    start = rng.integers(len(rows), size=count)
    step = values[nearest[start, rng.integers(5, size=count)]] - values[start]
    return pd.DataFrame(values[start] + rng.random((count, 1)) * step, columns=rows.columns).astype(rows.dtypes)
