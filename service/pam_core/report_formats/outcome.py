"""Tells on one screen what an operation made, and what needs attention. JSON has the rest."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from unicodedata import east_asian_width

from pam_core.report_formats.text import Reword, by_severity, joined, place
from pam_core.reporting.controls import escaped
from pam_core.reporting.findings import LISTED_PER_CODE
from pam_core.reporting.rules import counted
from pam_schemas.changes import Merge, Repair
from pam_schemas.conversion import SkipReason
from pam_schemas.extraction import REJECTIONS, Extraction
from pam_schemas.rendering import Rendering
from pam_schemas.report import Report, Summary

HEIGHT, WIDTH = 24, 100

# A warning with another code comes before these, which are the first to lose their explanation.
_LEAST_URGENT = (
    *("attachment-missing", "text-truncated", "content-unknown", "conversation-repeated"),
    *("grouping-guessed", "link-repaired", "json-encoding", "time-guessed"),
)
# Every ChatGPT export has such files, and nobody expects anything to come of them.
_BOOKKEEPING = re.compile(
    r"(?:.*/)?(?:chat\.html|(?:message_feedback|model_comparisons|user_settings|ads|shopping"
    r"|(?:shared|sectioned)_conversations)\.json)"
)
# A sentence, or a heading with a list that is cut to the room that there is.
Fact = str | tuple[str, Sequence[str]]


def format_outcome(
    report: Report, lead: str, steps: str = "", reword: Reword = str, height: int = HEIGHT
) -> str:
    """Shorten the lists until all fits, and then name the least urgent findings by code alone."""
    facts, kinds = [lead, *_work(report, reword), *_losses(report, reword)], _kinds(report, reword)
    details = [(room, len(kinds)) for room in (10, 5, 3, 2, 1)]
    for room, explained in details + [(0, n) for n in range(len(kinds), -1, -1)]:
        attention = [line for _, lines in kinds[:explained] for line in lines]
        if rest := ", ".join(label for label, _ in kinds[explained:]):
            attention += wrapped(reword(f"`format=json` explains these too: {rest}."), 8)
        told = [line for fact in facts for line in _lines(fact, room)]
        text = "\n".join(filter(None, (joined(told), joined(attention), steps)))
        if text.count("\n") <= height:
            break
    return text


def format_remarks(result: Any, reword: Reword = str) -> str:
    """Tell the warnings beside a result that is itself a text, and what a rendering left out."""
    counts = getattr(result, "counts", {})
    report, lead = Report(True, "bundle", [], result.warnings, [], counts, Summary()), ""
    if isinstance(result, Rendering):
        report.conversion = result.conversion
        held = {each.reason: each.count for each in result.skip_reasons}
        held[reword("beyond `max_chars`")] = result.left_out
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in held.items() if count)
        lead = reasons and f"These memories were not passed on: {reasons}."
    return format_outcome(report, lead, "", reword, HEIGHT // 2)


def what_came_out(report: Report, name: str = "The result") -> str:
    summary, export = report.summary, report.export
    held = {kind: getattr(summary, kind) for kind in ("conversations", "messages", "memories")}
    files = f" in {export.files:,} files" if export and export.files > 1 else ""
    state = "" if report.valid else " It is not valid yet."
    state += " Its signature is verified." if summary.signature == "verified" and not export else ""
    return f"{name} holds {_amounts(export.written if export else held)}{files}.{state}"


def wrapped(text: str, most_lines: int, indent: str = "") -> list[str]:
    """Make printable lines. A wide character is padded meanwhile, since it takes two columns."""
    text = escaped(text[: 2 * WIDTH * most_lines])
    padded = "".join(each + "\0" * (east_asian_width(each) in "WF") for each in text)
    lines = textwrap.TextWrapper(WIDTH - 2, indent, "  ", break_on_hyphens=False).wrap(padded)
    cut = "\n".join(lines[:most_lines]) + "…" * (len(lines) > most_lines)
    return cut.replace("\0", "").splitlines()


def _lines(fact: Fact, room: int) -> list[str]:
    if isinstance(fact, str):
        return wrapped(fact, 5)
    heading, items = fact
    if room < 2 or len(items) < 2:
        return wrapped(f"{heading} {'; '.join(items)}", min(room + 1, 2)) if items else []
    lines = [line for item in items[:room] for line in wrapped(item, 1 + (room > 3), "  ")]
    return [heading, *lines, *["  …"] * (len(items) > room)]


def _kinds(report: Report, reword: Reword) -> list[tuple[str, list[str]]]:
    """Give each code once, the most urgent first, as a short label and as its explanation."""
    places = {}
    if report.filter:
        places["filter-unknown"] = report.filter.unknown
        places["attachments-unsearched"] = report.filter.unsearched_attachments
    if report.export:
        places["secrets-exported"] = [ids[0] for ids in report.export.with_secrets.values()]
    kinds: dict[str, tuple[str, list[str]]] = {}
    for severity, finding in by_severity(report):
        if (code := finding.code) not in kinds:
            count = report.counts.get(code) or sum(each.code == code for each in report.warnings)
            more = " or more" * (code not in report.counts and count == LISTED_PER_CODE)
            label = f"{code} ({count:,}{more} times)" if count > 1 else code
            where = place(finding) or next(iter(places.get(code, ())), "")
            where = where and f"{'…' * (len(where) > 80)}{where[-80:]}. "
            where = where and ("See " if finding.file else "One is ") + where
            lead = f"{severity.capitalize()} {label}{', the first' * (count > 1)}"
            lines = wrapped(f"{lead}: {reword(finding.message)}", 4)
            kinds[code] = label, lines + wrapped(where + reword(finding.hint), 3, "  ")
    last = [kinds.pop(code) for code in _LEAST_URGENT if code in kinds]
    return [*kinds.values(), *last]


def _work(report: Report, reword: Reword) -> Iterator[Fact]:
    if merge := report.merge:
        yield "Nothing is new." if not merge.news and len(merge.inputs) > 1 else ""
        for heading, count in sorted(merge.news.items()):
            words = [
                f"“{' '.join(each[:999].split())}”" for each in merge.examples.get(heading, ())
            ]
            news = _amounts({heading: count})
            yield (f"{news}:", words) if words else f"{news}."
        if any(merge.kept_away.values()):
            yield f"You dropped {_amounts(merge.kept_away)} before, which did not come back."
    if changed := report.repair or report.merge:
        yield "Changed:", list(_changes(changed))
    if report.edit:
        yield f"Made {counted(len(report.edit.ids), 'edit')}."
    if report.extraction:
        yield from _extraction(report.extraction, reword)
    if report.export and report.export.files:
        yield reword(report.export.how_to_import)


def _losses(report: Report, reword: Reword) -> Iterator[Fact]:
    def listed(reasons: list[SkipReason]) -> list[str]:
        # Repeats are many and lose nothing, so they come last.
        reasons = sorted(reasons, key=lambda each: "already" in each.reason)
        return [f"{_amounts({each.kind: each.count})}: {reword(each.reason)}" for each in reasons]

    if chosen := report.filter:
        yield "Removed:", listed(chosen.reasons)
        yield "Redacted:", [f"{kind} ({counted(n, 'time')})" for kind, n in chosen.redacted.items()]
        unmatched = [f"word {at}" for at, count in enumerate(chosen.word_counts, 1) if not count]
        yield reword("These of `redact_words` matched nothing:"), unmatched
        ids = chosen.memories_of_removed_conversations
        yield reword("Memories from the removed chats stay, unless you `drop` them too:"), ids
        yield "Kept, though no chat refers to them:", chosen.unlinked_attachments
    if conversion := report.conversion:
        yield "Not converted:", listed(conversion.skip_reasons)
        yield "Skipped lines:", [line.text for line in conversion.skipped_lines]
        unread = [path for path in conversion.files_left_alone if not _BOOKKEEPING.fullmatch(path)]
        total = conversion.files_left_alone_total - len(conversion.files_left_alone) + len(unread)
        yield f"Nothing was taken from {counted(total, 'file')}, such as", unread[:1]
    if report.export:
        yield "Not exported:", listed(report.export.skip_reasons)


def _extraction(account: Extraction, reword: Reword) -> Iterator[Fact]:
    lines = f"{account.accepted:,} of {counted(account.proposed, 'line')}"
    added = counted(len(account.added), "memory", "memories")
    yield f"Accepted {lines}, which added {added} and retired {len(account.retired):,}."
    firsts = {line.reason: f" (see {line.file}:{line.line})" for line in reversed(account.refused)}
    refused = [
        f"{counted(account.rejected[reason], 'line')}{firsts.get(reason, '')}: {meaning}"
        for reason, meaning in REJECTIONS.items()
        if reason in account.rejected
    ]
    yield "Refused:", refused
    yield "Refused lines:", [line.text for line in account.refused if line.text]
    # One day for all would stay for ever at the platform that the person left first.
    days = [f"{reword(f'`since={day}`')} for {name}" for name, day in account.next_since.items()]
    yield "Once the whole digest is answered, make the digest of your next export with:", days


def _changes(account: Repair | Merge) -> Iterator[str]:
    """Give the first of each kind. What a merge unites or keeps away is told among its news."""
    firsts = {change.code: change for change in reversed(account.changes)}
    for code, count in account.counts.items():
        if (first := firsts.get(code)) and not code.endswith(("merged", "field-replaced", "away")):
            lead = f"{code} {count:,} times, first at" if count > 1 else "At"
            yield f"{lead} {first.pointer or first.file or 'the store'}: {first.message}"


def _amounts(counts: Mapping[str, int]) -> str:
    """Give "2 chats and 1 memory", from counts by plural nouns."""
    named = {kind.replace("conversations", "chats"): n for kind, n in counts.items() if n}
    *first, last = [
        counted(count, kind.replace("ies", "y").removesuffix("s"), kind)
        for kind, count in named.items()
    ] or ["nothing"]
    return f"{', '.join(first)} and {last}" if first else last
