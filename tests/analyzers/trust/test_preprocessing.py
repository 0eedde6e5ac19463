"""Scalers and imputers fitted on held-out rows."""

import numpy as np
import pandas as pd

from tests.runs import alarms, build, frames


def test_scaling_and_imputing_on_training_rows_is_no_leak():
    run, names = frames(), ["x0", "x1", "x2", "x3"]
    run = {name: f.assign(x3=f.x3.mask(f.index % 10 == 0)) for name, f in run.items()}
    mean, deviation = run["train"][names].mean(), run["train"][names].std()
    imputed = {name: f.fillna(mean) for name, f in run.items()}
    scaled = {name: f.assign(**(f[names] - mean) / deviation) for name, f in imputed.items()}
    separately = {name: f.assign(**(f[names] - f[names].mean()) / f[names].std()) for name, f in run.items()}
    assert alarms(build(imputed)) == alarms(build(scaled)) == set()
    assert "preprocessing-leak" not in alarms(build(separately))


def test_a_step_of_a_rescaled_grid_that_happens_to_be_the_mean_is_no_filler():
    steps = np.repeat(np.arange(-10, 11), 20)
    parts = {"train": np.r_[steps, [9] * 30, [0] * 5], "val": np.r_[steps[::2], [-9] * 30]}
    run = {
        name: pd.DataFrame({"x": 0.123456 + values / 7.3, "y_true": np.arange(len(values)) % 2, "y_pred": 0})
        for name, values in parts.items()
    }
    assert "preprocessing-leak" not in alarms(build(run))


def test_pooled_scaling_is_found_in_rounded_files():
    run = {name: f.round({f"x{n}": 3 for n in range(10)}) for name, f in frames(fault="scaler-leak").items()}
    assert alarms(build(run)) == {"preprocessing-leak"}
