"""One fault for each input, and nothing else reported."""

import json
from pathlib import Path

import pytest

from pam_core.documents import reading
from pam_core.runtime import Runtime
from pam_core.validation.table import RULES
from tests.support.validation import (
    ABSENT,
    EARLIER,
    NOON,
    bundle,
    changed,
    conversation,
    embeddings,
    encoded,
    faults,
    index_entry,
    labels,
    memory,
    message,
    store,
    validate,
)

M1 = "memories/1"
INCREMENTAL = {"export_type": "incremental", "base_export_id": "base", "since": EARLIER}
SIGNATURE = {"algorithm": "Ed25519", "public_key": "1" * 32, "value": "A" * 86, "signed_at": NOON}
ENTRY = "conversations_index/0"
STORE_ENTRY = f"memory-store.json/{ENTRY}"


def unsealed(changes):
    return changed(store(), {"integrity": ABSENT} | changes)


def chat(*messages):
    return conversation({"messages": list(messages)})


def with_store(changes, files=None):
    return bundle({"memory-store.json": store(changes)} | (files or {}))


def with_conversation(changes):
    return bundle({"conversations/c1.json": conversation(changes)})


def spelt(document, old, new):
    return encoded(document).replace(old, new, 1)


READING = [
    (b"", "json-syntax"),
    (b" \n", "json-syntax"),
    (encoded(store())[:-40], "json-syntax"),
    (encoded(store()) * 2, "json-syntax"),
    (spelt(store(), b"\\u00e3", b"\xe3"), "json-syntax"),
    (spelt(embeddings(), b"0.5", b"1e999"), "json-syntax"),
    (spelt(embeddings(), b"0.5", b"9" * 5000), "json-syntax"),
    (json.dumps(store()).encode("utf-16-be"), "json-encoding"),
    (json.dumps(store()).encode("utf-32"), "json-encoding"),
    (spelt(store(), b'"owner"', b'"memories": [7], "owner"'), "json-duplicate-key /memories"),
    (spelt(store(), b'"tags"', b'"t\\u0061gs": 1, "tags"'), "json-duplicate-key /memories/0/tags"),
    (
        spelt(conversation(), b'"name"', b'"account_id": "\\u003a", "name": 1, "name"'),
        "json-duplicate-key /provider/name",
    ),
    (conversation({"title": "\udc00"}), "json-surrogate /title"),
    (conversation({"raw_metadata": {"\ud800": 1}}), "json-surrogate /raw_metadata/\ufffd"),
    (conversation({"title": "\\ud800 and \U0001f600"}),),
    (
        changed(store(), {f"{M1}/content": "cut \ud83d"}),
        f"content-hash /{M1}/content_hash",
        "integrity-checksum /integrity/checksum",
        f"json-surrogate /{M1}/content",
    ),
    (
        store({f"{M1}/metadata": {"a": [-(2**60), 1e60, 2**53]}}),
        f"json-number-precision /{M1}/metadata/a/0",
    ),
    (unsealed({f"{M1}/metadata": {"a": 2**60}}),),
    (b"null", "document-unknown"),
    (store({"schema": ABSENT}), "document-unknown"),
    (store({"schema": ["portable-ai-memory"]}), "document-unknown /schema"),
    (store({"schema": "portable-ai-memroy"}), "document-unknown /schema"),
    (store({"schema_version": "0.9", "other": 1}), "version-unsupported /schema_version"),
    (conversation({"schema_version": "1.10"}), "version-newer /schema_version"),
    (store({"schema_version": "1.0-rc1"}),),
]

