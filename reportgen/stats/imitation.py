"""A quick imitation of a model's outputs from its features.

It is ridge regression on the columns, then again with the bends and pairwise products that the residuals clearly
ask for. Closed forms keep it to milliseconds, less than importing a boosting library would take.
"""

from __future__ import annotations

import numpy as np

from reportgen.stats.ridge import fit_discriminant, fit_ridge

KNOTS = (-1.2, -0.6, 0.0, 0.6, 1.2)  # in standard deviations
ROUNDS, TERMS_PER_ROUND, CLEAR_Z = 3, 15, 3.8
SCREENED_CLASSES = 5


def imitate(train: np.ndarray, label: np.ndarray, weight: np.ndarray, classes: int, held: np.ndarray) -> np.ndarray:
    """For the rows of `held`: a value where `classes` is 0, a score for the second of two, or a score per class."""
    rows, weight = len(train), weight / weight.mean()
    base = _standardised(np.vstack([train, held]), rows)
    if classes > 2:
        commonest = np.argsort(-np.bincount(label, minlength=classes), kind="stable")[:SCREENED_CLASSES]
        targets = (label[:, None] == commonest).astype(float)
    else:
        targets = label[:, None].astype(float)

    design, fitted = base, _ridge(base, targets, weight)
    used: set[tuple[int, int]] = set()
    for _ in range(ROUNDS):
        terms = [term for term in _wanted_terms(base[:rows], targets - fitted[:rows]) if term not in used]
        if not (terms := terms[:TERMS_PER_ROUND]):
            break
        used.update(terms)
        design = np.hstack([design, _standardised(np.column_stack([_term(base, *term) for term in terms]), rows)])
        fitted = _ridge(design, targets, weight)
    if classes <= 2:
        return fitted[rows:, 0]
    slopes, intercepts = fit_discriminant(design[:rows], label, weight, classes)
    return design[rows:] @ slopes + intercepts


def _standardised(columns: np.ndarray, rows: int) -> np.ndarray:
    centred, scale = columns - columns[:rows].mean(axis=0), columns[:rows].std(axis=0)
    return np.clip(centred / np.where(scale > 0, scale, np.inf), -8, 8).astype(np.float32)


def _ridge(design: np.ndarray, targets: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Fitted values for every row of `design`, from its first rows, at the penalty of least cross-validated error."""
    return fit_ridge(design[: len(targets)], targets, weight).predict(design)


def _term(base: np.ndarray, column: int, other: int) -> np.ndarray:
    """A product with another column, or past the last column a bend at a knot."""
    if other < base.shape[1]:
        return base[:, column] * base[:, other]
    return np.abs(base[:, column] - KNOTS[other - base.shape[1]])


def _wanted_terms(base: np.ndarray, residuals: np.ndarray) -> list[tuple[int, int]]:
    """The terms that clearly correlate with the residuals, strongest first."""
    squares, z = base**2, np.zeros((base.shape[1], base.shape[1] + len(KNOTS)))
    for residual in (residuals / (np.abs(residuals).max(axis=0) + 1e-300)).astype(np.float32).T:
        products = (base * residual[:, None]).T @ base / np.sqrt((squares * residual[:, None] ** 2).T @ squares + 1e-9)
        bends = []
        for knot in KNOTS:
            bend = np.abs(base - np.float32(knot))
            bend -= bend.mean(axis=0)
            bends.append(residual @ bend / np.sqrt(residual**2 @ bend**2 + 1e-9))
        z = np.maximum(z, np.abs(np.column_stack([np.triu(products), *bends])))
    strongest = np.argsort(-z, axis=None, kind="stable")[: ROUNDS * TERMS_PER_ROUND]
    return [divmod(int(index), z.shape[1]) for index in strongest if z.flat[index] > CLEAR_Z]
