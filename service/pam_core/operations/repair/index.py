"""Brings the conversation index in line with the conversation files and the memories."""

from collections.abc import Collection
from typing import NamedTuple

from pam_core.documents.layout import stored_file
from pam_core.editing.index import derived_memories
from pam_core.editing.items import ItemList, block, text
from pam_core.editing.messages import in_known_order
from pam_core.model import Json
from pam_core.operations.repair.memories import MemoryOutcomes
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath, quoted


class BundleContents(NamedTuple):
    """Describes what the bundle holds besides its store."""

    # For each conversation that could be read, by its path: the entry that it would have.
    entries: dict[str, Json]
    paths: Collection[str]
    # False where a file that is not here may still exist.
    is_complete: bool


def mend_index(
    store: Json, memories: ItemList, outcomes: MemoryOutcomes, contents: BundleContents
) -> None:
    log = memories.log
    index = ItemList(store, "conversations_index", log)
    index.drop_copies()
    _follow_files(index, contents)
    deleted = index.drop(
        lambda entry: contents.is_complete and _lacks_file(entry, contents.paths),
        "conversation-removed",
        "The conversation's file is not in the bundle, so its index entry was removed.",
    )
    added = _add_unlisted(store, index, contents)
    known = index.ids() | {entry["id"] for entry in added}
    deleted_ids = {text(entry, "id") for entry in deleted}
    is_complete = bool(known) and outcomes.is_complete and all(text(e, "id") for _, e in index)
    for path, memory in memories:
        ref = text(provenance := block(memory, "provenance"), "conversation_ref")
        if ref and ref not in known and (is_complete or ref in deleted_ids):
            del provenance["conversation_ref"]
            provenance.pop("message_ref", None)
            message = "The conversation that this memory came from is not in the index."
            log.add("reference-removed", message, *path, "provenance", "conversation_ref")
    derived = derived_memories(memory for _, memory in memories)
    for path, entry in index:
        _rebuild_derived(entry, derived.get(text(entry, "id"), []), outcomes, path, log)
    for entry in added:
        if entry["id"] in derived:
            entry["derived_memories"] = derived[entry["id"]]


def _lacks_file(entry: Json, paths: Collection[str]) -> bool:
    path = stored_file(entry)
    return path is not None and path not in paths


def _follow_files(index: ItemList, contents: BundleContents) -> None:
    paths_by_id = {found["id"]: path for path, found in contents.entries.items() if found["id"]}
    for path, entry in index:
        same_id = paths_by_id.get(text(entry, "id"))
        if same_id and _lacks_file(entry, contents.paths):
            entry["storage"]["ref"] = same_id
            message = f"The conversation was found in {quoted(same_id)}."
            index.log.add("reference-corrected", message, *path, "storage", "ref")
        found = contents.entries.get(stored_file(entry) or same_id or "", {})
        if found.get("id") != entry.get("id") or entry.get("message_count") is None:
            continue
        if (count := found.get("message_count")) not in (None, entry["message_count"]):
            entry["message_count"] = count
            index.log.add("message-count", f"message_count is now {count}.", *path, "message_count")


def _add_unlisted(store: Json, index: ItemList, contents: BundleContents) -> list[Json]:
    ids, paths = index.ids(), {stored_file(entry) for _, entry in index}
    added: list[Json] = []
    for path, entry in contents.entries.items():
        is_usable = entry["id"] and entry["platform"] and entry["temporal"]
        if not is_usable or entry["id"] in ids or path in paths:
            continue
        if isinstance(entries := store.setdefault("conversations_index", []), list):
            ids.add(entry["id"])
            added.append(entry)
            entries.append(entry)
            message = f"The file {quoted(path)} was not listed, and now is."
            index.log.add("conversation-listed", message, "conversations_index")
    return added


def _rebuild_derived(
    entry: Json, derived: list[str], outcomes: MemoryOutcomes, path: JsonPath, log: ChangeLog
) -> None:
    given = entry.get("derived_memories", [])
    listed = [item for item in given if isinstance(item, str)] if isinstance(given, list) else []
    elsewhere = [
        item for item in listed if item not in outcomes.present and not outcomes.is_gone(item)
    ]
    rebuilt = in_known_order(derived + elsewhere, listed)
    if rebuilt != given:
        entry["derived_memories"] = rebuilt
        message = "derived_memories was rebuilt from the memories' conversation_ref."
        log.add("derived-rebuilt", message, *path, "derived_memories")
