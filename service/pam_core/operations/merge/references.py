"""Makes every reference follow the memory or conversation that it meant in its own lineage."""

from collections.abc import Iterator

from pam_core.documents.spooled import SpooledList
from pam_core.editing.evidence import origins_in, sources_of
from pam_core.editing.free_ids import FreeIds
from pam_core.editing.retiring import drop_successor
from pam_core.model import Json
from pam_core.operations.merge.conversations import Conversations
from pam_core.operations.merge.files import follow_file
from pam_core.operations.merge.items import LocatedItem
from pam_core.operations.merge.lineages import Lineage
from pam_core.operations.merge.memories import Group, origins_of
from pam_core.reporting.rules import quoted


def followed(item: LocatedItem, chats: Conversations) -> Json:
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
    if (destination := chats.destinations.get((lineage, ref))) is None:
        return ref in index and index[ref]["platform"] == provenance.get("platform")
    provenance["conversation_ref"] = moved.get((destination.id, None), (destination.id,))[0]
    if isinstance(message := provenance.get("message_ref"), str):
        place = destination.id, destination.messages.get(message, message)
        stays = provenance["conversation_ref"], place[1]
        provenance["conversation_ref"], provenance["message_ref"] = moved.get(place, stays)
    return True


def gather_relations(lineages: list[Lineage]) -> Iterator[Json]:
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


def gather_embeddings(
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
            if (embedding.get("storage") or {}).get("type") == "file":
                follow_file(embedding["storage"], item.source)
            gathered.append(embedding | {"id": own, "memory_id": group.id})
    for lineage in lineages:
        for orphan in lineage.embeddings.values():
            orphan.log.add(
                "embedding-removed", "No input has the embedding's memory.", *orphan.path
            )
    return ids
