"""A forecast over time: its scale-free scores, its bias, and the periods and series where it misses most."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from reportgen.analyzers import needs
from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.analyzers.quality.forecast_periods import course_chart, period_table, worst_periods
from reportgen.analyzers.quality.forecast_series import series_scores, series_table
from reportgen.core.blocks import Block, Cell, Estimate, Figures, Share
from reportgen.core.record import Record
from reportgen.stats.intervals import symmetric_interval
from reportgen.study import Study
from reportgen.study.naive import NaiveRule, best_naive
from reportgen.tasks.regression import MAE, MASE, WAPE
from reportgen.tasks.scored import Scored
from reportgen.wording import number, percent, plural, quote, split_name, whole_percent

MOST_LISTED = 5


@dataclass(frozen=True)
class Values(Record):
    split: str
    period: str
    horizon: int
    series: int
    bias: Estimate  # forecast minus actual
    naive: str | None
    relative_mae: float | None  # the model's over the naive rule's


def analyze(study: Study) -> Result:
    line, split = study.timeline, study.final_split
    if not line or not line.calendar or not {split, study.search_split} <= set(line.places) or not study.held_out:
        raise NotApplicable("It needs held-out rows that come one to a period.")
    rows, rule = study.scored[split], best_naive(study, split)
    bias = symmetric_interval(*rows.clusters.spread_of_mean(rows.prediction - rows.label))
    series, periods = series_scores(study, line), worst_periods(study, line, MOST_LISTED)
    values = Values(
        split,
        line.calendar.unit,
        line.horizon,
        len(series),
        bias,
        rule.name if rule else None,
        _relative_mae(rows, rule),
    )

    sentences = [_against_naive(values), _lean(rows, bias)]
    behind = sum(each.relative_mae is not None and each.relative_mae > 1 for each in series.values())
    if len(series) > 1 and behind:
        where = split_name(study.search_split)
        sentences.append(f"On {where}, the naive rule is closer for {behind:,} of {len(series):,} series.")
    blocks: list[Block] = [_figures(study, bias), *course_chart(study, line, "Actual against forecast")]
    worst = list(series.values())[:MOST_LISTED] if len(series) > 1 else []
    if worst and not study.settings.redact:
        blocks += course_chart(study, line, f"The worst series, {quote(worst[0].series)}", next(iter(series)))
    blocks += period_table(study, periods)
    blocks += [series_table(study, worst)] if worst else []
    listed = {"worst_periods": list[object](periods), "worst_series": list[object](worst)}
    step = "" if rule else "Supply more rows, with the training rows and their times."
    outcome: Literal["informs", "unclear"] = "informs" if rule else "unclear"
    return Result(" ".join(sentences), step, blocks, values=values, private_values=listed, outcome=outcome)


def _relative_mae(rows: Scored, rule: NaiveRule | None) -> float | None:
    if rule is None or not (naive := MAE.point(rule.rows)):
        return None
    return MAE.point(rows.take(rule.answered)) / naive


def _against_naive(values: Values) -> str:
    if values.naive is None:
        return f"Too few rows have a label from {plural(values.horizon, values.period)} before to score a naive rule."
    if values.relative_mae is None:
        return f"The naive rule, {values.naive}, makes no error."
    ratio = values.relative_mae
    change = f"{whole_percent(abs(ratio - 1))} {'smaller' if ratio < 1 else 'larger'} than"
    change = "as large as" if round(ratio, 2) == 1 else f"{number(ratio)} times" if ratio >= 2 else change
    return (
        f"Taken as forecasts {plural(values.horizon, values.period)} ahead, the {split_name(values.split)} errors are "
        f"on average {change} those of {values.naive}."
    )


def _lean(rows: Scored, bias: Estimate) -> str:
    assert bias.value is not None and bias.low is not None and bias.high is not None
    if bias.low <= 0 <= bias.high or len(rows) < 2:
        return "The forecasts show no clear bias."
    level = rows.mean(rows.label)
    share = f" ({percent(abs(bias.value) / level)})" if level > 0 and rows.label.min() >= 0 else ""
    return f"The forecasts run {number(abs(bias.value))}{share} too {'high' if bias.value > 0 else 'low'}."


def _figures(study: Study, bias: Estimate) -> Figures:
    split = study.final_split
    figures: list[tuple[str, Cell]] = [("WAPE", Share(study.estimate(split, WAPE).value))]
    if MASE.needs(study.scored[split]):
        figures.append(("MASE", study.estimate(split, MASE)))
    return Figures([*figures, ("Bias", bias)])


ANALYZER = Analyzer(
    "forecast",
    "Forecast",
    "WAPE is the total error as a share of the total actual. MASE divides each error by its series' usual change in "
    "training, so series of any size count alike; under 1 is less than that change. Bias is forecast minus actual.",
    analyze,
    needs=[needs.quantity, needs.predictions],
)
