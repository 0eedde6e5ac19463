"""A column's name as a kind and a subject: `Prob_Boost` is a probability, of or by `Boost`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from reportgen.inputs import names

Kind = Literal["truth", "prediction", "probability", "score"]


def words(pattern: str) -> re.Pattern[str]:
    """Matches whole words of a name, whether punctuation or a capital parts them."""
    return re.compile(rf"(?:(?<![^\W_])|(?<=[a-z])(?=[A-Z]))(?i:{pattern})(?:(?![^\W_])|(?<=[a-z])(?=[A-Z]))")


# The first kind whose word a name has: `predicted_probability` is a probability, `predicted_label` a prediction.
_KINDS: dict[Kind, re.Pattern[str]] = {
    "probability": words(r"probs?|probas?|probability|probabilities|logits?"),
    "prediction": words(r"y?preds?|predict|predicted|predictions?|forecast(ed)?|y?hat|oof|estimated"),
    "truth": words(
        r"y?true|actuals?|gold|real|gt|observed|obs|(ground[\W_]?)?truth|targets?|labels?|measured|expected"
    ),
    "score": words(r"scores?|conf|confidence"),
}
_FILLER = words(r"y|labels?|class(es)?|values?|targets?")
_DOUBTFUL_TRUTH = words(r"real|expected|measured|gold|obs")  # real_estate, expected_salary
_ABOUT = words(names.ABOUT_PREDICTION)


@dataclass(frozen=True)
class Reading:
    kind: Kind | None
    subject: str  # as written, and empty for a plain `y_pred`
    is_about: bool  # `pred_std` and `prediction_time` describe a prediction without being one
    is_doubtful: bool

    @property
    def key(self) -> str:
        return names.normal(self.subject)

    @property
    def is_output(self) -> bool:
        return self.kind in ("prediction", "probability", "score")


@lru_cache(maxsize=1 << 16)
def reading_of(name: str) -> Reading:
    kind = next((kind for kind, pattern in _KINDS.items() if pattern.search(name)), None)
    if kind is None:
        return Reading(None, name, False, False)
    subject = without(_FILLER, without(_KINDS[kind], name))
    if kind == "probability":
        subject = without(_KINDS["prediction"], subject)
    doubtful = kind == "score" or (kind == "truth" and _DOUBTFUL_TRUTH.search(name) is not None)
    return Reading(kind, subject, _ABOUT.search(subject) is not None, doubtful)


def model_beside(subject: str, labels: Iterable[str]) -> str | None:
    """`bert` for `bert_joy` or `joy_bert`, and nothing for `joy`: by the first label that fits, if any does."""
    for label in labels:
        if subject == label or subject.endswith(f"_{label}"):
            return subject.removesuffix(label).rstrip("_")
        if subject.startswith(f"{label}_"):
            return subject.removeprefix(f"{label}_")
    return None


def without(pattern: re.Pattern[str], name: str) -> str:
    pieces = (piece.strip(" _.:-/()[]=") for piece in pattern.sub("\0", name).split("\0"))
    return "_".join(filter(None, pieces))
