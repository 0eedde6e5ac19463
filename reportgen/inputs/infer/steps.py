"""The steps of inference, in order. Each looks at the evidence and returns the part of a Schema that it decides."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema
from reportgen.core.settings import Settings
from reportgen.inputs.coefficients import feature_names
from reportgen.inputs.dialects import DIALECTS
from reportgen.inputs.evidence import Evidence
from reportgen.inputs.infer import (
    classification,
    features,
    intervals,
    label_sets,
    media,
    models,
    prediction,
    series,
    splits,
)
from reportgen.inputs.infer.free_answers import settle_answers
from reportgen.inputs.infer.label import find_label
from reportgen.inputs.infer.left_out import find_left_out
from reportgen.inputs.infer.multilabel import settle_multilabel
from reportgen.inputs.infer.quantities import settle_regression
from reportgen.inputs.infer.row_roles import find_id, find_row_roles
from reportgen.inputs.options import cost_columns, low_scores, named_by_options, protected_columns
from reportgen.inputs.reading import Tables
from reportgen.inputs.stack import Stack
from reportgen.inputs.unsettled import SeveralModels, Unsettled

Step = Callable[[Evidence], Schema]


def _named_by_options(evidence: Evidence) -> Schema:
    return named_by_options(evidence.settings, resolve=evidence.stack.resolve)


def _costs(evidence: Evidence) -> Schema:
    return cost_columns(evidence.decided, evidence.settings, evidence.stack.resolve)


def _protected(evidence: Evidence) -> Schema:
    """Last, so that these columns are whatever they would have been without the option."""
    return protected_columns(evidence.decided, evidence.settings, evidence.stack.resolve)


def _low_scores(evidence: Evidence) -> Schema:
    return low_scores(evidence.decided, evidence.settings)


def _when(task: str | None, step: Step) -> Step:
    """None stands for a task that is not decided yet."""
    return lambda evidence: step(evidence) if evidence.decided.task == task else Schema()


_EXAMPLES: tuple[Step, ...] = (
    _named_by_options,
    media.find_embeddings,
    *(dialect.recognise for dialect in DIALECTS),
    features.find_attributions,
    find_row_roles,
    splits.name_splits,
    label_sets.find_marked_labels,
    find_label,
    label_sets.settle_listed_labels,
    _costs,
    _when(None, intervals.set_intervals_apart),
    _when(None, prediction.set_other_targets_apart),
)
_MODELS: tuple[Step, ...] = (models.pick_rows, models.pick_columns)
_OUTPUTS: tuple[Step, ...] = (
    find_id,
    _when("multilabel", settle_multilabel),
    _when(None, prediction.find_prediction),
    _when(None, intervals.find_centre),
    _when(None, settle_regression),
    _when("regression", intervals.settle_intervals),
    _when("regression", series.find_periods),
    _when("regression", series.find_series),
    _when(None, classification.set_scores_apart),
    _when(None, settle_answers),
    _when(None, classification.settle_classes),
    _low_scores,
    splits.pool_folds,
    splits.settle_folds,
    media.find_images,
    find_left_out,
    features.find_features,
    _protected,
)


def infer_schema(tables: Tables, settings: Settings) -> tuple[Schema, Stack]:
    """Also the chosen model's rows, with what was already read of them."""
    evidence = _take(_evidence(tables, settings), (*_EXAMPLES, *_MODELS), _OUTPUTS)
    return evidence.decided, evidence.stack


def infer_what_can_be(tables: Tables, settings: Settings) -> Schema:
    """From a few of the rows, which may lack a class. Whatever is wrong with the run is raised when more are read."""
    evidence = _evidence(tables, settings)
    for step in (*_EXAMPLES, *_MODELS, *_OUTPUTS):
        with suppress(InputError):
            evidence = evidence.sealed() if step is _OUTPUTS[0] else evidence
            evidence = _after(step, evidence, [])
        if step is find_label and not evidence.has("label"):
            break
    return evidence.decided


def infer_models(tables: Tables, settings: Settings) -> tuple[str, ...]:
    return tuple(models.several_models(_take(_evidence(tables, settings), _EXAMPLES)))


def infer_each_model(tables: Tables, settings: Settings) -> Iterator[tuple[Schema, Stack, Settings]]:
    """What `infer_schema` gives under each value of --model, without repeating what the models share."""
    shared = _take(_evidence(tables, settings), _EXAMPLES)
    for name, picked in models.several_models(shared).items():
        own = replace(shared, settings=replace(settings, model=name)).given(picked)
        evidence = _take(own, [models.pick_columns] if picked.having("model") else [], _OUTPUTS)
        yield evidence.decided, evidence.stack, evidence.settings


def _evidence(tables: Tables, settings: Settings) -> Evidence:
    terms = feature_names(tables.coefficients) if tables.coefficients else None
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
