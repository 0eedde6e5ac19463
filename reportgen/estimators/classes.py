"""A name for each class. Values that a model tells apart stay apart, however alike they look."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from reportgen.core.run import MISSING
from reportgen.core.spelling import is_whole, with_plain_spaces


class ClassNames:
    """Equal values, such as 1, 1.0 and True, are one class. So are a number and the text that spells it."""

    def __init__(self, values: Iterable[Any]) -> None:
        spelled = {value: _spelled(value) for value in dict.fromkeys(values)}
        # Files are read with plain spaces in a name and none around it, and a baseline may come from one.
        tidy = {text: with_plain_spaces(text.strip()) for text in spelled.values()}
        alike = Counter(tidy.values())
        self._names = {value: text if alike[tidy[text]] > 1 else tidy[text] for value, text in spelled.items()}

    def of(self, values: Iterable[Any]) -> tuple[str, ...]:
        return tuple(self._names.get(value, _spelled(value)) for value in values)

    def in_order(self) -> tuple[str, ...]:
        """Numbers by size, then words."""
        names = set(self._names.values())
        return tuple(sorted(names, key=lambda name: (0, int(name), name) if is_whole(name) else (1, 0, name)))

    def codes(self, labels: np.ndarray, classes: Sequence[str]) -> np.ndarray:
        """Each label's place among the classes; MISSING where there is no label."""
        codes, values = pd.factorize(labels)
        places = pd.Index(classes, dtype=object).get_indexer(pd.Index(self.of(values.tolist()), dtype=object))
        return np.append(places, MISSING).astype(np.int32)[codes]


def distinct(arrays: Iterable[np.ndarray]) -> list[Any]:
    """The values that occur, other than missing ones."""
    return list(dict.fromkeys(value for array in arrays for value in pd.factorize(array.ravel())[1].tolist()))


def _spelled(value: Any) -> str:
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)
