"""Fits the probe model to a study's sampled features and scores it like the model."""

from __future__ import annotations

import numpy as np

from reportgen.stats.binning import ABSENT, is_numeric
from reportgen.study.study import Study

MOST_ROWS, FEWEST_ROWS, MOST_COLUMNS = 10_000, 30, 200


def design_matrices(study: Study, names: list[str], positions: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Per split, rows × columns: numbers as they are, and an indicator for each level and for missing numbers."""
    sample, first = study.sample, next(iter(positions))
    columns: dict[str, list[np.ndarray]] = {split: [] for split in positions}
    for name in names:
        codes = {split: sample.codes(split, [name])[0, rows] for split, rows in positions.items()}
        levels = np.flatnonzero(np.bincount(codes[first]) >= 5)
        numeric = is_numeric(sample.splits[first].columns[name])
        for split, rows in positions.items():
            if numeric:
                columns[split].append(sample.splits[split].columns[name].to_numpy()[rows])
            columns[split] += [codes[split] == level for level in levels if not numeric or level == ABSENT]
        if len(columns[first]) >= MOST_COLUMNS:
            break
    # The constant keeps a matrix whole where no level is common enough.
    return {split: np.array([np.zeros(len(positions[split])), *made], float).T for split, made in columns.items()}
