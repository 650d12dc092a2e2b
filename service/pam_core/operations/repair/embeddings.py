"""Drops embeddings that no longer fit a memory, and mends the references to those that do."""

from itertools import chain

from pam_core.documents.layout import stored_file
from pam_core.editing.items import ItemList, text
from pam_core.model import Json
from pam_core.operations.repair.memories import MemoryOutcomes
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import quoted


class Embeddings:
    """Takes a bundle's embeddings files one at a time."""

    def __init__(self, outcomes: MemoryOutcomes) -> None:
        self._outcomes = outcomes
        self._ids_by_memory: dict[str, list[str]] = {}
        self._dropped_files: set[str | None] = set()
        self._kept_files: set[str | None] = set()
        self.are_readable = True

    def mend(self, document: Json, log: ChangeLog) -> None:
        embeddings = ItemList(document, "embeddings", log)
        self.are_readable &= embeddings.is_readable
        orphans = embeddings.drop(
            lambda embedding: self._outcomes.is_gone(embedding.get("memory_id")),
            "embedding-removed",
            "The embedding was removed, since its memory is not in the store.",
        )
        stale = embeddings.drop(
            lambda embedding: text(embedding, "memory_id") in self._outcomes.edited,
            "embedding-removed",
            "The embedding was removed, since its memory was edited.",
        )
        self._dropped_files.update(map(stored_file, chain(orphans, stale)))
        embeddings.settle_ids()
        for _, embedding in embeddings:
            self._kept_files.add(stored_file(embedding))
            if own := text(embedding, "id"):
                self._ids_by_memory.setdefault(text(embedding, "memory_id"), []).append(own)

    @property
    def dropped_files(self) -> set[str | None]:
        return self._dropped_files - self._kept_files

    def mend_references(self, memories: ItemList, *, all_were_sent: bool) -> None:
        for path, memory in memories:
            ref, memory_id = text(memory, "embedding_ref"), text(memory, "id")
            own = self._ids_by_memory.get(memory_id, [])
            if not ref or ref in own:
                continue
            if own:
                memory["embedding_ref"] = own[0]
                message = f"This memory's embedding is {quoted(own[0])}."
                memories.log.add("reference-corrected", message, *path, "embedding_ref")
            elif memory_id in self._outcomes.edited or (all_were_sent and self.are_readable):
                del memory["embedding_ref"]
                message = "There is no embedding that fits this memory."
                memories.log.add("reference-removed", message, *path, "embedding_ref")
