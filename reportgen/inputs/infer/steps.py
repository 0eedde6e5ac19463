"""The steps of inference, in order. Each looks at the evidence and returns the part of a Schema that it decides."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema
from reportgen.core.settings import Settings
from reportgen.inputs.coefficients import feature_names
from reportgen.inputs.dialects import DIALECTS
from reportgen.inputs.evidence import Evidence
from reportgen.inputs.infer import classification, features, label_sets, models, prediction, splits
from reportgen.inputs.infer.label import find_label
from reportgen.inputs.infer.left_out import find_left_out
from reportgen.inputs.infer.multilabel import settle_multilabel
from reportgen.inputs.infer.quantities import settle_regression
from reportgen.inputs.infer.row_roles import find_row_roles
from reportgen.inputs.options import named_by_options
from reportgen.inputs.reading import Tables
from reportgen.inputs.stack import Stack
from reportgen.inputs.unsettled import SeveralModels, Unsettled

Step = Callable[[Evidence], Schema]


def _named_by_options(evidence: Evidence) -> Schema:
    return named_by_options(evidence.settings, resolve=evidence.stack.resolve)


def _when(task: str | None, step: Step) -> Step:
    """None stands for a task that is not decided yet."""
    return lambda evidence: step(evidence) if evidence.decided.task == task else Schema()


_EXAMPLES: tuple[Step, ...] = (
    _named_by_options,
    *(dialect.recognise for dialect in DIALECTS),
    features.find_attributions,
    find_row_roles,
    splits.name_splits,
    label_sets.find_marked_labels,
    find_label,
    label_sets.settle_listed_labels,
    _when(None, prediction.set_other_targets_apart),
)
_MODELS: tuple[Step, ...] = (models.pick_rows, models.pick_columns)
_OUTPUTS: tuple[Step, ...] = (
    _when("multilabel", settle_multilabel),
    _when(None, prediction.find_prediction),
    _when(None, settle_regression),
    _when(None, classification.set_scores_apart),
    _when(None, classification.settle_classes),
    splits.pool_folds,
    splits.settle_folds,
    find_left_out,
    features.find_features,
)


def infer_schema(tables: Tables, settings: Settings) -> tuple[Schema, Stack]:
    """Also the chosen model's rows, with what was already read of them."""
    evidence = _take(_evidence(tables, settings), (*_EXAMPLES, *_MODELS), _OUTPUTS)
    return evidence.decided, evidence.stack


def infer_models(tables: Tables, settings: Settings) -> tuple[str, ...]:
    return models.model_names(_take(_evidence(tables, settings), _EXAMPLES))


def _evidence(tables: Tables, settings: Settings) -> Evidence:
    terms = feature_names(tables.coefficients).tolist() if tables.coefficients else ()
    sources = tuple(part.name for (_, kind), part in tables.parts.found.items() if kind in ("features", "coefficients"))
    declared = features.declared_features(tables.stack, terms)
    return Evidence(tables.stack, settings, tables.listed_classes, declared, sources)


def _take(evidence: Evidence, steps: Sequence[Step], sealed_steps: Sequence[Step] = ()) -> Evidence:
    """Goes on past a question for the user where it can, and asks them all at once."""
    questions: list[Unsettled] = []
    try:
        for step in steps:
            evidence = _after(step, evidence, questions)
        evidence = evidence.sealed() if sealed_steps else evidence
        for step in sealed_steps:
            evidence = _after(step, evidence, questions)
    except InputError:
        if not questions:  # after one, an error may only follow from the provisional answer
            raise
    if not questions:
        return evidence
    message = " ".join(map(str, questions))
    several = next((question for question in questions if isinstance(question, SeveralModels)), None)
    raise SeveralModels(message, several.models) if several else InputError(message)


def _after(step: Step, evidence: Evidence, questions: list[Unsettled]) -> Evidence:
    while True:
        try:
            return evidence.given(step(evidence))
        except Unsettled as question:
            if str(question) in map(str, questions):
                raise
            questions.append(question)
            if question.provisional is None:
                raise
            evidence = evidence.given(question.provisional)
