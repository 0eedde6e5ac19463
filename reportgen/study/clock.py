"""When each row happened, where no column has the role: from a calendar's parts, a date, or a running number."""

from __future__ import annotations

import calendar
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.stats.binning import is_numeric
from reportgen.study.closure import BySplit
from reportgen.study.remembered import per_study
from reportgen.study.study import Study

# Coarsest first: a part's spellings, and the values that it can take.
PARTS = {
    "year": ("years?|yr|yyyy|yy|ano|año|annee|année|jahr|anno", (0, 2200)),
    "quarter": ("quarter|qtr", (0, 4)),
    "month": ("month|mnth|mon|mth|mo|mm|mes|mois|monat|mese", (0, 12)),
    "week": ("week|wk|weekofyear|woy|semana|woche", (0, 53)),
    "day": ("day|dom|dd|dy|doy|dayofmonth|dayofyear|mday|yday|dia|día|jour|tag|giorno", (0, 366)),
    "hour": ("hour|hr|hh|hourofday|hora|heure|stunde|ora", (0, 24)),
    "minute": ("minute|min|minuto", (0, 60)),
}
# Words of a number that runs on: those that seldom mean anything but the row's own time, and those that often do.
STAMP = re.compile(r"ts|timestamp|timestep|instant|[ds]?date|datetime|julian|jul?day|y+m+d*|yearmon(th)?|yrmo")
RUNNING = re.compile(
    r"t|time|step|tick|period|trend|elapsed|doy|\w*days?|(week|month|quarter|hour|year)(s|of\w*)?|yr|wk"
)
# Words of a time that is not the row's own, or that does not run on.
OTHER_TIME = re.compile("birth|born|dob|built|build|age|per|weekday|dow|sin|cos|is|lag|last|prev|expiry|exp")
MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
LONGEST_CYCLE = 31  # an hour or a day of the month alone goes round, and gives no order
IN_ORDER = 0.95
FEWEST_MOMENTS, MOST_CLOCKS = 20, 4


@dataclass(frozen=True, eq=False)
class Clock:
    columns: Sequence[str]
    times: BySplit
    is_calendar: bool  # several parts of a date, which are seldom anything but the row's own
    is_stamp: bool  # one number, named as a date is


@per_study
def clocks(study: Study) -> list[Clock]:
    """Candidates, likeliest first. Their names suggest them; nothing here shows that the rows are a series."""
    sample = study.sample
    if not (splits := [name for name in sample.splits if sample.shared(sample.features, name)]):
        return []
    dense = [*study.run.splits[splits[0]].feature_columns, *sample.context]
    words = {name: _words(name) for name in sample.shared(dense, *splits)}
    words = {name: own for name, own in words.items() if not any(map(OTHER_TIME.fullmatch, own))}
    columns = sample.splits[splits[0]].columns
    numbers = [name for name in words if is_numeric(columns[name]) and name not in study.run.date_columns]
    stamps = [[name] for name in numbers if any(map(STAMP.fullmatch, words[name]))]
    found = [*_calendars(words, columns), *stamps]
    for name, own in words.items():
        runs_on = any(map(RUNNING.fullmatch, own)) and is_numeric(columns[name]) and columns[name].max() > LONGEST_CYCLE
        if (runs_on and [name] not in stamps) or name in study.run.date_columns:
            found.append([name])
    long = [names for names in found if len(pd.unique(_time([columns[name] for name in names]))) >= FEWEST_MOMENTS]

    def times(names: list[str]) -> BySplit:
        return {split: _time([_column(study, split, name) for name in names]) for split in splits}

    return [Clock(names, times(names), len(names) > 1, names in stamps) for names in long[:MOST_CLOCKS]]


def runs_forward(study: Study) -> bool:
    """Whether some clock puts nearly all the held-out rows after the training rows."""
    for clock in clocks(study):
        if held := [time for name, time in clock.times.items() if name != "train" and "train" in clock.times]:
            end = pd.Series(clock.times["train"]).quantile(IN_ORDER)
            if np.mean(np.concatenate(held) >= end) >= IN_ORDER:
                return True
    return False


def _column(study: Study, split: str, name: str) -> pd.Series:
    own = study.run.splits[split]
    return own.feature_columns[name] if name in own.feature_columns else own.context[name]


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.rpartition("__")[2]).lower()
    joined = re.sub(r"(day|week|hour)[\W_]*of[\W_]*(month|year|day)", r"\1of\2", spaced)
    return re.findall(r"[^\W\d_]+", re.sub(r"day[\W_]*of[\W_]*week|week[\W_]*day", "weekday", joined))


def _calendars(words: Mapping[str, list[str]], columns: Mapping[str, pd.Series]) -> Iterator[list[str]]:
    """Parts belong together where the rest of their names agree, as in pickup_month and pickup_day."""
    families: dict[tuple[str, ...], dict[str, str]] = {}
    for name, own in words.items():
        for part, (spellings, (least, most)) in PARTS.items():
            rest = tuple(word for word in own if not re.fullmatch(spellings, word))
            if len(rest) < len(own) and _counts_within(columns[name], least, most):
                family = tuple(word for word in rest if word not in ("num", "number", "no", "of", "the"))
                families.setdefault(family, {}).setdefault(part, name)
    for parts in families.values():
        if len(parts) > 1:
            yield [parts[part] for part in PARTS if part in parts]


def _counts_within(column: pd.Series, least: int, most: int) -> bool:
    values = pd.Series(_numbers(column)).dropna()
    return bool(len(values) and values.between(least, most).all() and not (values % 1).any())


def _numbers(column: pd.Series) -> np.ndarray:
    if is_numeric(column):
        return column.to_numpy(float)
    levels = pd.Series(column.cat.categories, dtype=object)
    numbers = pd.to_numeric(levels, errors="coerce").fillna(levels.map(lambda level: MONTHS.get(level[:3].lower())))
    return np.append(numbers.to_numpy(float), np.nan)[column.array.codes]


def _time(parts: list[pd.Series]) -> np.ndarray:
    """Only its order has meaning. Each part after the first is below 400."""
    time = _numbers(parts[0])
    for part in parts[1:]:
        time = time * 400 + _numbers(part)
    return time
