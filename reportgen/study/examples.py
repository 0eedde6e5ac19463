"""Single rows as the page shows them: their text or picture, and their nearest training rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from reportgen.core.blocks import Exact, Example, Glimpse
from reportgen.core.run import MISSING, Split, is_present
from reportgen.study.neighbours import Neighbours
from reportgen.study.pictures import thumbnail
from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.wording import UNDEFINED, shorten, show, split_name

MOST_CHARACTERS, GLIMPSED_CHARACTERS = 300, 160
SHOWN_NEIGHBOURS = 3
TYPED_DIGITS, COMPUTED_DIGITS = 12, 7  # a number with more than the first was computed, and is cut to the second


def can_be_seen(split: Split) -> bool:
    return split.text is not None or split.images is not None


def id_of(split: Split, row: int) -> str | None:
    return None if split.ids is None or pd.isna(id := split.ids.iloc[row]) else str(id)


def name_of(split: Split, row: int) -> str | None:
    """The row's id, or else the end of its image's name. Of an absolute path, only the file's own name."""
    image = None if split.images is None else split.images.iloc[row]
    if (id := id_of(split, row)) is not None and not (isinstance(image, str) and id == image):
        return f"id {id}"
    if not isinstance(image, str):
        return None
    path = PureWindowsPath(image)  # which takes either kind of slash
    return path.name if path.anchor or ":" in image else "/".join(path.parts[-2:])


def place_of(split: Split, row: int) -> str:
    if (origin := split.origin) is None:
        return f"{split_name(split.name)} row {row}"
    return f"{origin.file or split_name(split.name)} {origin.unit} {origin.places(np.array([row]))[0]}"


def whereabouts(split: Split, row: int) -> str:
    """Its place and, where it has one, its name."""
    name = name_of(split, row)
    return place_of(split, row) + (f" ({name})" if name else "")


def as_given(value: str | float) -> str | Exact:
    if isinstance(value, str):
        return value
    whole_digits = len(f"{abs(value):.0f}")
    is_typed = float(f"{value:.{TYPED_DIGITS}g}") == value
    return Exact(value if is_typed else f"{value:.{max(COMPUTED_DIGITS, whole_digits + 2)}g}")


def with_values_as_given(example: Example) -> Example:
    """A regression's label and prediction, and the error that a reader would get from them."""
    label, prediction = as_given(example.label), as_given(example.prediction)
    if isinstance(label, str) or isinstance(prediction, str):
        return replace(example, label=label, prediction=prediction)
    if label == prediction:  # they differ only in the digits that were cut
        label, prediction = Exact(example.label), Exact(example.prediction)
    error = Decimal(repr(prediction)) - Decimal(repr(label))
    return replace(example, label=label, prediction=prediction, error=Exact(error))


def example_of(
    study: Study, split: str, row: int, kind: str, score: float | None = None, neighbours: Sequence[Glimpse] = ()
) -> Example:
    """`row` is a position in the split. One that is sealed or was not scored shows no prediction."""
    whole, scored = study.run.splits[split], study.scored.get(split)
    prediction: str | float = UNDEFINED
    if scored is not None and len(place := np.flatnonzero(scored.rows == row)):
        prediction = study.task.written(scored.prediction[place[0]], study.run.classes)
    label, text = label_of(study, split, row), _text_of(whole, row, MOST_CHARACTERS)
    example = Example(
        int(row),
        kind,
        UNDEFINED if label is None else label,
        prediction,
        score,
        name_of(whole, row),
        text=[(text, 0.0)] if text else [],
        place=place_of(whole, row),
        picture=picture_of(study, split, int(row)),
        neighbours=neighbours,
    )
    return with_values_as_given(example)


def glimpse_of(study: Study, split: str, row: int, caption: str = "", similarity: float | None = None) -> Glimpse:
    whole = study.run.splits[split]
    text = _text_of(whole, row, GLIMPSED_CHARACTERS)
    return Glimpse(caption, whereabouts(whole, row), text, picture_of(study, split, int(row)), similarity)


def beside(study: Study, found: Neighbours, place: int, count: int = SHOWN_NEIGHBOURS) -> list[Glimpse]:
    """The nearest neighbours of `found.rows[place]`, each under its label."""
    pairs = zip(found.nearest[place, :count].tolist(), found.similarity[place, :count].tolist(), strict=True)
    return [
        glimpse_of(study, found.source, row, shown_label(study, found.source, row), similarity)
        for row, similarity in pairs
        if row != MISSING
    ]


def label_of(study: Study, split: str, row: int) -> str | float | None:
    label = study.run.splits[split].label
    if label is None or not is_present(label[row : row + 1])[0]:
        return None
    return study.task.written(label[row], study.run.classes)


def shown_label(study: Study, split: str, row: int) -> str:
    label = label_of(study, split, row)
    return UNDEFINED if label is None else show(as_given(label))


@per_study
def picture_of(study: Study, split: str, row: int) -> bytes | None:
    """None in a run without images. Under --redact no file is opened."""
    names = study.run.splits[split].images
    if names is None or study.settings.redact:
        return None
    name = names.iloc[row]
    return thumbnail(study.run.image_root, name) if isinstance(name, str) else b""


def _text_of(split: Split, row: int, most: int) -> str:
    text = None if split.text is None else split.text.iloc[row]
    return shorten(text, most) if isinstance(text, str) else ""
