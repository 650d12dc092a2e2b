"""Derives the conversation index from the conversations and the memories."""

from collections.abc import Iterable

from pam_core.editing.items import block, text
from pam_core.model import Json


def entry_for(conversation: Json, path: str, message_count: int | None) -> Json:
    entry = {
        "id": text(conversation, "id"),
        "platform": text(block(conversation, "provider"), "name"),
        "title": conversation.get("title"),
        "message_count": message_count,
        "temporal": block(conversation, "temporal"),
        "tags": conversation.get("tags") or None,
        "storage": {"type": "file", "ref": path, "format": "json"},
    }
    return {field: value for field, value in entry.items() if value is not None}


def derived_memories(memories: Iterable[Json]) -> dict[str, list[str]]:
    derived: dict[str, list[str]] = {}
    for memory in memories:
        if (ref := text(block(memory, "provenance"), "conversation_ref")) and text(memory, "id"):
            derived.setdefault(ref, []).append(memory["id"])
    return derived
