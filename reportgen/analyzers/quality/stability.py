"""How far the score and each feature move between the first split and the later ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Cell, Table
from reportgen.core.record import Record
from reportgen.core.run import weights_of
from reportgen.stats.binning import edges_below, level_sums
from reportgen.stats.stability import psi, psi_by_chance
from reportgen.study import Study
from reportgen.wording import capital, listing, number, quote, split_name

MOVED = 0.1  # the usual reading: stable below this, and a large shift above 0.25
BINS, FEWEST_ROWS = 10, 50  # a split needs some five rows a bin
MOST_LISTED, MOST_KEPT = 10, 100  # features on the page; in the JSON report


@dataclass(frozen=True)
class Index(Record):
    psi: float
    moved: bool  # by at least MOVED, and by more than chance


@dataclass(frozen=True)
class Stability(Record):
    score_reference: str | None
    score: Mapping[str, Index]  # by split
    feature_reference: str | None
    features: Mapping[str, Mapping[str, Index]]  # by feature and split, the highest first


Counts = tuple[np.ndarray, int]  # each bin's weight, and the rows


def stability_of(study: Study) -> Stability:
    scores, features = _score_counts(study), _feature_counts(study)
    by_feature = {name: _indices(counts, len(features)) for name, counts in features.items()}
    ranked = sorted(by_feature.items(), key=lambda item: -max(index.psi for index in item[1].values()))
    reference = next(iter(next(iter(features.values()), {})), None)
    return Stability(next(iter(scores), None), _indices(scores, 1), reference, dict(ranked[:MOST_KEPT]))


def _indices(counts: Mapping[str, Counts], tests: int) -> dict[str, Index]:
    indices = {}
    for split in list(counts)[1:]:
        (first, first_rows), (later, rows) = next(iter(counts.values())), counts[split]
        value = psi(first, first_rows, later, rows)
        chance = psi_by_chance(int(np.count_nonzero(first + later)), first_rows, rows, tests)
        indices[split] = Index(value, value >= max(MOVED, chance))
    return indices


def _score_counts(study: Study) -> dict[str, Counts]:
    """In the first split's deciles. Rows need no label, so new unlabelled scores count too."""
    counts, edges = {}, None
    for name, split in study.run.splits.items():
        if split.scores is None or study.is_sealed(name):
            continue
        weight = weights_of(split)
        usable = np.isfinite(split.scores) & (weight > 0)
        if len(scores := split.scores[usable]) < FEWEST_ROWS:
            continue
        if edges is None:
            deciles = np.sort(scores)[(len(scores) * np.arange(1, BINS) - 1) // BINS]
            # A top score that many rows share needs an edge below it, or it would share a bin with the next.
            below_top = (
                scores[scores < deciles[-1]].max(initial=deciles[0]) if deciles[-1] == scores.max() else deciles[0]
            )
            edges = np.unique(np.r_[deciles, below_top])
        counts[name] = np.bincount(edges_below(edges, scores), weight[usable], len(edges) + 1), len(scores)
    return counts


def _feature_counts(study: Study) -> dict[str, dict[str, Counts]]:
    sample, counts = study.sample, {}
    weights = {name: weights_of(study.run.splits[name], each.rows) for name, each in sample.splits.items()}
    rows = {name: int(np.count_nonzero(weight)) for name, weight in weights.items()}
    splits = [name for name in weights if rows[name] >= FEWEST_ROWS and sample.shared(sample.features, name)]
    features, by_split = sample.shared(sample.features, *splits[:1]), {}
    for name in splits:
        own = sample.shared(features, name)
        by_split[name] = dict(zip(own, level_sums(sample.codes(name, own), weights[name]), strict=True))
    for feature in features:
        if len(having := [name for name in splits if feature in by_split[name]]) > 1:
            counts[feature] = {name: (by_split[name][feature], rows[name]) for name in having}
    return counts


def _named(found: Stability) -> dict[str, Mapping[str, Index]]:
    return ({"the score": found.score} if found.score else {}) | {quote(n): v for n, v in found.features.items()}


def stability_sentence(found: Stability) -> str:
    if not (named := _named(found)):
        return ""
    moved = {name: [index.psi for index in indices.values() if index.moved] for name, indices in named.items()}
    if listed := [f"{name} ({number(max(values), 2)})" for name, values in moved.items() if values]:
        return f"The population stability index shows a shift in {listing(listed, 3)}."
    highest = max(index.psi for indices in named.values() for index in indices.values())
    excuse = ", which chance explains on so few rows" if highest >= MOVED else ""
    return f"The highest population stability index is {number(highest, 3)}{excuse}."


def stability_tables(found: Stability) -> list[Table]:
    listed = [("The score", found.score_reference, found.score)] if found.score else []
    listed += [(name, found.feature_reference, each) for name, each in list(found.features.items())[:MOST_LISTED]]
    splits = [name for name in ("val", "test") if any(name in indices for *_, indices in listed)]
    rows: list[list[Cell]] = [
        [name, split_name(reference or ""), *(each[s].psi if s in each else None for s in splits)]
        for name, reference, each in listed
    ]
    note = f"Under {MOVED} is usually read as stable, and over 0.25 as a large shift."
    note += f" These are the {MOST_LISTED} highest features." * (len(found.features) > MOST_LISTED)
    columns = ["Column", "Against", *(capital(split_name(name)) for name in splits)]
    return [Table("Population stability index", columns, rows, note, folded=True)] if rows else []
