"""The command line: options, progress and exit codes. Heavy libraries load only once a command runs."""

from __future__ import annotations

import atexit
import gc
import os
import shlex
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from reportgen import terminal
from reportgen.api import comparison_on, report_on
from reportgen.core.errors import InputError, redacting
from reportgen.core.progress import working
from reportgen.core.report import Report, Section
from reportgen.core.settings import OPTIONS, Settings, flag_of
from reportgen.core.settings_file import load_settings
from reportgen.exits import CRASHED, GateTripped, exit_code_of
from reportgen.version import __version__

OBJECTS_BETWEEN_COLLECTIONS = 500_000  # the imports make about this many, and none is garbage
SWITCH_SECONDS = 0.0005  # how long a thread that is back from NumPy waits for one that is importing
PATH = click.Path(path_type=Path)
Command = Callable[..., None]

_with_outputs = click.option(
    "-o",
    "--output",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help=".html (report.html), .md, .eml, .json, .xml, or .csv for the rows. Repeats.",
)


def _with_settings(command: Command) -> Command:
    """Give a command every option in Settings. One that is not given is None."""
    for name, option in reversed(OPTIONS.items()):
        details: dict[str, Any] = {"metavar": option["metavar"] or None, "help": option["help"]}
        flag = flag_of(name)
        if option["kind"] == "flag":
            flag += f"/{flag_of('no_' + name)}"
            details["default"] = None
        elif option["kind"] == "number":
            details["type"] = float
        # As a single value, a second baseline would silently replace the first.
        elif option["kind"] != "text" or name == "baseline":
            details |= {"multiple": True, "callback": lambda context, parameter, values: list(values) or None}
        command = click.option(flag, name, **details)(command)
    return command


@click.group()
@click.version_option(__version__, message="reportgen %(version)s", help="Show the version.")
def app() -> None:
    """One self-contained report on a trained model: how good it is, whether to trust it, and what to try next."""


@app.command()
@click.argument("run", type=PATH)
@_with_outputs
@_with_settings
def build(run: Path, output: Sequence[Path], **options: Any) -> None:
    """Analyse a run and write reports.

    RUN is a table of predictions, or a folder of a run's files.
    """
    settings = load_settings(run, _with_one_baseline(options))
    try:
        _write(run, settings, output or [Path("report.html")])
    except InputError as error:
        from reportgen.inputs import SeveralModels

        if not isinstance(error, SeveralModels):
            raise
        raise InputError(f"{error}\nTo compare them, run: {_compare_command(run, output, options)}") from None


@app.command()
@click.argument("runs", type=PATH, nargs=-1, required=True, metavar="RUN...")
@_with_outputs
@_with_settings
def compare(runs: Sequence[Path], output: Sequence[Path], **options: Any) -> None:
    """Rank several runs, and recommend one.

    Name the runs or their JSON reports; or one folder of runs, or one table of models.
    """
    paths = output or [Path("report.html")]
    _prepare(paths, compares=True)
    with working(""):
        report = comparison_on(list(runs), _with_one_baseline(options))
        with redacting(report.settings["redact"]):
            report.save(*paths)
    _conclude(report, paths)


@app.command("inspect", short_help="Show how files and columns were understood.")
@click.argument("run", type=PATH)
@_with_settings
def inspect_run(run: Path, **options: Any) -> None:
    """Show how files and columns were understood, and what would unlock more checks."""
    settings = load_settings(run, _with_one_baseline(options))
    from reportgen.inputs import load_run
    from reportgen.inputs.inspection import describe

    with redacting(settings.redact):
        terminal.say(describe(load_run(run, settings)))


@app.command()
@click.argument("folder", type=PATH, default="reportgen-demo", metavar="[DIR]")
def demo(folder: Path) -> None:
    """Write a synthetic sample run and its reports."""
    from reportgen.demo import write_demo

    run = write_demo(folder)
    _write(run, load_settings(run, {}), [folder / f"report.{suffix}" for suffix in ("html", "md", "json", "csv")])


@app.command(context_settings={"allow_extra_args": True})
@click.argument("file", type=PATH, metavar="FILE.eml")
@click.option("--to", multiple=True, required=True, metavar="ADDRESS...", help="The recipients.")
@click.option("--from", "sender", metavar="ADDRESS", help="Or REPORTGEN_SMTP_FROM.")
@click.pass_context
def send(context: click.Context, file: Path, to: Sequence[str], sender: str | None) -> None:
    """Send a written email through your SMTP server.

    FILE.eml is written by `build -o FILE.eml`.

    The environment names the server: REPORTGEN_SMTP_HOST and, where needed, REPORTGEN_SMTP_PORT,
    REPORTGEN_SMTP_USER, REPORTGEN_SMTP_PASSWORD and REPORTGEN_SMTP_SECURITY (starttls, the default; tls; none).
    """
    from reportgen.send import send

    terminal.say(f"Sent {file} to {', '.join(send(file, [*to, *context.args], sender))}")


def _with_one_baseline(options: dict[str, Any]) -> dict[str, Any]:
    baselines = options.get("baseline") or [None]
    if len(baselines) > 1:
        raise InputError(
            f"--baseline is given {len(baselines)} times, but takes one run. To rank several, name them all: "
            f"reportgen compare {shlex.join(baselines)} ..."
        )
    return options | {"baseline": baselines[0]}


def _compare_command(run: Path, output: Sequence[Path], options: dict[str, Any]) -> str:
    words = ["reportgen", "compare", str(run), *(word for path in output for word in ("-o", str(path)))]
    for name, value in options.items():
        if value is None or name in ("baseline", "only_new"):
            continue
        if isinstance(value, bool):
            words.append(flag_of(name if value else f"no_{name}"))
        else:
            words += [
                word for each in (value if isinstance(value, list) else [value]) for word in (flag_of(name), str(each))
            ]
    return shlex.join(words)


def _prepare(paths: Sequence[Path], redact: bool = False, compares: bool = False) -> bool:
    """Whether charts will be drawn."""
    from reportgen import charts, outputs

    outputs.check_paths(paths, redact, compares)
    if draws := outputs.draws_charts(paths):
        charts.start()
    return draws


def _write(run: Path, settings: Settings, paths: Sequence[Path]) -> None:
    draws = _prepare(paths, settings.redact)
    from reportgen import charts
    from reportgen.inputs.layout.overwriting import InputPaths  # slow to import, so after the renderer has started
    from reportgen.stats import sidecar

    InputPaths.of(run, settings).refuse_as_outputs(paths)
    sidecar.start()
    if draws:
        from reportgen.outputs.templating import compile_page

        threading.Thread(target=compile_page).start()

    def on_section(section: Section) -> None:
        if draws:
            charts.prefetch(section.blocks)

    with working(""), redacting(settings.redact):
        report = report_on(run, settings, on_section)
        report.save(*paths)
    _conclude(report, paths)


def _conclude(report: Report, paths: Sequence[Path]) -> None:
    terminal.say(terminal.summary(report, paths))
    if report.crashed:
        sys.exit(CRASHED)
    if not report.passed:
        raise GateTripped


def main() -> None:
    # The process is our own, so it may be tuned in ways that a Python caller's may not.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more would spin from the moment that NumPy loads
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    sys.setswitchinterval(SWITCH_SECONDS)
    atexit.register(gc.freeze)  # spares the collections with which Python ends
    sys.exit(exit_code_of(lambda: app(prog_name="reportgen", standalone_mode=False)))
