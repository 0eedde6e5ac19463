"""What the errors section adds for texts, images and embeddings: the rows themselves, neighbours and causes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.failures.cause_costs import WORDS, CauseGroups, by_cause
from reportgen.analyzers.failures.error_causes import causes_of, yardsticks_of
from reportgen.analyzers.failures.error_groups import KindGroups, Pair
from reportgen.analyzers.failures.error_neighbours import error_neighbours, listed
from reportgen.core.blocks import Block, Example, Examples, Gallery, Table
from reportgen.study import Study
from reportgen.study.attribution.worst import WorstRow, WorstRows, highest
from reportgen.study.examples import beside, can_be_seen, glimpse_of, picture_of
from reportgen.tasks.scored import Scored
from reportgen.wording import plural, quote, split_name

MOST_PAIRS, MOST_TEXTS, MOST_PICTURES = 4, 3, 4  # pairs of classes, and the rows shown of each
ROWS_PER_PAIR = 5  # that a reader who asks for a listed pair gets, at least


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
    split = study.run.splits[study.search_split]
    pairs = [pair for pair in kinds.values.by_pair or () if pair.errors > 1][:MOST_PAIRS]
    if not pairs or not can_be_seen(split) or study.settings.redact:
        return kinds.blocks
    groups = []
    for pair in pairs:
        places = _worst_of(study, pair, errors, how_wrong, MOST_TEXTS if split.images is None else MOST_PICTURES)
        name = f"{quote(pair.label)} taken for {quote(pair.prediction)}, {plural(pair.errors, 'row')}"
        groups.append(
            (name, [glimpse_of(study, split.name, row, _stray_answer(study, row)) for row in errors.rows[places]])
        )
    tables = [replace(block, folded=True) for block in kinds.blocks if isinstance(block, Table)]
    return [Gallery(f"The commonest {split_name(split.name)} mistakes", groups), *tables]


def rows_of_pairs(
    study: Study, errors: Scored, how_wrong: np.ndarray, kinds: KindGroups, shown: Scored
) -> list[Example]:
    """The worst rows of each listed pair of classes, but for those that are `shown` already."""
    places = [_worst_of(study, pair, errors, how_wrong, ROWS_PER_PAIR) for pair in kinds.values.by_pair or ()]
    if not places or study.settings.redact:
        return []
    rows = errors.take(np.concatenate(places))
    rows = rows.take(~np.isin(rows.rows, shown.rows))
    examples = WorstRows(study.run, study.run.splits[study.search_split], rows, None).examples()
    return [replace(each, picture=picture_of(study, study.search_split, each.row)) for each in examples]


def _worst_of(study: Study, pair: Pair, errors: Scored, how_wrong: np.ndarray, most: int) -> np.ndarray:
    classes = study.run.classes
    among = (errors.label == classes.index(pair.label)) & (errors.prediction == classes.index(pair.prediction))
    return highest(errors, how_wrong, np.flatnonzero(among), most)


def _stray_answer(study: Study, row: int) -> str:
    strays = study.run.splits[study.search_split].stray_answers
    return f"{quote(strays[row])} (no class)" if strays is not None and row in strays.index else ""
