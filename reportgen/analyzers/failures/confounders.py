"""Columns that the model did not see, yet predict the label beyond what its score does."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Share, Table
from reportgen.core.report import MIN_NAMED_ROWS, Finding
from reportgen.stats.association import association
from reportgen.stats.binning import OTHER, WIDTH
from reportgen.stats.expectation import expected_given
from reportgen.stats.intervals import Spread, critical_z, p_of
from reportgen.stats.shares import chi_square_z
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.tasks.scored import Scored
from reportgen.wording import listing, number, percent, plural, quote, split_name

LARGE_SHARE = 0.015  # of the variance that the model leaves
RESTATES_LABEL = 0.95
MOST_CLASSES, MOST_DRAWN = 10, 10


@dataclass(frozen=True, eq=False)
class Target:
    """The label, or whether it is one class, beside what the model says of it."""

    name: str | None
    actual: np.ndarray
    predicted: np.ndarray
    residual: np.ndarray  # after allowing for the model's score


@dataclass(frozen=True, eq=False)
class Effect:
    column: str
    target: Target
    codes: np.ndarray
    explained: float
    z: float
    level: int  # where the model is furthest off


def analyze(study: Study) -> Result:
    study.searched()
    split, sample = study.search_split, study.sample
    names = sample.shared(sample.context, split)
    if not names:
        raise Skipped("Name columns that the model did not see with --context.")
    scored, positions = study.sampled(split)
    codes = sample.codes(split, names)[:, positions]
    # A column that is the label under another name is no use as a feature.
    usable = np.flatnonzero(association(codes, scored.label, scored.classes) < RESTATES_LABEL)
    targets = _targets(study, scored)
    effects = [
        max(
            (_effect(names[i], codes[i], target, scored, sample.bins[names[i]].ordered) for target in targets),
            key=lambda e: e.z,
        )
        for i in usable
    ]
    bar = critical_z(2 * len(names) * len(targets))
    real = sorted((e for e in effects if e.z > bar and e.explained >= LARGE_SHARE), key=lambda e: -e.explained)
    values = {"explained": {effect.column: effect.explained for effect in effects}}
    if not real:
        subject = quote(names[0]) if len(names) == 1 else f"any of {plural(len(names), 'context column')}"
        verdict = f"There is no clear sign that {subject} predicts the label beyond the model's score."
        return Result(verdict + sample.note(split), "Adding them as features is unlikely to help.", values=values)
    finding = _finding(study, scored, real)
    blocks = [block for effect in real[:2] for block in _blocks(study, scored, effect)]
    return Result(finding.title + sample.note(split), finding.advice, blocks, [finding], values)


def _targets(study: Study, scored: Scored) -> list[Target]:
    if not scored.classes:
        residual = scored.label - scored.prediction
        allowed = expected_given(scored.prediction, residual, scored.weight)
        return [Target(None, scored.label, scored.prediction, residual - allowed)]
    targets = []
    for code in [1] if scored.task == "binary" else np.argsort(-scored.prevalence, kind="stable")[:MOST_CLASSES]:
        actual, called = (scored.label == code).astype(float), (scored.prediction == code).astype(float)
        score = (
            called if scored.scores is None else scored.scores if scored.task == "binary" else scored.scores[:, code]
        )
        stated = score if scored.probabilities else called
        # Starting from the stated probability keeps the detail that a few bins would lose.
        residual = actual - stated if scored.probabilities else actual
        residual = residual - expected_given(score.astype(float), residual, scored.weight)
        targets.append(Target(study.run.classes[code], actual, stated, residual))
    return targets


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
    if top.target.name is None:
        contrast = f"the mean label is {number(actual)} and the model predicts {number(predicted)}"
    else:
        contrast = f"{percent(actual)} of rows are {quote(top.target.name)} and the model predicts {percent(predicted)}"
    return Finding(
        "confounder",
        "warning",
        f"{quote(top.column)}, which the model did not see, predicts its errors: where it is {level}, {contrast}.",
        f"Add {listing([quote(effect.column) for effect in real])} to the features if known at prediction time, "
        "or train a model per level.",
        [effect.column for effect in real],
        {"level": bins.name(top.level), "actual": actual, "predicted": predicted}
        | {"explained": top.explained, "p_value": p_of(top.z)},
    )


def _blocks(study: Study, scored: Scored, effect: Effect) -> list[Block]:
    rows, actual, predicted = _by_level(scored, effect)
    bins, is_rate = study.sample.bins[effect.column], effect.target.name is not None
    levels = np.flatnonzero(rows >= MIN_NAMED_ROWS)
    drawn = np.sort(levels[np.argsort(-np.abs(actual - predicted)[levels], kind="stable")[:MOST_DRAWN]])
    measure = f"Share that is {quote(effect.target.name)}" if effect.target.name is not None else "Mean label"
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
)
