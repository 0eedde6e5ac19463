"""Whether this model is better or worse than the baseline, and where."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result, Skipped
from reportgen.assembly.sections import analyze
from reportgen.comparing import curves
from reportgen.comparing.baseline import Baseline, EarlierRun, checks_of, only_in
from reportgen.comparing.changes import Match, deciding_metric, matches, measure_changes
from reportgen.comparing.pairing import Pair
from reportgen.comparing.slices import WorseSlice, worse_slices
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Estimate, Figures, Share, Table, Text
from reportgen.core.report import Change, Comparison, Finding, Section
from reportgen.outputs.written import written
from reportgen.stats.intervals import ALPHA
from reportgen.study import Study
from reportgen.tasks.metrics import better_sign
from reportgen.wording import capital, metric_name, p_value, quote, show, split_name

FINDING = "worse-than-baseline"
LISTED_ROWS = 10
LEAST_DROP, LEAST_DROP_NEAR_AN_END, LEAST_RELATIVE_RISE = 0.01, 0.002, 0.02


def with_baseline(
    study: Study, baseline: Baseline | None, sections: Sequence[Section], on_section: Callable[[Section], None]
) -> tuple[list[Section], Comparison | None]:
    """The sections with the comparison among them, after the metrics."""
    (compared,) = analyze(study, [analyzer(baseline, sections)], on_section)
    return [sections[0], compared, *sections[1:]], comparison_of(compared)


def analyzer(baseline: Baseline | None, others: Sequence[Section]) -> Analyzer:
    """It runs after the other analyzers, whose findings it compares."""
    return Analyzer(
        "comparison",
        "Against the baseline",
        "Each difference is this run minus the baseline, with its 95% interval. Where the interval includes zero, "
        "the difference could be chance. Runs on the same rows are compared in pairs, which shows smaller changes.",
        partial(_analyze, baseline=baseline, others=others),
        raises=[FINDING],
    )


def comparison_of(section: Section) -> Comparison | None:
    if section.status != "ran":
        return None
    values = section.values
    changes = {
        name: Change(
            **{key: figures[key] for key in ("value", "baseline", "p_value", "method", "outcome")},
            difference=Estimate(figures["difference"], figures["low"], figures["high"]),
        )
        for name, figures in values["metrics"].items()
    }
    return Comparison(
        values["split"], values["paired"], section.verdict, changes, values["new_findings"], values["gone_findings"]
    )


def _analyze(study: Study, baseline: Baseline | None, others: Sequence[Section]) -> Result:
    if baseline is None:
        raise Skipped("Pass --baseline with an earlier run, or its JSON report, to see what changed.")
    comparable = matches(study, baseline)
    if not comparable or not (changes := measure_changes(study, baseline, comparable[0])):
        raise Skipped("Both runs need a validation split, or an unsealed test split, with labels and predictions.")
    match, checks = comparable[0], checks_of(study, others)
    metric = deciding_metric(study, baseline, match, changes)
    searched = next((each.pair for each in comparable if each.split == study.search_split), None)
    slices = worse_slices(study.sample, study.search_split, searched) if searched else []
    moved = _moved_counts(match.pair) if match.pair else {}
    listed = _moved_rows(searched) if searched else {}
    new, gone = only_in(checks, baseline.checks), only_in(baseline.checks, checks)
    findings = [_finding(study, match, metric, changes[metric], slices)] if _is_worse(metric, changes[metric]) else []
    return Result(
        verdict=_verdict(match, metric, changes[metric]),
        next_step=findings[0].advice if findings else _next_step(match, slices),
        blocks=[
            _changes_table(match, {metric: changes[metric]} | changes),
            *_charts(study, baseline, match, metric, changes[metric]),
            *([Figures([(f"Rows {kind}", count) for kind, count in moved.items()])] if moved else []),
            *([_slices_table(study, slices)] if slices else []),
            *(_rows_table(study, searched, kind, rows) for kind, rows in listed.items() if searched and len(rows)),
            *_findings_text(new, gone),
        ],
        findings=findings,
        values={
            "split": match.split,
            "paired": match.pair is not None,
            "metric": metric,
            "metrics": {name: _figures(change) for name, change in changes.items()},
            **moved,
            "worse_slices": slices,
            "new_findings": new,
            "gone_findings": gone,
        },
        private_values={f"{kind}_rows": searched.current.rows[at].tolist() for kind, at in listed.items() if searched},
    )


def _figures(change: Change) -> dict[str, Any]:
    gap = change.difference
    return {**vars(change), "difference": gap.value, "low": gap.low, "high": gap.high}


def _matters(metric: str, change: Change) -> bool:
    size = abs(change.value - change.baseline)
    if better_sign(metric) < 0 and metric != "ece":
        return size >= LEAST_RELATIVE_RISE * change.baseline
    # From 0.998 to 0.994 is three times the errors, so the bar is lower near either end of the scale.
    room = min(abs(change.baseline), abs(1 - change.baseline)) if metric != "ece" else 1.0
    return size >= min(LEAST_DROP, max(LEAST_DROP_NEAR_AN_END, room / 5))


def _is_sure(change: Change) -> bool:
    """Only a drop raises an alarm, so the two-sided p-value may be twice ALPHA."""
    return change.p_value is not None and change.p_value < 2 * ALPHA


def _is_worse(metric: str, change: Change) -> bool:
    return change.outcome == "worse" and _is_sure(change) and _matters(metric, change)


def _moved(match: Match, metric: str, change: Change) -> str:
    before, now, gap, interval = written(change)
    subject = f"{split_name(match.split)} {metric_name(metric)}"
    if change.value == change.baseline:
        return f"{subject} is unchanged at {now}"
    evidence = f"; 95% interval {interval}; {p_value(change.p_value)}" if change.p_value is not None else ""
    return f"{subject} {'rose' if change.value > change.baseline else 'fell'} from {before} to {now} ({gap}{evidence})"


def _verdict(match: Match, metric: str, change: Change) -> str:
    if change.outcome == "unclear":
        judgement = "No clear change from the baseline"
    elif not _matters(metric, change):
        judgement = f"Slightly {change.outcome} than the baseline, by too little to matter"
    else:
        judgement = capital(f"{'' if _is_sure(change) else 'probably '}{change.outcome} than the baseline")
    verdict = f"{judgement}: {_moved(match, metric, change)}."
    if match.earlier_split != match.split:
        verdict += f" The baseline's figures are from its {split_name(match.earlier_split)} split."
    return verdict if match.pair else f"{verdict} The comparison is unpaired, because {match.why_unpaired}."


def _next_step(match: Match, slices: Sequence[WorseSlice]) -> str:
    if slices:
        return f"Check what changed for the rows where {_where(slices[0])}: the model got worse on them."
    return "" if match.pair else "Score both models on the same rows and pass the earlier run, to see smaller changes."


def _where(found: WorseSlice) -> str:
    return f"{quote(found.column)} {found.level}"


def _finding(study: Study, match: Match, metric: str, change: Change, slices: Sequence[WorseSlice]) -> Finding:
    advice = "Keep the baseline model until the drop is explained. "
    if slices:
        before, now = (show(_error(study, error)) for error in (slices[0].baseline_error, slices[0].error))
        advice += (
            f"Start with the {slices[0].rows:,} {split_name(study.search_split)} rows where {_where(slices[0])}: "
            f"their {_error_name(study)} went from {before} to {now}."
        )
    elif match.pair:
        advice += "Undo the changes to the data, features and settings one at a time."
    else:
        advice += "The rows may have changed as well as the model, so first score both models on the same rows."
    return Finding(
        FINDING,
        "warning",
        f"Worse than the baseline: {_moved(match, metric, change)}.",
        advice,
        columns=[found.column for found in slices],
        evidence={"metric": metric, "split": match.split, "paired": match.pair is not None, **_figures(change)},
    )


def _changes_table(match: Match, changes: dict[str, Change]) -> Table:
    rows: list[list[Cell]] = []
    for name, change in changes.items():
        before, now, *_ = written(change)
        test = change.method if change.p_value is None else f"{change.method}, {p_value(change.p_value)}"
        outcome = "no clear change" if change.outcome == "unclear" else change.outcome
        rows.append([capital(metric_name(name)), before, now, change.difference, outcome, test])
    return Table(
        f"{capital(split_name(match.split))} metrics against the baseline",
        ["Metric", "Baseline", "This run", "Difference", "Outcome", "Test"],
        rows,
        note=match.pair.how if match.pair else "Unpaired: each interval is combined from the two runs' own.",
    )


def _charts(study: Study, baseline: Baseline, match: Match, metric: str, change: Change) -> Sequence[Block]:
    if match.pair:
        return curves.overlaid(match.split, match.pair.current, match.pair.earlier, study.run.classes, baseline.classes)
    if isinstance(baseline, EarlierRun):
        rows = study.scored[match.split], baseline.scored[match.earlier_split]
        return curves.overlaid(match.split, *rows, study.run.classes, baseline.classes)
    now, before = study.estimate(match.split, metric), baseline.metrics[match.earlier_split][metric]
    name = curves.current_name(match.split)
    bars = [
        Bar(name, change.value, now.low, now.high, name),
        Bar(curves.EARLIER, change.baseline, before.low, before.high, curves.EARLIER),
    ]
    return [BarChart(capital(_moved(match, metric, change).partition(" (")[0]), metric_name(metric), bars, "dots")]


def _moves(pair: Pair) -> dict[str, np.ndarray]:
    """Per kind of change, how far each row's error moved that way."""
    rise = pair.current.loss - pair.earlier.loss
    return {"further": rise, "closer": -rise} if pair.current.task == "regression" else {"broken": rise, "fixed": -rise}


