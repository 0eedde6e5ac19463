"""Stands for your training script: `python train.py RUN` writes a run's predictions. The data is synthetic."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression


def deliveries(rows=12_000):
    """Long or heavy deliveries run late. The US depot records its distances in miles."""
    random = np.random.default_rng(0)
    depot = random.choice(["de", "fr", "jp", "us"], rows)
    kilometres, kilograms = random.normal(300, 60, rows), random.gamma(4, 2, rows)
    late = (kilometres - 320) / 25 + (kilograms - 8) / 5 + random.logistic(size=rows) > 0
    distance = np.where(depot == "us", kilometres / 1.609, kilometres)
    return pd.DataFrame({"depot": depot, "distance": distance, "kilograms": kilograms, "y_true": late.astype(int)})


def features(frame):
    distance = frame["distance"]
    distance = distance.where(frame["depot"] != "us", distance * 1.609)
    return np.column_stack([distance / 100, frame["kilograms"] / 10])


run = Path(sys.argv[1])
run.mkdir(parents=True, exist_ok=True)
data = deliveries()
train, val = data[:8_000], data[8_000:]
model = LogisticRegression().fit(features(train), train["y_true"])
for name, split in {"train": train, "val": val}.items():
    scores = model.predict_proba(features(split))[:, 1]
    split.assign(y_score=scores).to_csv(run / f"{name}.csv", index_label="id")
