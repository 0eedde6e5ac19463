from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from reportgen.core.settings import Settings
from reportgen.inputs import load_run
from reportgen.study import Study


def study_of(source, declared=False, **options):
    return Study(replace(load_run(source, Settings(**options)), features_declared=declared))


def calibrated(rows, slope=2.0, seed=0):
    """A model that knows the true chance, which rests on `x` alone."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    chance = expit(slope * x)
    return pd.DataFrame({"x": x, "z": z, "y_true": (rng.random(rows) < chance) * 1, "y_score": chance})


def flipped(frame, rows):
    return frame.assign(y_true=frame.y_true.mask(rows, 1 - frame.y_true))
