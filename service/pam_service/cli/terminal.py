"""Runs an offline command in the terminal, and prints its result."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import click

from pam_core.dispatch.offline import run_offline
from pam_core.report_formats import format_json, format_report
from pam_core.report_formats.outcome import format_outcome, format_remarks, what_came_out, wrapped
from pam_core.report_formats.text import format_summary, format_text, joined
from pam_core.reporting.rules import counted
from pam_schemas.contents import MemoryListing, SearchResult
from pam_schemas.report import Report
from pam_service.cli import next_steps
from pam_service.cli.given_paths import GivenPaths
from pam_service.cli.parameters import Sources, as_flags
from pam_service.cli.running import INVALID, fail, running

_HITS_ON_A_SCREEN = 5


def perform(
    name: str, sources: Sources, out: Path | None = None, form: str = "text", **options: Any
) -> None:
    # Only validation's findings lie in the files that were given.
    given = GivenPaths(sources) if name == "validate" and form != "json" else None
    limit = click.get_current_context().get_parameter_source("limit")
    if limit is click.core.ParameterSource.DEFAULT and form == "text" and sys.stdout.isatty():
        options["limit"] = _HITS_ON_A_SCREEN
    with running() as runtime:
        result = run_offline(name, given.sources if given else sources, options, runtime, out)
    if isinstance(result, Report):
        if given:
            given.restore_in(result)
        _finish(result, out)
    if form == "json":
        click.echo(format_json(result))
        return
    if name == "render" and not result.included:  # The text then holds only our own advice.
        result.text = as_flags(result.text)
    lines = _hits(result, options["offset"]) if name == "search" else _memories(result)
    click.echo((result.text if name == "render" else joined(lines)).encode(), nl=False)
    click.echo(format_remarks(result, as_flags), nl=False, err=True)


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


def inspect(sources: Sources, form: str) -> None:
    with running() as runtime:
        report = run_offline("validate", sources, {}, runtime)
    if report.kind == "unknown" or not report.summary.files:
        _finish(report)
    click.echo(format_json(report.summary) if form == "json" else format_summary(report).rstrip())
    if not report.valid:
        fail("The input is not valid. `validate` says why.", INVALID)


def sign(
    sources: Sources, key: BinaryIO, out: Path | None, ask_password: bool, form: str, **options: Any
) -> None:
    from pam_core import api

    match sources:
        case [Path() as path] if path.is_file() and path.suffix.lower() in (".json", ".zip"):
            out = out or path
    if out is None:
        raise click.UsageError("Say where the signed copy goes, with --out.")
    if ask_password:
        options["password"] = click.prompt("Password", hide_input=True, err=True).encode()
    with running() as runtime:
        report = api.sign(*sources, out=out, key=key.read(), runtime=runtime, **options)
    _finish(report, out)


def _finish(report: Report, out: Path | None = None) -> NoReturn:
    given = click.get_current_context().params
    if given["form"] != "text":
        click.echo(format_report(report, given["form"]), nl=False)
    elif out is None:
        steps = next_steps.mending(report, given["sources"])
        click.echo((format_text(report, as_flags) + (steps and f"\n{steps}")).encode(), nl=False)
    else:
        lead = what_came_out(report, f"Wrote {'the folder ' * out.is_dir()}{out}, which")
        if given.get("each_account"):
            bundles = counted(len(list(out.glob("*.zip"))), "bundle")
            lead = f"Wrote {bundles} to {out}. {out / 'accounts.json'} says whose each one is. "
            lead += what_came_out(report, "In all, the folder")
        text = format_outcome(report, lead, next_steps.after(report, out), as_flags)
        click.echo(text.encode(), nl=False)
    sys.exit(0 if report.valid else INVALID)


def _memories(listing: MemoryListing) -> Iterator[str]:
    for memory in listing.memories:
        words = "(pinned) " * memory.pinned + " ".join(memory.content.split())
        yield f"{memory.short_id:8}  {memory.date or 'undated':10.10}  {words}"
        if memory.reason:
            state = memory.status + (f" by {memory.superseded_by}" if memory.superseded_by else "")
            day = f" on {memory.retired_at.date()}" if memory.retired_at else ""
            yield f"{'':22}{state}{day}: {memory.reason}"
    if not listing.memories:
        yield "There are no memories to list. `extract` finds memories in chats."


def _hits(result: SearchResult, offset: int) -> Iterator[str]:
    for hit in result.hits:
        own = f"memory {hit.memory_id}" if hit.memory_id else f"chat {hit.conversation_id}"
        yield "  ".join(filter(None, [(hit.created_at or "")[:10], own, hit.role, hit.title]))
        yield from wrapped(hit.snippet, 3, "  ")
    end = offset + len(result.hits)
    more = f" To see the next ones, add --offset {end}." if end < result.total else ""
    yield f"Found {counted(result.total, 'hit')}.{more}"
