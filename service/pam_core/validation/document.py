"""Checks one document: its kind and version, its schema, then its deep rules."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pam_core.documents import kinds
from pam_core.documents.reading import Batch, Document
from pam_core.reporting.findings import Findings
from pam_core.runtime import Runtime
from pam_core.validation.facts import DocumentFacts
from pam_core.validation.integrity_ahead import integrity_check
from pam_core.validation.rules.conversation import ConversationCheck
from pam_core.validation.rules.embeddings import EmbeddingsCheck
from pam_core.validation.rules.store import StoreCheck
from pam_core.validation.schema_pass import SchemaPass

# Progress is told after this many.
_BATCH_ITEMS = 500

# Each is made from the masked head, and is given every batch with its masked items.
_DeepCheck = StoreCheck | ConversationCheck | EmbeddingsCheck


@dataclass(slots=True)
class DocumentChecker:
    findings: Findings
    runtime: Runtime
    deep: bool = True
    # It is told where in the file each batch ended, which is 0 for a file that was read whole.
    on_offset: Callable[[int], None] | None = None

    def check(self, name: str, document: Document) -> DocumentFacts:
        findings, found_before = self.findings, self.findings.total
        if (kind := kinds.document_kind(document.head)) is None:
            findings.add(kinds.unknown_document(document.head), name)
            return DocumentFacts()
        findings.extend(document.faults, name)
        if version_fault := kinds.check_version(document.head):
            findings.add(version_fault, name)
            if version_fault.severity == "error":
                return DocumentFacts(kind)
        schema = SchemaPass(kind, self.runtime)
        head, faults = schema.check_head(document.head)
        findings.extend(faults, name)
        check_lists = partial(self._check_lists, name, document, schema)
        if not self.deep:
            facts = check_lists(None)
            if kind == "memory-store" and head.get("signature") is not None:
                facts.summary.signature = "unchecked"
        elif kind == "memory-store":
            with integrity_check(head, document, self.runtime) as integrity:
                facts = check_lists(StoreCheck(head, integrity))
        elif kind == "conversation":
            facts = check_lists(ConversationCheck(head, is_masked=bool(faults)))
        else:
            facts = check_lists(EmbeddingsCheck(head))
        facts.kind, facts.version = kind, head["schema_version"]
        facts.summary.conversations += kind == "conversation"
        facts.is_faultless = findings.total == found_before
        return facts

    def _check_lists(
        self, name: str, document: Document, schema: SchemaPass, deep: _DeepCheck | None
    ) -> DocumentFacts:
        lengths: dict[str, int] = {}
        types: Counter[str] = Counter()
        for whole in document.batches():
            self.findings.extend(whole.faults, name)
            for at in range(0, len(whole.items), _BATCH_ITEMS):
                part = Batch(whole.field, whole.start + at, whole.items[at : at + _BATCH_ITEMS])
                for batch, masked in schema.check_batch(part) if part.field in schema.lists else ():
                    self.findings.extend(batch.faults, name)
                    self.findings.extend(deep.add(batch, masked) if deep else (), name)
                    lengths[batch.field] = batch.start + len(masked)
                    if batch.field == "memories":
                        types.update([memory["type"] for memory in masked])
                if self.on_offset:
                    self.on_offset(whole.end_offset)
        self.findings.extend(deep.finish() if deep else (), name)
        facts = deep.facts() if deep else DocumentFacts()
        summary = facts.summary
        summary.memories = lengths.get("memories", 0)
        summary.memories_by_type = {name: count for name, count in types.items() if name}
        summary.relations = lengths.get("relations", 0)
        summary.conversations = lengths.get("conversations_index", 0)
        summary.messages = lengths.get("messages", 0)
        summary.embeddings = lengths.get("embeddings", 0)
        return facts
