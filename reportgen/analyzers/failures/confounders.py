"""Columns that the model did not see, yet predict the label beyond what its score does."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Share, Table
from reportgen.core.record import Record
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats.binning import OTHER, WIDTH
from reportgen.stats.intervals import Spread, critical_z, p_of
from reportgen.stats.shares import chi_square_z
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.study.column_roles import column_roles
from reportgen.study.residuals import Target, targets_of
from reportgen.study.small_groups import shown_groups
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, number, percent, plural, quote, split_name

LARGE_SHARE = 0.015  # of the variance that the model leaves
SIGN_ALPHA = 0.02  # short of proof, but too unlikely over all the columns to call the check passed
ENOUGH_ROWS = 300  # with fewer, a column could explain a tenth of that variance and go unproven
MOST_CLASSES, MOST_DRAWN = 10, 10


@dataclass(frozen=True)
class Values(Record):
    explained: dict[str, float]


@dataclass(frozen=True)
class Evidence(Record):
    level: str
    actual: float
    predicted: float
    explained: float
    p_value: float


@dataclass(frozen=True, eq=False)
class Effect:
    column: str
    target: Target
    codes: np.ndarray
    explained: float
    z: float
    level: int  # where the model is furthest off


def analyze(study: Study) -> Result:
    split, sample = study.search_split, study.sample
    names = sample.shared(sample.context, split)
    if not names:
        raise Skipped("Name columns that the model did not see with --context.")
    scored, positions = study.sampled(split)
    # A column that is the label under another name is no use as a feature.
    usable = column_roles(study).fair(names)
    if not usable or not len(scored):
        raise Skipped("Name columns that the model did not see, and that do not restate the label, with --context.")
    targets, effects = targets_of(scored, MOST_CLASSES), []
    for name, codes in zip(usable, sample.codes(split, usable)[:, positions], strict=True):
        each = [_effect(name, codes, target, scored, sample.bins[name].ordered) for target in targets]
        effects.append(max(each, key=lambda effect: effect.z))
    values, tests = Values({effect.column: effect.explained for effect in effects}), 2 * len(usable) * len(targets)
    large = [effect for effect in effects if effect.explained >= LARGE_SHARE]
    large.sort(key=lambda effect: (study.accepts("confounder", effect.column), -effect.explained))
    if real := [effect for effect in large if effect.z > critical_z(tests)]:
        finding = _finding(study, scored, real)
        blocks = [block for effect in real[:2] for block in _blocks(study, scored, effect)]
        return Result(finding.title + sample.note(split), finding.advice, blocks, [finding], values)
    if signs := [effect for effect in large if effect.z > 0 and p_of(effect.z) * tests < SIGN_ALPHA]:
        verdict = f"{quote(signs[0].column)} may predict the label beyond the model's score, but that is not proven."
        return Result(verdict, values=values, outcome="unclear")
    subject = quote(usable[0]) if len(usable) == 1 else f"any of {plural(len(usable), 'context column')}"
    if len(scored) < ENOUGH_ROWS:
        verdict = f"{plural(len(scored), 'row')} are too few to say whether {subject} adds to the model's score."
        return Result(verdict, values=values, outcome="unclear")
    verdict = f"There is no sign that {subject} predicts the label beyond the model's score."
    return Result(verdict + sample.note(split), values=values, outcome="passed")


def _effect(column: str, codes: np.ndarray, target: Target, scored: Scored, ordered: bool) -> Effect:
    moves = scored.weight * target.residual
    rows, weight, sums = (np.bincount(codes, values, WIDTH) for values in (None, scored.weight, moves))
    variance = scored.mean(target.residual**2)
    # A level's own spread is too small where it happens to hold no surprise, so the overall one is the floor.
    squares, draws = _grouped_squares(codes, moves, scored)
    noise = np.maximum(squares, variance * np.bincount(codes, scored.weight**2, WIDTH))
    t = ratio(sums, np.sqrt(noise)) * (rows >= MIN_NAMED_ROWS) * (draws > 1)
    z = np.array([Spread(1.0, max(count - 1, 1), np.inf).z(value) for value, count in zip(t, draws, strict=True)])
    levels = np.count_nonzero(rows >= MIN_NAMED_ROWS)
    overall = chi_square_z(float(z @ z), int(levels) - 1)
    if ordered and levels > 2:
        place = np.where(codes < OTHER, codes - codes[codes < OTHER].mean(), 0.0)
        mean, spread = scored.clusters.spread_of_mean(place * target.residual)
        overall = max(overall, abs(spread.z(mean)))
    explained = float(ratio(sums**2 - noise, weight)[rows >= MIN_NAMED_ROWS].sum()) / (variance * scored.total or 1.0)
    return Effect(column, target, codes, max(explained, 0.0), overall, int(np.abs(z).argmax()))


def _grouped_squares(codes: np.ndarray, moves: np.ndarray, scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """Per level, the variance of the sum of `moves` and the number of draws, with a group's rows as one draw."""
    cells, cell = np.unique(scored.clusters.codes * WIDTH + codes, return_inverse=True)
    level, sums = cells % WIDTH, np.bincount(cell, moves)
    draws = np.bincount(level, minlength=WIDTH)
    deviations = sums - ratio(np.bincount(level, sums, WIDTH), draws)[level]
    return np.bincount(level, deviations**2, WIDTH) * ratio(draws, draws - 1.0), draws


