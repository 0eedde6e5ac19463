"""The report as one page that needs no network and no script."""

from __future__ import annotations

import base64
import hashlib
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from markupsafe import Markup

from reportgen import charts
from reportgen.charts import ChartError, Drawing
from reportgen.core.blocks import Block, Examples
from reportgen.core.report import Report, Section
from reportgen.core.settings import Settings, flag_of
from reportgen.outputs import html_blocks, html_outline, html_tables
from reportgen.outputs.templating import TEMPLATES, compile_page, environment
from reportgen.version import __version__

MOST_BYTES = 1_600_000
MOST_BYTES_STATIC = 500_000
# Rows of each table, and of each table with pictures, tried in turn until the page fits.
_ROW_ALLOWANCES = ((250, 30), (250, 10), (60, 10), (25, 10), (10, 10))
_RUNTIME = Path(charts.__file__).with_name("vega.bundle.js")  # written by hatch_build.py


@dataclass
class _Page:
    """What the template draws, and how much of it there is room for."""

    report: Report
    static: bool
    sections: list[Section]
    drawings: dict[Block, Drawing | ChartError]
    most_rows: int = _ROW_ALLOWANCES[0][0]
    most_pictured_rows: int = _ROW_ALLOWANCES[0][1]
    still: set[Block] = field(default_factory=set)  # charts that stay drawings
    left_out: set[Block] = field(default_factory=set)  # charts, and rows with pictures, given only in words

    @property
    def offers_more_rows(self) -> bool:
        """Whether there is a script, and the room, for the rows that only a filter shows."""
        return not self.static and (self.most_rows, self.most_pictured_rows) == _ROW_ALLOWANCES[0]

    def html(self) -> str:
        scripts = {} if self.static else _scripts()
        has_pictures = any(html_blocks.pictures_in(block) for section in self.sections for block in section.blocks)
        return (
            environment()
            .get_template("page/page.html.j2")
            .render(
                page=self,
                report=self.report,
                view=html_blocks,
                tables=html_tables,
                chapters=html_outline.outline(self.report),
                unsaid=html_outline.unsaid,
                skipped=[s for s in self.report.sections.values() if s.status == "skipped" and s.applicable],
                options=_chosen_options(self.report),
                style=_asset(TEMPLATES / "page" / "page.css"),
                scripts=scripts,
                policy=_policy(list(scripts.values()), has_pictures),
                version=__version__,
            )
        )


def render(report: Report, static: bool | None = None) -> str:
    """`static` leaves out all script; None follows the report's own setting."""
    static = bool(report.settings.get("static")) if static is None else static
    sections = [section for section in report.sections.values() if section.status != "skipped"]
    blocks = [block for section in sections for block in section.blocks]
    charts.prefetch(blocks)
    compile_page()
    page = _Page(report, static, sections, charts.drawings(blocks))
    return _within(page, MOST_BYTES_STATIC if static else MOST_BYTES)


def notebook(report: Report) -> str:
    """In a sandboxed frame, so that the page and the notebook cannot restyle or script each other."""
    # There, "#section" alone would resolve against the notebook's own address and load that.
    html = re.sub(r'(<a [\w=" -]*href=")#', r"\1about:srcdoc#", render(report))
    return environment().get_template("page/notebook.html.j2").render(report=report, html=html)


def _within(page: _Page, most_bytes: int) -> str:
    """An oversized page gives up the ends of long tables, then live charts, pictures and the heaviest charts."""
    drawn = {block: drawing for block, drawing in page.drawings.items() if isinstance(drawing, Drawing)}
    for page.most_rows, page.most_pictured_rows in _ROW_ALLOWANCES:
        if (excess := _size(html := page.html()) - most_bytes) <= 0:
            return html
    evidence = {block for section in page.sections if section.findings for block in section.blocks}
    order = sorted(drawn, key=lambda block: (block in evidence, -len(drawn[block].svg)))
    savings = [] if page.static else [(page.still, block, drawn[block].spec) for block in order]
    # The first block of rows keeps its pictures longest.
    pictured = [block for section in page.sections for block in section.blocks if html_blocks.pictures_in(block)]
    pictured.sort(key=lambda block: not isinstance(block, Examples))
    savings += [(page.left_out, block, _addresses(block)) for block in reversed(pictured)]
    savings += [(page.left_out, block, drawn[block].svg) for block in order]
    for given_up, block, saved in savings:
        given_up.add(block)
        excess -= _size(saved)
        if excess <= 0 and (excess := _size(html := page.html()) - most_bytes) <= 0:
            return html
    return page.html()


def _addresses(block: Block) -> str:
    return "".join(map(html_blocks.picture_address, html_blocks.pictures_in(block)))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


@cache
def _asset(path: Path) -> Markup:
    return Markup(path.read_text(encoding="utf-8"))


def _scripts() -> dict[str, Markup]:
    folder = TEMPLATES / "page"
    own = [_asset(folder / f"{name}.js") for name in ("charts", "explorer", "examples", "navigation")]
    return {"vega": _asset(_RUNTIME), "page": Markup("\n").join(own)}


def _policy(scripts: list[Markup], has_pictures: bool) -> str:
    """No request of any kind, and no script but these."""
    digests = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
    policy = f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
    return f"{policy}; img-src data:" if has_pictures else policy


def _chosen_options(report: Report) -> dict[str, str]:
    defaults = vars(Settings())
    chosen = {name: value for name, value in report.settings.items() if value != defaults.get(name)}
    return {flag_of(name): html_blocks.option_text(value) for name, value in chosen.items()}
