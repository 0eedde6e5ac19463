"""Bounding a regression's predictions, where a few wild ones make most of its error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.plan import trial
from reportgen.core.plan import Step
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.gains import gain_of, matters, metrics_for_gain
from reportgen.study.wild import wild_predictions
from reportgen.tasks.scored import Scored
from reportgen.wording import plural, split_name


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    if not study.task.has_quantity:
        return trial.NOTHING
    wild = {split: int(wild_predictions(study.scored[split]).sum()) for split in study.held_out}
    split = study.search_split if wild[study.search_split] else study.final_split
    if not wild[split]:
        return trial.NOTHING
    # On every row, since a sample would lack the wild ones.
    known = [rows.label for name, rows in study.scored.items() if name in ("train", study.search_split, split)]
    bounds = min(labels.min() for labels in known), max(labels.max() for labels in known)
    held, other = _clipped(study.scored[split], bounds), trial.other_split(study, split)
    test = None if other is None else _clipped(other, bounds)
    for metric in metrics_for_gain(study, held):
        gain = gain_of(metric, held, split_name(split), test)
        if matters(study, metric, gain):
            # Bounds that hold every label harm no row, however few rows show the gain.
            estimate = replace(gain.estimate, low=gain.estimate.low and max(gain.estimate.low, 0.0))
            how = (
                "Keep every prediction between the lowest and the highest label seen so far. Then find the inputs "
                f"behind the {plural(wild[split], 'wild prediction')} on {split_name(split)}."
            )
            return trial.listed(Step("clip-predictions", "Clip the predictions", how, replace(gain, estimate=estimate)))
    return trial.NOTHING


def _clipped(rows: Scored, bounds: tuple[float, float]) -> Paired:
    return Paired(rows, replace(rows, prediction=rows.prediction.clip(*bounds)))


ANALYZER = trial.measuring("plan_clipping", "The plan: clipping the predictions", analyze)
