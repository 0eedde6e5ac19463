"""What each column of a run is, and why. Inference and estimators write a Schema; `inputs.build` obeys it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal, get_args

SCHEMA_FILE = "reportgen-schema.json"
FORMAT = 1

Role = Literal[
    "label", "prediction", "score",
    "id", "group", "time", "text", "weight", "fold", "split", "model",
    "lower", "upper", "quantile",
    "image", "embedding", "protected", "cost-fp", "cost-fn",
    "feature", "context", "shap",
    "other-input",  # prose or a path that is not analysed, but tells one example from another
    "left-out",
]  # fmt: skip
Form = Literal[
    "number", "category", "date",
    "list",  # of numbers, as many in every row
    "names",  # of any number of classes
    "pairs",  # a list of {label, score}
]  # fmt: skip
ScoreKind = Literal[
    "probability", "percent", "logit", "log-probability", "raw",
    "confidence", "confidence-percent",  # of the predicted class, whichever that is
]  # fmt: skip
# Deciding on one of these overrules a column's other roles.
SOLE_ROLES = ("label", "prediction", "score", "model", "lower", "upper", "quantile", "left-out")
NO_CLASS = "(no class)"  # what a stray answer is spelled as; with more than two classes, also the last of them


@dataclass(frozen=True)
class Use:
    """One role of one column. Tables that name a role's column differently each have a Use."""

    column: str
    role: Role
    reason: str = ""
    form: Form | None = None  # None: as the column is stored
    # The class that a column of scores or of 0/1 marks stands for, or one for each position of a list.
    classes: tuple[str, ...] = ()
    # A cell's text → the class, split or fold that it means; None where it means nothing. Other texts mean themselves.
    spellings: Mapping[str, str | None] = field(default_factory=dict)
    scores: ScoreKind | None = None  # where this table's are of another kind than the Schema's
    separator: str = ""  # between names that are not in brackets
    level: float = 0.0  # of a quantile; of a bound, the share of the labels that it should hold, if that is known
    title: str = ""  # the name in the report, if not the column's; of a shap column, its feature


@dataclass(frozen=True)
class Schema:
    """Every field has a default, so that a step of inference can return just the part that it decided."""

    uses: tuple[Use, ...] = ()
    task: str | None = None
    classes: tuple[str, ...] = ()  # binary: (negative, positive)
    scores: ScoreKind | None = None
    model: str | None = None  # of several; with a model column, only its rows are read
    moved_splits: Mapping[str, str | None] = field(default_factory=dict)  # as written → as used; None leaves it out
    features_declared: bool = False  # False where every column without a role was taken for a feature
    assumptions: tuple[str, ...] = ()  # a sentence per default used; no values from single rows

    def having(self, role: Role) -> tuple[Use, ...]:
        return tuple(use for use in self.uses if use.role == role)

    def __add__(self, later: Schema) -> Schema:
        """Both parts; the later one wins where they disagree."""
        overruled = {use.column for use in later.uses if use.role in SOLE_ROLES}
        restated = {(use.column, use.role) for use in later.uses}
        kept = (use for use in self.uses if use.column not in overruled and (use.column, use.role) not in restated)
        facts = {each.name: getattr(later, each.name) or getattr(self, each.name) for each in fields(self)}
        return replace(
            Schema(**facts),
            uses=(*kept, *later.uses),
            assumptions=tuple(dict.fromkeys((*self.assumptions, *later.assumptions))),
        )

    def to_json(self) -> str:
        uses = [{key: value for key, value in asdict(use).items() if value} for use in self.uses]
        return json.dumps({"format": FORMAT, **asdict(self), "uses": uses}, ensure_ascii=False, indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Schema:
        """Raises ValueError for anything that `to_json` would not write."""
        try:
            stored = json.loads(text)
            if stored.pop("format") != FORMAT:
                raise ValueError("it is in a later format")
            uses = tuple(Use(**_checked(Use("", "feature"), use)) for use in stored.pop("uses"))
            schema = cls(uses, **_checked(cls(), stored))
        except (TypeError, KeyError, AttributeError, RecursionError) as error:
            raise ValueError("it is not laid out as a schema") from error
        known = all(use.role in get_args(Role) and use.form in (None, *get_args(Form)) for use in uses)
        if not known or not {schema.scores, *(use.scores for use in uses)} <= {None, *get_args(ScoreKind)}:
            raise ValueError("it names an unknown role, form or kind of scores")
        return schema


def _checked(defaults: Use | Schema, stored: Mapping[str, Any]) -> dict[str, Any]:
    """JSON's values as the types that the defaults have."""
    values = {key: tuple(value) if isinstance(value, list) else value for key, value in stored.items()}
    for key, value in values.items():
        default = getattr(defaults, key)
        inner = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else ()
        fits = isinstance(value, str | None if default is None else type(default))
        if not fits or not all(isinstance(each, str | None) for each in inner):
            raise TypeError(key)
    return values
