"""Columns that give the label away, alone or in an exact sum, and whether the scores show that the model used them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reportgen.stats import association
from reportgen.stats.binning import OTHER, is_numeric
from reportgen.stats.intervals import critical_z
from reportgen.study.challenger import challenge
from reportgen.study.column_roles import column_roles
from reportgen.study.mimicry import unexplained_by
from reportgen.study.moving_windows import moving_windows
from reportgen.study.power import FEWEST_ROWS, Power, power_of, too_powerful
from reportgen.study.remembered import per_study
from reportgen.study.study import Study
from reportgen.tasks.classification import BALANCED_ACCURACY
from reportgen.tasks.scored import Scored

CANDIDATES, MOST_COMBINED, FORMULA_ROWS, MOST_MISSING = 8, 150, 5000, 0.05
WITHIN_REACH = 0.03  # a model that saw a column comes this close to its power, give or take sampling
STILL_TELLS = 0.75  # below this power, a split's column no longer holds the answer, so its scores cannot show use
# A column tells of honest scores only through the label, so what it adds to the other columns' account of them and what
# they add to its account trade off: the two shares of error that remain sum to 1 or more. Inputs' sum to less.
BOTH_ARE_INPUTS = 0.8
ALL_BUT_EXPLAINED = 0.01  # added to each of those errors, since the ratio of two tiny ones is noise
# A model that follows the other columns, yet clearly makes under this share of the errors that they allow, saw more.
FEWER_ERRORS, FOLLOWS_OTHERS = 0.4, 0.4
# Less will do where it matches the column on its training rows: memory does that too, but gains nothing on new rows.
SOMEWHAT_FEWER_ERRORS, SOMEWHAT_CLEAR_Z = 0.7, 2.0


@dataclass(frozen=True)
class Giveaway:
    power: Power | None = None  # of a single column
    terms: Mapping[str, float] = field(default_factory=dict)  # or column → coefficient in an exact sum
    used: bool | None = True  # None where features were not declared and no scores can tell
    model_power: float | None = None

    @property
    def columns(self) -> list[str]:
        return [self.power.column] if self.power else list(self.terms)


@dataclass(frozen=True)
class Giveaways:
    powers: list[Power]  # of the strongest columns, strongest first
    found: list[Giveaway]


def unused_outcomes(study: Study) -> list[str]:
    """Columns that were taken for features, but that hold the outcome and that the model plainly never saw."""
    measured = None if study.run.features_declared else giveaways(study)
    return [name for each in measured.found if each.used is False for name in each.columns] if measured else []


def doubted_columns(study: Study) -> list[str]:
    """Those that the model seems not to have seen, and that may be an outcome or a cause. The strongest come first."""
    roles = column_roles(study)
    doubted = roles.unseen.difference(roles.giveaways, unused_outcomes(study))
    return [name for name in study.sample.strongest if name in doubted]


@per_study
def giveaways(study: Study) -> Giveaways | None:
    """None without features and enough labels that vary."""
    sample, classes = study.sample, len(study.run.classes)
    if not sample.strongest or study.task.has_label_sets:
        return None
    rows = sample.labelled(sample.described)
    if len(rows.label) < FEWEST_ROWS or np.ptp(rows.label) == 0:
        return None
    sampled = sample.splits[sample.described].columns
    columns = {name: sampled[name].take(rows.positions) for name in list(sample.strongest)[:MOST_COMBINED]}
    powers = [power_of(name, columns[name], rows.label, classes) for name in _candidates(columns)]
    powers.sort(key=lambda power: -power.value)
    strong = too_powerful(powers, classes, len(sample.strongest))
    found = [Giveaway(power) for power in strong if not _is_lagged(study, power.column)]
    if not found and (terms := _formula(columns, rows.label)):
        found = [Giveaway(terms=terms)]
    if not study.run.features_declared:
        suspects = [name for each in found for name in each.columns]
        found = [_with_use(study, each, suspects) for each in found]
    return Giveaways(powers, found)


def _is_lagged(study: Study, column: str) -> bool:
    """A slow series is all but given away by its own past, which is known in time."""
    window = moving_windows(study).get(column)
    return window is not None and window.mended is None


def _candidates(columns: dict[str, pd.Series]) -> list[str]:
    """The most associated features, and those with more levels than the association could see."""
    many_levels = [name for name, c in columns.items() if not is_numeric(c) and len(c.cat.categories) > OTHER]
    return list(dict.fromkeys([*list(columns)[:CANDIDATES], *many_levels[:CANDIDATES]]))


def _formula(columns: dict[str, pd.Series], label: np.ndarray) -> dict[str, float]:
    names = [name for name, column in columns.items() if is_numeric(column) and column.isna().mean() <= MOST_MISSING]
    names = names[: max(len(label) // 2, 1)]
    if not names:
        return {}
    matrix = np.array([columns[name].to_numpy()[:FORMULA_ROWS] for name in names], float).T
    label, complete = label[:FORMULA_ROWS], ~np.isnan(matrix).any(axis=1)
    slopes = association.exact_combination(matrix[complete], label[complete].astype(float)) if complete.any() else {}
    return {names[column]: slope for column, slope in slopes.items()}


def _with_use(study: Study, giveaway: Giveaway, suspects: list[str]) -> Giveaway:
    """Training scores are the last resort, since a model can be perfect on those from memory."""
    telling = [name for name in study.scored if _can_tell(study, giveaway, name)]
    splits = [name for name in telling if name != "train"] or telling
    if not splits:
        return replace(giveaway, used=None)
    power, only_class = (giveaway.power.value, giveaway.power.only_class) if giveaway.power else (1.0, None)
    reached, matches = {}, {}
    for name in telling:
        rows = study.sampled(name)[0]
        reached[name] = float(_model_power(rows, only_class))
        sampling = 2 * math.sqrt(power * max(1 - power, 0) / len(rows))
        matches[name] = reached[name] >= power - WITHIN_REACH - sampling
    used = any(matches[name] or _scores_follow(study, name, suspects) for name in splits)
    used = used or _beats_the_other_columns(study, suspects, matches.get("train", False))
    # Nobody works out a window but for a model, and trees that cannot follow a trend hide their use of it.
    if not used and any(name in moving_windows(study) for name in giveaway.columns):
        return replace(giveaway, used=None)
    return replace(giveaway, used=used, model_power=max(reached[name] for name in splits))


def _can_tell(study: Study, giveaway: Giveaway, split: str) -> bool:
    rows, positions = study.sampled(split)
    columns = study.sample.splits[split].columns
    if len(rows) < FEWEST_ROWS or np.ptp(rows.label) == 0:
        return False
    if giveaway.power is None:
        return all(name in columns and columns[name].notna().any() for name in giveaway.terms)
    if (name := giveaway.power.column) not in columns:
        return False
    label, classes = rows.label, rows.classes
    if giveaway.power.only_class is not None:
        label, classes = (label == giveaway.power.only_class).astype(np.int8), 2
    return power_of(name, columns[name].take(positions), label, classes).value >= STILL_TELLS


def _model_power(rows: Scored, only_class: int | None) -> float:
    """Measured as a column's is, so that neither a poor threshold nor a wrong scale hides what the model knows."""
    label, classes, answers = rows.label, rows.classes, [rows.prediction]
    if only_class is not None:
        label, classes = (label == only_class).astype(np.int8), 2
        answers += [] if rows.scores is None or rows.scores.ndim == 1 else [rows.scores[:, only_class]]
    if rows.scores is not None and rows.scores.ndim == 1:
        answers.append(rows.scores)
    powers = [power_of("", pd.Series(answer, dtype=float), label, classes).value for answer in answers]
    # A rule fitted to the answers gives up on classes of a row or two, which the model itself may get right.
    return max(*powers, BALANCED_ACCURACY.point(rows) if classes else -math.inf)


