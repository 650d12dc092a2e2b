"""Checks one document: its kind and version, its schema, then its deep rules."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pam_core.documents import kinds
from pam_core.documents.reading import Batch, Document
from pam_core.reporting.findings import Findings
from pam_core.runtime import Runtime
from pam_core.validation.facts import ConversationFacts, DeepCheck, DocumentFacts
from pam_core.validation.integrity_ahead import integrity_check
from pam_core.validation.outlines import Outliner
from pam_core.validation.rules.conversation import ConversationCheck
from pam_core.validation.rules.embeddings import EmbeddingsCheck
from pam_core.validation.rules.store import StoreCheck
from pam_core.validation.schema_pass import schema_pass
from pam_schemas.official import DocumentKind
from pam_schemas.report import Summary

# Progress is told after this many.
_BATCH_ITEMS = 500


def _ignore_offset(offset: int) -> None:
    pass


@dataclass(frozen=True)
class DocumentChecker:
    findings: Findings
    runtime: Runtime
    deep: bool = True
    # Told after each batch how far into the file it ended, or 0 for a file that was read whole.
    on_offset: Callable[[int], None] = _ignore_offset

    def check(self, name: str, document: Document) -> DocumentFacts:
        found = self.findings.total
        facts = self._check(name, document)
        facts.is_faultless = self.findings.total == found
        return facts

    def _check(self, name: str, document: Document) -> DocumentFacts:
        if (kind := kinds.document_kind(document.head)) is None:
            self.findings.add(kinds.unknown_document(document.head), name)
            return DocumentFacts()
        self.findings.extend(document.faults, name)
        if version_fault := kinds.check_version(document.head):
            self.findings.add(version_fault, name)
            if version_fault.severity == "error":
                return DocumentFacts(kind)
        schema = schema_pass(kind, self.runtime.schema_engine)
        head, faults = schema.check_head(document.head, self.runtime.limits)
        self.findings.extend(faults, name)
        if not self.deep:
            return self._check_lists(name, document, kind, head, None)
        if kind != "memory-store":
            deep = ConversationCheck(head) if kind == "conversation" else EmbeddingsCheck(head)
            return self._check_lists(name, document, kind, head, deep)
        with integrity_check(head, document, self.runtime) as check:
            return self._check_lists(name, document, kind, head, StoreCheck(head, check))

    def _check_lists(
        self, name: str, document: Document, kind: DocumentKind, head: Any, deep: DeepCheck | None
    ) -> DocumentFacts:
        schema, limits = schema_pass(kind, self.runtime.schema_engine), self.runtime.limits
        lengths: dict[str, int] = {}
        types: Counter[str] = Counter()
        found = self.findings.total
        outliner = Outliner() if kind == "conversation" and head is document.head else None
        for whole in self._batches(name, document):
            parts = schema.check_batch(whole, limits) if schema.has_list(whole.field) else ()
            for batch, (masked, faults) in parts:
                self.findings.extend(faults, name)
                self.findings.extend(deep.add(batch, masked) if deep else (), name)
                lengths[batch.field] = batch.start + len(masked)
                if batch.field == "memories":
                    types.update([memory["type"] for memory in masked])
                if outliner := None if faults else outliner:
                    outliner.add(batch)
        if deep:
            self.findings.extend(deep.finish(), name)
            facts = deep.facts()
        else:
            is_signed = kind == "memory-store" and head.get("signature") is not None
            facts = DocumentFacts(summary=Summary(signature="unchecked" if is_signed else "absent"))
        facts.kind, facts.version = kind, head["schema_version"]
        _count(facts.summary, kind, lengths, types)
        if outliner and isinstance(facts, ConversationFacts):
            is_plain = not document.faults and self.findings.total == found
            facts.outline = outliner.finish(head, is_plain=is_plain)
        return facts

    def _batches(self, name: str, document: Document) -> Iterator[Batch]:
        for batch in document.batches():
            self.findings.extend(batch.faults, name)
            for part in batch.split(_BATCH_ITEMS):
                yield part
                self.on_offset(batch.end_offset)


def _count(
    summary: Summary, kind: DocumentKind, lengths: dict[str, int], types: Counter[str]
) -> None:
    summary.memories = lengths.get("memories", 0)
    summary.memories_by_type = {name: count for name, count in types.items() if name}
    summary.relations = lengths.get("relations", 0)
    summary.conversations = lengths.get("conversations_index", int(kind == "conversation"))
    summary.messages = lengths.get("messages", 0)
    summary.embeddings = lengths.get("embeddings", 0)
