"""Builds a report for weak and good models of one set of tables, and scores its plan on the test split."""

from __future__ import annotations

import argparse
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import reportgen
from benchmarks.real.advised_runs import MODELS, Advised, advised_runs
from benchmarks.real.following import gain_on_test
from benchmarks.real.models import METRICS
from benchmarks.real.sets import SETS
from reportgen.outputs.json import render

MUCH_ROOM, NO_ROOM = 0.2, 0.05  # shares of the error that a reference removes
NEW_MODEL = ("stronger-model", "scale-features")


@dataclass(frozen=True)
class Followed:
    action: str
    promised: float
    on_test: float


@dataclass(frozen=True)
class Outcome:
    run: Advised
    is_warned: bool  # of overfitting or underfitting
    top: Followed | None  # the first step with a figure
    new_model: Followed | None

    @property
    def is_near(self) -> bool:
        step = self.new_model
        return step is not None and step.on_test / 2 <= step.promised <= 2 * step.on_test


def outcome_of(run: Advised, folder: Path) -> Outcome:
    frames = {split: pd.read_parquet(folder / run.name / f"{split}.parquet") for split in ("train", "val", "test")}
    # The report never sees the split that judges it.
    report = reportgen.build({"train": frames["train"], "val": frames["val"]}, task=run.task, metric=METRICS[run.task])
    if report.crashed:
        raise RuntimeError(f"{run.name}: {report.crashed[0].id}: {report.crashed[0].reason}")
    steps = [step for step in json.loads(render(report))["plan"] if step["gain"]]
    new_model = next((step for step in steps if step["action"] in NEW_MODEL), None)
    followed = {
        step["action"]: Followed(step["action"], step["gain"]["value"], gain_on_test(step, frames, run.model, run.task))
        for step in steps
        if step is steps[0] or step is new_model
    }
    is_warned = any(finding.severity != "note" for finding in report.sections["fit"].findings)
    return Outcome(run, is_warned, next(iter(followed.values()), None), new_model and followed[new_model["action"]])


def _line(outcome: Outcome) -> str:
    run = outcome.run
    steps = dict.fromkeys(filter(None, [outcome.top, outcome.new_model]))
    said = "; ".join(f"{step.action} {step.promised:.3g}, test {step.on_test:.3g}" for step in steps)
    room = f"{run.removed:4.0%} (at least {run.removed_at_least:4.0%}, best {run.most_removed:4.0%})"
    return f"{run.name:<34} {room} {'warned' if outcome.is_warned else '':<6} {said}".rstrip()


def _share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.0%})" if flags else "-"


def summary(outcomes: Sequence[Outcome]) -> str:
    weak = [each for each in outcomes if each.run.removed >= MUCH_ROOM and each.run.removed_at_least > 0]
    good = [each for each in outcomes if each.run.most_removed < NO_ROOM]
    tops = [each.top for each in outcomes if each.top]
    lines = {
        "A fifth to remove: warned, and given a gain within a factor of two": [
            each.is_warned and each.is_near for each in weak
        ],
        "  warned": [each.is_warned for each in weak],
        "  given a new model": [each.new_model is not None for each in weak],
        "  given a gain within a factor of two": [each.is_near for each in weak],
        "Under 5% to remove: sold a new model": [each.new_model is not None for each in good],
        "The top step improves the test score": [top.on_test > 0 for top in tops],
    }
    for action in sorted({top.action for top in tops}):
        lines[f"  {action}"] = [top.on_test > 0 for top in tops if top.action == action]
    return "\n".join(f"{name}: {_share(flags)}" for name, flags in lines.items())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real.advice", description=__doc__)
    parser.add_argument("cache", type=Path, help="the folder that keeps the generated runs")
    parser.add_argument("--set", choices=SETS, default="tuning", help="tune on no results but the tuning set's")
    parser.add_argument("--tables", nargs="+", help="only these tables")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS, help="only these models")
    parser.add_argument("--verbose", action="store_true", help="print a line for each run")
    options = parser.parse_args()
    folder, outcomes = options.cache / "advice" / options.set, []
    tables = [table for table in SETS[options.set] if not options.tables or table.name in options.tables]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for run in (run for table in tables for run in advised_runs(table, folder) if run.model in options.models):
            outcomes.append(outcome_of(run, folder))
            if options.verbose:
                print(_line(outcomes[-1]), flush=True)
    print(summary(outcomes))


if __name__ == "__main__":
    main()
