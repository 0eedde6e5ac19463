"""Every analyzer, in the order of the report's sections."""

from reportgen.analyzers.analyzer import Analyzer

ANALYZERS: tuple[Analyzer, ...] = (
    # How good the model is
    # Whether the scores can be trusted
    # Where and why it fails
    # How it was trained
)
