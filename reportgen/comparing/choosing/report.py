"""A decision in, a Report out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from reportgen.assembly.assemble import now, shareable_settings
from reportgen.assembly.gate import limits_of
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.choosing.checked import checks_section
from reportgen.comparing.choosing.contest import Contender
from reportgen.comparing.choosing.decision import Decision, expected_of, feature_count
from reportgen.comparing.choosing.entrants import Entrant
from reportgen.comparing.choosing.leaderboard import in_order, leaderboard_section, summary_table
from reportgen.comparing.choosing.progress import Step, progress_section, steps_of
from reportgen.comparing.choosing.sources import Sources
from reportgen.comparing.choosing.verdict import NONE_TO_SHIP, verdict_of
from reportgen.comparing.choosing.where import differences_section
from reportgen.comparing.loading import positive_of
from reportgen.comparing.stored import StoredReport
from reportgen.core.blocks import Estimate
from reportgen.core.params import shareable
from reportgen.core.ranking import Ranking, Seed, SeedSpread, Standing
from reportgen.core.report import Gap, InputFile, Limit, SplitSummary, Verdict
from reportgen.core.settings import Settings
from reportgen.wording import number, quote, split_name


def ranking_of(decision: Decision, sources: Sources) -> Ranking:
    settings, metric, choice = decision.settings, decision.metric, decision.recommended
    entrant, steps, checks = (choice or decision.leader).typical, steps_of(decision), checks_section(decision)
    run = entrant.run.study.run if isinstance(entrant.run, Candidate) else entrant.run
    own = [leaderboard_section(decision), progress_section(decision, steps), differences_section(decision), checks]
    sections = [replace(section, chapter="comparison") for section in own if section]
    sections += decision.examiner.crashed(entrant) if choice else []
    entrants, expected = list(decision.examiner.checks), expected_of(decision)
    sampled = _sampled_from(entrants)
    ranked_by = f"{split_name(decision.lineup.split)} {metric.label}"
    undecided = Ranking(
        title=settings.title or sources.title or f"{len(entrants):,} runs",
        description=f"{len(entrants):,} {run.task} runs, by {ranked_by}{sampled}",
        is_sampled=bool(sampled),
        created=now(),
        task=run.task,
        classes=(),
        positive=positive_of(run),
        verdict=Verdict("incomplete", "", ""),
        headline=None,
        splits={"test": SplitSummary(0, sealed=True)} if any(each.run.checks.sealed for each in entrants) else {},
        findings=checks.findings,
        sections={section.id: section for section in sections},
        limits=_limits(decision, entrant),
        gaps=list(_gaps(decision, entrant)),
        settings=shareable_settings(replace(settings, baseline=None, only_new=False)),
        assumptions=[*sources.notes, *_assumptions(decision, entrant)],
        inputs=_inputs(entrants),
        metric_labels={metric.name: metric.label},
        leaderboard=summary_table(decision),
        metric=metric.name,
        split=decision.lineup.split,
        best=next(iter(decision.overall)).name,
        recommended=choice.name if choice else None,
        expected=expected,
        optimism=decision.optimism,
        candidates=[_standing(decision, each, steps[each]) for each in in_order(decision)],
    )
    return replace(undecided, verdict=verdict_of(decision, undecided, expected))


def _sampled_from(entrants: list[Entrant]) -> str:
    runs = [each.run.study.run if isinstance(each.run, Candidate) else each.run for each in entrants]
    totals = [run.sampled_from for run in runs if run.sampled_from]
    if not totals:
        return ""
    which = "each" if len(totals) == len(runs) else f"{len(totals):,} of them"
    return f"; {which} sampled from {'' if min(totals) == max(totals) else 'up to '}{max(totals):,} rows"


def _standing(decision: Decision, each: Contender, step: Step) -> Standing:
    place, score, has_seeds = decision.overall.get(each), each.score, len(each.scores) > 1
    seeds = [Seed(entrant.name, own.value, own.low, own.high) for entrant, own in each.scores.items()]
    values = each.values
    return Standing(
        each.name,
        score.value,
        score.low,
        score.high,
        tied=place.tied if place else False,
        difference=place.gap if place else Estimate(None, reason=score.reason),
        findings=list(dict.fromkeys(finding.id for finding in decision.findings(each))),
        changes=step.changes,
        critical=bool(decision.critical(each)),
        checked=decision.examiner.depth(each.typical),
        paired=bool(each.rows),
        features=feature_count(each),
        threshold=each.typical.cheapest,
        params=shareable(each.typical.run.recipe.params),
        seeds=seeds if has_seeds else [],
        spread=SeedSpread(values.std(ddof=1), values.min(), values.max()) if has_seeds and place else None,
    )


def _limits(decision: Decision, entrant: Entrant) -> list[Limit]:
    if isinstance(entrant.run, Candidate):
        limits = limits_of(entrant.run.study, decision.examiner.findings(entrant))
    else:
        limits = list(_stored_limits(entrant.run, decision.settings))
    if decision.recommended:
        return limits
    return [Limit(each.name, False, f"The limit {each.name} has no run to judge.") for each in limits]


def _stored_limits(report: StoredReport, settings: Settings) -> Iterator[Limit]:
    for sign, bounds in ((1, settings.min), (-1, settings.max)):
        for key, bound in bounds.items():
            split, _, name = key.rpartition(".")
            split = split or report.held_out[-1]
            title = f"{split} {name} {'>=' if sign > 0 else '<='} {bound:g}"
            score = report.splits[split].metrics.get(name) if split in report.splits else None
            if score is None or score.value is None:
                yield Limit(title, False, f"The limit {title} cannot be checked: the JSON report has no such figure.")
            else:
                passed = sign * (score.value - bound) >= 0
                yield Limit(
                    title, passed, f"The limit {title} is {'met' if passed else 'missed'}: {number(score.value)}."
                )


def _gaps(decision: Decision, entrant: Entrant) -> Iterator[Gap]:
    if decision.recommended is None:
        yield Gap(NONE_TO_SHIP, "Every run that could be ranked has a critical finding.")
    elif isinstance(entrant.run, StoredReport) and not entrant.run.checks.checked:
        why = "its JSON report holds no findings that may be used. Name the run instead"
        yield Gap("The recommended run was not checked", f"{quote(entrant.name)} was not checked, as {why}.")


def _assumptions(decision: Decision, entrant: Entrant) -> Iterator[str]:
    if not decision.settings.metric:
        yield f"The runs are ranked by {decision.metric.label}; --metric changes it."
    if entrant.cheapest is not None:
        yield (
            f"Each run with scores is cut at its own cheapest threshold, which flatters its cost on the "
            f"{split_name(decision.lineup.split)} rows a little; --threshold cuts all alike."
        )
    if isinstance(entrant.run, Candidate):
        yield from (f"In {quote(entrant.name)}: {said}" for said in entrant.run.study.run.assumptions)


def _inputs(entrants: list[Entrant]) -> list[InputFile]:
    files = [
        file if each.from_table or file.name.startswith(each.name) else replace(file, name=f"{each.name}/{file.name}")
        for each in entrants
        if isinstance(each.run, Candidate)
        for file in each.run.study.run.inputs
    ]
    return list(dict.fromkeys(files))
