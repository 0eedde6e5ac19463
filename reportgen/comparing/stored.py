"""An earlier JSON report, read back for a comparison without rows."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.comparing.checks import Checks
from reportgen.comparing.differences import Recipe
from reportgen.core.blocks import Estimate
from reportgen.core.errors import InputError
from reportgen.core.report import Finding
from reportgen.inputs.tables.documents import read_json
from reportgen.tasks.metric import Metric

READABLE_FORMATS = (1,)
LISTED_FEATURES = 100  # a report that lists this many may have had more
SECTION = "comparison"


@dataclass(frozen=True)
class StoredSplit:
    rows: int
    unscored: int
    metrics: Mapping[str, Estimate]
    trivial: Mapping[str, float | None]


@dataclass(frozen=True)
class StoredReport:
    task: str | None
    classes: tuple[str, ...]
    positive: str | None
    splits: Mapping[str, StoredSplit]  # the held-out ones that were scored
    recalls: Mapping[str, float | None]  # by class, on the last of those
    checks: Checks
    recipe: Recipe
    headline: str = ""  # the metric's name
    sampled_from: int | None = None  # as a Run's

    @property
    def held_out(self) -> list[str]:
        return list(self.splits)

    def estimate(self, split: str, metric: Metric) -> Estimate:
        return self.splits[split].metrics.get(metric.name, Estimate(None))

    def trivial(self, split: str, metric: Metric) -> float | None:
        return self.splits[split].trivial.get(metric.name)

    def unanswered(self, split: str) -> tuple[int, int]:
        """At most this many of the rows, since those without a label are unscored too."""
        return self.splits[split].unscored, self.splits[split].rows


def stored_report(path: Path) -> StoredReport | None:
    """None for anything but a report; a table of predictions may be JSON too."""
    if path.is_file() and path.suffix.lower() in (".html", ".md", ".eml", ".xml"):
        raise InputError("Only a JSON report can be read back. Write one with -o report.json, or name the run.")
    if (document := _document(path)) is None:
        return None
    if document.get("kind") == "comparison":
        raise InputError("It is a comparison of runs. Name one run, or the JSON report that `build` wrote on it.")
    if document["format"] not in READABLE_FORMATS:
        raise InputError(f"Its format is {document['format']!r}, which this version cannot read. Upgrade reportgen.")
    try:
        return _parse(document)
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else "a value has the wrong type"
        raise InputError(f"It is not a whole JSON report: {fault}. Write it again with -o report.json.") from error


def is_report(path: Path) -> bool:
    """Whether it is one run's JSON report."""
    return "splits" in (_document(path) or ())


def _document(path: Path) -> dict[str, Any] | None:
    if path.is_dir() or path.suffix.lower() != ".json":
        return None
    document = read_json(path, path.name)
    return document if isinstance(document, dict) and not isinstance(document.get("format", []), list | dict) else None


def _parse(document: dict[str, Any]) -> StoredReport:
    """Needs only the task and the splits, so that every report of this format stays readable."""
    splits = document["splits"]
    held_out = {name: _split(splits[name]) for name in ("val", "test") if name in splits and splits[name]["metrics"]}
    by_class = _values(document, "metrics").get("per_class", {})
    given, used = sum(map(_rows_given, splits.values())), sum(int(each.get("rows", 0)) for each in splits.values())
    return StoredReport(
        task=document["task"],
        classes=tuple(map(str, document.get("classes") or ())),
        positive=document.get("positive") and str(document["positive"]),
        splits=held_out,
        recalls={name: _figure(figures.get("recall")) for name, figures in by_class.items()},
        checks=_checks(document, scored_test="test" in held_out),
        recipe=_recipe(document),
        headline=str((document.get("headline") or {}).get("metric", "")),
        sampled_from=given if given > used else None,
    )


def _rows_given(split: Mapping[str, Any]) -> int:
    return int(split.get("total_rows") or split.get("rows", 0))


def _split(split: Mapping[str, Any]) -> StoredSplit:
    return StoredSplit(
        rows=int(split.get("rows", 0)),
        unscored=int(split.get("unscored", 0)),
        metrics={name: _estimate(figure) for name, figure in split["metrics"].items()},
        trivial={name: _figure(value) for name, value in split.get("trivial", {}).items()},
    )


def _checks(document: Mapping[str, Any], scored_test: bool) -> Checks:
    sections = {id: section for id, section in document.get("sections", {}).items() if id != SECTION}
    listed = [_finding(finding) for finding in document.get("findings", []) if finding.get("section") != SECTION]
    raised = {id for section in sections.values() for id in section.get("raised", [])}
    return Checks(
        listed,
        folded_ids=raised - {finding.id for finding in listed},
        checked={id for id, section in sections.items() if section["status"] == "ran"},
        sealed=any(split.get("sealed") for split in document["splits"].values()),
        scored_test=scored_test,
    )


def _finding(finding: Mapping[str, Any]) -> Finding:
    columns, section = [*map(str, finding.get("columns", ()))], str(finding.get("section", ""))
    title, advice, accepted = (
        str(finding.get("title", "")),
        str(finding.get("advice", "")),
        bool(finding.get("accepted")),
    )
    severity = finding.get("severity", "note")
    return Finding(str(finding["id"]), severity, title, advice, columns, section=section, accepted=accepted)


def _recipe(document: Mapping[str, Any]) -> Recipe:
    features = list(_values(document, "features").get("association", {}))
    chosen = _figure(document.get("settings", {}).get("threshold"))
    at_half = _values(document, "thresholds").get("threshold") == 0.5
    return Recipe(
        features,
        ranked=True,
        all_features=len(features) < LISTED_FEATURES,
        training_rows=_rows_given(document["splits"].get("train", {})),
        threshold=0.5 if at_half else chosen,
        params=dict(_values(document, "params").get("params", {})),
    )


def _values(document: Mapping[str, Any], section: str) -> Mapping[str, Any]:
    return dict(document.get("sections", {}).get(section, {}).get("values", {}))


def _estimate(figure: Mapping[str, Any]) -> Estimate:
    return Estimate(_figure(figure["value"]), _figure(figure.get("low")), _figure(figure.get("high")))


def _figure(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
