"""Measures each metric against the baseline's, in pairs where the rows allow it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from reportgen.comparing.baseline import Baseline, estimates, held_out
from reportgen.comparing.paired import Tested, paired_tests
from reportgen.comparing.pairing import Pair, Unpaired, pair_rows
from reportgen.core.report import Change
from reportgen.stats.intervals import difference, p_of
from reportgen.study import Study
from reportgen.tasks import metrics

SIMILAR_PREVALENCE = 0.1


@dataclass(frozen=True)
class Match:
    """A split of this run and its counterpart in the baseline."""

    split: str
    earlier_split: str
    pair: Pair | None
    why_unpaired: str = ""


def matches(study: Study, baseline: Baseline) -> list[Match]:
    """The held-out splits that can be compared: paired ones first, and then test before validation."""
    earlier = held_out(baseline)
    # A lone table is read as validation, whatever the other run called the same rows.
    names = [(name, name) for name in study.held_out if name in earlier] or zip(study.held_out, earlier, strict=False)
    found = []
    for split, earlier_split in names:
        try:
            found.append(Match(split, earlier_split, pair_rows(study, baseline, split, earlier_split)))
        except Unpaired as reason:
            found.append(Match(split, earlier_split, None, str(reason)))
    return sorted(found, key=lambda match: (match.pair is None, match.split != "test"))


def measure_changes(study: Study, baseline: Baseline, match: Match) -> dict[str, Change]:
    """For every built-in metric that is defined in both runs. Nothing says which way a custom one improves."""
    if match.pair:
        return _paired(match.pair)
    changes = {}
    for name, before in estimates(baseline, match.earlier_split).items():
        if name not in metrics.available(study.scored[match.split]):
            continue
        now = study.estimate(match.split, name)
        if now.value is not None and before.value is not None:
            gap = difference(now, before)
            tested = Tested(gap.estimate, None if gap.estimate.low is None else p_of(gap.z), "unpaired")
            changes[name] = _change(name, now.value, before.value, tested)
    return changes


def deciding_metric(study: Study, baseline: Baseline, match: Match, changes: dict[str, Change]) -> str:
    """The headline metric, unless the baseline lacks it or other class shares would move it."""
    preferred = [study.metric, "roc_auc", "balanced_accuracy", *changes]
    if study.metric == "average_precision" and not study.settings.metric and not match.pair:
        share = float(study.scored[match.split].prevalence[1])
        if not math.isclose(share, baseline.positive_share[match.earlier_split] or 0, rel_tol=SIMILAR_PREVALENCE):
            preferred.pop(0)
    return next(name for name in preferred if name in changes)


def _paired(pair: Pair) -> dict[str, Change]:
    models = pair.current, pair.earlier
    values = {name: [metrics.point(name, rows) for rows in models] for name in metrics.available(pair.current)}
    tests = paired_tests([name for name, both in values.items() if math.isfinite(sum(both))], *models)
    return {name: _change(name, values[name][0], values[name][1], tested) for name, tested in tests.items()}


def _change(name: str, value: float, before: float, tested: Tested) -> Change:
    clear = tested.p_value is not None and tested.p_value < 0.05
    gained = metrics.better_sign(name) * (value - before) > 0
    return Change(
        value,
        before,
        tested.difference,
        tested.p_value,
        tested.method,
        "unclear" if not clear else "better" if gained else "worse",
    )
