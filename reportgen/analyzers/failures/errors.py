"""The worst errors, the features responsible for them, and all errors in groups."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.core.blocks import Bar, BarChart, Block, Examples, Share, Table, Text
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.core.run import Run
from reportgen.study import Study
from reportgen.study.attribution import worst
from reportgen.study.attribution.explainer import Attribution, Explainer
from reportgen.study.attribution.sources import Mismatch, Source, source_of
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, listing, number, percent, plural, quote, split_name

MOST_GROUPS = 10
READ_THE_ROWS = "Read the worst rows: look for wrong labels, and for a pattern that a new feature would capture."


@dataclass(frozen=True)
class Grouping:
    sentence: str = ""
    blocks: list[Block] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    private_values: dict[str, list[Any]] = field(default_factory=dict)
    next_step: str = READ_THE_ROWS


def analyze(study: Study) -> Result:
    scored = study.searched()
    run, split = study.run, study.run.splits[study.search_split]
    source = source_of(run, split, scored)
    findings = [_mismatch_finding(source.mismatch, scored)] if source.mismatch else []
    errors = scored.take(scored.loss > 0)
    if not len(errors):
        verdict = f"The model makes no error on the {plural(len(scored), f'{split_name(split.name)} row')}."
        return Result(verdict, findings=findings, values={"errors": 0}, private_values={"worst": []})
    how_wrong, order = worst.wrongness(errors, scored, source.explainer)
    shown = worst.most_wrong(errors, how_wrong)
    attribution = source.explainer.explain(shown) if source.explainer else None
    listed = worst.WorstRows(run, split, shown, attribution)
    kinds = _by_pair(run, errors, scored) if run.task == "multiclass" else _by_kind(errors, scored)
    features = _by_feature(errors, shown, attribution, source.explainer)
    title = f"The {plural(len(shown), f'worst {split_name(split.name)} error')}"
    examples = Examples(title, listed.examples(), _score_label(run, scored), order)
    return Result(
        f"{kinds.sentence} {features.sentence}".strip(),
        findings[0].advice if findings else features.next_step,
        blocks=[*kinds.blocks, *features.blocks, Text(_method(run, source, attribution)), examples],
        findings=findings,
        values={"split": split.name, "errors": len(errors), "attribution": _described(run, source.explainer)}
        | kinds.values
        | features.values,
        private_values={"worst": listed.records()} | features.private_values,
    )


def _by_kind(errors: Scored, scored: Scored) -> Grouping:
    direction, harm = worst.directions(errors), errors.weight * errors.loss
    groups = [
        (kind, int(np.count_nonzero(direction == sign)), float(harm[direction == sign].sum() / harm.sum()))
        for sign, kind in worst.KINDS[errors.task].items()
    ]
    if errors.task == "regression":
        (_, high, share), (_, low, _) = groups
        sentence = (
            f"{plural(high, 'prediction is', 'predictions are')} too high and {low:,} too low; "
            f"those too high make up {percent(share)} of the total error."
        )
    else:
        sentence = f"{_wrong_rows(errors, scored)}: {listing([plural(count, kind) for kind, count, _ in groups])}."
    rows = [(capital(kind), count, Share(share)) for kind, count, share in groups]
    by_kind = [{"kind": kind, "errors": count, "share": share} for kind, count, share in groups]
    return Grouping(
        sentence, [Table("Errors by kind", ("Kind", "Rows", "Share of the error"), rows)], {"by_kind": by_kind}
    )


def _by_pair(run: Run, errors: Scored, scored: Scored) -> Grouping:
    cells, place, counts = np.unique(errors.cell, return_inverse=True, return_counts=True)
    shares = np.bincount(place, errors.weight) / errors.total
    groups = [
        (run.classes[cells[i] // errors.classes], run.classes[cells[i] % errors.classes], int(counts[i]), shares[i])
        for i in np.argsort(-shares, kind="stable")[:MOST_GROUPS]
    ]
    label, prediction, count, _ = groups[0]
    sentence = f"{_wrong_rows(errors, scored)}."
    if count > 1:
        sentence += f" The commonest mistake is {quote(label)} taken for {quote(prediction)} ({plural(count, 'row')})."
    rows = [(label, prediction, count, Share(float(share))) for label, prediction, count, share in groups]
    table = Table("The most confused classes", ("True class", "Predicted as", "Rows", "Share of errors"), rows)
    by_pair = [dict(zip(("label", "prediction", "errors", "share"), group, strict=True)) for group in groups]
    return Grouping(sentence, [table], {"by_pair": by_pair})


def _wrong_rows(errors: Scored, scored: Scored) -> str:
    return f"The model gets {len(errors):,} of {plural(len(scored), 'row')} wrong"


def _by_feature(errors: Scored, shown: Scored, known: Attribution | None, explainer: Explainer | None) -> Grouping:
    if explainer is None or known is None:
        return Grouping()
    rows = worst.explained_sample(errors, shown, explainer)
    blamed = worst.blamed_features(rows, known if rows is shown else explainer.explain(rows)).head(MOST_GROUPS)
    scope = "the errors"
    if len(rows) < len(errors):
        scope = f"the {len(rows)} worst errors" if rows is shown else f"a seeded sample of {len(rows):,} errors"
    # A feature to blame for this many rows is in at least as many, so its name gives no single row away.
    common, rare = blamed[blamed.errors >= MIN_NAMED_ROWS], blamed[blamed.errors < MIN_NAMED_ROWS]
    blocks: list[Block] = []
    if len(blamed):
        bars = [Bar(feature, share) for feature, _, share in blamed.itertuples(index=False)]
        title = f"{quote(bars[0].label)} is the feature most responsible for {percent(bars[0].value)} of {scope}"
        blocks.append(BarChart(title, "Share of those errors", bars, percent=True, private=len(rare) > 0))
    values = {"by_feature": common.to_dict("records"), "rows_grouped_by_feature": len(rows)}
    private_values = {"by_rare_feature": rare.to_dict("records")}
    if common.empty or (len(rare) and rare.share.iloc[0] > common.share.iloc[0]):
        return Grouping("", blocks, values, private_values)
    top, share = quote(common.feature.iloc[0]), percent(common.share.iloc[0])
    hedge = "By the surrogate's estimate, " if explainer.fidelity is not None else ""
    sentence = f"{hedge}{top} pushes hardest towards the wrong answer in {share} of {scope}."
    next_step = f"{READ_THE_ROWS} Start with those where {top} misleads the model."
    return Grouping(sentence, blocks, values, private_values, next_step)


def _towards(run: Run) -> str:
    if run.task == "binary":
        return f"the class {quote(run.classes[1])}"
    return "a higher prediction" if run.task == "regression" else "the predicted class over the true one"


def _method(run: Run, source: Source, attribution: Attribution | None) -> str:
    if source.explainer is None or attribution is None:
        return source.note
    explainer, start = source.explainer, attribution.reference
    text = f"Attributions: {explainer.method}, in {explainer.units}, towards {_towards(run)}. {explainer.reference}"
    if run.task != "multiclass" and np.isfinite(start[0]):
        text += f" The reference scores {number(float(start[0]))}; a row's contributions are added to that."
    return f"{source.note} {text}".strip()


def _described(run: Run, explainer: Explainer | None) -> dict[str, Any] | None:
    if explainer is None:
        return None
    named = {name: getattr(explainer, name) for name in ("method", "units", "reference", "fidelity")}
    return named | {"towards": _towards(run)}


def _score_label(run: Run, scored: Scored) -> str:
    kind = "Probability" if scored.forecast is not None else "Score"
    return f"{kind} of {quote(run.classes[1]) if run.task == 'binary' else 'the predicted class'}"


def _mismatch_finding(mismatch: Mismatch, scored: Scored) -> Finding:
    match = mismatch.match
    if match.gap is None:
        title = "The coefficients and features do not reproduce the predicted classes, so they explain no error."
    else:
        outputs = "predictions" if scored.task == "regression" else "scores"
        title = (
            f"The coefficients and features miss the model's {outputs} on {percent(1 - match.agreement)} of the rows "
            "checked, so they explain no error."
        )
    advice = (
        "Export the features as the model saw them, after scaling and encoding and in the same row order, "
        "with full-precision coefficients from the same fit."
    )
    if mismatch.unmatched:
        advice = f"{plural(mismatch.unmatched, 'coefficient names', 'coefficients name')} no feature. {advice}"
    evidence = {"reproduced": match.agreement, "median_gap": match.gap, "unmatched_coefficients": mismatch.unmatched}
    return Finding("coefficients-mismatch", "warning", title, advice, evidence=evidence)


ANALYZER = Analyzer(
    "errors",
    "Worst errors",
    "These are the rows that the model got most wrong. Each lists the features that pushed hardest towards the wrong "
    "answer first. A contribution shows what the model relied on, not what causes the outcome.",
    analyze,
    raises=("coefficients-mismatch",),
)
