"""Checks the references among a store's memories, relations and index entries."""

from collections.abc import Container, Iterator
from typing import Any

from pam_core.reporting.rules import Fault, Rule, quoted
from pam_core.validation.facts import Ids
from pam_core.validation.malformed import MALFORMED

RELATION_UNKNOWN = Rule(
    "relation-unknown-memory",
    "error",
    spec="13.1",
    summary="A relation points at a memory that is not in the store.",
    hint="Add that memory, or remove the relation.",
)
SUPERSEDED_UNKNOWN = Rule(
    "superseded-unknown-memory",
    "error",
    summary="superseded_by names a memory that is not in the store.",
    hint="Add that memory, or correct superseded_by.",
)
DERIVED_UNKNOWN = Rule(
    "derived-unknown-memory",
    "error",
    spec="14.1",
    summary="derived_memories names a memory that is not in the store.",
    hint="Add that memory, or take it off the list.",
)
CONVERSATION_UNKNOWN = Rule(
    "conversation-ref-unknown",
    "error",
    spec="14.1",
    summary="conversation_ref names a conversation that is not in conversations_index.",
    hint="Add that conversation to the index, or remove conversation_ref.",
)
DERIVED_MISMATCH = Rule(
    "derived-mismatch",
    "warning",
    spec="14.1",
    summary="A memory's conversation_ref and a conversation's derived_memories disagree.",
    hint="List in derived_memories exactly the memories whose conversation_ref names that "
    "conversation. Repair rebuilds the lists.",
)
RELATION_SELF = Rule(
    "relation-self",
    "warning",
    summary="A relation leads from a memory to itself.",
    hint="Correct 'from' or 'to', or remove the relation.",
)

_SHORT_LIST = 16


class References:
    """Gathers references as the batches pass, and resolves them at the end."""

    def __init__(self, store: dict[str, Any], memories: Ids, conversations: Ids) -> None:
        self._incremental = store.get("export_type") in ("incremental", MALFORMED)
        self._memories = memories
        self._conversations = conversations
        # Each of these has one value for each item of its list.
        self._successors: list[str | None] = []
        self._origins: list[str | None] = []
        self._ends: list[tuple[str, str]] = []
        self._derived: list[list[str]] = []

    def add(self, field: str, items: list[Any]) -> None:
        if field == "memories":
            self._successors += [memory["temporal"].get("superseded_by") for memory in items]
            self._origins += [memory["provenance"].get("conversation_ref") for memory in items]
        elif field == "relations":
            self._ends += [(relation["from"], relation["to"]) for relation in items]
        else:
            self._derived += [entry.get("derived_memories", []) for entry in items]

    def check(self) -> Iterator[Fault]:
        yield from self._check_successors()
        yield from self._check_relations()
        yield from self._check_origins()
        yield from self._check_derived()

    def _check_successors(self) -> Iterator[Fault]:
        for index, successor in enumerate(self._successors):
            if isinstance(successor, str) and successor not in self._memories.first_index:
                fault = SUPERSEDED_UNKNOWN.at("memories", index, "temporal", "superseded_by")
                yield self._unknown_memory(fault, successor)

    def _check_relations(self) -> Iterator[Fault]:
        known = self._memories.first_index
        for index, (source, target) in enumerate(self._ends):
            if source and source not in known:
                yield self._unknown_memory(RELATION_UNKNOWN.at("relations", index, "from"), source)
            if target and target not in known:
                yield self._unknown_memory(RELATION_UNKNOWN.at("relations", index, "to"), target)
            if source and source == target:
                message = f"The relation leads from memory {quoted(source)} to itself."
                yield RELATION_SELF.at("relations", index, message=message)

    def _check_origins(self) -> Iterator[Fault]:
        if not self._conversations.in_order:
            yield from self._note_absent_index()
            return
        # None where a list cannot be read in full.
        listed: dict[str, Container[str] | None] = {}
        for conversation, derived in zip(self._conversations.in_order, self._derived, strict=True):
            readable = derived is not MALFORMED and MALFORMED not in derived
            is_clear = readable and conversation not in listed
            # A short list is as quick to search as a set, which is many times its size.
            is_long = is_clear and len(derived) > _SHORT_LIST
            listed[conversation] = set(derived) if is_long else derived if is_clear else None
        for index, origin in enumerate(self._origins):
            if not isinstance(origin, str):
                continue
            path = ("memories", index, "provenance", "conversation_ref")
            memory = self._memories.in_order[index]
            if origin not in listed:
                message = f"Conversation {quoted(origin)} is not in conversations_index."
                fault = CONVERSATION_UNKNOWN.at(*path, message=message)
                yield self._softened(fault, self._conversations)
            elif memory and (ids := listed[origin]) is not None and memory not in ids:
                yield DERIVED_MISMATCH.at(
                    *path,
                    message=f"Memory {quoted(memory)} comes from conversation {quoted(origin)}, "
                    "whose derived_memories does not list it.",
                )

    def _note_absent_index(self) -> Iterator[Fault]:
        referring = [index for index, ref in enumerate(self._origins) if isinstance(ref, str)]
        if referring:
            yield CONVERSATION_UNKNOWN.at(
                *("memories", referring[0], "provenance", "conversation_ref"),
                severity="note",
                message="The store has no conversation index, so conversation_ref was not checked "
                f"({len(referring):,} in all).",
                hint="Add conversations_index if the conversations belong to the export.",
            )

    def _check_derived(self) -> Iterator[Fault]:
        known = self._memories.first_index
        for index, derived in enumerate(self._derived):
            conversation = self._conversations.in_order[index]
            for position, memory in enumerate(derived):
                if not memory or (memory in known and self._origins[known[memory]] == conversation):
                    continue
                path = ("conversations_index", index, "derived_memories", position)
                if memory not in known:
                    yield self._unknown_memory(DERIVED_UNKNOWN.at(*path), memory)
                elif conversation and self._has_clear_origin(memory):
                    yield DERIVED_MISMATCH.at(
                        *path,
                        message=f"Conversation {quoted(conversation)} lists memory "
                        f"{quoted(memory)}, whose conversation_ref does not name it.",
                    )

    def _has_clear_origin(self, memory: str) -> bool:
        """Give False if the memory's id or conversation_ref has been reported already."""
        origin = self._origins[self._memories.first_index[memory]]
        if memory in self._memories.repeated or origin is MALFORMED:
            return False
        return origin is None or origin in self._conversations.first_index or self._incremental

    def _unknown_memory(self, fault: Fault, memory: str) -> Fault:
        fault.message = f"There is no memory {quoted(memory)} in the store."
        return self._softened(fault, self._memories)

    def _softened(self, fault: Fault, targets: Ids) -> Fault:
        """A reference is only a note if its target may lie out of sight."""
        if self._incremental:
            fault.severity = "note"
            fault.hint = "It may be in the base export. Merge the two, and validate the result."
        elif not targets.complete:
            fault.severity = "note"
            fault.hint = "It may be one whose id is missing or malformed. Mend that first."
        return fault
