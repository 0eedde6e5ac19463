"""Runs the analyzers over a study, keeping one's crash from the others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
    def finish(analyzer: Analyzer, awaited: list[Future[Section]]) -> Section:
        findings = raised_in([*earlier, *(check.result() for check in awaited)], study.settings.ignore)
        with working(analyzer.title):
            section = section_of(analyzer, study, findings)
        on_section(section)
        return section

    started: list[Future[Section]] = []
    with working(""), ONE_BLAS_THREAD, ThreadPoolExecutor(THREADS) as pool:
        for analyzer in analyzers:
            leak_checks = [future for future, other in zip(started, analyzers, strict=False) if other.leak]
            started.append(pool.submit(finish, analyzer, leak_checks if analyzer.reads_findings else []))
        try:
            return [future.result() for future in started]
        finally:
            pool.shutdown(cancel_futures=True)  # after an error or an interrupt, nothing more starts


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
