"""Gini and KS: how well a score separates two classes, as risk reviewers state it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reportgen.core.blocks import Estimate
from reportgen.stats.intervals import Spread
from reportgen.tasks import formulas, margins
from reportgen.tasks.classification import ROC_AUC, has_scores
from reportgen.tasks.formulas import Linearised
from reportgen.tasks.metric import Metric
from reportgen.tasks.scored import Scored


def ks(rows: Scored) -> Linearised:
    """The size of Youden's J where it is largest, on a scale of a half to 1, as balanced accuracy has."""
    if not rows.prevalence.all():
        raise formulas.Undefined("only one class occurs in these rows")
    sweep = rows.sweep
    gaps = sweep.tp / sweep.positives - sweep.fp / sweep.negatives
    level = int(np.abs(gaps).argmax())
    called = (rows.ranking.level <= level) == (gaps[level] >= 0)
    return formulas.balanced_accuracy(replace(rows, prediction=called.astype(np.int8)))


def _ks_interval(figure: Linearised, spread: Spread) -> Estimate:
    """The peak of a noisy curve is too high, by an amount that shrinks as the error to the power of 4/3."""
    plain = margins.bounded(figure, spread)
    assert plain.low is not None
    return replace(plain, low=min(max(plain.low - 2 * spread.error ** (4 / 3), 0.5), figure.value))


def _doubled(share: float) -> float:
    return 2 * share - 1


GINI = replace(ROC_AUC, name="gini", label="Gini", bounds=(-1, 1), transform=_doubled, is_key=False, is_listed=False)
# It cannot be negative, so scores that are random or reversed beat a constant on it.
KS = Metric(
    "ks", "KS", ks, needs=has_scores, interval=_ks_interval, transform=_doubled, shows_skill=False, is_listed=False
)
