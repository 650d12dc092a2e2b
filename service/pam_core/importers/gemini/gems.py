"""The Takeout product named "Gemini": one bare `<div>` of labelled fields for all the Gems."""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Export, ImportedMemory, Sample, Snapshot
from pam_core.importer_kit.html_text import parse_fragment, require_shallow, to_plain_text
from pam_core.sources import Member

_LABEL = re.compile(r"<b>([^<]{1,40}?)\s*[:：]\s*</b>")
_BEGINNING = re.compile(r"\s*<div>\s*<b>Name:\s*</b>[^<]*<br\s*/?>\s*<b>")
BLANK = re.compile(r"\s*<div>\s*</div>\s*")


def is_gems(sample: Sample) -> bool:
    """In another language, or with no Gem in it, only its name tells what the file is."""
    return sample.is_html and bool(
        _BEGINNING.match(sample.glance) or sample.member.name.startswith("gemini_gems_data")
    )


def is_scheduled_actions(sample: Sample) -> bool:
    return sample.member.name.startswith("gemini_scheduled_actions_data") and sample.is_html


def read_gems(export: Export, member: Member) -> Iterator[ImportedMemory]:
    _, *pieces = _LABEL.split(export.read_text(member))
    gems: list[list[tuple[str, str]]] = []
    for label, html in zip(pieces[::2], pieces[1::2], strict=True):
        # The first label is the name's, in whatever language.
        if label in (pieces[0], "Name"):
            gems.append([])
        gems[-1].append((label, html))
    for fields in gems:
        with export.guard("memories"):
            yield _gem(fields, export)


def _gem(fields: list[tuple[str, str]], export: Export) -> ImportedMemory:
    fact = ImportedMemory("", "instruction", tags=["gem"])
    is_english = any("instructions" in label.lower() for label, _ in fields)
    for position, (label, html) in enumerate(fields):
        require_shallow(html, export.limits)
        text = to_plain_text(html).strip()
        links = parse_fragment(html).css("a")
        if "instructions" in label.lower() or (position == 1 and not (is_english or links)):
            fact.content = f"{fact.content}\n\n{text}".strip()
        elif position == 0:
            fact.summary, fact.snapshot = text, Snapshot(f"gem {text}", "text") if text else None
        elif links:
            # The addresses are private download links, and stay out.
            fact.raw["files"] = [link.text() for link in links]
            export.skip("attachments", "the export holds only a link", len(links))
        elif text:
            fact.raw[label] = text
    return fact
