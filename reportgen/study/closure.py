"""How a leak is closed: what a leak finding tells the study, so that the score without the leak can be estimated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

BySplit = Mapping[str, np.ndarray]  # for each split that is known, a value per row of it, in file order


@dataclass(frozen=True, eq=False)
class Closure:
    """Give every part that is known. Untouched rows are scored where there are enough; else the rest guides a refit."""

    columns: Sequence[str] = ()  # features to drop
    untouched: BySplit = field(default_factory=dict)  # marks held-out rows that were examined and found clear
    made_up: BySplit = field(default_factory=dict)  # marks synthetic rows, which a refit neither learns from nor scores
    keys: BySplit = field(default_factory=dict)  # rows of one key stay on one side; a negative key is a row alone
    times: BySplit = field(default_factory=dict)  # later rows are predicted from earlier ones; NaN where unknown
    mended: Mapping[str, BySplit] = field(default_factory=dict)  # honest values to put in place of dropped columns

    @property
    def splits_again(self) -> bool:
        return bool(self.made_up or self.keys or self.times)

    @property
    def is_of_rows(self) -> bool:
        return bool(self.untouched) or self.splits_again


def together(closures: Sequence[Closure], rows: Mapping[str, int]) -> Closure:
    """Closes them all. `rows` is each split's count."""
    if len(closures) == 1:
        return closures[0]
    of_rows = [each for each in closures if each.is_of_rows]
    clear = [name for name in rows if of_rows and all(name in each.untouched for each in of_rows)]
    made_up = {name: [each.made_up[name] for each in closures if name in each.made_up] for name in rows}
    return Closure(
        list(dict.fromkeys(name for each in closures for name in each.columns)),
        {name: np.logical_and.reduce([each.untouched[name] for each in of_rows]) for name in clear},
        {name: np.logical_or.reduce(masks) for name, masks in made_up.items() if masks},
        _linked([each.keys for each in closures if each.keys], rows),
        next((each.times for each in closures if each.times), {}),
        {name: values for each in closures for name, values in each.mended.items()},
    )


def _linked(keyings: list[BySplit], rows: Mapping[str, int]) -> BySplit:
    """Rows share a key if a chain of the given keys joins them."""
    if len(keyings) < 2:
        return keyings[0] if keyings else {}
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    starts, ends = [], []
    for keys in keyings:
        key = np.concatenate([keys.get(name, np.full(count, -1)) for name, count in rows.items()])
        keyed = np.flatnonzero(key >= 0)
        _, first, code = np.unique(key[keyed], return_index=True, return_inverse=True)
        starts.append(keyed)
        ends.append(keyed[first][code])
    start, total = np.concatenate(starts), sum(rows.values())
    links = coo_array((np.ones(len(start), bool), (start, np.concatenate(ends))), shape=(total, total))
    component = connected_components(links, directed=False)[1]
    return dict(zip(rows, np.split(component, np.cumsum(list(rows.values()))[:-1]), strict=True))
