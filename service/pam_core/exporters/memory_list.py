"""The current memories as plain items, for an app or a memory store such as mem0."""

from collections.abc import Iterator

import msgspec

from pam_core.editing.life import life_of
from pam_core.exporter_kit import JSON_ARRAY, Contents, RecordExporter
from pam_schemas.catalogue import ExporterInfo


def records(contents: Contents) -> Iterator[bytes]:
    for memory in contents.memories():
        item = {key: memory.get(key) for key in ("id", "content", "type", "custom_type", "summary")}
        item["tags"] = memory.get("tags", [])
        item["status"] = "deprecated" if memory.get("status") == "deprecated" else None
        for key in ("created_at", "updated_at", "valid_from", "valid_until"):
            item[key] = memory["temporal"].get(key)
        if life_of(memory).date_guessed:  # Its reader would take the guess for a known date.
            del item["created_at"]
        yield msgspec.json.encode({key: value for key, value in item.items() if value is not None})
        contents.wrote("memories")


EXPORTER = RecordExporter(
    info=ExporterInfo(
        to="memory-list",
        name="Memory list",
        result="One JSON array with an item for each memory.",
        keeps="Each memory's `id`, `content`, `type`, `summary`, `tags` and dates.",
        lacks="Conversations, attachments, and the memories' relations, confidence and origins.",
        how_to_import="Read it in your own program. For mem0, pass each item's `content` to `add` "
        "with `infer=False`, and its other fields as `metadata`.",
        tried=True,
        evidence="The library mem0ai 2.2.1 took the items and gave them back unchanged.",
    ),
    file_name="memories.json",
    framing=JSON_ARRAY,
    records=records,
    can_split=False,
)
