"""The training log: where validation was best, and whether training stopped at the right time."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.training.kept_step import Kept, kept_step
from reportgen.analyzers.training.watched_curve import Watched
from reportgen.core.blocks import Block, Figures, Rule, Series, Text, XYChart
from reportgen.core.record import Record, optional
from reportgen.core.records import Curve
from reportgen.core.report import Finding
from reportgen.stats.trends import ONE_SIDED_Z, block_medians, final_fall, headroom, rise_after_minimum
from reportgen.study import Study
from reportgen.wording import capital, number, plural, short_name

POINTS = 200
FEWEST_EVALUATIONS = 4  # fewer cannot show a trend beyond their own noise
# These are shares of the curve's scale, which is about its best level.
HARMFUL_RISE = 0.05
USEFUL_FALL = 0.02
# Early stopping always runs on for some evaluations after the best, so a tail that short must do more harm.
PATIENCE = 10
HARMFUL_RISE_WITHIN_PATIENCE = 0.25
STEEP_SHARE = 0.08  # of the whole descent, still being made in the last third


@dataclass(frozen=True)
class Stopping(Record):
    """Steps are in the log's own numbering."""

    unit: str
    best_step: int | float | None = None
    best_checkpoint: int | float | None = None  # the best step as the trainer numbers it
    trainer: str | None = None
    kept_step: int | float | None = None  # the step that the model is known to come from
    metric: str | None = optional()
    best_value: float | None = optional()
    last_step: int | float | None = optional()
    last_value: float | None = optional()
    recent_gain: float | None = optional()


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
            [_chart(f"{short_name(curves[0].metric)} during training", curves[0], curves, history.unit, []), *notes],
            values=Stopping(history.unit),
            outcome="unclear",
        )
    held_out = [Watched(c, history) for c in curves if c.split == curves[0].split and c.higher_is_better is not None]
    watched, kept = held_out[0], kept_step(study, held_out)
    values = _measured(watched, kept)
    earlier_bests = {watched.index_of(each.step(each.best)) for each in held_out} - {watched.last}
    chosen_well = kept is not None and kept.index in earlier_bests
    finding = None if chosen_well else _trained_too_long(watched, kept, _training_twin(watched.curve, curves), values)
    if finding := finding or _stopped_early(watched, values):
        result = Result(finding.title, finding.advice, findings=[finding])
    else:
        result = _without_finding(watched, kept if chosen_well else None)
    if watched.curve.split == "test":
        flattered = " The log has only test figures, and a step chosen on them flatters the test score."
        result = replace(result, verdict=result.verdict + flattered, outcome="unclear")
    return replace(result, blocks=[*_blocks(watched, curves, values), *notes], values=values)


def _measured(watched: Watched, kept: Kept | None) -> Stopping:
    history = watched.history
    return Stopping(
        history.unit,
        best_step=watched.step(watched.best),
        best_checkpoint=watched.checkpoint_number(watched.best),
        trainer=history.trainer.name if history.trainer else None,
        kept_step=watched.step(kept.index) if kept and kept.shown_by != "patience" else None,
        metric=watched.curve.metric,
        best_value=float(watched.curve.values[watched.best]),
        last_step=watched.step(watched.last),
        last_value=float(watched.curve.values[watched.last]),
    )


def _preference(curve: Curve) -> tuple[bool, int, int]:
    """The validation loss; failing that, another error; failing that, a score."""
    name = curve.metric.lower()
    kinds = [name == "loss", "loss" in name, curve.higher_is_better is False and "error" not in name]
    kind = [*kinds, curve.higher_is_better is False, True].index(True)
    return curve.split == "train" or curve.higher_is_better is None, ["val", "test", "train"].index(curve.split), kind


def _training_twin(curve: Curve, curves: list[Curve]) -> Curve | None:
    names = [curve.metric, "loss"] if curve.metric.endswith("_loss") else [curve.metric]
    return next((c for name in names for c in curves if c.split == "train" and c.metric == name), None)


def _best_of(watched: Watched) -> str:
    return f"{capital(watched.name)} was best at {watched.at(watched.best)} ({watched.value(watched.best)})"


def _trained_too_long(watched: Watched, kept: Kept | None, train: Curve | None, values: Stopping) -> Finding | None:
    """Judges the curve up to the step that the model comes from, which is the last unless something says otherwise."""
    end = kept.index if kept else watched.last
    use = f"Use {watched.checkpoint(watched.best)}"
    if np.isinf(watched.cost[end]):
        lost = int(np.flatnonzero(np.isfinite(watched.cost[:end])).max(initial=-1)) + 1
        title = f"{_best_of(watched)}, and training diverged: from {watched.at(lost)} it is not a number."
        advice = f"{use}. Lower the learning rate or clip the gradients before training again."
        return Finding("trained-too-long", "warning", title, advice, evidence=values, heading="Training diverged")
    cost = watched.cost[: end + 1]
    rise = rise_after_minimum(cost[np.isfinite(cost)])
    harmful = (HARMFUL_RISE if end - watched.best > PATIENCE else HARMFUL_RISE_WITHIN_PATIENCE) * watched.scale
    if end <= watched.best or rise.z < ONE_SIDED_Z or min(rise.size, float(cost[end] - cost[watched.best])) < harmful:
        return None
    title = f"{_best_of(watched)} and had worsened to {watched.value(end)} by {watched.at(end)}"
    remedy = "stop early on this metric. To gain from longer training, add regularisation or data"
    if train is not None and (change := _change_since(train, watched.curve.steps[watched.best])):
        title += (
            ", while the training figure kept improving" if change > 0 else ", and the training figure worsened too"
        )
        remedy = remedy if change > 0 else "lower the learning rate, since this is unstable training, not overfitting"
    use += f": the model is the one from {watched.at(end)}" if kept else ", unless the trainer already restored it"
    advice = f"{use}. Next time, {remedy}."
    return Finding("trained-too-long", "warning", title + ".", advice, evidence=values, heading="Trained too long")


