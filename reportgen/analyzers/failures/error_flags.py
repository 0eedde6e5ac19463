"""Each held-out error's kind and likely cause, for the table of all rows."""

from __future__ import annotations

import numpy as np

from reportgen.analyzers.failures.cause_costs import WORDS
from reportgen.analyzers.failures.error_causes import causes_of, yardsticks_of
from reportgen.analyzers.failures.error_neighbours import COUNT
from reportgen.core.report import Section
from reportgen.core.rows import Flag
from reportgen.core.run import MISSING
from reportgen.study import Study
from reportgen.study.attribution.worst import directions, highest, wrongness
from reportgen.study.neighbours import nearest

# Each error is compared with every training row. Past this many pairs, only the worst errors get a cause.
MOST_PAIRS, FEWEST_ERRORS = 300_000_000, 1_000


def error_flags(study: Study, section: Section) -> list[Flag]:
    kinds = study.task.error_kinds
    codes = {}
    for name in study.held_out:
        errors = study.scored[name].take(~study.scored[name].correct)
        codes[name] = np.full(study.run.splits[name].rows, MISSING)
        for code, sign in enumerate(kinds):
            codes[name][errors.rows[directions(errors) == sign]] = code
    has_causes = any(row.cause for row in section.private_values.get("worst", ()))
    return [Flag("error_kind", codes, list(kinds.values())), *([_causes(study)] if has_causes else [])]


def _causes(study: Study) -> Flag:
    usual, codes = yardsticks_of(study), {}
    assert usual
    most = max(MOST_PAIRS // max(split.rows for split in study.run.splits.values()), FEWEST_ERRORS)
    for name in study.held_out:
        scored = study.scored[name]
        errors = scored.take(~scored.correct)
        if len(errors) > most:
            errors = errors.take(highest(errors, wrongness(errors, scored, None)[0], np.arange(len(errors)), most))
        if (found := nearest(study, name, errors.rows, COUNT)) is not None:
            codes[name] = np.full(study.run.splits[name].rows, MISSING)
            codes[name][errors.rows] = causes_of(study, errors, found, usual)
    return Flag("likely_cause", codes, [WORDS[code].id for code in sorted(WORDS)])
