"""Reads what --baseline names: an earlier run, or an earlier JSON report."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.core.blocks import Estimate
from reportgen.core.errors import AbsentColumn, InputError
from reportgen.core.run import Run
from reportgen.core.settings import Settings
from reportgen.core.settings_file import stored_options
from reportgen.inputs import load_run
from reportgen.inputs.tables.streams import reading
from reportgen.wording import listing, quote

READABLE_FORMATS = (1,)


@dataclass(frozen=True)
class Checks:
    """What a run's analyses concluded."""

    listed: Mapping[str, str]  # the id of each listed finding → its section
    raised: Collection[str]  # those, and the ones folded into their cause
    unchecked: Collection[str]  # the sections that were skipped or crashed
    sealed: bool
    scored_test: bool


@dataclass(frozen=True)
class StoredReport:
    task: str | None
    classes: tuple[str, ...]
    positive: str | None
    metrics: Mapping[str, Mapping[str, Estimate]]  # per split that has any
    positive_share: Mapping[str, float | None]
    checks: Checks


def load_baseline(run: Run) -> Run | StoredReport:
    assert run.settings.baseline is not None
    path = Path(run.settings.baseline)
    with blaming_baseline(run.settings):
        if not path.exists():
            raise InputError("There is no such file or folder. Point --baseline at an earlier run or its JSON report.")
        if path.is_file() and path.suffix.lower() in (".html", ".md", ".eml", ".xml"):
            raise InputError("Only a JSON report can be read back. Write one with -o report.json, or name the run.")
        earlier = _stored_report(path, run.settings) or _earlier_run(path, run)
        _check_comparable(run, earlier)
    return earlier


@contextmanager
def blaming_baseline(settings: Settings) -> Iterator[None]:
    """Both runs' files have the same names, so an error has to say whose it is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In the baseline {quote(Path(settings.baseline or '').name)}: {error}") from error


def _earlier_run(path: Path, run: Run) -> Run:
    inherited = replace(run.settings, positive=run.classes[1] if run.task == "binary" else None)
    own = replace(inherited, **stored_options(path))
    settings = replace(own, baseline=None, metric=None, seal_test=run.settings.seal_test)
    try:
        earlier = _load_leniently(path, settings)
    except InputError as error:
        positive = f" and, as a binary run, its positive class {quote(run.classes[1])}" if inherited.positive else ""
        raise InputError(
            f"{error} The baseline is read with this run's options{positive}, "
            "except for what a reportgen.toml in its own folder sets."
        ) from error
    if all(split.scores is None for split in earlier.splits.values()) or earlier.task != "binary":
        return replace(earlier, settings=replace(earlier.settings, threshold=None))
    return earlier


def _load_leniently(path: Path, settings: Settings) -> Run:
    """A column to drop, or to keep as context, may be newer than the baseline."""
    try:
        return load_run(path, settings)
    except AbsentColumn as absent:
        if absent.option not in ("context", "drop"):
            raise
        context, drop = (tuple(c for c in named if c != absent.column) for named in (settings.context, settings.drop))
        return _load_leniently(path, replace(settings, context=context, drop=drop))


def _check_comparable(run: Run, earlier: Run | StoredReport) -> None:
    if run.task is None:
        return
    if earlier.task != run.task:
        kind = f"is a {earlier.task} run" if earlier.task else "has no predictions"
        raise InputError(f"It {kind}, but this is a {run.task} run. Name an earlier run of the same task.")
    if run.task != "binary":
        return
    if isinstance(earlier, StoredReport) and earlier.positive != run.classes[1]:
        raise InputError(
            f"Its positive class is {quote(earlier.positive or '')}, but this run's is {quote(run.classes[1])}. "
            "Give both the same --positive, or name the earlier run instead of its report."
        )
    if run.classes[1] not in earlier.classes:
        raise InputError(
            f"Its classes are {listing([*map(quote, earlier.classes)])}, without this run's positive class "
            f"{quote(run.classes[1])}. Name an earlier run with the same classes."
        )


def _stored_report(path: Path, settings: Settings) -> StoredReport | None:
    """None for anything but a report; a table of predictions may be JSON too."""
    if path.is_dir() or path.suffix.lower() != ".json":
        return None
    with reading(path.name, "utf-8"):
        document = json.loads(path.read_bytes())
    if not isinstance(document, dict) or isinstance(document.get("format", []), list | dict):
        return None
    if document["format"] not in READABLE_FORMATS:
        raise InputError(f"Its format is {document['format']!r}, which this version cannot read. Upgrade reportgen.")
    try:
        return _parse(document, settings.seal_test)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else "a value has the wrong type"
        raise InputError(f"It is not a whole JSON report: {fault}. Write it again with -o report.json.") from error


def _parse(document: dict[str, Any], seal_test: bool) -> StoredReport:
    """Needs only the task and the splits, so that every report of this format stays readable."""
    splits, sections = document["splits"], document.get("sections", {})
    listed = {str(finding["id"]): str(finding.get("section", "")) for finding in document.get("findings", [])}
    return StoredReport(
        task=document["task"],
        classes=tuple(map(str, document.get("classes") or ())),
        positive=document.get("positive") and str(document["positive"]),
        metrics={
            name: {metric: _estimate(figure) for metric, figure in split["metrics"].items()}
            for name, split in splits.items()
            if split["metrics"] and not (seal_test and name == "test")
        },
        # A constant score's average precision is the share of positives.
        positive_share={n: _figure(s.get("trivial", {}).get("average_precision")) for n, s in splits.items()},
        checks=Checks(
            listed,
            raised={*listed, *(id for section in sections.values() for id in section.get("raised", []))},
            unchecked={id for id, section in sections.items() if section["status"] != "ran"},
            sealed=any(split.get("sealed") for split in splits.values()),
            scored_test=bool(splits.get("test", {}).get("metrics")),
        ),
    )


def _estimate(figure: Mapping[str, Any]) -> Estimate:
    return Estimate(_figure(figure["value"]), _figure(figure.get("low")), _figure(figure.get("high")))


def _figure(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
