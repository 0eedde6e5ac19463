"""The Python entry points. Heavy libraries load only once one is called."""

from __future__ import annotations

import math
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from reportgen import charts
from reportgen.core.errors import InputError, redacting
from reportgen.core.options import FileOptions, Options
from reportgen.core.progress import working
from reportgen.core.ranking import Ranking
from reportgen.core.report import Report, Section
from reportgen.core.settings import Settings, checked_options
from reportgen.core.settings_file import load_settings

if TYPE_CHECKING:
    import pyarrow as pa

    from reportgen.core.run import Run
    from reportgen.inputs.layout.overwriting import InputPaths
    from reportgen.inputs.layout.parts import Parts
    from reportgen.inputs.reading import Tables
    from reportgen.saving.snapshot import Snapshot

SLOW_TO_INFER = 50_000  # rows; from here on, working on their columns leaves the interpreter free for imports
MOST_ROLES = 8  # a training table with more columns has features as a rule
Functions = Sequence[Callable[..., Any]] | Mapping[str, Callable[..., Any]]


class _Savable:
    """A report that can save and show itself."""

    read_from: Sequence[InputPaths]

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Write the report; each suffix picks a format: .html, .md, .eml, .json, .xml or .csv (the rows)."""
        from reportgen.outputs import write_reports

        paths = paths or ("report.html",)
        for inputs in self.read_from:
            inputs.refuse_as_outputs(paths)
        with working("Writing"):
            write_reports(cast(Report, self), paths)

    def _repr_html_(self) -> str:
        from reportgen.outputs.html import notebook

        return notebook(cast(Report, self))


@dataclass(frozen=True, repr=False, kw_only=True)
class ModelReport(Report, _Savable):
    """The report on one run."""

    run: Run
    snapshot: Snapshot | None = field(compare=False)  # what the run was read from, unless a path
    read_from: Sequence[InputPaths] = field(compare=False)

    def held_out_rows(self) -> list[pa.Table]:
        """What a .csv output holds: a table for each unsealed held-out split."""
        from reportgen.analyzers.registry import ANALYZERS
        from reportgen.assembly.rows import held_out_rows

        return held_out_rows(self.run, ANALYZERS, self.sections)

    def save_run(self, folder: str | os.PathLike[str]) -> None:
        """Write the rows, predictions and options as a folder, for a later `build`, `baseline` or `compare`."""
        from reportgen.saving import save_run

        save_run(self.snapshot, self.run, Path(folder))


@dataclass(frozen=True, repr=False, kw_only=True)
class RunComparison(Ranking, _Savable):
    """The report on several runs."""

    read_from: Sequence[InputPaths] = field(compare=False)


def build(
    run: Any, *, metrics: Functions = (), analyzers: Functions = (), **options: Unpack[FileOptions]
) -> ModelReport:
    """Analyse a run: a path, a frame, or a mapping such as {"train": frame, "val": frame}.

    `metrics` and `analyzers` are functions of your own. The other keywords are the command's options, such as
    `cost_fn=10`. Bad input raises InputError.
    """
    _expect_display()
    from reportgen.inputs import SeveralModels

    settings = _settings(run, options)
    with redacting(settings.redact), working(""):
        try:
            loaded, snapshot = _read(run, settings)
        except SeveralModels as several:
            raise SeveralModels(f"{several} To compare them, call reportgen.compare on it.", several.models) from None
        return _report(loaded, run, snapshot, metrics, analyzers)


def compare(
    runs: Any, *, metrics: Functions = (), analyzers: Functions = (), **options: Unpack[FileOptions]
) -> RunComparison:
    """Rank runs and recommend one.

    `runs` is a list, or a mapping by name, of whatever `build` takes, of reports, or of JSON reports' paths; or it is
    one folder of runs, or one table of several models. The keywords are those of `build`.
    """
    _expect_display()
    return comparison_on(runs, options, metrics, analyzers)


def from_estimator(
    model: Any,
    train: Any = None,
    val: Any = None,
    test: Any = None,
    *,
    feature_names: Sequence[str] | None = None,
    refit: bool = False,
    vary: str | Mapping[str, Sequence[Any]] | None = None,
    refit_seconds: float = 120,
    metrics: Functions = (),
    analyzers: Functions = (),
    **options: Unpack[Options],
) -> ModelReport:
    """Analyse a fitted model, which is never changed. Each split is (X, y), (X, y, other columns), or X alone.

    `refit=True` refits clones for a learning curve, a validation curve over the parameter `vary`, and nested
    cross-validation of a search. The other keywords are those of `build`.
    """
    _expect_display()
    from reportgen.estimators.loading import load_estimator
    from reportgen.inputs.layout.discovery import discover
    from reportgen.saving.snapshot import take_snapshot

    if vary is not None and not refit:
        raise InputError("vary refits the model at each value. Pass refit=True with it.")
    if not isinstance(refit_seconds, Real) or math.isnan(refit_seconds) or refit_seconds <= 0:
        raise InputError(f"refit_seconds is {refit_seconds!r}. Pass a positive number of seconds.")
    splits = {"train": train, "val": val, "test": test}
    settings = _settings(None, options)
    with redacting(settings.redact):
        with working("Predicting"):
            loaded = load_estimator(model, splits, feature_names, settings)
        run = loaded.run
        if refit:
            from reportgen.estimators.refitting import with_refits

            run = with_refits(loaded, model, metrics, vary, refit_seconds)
        snapshot = take_snapshot(discover(loaded.parts, run.settings), run)
        return _report(run, loaded.parts, snapshot, metrics, analyzers)


def report_on(source: Any, settings: Settings, on_section: Callable[[Section], None]) -> ModelReport:
    run, snapshot = _read(source, settings)
    return _report(run, source, snapshot, (), (), on_section)


def comparison_on(
    runs: Any, options: Mapping[str, Any], metrics: Functions = (), analyzers: Functions = ()
) -> RunComparison:
    from reportgen.comparing.choosing.entrants import agreed_settings
    from reportgen.comparing.choosing.sources import as_list, find_sources, home_of
    from reportgen.inputs.layout.overwriting import InputPaths
    from reportgen.pipeline import comparison_of

    listed = as_list(runs)
    common = _settings(home_of(listed), options)
    given = checked_options({name: value for name, value in options.items() if value is not None}, "")
    with redacting(common.redact), working("Finding the runs"):
        sources = find_sources(runs, listed, common)
        settings = agreed_settings(sources, common, given)
    with redacting(settings.redact):
        ranking = comparison_of(sources, settings, given, metrics, analyzers)
    read_from = [
        inputs
        for source in sources.named.values()
        for inputs in (source.read_from if isinstance(source, ModelReport) else [InputPaths.of(source, settings)])
    ]
    return RunComparison(**vars(ranking), read_from=read_from)


def _expect_display() -> None:
    """A notebook will show the page, so its renderer warms up meanwhile. A script's waits until a page is saved."""
    if "ipykernel" in sys.modules:
        charts.start()


