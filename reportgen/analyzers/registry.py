"""Every analyzer, in the order of the report's sections."""

from reportgen.analyzers.analyzer import Analyzer
from reportgen.analyzers.failures import chapter as failures
from reportgen.analyzers.quality import chapter as quality
from reportgen.analyzers.training import chapter as training
from reportgen.analyzers.trust import chapter as trust

ANALYZERS: tuple[Analyzer, ...] = (*quality.ANALYZERS, *trust.ANALYZERS, *failures.ANALYZERS, *training.ANALYZERS)
