"""Small synthetic runs with embeddings, texts and images."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from reportgen.pipeline import report_of

CLASSES = np.array(["ant", "bee", "cow"])
WIDTH = 32


def clustered(rows, seed, spread=0.2):
    """Each class lies around its own axis; returns the codes and the embeddings."""
    rng = np.random.default_rng(seed)
    codes = np.arange(rows) % len(CLASSES)
    return codes, (2 * np.eye(WIDTH)[codes] + spread * rng.normal(size=(rows, WIDTH))).astype(np.float32)


def answered(codes, embeddings):
    """By a model that reads the classes' axes."""
    stated = softmax(3.0 * embeddings[:, : len(CLASSES)].astype(float), axis=1)
    return pd.DataFrame({"label": CLASSES[codes], **{f"prob_{name}": stated[:, i] for i, name in enumerate(CLASSES)}})


def run_with(frames, fields, **options):
    """`fields` holds, per split, what to put in it besides the frame."""
    run = load_run(frames, Settings(**options))
    return replace(run, splits={name: replace(split, **fields.get(name, {})) for name, split in run.splits.items()})


def embedded_run(train, val, **options):
    """Each split is (codes, embeddings)."""
    parts = {"train": train, "val": val}
    frames = {name: answered(*part) for name, part in parts.items()}
    return run_with(frames, {name: {"embeddings": part[1]} for name, part in parts.items()}, **options)


def report_on(run):
    report = report_of(run, None, (), (), lambda section: None)
    assert not report.crashed, report.crashed
    return report


def reviews(rows, seed=0):
    """Random words, and a calibrated model that is right nine times in ten."""
    rng = np.random.default_rng(seed)
    vocabulary = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefghilmnorstu"), (300, 6))]
    score = rng.choice([0.05, 0.15, 0.85, 0.95], rows)
    texts = [" ".join(rng.choice(vocabulary, 8)) for _ in range(rows)]
    return pd.DataFrame({"text": texts, "y_true": (rng.random(rows) < score) * 1, "y_score": score})
