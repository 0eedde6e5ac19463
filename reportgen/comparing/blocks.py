"""The tables and charts of the comparison with a baseline."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reportgen.comparing import curves, words
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.moves import moved_counts
from reportgen.comparing.review import Review
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Figures, Table, Text
from reportgen.outputs.html_tables import decimals_in
from reportgen.outputs.written import written
from reportgen.stats.binning import plain
from reportgen.study.examples import as_given, whereabouts
from reportgen.wording import capital, p_value, split_name


def blocks_of(review: Review, listed: Mapping[str, np.ndarray]) -> Iterator[Block]:
    """`listed` holds the places of the rows to list, by the way that they moved."""
    if review.differences:
        yield Text("What changed since the baseline:", review.differences)
    yield _changes_table(review)
    if isinstance(review.baseline, Candidate):
        yield from curves.overlaid(review.current, review.baseline, review.contrast, review.classes)
    else:
        yield _intervals_chart(review)
    if pair := review.contrast.on.pair:
        split = capital(split_name(review.contrast.on.split))
        yield Figures([(f"{split} rows {kind}", count) for kind, count in moved_counts(pair).items()])
    if review.slices:
        yield _slices_table(review)
    yield from (_rows_table(review, kind, places) for kind, places in listed.items() if len(places))
    items = [*(f"New: {id}" for id in review.new_findings), *(f"Gone: {id}" for id in review.gone_findings)]
    if items:
        yield Text("Findings that differ from the baseline's:", items)


def _changes_table(review: Review) -> Table:
    on, judgement = review.contrast.on, review.judgement
    leading = {each.metric: each.change for each in (*judgement.regressions, judgement.headline)}
    rows: list[list[Cell]] = []
    changes = leading | review.contrast.changes
    decimals = decimals_in([change.difference for change in changes.values()])
    for (metric, change), places in zip(changes.items(), decimals, strict=True):
        before, now, *_ = written(change, places)
        test = change.method if change.p_value is None else f"{change.method}, {p_value(change.p_value)}"
        outcome = "no clear change" if change.outcome == "unclear" else change.outcome
        rows.append([capital(metric.label), before, now, change.difference, outcome, test])
    note = words.how_paired(on.pair) if on.pair else "Unpaired: each interval is combined from the two runs' own."
    threshold = review.study.settings.threshold
    if threshold is not None and threshold == review.baseline.recipe.threshold:
        note += f" Both runs are cut at {plain(threshold)}; a reportgen.toml of the baseline's own can set another."
    return Table(
        f"{capital(split_name(on.split))} metrics against the baseline",
        ["Metric", "Baseline", "This run", "Difference", "Outcome", "Test"],
        rows,
        note=note,
    )


def _intervals_chart(review: Review) -> BarChart:
    on, lead = review.contrast.on, review.judgement.lead
    now, before = (
        review.current.estimate(on.split, lead.metric),
        review.baseline.estimate(on.earlier_split, lead.metric),
    )
    bars = [
        Bar(name, value, own.low, own.high, name) if own.value == value else Bar(name, value, series=name)
        for name, value, own in (
            (curves.current_name(on.split), lead.change.value, now),
            (curves.EARLIER, lead.change.baseline, before),
        )
    ]
    return BarChart(capital(words.movement(review, lead)), lead.metric.label, bars, "dots")


def _slices_table(review: Review) -> Table:
    study, task = review.study, review.study.task
    rows: list[list[Cell]] = [
        [
            *(words.where(found), found.rows, task.loss_cell(found.baseline_error), task.loss_cell(found.error)),
            *(found.worsened, found.improved, "confirmed" if found.confirmed else "unconfirmed"),
        ]
        for found in review.slices
    ]
    return Table(
        f"{capital(split_name(study.search_split))} slices whose {task.loss_name} rose more than the rest's",
        ["Slice", "Rows", "Baseline", "This run", *map(capital, task.loss_moves), "Evidence"],
        rows,
        note=study.sample.note(study.search_split, done="Found in").strip(),
    )


def _rows_table(review: Review, kind: str, places: np.ndarray) -> Table:
    study, pair = review.study, review.searched
    assert pair and isinstance(review.baseline, Candidate)
    classes = review.baseline.class_names

    def shown(answers: np.ndarray) -> Sequence[Cell]:
        return [as_given(study.task.written(answer, classes)) for answer in answers[places]]

    rows, split = pair.current.rows[places].tolist(), study.run.splits[study.search_split]
    columns = {
        "Where": [whereabouts(split, row) for row in rows],
        "Label": shown(pair.current.label),
        "Baseline": shown(pair.earlier.prediction),
        "This run": shown(pair.current.prediction),
    }
    moved = f"the {len(rows)} of {moved_counts(pair)[kind]:,} that moved most"
    title = f"{capital(split_name(study.search_split))} rows {kind}: {moved}"
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)), folded=True, private=True)
