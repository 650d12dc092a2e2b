"""Gathers the memories, relations and embeddings of a merge.

Every reference follows the memory or conversation that it meant in its own lineage.
"""

from collections.abc import Iterator

from pam_core.bundles.bundle import Bundle
from pam_core.documents.layout import EMBEDDINGS_FILE
from pam_core.documents.spooled import SpooledList
from pam_core.editing.evidence import origins_in, sources_of
from pam_core.editing.forgetting import forget, note_forgotten, requests_in
from pam_core.editing.ids import FreeIds
from pam_core.editing.life import is_retired, is_set_by_hand, life_of, status_of
from pam_core.editing.retiring import drop_successor, retire
from pam_core.editing.snapshots import settle
from pam_core.model import Json
from pam_core.operations.merge.contributions import count_memory
from pam_core.operations.merge.conversations import Conversations
from pam_core.operations.merge.inputs import Lineage, LocatedItem
from pam_core.operations.merge.memories import Group, group_memories, origins_of, unite
from pam_core.reporting.rules import quoted
from pam_core.spec.quotes import wording
from pam_schemas import PAM_VERSION
from pam_schemas.official import SCHEMA_NAMES


def add_contents(result: Bundle, lineages: list[Lineage], conversations: Conversations) -> None:
    scratch = result.source.scratch
    embeddings = SpooledList.of((), scratch)
    groups = group_memories(lineages)
    memories = SpooledList.of((_merged(group, conversations) for group in groups), scratch)
    embedding_ids = _gather_embeddings(groups, lineages, embeddings)
    follows_embeddings = not result.loose or any(part.embeddings for part in lineages[0].inputs)
    for index, (group, memory) in enumerate(zip(groups, memories, strict=True)):
        if follows_embeddings and "embedding_ref" in memory:
            _follow_embedding(group, memory, embedding_ids)
            memories[index] = memory
        if entry := conversations.index.get(memory["provenance"].get("conversation_ref")):
            entry.setdefault("derived_memories", []).append(group.id)
    note_forgotten(memories, requests_in(result))
    _retract_other_spellings(groups, memories)
    result.has_changed |= settle(memories) and len(lineages) == 1
    if embeddings:
        head = {"schema": SCHEMA_NAMES["embeddings"], "schema_version": PAM_VERSION}
        result.embeddings = {EMBEDDINGS_FILE: {**head, "embeddings": embeddings}}
    result.store |= {
        "memories": memories,
        "relations": SpooledList.of(_gather_relations(lineages), scratch),
        "conversations_index": list(conversations.index.values()),
    }


def _merged(group: Group, conversations: Conversations) -> Json:
    states = {item: _followed(item, conversations) for item in group.occurrences}
    count_memory(states, memory := unite(group, states))
    return memory


def _follow_embedding(group: Group, memory: Json, embedding_ids: dict[str, str]) -> None:
    if group.id in embedding_ids:
        memory["embedding_ref"] = embedding_ids[group.id]
    else:
        del memory["embedding_ref"]
        item, message = group.newest, "No embedding that fits this memory was sent."
        item.log.add("reference-removed", message, *item.path, "embedding_ref")


def _followed(item: LocatedItem, chats: Conversations) -> Json:
    """Give the memory, with each reference as the result has it."""
    lineage, memory, log, path = item.source.lineage, item.read(), item.log, item.path
    if (successor := memory["temporal"].get("superseded_by")) is not None:
        found = lineage.merged_id(successor)
        if found is None or found == item.merged_id != successor:
            drop_successor(memory, path, log)
        else:
            memory["temporal"]["superseded_by"] = found
    provenance, *others = origins_in(memory) + sources_of(memory)
    for other in others:
        _follow_conversation(chats, lineage, other)
    if not _follow_conversation(chats, lineage, provenance):
        memory.setdefault("metadata", {})["origins"] = origins_of(memory)
        memory["provenance"] = {k: v for k, v in provenance.items() if not k.endswith("_ref")}
        message = "No input lists that conversation. The reference is now in metadata.origins."
        log.add("reference-removed", message, *path, "provenance", "conversation_ref")
    return memory


