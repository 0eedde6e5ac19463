"""Labels and predictions as a user's function gets them."""

from __future__ import annotations

import numpy as np

from reportgen.core.run import Run


def in_users_terms(run: Run, values: np.ndarray) -> np.ndarray:
    """A copy in the user's own terms: whole numbers, booleans or names, or a 0/1 column per label."""
    if not run.classes or values.ndim == 2:
        return values.copy()
    if set(run.classes) <= {"True", "False"}:
        return (np.array(run.classes) == "True")[values]
    whole = all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in run.classes)
    return np.array([*map(int, run.classes)] if whole else run.classes)[values]
