import numpy as np
import pandas as pd
import pytest

from tests.comparing.choosing.helpers import by_name, compared, run


def seeds_of(document):
    return sorted([seed["name"] for seed in each["seeds"]] or [each["name"]] for each in document["candidates"])


def test_seeds_by_name_are_one_candidate_with_their_mean_and_spread():
    runs = {
        f"{name}_seed{seed}": run(noise, seed) for name, noise in (("mlp", 0.3), ("line", 3.0)) for seed in range(2)
    }
    document = compared(runs)
    mlp = by_name(document)["mlp"]
    values = [seed["value"] for seed in mlp["seeds"]]
    assert (mlp["value"], mlp["spread"]["sd"]) == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    assert document["recommended"] == "mlp" and not by_name(document)["line"]["tied"]


def test_seeds_by_settings_must_differ_in_nothing_else_that_shapes_the_model():
    settings = {
        "a": {"lr": 0.1, "seed": 1, "output_dir": "/tmp/a"},
        "b": {"lr": 0.1, "seed": 2, "output_dir": "/tmp/b"},
        "c": {"lr": 0.5, "seed": 3},
        "d": {"lr": 0.5, "seed": 3},
    }
    runs = {name: {"val": run(model=ord(name)), "params": params} for name, params in settings.items()}
    assert seeds_of(compared(runs)) == [["a", "b"], ["c"], ["d"]]


def test_a_seed_column_merges_each_models_rows():
    parts = [
        run(noise, seed).assign(model=name, seed=seed) for name, noise in (("a", 0.3), ("b", 2)) for seed in (7, 8)
    ]
    found = by_name(compared(pd.concat(parts, ignore_index=True)))
    assert {name: len(each["seeds"]) for name, each in found.items()} == {"a": 2, "b": 2}


def test_real_seeds_keep_their_own_figures(real_data):
    (candidate,) = compared(real_data / "runs_banking77_seeds", metric="accuracy")["candidates"]
    assert [seed["value"] for seed in candidate["seeds"]] == pytest.approx([0.8532, 0.8571, 0.8539, 0.8610], abs=1e-4)
