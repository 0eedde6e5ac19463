"""Columns that give away one label of a multilabel run."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.stats.association import association
from reportgen.study.giveaways import WITHIN_REACH, Giveaway, Giveaways
from reportgen.study.power import FEWEST_ROWS, Power, power_of, too_powerful
from reportgen.study.remembered import per_study
from reportgen.study.study import Study

MOST_ROWS, MOST_LABELS, MOST_COLUMNS, CANDIDATES, MOST_SHOWN = 5_000, 100, 300, 3, 8
FEWEST_OF_A_LABEL = 10


@per_study
def label_giveaways(study: Study) -> Giveaways | None:
    """Each label is judged as a binary run's would be. None without features and a label that varies."""
    sample = study.sample
    if not sample.described or len((rows := sample.labelled(sample.described)).label) < FEWEST_ROWS:
        return None
    names = sample.shared(sample.features, sample.described)[:MOST_COLUMNS]
    positions, labels = rows.positions[:MOST_ROWS], rows.label[:MOST_ROWS]
    codes, columns = sample.codes(sample.described, names)[:, positions], sample.splits[sample.described].columns
    rarer = np.minimum(labels.sum(axis=0), len(labels) - labels.sum(axis=0))
    powers, leaks = list[Power](), list[Power]()
    for code in np.argsort(-rarer, kind="stable")[: min(MOST_LABELS, np.count_nonzero(rarer >= FEWEST_OF_A_LABEL))]:
        label = labels[:, code].astype(np.intp)
        strongest = [names[index] for index in np.argsort(-association(codes, label, 2), kind="stable")[:CANDIDATES]]
        own = [
            replace(power_of(name, columns[name].take(positions), label, 2), only_class=int(code)) for name in strongest
        ]
        powers += own
        leaks += too_powerful(own, 2, len(names))
    if not powers:
        return None
    return Giveaways(_strongest(powers)[:MOST_SHOWN], [_with_use(study, power) for power in _strongest(leaks)])


def _strongest(powers: list[Power]) -> list[Power]:
    """One for each column, strongest first."""
    best = {power.column: power for power in sorted(powers, key=lambda power: power.value)}
    return sorted(best.values(), key=lambda power: -power.value)


def _with_use(study: Study, power: Power) -> Giveaway:
    if study.run.features_declared:
        return Giveaway(power)
    reached = []
    for name in study.held_out:
        rows = study.scored[name].sample(MOST_ROWS)
        label = rows.label[:, power.only_class].astype(np.intp)
        answers = (rows.prediction if rows.scores is None else rows.scores)[:, power.only_class]
        if len(rows) >= FEWEST_ROWS and np.ptp(label):
            reached.append(power_of("", pd.Series(answers, dtype=float), label, 2).value)
    if not reached:
        return Giveaway(power, used=None)
    return Giveaway(power, used=max(reached) >= power.value - 2 * WITHIN_REACH, model_power=max(reached))
