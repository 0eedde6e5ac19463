"""Kin that no single pair of rows can prove, as among a few coarse features, but that shows over all the rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reportgen.analyzers.trust.kin.pairs import FAR, FEWEST_COLUMNS, MANY_VALUES, Pairs, labels_of
from reportgen.core.run import is_present
from reportgen.stats.binning import is_numeric
from reportgen.wording import listing, percent, quote

NEXT = slice(2, 6)  # among a row's neighbours
FEWEST_ROWS, PROOF_Z = 100, 4.5
# Honest labels grow alike as rows draw closer: from NEXT to the nearest, by this share of the step from FAR to NEXT.
TREND = 0.7
LEVEL = 0.8  # NEXT rows differ in class this share as often as FAR ones; a fine pattern fades more slowly than copies
TOO_ALIKE = 0.86  # the nearest row differs in class this share as often as that trend allows
SAME_NUMBER, OVER_FAR = 0.2, 5  # the share of rows whose nearest has their very label; times that of the FAR rows
CROWDED = 0.93  # in classes of exactly one size, the nearest few differ in class this share as often as FAR rows
SCREENED, DECIMALS, FEWEST_VALUES = 400, 5, 5  # rows; a measurement has no more decimals, and no fewer values
ONE_OFFS = 0.95  # of the values with noise added; ratios have endless decimals too, but repeat them
NOISE_SHARES = (0.25, 0.9)  # imputed values are rarer
SAME_CENTRE, SAME_SPREAD = 0.15, 1.3  # in spreads, and as a ratio: noise leaves both alone, and imputing does not


@dataclass(frozen=True)
class Faint:
    id: str
    claim: str
    needs_cost: bool = False  # honest data can leave the trace, so a refit must show that it matters


def faint_traces(pairs: Pairs) -> list[Faint]:
    if pairs.space.kind != "features" or np.count_nonzero(pairs.labelled) < FEWEST_ROWS:
        return []
    searches = (_equal_classes, _shared_class) if pairs.study.task.has_classes else (_shared_number,)
    return [trace for search in (*searches, _added_noise) if (trace := search(pairs))]


def _falls_short(observed: np.ndarray, honest: np.ndarray, weight: np.ndarray, most: float) -> bool:
    gap = honest - observed
    error = np.sqrt(weight**2 @ (gap - weight @ gap) ** 2)
    return bool(weight @ observed <= most * (weight @ honest) and weight @ gap > PROOF_Z * error)


def _shared_class(pairs: Pairs) -> Faint | None:
    if not pairs.is_noisy or len(pairs.space.columns) < FEWEST_COLUMNS:
        return None
    known, weight = pairs.labelled, pairs.evened(pairs.labelled)
    for unlike in (pairs.unlike_nearest, np.take_along_axis(pairs.unlike_nearest, pairs.by_match, axis=1)):
        nearest, near, far = unlike[known, 0], unlike[known, NEXT].mean(axis=1), unlike[known, FAR].mean(axis=1)
        honest = near - TREND * (far - near) * (weight @ far > weight @ near)
        if weight @ near >= LEVEL * (weight @ far) and _falls_short(nearest, honest, weight, TOO_ALIKE):
            claim = (
                f"Held-out rows have the class of their nearest row in {pairs.where} {percent(1 - weight @ nearest)} "
                f"of the time, and of the next few only {percent(1 - weight @ near)}, as with near-copies"
            )
            return Faint("near-duplicates", claim)
    return None


def _shared_number(pairs: Pairs) -> Faint | None:
    # Where equal features always give one label, that is a rule to be learned.
    same = pairs.unlike_nearest[pairs.labelled & (pairs.distance[:, 0] > 0)] == 0
    if len(same) < FEWEST_ROWS or (share := same[:, 0].mean()) < max(SAME_NUMBER, OVER_FAR * same[:, FAR].mean()):
        return None
    claim = (
        f"Held-out rows have exactly the label of a slightly different row in {pairs.where} {percent(share)} of the "
        f"time, and of one a little further off only {percent(same[:, FAR].mean())}, as with near-copies"
    )
    return Faint("near-duplicates", claim)


def _equal_classes(pairs: Pairs) -> Faint | None:
    """Oversampling whole numbers or categories leaves rows that look real, but crowded, in classes of one size."""
    splits = [split for split in pairs.study.run.splits.values() if split.label is not None]
    labels = (labels_of(split) for split in splits)
    sizes = sum(np.bincount(label[is_present(label)], minlength=len(pairs.study.run.classes)) for label in labels)
    if np.ptp(sizes) or np.min(sizes) < FEWEST_ROWS or not pairs.is_noisy:
        return None
    unlike, weight = pairs.unlike_nearest[pairs.labelled], pairs.evened(pairs.labelled)
    if not _falls_short(unlike[:, :3].mean(axis=1), unlike[:, FAR].mean(axis=1), weight, CROWDED):
        return None
    claim = "Over all splits the classes are exactly of one size, and their rows lie in knots, as after SMOTE"
    return Faint("synthetic-rows", claim, needs_cost=True)


def _added_noise(pairs: Pairs) -> Faint | None:
    """Part of the held-out rows are like the rest in every measurement, but for having endless decimals."""
    columns = pairs.study.sample.splits[pairs.splits[0]].columns
    noisy, plain = {}, 0
    for name in [name for name in pairs.space.columns if is_numeric(columns[name])]:
        values = columns[name].to_numpy()[:SCREENED]
        long = np.abs(values - values.round(DECIMALS)) > 1e-9
        if NOISE_SHARES[0] <= long.mean() <= NOISE_SHARES[1] and _are_alike(values[long], values[~long]):
            noisy[name] = long
        elif not long.all():
            plain += len(np.unique(values)) > MANY_VALUES
    marks = np.array(list(noisy.values()))
    if len(noisy) <= plain or np.mean(marks == marks[0]) < NOISE_SHARES[1]:
        return None
    claim = (
        f"{percent(marks[0].mean())} of held-out rows have endless decimals in {listing(list(map(quote, noisy)))} "
        "where the others have round values, as copies with noise added do"
    )
    return Faint("near-duplicates", claim, needs_cost=True)


def _are_alike(long: np.ndarray, short: np.ndarray) -> bool:
    short = short[~np.isnan(short)]
    if len(np.unique(short)) < FEWEST_VALUES or len(np.unique(long)) < ONE_OFFS * len(long):
        return False
    (low, high), (its_low, its_high) = (np.quantile(each, [0.1, 0.9]) for each in (long, short))
    narrower, wider = sorted([high - low, its_high - its_low])
    return bool(abs(np.median(long) - np.median(short)) <= SAME_CENTRE * wider and wider <= SAME_SPREAD * narrower)
