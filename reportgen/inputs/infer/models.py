"""Several models in one table are never pooled: one is picked, or they are named."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from reportgen.core.errors import AbsentColumn, private
from reportgen.core.schema import Schema
from reportgen.core.settings import did_you_mean
from reportgen.inputs import names
from reportgen.inputs.evidence import Evidence
from reportgen.inputs.infer.long_models import models_in_rows
from reportgen.inputs.infer.wide_models import models_in_columns
from reportgen.inputs.subjects import reading_of
from reportgen.inputs.unsettled import SeveralModels, Unsettled
from reportgen.wording import listing, quote

MOST_SHOWN = 12


def pick_rows(evidence: Evidence) -> Schema:
    models, where = models_in_rows(evidence)
    if not models:
        return Schema()
    return _pick(evidence, models, where, "If the rows are different examples, name the column with --context.")


def pick_columns(evidence: Evidence) -> Schema:
    models, default = models_in_columns(evidence)
    wanted, has_picked_rows = _wanted(evidence), any(use.spellings for use in evidence.decided.having("model"))
    if has_picked_rows:
        if default is None and len(models) > 1:
            shown = listing([*map(quote, models)], MOST_SHOWN)
            raise Unsettled(f"{evidence.stack.files} has outputs for {shown}. Say which with --prediction or --score.")
        return replace(models[default] if default is not None else next(iter(models.values()), Schema()), model=None)
    if default is not None and (wanted is None or evidence.is_chosen("prediction") or evidence.is_chosen("score")):
        return replace(models[default], model=None)
    if wanted is None and len(models) < 2:
        return replace(next(iter(models.values()), Schema()), model=None)
    if wanted is not None and not models and _is_only_model(evidence, wanted):
        return Schema(model=wanted)
    return _pick(evidence, models, f"{evidence.stack.files} has", "Or name its columns with --prediction or --score.")


def several_models(evidence: Evidence) -> dict[str, Schema]:
    """The decisions that pick each model, by its name; none where there is only one."""
    models = models_in_rows(evidence)[0] or models_in_columns(evidence)[0]
    return models if len(models) > 1 else {}


def _wanted(evidence: Evidence) -> str | None:
    return evidence.decided.model or evidence.settings.model


def _pick(evidence: Evidence, models: Mapping[str, Schema], where: str, otherwise: str) -> Schema:
    wanted, shown = _wanted(evidence), listing([*map(quote, models)], MOST_SHOWN)
    if wanted is None:
        message = f"{where} the predictions of {len(models):,} models{private(': ' + shown, '')}."
        raise SeveralModels(f"{message} Pick one with --model. {otherwise}", tuple(models))
    alike = [wanted] if wanted in models else [name for name in models if names.normal(name) == names.normal(wanted)]
    if len(alike) == 1:
        return models[alike[0]]
    known = private(f" Its models are {shown}.{did_you_mean(wanted, models)}", "") if models else " It holds one model."
    raise AbsentColumn(f"--model is {wanted!r}, which is not in {evidence.stack.files}.{known}", "model", wanted)


def _is_only_model(evidence: Evidence, name: str) -> bool:
    """Whether the one model goes by that name, in a column's name or in every cell of one."""
    return any(
        reading_of(column.name).key == names.normal(name) or (not column.is_vectors and set(column.head(20)) == {name})
        for column in evidence.stack.fields.values()
    )
