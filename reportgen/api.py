"""The Python entry points."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from reportgen.report import Report, Section
from reportgen.settings import Settings, load_settings

if TYPE_CHECKING:
    from reportgen.run import Run


@dataclass(frozen=True, repr=False)
class ModelReport(Report):
    """A report that can save and show itself."""

    run: Run = field(kw_only=True)

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Write the report; each suffix picks a format: .html, .md, .eml, .json or .xml."""
        from reportgen.outputs import write_reports

        write_reports(self, paths or ["report.html"])

    def _repr_html_(self) -> str:
        from reportgen.outputs.html import notebook

        return notebook(self)


def build(run: Any, **options: Any) -> ModelReport:
    """Analyse a run: a path, a frame, or a mapping such as {"train": frame, "val": frame}.

    The keywords are the command's options, such as `cost_fn=10`. Bad input raises InputError.
    """
    return report_on(run, load_settings(run, options))


def report_on(
    source: Any, settings: Settings, on_section: Callable[[Section], None] = lambda section: None
) -> ModelReport:
    from reportgen.assemble import assemble
    from reportgen.inputs import load_run
    from reportgen.study import Study

    run = load_run(source, settings)
    return ModelReport(**vars(assemble(Study(run), on_section=on_section)), run=run)
