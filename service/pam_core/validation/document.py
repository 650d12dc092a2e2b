"""Checks one document: its kind and version, its schema, then its deep rules."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from pam_core.documents import kinds
from pam_core.documents.reading import Batch, Document
from pam_core.reporting.findings import Findings
from pam_core.reporting.rules import Fault
from pam_core.runtime import Runtime
from pam_core.validation.facts import DocumentFacts
from pam_core.validation.integrity_ahead import integrity_check
from pam_core.validation.rules.conversation import ConversationCheck
from pam_core.validation.rules.embeddings import EmbeddingsCheck
from pam_core.validation.rules.store import StoreCheck
from pam_core.validation.schema_pass import SchemaPass

# Progress is reported after this many items.
_BATCH_ITEMS = 500

# A deep check starts from the masked head, and is given every batch with its masked items.
_DeepCheck = StoreCheck | ConversationCheck | EmbeddingsCheck


def check_document(
    document: Document,
    runtime: Runtime,
    findings: Findings,
    name: str = "",
    deep: bool = True,
    on_offset: Callable[[int], None] = lambda offset: None,
) -> DocumentFacts:
    """`on_offset` is told where each batch ended, which is 0 in a file that was read whole."""
    found_before, report = findings.total, partial(findings.extend, file=name)
    if (kind := kinds.document_kind(document.head)) is None:
        report([kinds.unknown_document(document.head)])
        return DocumentFacts()
    report(document.faults)
    if version_fault := kinds.check_version(document.head):
        report([version_fault])
        if version_fault.severity == "error":
            return DocumentFacts(kind)
    schema = SchemaPass(kind, runtime)
    head, faults = schema.check_head(document.head)
    report(faults)
    check_lists = partial(_check_lists, document, schema, report, on_offset)
    if not deep:
        facts = check_lists(None)
        if kind == "memory-store" and head.get("signature") is not None:
            facts.summary.signature = "unchecked"
    elif kind == "memory-store":
        with integrity_check(head, document, runtime) as integrity:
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
    document: Document,
    schema: SchemaPass,
    report: Callable[[Iterable[Fault]], None],
    on_offset: Callable[[int], None],
    rules: _DeepCheck | None,
) -> DocumentFacts:
    lengths: Counter[str] = Counter()
    types: Counter[str] = Counter()
    for whole in document.batches():
        report(whole.faults)
        for at in range(0, len(whole.items), _BATCH_ITEMS):
            part = Batch(whole.field, whole.start + at, whole.items[at : at + _BATCH_ITEMS])
            for batch, masked in schema.check_batch(part) if part.field in schema.lists else ():
                report(batch.faults)
                report(rules.add(batch, masked) if rules else ())
                lengths[batch.field] += len(masked)
                if batch.field == "memories":
                    types.update([memory["type"] for memory in masked])
            on_offset(whole.end_offset)
    report(rules.finish() if rules else ())
    facts = rules.facts if rules else DocumentFacts()
    summary = facts.summary
    summary.memories = lengths["memories"]
    summary.memories_by_type = {name: count for name, count in types.items() if name}
    summary.relations = lengths["relations"]
    summary.conversations = lengths["conversations_index"]
    summary.messages = lengths["messages"]
    summary.embeddings = lengths["embeddings"]
    return facts