def _change_since(curve: Curve, step: float) -> int:
    """1 for a clear improvement, −1 for a clear worsening, else 0."""
    values = block_medians(curve.values[(curve.steps >= step) & np.isfinite(curve.values)], 5)
    if len(values) < 2 or abs(values[-1] - values[0]) <= 0.02 * headroom(values[0], bool(curve.higher_is_better)):
        return 0
    return 1 if (values[-1] > values[0]) == curve.higher_is_better else -1


def _stopped_early(watched: Watched, values: Stopping) -> Finding | None:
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
        evidence=replace(values, recent_gain=fall.size),
    )


def _without_finding(watched: Watched, kept: Kept | None) -> Result:
    """`kept` is given where the model comes from a step that was best on some held-out metric."""
    best, after = _best_of(watched), watched.last - watched.best
    if len(watched.cost) < FEWEST_EVALUATIONS:
        few = f"{best}, but {plural(len(watched.cost), 'evaluation')} cannot show a trend."
        return Result(few, "Evaluate more often, so that the curve shows when to stop.", outcome="unclear")
    if not after:
        return Result(f"{best}, the last, with no clear sign that longer training would help.", outcome="passed")
    if kept and kept.shown_by != "patience":
        how = "The predictions match" if kept.shown_by == "predictions" else "The trainer kept"
        which = "that one" if kept.index == watched.best else f"{watched.at(kept.index)}, the best on another metric"
        return Result(f"{best}. {how} {which}: {watched.checkpoint(kept.index)}.", outcome="passed")
    ended = best + (" and then diverged" if np.isinf(watched.cost[-1]) else f" and ended at {watched.value(-1)}")
    is_worse = watched.cost[-1] - watched.cost[watched.best] >= HARMFUL_RISE * watched.scale
    if kept:
        return Result(
            f"{ended}. The log ends {plural(watched.last - kept.index, 'evaluation')} after {watched.at(kept.index)}, "
            "as it does under early stopping.",
            f"Check that the model predicts with {watched.checkpoint(kept.index)}.",
            outcome="unclear" if is_worse else "passed",
        )
    keep = f"Keep {watched.checkpoint(watched.best)}."
    if is_worse:
        return Result(f"{ended}, which is worse, but short of proof that it trained too long.", keep, outcome="unclear")
    return Result(f"{ended}, with no clear sign of training too long or too briefly.", keep, outcome="passed")


def _blocks(watched: Watched, curves: list[Curve], values: Stopping) -> list[Block]:
    unit = values.unit
    figures = [
        (f"Best {unit}", watched.step(watched.best)),
        (f"Best {watched.name}", float(watched.curve.values[watched.best])),
        (f"At the last {unit}", float(watched.curve.values[-1])),
    ]
    if values.best_checkpoint is not None and values.best_checkpoint != values.best_step:
        figures.insert(1, (f"As {values.trainer} numbers it", values.best_checkpoint))
    if values.kept_step is not None:
        figures.append((f"The model's {unit}", values.kept_step))
    shown = [watched.curve, *[c for c in curves if c.split == watched.curve.split and c.higher_is_better][:1]]
    charts = []
    for curve in {curve.metric: curve for curve in shown}.values():
        own = Watched(curve, watched.history)
        rules = [Rule("x", own.step(own.best), f"best {unit}")]
        charts.append(_chart(f"{capital(own.name)} is best at {own.at(own.best)}", curve, curves, unit, rules))
    return [Figures(figures), *charts]


def _chart(title: str, curve: Curve, curves: list[Curve], unit: str, rules: list[Rule]) -> XYChart:
    drawn = {c.split: c for c in curves if c.metric == curve.metric}
    if twin := _training_twin(curve, curves):
        drawn["train"] = twin
    return XYChart(title, capital(unit), short_name(curve.metric), [*map(_series, drawn.values())], rules)


def _series(curve: Curve) -> Series:
    finite = np.isfinite(curve.values)
    values = block_medians(curve.values[finite], POINTS)
    # Each stretch stands at its middle step, which the log has; the median of its steps may be half a step.
    steps = [float(stretch[len(stretch) // 2]) for stretch in np.array_split(curve.steps[finite], len(values))]
    return Series(curve.split, steps, values.tolist(), "dotted" if len(steps) <= 12 else "line")


ANALYZER = Analyzer(
    "history",
    "Training history",
    "Each line follows a metric as training went on. Once the validation line turns for the worse while the training "
    "line goes on improving, the model is memorising its training rows. A long log is drawn as medians of stretches.",
    analyze,
    raises=("trained-too-long", "stopped-early"),
)
