"""Checks one document: its kind and version, its schema, then its deep rules."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pam_core.findings import Findings
from pam_core.runtime import SchemaEngine
from pam_core.validation import kinds
from pam_core.validation.conversation import ConversationCheck
from pam_core.validation.embeddings import EmbeddingsCheck
from pam_core.validation.facts import DeepCheck, Facts
from pam_core.validation.reading import Batch, Document
from pam_core.validation.schema import schema_pass
from pam_core.validation.store import StoreCheck
from pam_schemas.official import DocumentKind
from pam_schemas.report import Summary

# An engine gathers all the violations of a batch at once, so this bounds their memory.
_BATCH_ITEMS = 500
_DEEP_CHECKS: dict[DocumentKind, Callable[[dict[str, Any]], DeepCheck]] = {
    "memory-store": StoreCheck,
    "conversation": ConversationCheck,
    "embeddings": EmbeddingsCheck,
}


def _ignore_offset(offset: int) -> None:
    pass


@dataclass(frozen=True)
class DocumentChecker:
    findings: Findings
    engine: SchemaEngine
    deep: bool = True
    # Told after each batch how far into the file it ended, or 0 for a file that was read whole.
    on_offset: Callable[[int], None] = _ignore_offset

    def check(self, name: str, document: Document) -> Facts:
        if (kind := kinds.document_kind(document.head)) is None:
            self.findings.add(kinds.unknown_document(document.head), name)
            return Facts()
        self.findings.extend(document.faults, name)
        if version_fault := kinds.check_version(document.head):
            self.findings.add(version_fault, name)
            if version_fault.severity == "error":
                return Facts(kind)
        return self._check_contents(name, document, kind)

    def _check_contents(self, name: str, document: Document, kind: DocumentKind) -> Facts:
        schema = schema_pass(kind, self.engine)
        head, faults = schema.check_head(document.head)
        self.findings.extend(faults, name)
        deep = _DEEP_CHECKS[kind](head) if self.deep else None
        lengths: dict[str, int] = {}
        types: list[str] = []
        for batch in self._batches(name, document):
            if schema.has_list(batch.field):
                sound, faults = schema.check_batch(batch)
                self.findings.extend(faults, name)
                self.findings.extend(deep.add(batch, sound) if deep else (), name)
                lengths[batch.field] = batch.start + len(sound)
                if batch.field == "memories":
                    types += [memory["type"] for memory in sound]
        if deep:
            self.findings.extend(deep.finish(), name)
            facts = deep.facts()
        else:
            is_signed = kind == "memory-store" and head.get("signature") is not None
            facts = Facts(summary=Summary(signature="unchecked" if is_signed else "absent"))
        facts.kind, facts.version = kind, head["schema_version"]
        _count(facts.summary, kind, lengths, types)
        return facts

    def _batches(self, name: str, document: Document) -> Iterator[Batch]:
        for batch in document.batches():
            self.findings.extend(batch.faults, name)
            for part in batch.split(_BATCH_ITEMS):
                yield part
                self.on_offset(batch.end_offset)


def _count(summary: Summary, kind: DocumentKind, lengths: dict[str, int], types: list[str]) -> None:
    summary.memories = lengths.get("memories", 0)
    summary.memories_by_type = dict(Counter(filter(None, types))) if types else {}
    summary.relations = lengths.get("relations", 0)
    summary.conversations = lengths.get("conversations_index", int(kind == "conversation"))
    summary.messages = lengths.get("messages", 0)
    summary.embeddings = lengths.get("embeddings", 0)
