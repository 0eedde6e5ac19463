"""How far annotators agree with each other, which bounds how well a model can be seen to do."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.failures.agreement_ceiling import Ceiling, beside_the_model
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Estimate, Figures, Heatmap, Share, Table, Text
from reportgen.core.record import Record, optional
from reportgen.core.records import Annotations
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats import agreement
from reportgen.stats.intervals import Z95
from reportgen.stats.trends import ONE_SIDED_Z
from reportgen.study import Study
from reportgen.study.small_groups import parts_few
from reportgen.wording import interval_of, percent, plural, short_name, value_of

LOW = 0.6  # where Landis and Koch's “substantial” begins
RELIABLE = 2 / 3  # Krippendorff's floor for drawing even tentative conclusions
GOOD = 0.8  # Krippendorff's bar for relying on the labels
MOST_LABELS = 20
MOST_PAIRED = 6


@dataclass(frozen=True)
class Values(Record):
    observed: float
    expected: float
    cohen_kappa: float | None
    cohen_kappa_interval: list[float | None] | None
    fleiss_kappa: float | None
    krippendorff_alpha: float | None
    items_: int
    annotators: int
    krippendorff_alpha_ordinal: float | None = optional()
    krippendorff_alpha_interval: float | None = optional()
    ceiling: Ceiling | None = optional()


@dataclass(frozen=True)
class Evidence(Record):
    coefficient: str
    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class _Judged:
    """The coefficient that the verdict rests on."""

    name: str
    estimate: Estimate
    at_most: float
    said: str
    figures: list[tuple[str, Cell]]


def analyze(study: Study) -> Result:
    notes = study.run.annotations
    if notes is None:
        raise Skipped("Add an annotations table: a column per annotator, or the columns id, annotator and label.")
    shared = int((np.bincount(notes.item) > 1).sum())
    if not shared:
        raise Skipped("Have at least two annotators label the same items: no item here has two labels.")
    numbers = pd.to_numeric(pd.Series(notes.labels), errors="coerce").to_numpy(dtype=float)
    numeric = bool(np.isfinite(numbers).all())
    is_regression = bool(study.run.task) and study.task.has_quantity
    measured = numeric and (is_regression or (len(numbers) > MOST_LABELS and bool((numbers % 1).any())))
    judged, values = _nominal(notes, shared)
    if measured:
        judged = _interval(notes, numbers, shared)
        values = replace(values, krippendorff_alpha_interval=judged.estimate.value)
    elif numeric and len(numbers) > 2:
        ordinal = agreement.krippendorff_ordinal(notes.item, numbers[notes.label])
        judged.figures.append(("Alpha, if the labels are an ordered scale", ordinal))
        values = replace(values, krippendorff_alpha_ordinal=ordinal.value)
    result = _judge(judged)
    beside, ceiling = beside_the_model(study, notes, numbers if measured else None)
    details = [] if measured else _details(notes, study.settings.redact)
    return replace(
        result,
        verdict=f"{result.verdict} {beside.verdict}".strip(),
        next_step=result.next_step or beside.next_step,
        blocks=[Figures(judged.figures), *details, *beside.blocks, *map(Text, notes.notes)],
        values=replace(values, ceiling=ceiling),
    )


def _both(notes: Annotations, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
    """Two annotators' labels for the items that both saw."""
    labels = np.full((2, notes.items), -1)
    for row, annotator in enumerate((first, second)):
        own = notes.annotator == annotator
        labels[row, notes.item[own]] = notes.label[own]
    both = (labels >= 0).all(axis=0)
    return labels[0, both], labels[1, both]


def _active(notes: Annotations) -> list[int]:
    """The annotators who gave any label, the busiest first."""
    counts = np.bincount(notes.annotator)
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()


def _nominal(notes: Annotations, shared: int) -> tuple[_Judged, Values]:
    active = _active(notes)
    fleiss, alpha = agreement.fleiss(notes.item, notes.label), agreement.krippendorff(notes.item, notes.label)
    cohen = agreement.cohen(*_both(notes, *active)) if len(active) == 2 else None
    name, main = ("Cohen's kappa", cohen) if cohen else ("Fleiss' kappa", fleiss)
    coefficients = {name: main, "Fleiss' kappa": fleiss, "Krippendorff's alpha": alpha}
    said = (
        f"On {plural(shared, 'item')}, {'the two' if cohen else f'any two of the {len(active):,}'} annotators agree "
        f"{percent(main.observed)} of the time, where chance would give {percent(main.expected)}"
    )
    figures: list[tuple[str, Cell]] = [
        ("Observed agreement", Share(main.observed)),
        ("Expected by chance", Share(main.expected)),
        *((title, each.estimate) for title, each in coefficients.items()),
    ]
    values = Values(
        main.observed,
        main.expected,
        cohen.estimate.value if cohen else None,
        [cohen.estimate.low, cohen.estimate.high] if cohen else None,
        fleiss.estimate.value,
        alpha.estimate.value,
        shared,
        len(active),
    )
    at_most = 1.0 if main.estimate.value is None else main.at_most(ONE_SIDED_Z)
    return _Judged(name, main.estimate, at_most, said, figures), values


