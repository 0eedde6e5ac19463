"""Fits the probe model to a study's sampled features and scores it like the model."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from reportgen.stats.binning import ABSENT, is_numeric
from reportgen.stats.probe import fit_probe
from reportgen.study.column_roles import column_roles
from reportgen.study.study import Study
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored

MOST_ROWS, FEWEST_ROWS, MOST_COLUMNS = 10_000, 30, 200


@dataclass(frozen=True)
class Probe:
    """The model and the better of the two probes, on the same held-out rows."""

    model: Scored
    probe: Scored
    needs_bends: bool  # whether only the probe with bends and interactions does this well


def run_probe(study: Study, metric: Metric, without: Collection[str] = ()) -> Probe | None:
    """None where there are no labelled training features, or no held-out rows to score."""
    sample, held = study.sample, study.search_split
    if "train" not in sample.splits or held not in study.held_out:
        return None
    if isinstance(metric, str):
        metric = next(each for each in study.task.metrics if each.name == metric)
    names = sample.shared(
        [name for name in column_roles(study).fair(list(sample.strongest)) if name not in without], "train", held
    )
    train = sample.labelled("train")
    model, model_rows = study.sampled(held)
    if not names or len(train.positions) < FEWEST_ROWS or not len(model):
        return None
    chosen = slice(MOST_ROWS)
    matrices = design_matrices(study, names, {"train": train.positions[chosen], held: model_rows})
    scores = fit_probe(matrices["train"], train.label[chosen], train.weight[chosen], model.classes, matrices[held])
    linear, flexible = (_as_scored(model, values) for values in (scores.linear, scores.flexible))
    gain = metric.difference(flexible, linear)
    sign = metric.sign
    return Probe(model, flexible if sign * gain.value > 0 else linear, needs_bends=sign * gain.z > 3)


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


def _as_scored(model: Scored, scores: np.ndarray) -> Scored:
    if model.task.has_quantity:
        return replace(model, prediction=scores)
    if not model.task.has_positive_class:
        prediction = scores.argmax(axis=1) if scores.ndim == 2 else (scores >= 0.5).astype(np.int8)
        return replace(model, prediction=prediction, scores=None, confidence=None)
    # Calling as many rows positive as the model does keeps the threshold out of the comparison.
    called = int(np.count_nonzero(model.prediction) or np.count_nonzero(model.label))
    prediction = scores >= np.sort(scores)[-max(called, 1)]
    return replace(model, prediction=prediction.astype(np.int8), scores=scores, probabilities=False)
