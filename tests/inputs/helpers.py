import numpy as np
import pandas as pd
import pytest

from reportgen.core.errors import InputError
from reportgen.core.settings_file import load_settings
from reportgen.inputs import load_run


def load(source, **options):
    return load_run(source, load_settings(source, options))


def load_columns(columns, **options):
    return load(pd.DataFrame(columns), **options)


def refusal(source, **options):
    with pytest.raises(InputError) as raised:
        load(source, **options)
    return str(raised.value)


def write(folder, name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def named(run, codes):
    return [run.classes[code] if code >= 0 else None for code in codes]


def binary(rows=60, seed=0):
    """Synthetic 0/1 labels, and informative probabilities of class 1."""
    rng = np.random.default_rng(seed)
    label = (rng.random(rows) < 0.35).astype(int)
    return label, (0.3 * label + 0.7 * rng.random(rows)).round(4)


def multiclass(rows=60, classes=3, seed=0):
    """Synthetic class numbers, and informative probabilities."""
    rng = np.random.default_rng(seed)
    label = rng.integers(classes, size=rows)
    odds = np.exp(rng.normal(size=(rows, classes)) + 1.5 * np.eye(classes)[label])
    return label, odds / odds.sum(axis=1, keepdims=True)