SCHEMA = [
    (store({"schema_version": "2"}), "schema-pattern /schema_version"),
    (store({"schema_version": 1.0}), "schema-type /schema_version"),
    (store({"owner": ABSENT}), "schema-required"),
    (store() | {"a/b~": 1}, "schema-unknown-field /a~1b~0"),
    (store({"messages": [{}]}), "schema-unknown-field /messages"),
    (changed(store(), {"memories": {}}), "schema-type /memories"),
    (changed(store(), {M1: None}), f"schema-type /{M1}"),
    (changed(store(), {f"{M1}/id": ABSENT}), f"schema-required /{M1}"),
    (store({f"{M1}/type": ABSENT}), f"schema-required /{M1}"),
    (store({f"{M1}/type": 5}), f"schema-type /{M1}/type"),
    (store({f"{M1}/content": ""}), f"schema-range /{M1}/content"),
    (store({f"{M1}/content_hash": "sha256:AB"}), f"schema-pattern /{M1}/content_hash"),
    (store({f"{M1}/tags": ["a", "a"]}), f"schema-unique /{M1}/tags"),
    (store({f"{M1}/provenance/platform": "x"}), f"schema-range /{M1}/provenance/platform"),
    (store({f"{M1}/temporal": []}), f"schema-type /{M1}/temporal"),
    (store({f"{M1}/confidence": {"initial": True}}), f"schema-type /{M1}/confidence/initial"),
    (store({"export_date": "2026-02-30T10:00:00Z"}), "schema-format /export_date"),
    (store({"export_date": "2016-12-31T23:59:60Z"}),),
    (changed(store(), {"integrity/checksum": "x"}), "schema-pattern /integrity/checksum"),
    (changed(store(), {"integrity/total_memories": -1}), "schema-range /integrity/total_memories"),
    (changed(store(), {"integrity/total_memories": 3.0}),),
    (store({"signature": None}),),
    (store({"signature": "signed", "export_date": ABSENT}), "schema-type /signature"),
    (store({"signature": SIGNATURE, "export_id": ABSENT}), "schema-required"),
    (store({"signature": SIGNATURE, "export_id": None}), "schema-type /export_id"),
    (store({"signature": SIGNATURE, "export_date": None}), "schema-type /export_date"),
    (store({"signature": SIGNATURE | {"algorithm": "none"}}), "schema-enum /signature/algorithm"),
    (conversation({"participants": [{}]}), "schema-required /participants/0"),
    (embeddings({"embeddings/0/vector/1": "1"}), "schema-type /embeddings/0/vector/1"),
    (store({f"{M1}/custom_type": "hobby"}), f"custom-type /{M1}"),
    (store({f"{M1}/custom_type": ""}), f"custom-type /{M1}"),
    (store({f"{M1}/type": "custom", f"{M1}/custom_type": None}), f"custom-type /{M1}"),
    (store({f"{M1}/type": "custom", f"{M1}/custom_type": ""}), f"custom-type /{M1}"),
    (store({f"{M1}/type": "custom", f"{M1}/custom_type": 1}), f"schema-type /{M1}/custom_type"),
    (store({f"{M1}/type": "Custom", f"{M1}/custom_type": "hobby"}), f"schema-enum /{M1}/type"),
]

STORES = [
    (store({"relations/1": store()["relations"][0]}), "id-duplicate /relations/1/id"),
    (
        store({"conversations_index/1": index_entry("c1")}),
        "id-duplicate /conversations_index/1/id",
    ),
    (store({"memories/3": memory("m2")}), "id-duplicate /memories/3/id"),
    (store({f"{M1}/temporal/superseded_by": "m3"}), f"status-superseded /{M1}"),
    (
        store({f"{M1}/status": "superseded", f"{M1}/temporal/superseded_by": 3}),
        f"schema-type /{M1}/temporal/superseded_by",
    ),
    (
        store({f"{ENTRY}/derived_memories/1": "m3"}),
        f"derived-mismatch /{ENTRY}/derived_memories/1",
    ),
    (
        store({f"{ENTRY}/derived_memories": ABSENT}),
        "derived-mismatch /memories/0/provenance/conversation_ref",
    ),
    (store({f"{ENTRY}/derived_memories": "m2"}), f"schema-type /{ENTRY}/derived_memories"),
    (
        store({"memories/0/provenance/conversation_ref": "gone"}),
        "conversation-ref-unknown /memories/0/provenance/conversation_ref",
    ),
    (
        store({f"{M1}/temporal/valid_from": NOON, f"{M1}/temporal/valid_until": EARLIER}),
        f"temporal-order /{M1}/temporal/valid_until",
    ),
    (
        store({f"{ENTRY}/temporal/updated_at": "2026-03-02T13:00:00+02:00"}),
        f"temporal-order /{ENTRY}/temporal/updated_at",
    ),
    (store({f"{M1}/temporal/updated_at": "2026-03-02T12:00:00.000Z"}),),
    (store(INCREMENTAL | {"since": None}), "incremental-incomplete"),
    (store({"export_type": "incremental"}), "incremental-incomplete"),
    (unsealed({"signature": SIGNATURE}), "signature-without-checksum /signature"),
    (
        store({"signature": SIGNATURE | {"value": "?"}, "owner/did": "did:key:z6Mk"}),
        "signature-key /signature/public_key",
        "signature-unreadable /signature/value",
    ),
]

