"""Runs the analyzers over a study, keeping one's crash from the others."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Skipped
from reportgen.assembly.findings import raised_in
from reportgen.core.errors import InputError
from reportgen.core.paths import PathHider
from reportgen.core.progress import working
from reportgen.core.report import Finding, Section
from reportgen.stats.threads import ONE_BLAS_THREAD
from reportgen.study import Study
from reportgen.study.rare_classes import unnamed_in
from reportgen.wording import shorten

THREADS = 2


def analyze(
    study: Study,
    analyzers: Sequence[Analyzer],
    on_section: Callable[[Section], None],
    earlier: Sequence[Section] = (),
) -> list[Section]:
    """The leak checks start first, since other analyzers wait for what they find."""

    def findings_after(checks: Iterable[Future[Section]]) -> list[Finding]:
        return raised_in([*earlier, *(check.result() for check in checks)], study.settings.ignore)

    def finish(analyzer: Analyzer, awaited: list[Future[Section]]) -> Section:
        with working(analyzer.title):
            # Most runs have no leak, so it starts on what is known, and starts again only if more is found.
            known = findings_after(check for check in awaited if check.done())
            section = section_of(analyzer, study, known)
            if len(findings := findings_after(awaited)) > len(known):
                section = section_of(analyzer, study, findings)
        on_section(section)
        return section

    in_turn = sorted(enumerate(analyzers), key=lambda each: (not each[1].is_slow, not each[1].leak))
    started: dict[int, Future[Section]] = {}
    with working(""), ONE_BLAS_THREAD, ThreadPoolExecutor(THREADS) as pool, ThreadPoolExecutor(1) as waiting:
        try:
            for place, analyzer in in_turn:
                awaited = [started[each] for each in range(place) if analyzer.reads_findings and analyzers[each].leak]
                started[place] = (waiting if awaited else pool).submit(finish, analyzer, awaited)
            return [started[place].result() for place in range(len(analyzers))]
        finally:
            for future in started.values():  # after an error or an interrupt, nothing more starts
                future.cancel()


def section_of(analyzer: Analyzer, study: Study, findings: Sequence[Finding] = ()) -> Section:
    empty = Section(
        analyzer.id, analyzer.title, leak=analyzer.leak, chapter=analyzer.chapter, featured=analyzer.featured
    )
    try:
        for need in analyzer.needs:
            need(study)
        result = analyzer.analyze(study, findings) if analyzer.reads_findings else analyzer.analyze(study)
    except Skipped as reason:
        return replace(empty, status="skipped", reason=str(reason), applicable=not isinstance(reason, NotApplicable))
    except InputError:
        raise
    except Exception as error:
        # The message may quote a cell or a path.
        message = "" if study.settings.redact else ": " + shorten(PathHider()(str(error)), 300)
        return replace(empty, status="failed", reason=f"The analysis crashed with {type(error).__name__}{message}")
    section = replace(empty, how_to_read=analyzer.how_to_read, **vars(result))
    if section.findings:
        section = replace(section, outcome="flagged")
    return _redacted(section) if study.settings.redact else unnamed_in(section, study.rare_classes)


def _redacted(section: Section) -> Section:
    return replace(
        section,
        blocks=[block for block in section.blocks if not block.private],
        private_values={name: [] for name in section.private_values},
    )
