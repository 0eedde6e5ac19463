"""Markdown for a pull request comment or a job summary."""

from __future__ import annotations

import html
import re
from decimal import Decimal

from markupsafe import Markup

from reportgen.core.report import Report
from reportgen.outputs.digest import Digest, within
from reportgen.outputs.templating import environment
from reportgen.wording import capital, shorten, split_name

COMMENT_LIMIT = 65_536
# An underscore inside a word, as in user_id, is no markup.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# Mentions, references to issues and bare links are found after escapes are undone, so only a gap stops them.
_LINKING = re.compile(r"@|[#!](?=\w)|:(?=//)|\bwww(?=\.)|\bGH-(?=\d)", re.IGNORECASE)


def render(report: Report) -> str:
    return within(COMMENT_LIMIT, report, _render)


def escape(text: str) -> str:
    """Text that stays text anywhere in a line but at its start."""
    return _MARKUP.sub(r"\\\g<0>", html.escape(_LINKING.sub("\\g<0>\u200b", text), quote=False))


def _render(digest: Digest) -> str:
    def shown(value: object) -> str:
        """The template escapes whatever is not marked safe."""
        return value if isinstance(value, Markup) else escape(digest.text(value))

    template = environment().overlay(autoescape=False, finalize=shown).get_template("comment.md.j2")
    return template.render(digest=digest, report=digest.report, chart=_mermaid(digest.report))


def _mermaid(report: Report) -> str:
    """The headline metric on each split, beside the baseline's and the trivial predictor's."""
    if (headline := report.headline) is None:
        return ""
    scores = {"Naive forecast" if headline.naive else "Trivial model": headline.rival[0]}
    if report.comparison and (change := report.comparison.metrics.get(headline.metric)):
        scores[f"Baseline ({split_name(report.comparison.split)})"] = change.baseline
    for name, split in report.splits.items():
        if headline.metric in split.metrics:
            scores[capital(split_name(name))] = split.metrics[headline.metric].value
    bars = {name: score for name, score in scores.items() if score is not None}
    if not any(bars.values()):
        return ""
    title = re.sub(r"[^\w '²…]", " ", shorten(capital(report.metric_label(headline.metric))))
    low, high = min(0, *bars.values()), max(0, *bars.values())
    lines = [
        '%%{init: {"xyChart": {"width": 560, "height": 220}, '
        '"themeVariables": {"xyChart": {"plotColorPalette": "#2a78d6"}}}}%%',
        "xychart-beta horizontal",
        f'    title "{title}"',
        "    x-axis [" + ", ".join(f'"{name}"' for name in bars) + "]",
        f"    y-axis {_decimal(low)} --> {_decimal(high * 1.1 if high < 0.3 or high > 1 else 1)}",
        "    bar [" + ", ".join(map(_decimal, bars.values())) + "]",
    ]
    return "\n".join(lines)


def _decimal(value: float) -> str:
    """Mermaid reads no exponents."""
    return format(Decimal(f"{value:.4g}"), "f")