def _read(source: Any, settings: Settings) -> tuple[Run, Snapshot | None]:
    """Has scikit-learn load meanwhile, as soon as it is plain that there will be a challenger to fit."""
    from reportgen.inputs import load_run
    from reportgen.stats.sklearn_models import start_import

    unsaved: list[Parts] = []

    def on_read(tables: Tables) -> None:
        if not isinstance(source, str | os.PathLike):
            unsaved.append(tables.parts)
        training = [sheet for sheet in tables.stack.sheets if sheet.split == "train"]
        if any(len(sheet.columns) > MOST_ROLES for sheet in training):
            start_import()
        if tables.stack.rows >= SLOW_TO_INFER:
            threading.Thread(target=import_module, args=["reportgen.pipeline"]).start()

    with working("Reading the run"):
        run = load_run(source, settings, on_read)
    if (train := run.splits.get("train")) and len(train.features.columns):
        start_import()
    if not unsaved:
        return run, None
    from reportgen.saving.snapshot import take_snapshot

    return run, take_snapshot(unsaved[0], run)


def _settings(source: Any, options: Mapping[str, Any]) -> Settings:
    if isinstance(options.get("baseline"), Report):
        raise InputError('baseline is a report, but it takes a path. Call its save_run("earlier") and pass "earlier".')
    return load_settings(source, options)


def _report(
    run: Run,
    source: Any,
    snapshot: Snapshot | None,
    metrics: Functions,
    analyzers: Functions,
    on_section: Callable[[Section], None] = lambda section: None,
) -> ModelReport:
    from reportgen.inputs.layout.overwriting import InputPaths
    from reportgen.pipeline import report_of

    report = report_of(run, source, metrics, analyzers, on_section)
    return ModelReport(**vars(report), run=run, snapshot=snapshot, read_from=[InputPaths.of(source, run.settings)])
