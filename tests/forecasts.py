"""Synthetic series with a good forecast of each, split in time."""

import numpy as np
import pandas as pd

from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from reportgen.study import Study


def walk(periods=600, seed=0, drift=0.1, freq="D"):
    """A price whose steps are mostly foreseen."""
    rng = np.random.default_rng(seed)
    foreseen, surprise = drift + rng.normal(size=periods), 0.5 * rng.normal(size=periods)
    price = 200 + np.cumsum(foreseen + surprise)
    dates = pd.date_range("2021-01-04", periods=periods, freq=freq)
    return pd.DataFrame({"date": dates, "y_true": price, "y_pred": price - surprise})


def stores(count=6, periods=300, seed=0):
    """Growing demand of different sizes with a weekly season; the forecast is its true mean."""
    rng = np.random.default_rng(seed)
    day, store = np.divmod(np.arange(periods * count), count)
    mean = 30 * (1 + store) * (1 + 0.4 * np.sin(2 * np.pi * day / 7)) * (1 + day / periods)
    dates = pd.Timestamp("2021-01-04") + pd.to_timedelta(day, unit="D")
    names = [f"s{code}" for code in store]
    return pd.DataFrame({"date": dates, "shop": names, "y_true": rng.poisson(mean) * 1.0, "y_pred": mean + 0.01})


def in_time(frame, val=0.6, test=0.8):
    along = frame.date.rank(pct=True, method="dense")
    parts = {"train": frame[along <= val], "val": frame[(along > val) & (along <= test)], "test": frame[along > test]}
    return {name: part for name, part in parts.items() if len(part)}


def study_of(source, **options):
    return Study(load_run(source, Settings(**options)))
