"""What differs between two runs, apart from their scores."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reportgen.core.params import A_PATH, shareable, words_of, written
from reportgen.stats.binning import plain
from reportgen.study import Study
from reportgen.study.cuts import shown_cut
from reportgen.wording import listing, plural, quote

MOST_NAMED = 8
# Settings that differ from run to run without changing the model.
_BOOKKEEPING = re.compile(
    r"(^|_)(out|output|log|logging|save|checkpoint|ckpt|cache|work|run|results?)_?(dir|path|folder)$"
    r"|(^|_)(run|job|trial|experiment|exp)_(name|id)$|^(name|id|run|timestamp|date|created(_at)?|(start|end)_time)$"
)


@dataclass(frozen=True)
class Recipe:
    """What a run shows of how its model was made. Whatever is empty is not known."""

    features: Sequence[str] = ()  # the most strongly tied to the label first, if `ranked`
    ranked: bool = False
    all_features: bool = True  # a JSON report lists only the strongest of many
    sparse_features: Sequence[str] = ()
    training_rows: int | None = None
    threshold: float | None = None
    params: Mapping[str, Any] = field(default_factory=dict)  # as given, with any paths and secrets


def recipe_of(study: Study) -> Recipe:
    run, point, strongest = study.run, study.operating_point, study.sample.strongest
    dense = dict.fromkeys(name for split in run.splits.values() for name in split.features)
    features = list(dict.fromkeys([*(name for name in strongest if name in dense), *dense]))
    # A threshold that was found in the rows is one row's score.
    stated = point.threshold if point and point.source not in ("youden", "goal") else None
    return Recipe(
        features,
        ranked=bool(features) and features[0] == next(iter(strongest), None),
        sparse_features=run.sparse_names,
        training_rows=(train.total_rows or train.rows) if (train := run.splits.get("train")) else None,
        threshold=None if stated is None else shown_cut(study, stated),
        params=run.params,
    )


def differences(now: Recipe, before: Recipe) -> list[str]:
    """A sentence for each, the likeliest cause of a drop first."""
    said = _features(now, before) if now.features and before.features else []
    counts = len(before.sparse_features), len(now.sparse_features)
    if all(counts) and counts[0] != counts[1]:
        said.append(f"The sparse features went from {counts[0]:,} to {counts[1]:,}.")
    if now.threshold is not None and before.threshold is not None and now.threshold != before.threshold:
        said.append(f"The threshold went from {plain(before.threshold)} to {plain(now.threshold)}.")
    if now.training_rows and before.training_rows and now.training_rows != before.training_rows:
        said.append(f"The training rows went from {before.training_rows:,} to {now.training_rows:,}.")
    return said + (_settings(now.params, before.params) if now.params and before.params else [])


def is_bookkeeping(setting: str) -> bool:
    return _BOOKKEEPING.search(words_of(setting)) is not None


def _settings(now: Mapping[str, Any], before: Mapping[str, Any]) -> list[str]:
    shown, shown_before = shareable(now), shareable(before)
    said = []
    for name in {**shown, **shown_before}:
        is_secret = (name in now) != (name in shown) or (name in before) != (name in shown_before)
        if is_secret or is_bookkeeping(name):
            continue
        if name not in shown_before:
            said.append(f"{quote(name)} is now set, to {written(shown[name])}.")
        elif name not in shown:
            said.append(f"{quote(name)} is no longer set; it was {written(shown_before[name])}.")
        elif shown[name] != shown_before[name]:
            said.append(f"{quote(name)} went from {written(shown_before[name])} to {written(shown[name])}.")
        elif now[name] != before[name] and A_PATH not in f"{now[name]} {before[name]}":
            said.append(f"{quote(name)} names another path.")
    if len(said) <= 2 * MOST_NAMED:
        return said
    return [*said[:MOST_NAMED], f"{len(said) - MOST_NAMED:,} more settings changed."]


def _features(now: Recipe, before: Recipe) -> list[str]:
    dropped, added = _only_in(before, now), _only_in(now, before)
    said = []
    if dropped:
        sentence = f"{plural(len(dropped), 'feature')} dropped: {_named(dropped)}."
        if before.ranked and dropped[0] == before.features[0]:
            sentence += f" No feature was more strongly tied to the label than {quote(dropped[0])}."
        said.append(sentence)
    if added:
        said.append(f"{plural(len(added), 'feature')} added: {_named(added)}.")
    return said


def _only_in(one: Recipe, other: Recipe) -> list[str]:
    others = {*other.features, *other.sparse_features}
    return [name for name in one.features if name not in others] if other.all_features else []


def _named(features: Sequence[str]) -> str:
    return listing([*map(quote, features)], MOST_NAMED)
