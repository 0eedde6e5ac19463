"""The decision in words, which leads every format."""

from __future__ import annotations

import math
from collections.abc import Iterator

from reportgen.comparing.choosing.contest import Contender
from reportgen.comparing.choosing.decision import Decision, simpler, unfit
from reportgen.core.report import Expected, Report, Verdict
from reportgen.stats.binning import plain
from reportgen.wording import interval_of, listing, plural, quote, rough, split_name, value_of

NONE_TO_SHIP = "No run can be recommended"
ANY_SEED = "Ship any of them: the runs differ only by seed"
LACKING_SHARE = 0.01  # of the rows; a run that lacks as many may have failed on them


def verdict_of(decision: Decision, report: Report, expected: Expected | None) -> Verdict:
    """`report` holds the recommended run's findings, limits and gaps."""
    if (choice := decision.recommended) is None or expected is None:
        return Verdict("critical", NONE_TO_SHIP, " ".join([*_set_aside(decision), "Fix that, and compare again."]))
    name, standing = quote(choice.name), [finding for finding in report.findings if finding.stands]
    said = [*_expect(decision, choice, expected), *_about_the_choice(decision, choice), *_set_aside(decision)]
    if standing:
        said.append(f"{name} has {plural(len(standing), 'problem')} to act on.")
    text = " ".join([*said, *(gap.text for gap in report.gaps)])
    if report.crashed or report.gaps:
        return Verdict("incomplete", f"{name} leads, but its checks are incomplete", text)
    if not all(limit.passed for limit in report.limits):
        return Verdict("warning", f"{name} leads, but misses a limit", text)
    if unfit(standing) or not report.passed:
        return Verdict("warning", f"{name} leads, but is not ready to ship", text)
    title = f"Ship {name}: {_why(decision, choice)}" if len(decision.contenders) > 1 else ANY_SEED
    return Verdict("warning" if standing else "clear", title, text)


def _why(decision: Decision, choice: Contender) -> str:
    if len(decision.trusted) == 1:
        return "the only run that can be trusted" if len(decision.overall) > 1 else "the only run that can be ranked"
    if choice is not decision.leader:
        standing = "tied with the best" if decision.trusted[choice].tied else "close enough to the best"
        return f"{standing}, {simpler(choice, decision.leader) or 'and with fewer problems'}"
    if others := len(decision.tied) - 1:
        return f"it scores best, though tied with {plural(others, 'other')}"
    return "clearly the best" + " that can be trusted" * (choice is not next(iter(decision.overall)))


def _expect(decision: Decision, choice: Contender, expected: Expected) -> Iterator[str]:
    interval, cut = interval_of(expected.estimate), choice.typical.cheapest
    figure = value_of(expected.estimate) + (interval and f" ({interval})")
    at = "" if cut is None else f", at a threshold of {plain(cut)}"
    yield f"Expect {decision.metric.label} of {figure}{at}. {expected.why}"
    if len(choice.scores) > 1:
        yield f"It is the mean of {len(choice.scores):,} seeds; the best seed's lead is luck."


def _about_the_choice(decision: Decision, choice: Contender) -> Iterator[str]:
    lineup, behind = decision.lineup, decision.trusted[choice].behind(decision.metric)
    if choice is not decision.leader and 0 < behind < math.inf:
        yield f"It is at most {rough(behind)} behind {quote(decision.leader.name)}."
    if lineup.split == "test" and len(decision.contenders) > 1:
        yield "The choice was made on test rows, as the runs share no validation rows; confirm it on new ones."
    lacking = sum(lineup.lacking.get(each, 0) for each in choice.scores) / len(choice.scores)
    if choice.rows and lacking >= LACKING_SHARE * len(choice.rows[0]):
        yield f"It lacks {round(lacking):,} rows that others have: check that it did not fail on them."
    if not choice.rows and len(decision.trusted) > 1:
        yield "It is not paired with the others, so its rows may be easier than theirs."
    if unranked := [quote(each.name) for each in decision.contenders if each not in decision.overall]:
        yield f"{listing(unranked)} could not be ranked on {split_name(lineup.split)} {decision.metric.label}."


def _set_aside(decision: Decision) -> Iterator[str]:
    aside = [each for each in decision.overall if each not in decision.trusted]
    if aside:
        names = listing([quote(each.name) for each in aside])
        ids = listing(list(dict.fromkeys(finding.id for each in aside for finding in decision.critical(each))))
        yield f"{names} {'is' if len(aside) == 1 else 'are'} set aside for a critical finding: {ids}."
