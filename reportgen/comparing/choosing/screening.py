"""Checks the runs: all of them cheaply, and in full the few that the decision rests on."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.analyzers.analyzer import Analyzer
from reportgen.assembly.findings import rank_findings
from reportgen.assembly.sections import analyze
from reportgen.comparing.candidate import Candidate
from reportgen.comparing.checks import Checks, checks_of
from reportgen.comparing.choosing.entrants import Entrant
from reportgen.comparing.stored import SECTION
from reportgen.core.report import Finding, Section
from reportgen.core.run import Run, Split
from reportgen.core.settings import Settings
from reportgen.stats.hashing import column_bits
from reportgen.study import Study

ALL_IN_FULL = 4  # so few runs can each be analysed in full, in about the time of two reports
# The other leak checks search for neighbours or fit models, which only so few different sets of data can afford.
QUICK_LEAK_CHECKS = ("target_leak", "groups", "duplicates", "time", "preprocessing")
ANSWERS = ("prediction", "scores", "confidence")


@dataclass(frozen=True)
class _Checked:
    sections: Sequence[Section]
    findings: Sequence[Finding]  # ranked


class Examiner:
    def __init__(
        self, settings: Settings, analyzers: Sequence[Analyzer], own: Sequence[Analyzer], on_run: Callable[[str], None]
    ) -> None:
        self._settings, self._analyzers, self._own, self._on_run = settings, analyzers, own, on_run
        self._cleared: dict[bytes, dict[str, Section]] = {}  # by the data, the leak checks that found nothing in it
        self._screenings: dict[Entrant, _Checked] = {}
        self._analyses: dict[Entrant, _Checked] = {}  # in full
        self.checks: dict[Entrant, Checks] = {}  # at one depth for all the runs, so that they can be compared

    def screen(self, entrants: Sequence[Entrant]) -> None:
        data = {each: _fingerprint(each.run.study.run) for each in entrants if isinstance(each.run, Candidate)}
        has_few_sets = len(set(data.values())) <= ALL_IN_FULL
        leak_checks = [a for a in self._analyzers if a.leak and (has_few_sets or a.id in QUICK_LEAK_CHECKS)]
        for each in entrants:
            if not isinstance(each.run, Candidate):
                self.checks[each] = each.run.checks
                self._screenings[each] = _Checked([], [*map(self._from_json, each.run.checks.listed)])
                continue
            self._on_run(each.name)
            if len(data) <= ALL_IN_FULL:
                self.examine(each)
                checked = self._analyses[each]
            else:
                checked = self._checked(each, each.run.study, self._screened(each.run.study, data[each], leak_checks))
            self._screenings[each], self.checks[each] = checked, checks_of(each.run.study, checked.sections)

    def examine(self, entrant: Entrant) -> None:
        """In full, unless it is a JSON report."""
        if entrant not in self._analyses and isinstance(entrant.run, Candidate):
            self._on_run(entrant.name)
            sections = _run(entrant.run.study, [*self._analyzers, *self._own])
            self._analyses[entrant] = self._checked(entrant, entrant.run.study, sections)

    def sections(self, entrant: Entrant) -> Sequence[Section]:
        return self._analyses.get(entrant, self._screenings[entrant]).sections

    def findings(self, entrant: Entrant) -> Sequence[Finding]:
        return self._analyses.get(entrant, self._screenings[entrant]).findings

    def screened_findings(self, entrant: Entrant) -> Sequence[Finding]:
        return self._screenings[entrant].findings

    def crashed(self, entrant: Entrant) -> list[Section]:
        return [section for section in self.sections(entrant) if section.status == "failed"]

    def depth(self, entrant: Entrant) -> Literal["full", "screened", "stored"]:
        return "full" if entrant in self._analyses else "screened" if isinstance(entrant.run, Candidate) else "stored"

    def _from_json(self, finding: Finding) -> Finding:
        (ranked,) = rank_findings([Section(finding.section, "", findings=[finding])], self._settings.ignore)
        # A JSON report does not say what a finding does to the scores, so none is taken for harmless.
        return replace(ranked, accepted=finding.accepted or ranked.accepted, effect="breaks")

    def _checked(self, entrant: Entrant, study: Study, sections: Sequence[Section]) -> _Checked:
        """With what the user's own analyzers found when the run's report was built."""
        rerun = {SECTION, *(analyzer.id for analyzer in (*self._analyzers, *self._own))}
        sections = [*sections, *(section for section in entrant.own_sections if section.id not in rerun)]
        ignored = (*study.settings.ignore, *self._settings.ignore)
        return _Checked([replace(section, blocks=()) for section in sections], rank_findings(sections, ignored))

    def _screened(self, study: Study, data: bytes, leak_checks: Sequence[Analyzer]) -> list[Section]:
        """A leak's severity depends on the predictions, so only a check that found nothing is shared."""
        cleared = self._cleared.setdefault(data, {})
        shared = list(cleared.values())
        leaks = _run(study, [each for each in leak_checks if each.id not in cleared])
        cleared |= {section.id: section for section in leaks if not section.findings and section.status != "failed"}
        bare = Study(_without_inputs(study.run), study.own_metrics)
        others = _run(bare, [each for each in self._analyzers if each.raises and not each.leak])
        return [*others, *shared, *leaks, *_run(study, self._own)]


def _run(study: Study, analyzers: Sequence[Analyzer]) -> list[Section]:
    return analyze(study, analyzers, lambda section: None) if analyzers else []


def _without_inputs(run: Run) -> Run:
    """With no columns to search or to fit a model to, every analysis is cheap."""
    kept = (
        "label",
        *ANSWERS,
        "weight",
        "group",
        "fold",
        "time",
        "prices",
        "protected",
        "bounds",
        "quantiles",
        "stray_answers",
    )
    splits = {name: Split(name, s.rows, **{key: getattr(s, key) for key in kept}) for name, s in run.splits.items()}
    return replace(run, splits=splits, sparse_names=(), coefficients=None, explain=None)


def _fingerprint(run: Run) -> bytes:
    """Of everything in the rows but the model's answers."""
    digest = hashlib.sha256(repr((run.classes, run.features_declared)).encode())
    for split in run.splits.values():
        for name in Split.__dataclass_fields__:
            held = getattr(split, name)
            digest.update(f"{name} {held is None}".encode())
            for piece in () if name in (*ANSWERS, "shap", "origin", "stray_answers") else _bytes_of(held):
                digest.update(piece)
    return digest.digest()


def _bytes_of(held: object) -> Iterator[bytes]:
    if isinstance(held, pd.DataFrame):
        for name, column in held.items():
            yield from (str(name).encode(), column_bits(column).tobytes())
    elif isinstance(held, pd.Series):
        yield pd.util.hash_pandas_object(held, index=False, categorize=False).to_numpy().tobytes()
    elif isinstance(held, np.ndarray):
        yield held.tobytes()
    elif hasattr(held, "indptr"):
        yield from (getattr(held, part).tobytes() for part in ("indptr", "indices", "data"))
    else:
        yield repr(held).encode()
