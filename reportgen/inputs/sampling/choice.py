"""The passes that choose a sample's rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from reportgen.inputs.sampling.bundles import Batch, Bundle, Joined
from reportgen.inputs.sampling.design import Design
from reportgen.inputs.sampling.keys import ABSENT, buckets
from reportgen.inputs.sampling.shares import adding_up
from reportgen.inputs.sampling.survey import SPLITS
from reportgen.stats.hashing import mixed

TRAIN = SPLITS.index("train")
JOINED_ID = "joined id"


class Matches:
    """For each key among the held-out rows drawn, a training row that has it too.

    A twentieth of the training rows would otherwise show a twentieth of the overlap.
    """

    def __init__(self, keys: np.ndarray) -> None:
        self._keys = pd.Index(pd.unique(keys[keys != ABSENT]))
        self._is_shown = np.zeros(len(self._keys), dtype=bool)  # by a row that is in the sample anyway
        self._order = np.full(len(self._keys), np.iinfo(np.uint64).max, dtype=np.uint64)
        self._found = np.full((len(self._keys), 2), -1)

    def offer(self, keys: np.ndarray, is_kept: np.ndarray, order: np.ndarray, where: np.ndarray) -> None:
        """Of several rows, the first in `order` is taken. `where` has each row's place and rank."""
        match = self._keys.get_indexer(keys)
        self._is_shown[match[is_kept & (match >= 0)]] = True
        rows = np.flatnonzero(match >= 0)
        rows = rows[~self._is_shown[match[rows]] & (order[rows] < self._order[match[rows]])]
        rows = rows[np.argsort(order[rows], kind="stable")]
        rows = rows[np.unique(match[rows], return_index=True)[1]]
        self._order[match[rows]], self._found[match[rows]] = order[rows], where[rows]

    @property
    def found(self) -> np.ndarray:
        return self._found[~self._is_shown & (self._found[:, 0] >= 0)]


@dataclass(frozen=True, eq=False)
class Chosen:
    places: np.ndarray
    ranks: np.ndarray
    weights: np.ndarray  # 0 for a training row that is only there to match a held-out one


def choose(bundles: Sequence[Bundle], joined: Sequence[Joined], design: Design) -> dict[Bundle, Chosen]:
    """Held-out rows first, since the training rows that match them are kept too."""
    chooser = _Chooser(bundles, design)
    if joined and chooser.compared:
        id_names = dict.fromkeys(name for each in joined for name in each.leads.values())
        chooser.compared[JOINED_ID] = [
            field
            for field in design.survey.roles.stack.fields.values()
            if any(part.name in id_names for part in field.given)
        ]
    for bundle in bundles:
        chooser.take_held_out(bundle)
    if chooser.held_out.get(JOINED_ID):
        chooser.follow_joins(joined)
    for bundle in bundles:
        chooser.take_training(bundle)
    return {bundle: chooser.chosen(bundle) for bundle in bundles}


