"""Synthetic runs and readers for the tests of baselines, output formats and privacy."""

import json
import subprocess
import sys
from email import message_from_bytes
from email.policy import default
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from reportgen.outputs.json import render

ROOT = Path(__file__).resolve().parents[1]
SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text(encoding="utf-8"))
TASKS = ("binary", "multiclass", "regression")
SUFFIXES = (".html", ".md", ".json", ".xml", ".eml")


def predictions(task="binary", rows=1500, noise=0.5, data=0, model=0):
    """The seed `data` fixes the rows and their labels, and `model` the mistakes. `noise` may differ by row."""
    random = np.random.default_rng(data)
    x = random.normal(size=(rows, 3))
    frame = pd.DataFrame(x, columns=["a", "b", "c"]).assign(
        id=[f"r{data}-{row}" for row in range(rows)], region=random.choice(["east", "north", "south", "west"], rows)
    )
    noise = noise(frame) if callable(noise) else noise
    seen = 2 * x + np.reshape(noise, (-1, 1)) * np.random.default_rng([data, model, 1]).normal(size=x.shape)
    if task == "regression":
        return frame.assign(y_true=2 * x[:, 0] + random.normal(size=rows), y_pred=seen[:, 0])
    if task == "binary":
        return frame.assign(y_true=(random.random(rows) < expit(2 * x[:, 0])).astype(int), y_score=expit(seen[:, 0]))
    names = np.array(["cat", "dog", "fox"])
    scores = dict(zip([f"proba_{name}" for name in names], softmax(seen, axis=1).T, strict=True))
    return frame.assign(y_true=names[(2 * x + random.gumbel(size=x.shape)).argmax(axis=1)], **scores)


def write_run(folder, toml="", **splits):
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in splits.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    if toml:
        (folder / "reportgen.toml").write_text(toml, encoding="utf-8")
    return folder


def document_of(report):
    """The JSON report, which must be strict and follow the schema."""
    document = json.loads(render(report), parse_constant=lambda constant: 1 / 0)
    jsonschema.Draft202012Validator(SCHEMA).validate(document)
    assert not report.crashed, report.crashed
    return document


def email_of(path):
    return message_from_bytes(path.read_bytes(), policy=default)


def command(*arguments, **options):
    words = [sys.executable, "-m", "reportgen", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace", **options)
