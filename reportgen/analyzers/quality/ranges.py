"""Whether a regression's stated bounds and quantiles hold as many labels as they should."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import rel_entr

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.core.blocks import Share, Table
from reportgen.core.record import Record
from reportgen.core.report import Finding
from reportgen.stats.intervals import Z95, critical_z
from reportgen.stats.shares import effective_rows
from reportgen.study import Study
from reportgen.study.ranges import nominal_coverage
from reportgen.tasks.regression import PINBALL_LOSS
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, percent, show, split_name

# A share is off once the rarer outcome is half as common again, or a third rarer, and by two points at least.
LARGE_RATIO, SMALLEST_GAP = 1.5, 0.02
LOWEST_USUAL_LEVEL = 0.8  # bounds of no stated level are held to this
FEWEST_TO_PASS = 100  # independent rows; on fewer, 90% cannot be told from 80%


@dataclass(frozen=True)
class Claim(Record):
    split: str
    quantile: float | None  # None for the bounds
    nominal: float | None
    observed: float
    z: float  # positive where more labels are inside, or below, than stated
    draws: float

    @property
    def target(self) -> float:
        return LOWEST_USUAL_LEVEL if self.nominal is None else self.nominal

    @property
    def is_large(self) -> bool:
        if self.nominal is None and self.observed > self.target:
            return False
        low, high = sorted((self.observed, self.target) if self.target < 0.5 else (1 - self.observed, 1 - self.target))
        return high >= LARGE_RATIO * low and high - low >= SMALLEST_GAP

    @property
    def is_too_wide(self) -> bool:
        return self.quantile is None and self.observed > self.target


@dataclass(frozen=True)
class Values(Record):
    claims: Sequence[Claim]


def analyze(study: Study) -> Result:
    claims = [claim for split in study.held_out for claim in _claims(study, split)]
    if not claims:
        raise NotApplicable("No held-out row has bounds or quantiles.")
    blocks, values = [_table(claims)] if len(claims) > 1 else [], Values(claims)
    # The bounds speak first: where they are too wide, so are the quantiles at their ends.
    ranked = sorted(claims, key=lambda claim: (claim.quantile is not None, claim.is_too_wide, -abs(claim.z)))
    if off := [claim for claim in ranked if claim.is_large and abs(claim.z) > critical_z(len(claims))]:
        finding = _finding(off[0])
        return Result(finding.title + _pinball(study, off[0].split), finding.advice, blocks, [finding], values)
    signs = [claim for claim in ranked if claim.is_large and abs(claim.z) > Z95]
    shown = signs[0] if signs else next(claim for claim in claims if claim.split == claims[-1].split)
    verdict = f"{_stated(shown)}{', though chance could give that' if signs else ''}.{_pinball(study, shown.split)}"
    if shown.nominal is None:
        step = "Put the level in the columns' names, as in q5 and q95, to have it checked."
        return Result(verdict, step, blocks, values=values)
    is_settled = not signs and shown.draws >= FEWEST_TO_PASS
    return Result(verdict, "", blocks, values=values, outcome="passed" if is_settled else "unclear")


def _claims(study: Study, split: str) -> Iterator[Claim]:
    rows = study.scored[split]
    if rows.bounds is not None and len(known := rows.take(~np.isnan(rows.bounds).any(axis=1))):
        assert known.bounds is not None
        within = (known.bounds[:, 0] <= known.label) & (known.label <= known.bounds[:, 1])
        claim = _claim(split, None, nominal_coverage(study.run, split), known, within)
        # Whole-number bounds on a count cannot help holding more than their share.
        inside = known.mean(within & (known.label[:, None] != known.bounds).all(axis=1))
        yield replace(claim, z=0.0) if inside <= claim.target <= claim.observed else claim
    if rows.quantiles is None or study.run.splits[split].quantiles is None:
        return
    known = rows.take(~np.isnan(rows.quantiles).any(axis=1))
    assert known.quantiles is not None
    for level, stated in zip(rows.levels, known.quantiles.T, strict=True) if len(known) else ():
        # A count often equals its quantile, and such ties may fall on whichever side suits the level.
        below, ties = known.label < stated, known.label == stated
        needed = (level - known.mean(below)) / known.mean(ties) if ties.any() else 0.0
        yield _claim(split, level, level, known, below + ties * np.clip(needed, 0, 1))


def _claim(split: str, quantile: float | None, nominal: float | None, rows: Scored, hits: np.ndarray) -> Claim:
    observed, target = min(rows.mean(hits), 1.0), nominal or LOWEST_USUAL_LEVEL
    draws = effective_rows(rows.clusters, hits.astype(float))
    deviance = 2 * draws * float(rel_entr(observed, target) + rel_entr(1 - observed, 1 - target))
    return Claim(split, quantile, nominal, observed, float(np.sign(observed - target) * abs(deviance) ** 0.5), draws)


def _subject(claim: Claim) -> str:
    if claim.quantile is not None:
        return f"the {percent(claim.quantile)} quantile"
    return "the bounds" if claim.nominal is None else f"the {percent(claim.nominal)} bounds"


def _stated(claim: Claim) -> str:
    verb = "hold" if claim.quantile is None else "lies above"
    return f"{capital(_subject(claim))} {verb} {percent(claim.observed)} of {split_name(claim.split)} labels"


def _pinball(study: Study, split: str) -> str:
    loss = study.estimate(split, PINBALL_LOSS)
    return "" if loss.value is None else f" Pinball loss is {show(loss)}."


def _finding(claim: Claim) -> Finding:
    if claim.quantile is not None:
        fault = f"so it is too {'high' if claim.z > 0 else 'low'}"
    elif claim.nominal is None:
        fault = f"though such bounds usually stand for {percent(LOWEST_USUAL_LEVEL)} or more"
    else:
        fault = f"so they are too {'wide' if claim.is_too_wide else 'narrow'}"
    return Finding(
        "miscalibrated-intervals",
        "note" if claim.is_too_wide else "warning",
        f"{_stated(claim)}, {fault}.",
        "Set their width from the quantiles of held-out errors (conformal prediction), not from training errors.",
        evidence=claim,
    )


def _table(claims: list[Claim]) -> Table:
    splits = list(dict.fromkeys(claim.split for claim in claims))
    observed = {(_subject(claim), claim.split): claim.observed for claim in claims}
    subjects = dict.fromkeys(subject for subject, _ in observed)
    return Table(
        "Labels within the bounds, or below each quantile",
        ["Stated", *(capital(split_name(split)) for split in splits)],
        [[capital(name), *(Share(observed.get((name, split))) for split in splits)] for name in subjects],
    )


ANALYZER = Analyzer(
    "ranges",
    "Prediction intervals",
    "Bounds of 90% should hold nine labels in ten. Pinball loss rewards quantiles that are both honest and tight; "
    "lower is better.",
    analyze,
    raises=["miscalibrated-intervals"],
    needs=[needs.quantity, needs.predictions],
)
