"""Runs an offline command in the terminal: progress, reports, errors and exit codes."""

import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import click
import msgspec

from pam_core.dispatch.offline import run_offline
from pam_core.documents.writers.drafts import remove_drafts_for_good
from pam_core.errors import InvalidInput, OwnerAmbiguous, PamError, UnusableFile
from pam_core.report_formats import format_json, format_report
from pam_core.report_formats.text import (
    format_hits,
    format_listing,
    format_remarks,
    format_summary,
    format_warnings,
)
from pam_core.reporting.controls import escaped
from pam_core.reporting.rules import encodable
from pam_core.runtime import Runtime
from pam_schemas.options import ReportFormat
from pam_schemas.progress import Progress
from pam_schemas.rendering import Rendering
from pam_schemas.report import Report
from pam_service.cli.given_paths import GivenPaths
from pam_service.cli.parameters import Sources
from pam_service.cores import forking_runtime
from pam_service.settings import Settings, SettingsError

INVALID = 1
COULD_NOT_RUN = 2


def perform(
    name: str,
    sources: Sources,
    out: Path | None = None,
    report_format: ReportFormat = "text",
    **options: Any,
) -> None:
    # Only validation's findings lie in the files that were given.
    given = GivenPaths(sources) if name == "validate" and report_format != "json" else None
    with running(report_format) as runtime:
        result = run_offline(name, given.sources if given else sources, options, runtime, out)
    if isinstance(result, Report):
        if given:
            given.restore_in(result)
        finish(result, report_format)
    if report_format == "json":
        click.echo(format_json(result))
    elif isinstance(result, Rendering):
        click.echo(format_remarks(result), nl=False, err=True)
        click.echo(result.text.encode(), nl=False)
    else:
        click.echo(format_warnings(result.warnings), nl=False, err=True)
        text = format_listing(result) if name == "memories" else format_hits(result)
        click.echo(text.encode(), nl=False)


def edit(kind: str | None, **options: Any) -> None:
    edits = [
        *({"id": own, "status": "active"} for own in options.pop("restore")),
        *({"id": own, "pinned": True} for own in options.pop("pin")),
        *({"id": own, "pinned": False} for own in options.pop("unpin")),
        *({"id": own, "content": words} for own, words in options.pop("reword")),
        *({"id": own, "status": "retracted"} for own in options.pop("retract")),
        *({"type": kind, "content": words} for words in options.pop("add")),
    ]
    if not edits:
        raise click.UsageError("Give --add, --reword, --retract, --restore, --pin or --unpin.")
    perform("edit", edits=edits, **options)


def inspect(sources: Sources, report_format: ReportFormat) -> None:
    with running(report_format) as runtime:
        report = run_offline("validate", sources, {}, runtime)
    if report.kind == "unknown" or not report.summary.files:
        finish(report, report_format)
    if report_format == "json":
        click.echo(format_json(report.summary))
    else:
        click.echo(format_summary(report), nl=False)
    if not report.valid:
        click.echo("The input is not valid. `pam-service validate` says why.", err=True)
        sys.exit(INVALID)


def sign(
    sources: Sources,
    key: BinaryIO,
    out: Path | None,
    ask_password: bool,
    report_format: ReportFormat,
    **options: Any,
) -> None:
    from pam_core import api

    match sources:
        case [Path() as path] if path.is_file() and path.suffix.lower() in (".json", ".zip"):
            out = out or path
    if out is None:
        raise click.UsageError("Say where the signed copy goes, with --out.")
    if ask_password:
        options["password"] = click.prompt("Password", hide_input=True, err=True).encode()
    with running(report_format) as runtime:
        report = api.sign(*sources, out=out, key=key.read(), runtime=runtime, **options)
    finish(report, report_format)


@contextmanager
def running(report_format: ReportFormat = "text") -> Iterator[Runtime]:
    """The runtime that the PAM_* settings describe. An error ends the command with its cause."""
    _leave_no_draft_when_ended()
    try:
        with _progress_bar() as on_progress:
            yield replace(forking_runtime(Settings.from_env()), on_progress=on_progress)
    except InvalidInput as error:
        click.echo(format_report(error.report, report_format), nl=False, err=True)
        _print_problem(error, report_format)
        _fail(str(error), INVALID)
    except SettingsError as error:
        _fail(str(error), COULD_NOT_RUN)
    except OSError as error:
        _print_problem(
            error if isinstance(error, PamError) else UnusableFile.of(error), report_format
        )
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}.", COULD_NOT_RUN)
    except PamError as error:
        _print_problem(error, report_format)
        others = "" if report_format == "json" else _unnamed_accounts(error)
        _fail(f"{error} ({error.code}){others}", COULD_NOT_RUN)


def _leave_no_draft_when_ended() -> None:
    """A draft is plaintext, and these signals would end the process without any cleaning up."""

    def end(number: int, frame: object) -> None:
        remove_drafts_for_good()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
            signal.signal(number, end)


def finish(report: Report, report_format: ReportFormat) -> NoReturn:
    click.echo(format_report(report, report_format), nl=False)
    sys.exit(0 if report.valid else INVALID)


def _print_problem(error: PamError, report_format: ReportFormat) -> None:
    """A program that asked for JSON gets what the HTTP API would answer."""
    if report_format == "json":
        problem = error.problem()
        problem = msgspec.structs.replace(problem, detail=encodable(problem.detail))
        click.echo(format_json(problem))


def _unnamed_accounts(error: PamError) -> str:
    """Those of a large team, of which the message names only some."""
    accounts = Counter(error.accounts if isinstance(error, OwnerAmbiguous) else None)
    return "".join(
        f"\n  {account[:100]!r} ({count:,} records)"
        for account, count in accounts.most_common()[OwnerAmbiguous.MOST_NAMED :]
    )


def _fail(message: str, exit_code: int) -> NoReturn:
    click.echo("Error: " + "\n".join(map(escaped, message.split("\n"))), err=True)
    sys.exit(exit_code)


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None]]:
    if not sys.stderr.isatty():
        yield lambda progress: None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        "{task.description}",
        rich.BarColumn(),
        rich.DownloadColumn(),
        "{task.fields[chats]}",
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None, chats="")

        def show(progress: Progress) -> None:
            bar.update(
                task,
                description=progress.phase.capitalize(),
                completed=progress.bytes_done,
                total=progress.bytes_total or None,
                chats=f"{progress.conversations:,} conversations" if progress.conversations else "",
            )

        yield show