CONVERSATIONS = [
    (conversation({"temporal/updated_at": EARLIER}), "temporal-order /temporal/updated_at"),
    (chat(message("a", "a")), "dag-cycle /messages/0/parent_id"),
    (conversation({"messages/0/parent_id": "b"}), "dag-cycle /messages/0/parent_id"),
    (
        chat(*(message(*pair) for pair in ("tc", "bc", "cb", "xy", "yx"))),
        "dag-cycle /messages/1/parent_id",
        "dag-cycle /messages/3/parent_id",
    ),
    (chat(message("b", "a"), message("a")),),
    (chat(message("a", None, "b"), message("b")),),
    (
        conversation({"messages/1/children_ids": ["z"]}),
        "dag-unknown-message /messages/1/children_ids/0",
    ),
    (conversation({"messages/1/parent_id": "z"}), "dag-unknown-message /messages/1/parent_id"),
    (conversation({"messages/0/children_ids": ["b"]}), "dag-mismatch /messages/2/parent_id"),
    (conversation({"messages/1/parent_id": 1}), "schema-type /messages/1/parent_id"),
    (conversation({"messages/0/children_ids/1": 1}), "schema-type /messages/0/children_ids/1"),
    (conversation({"messages/0/id": ABSENT}), "schema-required /messages/0"),
    (conversation({"messages/3": message("b", "c")}), "id-duplicate /messages/3/id"),
]

EMBEDDINGS = [
    (embeddings({"embeddings/1/id": "e1"}), "id-duplicate /embeddings/1/id"),
    (
        embeddings({"embeddings/1/memory_id": "m1"}),
        "embedding-duplicate-memory /embeddings/1/memory_id",
    ),
    (embeddings({"embeddings/1/vector": []}), "embedding-dimensions /embeddings/1/vector"),
    (embeddings({"embeddings/1/dimensions": 0}), "schema-range /embeddings/1/dimensions"),
    (embeddings({"embeddings/1/vector": None}), "embedding-empty /embeddings/1"),
    (
        embeddings(
            {"embeddings/1/vector": None, "embeddings/1/storage": {"type": "uri", "ref": "x:y"}}
        ),
    ),
]

BUNDLES = [
    (bundle({"embeddings.json": ABSENT}), f"embedding-ref memory-store.json/{M1}/embedding_ref"),
    (
        with_store({f"{M1}/embedding_ref": "e2"}),
        f"embedding-ref memory-store.json/{M1}/embedding_ref",
    ),
    (
        with_store({f"{M1}/embedding_ref": "e9"}),
        f"embedding-ref memory-store.json/{M1}/embedding_ref",
    ),
    (bundle({"embeddings.json": b"{"}), "json-syntax embeddings.json"),
    (bundle({"memory-store.json": b"{"}), "json-syntax memory-store.json"),
    (bundle({"memory-store.json": conversation()}), "bundle-store-missing"),
    (bundle({"memory-store.json": ABSENT, "store.json": store()}), "bundle-store-missing"),
    (bundle({"conversations/c1.json": {}}), "document-unknown conversations/c1.json"),
    (bundle({"conversations/c1.json": store()}), "bundle-mismatch conversations/c1.json/schema"),
    (
        bundle({"embeddings.json": conversation()}),
        "bundle-mismatch embeddings.json/schema",
    ),
    (
        with_conversation({"provider/name": "grok"}),
        "bundle-mismatch conversations/c1.json/provider/name",
    ),
    (
        with_conversation({"schema_version": "1.0-rc1"}),
        "bundle-mismatch conversations/c1.json/schema_version",
    ),
    (
        with_conversation({"schema_version": "2.0"}),
        "version-unsupported conversations/c1.json/schema_version",
    ),
    (with_conversation({"id": 1}), "schema-type conversations/c1.json/id"),
    (with_conversation({"messages": None}), "schema-type conversations/c1.json/messages"),
    (
        bundle({"conversations/c2.json": conversation({"id": "c2", "messages/1/role": "bot"})}),
        "bundle-file-unlisted conversations/c2.json",
        "schema-enum conversations/c2.json/messages/1/role",
    ),
    (
        with_conversation({"messages/0/attachments": [{"type": "file", "ref": "attachments/a"}]}),
        "bundle-attachment-missing conversations/c1.json",
    ),
    (
        bundle({"conversations/copy.json": conversation()}),
        "bundle-file-unlisted conversations/copy.json",
    ),
    *(
        (
            with_store({f"{ENTRY}/storage/ref": ref}),
            f"bundle-file-missing {STORE_ENTRY}/storage/ref",
        )
        for ref in ("../conversations/c1.json", "/conversations/c1.json", "conversations/C1.json")
    ),
    (with_store({f"{ENTRY}/storage/ref": "./conversations/c1.json"}),),
    (with_store({f"{ENTRY}/storage": ABSENT}),),
    (with_store({f"{ENTRY}/message_count": None}),),
    (with_store({f"{ENTRY}/storage/type": "database"}, {"conversations/c1.json": ABSENT}),),
    (
        with_store(
            {f"{ENTRY}/storage/ref": "chats/first"},
            {"conversations/c1.json": ABSENT, "chats/first": conversation({"id": "c7"})},
        ),
        "bundle-mismatch chats/first/id",
    ),
    (bundle({"attachments/x.json": b"{", "attachments/memory-store.json": {}, "notes.json": []}),),
]

