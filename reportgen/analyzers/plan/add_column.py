"""Adding a context column: a correction to the scores for each of its levels, or the challenger with and without it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.plan import trial
from reportgen.analyzers.plan.recipes import recipe_for
from reportgen.core.plan import Gain, Step
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats.association import association
from reportgen.stats.binning import WIDTH
from reportgen.stats.corrections import class_offsets
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.column_roles import column_roles
from reportgen.study.gains import LEAST_SHARE, gain_of, is_clear, matters, metrics_for_gain
from reportgen.study.residuals import targets_of
from reportgen.study.rivalry import against, closures_of, denied_columns, fair_challenger, rivalry_of
from reportgen.tasks.classification import LOG_LOSS, has_probabilities
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, plural, quote, split_name

MOST_TRIED, MOST_NAMED, MOST_CLASSES = 2, 6, 10  # columns; levels in a sentence; classes that get an offset each
WORTH_TRYING = 0.005  # of the variance that the model leaves; a column that explains less cannot gain 2% of the error
IMAGINED_ROWS = 5.0  # at each level, on which the model is right, so that a small level moves little
KNOWN = "If it is known at prediction time, add it to the features"


@dataclass(frozen=True, eq=False)
class Column:
    study: Study
    name: str

    def rows(self, split: str) -> tuple[Scored, np.ndarray]:
        """The first sampled rows, and each one's level."""
        rows, positions = self.study.sampled(split)
        first = np.arange(min(len(rows), trial.MOST_ROWS))
        return rows.take(first), self.study.sample.codes(split, [self.name])[0, positions[first]]


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    sample, found = study.sample, trial.raised(findings, "confounder")
    denied = {*denied_columns(study, closures_of(study, findings)), *study.settings.protected}
    names = column_roles(study).fair(sample.shared(sample.context, study.search_split))
    names = [name for name in names if name not in denied and not study.accepts("confounder", name)]
    if (
        not names
        or "confounder" in study.settings.ignore
        or len(study.sampled(study.search_split)[0]) < trial.FEWEST_ROWS
    ):
        return trial.NOTHING
    steps = []
    for name in _promising(study, names):
        is_proven = bool(found and name in found.columns)
        step = _by_correction(Column(study, name), len(names), is_proven)
        if step := step or (_by_challenger(study, findings, name) if is_proven else None):
            steps.append(step)
    if steps or found:
        return trial.listed(*steps)
    return trial.in_vain(f"adding {quote(names[0]) if len(names) == 1 else plural(len(names), 'context column')}")


def _promising(study: Study, names: list[str]) -> list[str]:
    rows, positions = study.sampled(study.search_split)
    codes = study.sample.codes(study.search_split, names)[:, positions]
    explained = np.max([association(codes, each.residual, 0) for each in targets_of(rows, MOST_CLASSES)], axis=0) ** 2
    return [names[i] for i in np.argsort(-explained, kind="stable")[:MOST_TRIED] if explained[i] >= WORTH_TRYING]


def _step(name: str, how: str, gain: Gain, code: str = "") -> Step:
    return Step("add-column", f"Add {quote(name)} to the features", how, gain, code, answers=["confounder"])


def _gain(study: Study, held: Paired, test: Paired | None, tries: int, is_proven: bool) -> Gain | None:
    """A column that a finding has proven needs only a clear gain, and may show it in the probabilities alone."""
    for metric in [*metrics_for_gain(study, held), *[LOG_LOSS] * (is_proven and has_probabilities(held.model))]:
        gain = gain_of(metric, held, split_name(study.search_split), test)
        if is_clear(gain, 1 if is_proven else tries) and (is_proven or matters(study, metric, gain, LEAST_SHARE)):
            return gain
    return None


