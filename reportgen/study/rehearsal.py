"""The run done again by a stand-in for the model: once as it was, and once with a leak closed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reportgen.core.run import MISSING
from reportgen.stats.binning import quantile_codes
from reportgen.stats.learners import Examples, fold_codes
from reportgen.stats.stand_ins import StandIn, affordable
from reportgen.stats.sweep import ratio
from reportgen.study.challenger import FEWEST_ROWS, MOST_COLUMNS, answered_by, can_learn
from reportgen.study.closure import Closure
from reportgen.study.giveaways import unused_outcomes
from reportgen.study.joining import joined
from reportgen.study.pool import Pool, pool_of, poolable
from reportgen.study.study import Study
from reportgen.tasks.scored import Scored

FOLDS, FEW_LEVELS, PERIODS = 3, 10, 20
EARLIER = (0.5, 0.8)  # the share of the rows that train in time order is the run's own, within these

Cut = tuple[np.ndarray, np.ndarray]  # masks of the pooled rows that are fitted on, and of those that are then answered


@dataclass(frozen=True, eq=False)
class Rehearsal:
    stand_in: str
    split: np.ndarray  # per held-out row, its split's name
    model: Scored  # the held-out rows, as the model answers them
    leaking: Scored  # as the stand-in does, with the leak
    closed: Scored  # the rows that it answers without the leak; `rows` are places among the held-out rows, or MISSING
    likeness: float  # the correlation of the model's answers with the stand-in's
    likeness_closed: float  # the same without the leak's columns, for the family that is then most alike


def rehearse(study: Study, closure: Closure) -> Rehearsal | None:
    """None without features and enough held-out rows, and for label sets."""
    sample, splits = study.sample, poolable(study)
    if study.task.has_label_sets or study.search_split not in splits or not study.held_out:
        return None
    dropped, left_out = sample.shared(list(closure.columns), *splits), {*closure.columns, *unused_outcomes(study)}
    kept = sample.shared([name for name in sample.strongest if name not in left_out], *splits)[:MOST_COLUMNS]
    if not kept or len(dropped) < len(closure.columns):
        return None
    pool = pool_of(study, [*kept, *dropped], closure.keys)
    held, model = _held_out(study, pool)
    as_run = list(_cuts_as_run(pool))
    searched = pool.split[held] == study.search_split
    if np.count_nonzero(searched) < FEWEST_ROWS:
        return None
    families = affordable(pool.examples)
    choices = [(name, unseen) for unseen in _perhaps_unseen(study, pool, kept) for name in families]
    leaking = {
        (name, unseen): _answers(families[name], pool.without(unseen, {}), as_run)[held] for name, unseen in choices
    }
    if any(np.isnan(output).any() for output in leaking.values()):
        return None
    likeness = {choice: _likeness(model.take(searched), output[searched]) for choice, output in leaking.items()}
    name, unseen = max(likeness, key=lambda choice: likeness[choice])
    rest, reordered = pool.without([*dropped, *unseen], closure.mended), closure.splits_again
    closed = _answers(families[name], rest, list(_closed_cuts(pool, closure)) if reordered else as_run)
    answered = np.flatnonzero(~np.isnan(closed.reshape(len(closed), -1)[:, 0]))
    if len(answered) < FEWEST_ROWS:
        return None
    alike_closed = 0.0
    if dropped and not reordered and not study.run.features_declared:
        others = (_answers(fit, rest, as_run) for other, fit in families.items() if other != name)
        alike_closed = max(_likeness(model.take(searched), output[held][searched]) for output in (closed, *others))
    place = np.full(len(pool.row), MISSING)
    place[held] = np.arange(len(held))
    rows = rest.take(answered)
    blank = Scored(study.task, rows.classes, place[answered], rows.label, rows.label, rows.weight)
    blank = replace(blank, group=_draws(pool, closure, answered))
    if model.prices is not None:
        blank = replace(blank, prices=np.broadcast_to(model.prices.mean(axis=0), (len(blank), 2)))
    opened = answered_by(model, leaking[name, unseen])
    threshold = _threshold(model, opened)
    return Rehearsal(
        name,
        pool.split[held],
        model,
        _cut_at(opened, threshold),
        _cut_at(answered_by(blank, closed[answered]), threshold),
        likeness[name, unseen],
        alike_closed,
    )


def _perhaps_unseen(study: Study, pool: Pool, kept: list[str]) -> list[tuple[str, ...]]:
    """Sets of columns to try without. A category of many levels often rides along beside its encoding."""
    columns = zip(kept, pool.examples.table.T, pool.examples.categorical, strict=False)
    many = tuple(name for name, values, coded in columns if coded and len(np.unique(values)) > FEW_LEVELS)
    return [(), many] if 0 < len(many) < len(kept) and not study.run.features_declared else [()]


def _held_out(study: Study, pool: Pool) -> tuple[np.ndarray, Scored]:
    """The places in the pool of the rows that the model was scored on, and those rows."""
    places, parts = [], []
    for name in study.held_out:
        scored = study.scored[name]
        places.append(np.flatnonzero((pool.split == name) & np.isin(pool.row, scored.rows)))
        parts.append(scored.take(np.searchsorted(scored.rows, pool.row[places[-1]])))
    return np.concatenate(places), joined(parts)


def _cuts_as_run(pool: Pool) -> Iterator[Cut]:
    training = pool.split == "train"
    if np.count_nonzero(training) >= FEWEST_ROWS:
        yield training, ~training
    else:
        yield from _folds(np.full(len(training), MISSING), np.ones(len(training), bool))


def _folds(key: np.ndarray, usable: np.ndarray) -> Iterator[Cut]:
    fold = fold_codes(key, FOLDS)
    for code in range(FOLDS):
        yield usable & (fold != code), usable & (fold == code)


def _closed_cuts(pool: Pool, closure: Closure) -> Iterator[Cut]:
    real, key = ~pool.gather(closure.made_up, False), pool.gather(closure.keys, MISSING)
    time = pool.gather(closure.times, np.nan)
    if np.isnan(time).all():
        yield from _folds(key, real)
        return
    end = np.nanquantile(time, np.clip(np.mean(pool.split == "train"), *EARLIER), method="lower")
    for fitted, answered in _folds(key, real) if closure.keys else [(real, real)]:
        yield fitted & (time <= end), answered & (time > end)


def _draws(pool: Pool, closure: Closure, answered: np.ndarray) -> np.ndarray | None:
    """Rows that are kept together are no independent draws, so an interval counts them as one."""
    if closure.keys:
        key = pool.gather(closure.keys, MISSING)[answered]
        return np.where(key < 0, MISSING, np.unique(key, return_inverse=True)[1])
    if closure.times and not np.isnan(time := pool.gather(closure.times, np.nan)[answered]).any():
        return quantile_codes(time, PERIODS)
    return pool.examples.take(answered).group


def _answers(stand_in: StandIn, rows: Examples, cuts: list[Cut]) -> np.ndarray:
    """NaN for the rows that no cut answers."""
    output = np.full((len(rows.label), rows.classes) if rows.classes else len(rows.label), np.nan)
    for fitted, answered in cuts:
        if answered.any() and can_learn(examples := rows.take(fitted)):
            output[answered] = stand_in(examples, rows.table[answered])
            if rows.classes:
                # Leaving out made-up rows must not undo the balance of classes that they were made for.
                usual, own = (np.bincount(label, minlength=rows.classes) for label in (rows.label, examples.label))
                moved = output[answered] * ratio(usual, own, 1.0)
                output[answered] = moved / moved.sum(axis=1, keepdims=True)
    return output


def _likeness(model: Scored, output: np.ndarray) -> float:
    if model.task.has_positive_class:
        output = output[:, 1]
    if model.scores is not None:
        said = model.scores.astype(float)
    else:
        said = model.prediction if output.ndim == 1 else model.prediction[:, None] == np.arange(model.classes)
    first, second = ((values - values.mean(axis=0)).ravel() for values in (said, output))
    return float(first @ second) / (float(np.linalg.norm(first) * np.linalg.norm(second)) or 1.0)


def _threshold(model: Scored, stand_in: Scored) -> float | None:
    """Where the stand-in calls as many rows positive as the model does."""
    if not model.task.has_positive_class or stand_in.scores is None or not np.ptp(model.prediction):
        return None
    ordered, called = np.sort(stand_in.scores)[::-1], np.count_nonzero(model.prediction)
    return float(ordered[called - 1 : called + 1].mean())


def _cut_at(rows: Scored, threshold: float | None) -> Scored:
    if threshold is None or rows.scores is None:
        return rows
    return replace(rows, prediction=rows.task.predict(rows.scores, threshold))
