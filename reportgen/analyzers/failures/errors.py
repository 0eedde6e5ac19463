"""The worst errors, the features responsible for them, and all errors in groups."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.analyzers.failures.cause_costs import Cause
from reportgen.analyzers.failures.error_flags import error_flags
from reportgen.analyzers.failures.error_groups import Blame, ByFeature, ByKind, by_feature, by_kind
from reportgen.analyzers.failures.error_views import explained, rows_of_pairs, with_confused_pairs
from reportgen.core.blocks import Examples, Text
from reportgen.core.record import Record, inline, optional
from reportgen.core.report import Finding
from reportgen.core.run import Run, Split
from reportgen.study import Study
from reportgen.study.attribution import worst
from reportgen.study.attribution.explainer import Attribution, Explainer, has_class_outputs
from reportgen.study.attribution.sources import Mismatch, Source, searched_source
from reportgen.study.examples import can_be_seen
from reportgen.tasks.scored import Scored
from reportgen.wording import number, percent, plural, quote, split_name

SUPPLY_TRAINING = "To see each error's nearest training rows and likely cause, supply the training rows with {}."


@dataclass(frozen=True)
class Method(Record):
    method: str
    units: str
    reference: str
    fidelity: float | None
    towards: str


@dataclass(frozen=True)
class Values(Record):
    split: str
    errors: int
    attribution: Method | None
    kinds: ByKind | None = inline()
    features: ByFeature | None = inline()
    by_cause: Sequence[Cause] | None = optional()


@dataclass(frozen=True)
class Rows(Record):
    worst: Sequence[worst.WorstRow]
    by_rare_feature: Sequence[Blame] | None = optional()


@dataclass(frozen=True)
class Evidence(Record):
    reproduced: float
    median_gap: float | None
    unmatched_coefficients: int


def analyze(study: Study) -> Result:
    scored, redact = study.searched(), study.settings.redact
    run, split = study.run, study.run.splits[study.search_split]
    source = searched_source(study)
    findings = [_mismatch_finding(source.mismatch, scored)] if source.mismatch else []
    errors = scored.take(scored.loss > 0)
    if not len(errors):
        verdict = f"The model makes no error on the {plural(len(scored), f'{split_name(split.name)} row')}."
        return Result(verdict, findings=findings, values=Values(split.name, 0, None), private_values=Rows([]))
    how_wrong, order = worst.wrongness(errors, scored, source.explainer)
    shown = worst.most_wrong(errors, how_wrong)
    attribution = source.explainer.explain(shown) if source.explainer else None
    listed = worst.WorstRows(run, split, shown, attribution)
    kinds = by_kind(run, split.name, errors, scored, redact)
    features = by_feature(errors, shown, attribution, source.explainer)
    title, added = _title(split.name, shown, is_ranked=bool(how_wrong.any()))
    more = rows_of_pairs(study, errors, how_wrong, kinds, shown)
    examples = Examples(title, listed.examples(), _score_label(run, scored), order + added, more=more)
    seen = explained(study, errors, shown, examples, listed.records())
    causes, method = seen.causes, _method(study, source, attribution, seen.has_neighbours)
    next_step = causes.remedy if causes else ""
    return Result(
        " ".join(filter(None, [kinds.sentence, causes.sentence if causes else "", features.sentence])),
        findings[0].advice if findings else next_step,
        [
            *([causes.table] if causes else []),
            *with_confused_pairs(study, errors, how_wrong, kinds),
            *features.blocks,
            *([Text(method)] if method else []),
            seen.examples,
        ],
        findings,
        Values(
            split.name,
            len(errors),
            _described(study, source.explainer),
            kinds.values,
            features.values,
            causes.values if causes else None,
        ),
        Rows(seen.records, features.rare),
    )


def _title(split: str, shown: Scored, is_ranked: bool) -> tuple[str, str]:
    """And a sentence on the rows that follow the worst, if any do."""
    if not is_ranked:
        return f"{len(shown):,} of the {split_name(split)} errors", ""
    leading = min(len(shown), worst.MOST_SHOWN)
    title = f"The {plural(leading, f'worst {split_name(split)} error')}"
    if not (added := len(shown) - leading):
        return title, ""
    kind = shown.task.error_kinds[int(worst.directions(shown)[-1])]
    return (
        f"{title}, and {added} of the other kind",
        f" Few or none of the worst {leading} are of the kind {quote(kind)}, so the next worst of those follow.",
    )


def _is_raw(split: Split) -> bool:
    """Whether the model read texts, images or embeddings, so that there are no features to ask for."""
    return (can_be_seen(split) or split.embeddings is not None) and not len(split.features.columns)


def _method(study: Study, source: Source, attribution: Attribution | None, has_neighbours: bool) -> str:
    if source.explainer is None or attribution is None:
        split = study.run.splits[study.search_split]
        if source.mismatch or not _is_raw(split):
            return source.note
        needed = "text" if split.text is not None and split.embeddings is None else "embeddings"
        return "" if has_neighbours or study.settings.redact else SUPPLY_TRAINING.format(f"their {needed}")
    explainer, start = source.explainer, attribution.reference
    towards = study.task.towards(study.run.classes)
    text = f"Attributions: {explainer.method}, in {explainer.units}, towards {towards}. {explainer.reference}"
    if not has_class_outputs(study.searched()) and np.isfinite(start[0]):
        text += f" The reference scores {number(float(start[0]))}; a row's contributions are added to that."
    return f"{source.note} {text}".strip()


def _described(study: Study, explainer: Explainer | None) -> Method | None:
    if explainer is None:
        return None
    towards = study.task.towards(study.run.classes)
    return Method(explainer.method, explainer.units, explainer.reference, explainer.fidelity, towards)


def _score_label(run: Run, scored: Scored) -> str:
    kind = "Probability" if scored.probabilities or scored.confidence is not None else "Score"
    return f"{kind} of {scored.task.score_subject(run.classes)}"


def _mismatch_finding(mismatch: Mismatch, scored: Scored) -> Finding:
    match = mismatch.match
    if match.gap is None:
        title = "The coefficients and features do not reproduce the predicted classes, so they explain no error."
    else:
        outputs = "predictions" if scored.task.has_quantity else "scores"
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
    evidence = Evidence(match.agreement, match.gap, mismatch.unmatched)
    return Finding("coefficients-mismatch", "warning", title, advice, evidence=evidence)


ANALYZER = Analyzer(
    "errors",
    "Worst errors",
    "Errors are grouped by kind and, where it can be told, by the feature that pushed hardest towards the wrong "
    "answer. A contribution shows what the model relied on, not what causes the outcome. A likely cause rests on the "
    "ten nearest training rows, and is a lead to check.",
    analyze,
    raises=("coefficients-mismatch",),
    needs=[needs.predictions],
    flags=error_flags,
)
