"""What the options say about columns, as part of a Schema."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from reportgen.core.errors import InputError, private
from reportgen.core.schema import Role, Schema, Use
from reportgen.core.settings import COLUMN_ROLES, Settings, did_you_mean, flag_of
from reportgen.core.spelling import label_key
from reportgen.inputs.answers import has_score_per_class
from reportgen.wording import listing, quote

ROW_ROLES = ("id", "group", "time", "text", "weight", "fold", "image")
NAMED_ROLES = tuple(dict.fromkeys((*COLUMN_ROLES, *ROW_ROLES)))  # each has an option that names its one column
COST_ROLES: tuple[Role, ...] = ("cost-fp", "cost-fn")
Resolver = Callable[[str, str], str]  # an option and the name given to it → the column


def named_by_options(settings: Settings, roles: Sequence[str] = NAMED_ROLES, resolve: Resolver | None = None) -> Schema:
    given = [(role, name) for role in roles if (name := getattr(settings, role)) is not None]
    given += [(option, name) for option in ("context", "drop") for name in getattr(settings, option)]
    named = list(dict.fromkeys((option, resolve(option, name) if resolve else name) for option, name in given))
    earlier: dict[str, str] = {}
    for option, column in named:
        other = earlier.setdefault(column, option)
        if other != option and {option, other} & {"label", "prediction", "score", "drop"}:
            raise InputError(f"{flag_of(other)} and {flag_of(option)} both name {quote(column)}. Remove one of them.")
    return Schema(
        tuple(
            Use(column, cast(Role, "left-out" if option == "drop" else option), f"named by {flag_of(option)}")
            for option, column in named
        )
    )


def with_options(schema: Schema, settings: Settings, resolve: Resolver | None = None) -> Schema:
    """A finished Schema under the options that leave its label, prediction and scores as they are."""
    had = {(use.column, use.role) for use in schema.uses}
    named = [use for use in named_by_options(settings, ROW_ROLES, resolve).uses if (use.column, use.role) not in had]
    if settings.seal_test:  # what was left out for showing how the test rows fared stays out
        named = [use for use in named if use.role != "context" or (use.column, "left-out") not in had]
    for use in named:
        if any((use.column, role) in had for role in ("label", "prediction", "score")):
            raise InputError(f"{quote(use.column)} is this run's label or output, so it cannot be {use.reason}.")
    roles, columns = {use.role for use in named} & set(ROW_ROLES), {use.column for use in named}
    unseen = {use.column for use in named if use.role == "context"}

    def stays(use: Use) -> bool:
        if use.role == "feature" and schema.features_declared:
            return use.column not in unseen
        return use.role not in roles and not (use.column in columns and use.role in ("feature", "context", "left-out"))

    schema = replace(schema, uses=tuple(filter(stays, schema.uses))) + Schema(tuple(named))
    if settings.positive is not None:
        schema = _with_positive(schema, settings.positive)
    kept = tuple(use for use in schema.uses if use.role not in ("protected", *COST_ROLES))
    schema = replace(schema, uses=kept)
    schema += cost_columns(schema, settings, resolve) + protected_columns(schema, settings, resolve)
    return schema + low_scores(schema, settings)


def cost_columns(schema: Schema, settings: Settings, resolve: Resolver | None) -> Schema:
    costs = zip(COST_ROLES, (settings.cost_fp, settings.cost_fn), strict=True)
    return _beside_other_roles(schema, [(role, cost) for role, cost in costs if isinstance(cost, str)], resolve)


def protected_columns(schema: Schema, settings: Settings, resolve: Resolver | None) -> Schema:
    return _beside_other_roles(schema, [("protected", name) for name in settings.protected], resolve)


def _beside_other_roles(schema: Schema, named: list[tuple[Role, str]], resolve: Resolver | None) -> Schema:
    answers = {use.column for role in ("label", "prediction", "score") for use in schema.having(role)}
    uses = {}
    for role, name in named:
        column = resolve(role.replace("-", "_"), name) if resolve else name
        if column in answers:
            raise InputError(f"{quote(column)} is this run's label or output, so --{role} cannot name it.")
        uses[column, role] = Use(column, role, f"named by --{role}")
    return Schema(tuple(uses.values()))


def low_scores(schema: Schema, settings: Settings) -> Schema:
    """Under --lower-is-positive the score is the negative class's, and so is turned round when it is read."""
    if not settings.lower_is_positive:
        return Schema()
    uses = schema.having("score")
    is_lone = len({use.classes for use in uses}) == 1 and len(uses[0].classes) < 2 and uses[0].form != "pairs"
    if not is_lone or not schema.classes or has_score_per_class(schema) or str(schema.scores).startswith("confidence"):
        raise InputError(
            "--lower-is-positive needs two classes and one column of scores. Name that with --score, or remove it."
        )
    return Schema(tuple(replace(use, classes=schema.classes[:1]) for use in uses))


def named_class(wanted: str, classes: Sequence[str]) -> str:
    """The class that --positive means."""
    name = unicodedata.normalize("NFC", wanted.strip())
    alike = [name] if name in classes else [other for other in classes if label_key(other) == label_key(name)]
    if len(alike) != 1:
        shown = private(
            f", but the classes are {listing([*map(quote, classes)])}.{did_you_mean(wanted, classes)}",
            ", which is not a class.",
        )
        raise InputError(f"--positive is {wanted!r}{shown}")
    return alike[0]


def _with_positive(schema: Schema, wanted: str) -> Schema:
    if not schema.classes or has_score_per_class(schema):
        raise InputError(f"--positive is given, but the task is {schema.task}. Remove it.")
    spellings = {text: name for use in schema.having("label") for text, name in use.spellings.items() if name}
    wanted = wanted if wanted in schema.classes else spellings.get(wanted, wanted)
    if named_class(wanted, schema.classes) == schema.classes[1]:
        return schema
    # A bare score keeps pointing to the class that it was written for.
    uses = [replace(u, classes=schema.classes[1:]) if u.role == "score" and not u.classes else u for u in schema.uses]
    if str(schema.scores).startswith("confidence"):
        uses = list(schema.uses)
    said = tuple(sentence for sentence in schema.assumptions if not sentence.startswith("The positive class"))
    return replace(schema, uses=tuple(uses), classes=schema.classes[::-1], assumptions=said)
