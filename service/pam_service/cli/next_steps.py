"""Suggests what to do after a command, as commands that can be pasted."""

import os
import shlex
from itertools import count
from pathlib import Path

import click

from pam_core.report_formats.text import joined
from pam_schemas.options import InputOptions
from pam_schemas.report import Report
from pam_service.cli.parameters import PROGRAM, Sources


def mending(report: Report, sources: Sources, name: str | None = None) -> str:
    """Give the step for the input at fault, which among several is the one of this name."""
    paths = [each for each in sources if isinstance(each, Path)]
    named = [path for path in paths if any(path.name == error.file for error in report.errors)]
    at_fault = named or [path for path in paths if path.name == name] or sources
    if len(at_fault) > 1 or isinstance(path := at_fault[0], bytes) or not report.errors:
        return ""
    if report.counts.keys() & {"bundle-store-missing", "document-unknown"}:
        return _step("convert it, if it is an export", "convert", path, *_to("mine", ".zip"))
    if not report.summary.files or (report.kind == "unknown" and path.suffix != ".json"):
        return ""
    out = _to("repaired", ".json" if path.suffix == ".json" else ".zip")
    return _step("mend what has one obvious answer", "repair", path, *out)


def after(report: Report, out: Path) -> str:
    """Give the two steps that come next in a move."""
    context, steps = click.get_current_context(), []
    name, memories, chats = context.command.name, report.summary.memories, report.summary.messages
    if not report.valid:
        return _step("see each error that is left to correct by hand", "validate", out)
    if report.export and report.export.files and report.export.to in ("digest", "cleanup"):
        return _reading_the_answer(report)
    if report.export or context.params.get("each_account"):
        return ""
    if memories and name in ("convert", "merge", "extract"):
        steps.append(_step("review the memories", "memories", out, "--all"))
    if chats and name in ("convert", "merge"):
        since = " (add --since to skip those that it has read)" * (name == "merge")
        steps.append(_export(f"have an assistant find memories in the chats{since}", out, "digest"))
    if report.extraction and report.extraction.added and not report.extraction.model:
        steps.append(_export("have an assistant find outdated memories", out, "cleanup"))
    if memories:
        steps.append(_step("get the memories as text for your next assistant", "render", out))
    if chats:
        steps.append(_export("get the chats as notes", out, "markdown"))
    return "".join(steps[:2])


def _reading_the_answer(report: Report) -> str:
    """An answer fits the chats only as they were read for the request, so the flags stay."""
    given, purpose = click.get_current_context().params, "read the answer, saved under this name"
    words: list[object] = ["-" if isinstance(each, bytes) else each for each in given["sources"]]
    is_archive = len(words) == 1 and str(words[0]).endswith(".zip") and not report.conversion
    is_changed = given["redact"] or given["redact_words"] or given["owner_id"]
    out = ("-o", words[0]) if is_archive and not is_changed else _to("mine", ".zip")
    words += [_to("answer", ".txt")[1], *out]
    for name in ("since", *InputOptions.__struct_fields__):
        if (value := given[name]) and name != "redact_words":
            words += [f"--{name.replace('_', '-')}", ",".join(value) if name == "redact" else value]
    if (hidden := given["redact_words"]) is not None:  # Private words are never printed.
        purpose += " (type your words at the end)" if hidden else ""
        words += ["--redact-words"] if hidden else ["--redact-words", ""]
    return _step(purpose, "extract", *words)


def _export(purpose: str, bundle: Path, destination: str) -> str:
    return _step(purpose, "export", bundle, "--to", destination, *_to(destination))


def _step(purpose: str, *words: object) -> str:
    # A path that begins with a hyphen would be read as a flag.
    texts = (f"./{w}" if isinstance(w, Path) and str(w)[0] == "-" else str(w) for w in words)
    return joined([f"To {purpose}:", f"  {PROGRAM} {shlex.join(texts)}"])


def _to(stem: str, suffix: str = "") -> tuple[str, str]:
    """Give the flag for an output that replaces nothing."""
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return "-o", next(name for name in names if not os.path.lexists(name))
