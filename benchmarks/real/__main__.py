"""Runs the leak checks on each run of one set of the tables, and prints how many leaks were named."""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.real.cache import HONEST, Case, cases_of
from benchmarks.real.mistakes import LEAK_FINDINGS, MISTAKES
from benchmarks.real.models import METRICS, as_error
from benchmarks.real.sets import SETS
from reportgen.analyzers.registry import ANALYZERS
from reportgen.assembly.expected import expected_of
from reportgen.assembly.findings import rank_findings
from reportgen.assembly.sections import section_of
from reportgen.core.errors import InputError
from reportgen.core.settings import Settings
from reportgen.inputs.loading import load_run
from reportgen.study import Study

MATTERS = 0.1  # a leak counts if it hides this share of the true error


@dataclass(frozen=True)
class Outcome:
    case: Case
    leaks: dict[str, str]  # each leak finding that is a warning or critical, and which
    expected_error: float | None = None
    problem: str = ""  # a refusal or a crash

    @property
    def is_named(self) -> bool:
        return bool(MISTAKES[self.case.mistake].named_by & self.leaks.keys())

    @property
    def is_corrected(self) -> bool:
        """Whether `expected` is at most half as far from the truth as the reported score, on either side."""
        truth, inflation = self.case.true_error, self.case.true_error - self.case.reported_error
        return self.expected_error is not None and abs(truth - self.expected_error) <= inflation / 2


def outcome_of(case: Case, folder: Path) -> Outcome:
    """Only the leak checks run, which give the same findings as in a whole report."""
    try:
        study = Study(load_run(folder / case.name, Settings(task=case.task, metric=METRICS[case.task])))
    except InputError as error:
        return Outcome(case, {}, problem=str(error))
    with threadpool_limits(1):
        sections = [section_of(analyzer, study) for analyzer in ANALYZERS if analyzer.leak]
        expected = expected_of(study, sections)
    crashed = [section.id for section in sections if section.status == "failed"]
    return Outcome(
        case,
        {each.id: each.severity for each in rank_findings(sections, ()) if each.stands and each.id in LEAK_FINDINGS},
        as_error(expected.estimate.value, case.task) if expected else None,
        f"crashed: {', '.join(crashed)}" if crashed else "",
    )


def _line(outcome: Outcome) -> str:
    case = outcome.case
    expected = "-" if outcome.expected_error is None else f"{outcome.expected_error:.3g}"
    leaks = ", ".join(f"{name} ({severity})" for name, severity in outcome.leaks.items())
    errors = f"reported {case.reported_error:<9.3g} true {case.true_error:<9.3g} expected {expected:<9}"
    return f"{case.name:<55} {errors} {leaks} {outcome.problem}".rstrip()


def _share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.0%})" if flags else "-"


def summary(outcomes: Sequence[Outcome], peer: Mapping[str, bool]) -> str:
    """`peer` says, by a run's name, whether any of Deepchecks' leak checks failed on it."""

    def fired(among: Sequence[Outcome]) -> str:
        return _share([peer[each.case.name] for each in among if each.case.name in peer])

    honest = [each for each in outcomes if each.case.mistake == HONEST]
    leaky = [each for each in outcomes if each.case.mistake != HONEST]
    heading = "| leaks that hide a tenth of the error or more | named | `expected` removes half | Deepchecks fires |"
    lines = [heading, "|---|---|---|---|"]
    for name in (*MISTAKES, "all"):
        own = [each for each in leaky if name in (each.case.mistake, "all")]
        named, corrected = [each.is_named for each in own], [each.is_corrected for each in own]
        lines.append(f"| {name} | {_share(named)} | {_share(corrected)} | {fired(own)} |")
    critical = sum("critical" in each.leaks.values() for each in honest)
    lines += [
        "",
        f"Honest runs accused of a leak: {_share([bool(each.leaks) for each in honest])}, {critical} critical.",
        f"Honest runs that Deepchecks fires on: {fired(honest)}.",
        f"Runs refused or crashed: {sum(bool(each.problem) for each in outcomes)}.",
    ]
    return "\n".join(lines)


def _peer_alarms(folder: Path) -> dict[str, bool]:
    """Empty until `benchmarks.peer_leaks` has been run on the folder."""
    path = folder / "deepchecks.json"
    results = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    return {name: bool(result["failed"]) for name, result in results.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real", description=__doc__)
    parser.add_argument("cache", type=Path, help="the folder that keeps the generated runs")
    parser.add_argument("--set", choices=SETS, default="tuning", help="tune on no results but the tuning set's")
    parser.add_argument("--tables", nargs="+", help="only these tables")
    parser.add_argument("--mistakes", nargs="+", choices=[*MISTAKES, HONEST], help="only these runs")
    parser.add_argument("--generate", action="store_true", help="fill the cache, and check no run")
    parser.add_argument("--verbose", action="store_true", help="print a line for each run")
    parser.add_argument("--jobs", type=int, default=2, help="how many processes to use")
    options = parser.parse_args()
    tables = {table.name: table for table in SETS[options.set]}
    if unknown := set(options.tables or ()) - tables.keys():
        parser.error(f"the {options.set} set has no {', '.join(sorted(unknown))}; choose from {', '.join(tables)}")
    folder = options.cache / options.set
    by_table = Parallel(options.jobs)(delayed(cases_of)(tables[name], folder) for name in options.tables or tables)
    cases = [case for own in by_table for case in own]
    if options.generate:
        print(f"{len(cases)} runs are in {folder}.")
        return
    cases = [case for case in cases if case.mistake == HONEST or case.hidden_share >= MATTERS]
    cases = [case for case in cases if not options.mistakes or case.mistake in options.mistakes]
    outcomes = []
    for outcome in Parallel(options.jobs, return_as="generator")(delayed(outcome_of)(case, folder) for case in cases):
        outcomes.append(outcome)
        if options.verbose or outcome.problem:
            print(_line(outcome), flush=True)
    print(summary(outcomes, _peer_alarms(folder)))


if __name__ == "__main__":
    main()
