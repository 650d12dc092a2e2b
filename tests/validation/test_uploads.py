"""Lone documents, loose documents, bundles, large files, and the options."""

import gzip
import random
import subprocess
import sys

import pytest

from pam_core.documents import reading
from pam_core.errors import LimitExceeded
from pam_core.limits import Limits
from pam_core.reporting.findings import LISTED_PER_CODE
from pam_core.runtime import Runtime
from pam_schemas.report import Summary
from tests.support.operations import result_of
from tests.support.validation import (
    ABSENT,
    bundle,
    conversation,
    embeddings,
    encoded,
    faults,
    memory,
    message,
    store,
    validate,
    validate_together,
    zipped,
)


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        (store(), "memory-store"),
        (gzip.compress(encoded(conversation())), "conversation"),
        (embeddings(), "embeddings"),
        (bundle(), "bundle"),
        (zipped({}), "bundle"),
        ([], "unknown"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_kind(file, kind):
    assert validate(file).kind == kind


@pytest.mark.parametrize("deep", [True, False])
def test_summary_of_a_bundle(deep):
    assert validate(bundle(), deep=deep).summary == Summary(
        files=3,
        memories=3,
        memories_by_type={"fact": 3},
        relations=1,
        conversations=1,
        messages=3,
        embeddings=2,
    )


def test_a_sound_bundle_has_no_finding_however_it_is_packed(tmp_path):
    (tmp_path / "conversations").mkdir()
    (tmp_path / "conversations" / "c1.json").write_bytes(encoded(conversation()))
    (tmp_path / "memory-store.json").write_bytes(encoded(store()))
    (tmp_path / "embeddings.json").write_bytes(encoded(embeddings()))

    assert result_of("validate", [tmp_path]).counts == {}
    assert validate(bundle(folder="a/b/")).counts == {}
    assert validate(zipped({"inner.zip": bundle()})).counts == {}


def test_files_beside_the_bundle_are_noted():
    report = validate(zipped({"inner.zip": bundle({"package.json": {}}), "README.txt": b"Hello"}))

    assert report.counts == {"check-skipped": 2}


def test_several_bundles_are_checked_apart_and_named():
    report = validate_together(
        {"a.zip": bundle(), "b.zip": bundle({"memory-store.json": ABSENT, "embeddings.json": b""})}
    )

    assert faults(report) == ["bundle-store-missing b.zip"]


def test_loose_documents_are_held_against_each_other_under_any_name():
    report = validate_together(
        {
            "vectors.json": embeddings({"embeddings/1/memory_id": "m9"}),
            "mine.json": store({"conversations_index/0/message_count": 9}),
            "chat.json": conversation(),
            "other.json": conversation({"id": "c2"}),
        }
    )

    assert faults(report) == [
        "bundle-file-unlisted other.json",
        "bundle-index-stale mine.json/conversations_index/0/message_count",
        "embedding-unknown-memory vectors.json/embeddings/1/memory_id",
    ]


def test_a_loose_conversation_is_matched_by_name_if_not_by_id():
    report = validate_together({"store.json": store(), "c1.json": conversation({"id": "c7"})})

    assert faults(report) == ["bundle-mismatch c1.json/id"]


def test_a_companion_that_was_not_sent_is_only_a_note():
    without_store = validate_together({"a.json": conversation(), "b.json": embeddings()})
    without_chats = validate_together({"a.json": store(), "b.json": embeddings()})

    assert (faults(without_store), without_store.counts) == ([], {"check-skipped": 1})
    assert (faults(without_chats), without_chats.counts) == ([], {"bundle-file-missing": 1})


def test_shallow_validation_runs_the_schema_alone_and_says_so():
    broken = store({"memories/1/type": "custom", "relations/0/to": "gone"})

    report = validate(bundle({"memory-store.json": broken, "embeddings.json": ABSENT}), deep=False)

    assert report.counts == {"custom-type": 1, "check-skipped": 1}


def test_ignored_codes_are_neither_listed_nor_counted():
    document = store({"relations/0/to": "m1"})

    report = validate(document, strict=True, ignore=("relation-self",))

    assert report.valid
    assert "relation-self" not in report.counts


@pytest.fixture(scope="module")
def large_store():
    memories = [memory(f"n{n}", f"Fact number {n}: {'é' * 40}") for n in range(3000)]
    return encoded(store({"memories": store()["memories"] + memories}))


def test_a_large_store_is_counted_exactly_and_listed_in_part(large_store):
    data = large_store.replace(b"Fact number 2", b"Edit number 2")
    assert len(data) > reading.WHOLE_BYTES
    seen = []

    report = validate(data, Runtime(on_progress=seen.append))

    listed = [error for error in report.errors if error.code == "content-hash"]
    assert (report.counts["content-hash"], len(listed)) == (1111, LISTED_PER_CODE)
    lines = data.split(b"\n")
    for error in listed:
        number = int(error.pointer.split("/")[2]) - 3
        assert f"Edit number {number}:".encode() in lines[error.line - 2]
    done = [progress.bytes_done for progress in seen]
    assert len(done) > 2 and done == sorted(done) and done[-1] == seen[-1].bytes_total


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (b'"n2900", "id": "n2900"', "json-duplicate-key /memories/2903/id"),
        (b'"n2900\xff"', "json-syntax"),
        (b'"n2900",', "json-syntax"),
    ],
)
def test_a_fault_late_in_a_large_store_is_placed(large_store, new, expected):
    report = validate(large_store.replace(b'"n2900"', new))

    assert faults(report) == [expected]
    assert report.errors[0].line == large_store.partition(b'"n2900"')[0].count(b"\n") + 1


def test_damage_to_an_archive_is_not_taken_for_bad_json(large_store):
    archive = zipped({"memory-store.json": large_store + b" " * (3 << 20)})

    assert faults(validate(archive.replace(b'"n7"', b"?n7?"))) == ["archive-unreadable"]


def test_a_long_cycle_needs_no_recursion():
    messages = [message(str(n), str((n + 1) % 20_000)) for n in range(20_000)]

    report = validate(conversation({"messages": messages}))

    assert faults(report) == ["dag-cycle /messages/0/parent_id"]


@pytest.mark.parametrize("whole_bytes", [0, 10**6], ids=["streamed", "whole"])
@pytest.mark.parametrize("depth", [129, 900, 100_000])
def test_deep_nesting_is_refused(depth, whole_bytes, monkeypatch):
    monkeypatch.setattr(reading, "WHOLE_BYTES", whole_bytes)
    nested = b"[" * depth + b'"\\ud800"' * (depth == 900) + b"]" * depth

    with pytest.raises(LimitExceeded):
        validate(encoded(conversation()).replace(b'"Which flour?"', nested, 1))


def test_a_document_past_the_size_limit_is_refused():
    with pytest.raises(LimitExceeded):
        validate(store(), Runtime(limits=Limits(max_document_bytes=100)))


def test_the_reference_engine_is_loaded_only_when_chosen():
    code = (
        "import sys; from pam_core import api;"
        'api.validate(b\'{"schema": "portable-ai-memory"}\');'
        "assert 'jsonschema_rs' in sys.modules;"
        "assert 'jsonschema' not in sys.modules"
    )

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_corrupt_attachment_makes_the_archive_unreadable():
    noise = random.Random(1).randbytes(4000)
    archive = bytearray(zipped({"memory-store.json": store(), "attachments/a.bin": noise}))
    archive[archive.index(noise[2000:2020])] ^= 1

    assert [finding.code for finding in validate(bytes(archive)).errors] == ["archive-unreadable"]
