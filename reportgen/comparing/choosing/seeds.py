"""Finds the runs that differ only by seed: by their settings, by a table's seed column, or by their names."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from reportgen.comparing.choosing.entrants import Entrant
from reportgen.comparing.choosing.sources import distinct
from reportgen.comparing.differences import Recipe, is_bookkeeping
from reportgen.core.params import words_of

_SEED_SETTING = re.compile(r"(^|_)(seed|random_state)$")
_SEED_IN_NAME = re.compile(r"[-_./, ]*(?<![a-z])(?:random[-_]?)?seed[-_= ]?(\d+)", re.IGNORECASE)


def by_seed(entrants: Sequence[Entrant]) -> dict[str, list[Entrant]]:
    """The candidates by name, in the order of their first runs."""
    alike: dict[Hashable, list[Entrant]] = defaultdict(list)
    for each in entrants:
        alike[_apart_from_seed(each) if _seed(each) else each].append(each)
    # Runs with one seed that still differ do so in something that the files do not show.
    merged = {each: group for group in alike.values() if len({*map(_seed, group)}) == len(group) for each in group}
    groups = list({id(group): group for group in (merged.get(each, [each]) for each in entrants)}.values())
    return dict(zip(distinct([*map(_name, groups)]), groups, strict=True))


def without_seed(recipe: Recipe) -> Recipe:
    return replace(recipe, params={name: value for name, value in recipe.params.items() if not _is_seed(name)})


def _is_seed(setting: str) -> bool:
    return _SEED_SETTING.search(words_of(setting)) is not None


def _seed(entrant: Entrant) -> tuple[str, ...]:
    settings = {**entrant.run.recipe.params, **entrant.levels}
    return *(str(value) for name, value in settings.items() if _is_seed(name)), *_SEED_IN_NAME.findall(entrant.name)


def _stem(entrant: Entrant) -> str | None:
    """The name without its seed; None if it shows none."""
    if any(map(_is_seed, entrant.levels)):
        table = entrant.name.removesuffix("/".join(entrant.levels.values()))
        return (table + "/".join(level for name, level in entrant.levels.items() if not _is_seed(name))).strip("/")
    return _SEED_IN_NAME.sub("", entrant.name).strip("-_./, ") if _SEED_IN_NAME.search(entrant.name) else None


def _apart_from_seed(entrant: Entrant) -> Hashable:
    recipe, stem = without_seed(entrant.run.recipe), _stem(entrant)
    params = {name: value for name, value in recipe.params.items() if not is_bookkeeping(name)}
    if stem is None and (entrant.from_table or not params):  # nothing but the name says what the model is
        stem = entrant.name if entrant.from_table else re.sub(r"\d+", "", entrant.name)
    settings = json.dumps(params, sort_keys=True, default=str)
    return stem, settings, frozenset(recipe.features), len(recipe.sparse_features), recipe.training_rows


def _name(group: Sequence[Entrant]) -> str:
    if len(group) == 1:
        return group[0].name
    return _stem(group[0]) or f"{group[0].name} ({len(group):,} seeds)"
