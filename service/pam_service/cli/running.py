"""Surrounds a command's work: it shows progress, and turns an error into words and an exit code."""

import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NoReturn

import click
import msgspec

from pam_core.documents.writers.drafts import remove_drafts_for_good
from pam_core.errors import InvalidInput, OwnerAmbiguous, PamError, UnusableFile
from pam_core.report_formats import format_json, format_report
from pam_core.report_formats.outcome import format_outcome, wrapped
from pam_core.report_formats.text import joined
from pam_core.reporting.rules import counted, encodable
from pam_core.runtime import Runtime
from pam_schemas.progress import Progress
from pam_service.cli import next_steps
from pam_service.cli.parameters import as_flags
from pam_service.cores import forking_runtime
from pam_service.settings import Settings, SettingsError

INVALID, COULD_NOT_RUN = 1, 2
_ACCOUNTS_ON_A_SCREEN = 10


@contextmanager
def running() -> Iterator[Runtime]:
    """Give the runtime that the PAM_* settings describe. An error ends the command."""
    # A draft is plaintext, and these signals would end the process without any cleaning up.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
            signal.signal(number, _end_without_drafts)
    try:
        with _progress_line() as on_progress:
            yield replace(forking_runtime(Settings.from_env()), on_progress=on_progress)
    except SettingsError as error:
        fail(str(error))
    except (PamError, OSError) as error:
        _explain(error if isinstance(error, PamError) else UnusableFile.of(error))


def fail(message: str, exit_code: int = COULD_NOT_RUN, *more: str) -> NoReturn:
    # A log gets the message as one line, so that it can be searched for.
    message = f"Error: {as_flags(message)}"
    lines = wrapped(message, 20) if sys.stderr.isatty() else message.split("\n")
    click.echo(joined([*lines, *more]), nl=False, err=True)
    sys.exit(exit_code)


def _explain(error: PamError) -> NoReturn:
    given = click.get_current_context().params
    if (form := given.get("form", "text")) == "json":  # A program gets what HTTP would answer.
        problem = msgspec.structs.replace(error.problem(), detail=encodable(str(error)))
        click.echo(format_json(problem))
    if isinstance(error, InvalidInput):
        if form != "text":
            click.echo(format_report(error.report, form), nl=False, err=True)
        elif not error.__cause__:  # A cause says more than the findings about what is not PAM.
            steps = next_steps.mending(error.report, given["sources"], error.input)
            text = format_outcome(error.report, f"Error: {as_flags(str(error))}", steps, as_flags)
            click.echo(text, nl=False, err=True)
            sys.exit(INVALID)
        fail(str(error), INVALID)
    if isinstance(error, OSError):
        fail(f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
    if isinstance(error, OwnerAmbiguous) and error.accounts:
        names = error.account_names or {}
        people = [
            f"  {own[:100]}  {names.get(own, '')[:60]} ({counted(records, 'record')})"
            for own, records in Counter(error.accounts).most_common(_ACCOUNTS_ON_A_SCREEN)
        ]
        last = "--format json lists everyone, and convert --each-account writes a bundle for each."
        fail(f"{str(error).partition(':')[0]}. ({error.code})", COULD_NOT_RUN, *people, last)
    fail(f"{error} ({error.code})")


def _end_without_drafts(number: int, _frame: object) -> None:
    remove_drafts_for_good()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


@contextmanager
def _progress_line() -> Iterator[Callable[[Progress], None]]:
    """A timer draws the line, so it also moves in silent phases. A thread would forbid forking."""
    began, latest = time.monotonic(), Progress("opening")

    def note(progress: Progress) -> None:
        nonlocal latest
        latest = progress

    def show(line: str) -> None:
        with suppress(OSError):  # The work goes on if the terminal is gone.
            os.write(2, f"\r\x1b[K{line}".encode())

    def draw(_number: int, _frame: object) -> None:
        share = f" {latest.bytes_done / latest.bytes_total:.0%}" if latest.bytes_total else ""
        chats = f", {counted(latest.conversations, 'chat')}" if latest.conversations else ""
        show(f"{latest.phase.capitalize()}{share}{chats}, {time.monotonic() - began:.0f} s")

    if is_shown := sys.stderr.isatty():
        signal.signal(signal.SIGALRM, draw)
        signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)
    try:
        yield note
    finally:
        if is_shown:
            signal.setitimer(signal.ITIMER_REAL, 0)
            show("")
