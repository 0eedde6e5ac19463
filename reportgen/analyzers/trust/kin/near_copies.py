"""Held-out rows that have an altered copy among the training rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analyzers.trust.kin.pairs import Pairs, mean_by_row, shortfall_z
from reportgen.stats.ngrams import plain
from reportgen.stats.spacing import APART, CLEAR, STARK, Gaps, widest_gaps

FEWEST_PAIRS, LEAST_SHARE = 5, 0.005  # half of what matters, since a sample finds only some
# Minus the log of how many training rows would match as well if the columns were independent.
UNLIKELY, UNTHINKABLE = 1.5, 10.0
BEYOND_CHANCE = 3  # times the share of rows that would find so good a match among independent columns
LABELS_AGREE, AGREEMENT_Z = 0.35, 3.5  # of the differences in label that honest rows so close would show
FEW_DIFFER = 0.1  # of the differences between unrelated rows
# Where unrelated labels would differ fewer times than this, only measurements can vouch for a copy: codes recur.
TELLING_LABELS, FEWEST_MEASURED = 5, 3
CHANCE_CLEAR = 0.08  # four times the share of independent rows that stand CLEAR
# Texts and embeddings: squared distances, as shares of that between unrelated rows, inside which copies may lie.
REACHES = (0.3, 0.15, 0.08, 0.04, 0.02, 0.01)
OUTNUMBER = 2  # copies end somewhere, so they outnumber the rows out to twice the reach; paraphrases only grow
STARK_SHARE = 0.03  # or this share stands STARK: three times what short customer queries, rich in paraphrases, show
SHORTEST_TEXT = 16  # characters; shorter ones, such as "Works great", recur without being copies
MOSTLY_EQUAL = 0.8  # where this share of the pairs are equal rows of few values, no altered copy vouches for them


@dataclass(frozen=True, eq=False)
class NearCopies:
    copied: np.ndarray  # per row of the pairs
    rank: np.ndarray  # which neighbour is its copy
    doubtful: np.ndarray  # rows that may be copies too, and so cannot stand for new ones
    # False where labels differ now and then, as siblings' do, and for equal rows of few values, which a label without
    # noise would also explain.
    beyond_doubt: bool = True


def near_copies(pairs: Pairs, known: np.ndarray) -> NearCopies | None:
    """`known` marks rows that are accounted for already, which are no evidence."""
    return (_among_features if pairs.space.kind == "features" else _among_contents)(pairs, ~known)


def _is_enough(rows: np.ndarray) -> bool:
    return int(rows.sum()) >= max(FEWEST_PAIRS, LEAST_SHARE * len(rows))


def _among_contents(pairs: Pairs, open_: np.ndarray) -> NearCopies | None:
    reach, clear = pairs.distance[:, 0] ** 2 / pairs.space.strangers, pairs.gaps.width > CLEAR
    splits = [pairs.study.run.splits[name] for name in pairs.splits]
    if pairs.source.text is not None and all(split.text is not None for split in splits):
        texts = [split.text.take(pairs.rows[pairs.split == split.name]) for split in splits if split.text is not None]
        own, theirs = (
            plain(each).to_pandas() for each in (pd.concat(texts), pairs.source.text.take(pairs.nearest[:, 0]))
        )
        same = (own == theirs).to_numpy()
        reach, clear = np.where(same, 0, reach), clear | (same & (pairs.gaps.width > APART))
        telling = open_ & (own.str.len() >= SHORTEST_TEXT).to_numpy()
        others = {split.name: split.other_inputs for split in splits if split.other_inputs is not None}
        if pairs.source.other_inputs is not None and len(others) == len(splits) and pairs.space.kind == "text":
            reach[pairs.gathered(others) != pairs.source.other_inputs[pairs.nearest[:, 0]]] = np.inf
    else:
        telling = open_
    stark = telling & (reach <= REACHES[0]) & (pairs.gaps.width > STARK)
    many_stark = _is_enough(stark) and stark.mean() >= STARK_SHARE
    for most in REACHES:
        inside, beyond = reach <= most, (reach > most) & (reach <= 2 * most)
        evident = inside & clear & telling
        if _is_enough(evident) and evident.sum() >= OUTNUMBER * (beyond & telling).sum():
            copied = inside & (clear | (reach <= REACHES[-1]))
            return NearCopies(copied, np.zeros(len(pairs), np.intp), copied | (clear & beyond))
    if not many_stark:
        return None
    copied = clear & (reach <= REACHES[0])
    return NearCopies(copied, np.zeros(len(pairs), np.intp), copied)


def _among_features(pairs: Pairs, open_: np.ndarray) -> NearCopies | None:
    """Noise leaves a copy near in distance. A changed or missing cell does not, but leaves the others matching."""
    match = pairs.match
    by_distance = np.broadcast_to(np.arange(match.shape[1]), match.shape)
    match_gaps = widest_gaps(np.take_along_axis(match, pairs.by_match, axis=1))
    views = [(pairs.by_match, match_gaps, (APART, CLEAR), CLEAR), (by_distance, pairs.gaps, (CLEAR, STARK), STARK)]
    every, copied, rank = np.arange(len(pairs)), np.zeros(len(pairs), bool), np.zeros(len(pairs), np.intp)
    for order, gaps, widths, rare_width in views:
        strength, altered = match[every, order[:, 0]], pairs.distance[every, order[:, 0]] > 0
        for width in widths:
            standing = (gaps.width > width) & (strength > UNLIKELY)
            if standing.sum() < BEYOND_CHANCE * len(pairs) * np.exp(-strength[standing]).sum() / max(standing.sum(), 1):
                continue
            stark = standing & open_ & altered & (strength > UNTHINKABLE) & (gaps.width > CLEAR)
            unmistakable = _is_enough(stark) and (width >= rare_width or stark.mean() >= CHANCE_CLEAR)
            if _labels_betray(pairs, order, gaps, standing & open_) or (
                unmistakable and _labels_allow(pairs, order, gaps, stark)
            ):
                rank[standing], copied = order[standing, 0], copied | standing
    doubtful = copied | (pairs.gaps.width > APART) | (match_gaps.width > APART)
    if not copied.any():
        return None
    coarse = (pairs.distance[every, rank] == 0) & (match[every, rank] < UNTHINKABLE)
    unlike = np.nansum(pairs.unlike_nearest[every, rank][copied])
    keep_labels = unlike <= FEW_DIFFER * np.nansum(pairs.unlike_strangers[copied])
    return NearCopies(copied, rank, doubtful, keep_labels and coarse[copied].mean() < MOSTLY_EQUAL)


def _label_gaps(pairs: Pairs, order: np.ndarray, gaps: Gaps, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
    """Differences in label, then distances, from the supposed copy, from the next three rows, and from the last six."""
    unlike, distance = (
        np.take_along_axis(each[chosen], order[chosen], axis=1) for each in (pairs.unlike_nearest, pairs.distance)
    )
    following = gaps.before[chosen, None] + np.arange(3)
    parts = [
        part
        for each in (unlike, distance)
        for part in (each[:, 0], mean_by_row(np.take_along_axis(each, following, axis=1)), mean_by_row(each[:, -6:]))
    ]
    known = np.isfinite(parts).all(axis=0)
    return tuple(part[known] for part in parts)


def _labels_betray(pairs: Pairs, order: np.ndarray, gaps: Gaps, chosen: np.ndarray) -> bool:
    """Honest neighbours differ in label by the label's own noise, however close they are. Copies do not."""
    if not _is_enough(chosen):
        return False
    twin, near, far, to_twin, to_near, to_far = _label_gaps(pairs, order, gaps, chosen)
    if not near.sum() > 0:
        return False
    # Where labels grow alike as rows draw closer, the trend says how alike the closest would honestly be.
    slope = max(far.mean() - near.mean(), 0) / max(to_far.mean() - to_near.mean(), 1e-9)
    honest = near * np.clip(1 - slope * (to_near.mean() - to_twin.mean()) / near.mean(), 0, 1)
    if twin.mean() > LABELS_AGREE * honest.mean() or shortfall_z(twin, honest) <= AGREEMENT_Z:
        return False
    swapped = pairs.unlike_swapped(chosen, pairs.nearest[np.arange(len(pairs)), order[:, 0]])
    return bool(twin.mean() <= np.nanmean(swapped) / 2)


def _labels_allow(pairs: Pairs, order: np.ndarray, gaps: Gaps, chosen: np.ndarray) -> bool:
    """Rows that merely describe the same shop or district are unmistakably close too, but their labels differ."""
    twin, near, *_ = _label_gaps(pairs, order, gaps, chosen)
    strangers = np.nanmean(pairs.unlike_strangers[chosen]) if len(twin) else 0
    if strangers * len(twin) < TELLING_LABELS and not pairs.study.task.has_quantity:
        return pairs.measured_columns >= FEWEST_MEASURED
    if not len(twin):
        return True
    return bool(twin.mean() <= min(FEW_DIFFER * strangers, LABELS_AGREE * near.mean()))
