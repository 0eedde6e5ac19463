"""The score to expect once the leaks that were found are closed."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.core.report import Expected, Section
from reportgen.study import Study


def expected_of(study: Study, sections: Sequence[Section]) -> Expected | None:
    return None
