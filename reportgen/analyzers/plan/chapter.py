"""The analyzers that measure the plan's steps."""

from reportgen.analyzers.analyzer import Analyzer

ANALYZERS: tuple[Analyzer, ...] = ()