def _by_correction(column: Column, tries: int, is_proven: bool) -> Step | None:
    study = column.study
    rows, levels = column.rows(study.search_split)
    if not (study.task.has_quantity or (has_probabilities(rows) and rows.classes <= MOST_CLASSES)):
        return None
    floor = trial.floor_of(rows) if rows.classes else 0.0

    def correct(fitted: np.ndarray, scored: np.ndarray) -> Scored:
        return _corrected(
            study, rows.take(scored), _offsets(rows.take(fitted), levels[fitted], floor)[levels[scored]], floor
        )

    if not (held := trial.cross_fitted(rows, correct)):
        return None
    offsets, test = _offsets(rows, levels, floor), None
    if trial.other_split(study, study.search_split) is not None and study.sample.shared([column.name], "test"):
        other, its_levels = column.rows("test")
        if len(other) and (study.task.has_quantity or has_probabilities(other)):
            test = Paired(other, _corrected(study, other, offsets[its_levels], floor))
    gain = _gain(study, held, test, tries, is_proven)
    return _step(column.name, f"{KNOWN}. The gain is that of {_said(column, offsets)}.", gain) if gain else None


def _offsets(rows: Scored, levels: np.ndarray, floor: float) -> np.ndarray:
    """Per level (and class), beyond what all rows need, since a common offset is no credit to the column."""
    offsets = np.zeros((WIDTH, rows.classes) if rows.classes else WIDTH)
    if rows.classes:
        logs = trial.logs_of(rows, floor)
        logs += class_offsets(logs, rows.label, rows.weight)
    else:
        residual = rows.label - rows.prediction
        residual -= rows.mean(residual)
    for level in np.flatnonzero(np.bincount(levels) >= MIN_NAMED_ROWS):
        own = levels == level
        if rows.classes:
            offsets[level] = class_offsets(logs[own], rows.label[own], rows.weight[own], IMAGINED_ROWS)
        else:
            offsets[level] = (
                np.average(residual[own], weights=rows.weight[own]) * own.sum() / (own.sum() + IMAGINED_ROWS)
            )
    return offsets


def _corrected(study: Study, rows: Scored, offsets: np.ndarray, floor: float) -> Scored:
    if not rows.classes:
        return replace(rows, prediction=rows.prediction + offsets)
    moved = trial.with_logs(rows, trial.logs_of(rows, floor) + offsets)
    threshold = study.operating_point.threshold if study.operating_point else 0.5
    if threshold is None or moved.scores is None:
        return moved
    return replace(moved, prediction=rows.task.predict(moved.scores, threshold))


def _said(column: Column, offsets: np.ndarray) -> str:
    study, bins = column.study, column.study.sample.bins[column.name]
    if offsets.ndim == 2 and not study.task.has_positive_class:
        return "adding, at each of its levels, an offset to each class's logit"
    amounts = offsets if offsets.ndim == 1 else offsets[:, 1] - offsets[:, 0]
    levels = [int(level) for level in np.argsort(-np.abs(amounts), kind="stable") if amounts[level]]
    named = [f"{trial.rounded(amounts[level], 2):+g} for {quote(bins.name(level))}" for level in levels]
    return f"adding to the {'prediction' if offsets.ndim == 1 else 'log-odds'}: {listing(named, MOST_NAMED)}"


def _by_challenger(study: Study, findings: Sequence[Finding], name: str) -> Step | None:
    """For hard labels and raw scores, and for a column that matters only together with others."""
    rivalry = rivalry_of(study, findings)
    if not rivalry or not rivalry.is_fair or rivalry.is_refitted:
        return None
    if not (wider := fair_challenger(study, rivalry.closures, adding=[name], kind=rivalry.challenger.learner.kind)):
        return None
    held = against(rivalry.held, wider, study.search_split)
    if not held or not (gain := _gain(study, held, against(rivalry.test, wider, "test"), 1, True)):
        return None
    code = recipe_for(wider)
    return _step(name, f"{KNOWN}. The gain is the challenger's, with the column against without it.", gain, code)


ANALYZER = trial.measuring("plan_column", "The plan: adding a column", analyze)
