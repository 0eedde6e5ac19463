"""The candidates in the order of their scores, each against the best that can be trusted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from reportgen.comparing.choosing.contest import Contender
from reportgen.comparing.choosing.decision import Decision, feature_count
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Rule, Table
from reportgen.core.record import Record
from reportgen.core.report import Section
from reportgen.stats.binning import plain
from reportgen.wording import capital, listing, number, plural, quote, rough, short_name, split_name

SHOWN, CHARTED, IN_SUMMARIES = 15, 12, 10  # candidates in the open table, in the chart, and in comments and emails
HOW_TO_READ = (
    "Each difference is a run minus the best, with its own 95% interval; on the same rows it is far narrower than "
    "those of the scores. Among many runs, one is bound to lead by luck, so a run counts as worse only if the test "
    "holds after allowing for their number. The truly best run is then among the tied at least 95% of the time."
)


@dataclass(frozen=True)
class Values(Record):
    leader: str  # the best without a critical finding, if any has none
    tied: Sequence[str]  # with the leader
    shared_rows: int | None


def in_order(decision: Decision) -> list[Contender]:
    """Best first, and then those that could not be ranked."""
    return [*decision.overall, *(each for each in decision.contenders if each not in decision.overall)]


def summary_table(decision: Decision) -> Table:
    table = _table(decision, _first(decision, IN_SUMMARIES), "Leaderboard")
    kept = [*range(4), *([4] if "Threshold" in table.columns else [])]
    return replace(table, columns=[table.columns[at] for at in kept], rows=[[r[at] for at in kept] for r in table.rows])


def leaderboard_section(decision: Decision) -> Section:
    shown = _first(decision, SHOWN)
    rest = [each for each in in_order(decision) if each not in shown]
    note = " ".join(_notes(decision))
    blocks: list[Block] = [*_chart(decision), replace(_table(decision, shown, ""), note=note)]
    if rest:
        blocks.append(replace(_table(decision, rest, f"The other {len(rest):,}"), folded=True))
    if seeded := [each for each in in_order(decision) if len(each.scores) > 1]:
        rows: list[list[Cell]] = [[entrant.name, score] for each in seeded for entrant, score in each.scores.items()]
        blocks.append(Table("Each seed", ["Run", _score_title(decision)], rows, folded=len(seeded) > 1))
    shared = next((len(rows) for rows in decision.lineup.rows.values()), None)
    values = Values(decision.leader.name, [each.name for each in decision.tied], shared)
    verdict = " ".join(_conclusions(decision))
    return Section("leaderboard", "Leaderboard", verdict, "", HOW_TO_READ, blocks, values=values, outcome="informs")


def _first(decision: Decision, most: int) -> list[Contender]:
    """With the recommended run, wherever it stands."""
    ordered = in_order(decision)
    needed = {decision.recommended or decision.leader, decision.leader}
    others = [each for each in ordered if each not in needed][: most - len(needed)]
    return [each for each in ordered if each in needed or each in others]


def _conclusions(decision: Decision) -> Iterator[str]:
    leader, others = quote(decision.leader.name), [quote(each.name) for each in decision.tied[1:]]
    if not decision.trusted:
        yield f"{leader} scores best, but none of these scores can be trusted."
    elif len(decision.trusted) == 1:
        yield f"{leader} is the only candidate{' left' * (len(decision.contenders) > 1)}."
    else:
        among = " of those that can be trusted" * (decision.leader is not next(iter(decision.overall)))
        rest = f"{listing(others)} cannot be told from it" if others else "every other is clearly worse"
        yield f"{leader} scores best{among}, and {rest}."
    if decision.optimism:
        tried = f"Being picked from {len(decision.trusted):,}"
        yield f"{tried} flatters its {decision.metric.label} by about {rough(decision.optimism)}."
    if len((choice := decision.recommended or decision.leader).scores) > 1:
        spread = f"from {number(choice.values.min())} to {number(choice.values.max())}"
        yield f"The {len(choice.scores):,} seeds of {quote(choice.name)} score {spread}; its figure is their mean."


def _score_title(decision: Decision) -> str:
    return f"{capital(split_name(decision.lineup.split))} {decision.metric.label}"


def _standing(decision: Decision, each: Contender) -> str:
    if each not in decision.overall:
        return f"not ranked: {each.score.reason}"
    if critical := decision.critical(each):
        return f"set aside: {critical[0].id}"
    word = "best" if each is decision.leader else "tied" if decision.trusted[each].tied else "worse"
    word += ", unpaired" * (not each.rows and bool(decision.lineup.rows))
    return word + ", recommended" * (each is decision.recommended)


def _table(decision: Decision, listed: Sequence[Contender], title: str) -> Table:
    def gap(each: Contender) -> Cell:
        return decision.trusted[each].gap if each in decision.trusted and each is not decision.leader else None

    def threshold(each: Contender) -> Cell:
        return None if each.typical.cheapest is None else plain(each.typical.cheapest)

    optional: dict[str, list[Cell]] = {
        "Threshold": [*map(threshold, listed)],
        "Features": [*map(feature_count, listed)],
        "Seeds": [
            f"{len(c.scores):,}, sd {rough(c.values.std(ddof=1))}" if len(c.scores) > 1 else None for c in listed
        ],
        "Findings": [", ".join(dict.fromkeys(f.id for f in decision.findings(each))) or None for each in listed],
    }
    columns: dict[str, list[Cell]] = {
        "Run": [short_name(each.name) for each in listed],
        "Standing": [_standing(decision, each) for each in listed],
        _score_title(decision): [each.score for each in listed],
        "Against the best": [*map(gap, listed)],
    }
    columns |= {name: cells for name, cells in optional.items() if any(cells)}
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)))


def _chart(decision: Decision) -> list[BarChart]:
    charted = [each for each in _first(decision, CHARTED) if each in decision.trusted]
    if len(charted) < 2:
        seeds = list(decision.leader.scores.items())[:CHARTED] if len(decision.leader.scores) > 1 else []
        bars = [Bar(entrant.name, e.value, e.low, e.high) for entrant, e in seeds if e.value is not None]
        return [BarChart("The runs differ only by seed", _score_title(decision), bars, "dots")] if bars else []
    places = {each.name: decision.trusted[each] for each in charted}
    bars = [
        Bar(name, place.gap.figure, place.gap.low, place.gap.high, "tied with the best" if place.tied else "worse")
        for name, place in places.items()
    ]
    tied = len(decision.tied) - 1
    title = f"{plural(tied, 'run is', 'runs are')} tied with the best" if tied else "One run is clearly the best"
    return [BarChart(title, f"{capital(decision.metric.label)} minus the best", bars, "dots", [Rule("x", 0, "best")])]


def _notes(decision: Decision) -> Iterator[str]:
    lineup, gaps = decision.lineup, [decision.trusted[each].gap for each in decision.tied]
    if any(gap.low is not None and gap.high is not None and not gap.low <= 0 <= gap.high for gap in gaps):
        yield "A run can be tied though its interval misses zero, since one of so many may do that by chance."
    if not lineup.rows:
        yield "The runs are unpaired, so only large differences show. Score them on the same rows, with ids."
        return
    yield f"Paired on {plural(len(next(iter(lineup.rows.values()))), f'{split_name(lineup.split)} row')}."
    if lineup.lacking:
        lacking = [f"{quote(each.name)} lacks {count:,}" for each, count in lineup.lacking.items()]
        yield f"Rows that a run lacks were left out for all: {listing(lacking)}."
    if lineup.failed:
        failed = [f"{count:,} for {quote(each.name)}" for each, count in lineup.failed.items()]
        yield f"Rows without a usable prediction count as wrong: {listing(failed)}."
    if unpaired := [quote(each.name) for each in lineup.own_split if each not in lineup.rows]:
        yield f"Unpaired, for other rows, other labels or being a JSON report: {listing(unpaired)}."
