"""Refusals that an option would settle."""

from __future__ import annotations

from reportgen.core.errors import InputError
from reportgen.core.schema import Schema


class Unsettled(InputError):
    """With a `provisional` answer, inference goes on, so that one message can name every option needed."""

    def __init__(self, message: str, provisional: Schema | None = None) -> None:
        super().__init__(message)
        self.provisional = provisional


class SeveralModels(Unsettled):
    """One table holds several models' predictions. Each of `models` is a value for --model."""

    def __init__(self, message: str, models: tuple[str, ...] = ()) -> None:
        super().__init__(message, Schema(model=models[0]) if models else None)
        self.models = models


def unsupported(evidence: str, kind: str, remedy: str) -> InputError:
    return InputError(f"{evidence}, so this is a {kind} run, which reportgen does not support. {remedy}")
