"""Choosing and dropping."""

from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from pam_core.documents.layout import REMOVALS_FILE
from pam_core.errors import InvalidInput, InvalidOption
from pam_core.runtime import Runtime
from pam_core.sources import InputFile
from pam_core.spec.signing import load_signer
from tests.support.calls import EXPORT
from tests.support.conversion import as_bytes
from tests.support.moving import (
    STORE,
    as_input,
    bundle,
    conversation,
    day,
    embedding,
    filtered,
    memory,
    merge,
    message,
    relation,
    repair,
    run,
    store,
)
from tests.support.operations import exported, written_by


def attached(*names):
    return [{"type": "file", "ref": f"attachments/{name}"} for name in names]


def history():
    evidence = {
        "evidence": "my knee hurts\nI run daily",
        "evidence_sources": [
            {"conversation_ref": "doctor", "message_ref": "1"},
            {"conversation_ref": "sport", "message_ref": "1"},
        ],
    }
    return bundle(
        store(
            memory("old", "Lives in Graz", status="superseded", temporal={"superseded_by": "new"}),
            memory("new", "Lives in Linz.", chat="sport", embedding_ref="e-new"),
            memory("runs", "Is a runner", type="identity", chat="doctor", metadata=evidence),
            relations=[relation("r1", "new", "old"), relation("r2", "old", "runs")],
        ),
        conversation(
            "doctor",
            [message("1", "my knee hurts", attachments=attached("scan.txt", "both.txt"))],
            provider_id="p-doctor",
        ),
        conversation(
            "sport",
            [
                message("1", "I run daily", at=3, attachments=attached("both.txt")),
                message("2", "Noted: lives in LINZ", "1", "assistant", at=9),
            ],
            platform="chatgpt",
            temporal={"created_at": day(3)},
        ),
        embeddings=[
            embedding("e-new", "new")
            | {"vector": None, "storage": {"type": "file", "ref": "vectors/new.bin"}},
            embedding("e-old", "old"),
        ],
        files={
            "attachments/scan.txt": b"meniscus",
            "attachments/both.txt": b"shared",
            "attachments/stray.png": b"\x89PNG\0",
            "vectors/new.bin": b"\0\1",
        },
    )


def chats(result):
    return [entry["id"] for entry in result.store["conversations_index"]]


def everything(result):
    return b"\n".join([*map(str.encode, result.files), *result.files.values()])


def test_without_options_the_result_is_the_input():
    result = filtered(history())

    assert result.files == {name: as_bytes(file) for name, file in history().items()}
    assert not any(result.report.filter.removed.values())
    assert result.report.filter.unlinked_attachments == ["attachments/stray.png"]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"since": "2025-01-09"}, ["sport"]),  # by a message alone
        ({"since": "2025-01-10"}, []),
        ({"until": "2025-01-01"}, ["doctor"]),
        ({"until": "2025-01-03"}, ["doctor", "sport"]),
        ({"until": "2025-01-03T00:30:00+01:00"}, ["doctor"]),
        ({"platforms": ["ChatGPT"]}, ["sport"]),
        ({"keep": ["doctor"]}, ["doctor"]),
        ({"keep": []}, []),
        ({"keep": ["doctor"], "drop": ["doctor"]}, []),
    ],
)
def test_conversations_are_chosen(options, kept):
    result = filtered(history(), **options)

    assert chats(result) == kept
    assert result.report.filter.removed["conversations"] == 2 - len(kept)
    assert len(result.store["memories"]) == 3


@pytest.mark.parametrize(
    "options",
    [{"since": "last week"}, {"until": "2025-02-30"}, {"since": day(2), "until": day(1)}],
)
def test_a_wrong_date_is_refused(options):
    with pytest.raises(InvalidOption, match=next(iter(options))):
        filtered(history(), **options)


def test_a_conversation_goes_with_its_files_references_and_quotes():
    result = filtered(history(), drop=["doctor"])

    assert not any(word in everything(result) for word in (b"doctor", b"knee", b"scan"))
    assert "attachments/both.txt" in result.files
    assert result.by_id["runs"]["metadata"]["evidence"] == "I run daily"
    assert result.report.filter.memories_of_removed_conversations == ["runs"]


