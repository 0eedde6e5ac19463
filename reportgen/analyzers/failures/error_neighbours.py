"""The nearest training rows of a text or image model's errors."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.run import MISSING
from reportgen.study import Study
from reportgen.study.attribution.worst import Neighbour
from reportgen.study.examples import SHOWN_NEIGHBOURS, can_be_seen, label_of, place_of
from reportgen.study.neighbours import Neighbours, nearest
from reportgen.study.spaces import space_of
from reportgen.tasks.scored import Scored

COUNT = 10  # neighbours an error: enough for their labels to outvote chance
# Each error is compared with every training row, so a large run has only a sample of its errors sorted by cause.
MOST_PAIRS, FEWEST_ERRORS, MOST_ERRORS = 30_000_000, 300, 5_000


@dataclass(frozen=True, eq=False)
class ErrorNeighbours:
    worst: Neighbours
    sample: Scored  # all the errors, or a random sample of them
    sampled: Neighbours


def error_neighbours(study: Study, errors: Scored, worst: Scored) -> ErrorNeighbours | None:
    name = study.search_split
    split = study.run.splits[name]
    if not (can_be_seen(split) or split.embeddings is not None) or (space := space_of(study)) is None:
        return None
    # In cross-validation, the other folds are a row's training data.
    if space.source != "train" and not (space.source == name and split.fold is not None):
        return None
    most = int(np.clip(MOST_PAIRS // study.run.splits[space.source].rows, FEWEST_ERRORS, MOST_ERRORS))
    sample = errors.sample(most if study.task.has_classes else 0)
    if (found := nearest(study, name, np.r_[worst.rows, sample.rows], COUNT)) is None:
        return None
    return ErrorNeighbours(_part(found, slice(len(worst))), sample, _part(found, slice(len(worst), None)))


def listed(study: Study, found: Neighbours, place: int) -> list[Neighbour]:
    pairs = zip(found.nearest[place].tolist(), found.similarity[place].tolist(), strict=True)
    source = study.run.splits[found.source]
    known = [(row, alike) for row, alike in pairs if row != MISSING][:SHOWN_NEIGHBOURS]
    return [
        Neighbour(source.input_row(row), label_of(study, found.source, row), alike, place_of(source, row))
        for row, alike in known
    ]


def _part(found: Neighbours, part: slice) -> Neighbours:
    return replace(found, rows=found.rows[part], nearest=found.nearest[part], distance=found.distance[part])
