"""The settings that the model was trained with, from params.json or from the estimator itself."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.core.blocks import Table
from reportgen.core.params import shareable, written
from reportgen.core.record import Record
from reportgen.study import Study
from reportgen.wording import listing

MOST_NAMED = 6


@dataclass(frozen=True)
class Values(Record):
    params: Mapping[str, Any]


def analyze(study: Study) -> Result:
    if not (params := shareable(study.run.params)):
        raise NotApplicable("The run does not record its model's settings.")
    rows = [[name, written(params[name])] for name in sorted(params, key=lambda name: name != "model")]
    blocks = [Table("Every setting", ["Setting", "Value"], rows, folded=True)] if len(rows) > MOST_NAMED else []
    verdict = f"Trained with {listing([' = '.join(row) for row in rows], MOST_NAMED)}."
    return Result(verdict, blocks=blocks, values=Values(params))


ANALYZER = Analyzer(
    "params",
    "Model settings",
    "They come from params.json or, for an estimator, are those that differ from its defaults. Paths and secrets are "
    "left out.",
    analyze,
)
