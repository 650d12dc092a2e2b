"""Runs the deep rules of a memory store."""

from collections.abc import Iterable, Iterator
from typing import Any

from pam_core.documents.reading import Batch
from pam_core.reporting.rules import Fault
from pam_core.validation.facts import Ids, IndexEntry, StoreFacts
from pam_core.validation.rules.hashes import IntegrityCheck, check_content_hashes, checksum_last
from pam_core.validation.rules.lifecycle import (
    check_incremental,
    check_lifecycle,
    check_memory_times,
    check_update_time,
)
from pam_core.validation.rules.references import References
from pam_schemas.report import SignatureStatus, Summary


class StoreCheck:
    def __init__(self, store: dict[str, Any], integrity: IntegrityCheck) -> None:
        self._store = store
        self._memories = Ids(store, "memories")
        self._relations = Ids(store, "relations")
        self._conversations = Ids(store, "conversations_index")
        self._references = References(store, self._memories, self._conversations)
        self._integrity = integrity
        self._signature: SignatureStatus = "absent"
        self._index: list[IndexEntry] = []
        self._embedding_refs: dict[int, str] = {}
        self._memories_have_errors = False

    def add(self, batch: Batch, masked: list[Any]) -> Iterator[Fault]:
        if batch.field == "memories":
            self._memories_have_errors |= masked is not batch.items
            yield from self._noting_errors(self._add_memories(batch, masked))
        elif batch.field == "relations":
            yield from self._relations.add(masked)
            self._references.add_relations(masked)
        else:
            yield from self._add_index_entries(batch, masked)

    def finish(self) -> Iterator[Fault]:
        yield from self._noting_errors(self._references.check())
        yield from check_incremental(self._store)
        faults = self._integrity.check(self._memories)
        yield from map(checksum_last, faults) if self._memories_have_errors else faults
        if self._store.get("signature") is not None:
            from pam_core.validation.rules.signature_check import SignatureCheck

            yield from (signature := SignatureCheck(self._store)).check(self._integrity.holds)
            self._signature = signature.status

    def facts(self) -> StoreFacts:
        return StoreFacts(
            summary=Summary(signature=self._signature),
            memories=self._memories,
            index=self._index,
            index_complete=self._conversations.complete,
            embedding_refs=self._embedding_refs,
        )

    def _noting_errors(self, faults: Iterable[Fault]) -> Iterator[Fault]:
        for fault in faults:
            if fault.severity == "error" and fault.path[:1] == ("memories",):
                self._memories_have_errors = True
            yield fault

    def _add_memories(self, batch: Batch, memories: list[Any]) -> Iterator[Fault]:
        yield from self._memories.add(memories)
        yield from check_content_hashes(memories, batch.start, self._memories)
        yield from check_memory_times(memories, batch.start)
        yield from check_lifecycle(memories, batch.start, self._memories)
        yield from self._integrity.add(batch.items, memories, batch.start)
        self._references.add_memories(memories)
        for index, memory in enumerate(memories, batch.start):
            if isinstance(ref := memory.get("embedding_ref"), str):
                self._embedding_refs[index] = ref

    def _add_index_entries(self, batch: Batch, entries: list[Any]) -> Iterator[Fault]:
        yield from self._conversations.add(entries)
        self._references.add_index_entries(entries)
        for index, entry in enumerate(entries, batch.start):
            yield from check_update_time(entry["temporal"], batch.field, index)
            storage = entry.get("storage") or {}
            file = storage["ref"] if storage.get("type") == "file" else None
            is_json = (storage.get("format") or "json").lower().endswith("json")
            self._index.append(
                IndexEntry(
                    entry["id"], entry["platform"], entry.get("message_count"), file, is_json
                )
            )
