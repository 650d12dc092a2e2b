"""Writes the note of one memory, with its links to its chat and to other memories."""

from collections import defaultdict
from functools import partial

from pam_core.exporter_kit import Contents
from pam_core.exporter_kit.markdown_text import one_line, plain
from pam_core.exporters.markdown.names import Attachments
from pam_core.exporters.markdown.notes import Note, as_tags, front_matter, platform_name
from pam_core.exporters.markdown.text import isolated
from pam_core.model import Json

_TO_ROOT = "../"
# As each end of a relation reads it.
_RELATIONS = {
    "supports": ("Supports", "Supported by"),
    "contradicts": ("Contradicts", "Contradicted by"),
    "extends": ("Extends", "Extended by"),
    "supersedes": ("Supersedes", "Superseded by"),
    "related_to": ("Related to", "Related to"),
    "derived_from": ("Derived from", "Source of"),
}

Related = list[tuple[str, Note]]


def relations_by_memory(contents: Contents, notes: dict[str, Note]) -> dict[str, Related]:
    related: dict[str, Related] = defaultdict(list)
    for relation in contents.bundle.items("relations"):
        start, end = relation["from"], relation["to"]
        if start in notes and end in notes:
            forwards, backwards = _RELATIONS[relation["type"]]
            related[start].append((forwards, notes[end]))
            related[end].append((backwards, notes[start]))
            contents.wrote("relations")
        else:
            contents.skip("relations", "a memory that they link is not exported")
    return related


def memory_note(
    memory: Json, note: Note, chat: Note | None, related: Related, attachments: Attachments
) -> str:
    text = isolated(memory["content"], partial(attachments.target, to_root=_TO_ROOT))
    platform = plain(platform_name(memory["provenance"]["platform"]))
    origin = f"- From {platform}" + (f", in {chat.link(_TO_ROOT)}" if chat else "")
    links = [origin, *(f"- {words} {other.link(_TO_ROOT)}" for words, other in related)]
    blocks = [_properties(memory, note), text, "## Context", "\n".join(links)]
    # A title made from the text would only repeat it.
    if summary := plain(memory.get("summary") or ""):
        blocks.insert(1, f"# {summary}")
    return "\n\n".join(blocks) + "\n"


def _properties(memory: Json, note: Note) -> str:
    times, confidence = memory["temporal"], memory.get("confidence", {})
    return front_matter(
        {
            "type": "Memory",
            "title": one_line(memory.get("summary") or "") or note.title,
            "date": note.date,
            "tags": as_tags(memory.get("tags", ())),
            "x-pam-id": memory["id"],
            "x-pam-type": memory.get("custom_type") or memory["type"],
            "x-pam-platform": memory["provenance"]["platform"],
            "x-pam-created": times["created_at"],
            "x-pam-updated": times.get("updated_at"),
            "x-pam-valid-from": times.get("valid_from"),
            "x-pam-valid-until": times.get("valid_until"),
            "x-pam-confidence": confidence.get("current", confidence.get("initial")),
        }
    )