class _Chooser:
    def __init__(self, bundles: Sequence[Bundle], design: Design) -> None:
        self.design, self.survey = design, design.survey
        self.compared = (
            self.survey.roles.compared(self.survey.sizes["train"]) if design.steps.get("train", 1) > 1 else {}
        )
        self.group_steps = _steps_of_groups_with_rare_rows(bundles, design)
        self.held_out: dict[str, list[np.ndarray]] = defaultdict(list)
        self.taken: dict[Bundle, list[np.ndarray]] = defaultdict(list)  # rows × (place, rank, split, step)
        self.sizes = {bundle: np.zeros(len(SPLITS), dtype=np.int64) for bundle in bundles}

    def take_held_out(self, bundle: Bundle) -> None:
        if self._only_split(bundle) == "train":
            return
        for batch in self._batches(bundle):
            splits = self.survey.splits_in(bundle, batch)
            is_kept = self._take(bundle, batch, splits, splits != TRAIN)[0]
            for purpose in self.compared:
                self.held_out[purpose].append(batch.keys(purpose)[is_kept])

    def follow_joins(self, joined: Sequence[Joined]) -> None:
        """Where groups or features are in a table of their own, the ids of the rows that match are looked for."""
        held_ids = pd.Index(pd.unique(np.concatenate(self.held_out[JOINED_ID])))
        wanted = {purpose: fields for purpose, fields in self.compared.items() if purpose in ("group", "content")}
        for each in (each for each in joined if any(split != "train" for split, _ in each.leads)):
            for ids, keys in each.keyed(wanted):
                is_held = held_ids.get_indexer(ids) >= 0
                for purpose, own in keys.items():
                    self.held_out[purpose].append(own[is_held])
        for each in (each for each in joined if any(split in ("train", None) for split, _ in each.leads)):
            matches = {purpose: Matches(np.concatenate(self.held_out[purpose])) for purpose in wanted}
            for ids, keys in each.keyed(wanted):
                others = held_ids.get_indexer(ids) < 0
                where = np.column_stack([np.zeros(len(ids), np.int64), ids.view(np.int64)])[others]
                for purpose, own in keys.items():
                    matches[purpose].offer(own[others], np.zeros(len(where), dtype=bool), ids[others], where)
            self.held_out[JOINED_ID] += [found.found[:, 1].view(np.uint64) for found in matches.values()]

    def take_training(self, bundle: Bundle) -> None:
        if self._only_split(bundle) not in ("train", None) or not self.survey.sizes["train"]:
            return
        matches = {purpose: Matches(np.concatenate(keys)) for purpose, keys in self.held_out.items()}
        for batch in self._batches(bundle):
            splits = self.survey.splits_in(bundle, batch)
            is_kept, where = self._take(bundle, batch, splits, own := splits == TRAIN)
            keys = {purpose: batch.keys(purpose)[own] for purpose in matches}
            order = reduce(mixed, keys.values(), np.zeros(np.count_nonzero(own), np.uint64))
            for purpose, each in matches.items():
                each.offer(keys[purpose], is_kept[own], order, where[own])
        for each in matches.values():
            self.taken[bundle].append(np.column_stack([each.found, np.tile([TRAIN, 0], (len(each.found), 1))]))

    def chosen(self, bundle: Bundle) -> Chosen:
        taken = np.concatenate([np.empty((0, 4), np.int64), *self.taken.pop(bundle, [])])
        places, ranks, splits, steps = taken[np.unique(taken[:, 0], return_index=True)[1]].T
        weights = np.empty(len(places))
        for code, size in enumerate(self.sizes[bundle].tolist()):
            weights[splits == code] = adding_up(steps[splits == code], size)
        return Chosen(places.copy(), ranks.copy(), weights)

    def _only_split(self, bundle: Bundle) -> str | None:
        return None if bundle.has(self.survey.splitting(bundle)["split"]) else bundle.split or "val"

    def _batches(self, bundle: Bundle) -> Iterator[Batch]:
        return bundle.batches({**self.design.wanted, **self.compared, **self.survey.splitting(bundle)})

    def _take(
        self, bundle: Bundle, batch: Batch, splits: np.ndarray, among: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns which rows were kept, and every row's place and rank."""
        steps, ranks = self.design.steps_in(batch, splits), np.zeros(batch.rows, dtype=np.int64)
        for code in np.flatnonzero(np.bincount(splits[among])).tolist():
            own = np.flatnonzero(splits == code)
            ranks[own] = self.sizes[bundle][code] + np.arange(len(own))
            self.sizes[bundle][code] += len(own)
            if (lower := self.group_steps.get(code)) is not None:
                match = lower.index.get_indexer(batch.keys("group")[own])
                steps[own[match >= 0]] = lower.to_numpy()[match[match >= 0]]
        is_kept = among & (self.design.tickets(batch, splits) * steps < 1)
        where = np.column_stack([batch.start + np.arange(batch.rows), ranks])
        self.taken[bundle].append(np.column_stack([where[is_kept], splits[is_kept], steps[is_kept]]))
        return is_kept, where


def _steps_of_groups_with_rare_rows(bundles: Sequence[Bundle], design: Design) -> dict[int, pd.Series]:
    """By split and group, so that a rare or outsized row brings its group; none where that would double the sample."""
    if not design.wanted["group"] or not any(design.favoured):
        return {}
    survey, usual = design.survey, np.array([design.steps.get(name, 1) for name in SPLITS])
    found = []
    for bundle in bundles:
        for batch in bundle.batches({**design.wanted, **survey.splitting(bundle)}):
            splits, groups = survey.splits_in(bundle, batch), design.whole_groups(batch)
            steps = design.steps_in(batch, splits)
            own = (steps < usual[splits]) & (groups != ABSENT) & (design.tickets(batch, splits) * steps < 1)
            found.append(pd.DataFrame({"split": splits[own], "group": groups[own], "step": steps[own]}))
    rare = pd.concat(found)
    if survey.tallies["group"].counts[np.unique(buckets(rare["group"].to_numpy()))].sum() > design.budget:
        return {}
    return {code: own.groupby("group")["step"].min() for code, own in rare.groupby("split")}
