"""A first pass over every row, which counts splits, classes, sizes and keys in fixed memory."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.core.run import SPLIT_NAMES
from reportgen.inputs.answers import MOST_CLASSES
from reportgen.inputs.field import Field
from reportgen.inputs.sampling.bundles import Batch, Bundle
from reportgen.inputs.sampling.forecasts import times_of
from reportgen.inputs.sampling.keys import ABSENT, BUCKET_BITS, buckets
from reportgen.inputs.sampling.roles import Roles
from reportgen.inputs.sampling.shares import FEWEST_UNITS
from reportgen.inputs.sampling.sizes import sizes_in

SPLITS = (*SPLIT_NAMES, "other")  # a word that names no split stays in the sample, to be reported as usual


class Tally:
    """How many rows have keys in each bucket."""

    def __init__(self) -> None:
        self.counts = np.zeros(1 << BUCKET_BITS, dtype=np.int64)

    def add(self, keys: np.ndarray) -> None:
        np.add.at(self.counts, buckets(keys[keys != ABSENT]), 1)

    @property
    def levels(self) -> float:
        """The number of different keys, from the buckets left empty; infinite past some ten million."""
        empty = np.count_nonzero(self.counts == 0) / len(self.counts)
        return float(-len(self.counts) * np.log(empty)) if empty else np.inf

    @property
    def largest(self) -> float:
        """About the rows of the commonest key."""
        return float(self.counts.max() - 2 * self.counts.mean())

    def crowded(self, most: float) -> np.ndarray:
        """Per bucket, whether some key in it has more rows than that."""
        return self.counts > most + 2 * self.counts.mean()


def survey_of(bundles: Sequence[Bundle], roles: Roles, budget: int) -> Survey:
    """Ids spare reading every column, unless some rows turn out to have none, or a placeholder."""
    if all(bundle.has(roles.keys["id"]) for bundle in bundles):
        survey = Survey(bundles, roles, {name: roles.keys[name] for name in ("group", "id")})
        for tally in (survey.tallies[name] for name in survey.keyed):
            if tally.counts.sum() == survey.sizes.total() and not tally.crowded(budget / FEWEST_UNITS).any():
                return survey
    return Survey(bundles, roles, roles.keys)


class Survey:
    def __init__(self, bundles: Sequence[Bundle], roles: Roles, keyed: dict[str, list[Field]]) -> None:
        self.roles = roles
        self.sizes = Counter[str]()
        self.classes: dict[str, Counter[int]] = defaultdict(Counter)
        self.spans: dict[str, tuple[float, float]] = {}  # of the times
        self.total_size: dict[str, float] = defaultdict(float)
        self.largest_size: dict[str, float] = defaultdict(float)
        self.keyed = keyed
        dated = {"series": roles.series, "time": roles.fields("time")} if roles.may_be_forecast else {}
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        wanted = {**self.keyed, **dated, **roles.sizing, "label": roles.label}
        for bundle in bundles:
            for batch in bundle.batches(wanted | self.splitting(bundle)):
                for purpose in (*self.keyed, *dated):
                    if batch.columns[purpose]:
                        self.tallies[purpose].add(batch.keys(purpose))
                self._count(batch, self.splits_in(bundle, batch))
        if any(len(counts) > MOST_CLASSES for counts in self.classes.values()):
            self.classes.clear()

    def splitting(self, bundle: Bundle) -> dict[str, list[Field]]:
        """A table's name outranks a split column that has one value in it."""
        fields = self.roles.fields("split")
        own = (part for field in fields for part in field.given if part.table.name == bundle.lead.part.name)
        is_split = bundle.split is None or any(len(part.table.encoded(part.name)[1]) > 1 for part in own)
        return {"split": fields if is_split else []}

    def splits_in(self, bundle: Bundle, batch: Batch) -> np.ndarray:
        """Places in SPLITS."""
        for table, name in batch.columns["split"]:
            codes, words = table.levels(name)
            return np.array([SPLITS.index(self.roles.split_named(word) or "other") for word in (*words, None)])[codes]
        return np.full(batch.rows, SPLITS.index(bundle.split or "val"))

    def _count(self, batch: Batch, splits: np.ndarray) -> None:
        labels = batch.keys("label") if batch.columns["label"] else None
        times = times_of(*batch.columns["time"][0]) if batch.columns.get("time") else None
        row_sizes = sizes_in(batch)
        for code in np.flatnonzero(np.bincount(splits)):
            name, own = SPLITS[code], splits == code
            self.sizes[name] += int(own.sum())
            if self.roles.is_sized(name):
                self.total_size[name] += row_sizes[own].sum()
                self.largest_size[name] = max(self.largest_size[name], row_sizes[own].max())
            if labels is not None and len(self.classes[name]) <= MOST_CLASSES:
                self.classes[name].update(pd.Series(labels[own & (labels != ABSENT)]).value_counts().to_dict())
            if times is not None and len(known := times[own & np.isfinite(times)]):
                first, last = self.spans.get(name, (np.inf, -np.inf))
                self.spans[name] = min(first, known.min()), max(last, known.max())
