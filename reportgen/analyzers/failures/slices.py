"""Subgroups, found by search, where the model is worse than its own confidence implies."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.analyzers.failures.slice_blame import blame_of
from reportgen.analyzers.failures.slice_search import FEWEST_SEARCHED, Found, find_slices
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Estimate, Share, Table
from reportgen.core.record import Record, optional
from reportgen.core.report import Finding, Section
from reportgen.core.rows import Flag
from reportgen.core.run import MISSING
from reportgen.stats.binning import ABSENT, OTHER, Bins
from reportgen.stats.slicing import Condition
from reportgen.study import Study
from reportgen.study.column_roles import column_roles
from reportgen.study.difficulty import Difficulty, difficulty_of
from reportgen.study.giveaways import doubted_columns, unused_outcomes
from reportgen.study.rivalry import Rivalry, rivalry_of
from reportgen.wording import alike, capital, listing, number, percent, plural, quote, split_name, whole_percent

ENOUGH_ROWS = 300  # with fewer, a tenth of the rows could be guesswork and go unproven
VISIBLE_GAP = 0.05  # as a share of the score elsewhere; a smaller gap is told in errors instead
MOST_NAMED = 3
INSPECT = (
    "Check how that slice's inputs and labels are recorded; then add training rows or features for it, or handle it "
    "apart."
)


@dataclass(frozen=True)
class SliceValues(Record):
    name: str
    columns: list[str]
    rows: int
    share_of_errors: float
    metric: str
    slice: Estimate
    rest: Estimate
    fault: str | None = optional()  # "model" or "data", where the challenger can tell


@dataclass(frozen=True)
class Values(Record):
    split: str
    slices: list[SliceValues]


@dataclass(frozen=True, eq=False)
class Slice:
    told: SliceValues
    members: np.ndarray
    loss: float
    expected: float


def analyze(study: Study, leaks: Sequence[Finding]) -> Result:
    split, sample, names = study.search_split, study.sample, _searched_columns(study)
    if not names or len(study.sampled(split)[0]) < FEWEST_SEARCHED:
        raise Skipped(f"Supply the features or context columns of at least {FEWEST_SEARCHED} held-out rows.")
    difficulty = difficulty_of(study, split)
    found = find_slices(study, names, difficulty)
    slices = [_describe(study, names, each, difficulty) for each in found]
    if found and found[0].proven:
        slices.sort(key=lambda weak: all(study.accepts("weak-slice", column) for column in weak.told.columns))
        finding = _finding(study, slices, rivalry_of(study, leaks))
        values = Values(split, [weak.told for weak in slices])
        return Result(finding.title + sample.note(split), finding.advice, _blocks(study, slices), [finding], values)
    values, rows = Values(split, []), len(difficulty.scored)
    if found:
        verdict = f"{_contrast(study, slices[0])} A search through this many slices could find that by luck."
        return Result(verdict, values=values, outcome="unclear")
    if rows < ENOUGH_ROWS:
        verdict = f"No weak slice was found, but {plural(rows, 'row')} are too few to show any but the largest."
        return Result(verdict, values=values, outcome="unclear")
    verdict = f"No slice by one or two of {plural(len(names), 'column')} is clearly worse than the model expects."
    if doubted := doubted_columns(study):
        verdict += (
            f" The search left out {listing([*map(quote, doubted)], MOST_NAMED)}, which the model seems not to use and "
            "which its errors follow, as they would anything recorded after the outcome."
        )
        advice = "Pass what is known before the label as --context, to have it judged, and the rest as --drop."
        return Result(verdict + sample.note(split), advice, values=values, outcome="unclear")
    return Result(verdict + sample.note(split), values=values, outcome="passed")


def flags(study: Study, section: Section) -> list[Flag]:
    """The first of the listed slices that each row is in."""
    if not (listed := [told.name for told in section.values.get("slices", ())]):
        return [Flag("slice")]
    names, sample = _searched_columns(study), study.sample
    found = find_slices(study, names, difficulty_of(study, study.search_split))
    by_name = {_name(study, names, each): each.candidate for each in found}
    codes = {name: np.full(split.rows, MISSING) for name, split in study.run.splits.items() if name != "train"}
    for code, name in enumerate(listed):
        columns = {condition.column: names[condition.column] for condition in by_name[name].conditions}
        for split, own in codes.items():
            if all(column in sample.splits[split].columns for column in columns.values()):
                bins = {at: sample.bins[each].codes(sample.whole_column(split, each)) for at, each in columns.items()}
                own[by_name[name].holds(bins) & (own == MISSING)] = code
    return [Flag("slice", codes, listed)]


def _searched_columns(study: Study) -> list[str]:
    sample, outcomes = study.sample, unused_outcomes(study)
    names = column_roles(study).fair(sample.shared(sample.features + sample.breakdowns, study.search_split))
    return [name for name in names if name not in outcomes]


def _name(study: Study, names: list[str], found: Found) -> str:
    columns = [(names[condition.column], condition) for condition in found.candidate.conditions]
    return " and ".join(_clause(name, study.sample.bins[name], condition) for name, condition in columns)


def _describe(study: Study, names: list[str], found: Found, difficulty: Difficulty) -> Slice:
    scored, members, conditions = difficulty.scored, found.members, found.candidate.conditions
    inside = scored.take(members)
    columns = [names[condition.column] for condition in conditions]
    told = SliceValues(
        _name(study, names, found),
        list(dict.fromkeys(columns)),
        len(inside),
        float(inside.weight @ difficulty.loss[members]) / float(scored.weight @ difficulty.loss),
        study.fair.name,
        study.fair.estimate(inside),
        study.fair.estimate(scored.take(~members)),
    )
    return Slice(told, members, inside.mean(difficulty.loss[members]), inside.mean(difficulty.expected_loss[members]))


def _clause(column: str, bins: Bins, condition: Condition) -> str:
    low, high = condition.low, condition.high
    if low == ABSENT:
        return f"{quote(column)} is missing"
    if bins.edges is None:
        return f"{quote(column)} is {quote(bins.name(low))}"
    last = min(high, len(bins.edges))
    if bins.names and low == last:
        return f"{quote(column)} is {bins.name(low)}"
    if low and high < min(OTHER - 1, len(bins.edges)):
        return f"{quote(column)} is from {bins.name(low)}"
    if low:
        return f"{quote(column)} ≥ {bins.edge(low - 1)}"
    return f"{quote(column)} < {bins.edge(high)}" if high < len(bins.edges) else f"{quote(column)} is present"


def _scores_worse(study: Study, weak: Slice) -> bool:
    """A slice whose scores are shifted makes many errors, and can still rank its own rows well."""
    own, rest = weak.told.slice.value, weak.told.rest.value
    return own is not None and rest is not None and study.fair.sign * (rest - own) > VISIBLE_GAP * abs(rest)


def _contrast(study: Study, weak: Slice) -> str:
    told, metric = weak.told, study.fair
    if _scores_worse(study, weak):
        contrast = f"{metric.label} is {', against '.join(alike(told.slice, told.rest))} elsewhere"
    elif study.task.has_classes:
        contrast = (
            f"{percent(weak.loss)} of predictions are wrong, where its confidence implies {percent(weak.expected)}"
        )
    else:
        contrast = f"RMSE is {number(math.sqrt(weak.loss))}, where {number(math.sqrt(weak.expected))} is usual"
    rows = plural(told.rows, "row")
    if study.sample.is_partial(study.search_split):
        rows = f"{told.rows:,} of {len(weak.members):,} sampled rows"
    return f"Where {told.name} ({rows}, {percent(told.share_of_errors)} of the error), {contrast}."


def _blocks(study: Study, slices: list[Slice]) -> list[Block]:
    counted = study.task.has_classes
    chart = BarChart(
        "The model errs more here than its own confidence implies" if counted else "Errors are larger here",
        "Error rate" if counted else "RMSE",
        [
            Bar(weak.told.name, loss if counted else math.sqrt(loss), series=side)
            for weak in slices
            for side, loss in (("actual", weak.loss), ("expected", weak.expected))
        ],
        percent=counted,
    )
    return [chart, _table(study, slices)]


def _table(study: Study, slices: list[Slice]) -> Table:
    """In the metric where that shows every slice to be weak, and otherwise in the errors that it was found by."""
    figures: list[tuple[Cell, Cell]]
    if all(_scores_worse(study, weak) for weak in slices):
        titles = capital(study.fair.label), "Elsewhere"
        figures = [(weak.told.slice, weak.told.rest) for weak in slices]
    elif study.task.has_classes:
        titles, figures = ("Wrong", "Expected"), [(Share(weak.loss), Share(weak.expected)) for weak in slices]
    else:
        titles, figures = ("RMSE", "Expected"), [(math.sqrt(weak.loss), math.sqrt(weak.expected)) for weak in slices]
    return Table(
        f"Weak slices on {split_name(study.search_split)}",
        ["Slice", "Rows", "Share of the error", *titles],
        [
            [weak.told.name, weak.told.rows, Share(weak.told.share_of_errors), *own]
            for weak, own in zip(slices, figures, strict=True)
        ],
    )


def _finding(study: Study, slices: list[Slice], rivalry: Rivalry | None) -> Finding:
    top, causes = slices[0], ["target-leak", "reversed-scores", "permuted-classes", "prediction-mismatch"]
    blame = blame_of(study, rivalry, top.members) if rivalry else None
    if blame and blame.fault != "data" and blame.is_poor_elsewhere:
        causes += ["underfit", "overfit"]
    is_context = all(column in study.sample.breakdowns for column in top.told.columns)
    if is_context:
        causes += ["weak-slice", "confounder"]
    said, advice = "", INSPECT
    if blame and blame.fault == "model":
        said = f" The challenger has {whole_percent(blame.removes)} less error there, so the model is at fault."
        advice = f"Switch to {blame.challenger}, or give the model features or terms of its own for that slice."
    elif blame and blame.fault == "data":
        said = " The challenger does no better there, which points at the data."
    return Finding(
        "weak-slice",
        "warning",
        _contrast(study, top) + said,
        advice,
        list(dict.fromkeys(column for weak in slices for column in weak.told.columns)),
        replace(top.told, fault=blame.fault if blame else None),
        explained_by=causes,
    )


ANALYZER = Analyzer(
    "slices",
    "Weak slices",
    "Rows near the decision boundary are hard for any model, so a slice counts only where errors exceed what the "
    "model's own confidence implies, by more than a search through this many slices finds by luck.",
    analyze,
    raises=["weak-slice"],
    needs=[needs.one_answer, needs.predictions],
    reads_findings=True,
    flags=flags,
)