FAULTS = READING + SCHEMA + STORES + CONVERSATIONS + EMBEDDINGS + BUNDLES

SDK = "sdk-checksum-differs"
NOTES = [
    (store(), f"bundle-file-missing /{ENTRY}/storage/ref"),
    (store(), f"embedding-ref /{M1}/embedding_ref"),
    (embeddings(), "check-skipped"),
    (store(INCREMENTAL | {"relations/0/to": "old"}), "relation-unknown-memory /relations/0/to"),
    (
        store(INCREMENTAL | {f"{M1}/status": "superseded", f"{M1}/temporal/superseded_by": "old"}),
        f"superseded-unknown-memory /{M1}/temporal/superseded_by",
    ),
    (
        store(INCREMENTAL | {f"{ENTRY}/derived_memories/1": "old"}),
        f"derived-unknown-memory /{ENTRY}/derived_memories/1",
    ),
    (
        store(INCREMENTAL | {f"{M1}/provenance/conversation_ref": "old"}),
        f"conversation-ref-unknown /{M1}/provenance/conversation_ref",
    ),
    (
        store({"conversations_index": []}),
        "conversation-ref-unknown /memories/0/provenance/conversation_ref",
    ),
    (store({f"{M1}/tags": ABSENT, "memories/2/summary": None}), f"{SDK} /{M1}"),
    (store({f"{M1}/metadata": {"mine": None}}), f"{SDK} /{M1}/metadata/mine"),
    (store({f"{M1}/metadata": {"mine": 2**53}}), f"{SDK} /{M1}/metadata/mine"),
    (store({f"{M1}/access": {}}), f"{SDK} /{M1}/access"),
    (
        store({f"{M1}/temporal/created_at": "2026-03-02T12:00:00.000000Z"}),
        f"{SDK} /{M1}/temporal/created_at",
    ),
]


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: ascii(case[1] if case[1:] else "sound"))
def test_fault(case, monkeypatch):
    file, *expected = case

    report = validate(file)

    assert faults(report) == expected
    assert validate(file, Runtime(schema_engine="jsonschema")) == report
    monkeypatch.setattr(reading, "WHOLE_BYTES", -1)
    assert validate(file) == report


@pytest.mark.parametrize("case", NOTES, ids=lambda case: case[1])
def test_note(case):
    file, expected = case

    report = validate(file, strict=True)

    assert report.valid
    assert expected in labels(report.notes)
    assert report.counts[expected.split()[0]] == 1


def test_every_rule_has_a_case_and_every_code_a_rule():
    expected = [label for _, *found in FAULTS + NOTES for label in found]
    for path in (Path(__file__).parents[1] / "cases" / "validate").glob("*/expect.json"):
        expect = json.loads(path.read_bytes())
        expected += expect["errors"] + expect["warnings"]

    assert sorted(rule.code for rule in RULES) == sorted({label.split()[0] for label in expected})
