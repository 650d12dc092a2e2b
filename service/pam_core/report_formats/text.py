"""The report as people read it in a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from pam_core.reporting.controls import escaped
from pam_core.reporting.rules import counted
from pam_schemas.advice import Advice
from pam_schemas.catalogue import Severity
from pam_schemas.changes import Change, Merge
from pam_schemas.contents import Hit, SearchResult
from pam_schemas.conversion import Conversion, SkipReason
from pam_schemas.export import Export
from pam_schemas.extraction import Extraction
from pam_schemas.filtering import Filter
from pam_schemas.listing import MemoryListing
from pam_schemas.rendering import Rendering
from pam_schemas.report import Finding, Report

_KINDS = {
    "memory-store": "memory store",
    "conversation": "conversation",
    "embeddings": "embeddings file",
    "bundle": "bundle",
    "unknown": "input",
}
_NEXT_STEPS = {
    "export": "This is a provider's export. Convert it.",
    "text": "This is plain text. If it lists memories, convert it with `text_provider`.",
    "answer": "This is an answer to the digest. Send it to extract, with the chats.",
}
_FILES_NAMED = 10
_CHANGES_SHOWN = 5
_LONGEST_EXAMPLE = 90


def format_text(report: Report) -> bytes:
    blocks: list[Iterable[str]] = [[_verdict(report)]]
    blocks += [_news(report.merge)] if report.merge else []
    blocks += [_finding(severity, finding) for severity, finding in by_severity(report)]
    blocks += [_unlisted(report), _summary(report)]
    if report.advice:
        blocks.append(_advice(report.advice))
    if report.conversion:
        blocks.append(_conversion(report.conversion))
    if report.repair:
        blocks.append(_changes("Repair", report.repair.changes, report.repair.counts))
    if report.merge and not (report.export or report.filter or report.extraction or report.edit):
        blocks.append(_merge(report.merge))
    if report.edit:
        counts = {"made current": len(report.edit.added), "retired": len(report.edit.retired)}
        blocks.append([f"Edit: {counted(len(report.edit.ids), 'edit')} ({_tally(counts)})"])
    if report.export:
        blocks.append(_export(report.export))
    if report.filter:
        blocks.append(_filter(report.filter))
    if report.extraction:
        blocks.append(_extraction(report.extraction))
    return "\n".join(filter(None, map(_joined, blocks))).encode()


def _advice(advice: Advice) -> Iterator[str]:
    if advice.repair_helps:
        yield f"Repair would leave {counted(advice.errors_after_repair or 0, 'error')}."
    elif remark := advice.cause or _NEXT_STEPS.get(advice.input):
        yield remark


def format_summary(report: Report) -> str:
    """What the documents hold, without the verdict or the findings."""
    return _joined(_summary(report))


def format_warnings(warnings: list[Finding]) -> str:
    return "\n".join(_joined(_finding("warning", finding)) for finding in warnings)


def format_remarks(rendering: Rendering) -> str:
    """What a rendering tells beside its text."""
    blocks: list[Iterable[str]] = [_finding("warning", finding) for finding in rendering.warnings]
    if rendering.conversion:
        blocks.append(_conversion(rendering.conversion))
    if rendering.skip_reasons:
        blocks.append(_table("Memories", _skip_reasons(rendering.skip_reasons, "memories")))
    return "\n".join(map(_joined, blocks))


def format_hits(result: SearchResult) -> str:
    shown = f", {len(result.hits):,} shown" if len(result.hits) < result.total else ""
    blocks = [*map(_hit, result.hits), [counted(result.total, "hit") + shown]]
    return "\n".join(map(_joined, blocks))


def format_listing(listing: MemoryListing) -> str:
    lines = []
    for memory in listing.memories:
        words = "(pinned) " * memory.pinned + " ".join(memory.content.split())
        lines.append(f"{memory.short_id:8}  {memory.date or 'undated':10.10}  {words}")
        if memory.reason:
            state = memory.status + (f" by {memory.superseded_by}" if memory.superseded_by else "")
            day = f" on {memory.retired_at.date()}" if memory.retired_at else ""
            lines.append(f"{'':22}{state}{day}: {memory.reason}")
    return _joined(lines or ["There are no memories to list."])


def _hit(hit: Hit) -> Iterable[str]:
    about = [(hit.created_at or "")[:10], hit.role or hit.kind, hit.title]
    place = f"memory {hit.memory_id}" if hit.memory_id else f"conversation {hit.conversation_id}"
    return ["  ".join(filter(None, about)), f"  {hit.snippet}", f"  {place}"]


def by_severity(report: Report) -> Iterator[tuple[Severity, Finding]]:
    yield from (("error", finding) for finding in report.errors)
    yield from (("warning", finding) for finding in report.warnings)
    yield from (("note", finding) for finding in report.notes)


def place(finding: Finding) -> str:
    """`file:line:column`, as editors and terminals link it. Empty for the whole bundle."""
    parts = (finding.file, finding.line, finding.column) if finding.file else ()
    return ":".join(str(part) for part in parts if part)


def _joined(lines: Iterable[str]) -> str:
    return "".join(escaped(line) + "\n" for line in lines)


def _not_listed(report: Report) -> Counter[str]:
    return Counter(report.counts) - Counter(finding.code for _, finding in by_severity(report))


def _verdict(report: Report) -> str:
    totals: Counter[str] = Counter()
    not_listed = _not_listed(report)
    for severity, finding in by_severity(report):
        totals[severity] += 1 + not_listed.pop(finding.code, 0)
    verdict = f"{'Valid' if report.valid else 'Invalid'} {_KINDS[report.kind]}"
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


def _unlisted(report: Report) -> Iterator[str]:
    for code, count in _not_listed(report).items():
        yield f"... and {count:,} more of {code}"


def _table(title: str, rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    yield title
    yield from (f"  {label:<14} {value}" for label, value in rows)


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


def _summary(report: Report) -> Iterator[str]:
    summary = report.summary
    types = f" ({_tally(summary.memories_by_type)})" if summary.memories_by_type else ""
    rows = [
        ("kind", report.kind),
        ("files", f"{summary.files:,}"),
        ("memories", f"{summary.memories:,}{types}"),
        ("relations", f"{summary.relations:,}"),
        ("conversations", f"{summary.conversations:,}"),
        ("messages", f"{summary.messages:,}"),
        ("embeddings", f"{summary.embeddings:,}"),
        ("signature", summary.signature),
    ]
    return _table("Summary", rows)


def _conversion(conversion: Conversion) -> Iterator[str]:
    rows = [
        ("importer", f"{use.version} ({counted(use.files, 'file')})")
        for use in conversion.importers
    ]
    for kind, read in conversion.read.items():
        written, skipped = conversion.written.get(kind, 0), conversion.skipped.get(kind, 0)
        rows.append((kind, f"{read:,} read, {written:,} written, {skipped:,} skipped"))
        rows += _skip_reasons(conversion.skip_reasons, kind)
    rows += [("skipped line", f"{line.file}: {line.text}") for line in conversion.skipped_lines]
    if unlinked := len(conversion.unlinked_attachments):
        rows.append(("unlinked", f"{counted(unlinked, 'attachment')} that no message refers to"))
    if total := conversion.files_left_alone_total:
        rows += _named("left alone", counted(total, "file"), conversion.files_left_alone, total)
    return _table("Conversion", rows)


def _export(export: Export) -> Iterator[str]:
    rows = [("files", f"{export.files:,}")]
    for kind, skipped in export.skipped.items():
        if (written := export.written.get(kind, 0)) or skipped:
            rows.append((kind, f"{written:,} written, {skipped:,} skipped"))
            rows += _skip_reasons(export.skip_reasons, kind)
    for kind, ids in export.with_secrets.items():
        rows += _named("with secrets", f"{kind}: {len(ids):,}", ids, len(ids))
    return _table(f"Export to {export.to}", [*rows, ("next", export.how_to_import)])


def _filter(account: Filter) -> Iterator[str]:
    rows = []
    for kind, removed in account.removed.items():
        if (kept := account.kept.get(kind, 0)) or removed:
            rows.append((kind, f"{kept:,} kept, {removed:,} removed"))
            rows += [("", f"{r.count:,}: {r.reason}") for r in account.reasons if r.kind == kind]
    if account.redacted:
        rows.append(("redacted", _tally(account.redacted)))
    for label, what, names in (
        ("unknown", "named, and not in the input", account.unknown),
        (
            "still there",
            "conversations with a dropped memory's words",
            account.conversations_with_dropped_words,
        ),
        (
            "still there",
            "memories from removed conversations",
            account.memories_of_removed_conversations,
        ),
        ("not searched", "files that are not text", account.unsearched_attachments),
        ("unlinked", "files that no conversation refers to", account.unlinked_attachments),
    ):
        if names:
            rows += _named(label, f"{what}: {len(names):,}", names, len(names))
    return _table("Filter", rows)


def _extraction(account: Extraction) -> Iterator[str]:
    rows = [("lines", f"{account.proposed:,} read, {account.accepted:,} accepted")]
    for reason, count in account.rejected.items():
        lines = (line for line in account.refused if line.reason == reason != "duplicate")
        places = [f"{line.file}:{line.line} {line.text or ''}".strip() for line in lines]
        rows += _named("", f"{count:,} rejected: {reason}", places, len(places))
    rows.append(("memories", f"{len(account.added):,} added, {len(account.retired):,} retired"))
    if account.model:
        answered = account.parts - account.parts_failed
        rows.insert(
            0, ("model", f"{account.model} answered {answered:,} of {account.parts:,} parts")
        )
    if account.added and not account.model:
        rows.append(("next", "Export with `to=cleanup`, and send that answer to `extract` too."))
    if account.accepted:
        rows.append(("review", "List them with `memories --all`, and correct them with `edit`."))
    if days := ", ".join(f"{day} for {name}" for name, day in account.next_since.items()):
        rows.append(("later", f"With your next export, give the digest this `since`: {days}."))
    return _table("Extraction", rows)


def _named(label: str, heading: str, names: list[str], total: int) -> list[tuple[str, str]]:
    named = names[:_FILES_NAMED]
    more = [f"... and {total - len(named):,} more"] if total > len(named) else []
    return [(label, heading), *(("", line) for line in named + more)]


def _skip_reasons(reasons: list[SkipReason], kind: str) -> list[tuple[str, str]]:
    return [("", f"{each.count:,} skipped: {each.reason}") for each in reasons if each.kind == kind]


def _news(merge: Merge) -> Iterator[str]:
    if not merge.news and len(merge.inputs) > 1:
        yield "Nothing is new."
    for heading, count in sorted(merge.news.items()):
        yield f"{heading.capitalize()}: {count:,}"
        examples = merge.examples.get(heading, [])
        yield from (f"  {_shortened(words)}" for words in examples)
        if 0 < len(examples) < count:
            yield f"  ... and {count - len(examples):,} more"


def _shortened(words: str) -> str:
    line = " ".join(words[: 4 * _LONGEST_EXAMPLE].split())
    return line if len(line) <= _LONGEST_EXAMPLE else line[:_LONGEST_EXAMPLE] + "…"


def _merge(merge: Merge) -> Iterator[str]:
    for each in merge.contributions:
        overlaps = {"conversations": each.conversations, "memories": each.memories}
        rows = (
            (kind, f"{n.only:,} only here, {n.shared:,} shared, {n.extended:,} of those extended")
            for kind, n in overlaps.items()
        )
        yield from _table(f"From {each.input}", rows)
    if any(merge.kept_away.values()):
        yield f"Kept away, as a filter dropped them: {_tally(merge.kept_away)}"
    notable = (change for change in merge.changes if not change.code.endswith("-merged"))
    title = f"Merge of {', '.join(merge.inputs)}"
    yield from _changes(title, list(islice(notable, _CHANGES_SHOWN)), merge.counts)


def _changes(title: str, changes: list[Change], counts: Mapping[str, int]) -> Iterator[str]:
    total = sum(counts.values())
    yield f"{title}: {counted(total, 'change')}" + (f" ({_tally(counts)})" if counts else "")
    for change in changes:
        where = " ".join(filter(None, (change.file, change.pointer)))
        yield "  " + ": ".join(filter(None, (where, f"{change.message} [{change.code}]")))
    if total > len(changes) > 0:
        yield f"  ... and {total - len(changes):,} more"
