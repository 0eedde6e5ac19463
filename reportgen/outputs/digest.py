"""The short form of a report that Markdown and email share. It never reads a private block or value."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote

from reportgen.core.errors import InputError
from reportgen.core.report import Report, Section
from reportgen.outputs.written import written
from reportgen.wording import UNDEFINED, capital, plural, shorten, show, split_name

T = TypeVar("T")
# Entries a list and characters a text. The last fits any limit here, however much escaping lengthens the text.
_ROOMS = ((100, 2000), (25, 500), (10, 250), (3, 80))


@dataclass(frozen=True)
class Grid:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Digest:
    report: Report
    entries: int
    characters: int

    def text(self, text: object) -> str:
        """On one line, with no control characters."""
        line = "".join(character for character in " ".join(str(text).split()) if character.isprintable())
        return shorten(line, self.characters)

    def first(self, items: Sequence[T]) -> Sequence[T]:
        return items[: self.entries]

    def cut(self, items: Sequence[object], noun: str) -> str:
        """Says what `first` left out, if anything."""
        more = len(items) - self.entries
        return f"{plural(more, f'more {noun}')} left out for length; see the full report." if more > 0 else ""

    @property
    def url(self) -> str:
        url = self.report.settings.get("report_url") or ""
        if url and not url.lower().startswith(("https://", "http://")):
            raise InputError(f"--report-url is {url!r}, which a reader cannot open. Give an http or https address.")
        if len(link := quote(url, safe=":/?#@!$&*+,;=%")) > 8000:
            raise InputError("--report-url is over 8,000 characters long. Give a shorter address.")
        return link

    @property
    def gate(self) -> str:
        """Empty where the user set no gate."""
        if not self.report.has_gate:
            return ""
        return "passed" if self.report.passed else "failed"

    @property
    def comparison(self) -> str:
        return self.report.comparison.summary if self.report.comparison else ""

    @property
    def sealed(self) -> bool:
        return any(split.sealed for split in self.report.splits.values())

    @property
    def ran(self) -> list[Section]:
        return [section for section in self.report.sections.values() if section.status == "ran"]

    @property
    def skipped(self) -> list[Section]:
        return [each for each in self.report.sections.values() if each.status == "skipped" and each.applicable]

    def key_metrics(self) -> Grid:
        """The headline metric first; with a baseline, also those that changed in a way that no key metric did."""
        report = self.report
        if board := report.leaderboard:
            return Grid(board.columns, [[show(cell) for cell in row] for row in board.rows])
        if report.headline is None:
            return Grid([], [])
        names = list(report.key_metrics)
        if report.comparison is None:
            return self._by_split(names)
        changes = report.comparison.metrics
        told = {"unclear", *(changes[name].outcome for name in names if name in changes)}
        names += [name for name, change in changes.items() if change.outcome not in told]
        rows = [self._change_row(name) for name in names if name in changes]
        split = capital(split_name(report.comparison.split))
        return Grid([split, "Baseline", "This run", "Change (95% interval)", "Outcome"], rows)

    def all_metrics(self) -> Grid:
        return self._by_split(list(dict.fromkeys(n for split in self.report.splits.values() for n in split.metrics)))

    def _change_row(self, name: str) -> list[str]:
        assert self.report.comparison
        change = self.report.comparison.metrics[name]
        before, now, difference, interval = written(change)
        outcome = "no clear change" if change.outcome == "unclear" else change.outcome
        return [
            capital(self.report.metric_label(name)),
            before,
            now,
            difference + (interval and f" ({interval})"),
            outcome,
        ]

    def _by_split(self, names: Sequence[str]) -> Grid:
        splits = {split: summary.metrics for split, summary in self.report.splits.items() if summary.metrics}
        rows = [
            [
                capital(self.report.metric_label(name)),
                *(show(of[name]) if name in of else UNDEFINED for of in splits.values()),
            ]
            for name in names
            if any(name in of for of in splits.values())
        ]
        return Grid(["Metric (95% interval)", *(capital(split_name(split)) for split in splits)], rows)


def within(limit: int, report: Report, render: Callable[[Digest], str]) -> str:
    """The fullest rendering of under `limit` bytes. Lists and long texts are shortened, so the markup stays whole."""
    texts = (render(Digest(report, *room)) for room in _ROOMS)
    return next(text for text in texts if len(text.encode()) < limit)