def _scores_follow(study: Study, split: str, suspects: list[str]) -> bool:
    """Whether the scores are made of the suspects and the other columns together, as where a model leans on both."""
    others = _others(study, split, suspects)
    if not others or not (suspects := study.sample.shared(suspects, split)):
        return False
    both, *apart = (
        unexplained_by(study, split, names) + ALL_BUT_EXPLAINED for names in (suspects + others, suspects, others)
    )
    return sum(both / alone for alone in apart) < BOTH_ARE_INPUTS


def _beats_the_other_columns(study: Study, suspects: list[str], matches_in_training: bool) -> bool:
    rival = challenge(study, without=suspects)
    if not rival or not (paired := rival.paired(study.search_split)):
        return False
    skill = study.task.skill_metric(study.fair)
    errors, z = (SOMEWHAT_FEWER_ERRORS, SOMEWHAT_CLEAR_Z) if matches_in_training else (FEWER_ERRORS, critical_z())
    far_better = 1 - skill.point(paired.model) < errors * (1 - skill.point(paired.challenger))
    if not far_better or skill.difference(paired.model, paired.challenger).z < z:
        return False
    explained = (1 - unexplained_by(study, name, _others(study, name, suspects)) for name in study.scored)
    return any(share >= FOLLOWS_OTHERS for share in explained)


def _others(study: Study, split: str, suspects: list[str]) -> list[str]:
    return study.sample.shared([name for name in study.sample.strongest if name not in suspects], split)
