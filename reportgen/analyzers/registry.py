"""Every analyzer, in the order of the report's sections."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.analyzers.analyzer import Analyzer
from reportgen.analyzers.failures import chapter as failures
from reportgen.analyzers.quality import chapter as quality
from reportgen.analyzers.quality import forecast, metrics
from reportgen.analyzers.training import chapter as training
from reportgen.analyzers.trust import chapter as trust
from reportgen.analyzers.trust.kin import section as kin
from reportgen.core.report import Chapter

_CHAPTERS: dict[Chapter, Sequence[Analyzer]] = {
    "quality": quality.ANALYZERS,
    "trust": trust.ANALYZERS,
    "failures": failures.ANALYZERS,
    "training": training.ANALYZERS,
}
_FEATURED = (metrics.ANALYZER, forecast.ANALYZER)

ANALYZERS: tuple[Analyzer, ...] = tuple(
    replace(analyzer, chapter=chapter, featured=analyzer in _FEATURED, is_slow=analyzer is kin.ANALYZER)
    for chapter, analyzers in _CHAPTERS.items()
    for analyzer in analyzers
)
