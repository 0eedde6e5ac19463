"""Each feature's share of all that the attributions move the model's output."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reportgen.stats.sweep import ratio
from reportgen.study.attribution.explainer import Attribution, Explainer, has_class_outputs
from reportgen.tasks.scored import Scored

MOST_ROWS = 5_000
# A method that asks the model about every feature of every row gets this many cells, within these rows.
DEAR_CELLS, FEWEST_DEAR_ROWS, MOST_DEAR_ROWS = 4_000, 20, 200


def importance(explainer: Explainer, scored: Scored, features: int) -> dict[str, float]:
    """The shares, largest first and without the zeros."""
    dear = int(np.clip(DEAR_CELLS // max(features, 1), FEWEST_DEAR_ROWS, MOST_DEAR_ROWS))
    rows = scored.sample(min(explainer.most_rows, MOST_ROWS) or dear)
    is_contrast = has_class_outputs(rows)
    attribution = explainer.explain(_against_runner_up(rows) if is_contrast else rows)
    sizes = _mean_sizes(attribution, rows.weight / rows.total, explainer.linear is not None and not is_contrast)
    shares = ratio(sizes, sizes.sum())
    used = np.flatnonzero(shares > 1e-12)
    order = used[np.argsort(-shares[used], kind="stable")]
    return {attribution.names[index]: float(shares[index]) for index in order.tolist()}


def _against_runner_up(rows: Scored) -> Scored:
    """Attributions contrast the prediction with the label, which says nothing of a row that is right."""
    if rows.scores is None:
        return replace(rows, label=(rows.prediction + 1) % rows.classes)
    others = np.where(np.arange(rows.classes) == rows.prediction[:, None], -np.inf, rows.scores)
    return replace(rows, label=others.argmax(axis=1))


def _mean_sizes(attribution: Attribution, weight: np.ndarray, centred: bool) -> np.ndarray:
    """Centring keeps a flag that is nearly always on, and so moves almost nothing, from looking important."""
    used = attribution.feature >= 0
    feature, contribution = attribution.feature[used], np.nan_to_num(attribution.contribution[used])
    weight = np.broadcast_to(weight[:, None], used.shape)[used]

    def sums(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(feature, weight * values, len(attribution.names))

    mean = sums(contribution) * centred
    return sums(np.abs(contribution - mean[feature])) + np.maximum(1 - sums(1.0), 0) * np.abs(mean)