def _interval(notes: Annotations, numbers: np.ndarray, shared: int) -> _Judged:
    alpha, name = agreement.krippendorff_interval(notes.item, numbers[notes.label]), "Krippendorff's interval alpha"
    said = f"On {plural(shared, 'item')}, the annotators' numbers are compared by how far apart they are"
    at_most = 1.0
    if alpha.value is not None and alpha.high is not None and shared >= MIN_NAMED_ROWS:
        at_most = alpha.value + (alpha.high - alpha.value) * ONE_SIDED_Z / Z95
    return _Judged(name, alpha, at_most, said, [(name, alpha)])


def _judge(judged: _Judged) -> Result:
    estimate = judged.estimate
    if estimate.value is None:
        undefined = f"Agreement beyond chance is undefined: {estimate.reason}."
        return Result(undefined, "Have items of every class labelled.", outcome="unclear")
    figure = f"{judged.name} is {value_of(estimate)} (95% interval {interval_of(estimate)})"
    if estimate.value < LOW and judged.at_most < RELIABLE:
        advice = (
            "Go through the disputed items together, tighten the labelling guidelines, and label again, by majority "
            "where they still differ. Until then, part of the model's measured error is the labels' own."
        )
        evidence = Evidence(judged.name, estimate.value, estimate.low, estimate.high)
        title = f"The annotators agree too little for the labels to be reliable: {figure}."
        finding = Finding(
            "low-agreement", "warning", title, advice, evidence=evidence, effect="blurs", heading="Unreliable labels"
        )
        return Result(f"{judged.said}. That is low: {figure}.", advice, findings=[finding])
    if estimate.low is None or estimate.low < LOW:
        sign = "looks low, but these items do not settle it" if estimate.value < LOW else "may yet be low"
        more = "Have more items labelled by at least two annotators."
        return Result(f"{judged.said}. {figure}, which {sign}.", more, outcome="unclear")
    grade = "good" if estimate.value >= GOOD else "moderate"
    return Result(f"{judged.said}. That is {grade}: {figure}.", outcome="passed")


def _details(notes: Annotations, redact: bool) -> list[Block]:
    active, counts = _active(notes), np.bincount(notes.label, minlength=len(notes.labels))
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_LABELS, np.count_nonzero(counts))])
    names = [short_name(notes.labels[code]) for code in shown]
    items = np.bincount(np.unique(notes.item.astype(np.int64) * len(counts) + notes.label) % len(counts))
    private = bool(items[shown].min() < MIN_NAMED_ROWS)
    if len(active) == 2:
        first, second = sorted(active)
        place = np.full(len(counts), len(shown))
        place[shown] = np.arange(len(shown))
        rows, columns = (place[labels] for labels in _both(notes, first, second))
        table = np.bincount(rows * (len(shown) + 1) + columns, minlength=(len(shown) + 1) ** 2)
        cells = table.reshape(len(shown) + 1, -1)[:-1, :-1].tolist()
        title = f"The annotators differ on {plural(int((rows != columns).sum()), 'item')}, off the diagonal"
        across, down = short_name(notes.annotators[second]), short_name(notes.annotators[first])
        private |= redact and parts_few(table)
        return [Heatmap(title, across, down, names, names, cells, private=private)]
    others = np.bincount(notes.item)[notes.item] - 1
    seconded = np.bincount(notes.label, agreement.matches(notes.item, notes.label))
    shares = seconded[shown] / np.maximum(np.bincount(notes.label, others)[shown], 1)
    bars = sorted((Bar(name, float(share)) for name, share in zip(names, shares, strict=True)), key=lambda b: b.value)
    title = f"Annotators agree least on “{bars[0].label}”"
    chart = BarChart(title, "How often another annotator gives the same label", bars, percent=True, private=private)
    return [chart, *_pairs(notes, active)]


def _pairs(notes: Annotations, active: list[int]) -> list[Block]:
    rows: list[list[Cell]] = []
    for pair in combinations(sorted(active[:MOST_PAIRED]), 2):
        first, second = _both(notes, *pair)
        if len(first) >= MIN_NAMED_ROWS:
            kappa = agreement.cohen(first, second)
            names = " and ".join(short_name(notes.annotators[who]) for who in pair)
            rows.append([names, len(first), Share(kappa.observed), kappa.estimate])
    note = f"Among the {MOST_PAIRED} annotators who gave the most labels." if len(active) > MOST_PAIRED else ""
    columns = ["Annotators", "Items", "Agree", "Cohen's kappa"]
    return [Table("Each pair of annotators", columns, rows, note, folded=len(rows) > 6)] if rows else []


ANALYZER = Analyzer(
    "agreement",
    "Annotator agreement",
    "Kappa and alpha are the agreement beyond what chance gives: 0 is guessing, 1 is perfect, and under 0.6 is low. "
    "Where people disagree, a model is marked wrong for answers that some of them would give, so their agreement is "
    "a practical ceiling on its score.",
    analyze,
    raises=("low-agreement",),
)
