"""On a split in time, which changes in the features are only the passing of time, and which are breaks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers.trust.feature_changes import LARGE, Drift, level_shares
from reportgen.stats.binning import ABSENT, is_numeric
from reportgen.stats.breaks import has_break
from reportgen.stats.calendar_parts import is_calendar
from reportgen.stats.streaks import PROOF_Z, streak_length
from reportgen.study import Study

CALENDAR_ROWS = 2_000  # a split
MOSTLY_LATER = 0.9  # of the held-out rows must come after the middle of the training rows
MOSTLY_OUTSIDE = 0.5  # without a break to show, this share of rows must be out of range for that to be the news
# A lag or a moving average follows the label this closely, and later strays from it by at most so many times as much.
FOLLOWS_LABEL, MOST_STRAY = 0.7, 3.0


@dataclass(frozen=True, eq=False)
class Course:
    """A column's mean in each period, up to the end of a held-out split, beside the label's."""

    period: np.ndarray
    level: np.ndarray
    label: np.ndarray
    known: int  # how many of the periods are the earlier split's

    @property
    def wanders(self) -> bool:
        return streak_length(self.level[: self.known], PROOF_Z) > 1

    @property
    def follows_label(self) -> bool:
        """Whether the label has jumped too, and this column only went with it."""
        labelled = ~np.isnan(self.label)
        level, label, known = self.level[labelled], self.label[labelled], int(labelled[: self.known].sum())
        if not 2 < known < len(label) or not np.ptp(level[:known]) or not np.ptp(label[:known]):
            return False
        if not has_break(self.period[labelled], label, known):
            return False
        if abs(np.corrcoef(level[:known], label[:known])[0, 1]) < FOLLOWS_LABEL:
            return False
        stray = np.abs(label - np.polyval(np.polyfit(level[:known], label[:known], 1), level))
        growth = max(np.abs(label[known:]).mean() / np.abs(label[:known]).mean(), 1.0)
        return bool(stray[known:].mean() <= MOST_STRAY * growth * stray[:known].mean())

    @property
    def breaks(self) -> bool:
        return has_break(self.period, self.level, self.known) and not self.follows_label


def beyond_time(study: Study, source: str, target: str, drifts: list[Drift]) -> tuple[list[Drift], list[str]]:
    """The changes that time does not explain, and the columns that only move with it."""
    is_forecast = study.continues_series and source == "train" and _has_periods(study, source, target)
    outside = _shares_outside(study, source, target, None if is_forecast else [drift.column for drift in drifts])
    found = {drift.column for drift in drifts}
    # A few periods of other units are too few for the usual test, so a forecast's columns are all held to their range.
    unfound = [name for name, share in outside.items() if share >= LARGE["range"] and name not in found]
    suspects = [Drift(n, target, "range", outside[n], 0.0, *level_shares(study, n, source, target)) for n in unfound]
    kept, expected = [], []
    for drift in [*drifts, *suspects]:
        course = _course(study, source, drift) if is_forecast else None
        if _is_expected(study, source, drift, course):
            expected.append(drift.column)
        elif outside.get(drift.column, 0.0) >= (LARGE["range"] if course and course.breaks else MOSTLY_OUTSIDE):
            kept.append(replace(drift, outside=outside[drift.column]) if drift.kind != "missing" else drift)
        else:
            kept.append(drift)
    return kept, expected


def _has_periods(study: Study, *splits: str) -> bool:
    return study.timeline is not None and set(splits) <= set(study.timeline.places)


def _is_expected(study: Study, source: str, drift: Drift, course: Course | None) -> bool:
    if drift.kind == "missing":  # a lag has no value in its series' first periods
        return course is not None and drift.after[ABSENT] < drift.before[ABSENT]
    if course and drift.kind != "new" and (course.wanders or drift.kind == "range") and not course.breaks:
        return True
    return _is_calendar(study, source, drift)


def _shares_outside(study: Study, source: str, target: str, names: list[str] | None) -> dict[str, float]:
    """Per numeric column, of these or of all, the share of the target's values outside the source's range."""
    sample, shares = study.sample, {}
    for name in sample.shared(sample.features, source, target) if names is None else names:
        if is_numeric(sample.splits[source].columns[name]):
            whole = study.run.splits[source].feature_columns.get(name, sample.splits[source].columns[name])
            before, after = whole.to_numpy(), sample.splits[target].columns[name].to_numpy()
            shares[name] = float(((after < np.fmin.reduce(before)) | (after > np.fmax.reduce(before))).mean())
    return shares


def _numbers(study: Study, split: str, name: str) -> np.ndarray:
    """A sampled column's numbers or category codes; NaN where missing."""
    column = study.sample.splits[split].columns[name]
    return column.to_numpy(float) if is_numeric(column) else np.where(column.isna(), np.nan, column.cat.codes)


def _is_calendar(study: Study, source: str, drift: Drift) -> bool:
    times, values = [], []
    for split in (source, drift.split):
        if (time := study.run.splits[split].time) is None:
            return False
        time, numbers = time[study.sample.splits[split].rows], _numbers(study, split, drift.column)
        known = np.flatnonzero(~np.isnan(time) & ~np.isnan(numbers))[:CALENDAR_ROWS]
        times.append(time[known])
        values.append(numbers[known])
    if not all(map(len, times)) or (times[1] > np.median(times[0])).mean() < MOSTLY_LATER:
        return False
    is_later = np.repeat([False, True], [len(time) for time in times])
    is_code = not is_numeric(study.sample.splits[source].columns[drift.column])
    return is_calendar(
        np.concatenate(values), np.concatenate(times), is_later, is_date=study.run.time_is_date, is_code=is_code
    )


def _course(study: Study, source: str, drift: Drift) -> Course:
    line, names = study.timeline, list(study.sample.splits)
    assert line
    places, values = [], []
    for split in names[: names.index(drift.split) + 1]:
        if split in line.places and drift.column in study.sample.splits[split].columns:
            numbers = _numbers(study, split, drift.column)
            if not study.sample.bins[drift.column].ordered:  # categories: the one that gained most stands for them
                numbers = 1.0 * (study.sample.codes(split, [drift.column])[0] == (drift.after - drift.before).argmax())
            place = line.places[split][study.sample.splits[split].rows]
            known = (place >= 0) & ~np.isnan(numbers)
            places.append(place[known])
            values.append(numbers[known])
    place = np.concatenate(places)
    period, code = np.unique(line.period[place], return_inverse=True)
    level, label = (np.bincount(code, each) / np.bincount(code) for each in (np.concatenate(values), line.label[place]))
    return Course(period, level, label, int(code[: len(places[0])].max(initial=-1)) + 1)
