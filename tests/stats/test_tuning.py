import numpy as np
import pytest

from reportgen.stats.tuning import AdditiveFit, parameter_of


def refitted(bases, target):
    design = np.column_stack([np.ones(len(target)), *bases])
    weights, _, rank, _ = np.linalg.lstsq(design, target, rcond=None)
    return ((target - design @ weights) ** 2).sum(), rank


def test_one_decomposition_agrees_with_refitting_without_each_parameter():
    random = np.random.default_rng(0)
    level, target = random.integers(0, 4, 60), random.normal(size=60)
    columns = {"level": level, "implied": level // 2, "free": random.integers(0, 3, 60), "rate": random.random(60)}
    bases = {name: parameter_of(values.tolist()).basis for name, values in columns.items()}
    fit, (misfit, rank) = AdditiveFit(bases, target), refitted(bases.values(), target)
    assert (fit.misfit, fit.df) == pytest.approx((misfit, 60 - rank))
    for name in bases:
        without, lower_rank = refitted([basis for other, basis in bases.items() if other != name], target)
        assert fit.lost_without(name) == pytest.approx((without - misfit, rank - lower_rank), abs=1e-9)