def test_a_memory_goes_with_its_relations_and_embedding():
    result = filtered(history(), drop=["new"])

    assert b'"new"' not in everything(result)
    assert "vectors/new.bin" not in result.files
    assert result.by_id["old"]["status"] == "archived"
    assert [relation["id"] for relation in result.store["relations"]] == ["r2"]
    assert result.report.filter.conversations_with_dropped_words == []
    assert b"[REDACTED]" in result.files["conversations/sport.json"]


def test_a_file_can_be_dropped():
    result = filtered(history(), drop=["attachments/both.txt", "attachments/stray.png"])

    for outcome in (result, merge(result.files, history())):
        assert b"both.txt" not in everything(outcome)
        assert b"stray" not in everything(outcome)


def test_what_names_nothing_is_reported():
    result = filtered(history(), drop=["nwe"], keep=["sport", "old"], platforms=["chatgtp"])

    assert result.report.filter.unknown == ["nwe", "old", "chatgtp"]
    assert result.report.counts["filter-unknown"] == 1


def test_dropping_again_is_no_mistake():
    once = filtered(history(), drop=["new", "doctor"])

    assert filtered(once.files, drop=["new", "doctor"]).report.filter.unknown == []


def test_a_merge_keeps_the_dropped_away_and_says_so():
    once = filtered(history(), drop=["new", "doctor"])
    merged = merge(repair(once.files).files, history())
    again = merge(merged.files, history())

    for result in (merged, again):
        assert (sorted(result.by_id), chats(result)) == (["old", "runs"], ["sport"])
        assert result.files.keys() == once.files.keys()
        assert b"knee" not in everything(result)
        assert result.report.merge.kept_away == {"memories": 1, "conversations": 1}


def test_what_was_only_left_out_comes_back():
    early, late = (filtered(history(), **{end: "2025-01-02"}) for end in ("until", "since"))

    assert REMOVALS_FILE not in early.files
    assert sorted(chats(merge(early.files, late.files))) == ["doctor", "sport"]


def test_another_store_s_memory_with_the_same_id_is_not_kept_away():
    other = bundle(store(memory("new", "Has a cat", created=5), export="e2"))

    assert "new" in merge(filtered(history(), drop=["new"]).files, other).by_id


def test_a_chat_stays_away_from_the_provider_s_next_export():
    whole = filtered(EXPORT)
    result = filtered(EXPORT, drop=chats(whole))

    assert chats(merge(result.files, EXPORT)) == []
    assert exported([as_input(result.files), as_input(EXPORT, "next")], "jsonl")[1] == b""


def test_a_lone_store_keeps_its_references_and_its_removals():
    lone = as_input(history()[STORE])
    report, data = written_by("filter", [lone], drop=["new"])
    merged = run("merge", [InputFile.of_bytes("filtered.zip", data), lone])

    assert report.valid
    assert (sorted(merged.by_id), chats(merged)) == (["old", "runs"], ["doctor", "sport"])


def test_version_1_of_the_removals_is_read():
    given = history() | {
        REMOVALS_FILE: (Path(__file__).parent / "stored/removals-1.json").read_bytes()
    }

    assert (chats(result := filtered(given)), sorted(result.by_id)) == (["sport"], ["old", "runs"])


@pytest.mark.parametrize("data", [b"{", b"[]", b"{}", b'{"version": 3}'])
def test_removals_that_cannot_be_read_are_not_passed_over(data):
    with pytest.raises(InvalidInput, match=REMOVALS_FILE):
        merge(history() | {REMOVALS_FILE: data}, history())


def test_a_signature_stays_for_as_long_as_it_holds():
    key = Ed25519PrivateKey.generate()
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    signed = run("filter", [as_input(history())], Runtime(signer=load_signer(pem)), sign=True).files

    assert filtered(signed, drop=["attachments/stray.png"]).report.summary.signature == "verified"
    assert filtered(signed, types=["fact"]).report.filter.removed["signatures"] == 1


def test_a_memory_that_is_not_exportable_is_left_out():
    given = store(memory("a", "Secret", access={"exportable": False}), memory("b", "Open"))

    assert list(filtered(given).by_id) == ["b"]
