"""The command line: options, progress and exit codes. Heavy libraries load only once a command runs."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from reportgen import terminal
from reportgen.api import report_on
from reportgen.core.errors import redacting
from reportgen.core.report import Section
from reportgen.core.settings import OPTIONS, Settings, flag_of
from reportgen.core.settings_file import load_settings
from reportgen.exits import CRASHED, GateTripped, exit_code_of
from reportgen.version import __version__

_TYPES: dict[str, Any] = {"text": str, "number": float, "list": list[str], "limits": list[str], "flag": bool}

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="A table of predictions, or a folder of a run's files.")]


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command every option in Settings, in place of its **options."""
    signature = inspect.signature(command, eval_str=True)
    parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    for name, option in OPTIONS.items():
        flag = flag_of(name) + (f"/{flag_of('no_' + name)}" if option["kind"] == "flag" else "")
        declared = typer.Option(None, flag, metavar=option["metavar"] or None, help=option["help"], show_default=False)
        annotation = _TYPES[option["kind"]] | None
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=declared, annotation=annotation)
        )
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


def _show_version(asked: bool) -> None:
    if asked:
        print(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """One self-contained report on a trained model: how good it is, whether to trust it, and what to try next."""


@app.command()
@_with_settings
def build(
    run: RunPath,
    output: Annotated[
        list[Path] | None,
        typer.Option("-o", "--output", metavar="FILE", help=".html (report.html), .md, .eml, .json or .xml. Repeats."),
    ] = None,
    **options: Any,
) -> None:
    """Analyse a run and write reports."""
    _write(run, load_settings(run, options), output or [Path("report.html")])


@app.command("inspect")
@_with_settings
def inspect_run(run: RunPath, **options: Any) -> None:
    """Show how files and columns were understood, and what would unlock more checks."""
    settings = load_settings(run, options)
    from reportgen.inputs import load_run
    from reportgen.inputs.inspection import describe

    with redacting(settings.redact):
        terminal.say(describe(load_run(run, settings)))


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("reportgen-demo")) -> None:
    """Write a synthetic sample run and its reports."""
    from reportgen.demo import write_demo

    run = write_demo(folder)
    _write(run, load_settings(run, {}), [folder / f"report.{suffix}" for suffix in ("html", "md", "json")])


@app.command(context_settings={"allow_extra_args": True})
def send(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE.eml", help="An email written by `build -o FILE.eml`.")],
    to: Annotated[list[str], typer.Option("--to", metavar="ADDRESS...", help="The recipients.")],
    sender: Annotated[str | None, typer.Option("--from", metavar="ADDRESS", help="Or REPORTGEN_SMTP_FROM.")] = None,
) -> None:
    """Send a written email through your SMTP server.

    The environment names the server: REPORTGEN_SMTP_HOST and, where needed, REPORTGEN_SMTP_PORT,
    REPORTGEN_SMTP_USER, REPORTGEN_SMTP_PASSWORD and REPORTGEN_SMTP_SECURITY (starttls, the default; tls; none).
    """
    from reportgen.send import send

    terminal.say(f"Sent {file} to {', '.join(send(file, [*to, *context.args], sender))}")


def _write(run: Path, settings: Settings, paths: Sequence[Path]) -> None:
    from reportgen import charts, outputs

    outputs.check_paths(paths)
    draws = outputs.draws_charts(paths)
    if draws:
        charts.start()
    from reportgen.inputs.layout.overwriting import InputPaths  # slow to import, so after the renderer has started

    InputPaths.of(run, settings).refuse_as_outputs(paths)

    def on_section(section: Section) -> None:
        terminal.progress(section.title)
        if draws:
            charts.prefetch(section.blocks)

    try:
        with redacting(settings.redact):
            terminal.progress("Reading the run")
            report = report_on(run, settings, on_section)
            terminal.progress("Writing")
            report.save(*paths)
    finally:
        terminal.progress("")
    terminal.say(terminal.summary(report, paths))
    if report.crashed:
        raise typer.Exit(CRASHED)
    if not report.passed:
        raise GateTripped


def main() -> None:
    sys.exit(exit_code_of(lambda: app(prog_name="reportgen")))
