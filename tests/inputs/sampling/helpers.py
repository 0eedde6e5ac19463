import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import reportgen

LIMIT = 20_000  # so a sample has about 3,000 rows


def examples(rows, seed=0, first_id=0, positives=0.3, users=None):
    """Synthetic rows with ids, two features and informative scores."""
    rng = np.random.default_rng(seed)
    label = (rng.random(rows) < positives).astype(int)
    frame = pd.DataFrame({"id": first_id + np.arange(rows), "a": rng.normal(size=rows), "b": rng.normal(size=rows)})
    if users is not None:
        frame["user_id"] = rng.choice(users, rows)
    return frame.assign(y_true=label, y_score=1 / (1 + np.exp(1 - 1.5 * label - rng.normal(size=rows))))


def quantities(rows, seed=0, first_id=0):
    """A regression on the same features, with an RMSE of 1."""
    frame = examples(rows, seed, first_id).drop(columns="y_score")
    truth = 3 * frame.a + 2 * frame.b
    return frame.assign(y_true=truth + np.random.default_rng([seed, 1]).normal(size=rows), y_pred=truth)


def with_wild(frame, rows, prediction):
    return frame.assign(y_pred=frame.y_pred.mask(frame.index.isin(rows), prediction))


def forecast(series, periods):
    rng = np.random.default_rng(0)
    actual = 50 + rng.normal(size=(series, periods)).cumsum(axis=1).ravel()
    times = np.tile(pd.date_range("2020-01-01", periods=periods, freq="h"), series)
    frame = pd.DataFrame({"store": np.repeat(np.arange(series), periods), "date": times, "y_true": actual})
    frame["y_pred"] = actual + rng.normal(size=len(frame)) / 2
    return frame.assign(split=np.where(np.tile(np.arange(periods), series) < 0.9 * periods, "train", "val"))


def saved(folder, **tables):
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False, row_group_size=7000)
    return folder


def report_on(source, **options):
    with TemporaryDirectory() as folder:
        reportgen.build(source, **options).save(path := Path(folder, "report.json"))
        return json.loads(path.read_text())


def ids_of(split):
    return split.ids.astype(int).to_numpy()
