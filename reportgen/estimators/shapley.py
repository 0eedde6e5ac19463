"""Sampled Shapley values, for a model that can only be asked for its output."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.estimators.data import is_frame, is_text, take

MOST_WORDS = 200  # distinct words of one text; the rest stay in place
BATCH_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class Game:
    """One row's features. `mix` builds inputs that keep the masked features, with the rest from the given starts."""

    names: Sequence[str]
    mix: Callable[[np.ndarray, np.ndarray], Any]


def game_of(X: Any, row: int, background: Any, names: Sequence[str]) -> Game:
    """Texts and sparse rows start from nothing; other rows from a row of `background`."""
    one = take(X, np.array([row]))
    if is_text(X):
        return _word_game(next(iter(one)))
    if sparse.issparse(X):
        return _sparse_game(one, names)
    if is_frame(X):
        return _frame_game(one, background, names)
    flat, starts = np.asarray(one).reshape(1, -1), np.asarray(background).reshape(len(background), -1)
    return Game(names, lambda masks, start: np.where(masks, flat, starts[start]).reshape(-1, *one.shape[1:]))


def _word_game(text: str) -> Game:
    pieces = re.split(r"(\w+(?:['’]\w+)?)", text)
    words = list(dict.fromkeys(piece.lower() for piece in pieces[1::2]))[:MOST_WORDS]
    place = {word: index for index, word in enumerate(words)}
    owner, spelled = np.array([place.get(piece.lower(), -1) for piece in pieces]), np.array(pieces, dtype=object)
    return Game(words, lambda masks, _: ["".join(spelled[np.append(mask, True)[owner]]) for mask in masks])


def _sparse_game(row: Any, names: Sequence[str]) -> Game:
    def mix(masks: np.ndarray, _: np.ndarray) -> Any:
        kept = np.nonzero(masks)[1]
        ends = np.r_[0, masks.sum(axis=1).cumsum()].astype(row.indices.dtype)
        return type(row)((row.data[kept], row.indices[kept], ends), shape=(len(masks), row.shape[1]))

    return Game([names[column] for column in row.indices], mix)


def _frame_game(row: Any, background: Any, names: Sequence[str]) -> Game:
    """Picks cells from the two frames stacked, which keeps every column's type."""
    is_pandas = isinstance(row, pd.DataFrame)
    if is_pandas:
        both = pd.concat([background, row], ignore_index=True)
        both = both.astype(dict.fromkeys(row.select_dtypes("category"), "category"))
    else:
        import polars

        both = polars.concat([background, row], how="vertical_relaxed")

    def mix(masks: np.ndarray, start: np.ndarray) -> Any:
        picks = zip(both.columns, np.where(masks, len(background), start[:, None]).T, strict=True)
        if is_pandas:
            return pd.DataFrame({name: both[name].array.take(pick) for name, pick in picks})
        return type(both)({name: both[name].gather(pick) for name, pick in picks})

    return Game(names, mix)


def shapley_values(games: Sequence[Game], output: Callable[[Any], np.ndarray], starts: int) -> list[np.ndarray]:
    """Per game, (1 + features) × outputs: the mean output at the starts, then each feature's mean effect.

    From each start the features are put in place in a random order, and again in the opposite order, which is
    exact for effects of single features and pairs. The steps of a walk add up to the row's output.
    """
    random = np.random.default_rng(0)
    orders = [random.random((starts, len(game.names))).argsort(axis=1) for game in games]
    turns = [np.vstack([order, order.shape[1] - 1 - order]) for order in orders]  # when each feature is placed
    values = []
    for turn, outputs in zip(turns, _walk(games, turns, output), strict=True):
        path = outputs.reshape(len(turn), turn.shape[1] + 1, -1)
        effects = np.take_along_axis(np.diff(path, axis=1), turn[:, :, None], axis=1)
        values.append(np.concatenate([path[:, :1], effects], axis=1).mean(axis=0))
    return values


def _walk(games: Sequence[Game], turns: list[np.ndarray], output: Callable[[Any], np.ndarray]) -> list[np.ndarray]:
    """The outputs along every walk, asked for in large batches, since each call to a model has a fixed cost."""
    outputs, batch, cells, lengths = [], [], 0, []
    for game, turn in zip(games, turns, strict=True):
        walks, features = turn.shape
        masks = (turn[:, None, :] < np.arange(features + 1)[:, None]).reshape(walks * (features + 1), features)
        batch.append(game.mix(masks, np.repeat(np.arange(walks) % (walks // 2), features + 1)))
        lengths.append(len(masks))
        cells += masks.size
        if cells > BATCH_CELLS or game is games[-1]:
            outputs.append(output(_stacked(batch)))
            batch, cells = [], 0
    return np.split(np.concatenate(outputs), np.cumsum(lengths)[:-1])


def _stacked(parts: list[Any]) -> Any:
    if isinstance(parts[0], list):
        return [text for part in parts for text in part]
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")
    if isinstance(parts[0], pd.DataFrame):
        return pd.concat(parts, ignore_index=True)
    import polars

    return polars.concat(parts)
