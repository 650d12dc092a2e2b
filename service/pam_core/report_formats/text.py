"""Writes a validation's report for people, with every listed finding at its place."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec.structs import asdict

from pam_core.reporting.controls import escaped
from pam_core.reporting.rules import counted
from pam_schemas.advice import Advice
from pam_schemas.catalogue import Severity
from pam_schemas.report import Finding, Report

# Puts our own sentences, and never the user's words, into the terms of an interface.
Reword = Callable[[str], str]

_KINDS = {"memory-store": "memory store", "embeddings": "embeddings file", "unknown": "input"}
_ADVICE = {
    "export": "This is a provider's export. Convert it.",
    "text": "This is plain text. If it lists memories, convert it with `text_provider`.",
    "answer": "This is an answer to the digest. Give it to `extract`, together with the chats.",
}


def format_text(report: Report, reword: Reword = str) -> str:
    unlisted = Counter(report.counts) - Counter(each.code for _, each in by_severity(report))
    blocks = [
        joined([_verdict(report, unlisted.copy())]),
        *(joined(_finding(severity, finding)) for severity, finding in by_severity(report)),
        joined(f"... and {count:,} more of {code}" for code, count in unlisted.items()),
        format_summary(report) if report.kind != "unknown" and report.summary.files else "",
        joined([reword(advice)]) if report.advice and (advice := _advice(report.advice)) else "",
    ]
    return "\n".join(filter(None, blocks))


def format_summary(report: Report) -> str:
    """Tell what the documents hold, without the verdict or the findings."""
    rows: dict[str, Any] = {"kind": report.kind} | asdict(report.summary)
    if types := ", ".join(f"{name} {n}" for name, n in rows.pop("memories_by_type").items()):
        rows["memories"] = f"{rows['memories']} ({types})"
    return joined(["Summary", *(f"  {label:<14} {value}" for label, value in rows.items())])


def by_severity(report: Report) -> Iterator[tuple[Severity, Finding]]:
    yield from (("error", finding) for finding in report.errors)
    yield from (("warning", finding) for finding in report.warnings)
    yield from (("note", finding) for finding in report.notes)


def place(finding: Finding) -> str:
    """Give `file:line:column`, which editors and terminals link, or nothing for a whole bundle."""
    parts = (finding.file, finding.line, finding.column) if finding.file else ()
    return ":".join(str(part) for part in parts if part)


def joined(lines: Iterable[str]) -> str:
    return "".join(escaped(line) + "\n" for line in lines)


def _verdict(report: Report, unlisted: Counter[str]) -> str:
    totals: Counter[str] = Counter()
    for severity, finding in by_severity(report):
        totals[severity] += 1 + unlisted.pop(finding.code, 0)
    verdict = f"{'Valid' if report.valid else 'Invalid'} {_KINDS.get(report.kind, report.kind)}"
    if totals:
        verdict += ": " + ", ".join(counted(count, noun) for noun, count in totals.items())
    if not report.valid and not report.errors:
        verdict += " (strict: warnings count as errors)"
    return verdict


def _finding(severity: Severity, finding: Finding) -> Iterator[str]:
    yield ": ".join(filter(None, (place(finding), severity, f"{finding.message} [{finding.code}]")))
    if finding.pointer:
        yield f"  at:   {finding.pointer}"
    for row in finding.excerpt or ():
        before, after = "…" * (row.column > 1), "…" * row.continues
        yield f"  {'>' if row.line == finding.line else ' '}{row.line:>5} {before}{row.text}{after}"
    yield f"  hint: {finding.hint}"


def _advice(advice: Advice) -> str:
    if advice.repair_helps:
        return f"Repair would leave {counted(advice.errors_after_repair or 0, 'error')}."
    return advice.cause or _ADVICE.get(advice.input, "")
