"""The held-out curve that picks the best step of a training log."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.core.records import Curve, History
from reportgen.stats.trends import headroom
from reportgen.wording import number, short_name, split_name


@dataclass(frozen=True)
class Watched:
    """Its methods take an index into the curve."""

    curve: Curve
    history: History

    @cached_property
    def cost(self) -> np.ndarray:
        """Lower is better; infinite where training diverged."""
        values = self.curve.values
        return np.where(np.isfinite(values), -values if self.curve.higher_is_better else values, np.inf)

    @cached_property
    def finite(self) -> np.ndarray:
        return self.cost[np.isfinite(self.cost)]

    @cached_property
    def best(self) -> int:
        return int(np.argmin(self.cost))

    @property
    def last(self) -> int:
        return len(self.cost) - 1

    @property
    def name(self) -> str:
        return f"{split_name(self.curve.split)} {short_name(self.curve.metric)}"

    @cached_property
    def scale(self) -> float:
        """A perfect score leaves no headroom, so the descent that led to it sets a floor."""
        level, higher = float(self.curve.values[self.best]), bool(self.curve.higher_is_better)
        is_percentage = higher and 1 < level <= 100 and re.search("acc|auc|f1|precision|recall", self.name.lower())
        room = 100 - level if is_percentage else headroom(level, higher)
        early = self.finite[min(len(self.finite) // 20, self.best)]
        return max(room, 0.2 * float(early - self.cost[self.best]))

    def index_of(self, step: float) -> int:
        """The last evaluation up to that step."""
        return max(int(np.searchsorted(self.curve.steps, step, side="right")) - 1, 0)

    def step(self, index: int) -> int | float:
        step = float(self.curve.steps[index])
        return int(step) if step.is_integer() else step

    def at(self, index: int) -> str:
        return f"{self.history.unit} {self.step(index):,}"

    def value(self, index: int) -> str:
        return number(self.curve.values[index])

    def checkpoint_number(self, index: int) -> int | float | None:
        """None where the trainer is not known."""
        trainer = self.history.trainer
        return self.step(index) + trainer.offset if trainer and trainer.name else None

    def checkpoint(self, index: int) -> str:
        """What the user must load to get the model as it was there."""
        trainer, step = self.history.trainer, self.step(index)
        if trainer is None:
            return f"the checkpoint from {self.at(index)}"
        name = trainer.checkpoint.format(number=step + trainer.offset, rounds=step + 1)
        return f"{name} (the log's {self.at(index)})" if trainer.offset else name
