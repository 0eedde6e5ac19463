"""The tables and charts of a search."""

from __future__ import annotations

from typing import Literal

import numpy as np

from reportgen.analyzers.training.search_trials import Trials, setting_text
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Rule, Series, Table, XYChart
from reportgen.tasks import label_of
from reportgen.wording import capital, listing, number, quote, short_name

LEADERS = 10
PARAMETER_CHARTS = 3
POINTS = 300
LEVELS = 15
TABLED_PARAMETERS = 20  # those that matter most
TABLED_METRICS = 20


def leaders(trials: Trials) -> list[Block]:
    search, objective = trials.search, trials.objective
    varied = [name for name, parameter in trials.all_parameters.items() if len(parameter.levels) > 1]
    shown_names = _tabled(trials, varied)
    figures = {
        capital(trials.name): objective.scores,
        "Standard error": objective.errors,
        "On training folds": objective.train_scores,
    }
    shown = {title: values for title, values in figures.items() if values is not None}
    close = trials.close if trials.close is not None and len(trials.close) > 1 else None
    rows: list[list[Cell]] = [
        [
            str(search.trials[row]),
            *(_precise(values[row]) for values in shown.values()),
            *(setting_text(search.parameters[name][row]) for name in shown_names),
        ]
        for row in (trials.finalists if close is None else close)[:LEADERS]
    ]
    title = "The best trials" if close is None else "Trials within one standard error of the best"
    note = f"The best {LEADERS} of {len(close):,}." if close is not None and len(close) > LEADERS else ""
    note = f"{note} {_left_out(varied)}".strip()
    return [Table(title, ["Trial", *shown, *map(short_name, shown_names)], rows, note), *_other_winners(trials)]


def _tabled(trials: Trials, names: list[str]) -> list[str]:
    """In their own order."""
    by_effect = sorted(names, key=lambda name: -trials.effects[name].share if name in trials.effects else 0)
    kept = set(by_effect[:TABLED_PARAMETERS])
    return [name for name in names if name in kept]


def _left_out(names: list[str]) -> str:
    return f"{TABLED_PARAMETERS} of {len(names):,} parameters are shown." if len(names) > TABLED_PARAMETERS else ""


def _precise(score: float) -> str:
    """Leading trials often differ only in the fourth digit."""
    return f"{score:.4g}" if abs(score) < 1000 else number(score)


def _other_winners(trials: Trials) -> list[Block]:
    rows: list[list[Cell]] = []
    for objective in trials.search.objectives[:TABLED_METRICS]:
        if objective.higher_is_better is not None and not np.isnan(objective.scores).all():
            own = Trials(trials.search, objective)
            scores = _precise(objective.scores[trials.best]), _precise(own.top_score)
            rows.append([capital(label_of(objective.name)), *scores, str(trials.search.trials[own.top])])
    columns = ["Metric", "The chosen trial", "The best on this metric", "Its trial"]
    return [Table("What each metric would choose", columns, rows)] if len(rows) > 1 else []


def landscape(trials: Trials) -> list[Block]:
    """Which parameters matter, and the score against those that matter most."""
    blocks: list[Block] = []
    if trials.effects:
        named = listing([*map(quote, trials.influential)], 3)
        title = f"The score depends most on {named}" if named else "No parameter clearly moves the score"
        bars = [Bar(short_name(name), effect.share) for name, effect in trials.effects.items()]
        blocks.append(BarChart(title, "Share of the differences between trials", bars[:LEVELS], percent=True))
    names = list(trials.effects or trials.parameters)
    blocks += [_against(trials, name) for name in names[:PARAMETER_CHARTS]]
    if rest := names[PARAMETER_CHARTS:]:
        rows = [[short_name(name), *row] for name in _tabled(trials, rest) for row in _by_value(trials, name)]
        columns = ["Parameter", "Value", "Trials", f"Median {trials.name}", "Lowest", "Highest"]
        blocks.append(Table("The score against the other parameters", columns, rows, _left_out(rest), folded=True))
    return blocks


def _groups(trials: Trials, name: str) -> list[tuple[str, np.ndarray]]:
    """The scores at each value of a parameter, or in each quarter of a continuous one."""
    parameter, scores = trials.parameters[name], trials.objective.scores[trials.compared]
    numeric = len(parameter.tried) if parameter.is_continuous else 0
    spans = [(part[0], part[-1]) for part in np.array_split(np.arange(numeric), 4) if numeric]
    spans += [(code, code) for code in range(numeric, len(parameter.levels))]
    return [
        (
            " to ".join(setting_text(parameter.levels[code]) for code in dict.fromkeys(span)),
            scores[(parameter.codes >= span[0]) & (parameter.codes <= span[1])],
        )
        for span in spans
    ]


def _by_value(trials: Trials, name: str) -> list[list[Cell]]:
    return [
        [label, len(scores), *map(_precise, np.quantile(scores, [0.5, 0, 1]))]
        for label, scores in _groups(trials, name)[:LEVELS]
    ]


def _against(trials: Trials, name: str) -> Block:
    parameter, scores = trials.parameters[name], trials.objective.scores[trials.compared]
    directed = trials.objective.higher_is_better is not None
    title = f"{capital(trials.name)} against {quote(name)}"
    if directed:
        leader = setting_text(parameter.levels[parameter.codes[np.argmax(trials.gains)]])
        which = "trial" if trials.search.rounds is None else "of the first round"
        title = f"The {'best' if trials.best == trials.top else 'top'} {which} has {short_name(name)} = {leader}"
    if np.isnan(parameter.numbers).any() or len(parameter.tried) < 3:
        groups = sorted(_groups(trials, name), key=lambda group: -(trials.sign * group[1]).max())[:LEVELS]
        bars = [Bar(label, *np.quantile(group, [0.5, 0, 1]).tolist()) for label, group in groups]
        return BarChart(title, f"{capital(trials.name)}: median and range of the trials", bars, "dots")
    # Evenly through the ranking, so that the extremes stay.
    shown = np.argsort(scores, kind="stable")[_evenly(len(scores))]
    series = [Series("trials", parameter.numbers[shown].tolist(), scores[shown].tolist(), "points")]
    if directed and not parameter.is_continuous and len(scores) > len(parameter.tried):
        tops = [trials.sign * float(trials.gains[parameter.numbers == value].max()) for value in parameter.tried]
        series.append(Series("best at each value", parameter.tried.tolist(), tops))
    rules = []
    if directed and trials.top_error and trials.search.rounds is None:
        rules.append(Rule("y", trials.top_score - trials.sign * trials.top_error, "one standard error from the best"))
    scale: Literal["log", "linear"] = "log" if parameter.is_logarithmic else "linear"
    return XYChart(title, short_name(name), capital(trials.name), series, rules, x_scale=scale)


def progress(trials: Trials) -> list[Block]:
    if not trials.search.in_order or trials.search.rounds is not None or len(trials.compared) < 5:
        return []
    order = np.argsort(trials.search.trials[trials.compared], kind="stable")
    numbers = trials.search.trials[trials.compared][order]
    so_far = trials.sign * np.maximum.accumulate(trials.gains[order])
    shown = _evenly(len(order))
    title = f"The best score came at trial {trials.search.trials[trials.top]:,}; the last was trial {numbers[-1]:,}"
    return [
        XYChart(
            title,
            "Trial",
            f"Best {trials.name} so far",
            [Series("best so far", numbers[shown].tolist(), so_far[shown].tolist())],
        )
    ]


def _evenly(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, POINTS)).round().astype(int)