def _by_level(scored: Scored, effect: Effect) -> list[np.ndarray]:
    """Rows, the mean label and the mean prediction."""
    weight = np.bincount(effect.codes, scored.weight, WIDTH)
    sums = (
        np.bincount(effect.codes, scored.weight * v, WIDTH) for v in (effect.target.actual, effect.target.predicted)
    )
    return [np.bincount(effect.codes, minlength=WIDTH), *(ratio(total, weight) for total in sums)]


def _finding(study: Study, scored: Scored, real: list[Effect]) -> Finding:
    top = real[0]
    _, actual, predicted = (values[top.level] for values in _by_level(scored, top))
    bins = study.sample.bins[top.column]
    level = bins.name(top.level) if bins.ordered else quote(bins.name(top.level))
    if top.target.code is None:
        contrast = f"the mean label is {number(actual)} and the model predicts {number(predicted)}"
    else:
        name = study.run.classes[top.target.code]
        contrast = f"{percent(actual)} of rows are {quote(name)} and the model predicts {percent(predicted)}"
    return Finding(
        "confounder",
        "warning",
        f"{quote(top.column)}, which the model did not see, predicts its errors: where it is {level}, {contrast}.",
        f"Add {listing([quote(effect.column) for effect in real])} to the features if known at prediction time, "
        "or train a model per level.",
        [effect.column for effect in real],
        Evidence(bins.name(top.level), float(actual), float(predicted), top.explained, p_of(top.z)),
    )


def _blocks(study: Study, scored: Scored, effect: Effect) -> list[Block]:
    rows, actual, predicted = _by_level(scored, effect)
    bins, code = study.sample.bins[effect.column], effect.target.code
    is_rate, levels = code is not None, shown_groups(rows, study.settings.redact)
    if not len(levels):
        return []
    drawn = np.sort(levels[np.argsort(-np.abs(actual - predicted)[levels], kind="stable")[:MOST_DRAWN]])
    measure = "Mean label" if code is None else f"Share that is {quote(study.run.classes[code])}"
    sides = (("actual", actual), ("predicted", predicted))
    table: list[list[Cell]] = [
        [bins.name(int(level)), int(rows[level]), *(Share(v[level]) if is_rate else float(v[level]) for _, v in sides)]
        for level in levels
    ]
    return [
        BarChart(
            f"{quote(effect.column)} explains {percent(effect.explained)} of the variance that the model leaves",
            measure,
            [
                Bar(bins.name(int(level)), float(values[level]), series=side)
                for level in drawn
                for side, values in sides
            ],
            percent=is_rate,
        ),
        Table(
            f"{measure} by {quote(effect.column)}, on {split_name(study.search_split)}",
            [effect.column, "Rows", "Actual", "Predicted"],
            table,
            folded=True,
        ),
    ]


ANALYZER = Analyzer(
    "confounders",
    "Confounders",
    "Among rows with the same score, a column that the model did not see should say nothing more about the label. "
    "Where actual and predicted part ways by level, the model is missing that column.",
    analyze,
    raises=["confounder"],
    needs=[needs.one_answer, needs.predictions],
)
