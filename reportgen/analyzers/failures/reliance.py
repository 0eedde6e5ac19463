"""The features section's chart of what the model relies on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.core.blocks import Bar, BarChart
from reportgen.core.run import Coefficients
from reportgen.study import Study
from reportgen.study.attribution.importance import importance
from reportgen.study.attribution.sources import searched_source
from reportgen.wording import plural, quote

MOST_BARS = 10
LEAST_DRAWN = 0.01  # the chart is in whole percents


@dataclass(frozen=True)
class Reliance:
    shares: Mapping[str, float]  # largest first
    method: str
    linear: Coefficients | None  # as checked against the scores


def reliance_of(study: Study) -> Reliance | None:
    if not study.scored or (explainer := searched_source(study).explainer) is None:
        return None
    shares = importance(explainer, study.searched(), len(study.sample.features))
    return Reliance(shares, explainer.method, explainer.linear) if shares else None


def shareable(study: Study, names: Iterable[str]) -> list[str]:
    """Those that are whole columns, common levels or frequent words, and not a level or a word of a few rows."""
    sample = study.sample
    known = {*sample.features, *sample.context}
    known |= {
        f"{column}{joint}{level}" for column, bins in sample.bins.items() for level in bins.names for joint in "_="
    }
    # A column transformer puts its step's name in front.
    return [name for name in names if name in known or name.split("__", 1)[-1] in known]


def reliance_chart(study: Study, found: Reliance) -> tuple[list[BarChart], str]:
    """The chart, and its conclusion where that may be shared."""
    safe = set(shareable(study, found.shares))
    names = [name for name in found.shares if name in safe or not study.settings.redact][:MOST_BARS]
    shares = {name: found.shares[name] for name in names if found.shares[name] >= LEAST_DRAWN or name == names[0]}
    if not shares:
        return [], ""
    if others := len(found.shares) - len(shares):
        shares[f"({plural(others, 'other')})"] = 1 - sum(shares.values())
    percents = whole_percents(np.array(list(shares.values())))
    bars = [Bar(name, count / 100) for name, count in zip(shares, percents.tolist(), strict=True) if count]
    leader = next(iter(found.shares))
    title = f"The model relies most on {quote(leader)}" if leader == names[0] else "What the model relies on"
    axis = f"Share of importance, by {found.method}"
    chart = BarChart(title, axis, bars, percent=True, private=not safe.issuperset(shares.keys() & found.shares.keys()))
    return [chart], f"{title}." if leader in safe else ""


def whole_percents(shares: np.ndarray) -> np.ndarray:
    """Rounded so that they still add to 100: the largest remainders go up."""
    percents = np.floor(100 * shares).astype(int)
    percents[np.argsort(percents - 100 * shares, kind="stable")[: 100 - percents.sum()]] += 1
    return percents
