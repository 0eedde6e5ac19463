"""All the errors in groups: by kind, by pair of classes, and by the feature most responsible."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Bar, BarChart, Block, Share, Table
from reportgen.core.record import Record, optional
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.core.run import Run
from reportgen.study.attribution import worst
from reportgen.study.attribution.explainer import Attribution, Explainer, has_class_outputs
from reportgen.study.small_groups import parts_few, shown_groups
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, listing, percent, plural, quote, split_name

MOST_GROUPS = 10


@dataclass(frozen=True)
class Kind(Record):
    kind: str
    errors: int
    share: float


@dataclass(frozen=True)
class Pair(Record):
    label: str
    prediction: str
    errors: int
    share: float


@dataclass(frozen=True)
class Blame(Record):
    feature: str
    errors: int
    share: float


@dataclass(frozen=True)
class ByKind(Record):
    by_kind: Sequence[Kind] | None = optional()
    by_pair: Sequence[Pair] | None = optional()


@dataclass(frozen=True)
class ByFeature(Record):
    by_feature: Sequence[Blame]
    rows_grouped_by_feature: int


@dataclass(frozen=True)
class KindGroups:
    sentence: str
    blocks: Sequence[Block]
    values: ByKind


@dataclass(frozen=True)
class FeatureGroups:
    sentence: str = ""
    blocks: Sequence[Block] = ()
    values: ByFeature | None = None
    rare: Sequence[Blame] | None = None


def by_kind(run: Run, split: str, errors: Scored, scored: Scored, redact: bool) -> KindGroups:
    # A sample holds more of a rare class, so its own counts would show too many of that class's errors.
    whole = run.splits[split]
    behind, about = whole.rows_behind(errors.rows), "about " * bool(whole.total_rows)
    rows_scored = plural(round(whole.rows_behind(scored.rows).sum()), f"{split_name(split)} row")
    wrong = f"The model gets {about}{round(behind.sum()):,} of {rows_scored} wrong"
    if has_class_outputs(errors):
        return _by_pair(run, split, errors, wrong, redact)
    direction, harm = worst.directions(errors), errors.weight * errors.loss
    kinds = [
        Kind(kind, int(np.count_nonzero(direction == sign)), float(harm[direction == sign].sum() / harm.sum()))
        for sign, kind in errors.task.error_kinds.items()
    ]
    if redact and parts_few([kind.errors for kind in kinds]):
        return KindGroups(f"{wrong}.", [], ByKind(by_kind=[]))
    counts = [round(behind[direction == sign].sum()) for sign in errors.task.error_kinds]
    if errors.task.has_quantity:
        sentence = (
            f"{capital(about)}{plural(counts[0], 'prediction is', 'predictions are')} too high and {counts[1]:,} too "
            f"low; those too high make up {percent(kinds[0].share)} of the total error."
        )
    elif errors.task.has_label_sets:
        sentence = f"{wrong} in at least one label."
    else:
        sentence = f"{wrong}: {listing([plural(count, kind.kind) for count, kind in zip(counts, kinds, strict=True)])}."
    rows = [(capital(kind.kind), kind.errors, Share(kind.share)) for kind in kinds]
    titles = "Kind", capital(f"{_counted_row(run, split)}s"), "Share of the error"
    table = Table(f"{capital(split_name(split))} errors by kind", titles, rows)
    return KindGroups(sentence, [table], ByKind(by_kind=kinds))


def _counted_row(run: Run, split: str) -> str:
    return "sampled row" if run.splits[split].total_rows else "row"


def _by_pair(run: Run, split: str, errors: Scored, wrong: str, redact: bool) -> KindGroups:
    cells, place, counts = np.unique(errors.cell, return_inverse=True, return_counts=True)
    shares = np.bincount(place, errors.weight) / errors.total
    shown = shown_groups(counts, redact) if redact else np.arange(len(cells))
    labels, predictions = np.divmod(cells, errors.classes)
    pairs = [
        Pair(run.classes[labels[i]], run.classes[predictions[i]], int(counts[i]), float(shares[i]))
        for i in shown[np.argsort(-shares[shown], kind="stable")[:MOST_GROUPS]]
    ]
    sentence = f"{wrong}."
    if pairs and (top := pairs[0]).errors > 1:
        mistake = f"{quote(top.label)} taken for {quote(top.prediction)}"
        count = plural(top.errors, _counted_row(run, split))
        sentence += f" The commonest {split_name(split)} mistake is {mistake} ({count})."
    rows = [(pair.label, pair.prediction, pair.errors, Share(pair.share)) for pair in pairs]
    table = Table(
        f"The most confused classes on {split_name(split)}",
        ("True class", "Predicted as", capital(f"{_counted_row(run, split)}s"), "Share of errors"),
        rows,
        pairs=[(pair.label, pair.prediction) for pair in pairs],
    )
    return KindGroups(sentence, [table] if rows else [], ByKind(by_pair=pairs))


def by_feature(errors: Scored, shown: Scored, known: Attribution | None, explainer: Explainer | None) -> FeatureGroups:
    """`known` explains the rows `shown`."""
    if explainer is None or known is None:
        return FeatureGroups()
    rows = worst.explained_sample(errors, shown, explainer)
    table = worst.blamed_features(rows, known if rows is shown else explainer.explain(rows)).head(MOST_GROUPS)
    blamed = [Blame(*row) for row in table.itertuples(index=False)]
    scope = "the errors"
    if len(rows) < len(errors):
        scope = f"the {len(rows)} worst errors" if rows is shown else f"a seeded sample of {len(rows):,} errors"
    # A feature to blame for this many rows is in at least as many, so its name gives no single row away.
    common = [blame for blame in blamed if blame.errors >= MIN_NAMED_ROWS]
    rare = [blame for blame in blamed if blame.errors < MIN_NAMED_ROWS]
    values = ByFeature(common, len(rows))
    if not blamed:
        return FeatureGroups(values=values, rare=rare)
    top = blamed[0]
    title = f"{quote(top.feature)} is the feature most responsible for {percent(top.share)} of {scope}"
    bars = [Bar(blame.feature, blame.share) for blame in blamed]
    chart = BarChart(title, "Share of those errors", bars, percent=True, private=bool(rare))
    if top.errors < MIN_NAMED_ROWS:
        return FeatureGroups("", [chart], values, rare)
    hedge = "By the surrogate's estimate, " if explainer.fidelity is not None else ""
    sentence = f"{quote(top.feature)} pushes hardest towards the wrong answer in {percent(top.share)} of {scope}."
    return FeatureGroups(hedge + sentence, [chart], values, rare)
