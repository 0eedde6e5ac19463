"""The best source of attributions that a run has: its estimator, coefficients, shap columns, or a surrogate."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.core.run import Coefficients, Run, Split
from reportgen.study.attribution.design import design_of
from reportgen.study.attribution.explainer import Attribution, Explainer, affordable_rows, has_class_outputs
from reportgen.study.attribution.linear import linear_explainer, rows_to_check, verify
from reportgen.study.attribution.links import Reproduction, best_match, rounding_of
from reportgen.study.attribution.surrogate import surrogate_explainer
from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored
from reportgen.tasks.task import Task
from reportgen.wording import number, split_name

LEAST_FIDELITY = 0.7  # a surrogate's R²; below it, too much of the blame would be the surrogate's own
_UNLOCK = "To see the features responsible, supply coefficients with their features or shap_* columns, or use "
_UNLOCK += "reportgen.from_estimator."


@dataclass(frozen=True)
class Mismatch:
    match: Reproduction
    unmatched: int  # non-zero coefficients that name no feature


@dataclass(frozen=True)
class Source:
    explainer: Explainer | None = None
    note: str = ""  # why there is none, or why the coefficients were not used
    mismatch: Mismatch | None = None


@per_study
def searched_source(study: Study) -> Source:
    return source_of(study.run, study.run.splits[study.search_split], study.searched())


def source_of(run: Run, split: Split, scored: Scored) -> Source:
    if scored.task.has_label_sets:
        return Source()
    if run.explain is not None:
        return Source(run.explain(split.name, scored))
    source = _from_coefficients(run, split, scored) if run.coefficients is not None else Source()
    if source.explainer:
        return source
    if split.shap is not None:
        return replace(source, explainer=_given_explainer(split.shap, scored))
    if source.mismatch:  # the features may be what is wrong, so a surrogate of them is no safer
        return source
    surrogate = surrogate_explainer(split.features, scored) if len(split.features.columns) else None
    if surrogate is None or surrogate.fidelity is None:
        return Source(note=source.note or _UNLOCK)
    if surrogate.fidelity < LEAST_FIDELITY:
        poor = f"A surrogate imitates this model too poorly to explain it (R² = {number(surrogate.fidelity, 2)})."
        return Source(note=f"{poor} {source.note or _UNLOCK}")
    return replace(source, explainer=surrogate)


def _from_coefficients(run: Run, split: Split, scored: Scored) -> Source:
    assert run.coefficients is not None
    names, weights = run.coefficients.names, run.coefficients.weights
    design = design_of(run, split, names)
    unmatched = np.count_nonzero(weights[list(design.unmatched)].any(axis=1))
    if not design.slots or 2 * unmatched > np.count_nonzero(weights.any(axis=1)):
        return Source(note="The coefficients came without their features. Supply those to see what caused each error.")
    rows = rows_to_check(scored, design.slots * weights.shape[1])
    readings = _readings(run, scored.task)
    tried = [(model, match) for model in readings if (match := verify(model, design, rows, rows.rows))]
    if not tried:
        return Source(note="The coefficients could not be checked against the predictions, so they were not used.")
    model, match = max(tried, key=lambda pair: pair[1].agreement)
    if match.holds and match.rough:
        return Source(note="The features have too few decimals to explain the errors. Save them in full precision.")
    if match.holds:
        train = run.splits.get("train", split)
        base = design if train is split or not design.numeric else design_of(run, train, names)
        base, mean_of = (base, train.name) if base.numeric.keys() >= design.numeric.keys() else (design, split.name)
        centres = {index: mean for index, mean in base.centres().items() if index in design.numeric}
        most_rows = affordable_rows(design.slots)
        return Source(linear_explainer(model, match, design.terms, centres, split_name(mean_of), most_rows))
    if run.folds:
        return Source(note="Each fold had its own model, so the one set of coefficients does not explain these rows.")
    if has_class_outputs(scored) and scored.scores is None and model.intercept is None:
        return Source(note="Supply the intercepts or the scores, so that the coefficients can be checked and used.")
    return Source(note="The coefficients do not reproduce the predictions.", mismatch=Mismatch(match, int(unmatched)))


def _readings(run: Run, task: Task) -> list[Coefficients]:
    """The ways in which the coefficients may be meant, each with a column per output of the run."""
    model = run.coefficients
    assert model is not None
    columns = model.weights.shape[1]
    if not task.has_positive_class:
        return [model] if columns == max(len(run.classes), 1) else []
    if columns == 2:
        return [combined(model, [-1, 1]), combined(model, [0, 1])]
    # Libraries point the coefficients at the class that sorts last, which need not be the report's positive class.
    numbers = pd.to_numeric(pd.Series(run.classes), errors="coerce")
    negative_last = numbers[0] > numbers[1] if numbers.notna().all() else run.classes[0] > run.classes[1]
    return [model, combined(model, [-1])] if negative_last or run.settings.lower_is_positive else [model]


def combined(model: Coefficients, signs: list[int]) -> Coefficients:
    """The one-column model that is a signed sum of this one's columns."""
    mix = np.array(signs, dtype=float)[:, None]
    return Coefficients(model.names, model.weights @ mix, None if model.intercept is None else model.intercept @ mix)


def _given_explainer(shap: pd.DataFrame, scored: Scored) -> Explainer:
    columns = [column.to_numpy() for _, column in shap.items()]

    def values(rows: Scored) -> np.ndarray:
        return np.nan_to_num(np.array([column[rows.rows] for column in columns], dtype=float).T)

    sign, start, units = 1, np.nan, "the columns' own units"
    if has_class_outputs(scored):
        reference = "The columns do not name a class, so they are read as explaining the predicted one."
    else:
        reference = "The columns do not add up to the scores, so their reference is unknown."
        rows = rows_to_check(scored, len(columns))
        given = values(rows)
        for side in (1, -1) if scored.task.has_positive_class else (1,):
            match = best_match(side * given.sum(axis=1, keepdims=True), None, rows, rounding_of(given) * len(columns))
            if match.holds:
                sign, start, units = side, match.intercept[0], match.units
                reference = "Contributions are measured from the base value that the columns imply."
                reference += "" if side == 1 else " They explain the negative class, so their signs were reversed."
                break

    def explain(rows: Scored) -> Attribution:
        return Attribution.dense(list(shap.columns), sign * values(rows), start)

    return Explainer("the shap_* columns", units, reference, explain, affordable_rows(len(columns)))
