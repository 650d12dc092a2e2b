"""Mends a store's memories, and the references from one to another."""

from collections.abc import Set
from dataclasses import dataclass

from pam_core.documents.spooled import Items
from pam_core.editing.items import ItemList, block, text
from pam_core.editing.life import Decision, is_ours, life_of, note, status_of
from pam_core.editing.retiring import after, drop_successor
from pam_core.editing.sdk_form import write_sdk_form
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath
from pam_core.spec.instants import as_datetime, earliest
from pam_core.spec.integrity import content_hash


@dataclass(frozen=True)
class MemoryOutcomes:
    """Tells what became of the memories, so that what refers to them can follow."""

    present: Set[str] = frozenset()
    left_out: Set[str] = frozenset()
    # These memories were reworded, so an embedding no longer fits them.
    edited: Set[str] = frozenset()
    # False where a memory that is not here may still exist, as in the base of a delta.
    is_complete: bool = False

    def is_gone(self, memory_id: object) -> bool:
        if not isinstance(memory_id, str) or memory_id in self.present:
            return False
        return self.is_complete or memory_id in self.left_out


def mend_memories(
    memories: ItemList, left_out: Items, export_time: str, *, is_incremental: bool
) -> MemoryOutcomes:
    edited, log = set(memories.settle_ids(_is_as_hashed)), memories.log
    for path, memory in memories:
        _complete(memory, export_time, path, log)
        content = text(memory, "content")
        if content and memory.get("content_hash") != (digest := content_hash(content)):
            if not _is_as_hashed(memory):
                edited.add(text(memory, "id"))
                _note_rewording(memory, export_time)
            memory["content_hash"] = digest
            log.add("content-hash", "The content hash was recomputed.", *path, "content_hash")
        write_sdk_form(memory, path, log)
    is_complete = memories.is_readable and not is_incremental
    return MemoryOutcomes(memories.ids(), {text(m, "id") for m in left_out}, edited, is_complete)


def _is_as_hashed(memory: Json) -> bool:
    digest = content_hash(text(memory, "content")).removeprefix("sha256:")
    return digest in text(memory, "content_hash").lower()


def _note_rewording(memory: Json, export_time: str) -> None:
    """Our own hashes are right, so the person has changed the words, and no snapshot holds them."""
    is_readable = block(memory, "provenance") and block(memory, "temporal")
    if is_readable and is_ours(memory) and status_of(memory) == "active":
        earlier = life_of(memory).decision
        at = after(earlier.at if earlier else None, as_datetime(export_time))
        note(memory, decision=Decision("active", "person", "reworded", at), sightings=())


def _complete(memory: Json, export_time: str, path: JsonPath, log: ChangeLog) -> None:
    """Add what people leave out when they write a memory by hand."""
    temporal = memory.setdefault("temporal", {})
    if isinstance(temporal, dict) and "created_at" not in temporal:
        later = temporal.get("updated_at"), block(memory, "confidence").get("last_reinforced")
        temporal["created_at"] = earliest(later) or export_time
        message = "created_at was taken from the memory's other times, or from the export's."
        log.add("field-added", message, *path, "temporal", "created_at")
    provenance = memory.setdefault("provenance", {})
    if isinstance(provenance, dict) and "platform" not in provenance:
        provenance["platform"] = "manual"
        provenance.setdefault("extraction_method", "manual")
        log.add("field-added", "The platform was set to 'manual'.", *path, "provenance", "platform")


def mend_relations(
    store: Json, memories: ItemList, outcomes: MemoryOutcomes, export_time: str
) -> None:
    log = memories.log
    for path, memory in memories:
        if outcomes.is_gone(block(memory, "temporal").get("superseded_by")):
            drop_successor(memory, path, log)
    relations = ItemList(store, "relations", log)
    relations.drop(
        lambda relation: any(outcomes.is_gone(relation.get(end)) for end in ("from", "to")),
        "relation-removed",
        "The relation was removed, since one of its memories is not in the store.",
    )
    relations.settle_ids()
    for path, relation in relations:
        if "created_at" not in relation:
            relation["created_at"] = export_time
            log.add("field-added", "created_at was taken from the export.", *path, "created_at")
