"""What the errors section adds for texts, images and embeddings: the rows themselves, neighbours and causes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.failures.cause_costs import WORDS, CauseGroups, by_cause
from reportgen.analyzers.failures.error_causes import causes_of, yardsticks_of
from reportgen.analyzers.failures.error_groups import KindGroups
from reportgen.analyzers.failures.error_neighbours import error_neighbours, listed
from reportgen.core.blocks import Block, Examples, Gallery, Table
from reportgen.study import Study
from reportgen.study.attribution.worst import WorstRow, highest
from reportgen.study.examples import beside, can_be_seen, glimpse_of, picture_of
from reportgen.tasks.scored import Scored
from reportgen.wording import plural, quote

MOST_PAIRS, MOST_TEXTS, MOST_PICTURES = 4, 3, 4  # pairs of classes, and the rows shown of each


@dataclass(frozen=True)
class Explained:
    examples: Examples
    records: Sequence[WorstRow]
    causes: CauseGroups | None = None

    @property
    def has_neighbours(self) -> bool:
        return self.records[0].neighbours is not None


def explained(study: Study, errors: Scored, worst: Scored, examples: Examples, records: list[WorstRow]) -> Explained:
    """`examples` and `records` list the rows `worst`."""
    name = study.search_split
    rows = [
        replace(e, picture=picture_of(study, name, e.row), prediction=_stray_answer(study, e.row) or e.prediction)
        for e in examples.rows
    ]
    if (near := error_neighbours(study, errors, worst)) is None:
        return Explained(replace(examples, rows=rows), records)

    rows = [replace(example, neighbours=beside(study, near.worst, place)) for place, example in enumerate(rows)]
    records = [replace(record, neighbours=listed(study, near.worst, place)) for place, record in enumerate(records)]
    note = f"{examples.note} With each are its nearest training rows by {near.worst.space.kind}: similarity and label."
    if not study.task.has_classes or (usual := yardsticks_of(study)) is None:
        return Explained(replace(examples, rows=rows, note=note), records)

    words = [WORDS[code] for code in causes_of(study, worst, near.worst, usual)]
    rows = [replace(example, kind=each.name) for example, each in zip(rows, words, strict=True)]
    return Explained(
        replace(examples, rows=rows, note=note, kind_label="Likely cause"),
        [replace(record, cause=each.id) for record, each in zip(records, words, strict=True)],
        by_cause(study, errors, near.sample, causes_of(study, near.sample, near.sampled, usual)),
    )


def with_confused_pairs(study: Study, errors: Scored, how_wrong: np.ndarray, kinds: KindGroups) -> Sequence[Block]:
    """The kinds of error, led by a few rows of the commonest mistakes where rows can be shown."""
    split, classes = study.run.splits[study.search_split], study.run.classes
    pairs = [pair for pair in kinds.values.by_pair or () if pair.errors > 1][:MOST_PAIRS]
    if not pairs or not can_be_seen(split) or study.settings.redact:
        return kinds.blocks
    groups = []
    for pair in pairs:
        among = (errors.label == classes.index(pair.label)) & (errors.prediction == classes.index(pair.prediction))
        places = highest(
            errors, how_wrong, np.flatnonzero(among), MOST_TEXTS if split.images is None else MOST_PICTURES
        )
        name = f"{quote(pair.label)} taken for {quote(pair.prediction)}, {plural(pair.errors, 'row')}"
        groups.append(
            (name, [glimpse_of(study, split.name, row, _stray_answer(study, row)) for row in errors.rows[places]])
        )
    tables = [replace(block, folded=True) for block in kinds.blocks if isinstance(block, Table)]
    return [Gallery("The commonest mistakes", groups), *tables]


def _stray_answer(study: Study, row: int) -> str:
    strays = study.run.splits[study.search_split].stray_answers
    return f"{quote(strays[row])} (no class)" if strays is not None and row in strays.index else ""
