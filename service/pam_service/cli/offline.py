"""The commands that call the library directly: no server, no Redis, no network."""

import sys
from pathlib import Path
from typing import Any, BinaryIO

import click

from pam_core import api
from pam_core.dispatch.offline import run_offline
from pam_core.dispatch.operation import Operation
from pam_core.dispatch.table import OPERATIONS, SERVED
from pam_core.report_formats import (
    format_hits,
    format_json,
    format_remarks,
    format_summary,
    format_warnings,
)
from pam_core.spec.signing import ALGORITHMS
from pam_schemas.options import ReportFormat, SearchOptions
from pam_schemas.rendering import Rendering
from pam_schemas.report import Report
from pam_service.cli.given_paths import GivenPaths
from pam_service.cli.parameters import FORMAT, OUTS, SOURCES, Sources, flags_for
from pam_service.cli.terminal import INVALID, finish, running

_TEXT_OR_JSON = click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text"
)


def _command(operation: Operation) -> click.Command:
    def run(
        sources: Sources,
        out: Path | None = None,
        report_format: ReportFormat = "text",
        **options: Any,
    ) -> None:
        # Only then do the findings lie in the files that were given.
        is_check = operation.result is Report and out is None
        given = GivenPaths(sources) if is_check and report_format != "json" else None
        with running(report_format) as runtime:
            inputs = given.sources if given else sources
            result = run_offline(operation.name, inputs, options, runtime, out)
        if isinstance(result, Rendering):
            click.echo(format_remarks(result), nl=False, err=True)
            click.echo(result.text.encode(), nl=False)
            return
        if given:
            given.restore_in(result)
        finish(result, report_format)

    parameters = [
        SOURCES,
        *([OUTS[operation.writes]] if operation.writes else []),
        *flags_for(operation.options),
        *([FORMAT] if operation.result is Report else []),
    ]
    return click.Command(operation.name, callback=run, params=parameters, help=_help(operation))


def _help(operation: Operation) -> str:
    return f"{operation.summary}.\n\n{operation.description}"


@click.command(params=[SOURCES])
@_TEXT_OR_JSON
def inspect(sources: Sources, form: ReportFormat) -> None:
    """Count what a PAM file, folder or archive holds."""
    with running(form) as runtime:
        report = api.validate(*sources, runtime=runtime)
    if report.kind == "unknown" or not report.summary.files:
        finish(report, form)
    if form == "json":
        click.echo(format_json(report.summary))
    else:
        click.echo(format_summary(report), nl=False)
    if not report.valid:
        click.echo("The input is not valid. `pam-service validate` says why.", err=True)
        sys.exit(INVALID)


@click.command(params=[SOURCES, *flags_for(SearchOptions)], help=_help(OPERATIONS["search"]))
@_TEXT_OR_JSON
def search(sources: Sources, form: ReportFormat, **options: Any) -> None:
    with running(form) as runtime:
        result = api.search(*sources, runtime=runtime, **options)
    if form == "json":
        click.echo(format_json(result))
    else:
        click.echo(format_warnings(result.warnings), nl=False, err=True)
        click.echo(format_hits(result).encode(), nl=False)


@click.command(params=[SOURCES, FORMAT], help=_help(OPERATIONS["sign"]))
@click.option("--key", required=True, type=click.File("rb"), help="A private key in PEM form.")
@click.option(
    "-o",
    "--out",
    type=click.Path(path_type=Path),
    help="A new folder, a .zip file or a .json file.  [default: replace the input file]",
)
@click.option("--algorithm", type=click.Choice(list(ALGORITHMS)), help="If not the key's usual.")
@click.option("--key-id", help="The signature's key_id.")
@click.option("--ask-password", is_flag=True, help="Ask for the password of an encrypted key.")
def sign(
    sources: Sources,
    key: BinaryIO,
    out: Path | None,
    ask_password: bool,
    report_format: ReportFormat,
    **options: Any,
) -> None:
    out = out or _file_to_replace(sources)
    password = (
        click.prompt("Password", hide_input=True, err=True).encode() if ask_password else None
    )
    with running(report_format) as runtime:
        report = api.sign(
            *sources, out=out, key=key.read(), password=password, runtime=runtime, **options
        )
    finish(report, report_format)


def _file_to_replace(sources: Sources) -> Path:
    match sources:
        case [Path() as path] if path.is_file() and path.suffix.lower() in (".json", ".zip"):
            return path
    raise click.UsageError("Say where the signed copy goes, with --out.")


COMMANDS = [*map(_command, SERVED.values()), inspect, search, sign]