def _moved_counts(pair: Pair) -> dict[str, int]:
    return {kind: int((move > 0).sum()) for kind, move in _moves(pair).items()}


def _moved_rows(pair: Pair) -> dict[str, np.ndarray]:
    """Per kind, the places in the pair of the rows that moved most."""
    models = pair.current, pair.earlier
    has_probabilities = all(rows.scores is not None and rows.probabilities for rows in models)
    swing = np.abs(models[0].label_probability - models[1].label_probability) if has_probabilities else None
    listed = {}
    for kind, move in _moves(pair).items():
        rows = np.flatnonzero(move > 0)
        listed[kind] = rows[np.argsort(-(move if swing is None else swing)[rows], kind="stable")[:LISTED_ROWS]]
    return listed


def _rows_table(study: Study, pair: Pair, kind: str, places: np.ndarray) -> Table:
    def named(values: np.ndarray, classes: Sequence[str]) -> list[Cell]:
        return [classes[value] if classes else value for value in values[places].tolist()]

    rows, ids = pair.current.rows[places], study.run.splits[study.search_split].ids
    columns = {
        "Row": rows.tolist(),
        **({} if ids is None else {"Id": [str(id) for id in ids.iloc[rows]]}),
        "Label": named(pair.current.label, study.run.classes),
        "Baseline": named(pair.earlier.prediction, pair.earlier_classes),
        "This run": named(pair.current.prediction, study.run.classes),
    }
    title = f"{capital(split_name(study.search_split))} rows {kind}: the {len(rows)} that moved most"
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)), folded=True, private=True)


def _error_name(study: Study) -> str:
    return "mean absolute error" if study.run.task == "regression" else "error rate"


def _error(study: Study, value: float) -> Cell:
    return value if study.run.task == "regression" else Share(value)


def _slices_table(study: Study, slices: Sequence[WorseSlice]) -> Table:
    return Table(
        f"Slices whose {_error_name(study)} rose more than the rest's",
        ["Slice", "Rows", "Baseline", "This run"],
        [[_where(s), s.rows, _error(study, s.baseline_error), _error(study, s.error)] for s in slices],
        note=f"Searched on {split_name(study.search_split)} rows.{study.sample.note(study.search_split)}",
    )


def _findings_text(new: Sequence[str], gone: Sequence[str]) -> list[Text]:
    items = [*(f"New: {id}" for id in new), *(f"Gone: {id}" for id in gone)]
    return [Text("Findings that differ from the baseline's:", items)] if items else []
