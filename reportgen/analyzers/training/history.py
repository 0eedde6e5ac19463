"""The training log: where validation was best, and whether training stopped at the right time."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Block, Figures, Rule, Series, Text, XYChart
from reportgen.core.records import Curve, History
from reportgen.core.report import Finding
from reportgen.stats.trends import ONE_SIDED_Z, block_medians, final_fall, headroom, rise_after_minimum
from reportgen.study import Study
from reportgen.wording import capital, number, plural, shorten, split_name

POINTS = 200
HARMFUL_RISE = 0.05
# Early stopping always runs on for some evaluations after the best, so a tail that short must do more harm.
PATIENCE = 10
HARMFUL_RISE_WITHIN_PATIENCE = 0.25
USEFUL_FALL = 0.02
STEEP_SHARE = 0.08  # of the whole descent, still being made in the last third


@dataclass(frozen=True)
class _Watched:
    """The held-out curve that picks the best step."""

    curve: Curve
    unit: str

    @cached_property
    def cost(self) -> np.ndarray:
        """Lower is better; infinite where training diverged."""
        values = self.curve.values
        return np.where(np.isfinite(values), -values if self.curve.higher_is_better else values, np.inf)

    @cached_property
    def finite(self) -> np.ndarray:
        return self.cost[np.isfinite(self.cost)]

    @cached_property
    def best(self) -> int:
        return int(np.argmin(self.cost))

    @property
    def name(self) -> str:
        return f"{split_name(self.curve.split)} {shorten(self.curve.metric)}"

    @cached_property
    def scale(self) -> float:
        """A perfect score leaves no headroom, so the descent that led to it sets a floor."""
        level, higher = float(self.curve.values[self.best]), bool(self.curve.higher_is_better)
        room = 100 - level if higher and 1 < level <= 100 and _is_share(self.curve) else headroom(level, higher)
        early = self.finite[min(len(self.finite) // 20, self.best)]
        return max(room, 0.2 * float(early - self.cost[self.best]))

    def step(self, index: int) -> int | float:
        step = float(self.curve.steps[index])
        return int(step) if step.is_integer() else step

    def at(self, index: int) -> str:
        return f"{self.unit} {self.step(index):,}"

    def value(self, index: int) -> str:
        return number(self.curve.values[index])

    @property
    def evidence(self) -> dict[str, object]:
        return {
            "metric": self.curve.metric,
            "unit": self.unit,
            "best_step": self.step(self.best),
            "best_value": self.curve.values[self.best],
            "last_step": self.step(-1),
            "last_value": self.curve.values[-1],
        }


def analyze(study: Study) -> Result:
    history = study.run.history
    if history is None:
        raise Skipped("Add the trainer's log, or a history table with columns such as epoch, loss and val_loss.")
    curves = [c for c in history.curves if not study.is_sealed(c.split) and np.isfinite(c.values).any()]
    if not curves:
        raise Skipped("Log a validation loss: this log has only sealed test figures, or none that is a number.")
    curves.sort(key=_preference)
    notes = [Text("How the log was read:", history.notes)] if history.notes else []
    if curves[0].split == "train" or curves[0].higher_is_better is None:
        return Result(
            "The log has no validation loss, so it cannot show the best time to stop.",
            "Log the loss on validation rows, under a name such as val_loss.",
            [_chart(f"{shorten(curves[0].metric)} during training", curves[0], curves, history.unit, []), *notes],
            values={"best_step": None, "unit": history.unit},
        )
    watched = _Watched(curves[0], history.unit)
    finding = _trained_too_long(watched, _training_twin(watched.curve, curves)) or _stopped_early(watched)
    verdict, next_step = (finding.title, finding.advice) if finding else _all_well(watched)
    if watched.curve.split == "test":
        verdict += " The log has only test figures, and a step chosen on them flatters the test score."
    return Result(
        verdict,
        next_step,
        [*_blocks(watched, curves, history), *notes],
        [finding] if finding else [],
        watched.evidence,
    )


def _preference(curve: Curve) -> tuple[bool, int, int]:
    """The validation loss; failing that, another error; failing that, a score."""
    name = curve.metric.lower()
    kinds = [name == "loss", "loss" in name, curve.higher_is_better is False and "error" not in name]
    kind = [*kinds, curve.higher_is_better is False, True].index(True)
    return curve.split == "train" or curve.higher_is_better is None, ["val", "test", "train"].index(curve.split), kind


def _is_share(curve: Curve) -> bool:
    return re.search("acc|auc|f1|precision|recall", curve.metric.lower()) is not None


def _training_twin(curve: Curve, curves: list[Curve]) -> Curve | None:
    names = [curve.metric, "loss"] if curve.metric.endswith("_loss") else [curve.metric]
    return next((c for name in names for c in curves if c.split == "train" and c.metric == name), None)


def _trained_too_long(watched: _Watched, train: Curve | None) -> Finding | None:
    best = f"{capital(watched.name)} was best at {watched.at(watched.best)} ({watched.value(watched.best)})"
    keep = f"Use the model as it was at {watched.at(watched.best)}"
    if np.isinf(watched.cost[-1]):
        lost = int(np.flatnonzero(np.isfinite(watched.cost))[-1]) + 1
        title = f"{best}, and training diverged: from {watched.at(lost)} it is not a number."
        advice = f"{keep}. Lower the learning rate or clip the gradients before training again."
        return Finding("trained-too-long", "warning", title, advice, evidence=watched.evidence)
    rise, after = rise_after_minimum(watched.finite), len(watched.cost) - 1 - watched.best
    harmful = (HARMFUL_RISE if after > PATIENCE else HARMFUL_RISE_WITHIN_PATIENCE) * watched.scale
    if rise.z < ONE_SIDED_Z or min(rise.size, float(watched.cost[-1] - watched.cost[watched.best])) < harmful:
        return None
    title = f"{best} and had worsened to {watched.value(-1)} by {watched.at(-1)}"
    remedy = "stop early on this metric. To gain from longer training, add regularisation or data"
    if train is not None and (change := _change_since(train, watched.curve.steps[watched.best])):
        title += (
            ", while the training figure kept improving" if change > 0 else ", and the training figure worsened too"
        )
        remedy = remedy if change > 0 else "lower the learning rate, since this is unstable training, not overfitting"
    advice = f"{keep}, unless the trainer already restored it. Next time, {remedy}."
    return Finding("trained-too-long", "warning", title + ".", advice, evidence=watched.evidence)


def _change_since(curve: Curve, step: float) -> int:
    """1 for a clear improvement, −1 for a clear worsening, else 0."""
    values = block_medians(curve.values[(curve.steps >= step) & np.isfinite(curve.values)], 5)
    if len(values) < 2 or abs(values[-1] - values[0]) <= 0.02 * headroom(values[0], bool(curve.higher_is_better)):
        return 0
    return 1 if (values[-1] > values[0]) == curve.higher_is_better else -1


def _stopped_early(watched: _Watched) -> Finding | None:
    cost = watched.finite
    fall, levels = final_fall(cost), block_medians(cost)
    descent = float(levels[len(levels) // 10] - levels.min())
    ends_at_best = np.argmin(levels) >= len(levels) - max(2, len(levels) // 6)
    if not ends_at_best or fall.z < ONE_SIDED_Z or fall.size < max(USEFUL_FALL * watched.scale, STEEP_SHARE * descent):
        return None
    return Finding(
        "stopped-early",
        "note",
        f"{capital(watched.name)} was still improving when training ended at {watched.at(-1)}: "
        f"by {number(fall.size)} over the last third, to {watched.value(-1)}.",
        "Train for longer, with early stopping on this metric to end the run.",
        evidence=watched.evidence | {"recent_gain": fall.size},
    )


def _all_well(watched: _Watched) -> tuple[str, str]:
    best = f"{capital(watched.name)} was best at {watched.at(watched.best)} ({watched.value(watched.best)})"
    if len(watched.cost) < 4:
        few = f"{best}, but {plural(len(watched.cost), 'evaluation')} cannot show a trend."
        return few, "Evaluate more often, so that the curve shows when to stop."
    if watched.best == len(watched.cost) - 1:
        return f"{best}, the last, with no clear sign that longer training would help.", ""
    return (
        f"{best} and ended at {watched.value(-1)}, with no clear sign of training too long or too briefly.",
        f"Keep the checkpoint from {watched.at(watched.best)}.",
    )


def _blocks(watched: _Watched, curves: list[Curve], history: History) -> list[Block]:
    figures = [
        (f"Best {watched.unit}", watched.step(watched.best)),
        (f"Best {watched.name}", float(watched.curve.values[watched.best])),
        (f"At the last {watched.unit}", float(watched.curve.values[-1])),
    ]
    if history.kept_step is not None:
        figures.append(("Trainer's best checkpoint", history.kept_step))
    rules = [Rule("x", watched.step(watched.best), f"best {watched.unit}")]
    shown = [watched.curve, *[c for c in curves if c.split == watched.curve.split and c.higher_is_better][:1]]
    charts = []
    for curve in {curve.metric: curve for curve in shown}.values():
        own = _Watched(curve, watched.unit)
        charts.append(_chart(f"{capital(own.name)} is best at {own.at(own.best)}", curve, curves, own.unit, rules))
    return [Figures(figures), *charts]


def _chart(title: str, curve: Curve, curves: list[Curve], unit: str, rules: list[Rule]) -> XYChart:
    drawn = {c.split: c for c in curves if c.metric == curve.metric}
    if twin := _training_twin(curve, curves):
        drawn["train"] = twin
    return XYChart(title, capital(unit), shorten(curve.metric), [*map(_series, drawn.values())], rules)


def _series(curve: Curve) -> Series:
    finite = np.isfinite(curve.values)
    steps, values = (block_medians(array[finite], POINTS) for array in (curve.steps, curve.values))
    return Series(curve.split, steps.tolist(), values.tolist(), "dotted" if len(steps) <= 12 else "line")


ANALYZER = Analyzer(
    "history",
    "Training history",
    "Each line follows a metric as training went on. Once the validation line turns for the worse while the training "
    "line goes on improving, the model is memorising its training rows. A long log is drawn as medians of stretches.",
    analyze,
    raises=("trained-too-long", "stopped-early"),
)
