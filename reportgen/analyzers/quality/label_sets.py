"""A multilabel run label by label: scores, better thresholds, rows given no label, and labels taken for each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Estimate, Share, Table
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.stats.classes import class_scores
from reportgen.stats.intervals import Z95
from reportgen.stats.sweep import Sweep, rank, ratio
from reportgen.study import Study
from reportgen.tasks.multilabel import MICRO_F1, label_sweep
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, number, percent, quote, split_name, value_of

FEWEST_TUNED = 10  # rows with the label; a threshold chosen on fewer is luck
WORTH_MOVING = 0.02  # in micro F1
MOST_DRAWN, MOST_LISTED, MOST_PAIRS = 12, 100, 10
MOST_CELLS = 2_000_000  # rows times labels, for choosing thresholds


@dataclass(frozen=True)
class LabelScores(Record):
    rows: int
    precision: float
    recall: float
    f1: float
    best_threshold: float | None
    best_f1: float | None


@dataclass(frozen=True)
class Confusion(Record):
    missed: str
    given: str
    rows: int


@dataclass(frozen=True)
class SharedThreshold(Record):
    threshold: float
    micro_f1: float
    gain: Estimate
    clear: bool


@dataclass(frozen=True)
class Values(Record):
    split: str
    per_label: Mapping[str, LabelScores]
    rows_given_no_label: int
    rows_without_a_label: int
    shared_threshold: SharedThreshold | None
    confused: Sequence[Confusion]


def analyze(study: Study) -> Result:
    rows = study.searched()
    tuned = None if rows.scores is None else rows.sample(MOST_CELLS // rows.classes)
    values = Values(
        study.search_split,
        _per_label(study, rows, tuned),
        int(np.count_nonzero(~rows.prediction.any(axis=1))),
        int(np.count_nonzero(~rows.label.any(axis=1))),
        None if tuned is None else _shared_threshold(study, rows, tuned),
        _confused(study, rows),
    )
    verdict = (
        f"The model gives no label to {values.rows_given_no_label:,} of {len(rows):,} {split_name(values.split)} rows "
        f"({percent(values.rows_given_no_label / len(rows))}); {values.rows_without_a_label:,} truly have none."
    )
    if values.confused:
        top = values.confused[0]
        verdict += f" Most often it gives {quote(top.given)} in place of {quote(top.missed)} ({top.rows:,} rows)."
    shared, blocks = values.shared_threshold, _blocks(values)
    if shared is None or not shared.clear:
        return Result(verdict, "", blocks, values=values)
    step = (
        f"Pass --threshold {shared.threshold:g}: on these rows it raises {MICRO_F1.label} "
        f"by {value_of(shared.gain)}, to {number(shared.micro_f1, 2)}."
    )
    return Result(verdict, step, blocks, values=values, outcome="unclear")


def _best_threshold(study: Study, sweep: Sweep) -> tuple[float, float]:
    """The threshold of the highest F1, as a round number, and that F1."""
    if study.settings.redact:
        in_use = study.operating_point.threshold if study.operating_point else None
        sweep = sweep.coarse(MIN_NAMED_ROWS, [] if in_use is None else [in_use])
    f1 = ratio(2 * sweep.tp, sweep.tp + sweep.fp + sweep.positives)
    threshold = float(sweep.ranking.thresholds[f1.argmax()])
    if not study.settings.redact:
        threshold = sweep.ranking.round_between(*sweep.ranking.gap(threshold))
    return threshold, float(f1.max())


def _per_label(study: Study, rows: Scored, tuned: Scored | None) -> dict[str, LabelScores]:
    scores, counts = class_scores(rows.label, rows.prediction, rows.weight, rows.classes), rows.label.sum(axis=0)
    per_label = {}
    for code, name in enumerate(study.run.classes):
        best: tuple[float | None, float | None] = None, None
        if tuned is not None and tuned.label[:, code].sum() >= FEWEST_TUNED:
            best = _best_threshold(study, label_sweep(tuned, code))
        precision, recall, f1 = (float(each[code]) for each in (scores.precision, scores.recall, scores.f1))
        per_label[name] = LabelScores(int(counts[code]), precision, recall, f1, *best)
    return per_label


def _shared_threshold(study: Study, rows: Scored, tuned: Scored) -> SharedThreshold | None:
    assert tuned.scores is not None and rows.scores is not None
    if not tuned.label.any():
        return None
    sweep = Sweep(rank(tuned.scores.ravel()), tuned.label.ravel() == 1, np.repeat(tuned.weight, tuned.classes))
    threshold, _ = _best_threshold(study, sweep)
    # One number is fitted to every label's rows, so two digits lose nothing that would last.
    threshold = threshold if study.settings.redact else float(f"{threshold:.2g}")
    moved = replace(rows, prediction=study.task.predict(rows.scores, threshold))
    gain = MICRO_F1.difference(moved, rows)
    clear = gain.z > Z95 and gain.estimate.value is not None and gain.estimate.value >= WORTH_MOVING
    return SharedThreshold(threshold, MICRO_F1.point(moved), gain.estimate, clear)


def _confused(study: Study, rows: Scored) -> list[Confusion]:
    """Pairs of a label that was missed and one that was wrongly given to the same row."""
    missed, given = rows.label > rows.prediction, rows.prediction > rows.label
    both = missed.any(axis=1) & given.any(axis=1)
    counts = (missed[both].T.astype(np.float32) @ given[both].astype(np.float32)).astype(int)
    least, names = MIN_NAMED_ROWS if study.settings.redact else 2, study.run.classes
    pairs = [divmod(int(cell), rows.classes) for cell in np.argsort(-counts, axis=None, kind="stable")[:MOST_PAIRS]]
    return [Confusion(names[a], names[b], int(counts[a, b])) for a, b in pairs if counts[a, b] >= least]


def _blocks(values: Values) -> list[Block]:
    occurring = {name: scores for name, scores in values.per_label.items() if scores.rows}
    weakest = sorted(occurring.items(), key=lambda pair: (pair[1].f1, -pair[1].rows))
    bars = [Bar(name, scores.f1) for name, scores in weakest if scores.rows >= MIN_NAMED_ROWS][:MOST_DRAWN]
    blocks: list[Block] = []
    if bars:
        title = f"{quote(bars[0].label)} is the weakest label of {MIN_NAMED_ROWS} rows or more"
        blocks.append(BarChart(title, "F1", bars, "dots"))
    if values.confused:
        pairs: list[list[Cell]] = [[each.missed, each.given, each.rows] for each in values.confused]
        blocks.append(Table("Labels taken for each other", ["Missed", "Given instead", "Rows"], pairs))
    cells: list[list[Cell]] = [
        [name, s.rows, Share(s.precision), Share(s.recall), Share(s.f1), _threshold_cell(s), Share(s.best_f1)]
        for name, s in weakest[:MOST_LISTED]
    ]
    note = f"A label needs {FEWEST_TUNED} rows for a threshold of its own. These rows chose it, so they flatter it."
    if absent := len(values.per_label) - len(occurring):
        note += f" {absent:,} of the labels have no row here; like scikit-learn, the macro averages count them as 0."
    columns = ["Label", "Rows", "Precision", "Recall", "F1", "Best threshold", "F1 there"]
    title = capital(f"by label on {split_name(values.split)}, weakest first")
    return [*blocks, Table(title, columns, cells, note, folded=len(cells) > MOST_DRAWN)]


def _threshold_cell(scores: LabelScores) -> Cell:
    return None if scores.best_threshold is None else f"{scores.best_threshold:g}"


ANALYZER = Analyzer(
    "label_sets",
    "Label by label",
    "Each label is a yes-or-no question of its own. Rare labels seldom reach a probability of 0.5, so a lower "
    "threshold often finds more of them than it costs in false alarms.",
    analyze,
    needs=[needs.label_sets, needs.predictions],
)
