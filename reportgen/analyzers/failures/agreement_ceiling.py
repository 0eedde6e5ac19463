"""The model's agreement with the annotators, beside theirs with each other, on the items that both saw."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyzers.analyzer import Result
from reportgen.core.blocks import Bar, BarChart, Text
from reportgen.core.record import Record
from reportgen.core.records import Annotations
from reportgen.core.report import MIN_NAMED_ROWS
from reportgen.core.spelling import OTHER_SPACES, label_key
from reportgen.stats import agreement
from reportgen.stats.intervals import Z95, Clusters, bounded_interval, positive_interval
from reportgen.stats.trends import ONE_SIDED_Z
from reportgen.study import Study
from reportgen.tasks.margins import mapped
from reportgen.tasks.scored import Scored
from reportgen.wording import number, percent, split_name


@dataclass(frozen=True)
class Ceiling(Record):
    split: str
    rows: int
    annotators: float
    model: float


def beside_the_model(study: Study, notes: Annotations, numbers: np.ndarray | None) -> tuple[Result, Ceiling | None]:
    """`numbers` are the labels' values in a regression. Only held-out rows count, and never sealed ones."""
    if not study.held_out or study.task.has_label_sets:
        return Result(""), None
    values = _classes_of(notes, study) if numbers is None else numbers
    given = values[notes.label]
    counts = np.bincount(notes.item, minlength=notes.items)
    comparable = study.task.has_quantity if numbers is not None else bool((given >= 0).any())
    for split in study.held_out if comparable else ():
        place = _places(study, split, notes, given)
        items = np.flatnonzero((place >= 0) & (counts > 1))
        if len(items) >= MIN_NAMED_ROWS:
            return _compare(study.scored[split], split, notes, given, place, items)
    advice = "To see the model beside the annotators, give the annotations the ids and labels of held-out rows."
    return Result("", blocks=[Text(advice)]), None


def _classes_of(notes: Annotations, study: Study) -> np.ndarray:
    """Per annotated label, the model's class, or −1."""
    loose = {label_key(name): code for code, name in enumerate(study.run.classes)}
    exact = {name: code for code, name in enumerate(study.run.classes)}
    return np.array([exact.get(label, loose.get(label_key(label), -1)) for label in notes.labels])


def _as_keys(ids: pd.Series | np.ndarray) -> pd.Index:
    return pd.Index(ids, dtype="string").str.strip().str.replace(OTHER_SPACES, " ", regex=True)


def _places(study: Study, split: str, notes: Annotations, given: np.ndarray) -> np.ndarray:
    """Per item, its place among the split's scored rows, or −1."""
    scored, rows = study.scored[split], study.run.splits[split]
    if notes.ids is not None and rows.ids is not None:
        ids = _as_keys(rows.ids.iloc[scored.rows])
        # A repeated id does not say which row was annotated.
        single = np.flatnonzero(~ids.duplicated(keep=False) & ids.notna())
        place = np.append(single, -1)[ids[single].get_indexer(_as_keys(notes.ids))]
    else:
        place = np.full(notes.items, -1)
        if notes.items == rows.rows:
            place[scored.rows] = np.arange(len(scored))
    found = place[notes.item] >= 0
    # Equal row counts can be chance, and ids can start again in each split; the labels then have nothing in common.
    return place if _are_related(scored, given[found], place[notes.item[found]]) else np.full(notes.items, -1)


def _are_related(scored: Scored, given: np.ndarray, places: np.ndarray) -> bool:
    places, first = np.unique(places, return_index=True)
    if len(places) < MIN_NAMED_ROWS:
        return False
    ours, theirs = scored.label[places], given[first]
    if scored.task.has_classes:
        kappa = agreement.cohen(ours.astype(np.intp) + 1, theirs + 1).estimate.value
        return kappa is not None and kappa * math.sqrt(len(places)) > min(ONE_SIDED_Z, 0.5 * math.sqrt(len(places)))
    return bool(
        ours.std() and theirs.std() and np.corrcoef(ours, theirs)[0, 1] > min(ONE_SIDED_Z / len(ours) ** 0.5, 0.5)
    )


def _compare(
    scored: Scored, split: str, notes: Annotations, given: np.ndarray, place: np.ndarray, items: np.ndarray
) -> tuple[Result, Ceiling]:
    counts, predicted = np.bincount(notes.item)[items], scored.prediction[place[notes.item]]
    if scored.task.has_classes:
        people = np.bincount(notes.item, agreement.matches(notes.item, notes.label))[items] / (counts * (counts - 1))
        model = np.bincount(notes.item, predicted == given)[items] / counts
    else:
        people = 2 * agreement.spread_within(notes.item, given)[items]
        model = np.bincount(notes.item, (predicted - given) ** 2)[items] / counts
    clusters = scored.take(place[items]).clusters
    ceiling = _bar("Another annotator", people, clusters, scored.task.has_classes)
    reached = _bar("The model", model, clusters, scored.task.has_classes)
    lead, spread = clusters.spread_of_mean(people - model if scored.task.has_classes else model - people)
    rows = f"On {len(items):,} {split_name(split)} rows, the model"
    if scored.task.has_classes:
        measure = "Agreement with an annotator"
        said = f"{rows} agrees with an annotator {percent(reached.value)} of the time, and they with each other"
        said += f" {percent(ceiling.value)}."
    else:
        measure = "Root mean squared difference from an annotator"
        said = f"{rows} is typically {number(reached.value)} from an annotator, and they {number(ceiling.value)} apart."
    if spread.z(lead) > Z95:
        title, next_step = "The model is short of the annotators", "The labels leave room for a better model."
    else:
        title = "The model " + ("does as well as an annotator" if lead <= 0 else "is not clearly behind the annotators")
        next_step = "Further gains will be hard to measure without better labels."
    chart = BarChart(title, measure, [ceiling, reached], percent=scored.task.has_classes)
    return Result(said, next_step, [chart]), Ceiling(split, len(items), ceiling.value, reached.value)


def _bar(name: str, per_item: np.ndarray, clusters: Clusters, is_share: bool) -> Bar:
    mean, spread = clusters.spread_of_mean(per_item)
    if is_share:
        share = bounded_interval(mean, spread, clusters.count)
        return Bar(name, mean, share.low, share.high)
    root = mapped(positive_interval(mean, spread), math.sqrt)
    return Bar(name, math.sqrt(mean), root.low, root.high)
