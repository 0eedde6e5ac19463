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
    wrong = f"The model gets {len(errors):,} of {plural(len(scored), f'{split_name(split)} row')} wrong"
    if has_class_outputs(errors):
        return _by_pair(run, split, errors, wrong, redact)
    direction, harm = worst.directions(errors), errors.weight * errors.loss
    kinds = [
        Kind(kind, int(np.count_nonzero(direction == sign)), float(harm[direction == sign].sum() / harm.sum()))
        for sign, kind in errors.task.error_kinds.items()
    ]
    if redact and parts_few([kind.errors for kind in kinds]):
        return KindGroups(f"{wrong}.", [], ByKind(by_kind=[]))
    if errors.task.has_quantity:
        high, low = kinds
        sentence = (
            f"{plural(high.errors, 'prediction is', 'predictions are')} too high and {low.errors:,} too low; "
            f"those too high make up {percent(high.share)} of the total error."
        )
    elif errors.task.has_label_sets:
        sentence = f"{wrong} in at least one label."
    else:
        sentence = f"{wrong}: {listing([plural(kind.errors, kind.kind) for kind in kinds])}."
    rows = [(capital(kind.kind), kind.errors, Share(kind.share)) for kind in kinds]
    table = Table(f"{capital(split_name(split))} errors by kind", ("Kind", "Rows", "Share of the error"), rows)
    return KindGroups(sentence, [table], ByKind(by_kind=kinds))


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
        sentence += f" The commonest {split_name(split)} mistake is {mistake} ({plural(top.errors, 'row')})."
    rows = [(pair.label, pair.prediction, pair.errors, Share(pair.share)) for pair in pairs]
    table = Table(
        f"The most confused classes on {split_name(split)}",
        ("True class", "Predicted as", "Rows", "Share of errors"),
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
