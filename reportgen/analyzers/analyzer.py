"""What an analyzer is: a function of the study, registered with its section's name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from reportgen.core.blocks import Block
from reportgen.core.plan import Step
from reportgen.core.report import Chapter, Finding, Section
from reportgen.core.rows import Flag

if TYPE_CHECKING:
    from reportgen.study import Study


class Skipped(Exception):
    """The input that an analysis needs is missing. The message says what to supply."""


class NotApplicable(Skipped):
    """No input would unlock the analysis for this run, so the page does not list it."""


@dataclass(frozen=True)
class Result:
    """What an analyzer found; see `Section` for the fields. Both kinds of values are Records."""

    verdict: str
    next_step: str = ""
    blocks: Sequence[Block] = ()
    findings: Sequence[Finding] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    private_values: Mapping[str, list[Any]] = field(default_factory=dict)
    # Without a finding: "passed" only where the check could have fired and had the rows to.
    outcome: Literal["passed", "unclear", "informs"] = "informs"
    steps: Sequence[Step] = ()
    tried: Sequence[str] = ()


@dataclass(frozen=True)
class Analyzer:
    id: str
    title: str
    how_to_read: str
    analyze: Callable[..., Result]  # of the study and, with `reads_findings`, a sequence of findings
    raises: Sequence[str] = ()  # the ids of the findings that it can raise
    needs: Sequence[Callable[[Study], None]] = ()  # from `needs`; each skips the analysis unless it is met
    leak: str = ""  # the kind of leak that it looks for, as the verdict names it
    # A section gets those of the leak checks before it, and an analyzer of the plan gets all. Accepted ones are marked.
    reads_findings: bool = False
    # Its columns of rows.csv, from the study and its own section, skipped or not. Called only for that file.
    flags: Callable[[Study, Section], Sequence[Flag]] = lambda study, section: ()
    is_slow: bool = False  # so it starts first, and the others run beside it
    chapter: Chapter = "other"
    featured: bool = False  # what a run is read for, so the page shows it open whatever it found