def _follow_conversation(chats: Conversations, lineage: Lineage, provenance: Json) -> bool:
    """Tell whether the reference, if there is one, may stand in the result."""
    ref, index, moved = provenance.get("conversation_ref"), chats.index, chats.moved
    if not isinstance(ref, str) or not index:
        return True
    if (destination := lineage.destinations.get(ref)) is None:
        return ref in index and index[ref]["platform"] == provenance.get("platform")
    provenance["conversation_ref"] = moved.get((destination.id, None), (destination.id,))[0]
    if isinstance(message := provenance.get("message_ref"), str):
        place = destination.id, destination.messages.get(message, message)
        stays = provenance["conversation_ref"], place[1]
        provenance["conversation_ref"], provenance["message_ref"] = moved.get(place, stays)
    return True


def _gather_relations(lineages: list[Lineage]) -> Iterator[Json]:
    kept: dict[object, str] = {}
    free = FreeIds()
    for lineage in lineages:
        for item in lineage.relations.values():
            relation, log, path = item.read(), item.log, item.path
            start, end = (lineage.merged_id(relation[key]) for key in ("from", "to"))
            key = (start, end, relation["type"]) if len(lineages) > 1 else item.key
            if start is None or end is None:
                log.add("relation-removed", "The relation names a memory that no input has.", *path)
            elif start == end and relation["from"] != relation["to"]:
                log.add("relation-removed", "The relation's two memories are now one.", *path)
            elif key in kept:
                message = f"The relation is the same as {quoted(kept[key])}."
                log.add("relation-merged", message, *path)
            else:
                own = kept[key] = free.claim([item.key], "relation", key)
                if own != item.key:
                    log.add("id-renamed", f"The relation is now {quoted(own)}.", *path, "id")
                yield relation | {"id": own, "from": start, "to": end}


def _gather_embeddings(
    groups: list[Group], lineages: list[Lineage], gathered: SpooledList
) -> dict[str, str]:
    """Give their ids by memory id. A memory may have one, and gets that of its newest state."""
    ids: dict[str, str] = {}
    free = FreeIds()
    for group in groups:
        found = (s.source.lineage.embeddings.pop(s.key, None) for s in reversed(group.occurrences))
        for item in filter(None, found):
            if group.id in ids:
                item.log.add("embedding-removed", "The memory has another embedding.", *item.path)
                continue
            embedding = item.read()
            own = ids[group.id] = free.claim([embedding["id"]], "embedding", group.id)
            if own != embedding["id"]:
                item.log.add("id-renamed", f"The embedding is now {quoted(own)}.", *item.path, "id")
            if (storage := embedding.get("storage") or {}).get("type") == "file":
                storage["ref"] = item.source.follow_ref(storage["ref"])
            gathered.append(embedding | {"id": own, "memory_id": group.id})
    for lineage in lineages:
        for orphan in lineage.embeddings.values():
            orphan.log.add(
                "embedding-removed", "No input has the embedding's memory.", *orphan.path
            )
    return ids


def _retract_other_spellings(groups: list[Group], memories: SpooledList) -> None:
    """Keep a retracted memory from coming back in another spelling, as in a pasted list."""
    disowned = {
        wording(memory["content"]): (life_of(memory), groups[index].newest.source)
        for index, data in enumerate(memories.encoded)
        if b'"retracted"' in data or b'"forgotten"' in data
        if status_of(memory := memories[index]) == "retracted" or life_of(memory).forgotten
    }
    for index, memory in enumerate(memories) if disowned else ():
        found = disowned.get(wording(memory["content"]))
        if not found or is_retired(memory) or is_set_by_hand(memory):
            continue
        life, source = found
        if life.forgotten:
            forget(memory, life.forgotten)
        # Whoever had both and retracted one may have meant only to remove a repeat.
        elif life.decision and all(item.source is not source for item in groups[index].occurrences):
            retire(memory, life.decision.by, "retracted", at=life.decision.at)
        memories[index] = memory
