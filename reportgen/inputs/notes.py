"""What reading a run has to tell the user."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Notes:
    """What reading assumed and left out, for the report to state."""

    assumptions: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)

    def assume(self, sentence: str) -> None:
        if sentence not in self.assumptions:
            self.assumptions.append(sentence)
