"""Subgroups, found by search, where the model is worse than its own confidence implies."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.core.blocks import Bar, BarChart, Estimate, Share, Table
from reportgen.core.report import Finding
from reportgen.stats.association import association
from reportgen.stats.binning import ABSENT, OTHER, Bins, plain
from reportgen.stats.intervals import ALPHA
from reportgen.stats.shares import effective_rows
from reportgen.stats.slicing import Candidate, Condition, search_slices
from reportgen.study import Study
from reportgen.study.difficulty import Difficulty, difficulty_of
from reportgen.study.probing import run_probe
from reportgen.tasks import metrics
from reportgen.tasks.scored import Scored
from reportgen.wording import alike, capital, metric_name, number, percent, plural, quote, split_name

FEWEST_ROWS, FEWEST_SEARCHED, MOST_SLICES = 15, 60, 4
# How many times the expected loss a slice must have, and what share of all the loss its excess must be.
LARGE_RATIO = {"classes": 1.4, "regression": 1.8}
LARGE_EXCESS = 0.04
# Markov's bound is loose by about this factor for sums of many rows, and overlapping slices repeat each other.
SLACK = 10
# For hard labels, which give no confidence: an association with the predictions, an error rate, and the share of its
# skill elsewhere that a model keeps on rows that are only somewhat harder.
STEERS, WORSE_THAN_A_CLOSE_CALL, KEPT_SKILL = 0.15, 0.65, 0.6


@dataclass(frozen=True, eq=False)
class Slice:
    name: str
    columns: list[str]
    members: np.ndarray
    loss: float
    expected: float
    share_of_loss: float
    score: Estimate
    rest: Estimate

    @property
    def rows(self) -> int:
        return int(np.count_nonzero(self.members))


def analyze(study: Study) -> Result:
    scored, split, sample = study.searched(), study.search_split, study.sample
    names = sample.shared(sample.features + sample.context, split)
    if not names or len(study.sampled(split)[0]) < FEWEST_SEARCHED:
        raise Skipped(f"Supply the features or context columns of at least {FEWEST_SEARCHED} held-out rows.")
    found = _search(study, names)
    values = {"split": split, "slices": [_values(study, weak) for weak in found]}
    if not found:
        verdict = f"No slice by one or two of {plural(len(names), 'column')} is clearly worse than the model expects."
        return Result(verdict + sample.note(split), "Look at the worst errors one by one instead.", values=values)
    finding = _finding(study, found)
    table = Table(
        f"Weak slices on {split_name(split)}",
        ["Slice", "Rows", "Share of the error", capital(metric_name(study.fair_metric)), "Elsewhere"],
        [[weak.name, weak.rows, Share(weak.share_of_loss), weak.score, weak.rest] for weak in found],
    )
    chart = BarChart(
        "The model errs more here than its own confidence implies" if scored.classes else "Errors are larger here",
        "Error rate" if scored.classes else "RMSE",
        [
            Bar(weak.name, loss if scored.classes else math.sqrt(loss), series=side)
            for weak in found
            for side, loss in (("actual", weak.loss), ("expected", weak.expected))
        ],
        percent=bool(scored.classes),
    )
    return Result(finding.title + sample.note(split), finding.advice, [chart, table], [finding], values)


def _search(study: Study, names: list[str]) -> list[Slice]:
    split = study.search_split
    difficulty = difficulty_of(study, split)
    codes = study.sample.codes(split, names)[:, difficulty.positions]
    ordered = np.array([study.sample.bins[name].ordered for name in names])
    found: list[Slice] = []
    covered = np.zeros(codes.shape[1], bool)
    for candidate in search_slices(codes, ordered, difficulty.ratios, FEWEST_ROWS):
        members = candidate.holds(codes)
        if difficulty.guessed and _could_be_merely_hard(difficulty, candidate, codes, members):
            continue
        # A slice must stand without the rows that a stronger one already explains.
        own = members & ~covered
        if (
            len(found) < MOST_SLICES
            and _is_large(difficulty, own)
            and _is_proven(study, names, candidate, difficulty, own)
        ):
            found.append(_describe(study, names, candidate, difficulty, members))
            covered |= members
    return found


def _is_large(difficulty: Difficulty, members: np.ndarray) -> bool:
    """Against the rest, since the expectation is an average that the slice itself has pulled up."""
    weight = difficulty.scored.weight
    loss, expected = (float(weight[members] @ v[members]) for v in (difficulty.loss, difficulty.expected_loss))
    rest, rest_expected = (float(weight[~members] @ v[~members]) for v in (difficulty.loss, difficulty.expected_loss))
    expected *= max(rest / (rest_expected or 1.0), 0.75)
    times = LARGE_RATIO["classes" if difficulty.scored.classes else "regression"]
    return loss > times * expected and loss - expected >= LARGE_EXCESS * float(weight @ difficulty.loss)


def _could_be_merely_hard(difficulty: Difficulty, candidate: Candidate, codes: np.ndarray, members: np.ndarray) -> bool:
    """For hard labels: the model keeps most of its skill there, or the slice may be the decision boundary."""
    scored = difficulty.scored
    if _skill(scored.take(members)) > KEPT_SKILL * _skill(scored.take(~members)) > 0:
        return True
    # Columns that steer the predictions can fence off the boundary, where half of them are rightly wrong.
    steering = association(codes[[c.column for c in candidate.conditions]], scored.prediction, scored.classes)
    return bool(steering.max() > STEERS and difficulty.loss[members].mean() < WORSE_THAN_A_CLOSE_CALL)


def _skill(rows: Scored) -> float:
    """Balanced accuracy on a scale from guessing to flawless; NaN for one class."""
    chance = 1 / max(int(np.count_nonzero(rows.prevalence)), 2)
    return (metrics.point("balanced_accuracy", rows) - chance) / (1 - chance)


def _evidence(difficulty: Difficulty, members: np.ndarray) -> np.ndarray:
    """Per alternative, discounted where the slice's rows come in groups that go wrong together."""
    if np.count_nonzero(members) < 2:
        return np.zeros(len(difficulty.ratios))
    rows = difficulty.scored.take(members)
    ratios = difficulty.ratios[:, members]
    # The slice's own errors raised what is expected of every row, which hid this much of its evidence.
    unmasked = 1 / (1 - min(members.mean(), 1 / 3))
    return unmasked * ratios.sum(axis=1) * effective_rows(rows.clusters, ratios[-1]) / len(rows)


