"""One self-contained report on a trained model."""

from reportgen.api import ModelReport, RunComparison, build, compare, from_estimator
from reportgen.core.errors import InputError, ReportWarning
from reportgen.core.report import Finding
from reportgen.custom import maximize, minimize
from reportgen.version import __version__

__all__ = [
    "Finding",
    "InputError",
    "ModelReport",
    "ReportWarning",
    "RunComparison",
    "__version__",
    "build",
    "compare",
    "from_estimator",
    "maximize",
    "minimize",
]
