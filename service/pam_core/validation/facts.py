"""Keeps a little of each document, for the summary and the rules that span files.

A field that the schema pass has reported is `MALFORMED` here too.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pam_core.reporting.rules import Fault, Rule, quoted
from pam_core.validation.malformed import MALFORMED
from pam_core.validation.outlines import Outline
from pam_schemas.official import DocumentKind
from pam_schemas.report import SignatureStatus, Summary

DUPLICATE = Rule(
    "id-duplicate",
    "error",
    summary="Two memories, relations, index entries, messages or embeddings have the same id.",
    hint="Give one of them a new id, or remove it if it is a copy.",
)
# With several stores, the summary shows the status that comes first here.
_WORST_FIRST: list[SignatureStatus] = ["invalid", "unreadable", "unchecked", "absent", "verified"]


class Ids:
    """Collects the ids of a list's items, which must be unique."""

    def __init__(self, head: dict[str, Any], field: str) -> None:
        self._field = field
        # Each item's id, or MALFORMED.
        self.in_order: list[str] = []
        self.first_index: dict[str, int] = {}
        self.repeated: set[str] = set()
        # False if some id is unreadable, and so may be the one that a reference means.
        self.complete = head.get(field) is not MALFORMED

    def add(self, items: list[Any]) -> Iterator[Fault]:
        start = len(self.in_order)
        ids = [item["id"] for item in items]
        self.in_order += ids
        first_index = self.first_index
        for index, item_id in enumerate(ids, start):
            if not item_id:
                self.complete = False
            elif (first := first_index.setdefault(item_id, index)) != index:
                self.repeated.add(item_id)
                message = f"The id {quoted(item_id)} is already that of /{self._field}/{first}."
                yield DUPLICATE.at(self._field, index, "id", message=message)

    def name(self, index: int) -> str:
        """Name an item for a message."""
        return quoted(self.in_order[index]) if self.in_order[index] else f"number {index}"


@dataclass(slots=True)
class DocumentFacts:
    """A file that could not be checked has only these facts."""

    kind: DocumentKind | None = None
    version: str | None = None
    summary: Summary = field(default_factory=Summary)
    # Whether the document by itself has no finding, so that a copy of it need not be checked.
    is_faultless: bool = False


class IndexEntry(NamedTuple):
    id: str
    platform: str
    message_count: int | None
    file: str | None  # None if the conversation is stored elsewhere, or nowhere
    is_json: bool


@dataclass(slots=True, kw_only=True)
class StoreFacts(DocumentFacts):
    memories: Ids
    conversations: Ids
    index: list[IndexEntry] = field(default_factory=list)
    embedding_refs: dict[int, str] = field(default_factory=dict)  # by the memory's index


@dataclass(slots=True, kw_only=True)
class ConversationFacts(DocumentFacts):
    id: str
    platform: str
    message_count: int | None
    # False if mending its messages would list their children anew.
    lists_children_once: bool
    # None if the schema pass has found a fault.
    outline: Outline | None = None


@dataclass(slots=True, kw_only=True)
class EmbeddingsFacts(DocumentFacts):
    embeddings: Ids
    memory_ids: list[str] = field(default_factory=list)  # one for each embedding


def summarise(documents: Iterable[DocumentFacts]) -> Summary:
    total = Summary()
    types: Counter[str] = Counter()
    signatures: list[SignatureStatus] = []
    indexed = 0
    for facts in documents:
        part = facts.summary
        total.files += 1
        total.memories += part.memories
        total.relations += part.relations
        total.messages += part.messages
        total.embeddings += part.embeddings
        if facts.kind == "memory-store":
            types.update(part.memories_by_type)
            signatures.append(part.signature)
            indexed += part.conversations
        else:
            total.conversations += part.conversations
    # A conversation that has an index entry and a file is one conversation.
    total.conversations = max(total.conversations, indexed)
    total.memories_by_type = dict(types.most_common())
    total.signature = min(signatures, key=_WORST_FIRST.index, default="absent")
    return total
