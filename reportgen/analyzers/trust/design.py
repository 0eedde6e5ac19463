"""Whether the held-out data can carry the claim, and what no file can show."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.core.blocks import Block, Text
from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.core.run import is_present
from reportgen.stats.intervals import Clusters
from reportgen.study import Study
from reportgen.study.identity import label_codes
from reportgen.study.wild import wild_predictions
from reportgen.tasks.scored import Scored
from reportgen.wording import interval_of, plural, quote, rough, split_name

# An interval wider than this hides the differences that people act on; a share of the value, for an error.
WIDE, WIDE_RELATIVE, FEWEST_OF_A_CLASS = 0.05, 0.10, 30
WORTH_MORE_ROWS = 1.2  # times the width wanted; below that, the advice would be a few more rows
CROSS_VALIDATION_HELPS_BELOW = 20_000

_VOUCH = (
    "Features were selected, and every other step was fitted, after the split and on training rows only.",
    "The test split played no part in tuning or in choosing between models.",
    "The labels are real outcomes or people's judgements, not the output of another algorithm.",
)


@dataclass(frozen=True)
class HeldOutSize(Record):
    rows: int
    groups: int
    half_width: float | None


@dataclass(frozen=True)
class Shortfall(Record):
    rows: int
    half_width: float | None
    rows_needed: int | None


@dataclass(frozen=True)
class SortedParts(Record):
    parts: int


def analyze(study: Study) -> Result:
    scored, estimate = study.scored[study.final_split], study.estimate(study.final_split, study.headline)
    half = None if estimate.low is None or estimate.high is None else (estimate.high - estimate.low) / 2
    is_relative = study.headline.is_loss or math.isinf(study.headline.bounds[1])
    wanted = WIDE_RELATIVE * abs(estimate.value) if is_relative and estimate.value is not None else WIDE
    wild = int(wild_predictions(scored).sum()) if study.task.has_quantity else 0
    small = _small_sample(study, None if wild else half, wanted)
    findings = [finding for finding in (_unshuffled(study), small) if finding]
    size = f"{len(scored):,} {split_name(study.final_split)} rows{_draws(scored)}"
    if not study.held_out:
        verdict, next_step = "No held-out rows were scored.", "Hold out a validation split, or cross-validate."
    elif findings:
        verdict, next_step = " ".join(finding.title for finding in findings), findings[0].advice
    elif wild:
        verdict = (
            f"Most of the error on {size} comes from {plural(wild, 'wild prediction')}, far outside the labels' range, "
            f"so more rows would not steady {study.headline.label}."
        )
        next_step = "Find the inputs that cause them, and clip the predictions to a plausible range."
    else:
        verdict = f"{size} pin {study.headline.label} down to ±{rough(half)}." if half else f"{size} were scored."
        verdict += " Cross-validation would add little." if half and not study.run.folds else ""
        next_step = ""
    blocks: list[Block] = [Text(_selection_warning(study)), Text("No file can show these, so vouch for them:", _VOUCH)]
    values = HeldOutSize(len(scored), Clusters(scored.group, scored.weight).count, half)
    is_settled = study.held_out and half and not wild
    return Result(verdict, next_step, blocks, findings, values, outcome="passed" if is_settled else "unclear")


def _draws(rows: Scored) -> str:
    """What makes the rows count for less than their number, if anything."""
    if (count := rows.clusters.count) == len(rows):
        return ""
    if count == Clusters(rows.group, rows.weight).count:
        return f" in {count:,} groups"
    return f" in {count:,} stretches of time that err together"


def _selection_warning(study: Study) -> str:
    warning = "A validation score is optimistic if this model was picked from many trials on the same rows"
    if study.final_split == "test" and "val" in study.scored:
        return f"{warning}; the test score is the one to quote."
    return f"{warning}; score the chosen model once more on rows that played no part in the choice."


def _small_sample(study: Study, half: float | None, wanted: float) -> Finding | None:
    scored, split = study.scored[study.final_split], split_name(study.final_split)
    rarest = int(scored.class_rows.argmin()) if study.task.has_positive_class else None
    few = rarest is not None and scored.class_rows[rarest] < FEWEST_OF_A_CLASS
    wide = half is not None and half > WORTH_MORE_ROWS * wanted > 0
    if not study.held_out or not (wide or few or len(scored) < FEWEST_OF_A_CLASS):
        return None
    size = plural(len(scored), f"{split} row")
    if few and rarest is not None:
        size += f" ({scored.class_rows[rarest]:,} of class {quote(study.run.classes[rarest])})"
    else:
        size += _draws(scored)
    interval = interval_of(study.estimate(study.final_split, study.headline))
    reach = f"{study.headline.label} could be anywhere from {interval}" if interval else "the scores say little"
    needed = int(float(f"{len(scored) * (half / wanted) ** 2:.2g}")) if wide and half else None
    gather = f"hold out about {needed:,} rows for ±{rough(wanted)}" if needed else "hold out more rows"
    helps = sum(split.rows for split in study.run.splits.values()) < CROSS_VALIDATION_HELPS_BELOW
    advice = (
        f"Cross-validate, so that every row is scored once, or {gather}."
        if helps and not study.run.folds
        else f"{gather.capitalize()}."
    )
    if study.continues_series:
        advice = f"Backtest from several earlier dates (TimeSeriesSplit), or {gather}."
    evidence = Shortfall(len(scored), half, needed)
    return Finding("small-sample", "note", f"With only {size}, {reach}.", advice, evidence=evidence, effect="blurs")


def _unshuffled(study: Study) -> Finding | None:
    parts = [split.label for split in study.run.splits.values() if split.label is not None]
    if len(parts) == 1 and (split := study.run.splits[study.search_split]).fold is not None:
        parts = [parts[0][split.fold == code] for code in range(len(study.run.folds))]
    parts = [labels for part in parts if len(labels := part[is_present(part)]) >= 5]
    if len(parts) < 2 or study.continues_series:  # a rising series is sorted by its label
        return None
    classes = len(study.run.classes)
    if study.task.has_label_sets:
        sets = label_codes(np.concatenate(parts))
        parts, classes = np.split(sets, np.cumsum([len(part) for part in parts])[:-1]), int(sets.max()) + 1
    if not _cut_while_sorted(parts, classes):
        return None
    return Finding(
        "unshuffled-split",
        "note",
        f"The rows were sorted by label when they were split, so the {len(parts)} parts hold different labels.",
        "Shuffle before splitting, and stratify by label.",
        evidence=SortedParts(len(parts)),
    )


def _cut_while_sorted(parts: list[np.ndarray], classes: int) -> bool:
    if not classes:
        in_order = all(min(np.mean(np.diff(part) < 0), np.mean(np.diff(part) > 0)) <= 0.01 for part in parts)
        ranges = sorted((part.min(), part.max()) for part in parts) if in_order else []
        return in_order and all(first[1] <= second[0] for first, second in pairwise(ranges))
    counts = np.array([np.bincount(part, minlength=classes) for part in parts])
    changes = sum(np.count_nonzero(np.diff(part)) for part in parts)
    shares, pooled = counts / counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / counts.sum()
    shuffled_changes = counts.sum() * (1 - pooled @ pooled)
    uneven = (np.ptp(shares, axis=0) >= pooled / 2)[pooled > 0].any()
    return bool(
        uneven and shuffled_changes >= 12 and changes <= min(classes + 0.01 * counts.sum(), shuffled_changes / 4)
    )


ANALYZER = Analyzer(
    "design",
    "Validation design",
    "The interval narrows with the square root of the held-out rows, or of the groups where rows come in groups: "
    "four times as many halve it.",
    analyze,
    raises=["small-sample", "unshuffled-split"],
    needs=[needs.predictions],
)
