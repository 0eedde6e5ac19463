"""Correcting a regression's predictions by a constant, or by a line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from reportgen.analyzers.analyzer import Result
from reportgen.analyzers.plan import trial
from reportgen.core.plan import Gain, Step
from reportgen.core.report import Finding
from reportgen.stats.binning import plain
from reportgen.study import Study
from reportgen.study.challenger import Paired
from reportgen.study.gains import LEAST_SHARE, gain_of, improvement, is_clear, matters, metrics_for_gain
from reportgen.study.onward import in_stretches, onward_time
from reportgen.study.wild import wild_predictions
from reportgen.tasks.regression import MAE, RMSE
from reportgen.tasks.scored import Scored
from reportgen.wording import split_name

MOSTLY_THE_OFFSET = 0.8  # of what a line gains; the constant is then the correction to make
LASTING = 0.15  # of the error; in a series, a smaller bias is a streak that passes as often as not


@dataclass(frozen=True)
class Line:
    slope: float
    offset: float

    def applied(self, rows: Scored) -> Scored:
        return replace(rows, prediction=self.slope * rows.prediction + self.offset)


def analyze(study: Study, findings: Sequence[Finding]) -> Result:
    if not study.task.has_quantity or len(study.searched()) < trial.FEWEST_ROWS:
        return trial.NOTHING
    if wild_predictions(study.searched()).any():  # they would set the line
        return trial.NOTHING
    constant, line = _tried(study, _constant), _tried(study, _line)
    if constant and not (line and constant[1].share < MOSTLY_THE_OFFSET * line[1].share):
        offset, gain = constant[0].offset, constant[1]
        title = (
            f"Add {plain(offset)} to the predictions" if offset > 0 else f"Take {plain(-offset)} off the predictions"
        )
        how = f"If future rows are like the {gain.rows} rows, add {plain(offset)} to every prediction."
    elif line:
        title, gain = "Rescale the predictions", line[1]
        how = f"Multiply every prediction by {plain(line[0].slope)} and add {plain(line[0].offset)}."
    else:
        return trial.in_vain("shifting or rescaling the predictions")
    return trial.listed(Step("correct-offset", title, how, gain, answers=["label-shift"], after=trial.NEW_MODEL))


def _constant(rows: Scored) -> Line:
    return Line(1.0, trial.rounded(rows.mean(rows.label - rows.prediction)))


def _line(rows: Scored) -> Line:
    centred = rows.prediction - rows.mean(rows.prediction)
    variance = rows.mean(centred**2)
    slope = trial.rounded(rows.mean(centred * rows.label) / variance) if variance > 0 else 1.0
    return Line(slope, trial.rounded(rows.mean(rows.label - slope * rows.prediction), 5))


def _tried(study: Study, fit: Callable[[Scored], Line]) -> tuple[Line, Gain] | None:
    split = study.search_split
    rows, time = trial.sample_of(study, split), study.run.splits[split].time
    onward = onward_time(study)
    time = time if onward is None else onward
    held = trial.cross_fitted(rows, lambda fitted, scored: fit(rows.take(fitted)).applied(rows.take(scored)), time)
    # Skewed errors have a mean that suits the RMSE and harms most rows.
    if held is None or not all(improvement(metric, held).value > 0 for metric in (RMSE, MAE)):
        return None
    held, least = (held, LEAST_SHARE) if onward is None else (in_stretches(held, onward), LASTING)
    # On every row, so that the offset is the bias that the residuals show.
    whole, other = fit(study.searched()), trial.other_split(study, split)
    test = None if other is None else Paired(other, whole.applied(other))
    for metric in metrics_for_gain(study, held):
        gain = gain_of(metric, held, split_name(split), test)
        if whole.slope > 0 and is_clear(gain, tries=2) and matters(study, metric, gain, least):
            return whole, gain
    return None


ANALYZER = trial.measuring("plan_offset", "The plan: correcting the predictions", analyze)