def _is_proven(study: Study, names: list[str], candidate: Candidate, difficulty: Difficulty, own: np.ndarray) -> bool:
    evidence, needed = _evidence(difficulty, own), math.log(candidate.searched / ALPHA / SLACK)
    if evidence.max() >= needed:
        return True
    # The test split is never searched, but it may confirm a slice that validation half proves.
    used = [names[condition.column] for condition in candidate.conditions]
    confirms = study.search_split == "val" and "test" in study.scored and study.sample.shared(used, "test") == used
    if evidence.max() < needed / 4 or not confirms or len(study.sampled("test")[0]) < FEWEST_SEARCHED:
        return False
    test = difficulty_of(study, "test")
    codes = {
        c.column: study.sample.codes("test", [name])[0, test.positions]
        for c, name in zip(candidate.conditions, used, strict=True)
    }
    return bool((evidence + _evidence(test, candidate.holds(codes))).max() >= needed)


def _describe(
    study: Study, names: list[str], candidate: Candidate, difficulty: Difficulty, members: np.ndarray
) -> Slice:
    scored = difficulty.scored
    inside = scored.take(members)
    columns = [names[condition.column] for condition in candidate.conditions]
    clauses = [_clause(name, study.sample.bins[name], c) for name, c in zip(columns, candidate.conditions, strict=True)]
    return Slice(
        " and ".join(clauses),
        list(dict.fromkeys(columns)),
        members,
        inside.mean(difficulty.loss[members]),
        inside.mean(difficulty.expected_loss[members]),
        float(inside.weight @ difficulty.loss[members]) / float(scored.weight @ difficulty.loss),
        metrics.estimate(study.fair_metric, inside),
        metrics.estimate(study.fair_metric, scored.take(~members)),
    )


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
        return f"{quote(column)} ≥ {plain(bins.edges[low - 1])}"
    return f"{quote(column)} < {plain(bins.edges[high])}" if high < len(bins.edges) else f"{quote(column)} is present"


def _values(study: Study, weak: Slice) -> dict[str, object]:
    return {
        "name": weak.name,
        "columns": weak.columns,
        "rows": weak.rows,
        "share_of_errors": weak.share_of_loss,
        "metric": study.fair_metric,
        "slice": weak.score,
        "rest": weak.rest,
    }


def _finding(study: Study, found: list[Slice]) -> Finding:
    top = found[0]
    if top.score.value is not None and top.rest.value is not None and _score_shows_it(study, top):
        contrast = f"{metric_name(study.fair_metric)} is {', against '.join(alike(top.score, top.rest))} elsewhere"
    elif study.run.classes:
        contrast = f"{percent(top.loss)} of predictions are wrong, where its confidence implies {percent(top.expected)}"
    else:
        contrast = f"RMSE is {number(math.sqrt(top.loss))}, where {number(math.sqrt(top.expected))} is usual"
    of_context = all(column in study.sample.context for column in top.columns)
    return Finding(
        "weak-slice",
        "warning",
        f"Where {top.name} ({plural(top.rows, 'row')}, {percent(top.share_of_loss)} of the error), {contrast}.",
        "Check those rows' labels and inputs; then add training rows or features for them, or handle them apart.",
        list(dict.fromkeys(column for weak in found for column in weak.columns)),
        _values(study, top),
        explained_by=["target-leak"]
        + ["underfit", "overfit"] * _is_poor_elsewhere_too(study, top)
        + ["weak-slice", "confounder"] * of_context,
    )


def _is_poor_elsewhere_too(study: Study, weak: Slice) -> bool:
    """Whether the probe's lead over the model survives without the slice, which makes the slice a symptom."""
    metric = study.fair_metric
    if (probe := run_probe(study, metric)) is None:
        return False
    leads = [
        metrics.point(metric, probe.probe.take(rows)) - metrics.point(metric, probe.model.take(rows))
        for rows in (np.arange(len(weak.members)), ~weak.members)
    ]
    lead, lead_elsewhere = metrics.better_sign(metric) * np.array(leads)
    return bool(lead_elsewhere > lead / 3 > 0)


def _score_shows_it(study: Study, weak: Slice) -> bool:
    gap = (weak.rest.value or 0) - (weak.score.value or 0)
    return metrics.better_sign(study.fair_metric) * gap > 0.05 * abs(weak.rest.value or 0)


ANALYZER = Analyzer(
    "slices",
    "Weak slices",
    "Rows near the decision boundary are hard for any model, so a slice counts only where errors exceed what the "
    "model's own confidence implies, by more than a search through this many slices finds by luck.",
    analyze,
    raises=["weak-slice"],
)
