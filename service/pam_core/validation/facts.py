"""The little that is kept of a document, for the summary and the rules that span files.

A field that the schema pass has reported is `MALFORMED` here too.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from pam_core.documents.reading import Batch
from pam_core.reporting.rules import Fault
from pam_core.validation.outlines import Outline
from pam_core.validation.rules.ids import Ids
from pam_schemas.official import DocumentKind
from pam_schemas.report import Summary


@dataclass(slots=True)
class DocumentFacts:
    """On its own: a file that could not be checked."""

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
    index: list[IndexEntry]
    index_complete: bool
    embedding_refs: dict[int, str]  # by the memory's index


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
    memory_ids: list[str]  # one for each embedding


class DeepCheck(Protocol):
    """The rules for one kind of document. It is made from the masked head."""

    def add(self, batch: Batch, sound: list[Any]) -> Iterator[Fault]:
        """`sound` is the batch's items, masked."""

    def finish(self) -> Iterator[Fault]: ...

    def facts(self) -> DocumentFacts: ...
