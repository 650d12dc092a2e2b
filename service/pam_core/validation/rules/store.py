"""Runs the deep rules of a memory store."""

from collections.abc import Iterable, Iterator
from typing import Any

from pam_core.documents.reading import Batch
from pam_core.reporting.rules import Fault
from pam_core.validation.facts import Ids, IndexEntry, StoreFacts
from pam_core.validation.rules import lifecycle
from pam_core.validation.rules.hashes import IntegrityCheck, check_content_hashes, checksum_last
from pam_core.validation.rules.references import References


class StoreCheck:
    def __init__(self, store: dict[str, Any], integrity: IntegrityCheck) -> None:
        self._store = store
        self._integrity = integrity
        self._memories, self._relations = Ids(store, "memories"), Ids(store, "relations")
        self.facts = StoreFacts(
            memories=self._memories, conversations=Ids(store, "conversations_index")
        )
        self._references = References(store, self._memories, self.facts.conversations)
        self._memories_have_errors = False

    def add(self, batch: Batch, masked: list[Any]) -> Iterator[Fault]:
        self._references.add(batch.field, masked)
        if batch.field == "memories":
            self._memories_have_errors |= masked is not batch.items
            return self._noting_errors(self._add_memories(batch, masked))
        if batch.field == "relations":
            return self._relations.add(masked)
        return self._add_index_entries(batch, masked)

    def finish(self) -> Iterator[Fault]:
        yield from self._noting_errors(self._references.check())
        yield from lifecycle.check_incremental(self._store)
        faults, holds = self._integrity.verdict(self._memories)
        yield from map(checksum_last, faults) if self._memories_have_errors else faults
        if self._store.get("signature") is not None:
            from pam_core.validation.rules.signature_check import SignatureCheck

            yield from (signature := SignatureCheck(self._store)).check(holds)
            self.facts.summary.signature = signature.status

    def _noting_errors(self, faults: Iterable[Fault]) -> Iterator[Fault]:
        for fault in faults:
            if fault.severity == "error" and fault.path[:1] == ("memories",):
                self._memories_have_errors = True
            yield fault

    def _add_memories(self, batch: Batch, memories: list[Any]) -> Iterator[Fault]:
        yield from self._memories.add(memories)
        yield from check_content_hashes(memories, batch.start, self._memories)
        yield from lifecycle.check_memory_times(memories, batch.start)
        yield from lifecycle.check_lifecycle(memories, batch.start, self._memories)
        self._integrity.add(batch.items, memories, batch.start)
        for index, memory in enumerate(memories, batch.start):
            if isinstance(ref := memory.get("embedding_ref"), str):
                self.facts.embedding_refs[index] = ref

    def _add_index_entries(self, batch: Batch, entries: list[Any]) -> Iterator[Fault]:
        yield from self.facts.conversations.add(entries)
        for index, entry in enumerate(entries, batch.start):
            yield from lifecycle.check_update_time(entry["temporal"], batch.field, index)
            storage, count = entry.get("storage") or {}, entry.get("message_count")
            file = storage["ref"] if storage.get("type") == "file" else None
            is_json = (storage.get("format") or "json").lower().endswith("json")
            self.facts.index.append(
                IndexEntry(entry["id"], entry["platform"], count, file, is_json)
            )
