"""Redaction reaches every place, and stays in a merge."""

import copy
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pam_core import api
from pam_core.spec.ids import derived_id
from pam_core.spec.integrity import content_hash
from tests.support.moving import (
    bundle,
    conversation,
    embedding,
    filtered,
    memory,
    merge,
    message,
    relation,
    store,
)

WORDS = ["Zorblat", "Quillon Vex", "Müllerová", "山田花子"]
FOUND = ["ada.k@example.org", "+44 20 7946 0958", "4111 1111 1111 1111", "ghp_" + "aB3dE6gH9" * 4]
EVERYTHING = {"redact": ["emails", "phones", "cards", "secrets"], "redact_words": WORDS}
PLACES = [
    *("title", "text", "part", "instruction", "participant", "tool", "citation", "url", "html"),
    *("key", "escaped", "file", "utf-16", "name", "path", "content", "summary", "tag", "metadata"),
    *("chat id", "message id", "memory id", "owner", "source"),
]


def history(secret, places, chats=("a", "b"), memories=("m", "n")):
    """Each chat and memory has the secret in these places, and a text of its own."""

    def at(place, form="{}", plain="plain"):
        return form.format(secret) if place in places else plain

    slug = {"Zorblat": "zorblat", "Quillon Vex": "quillon-vex", "Müllerová": "mullerova"}.get(
        secret
    )

    def named(place, own):
        return f"{own}-{slug}" if slug and place in places else own

    files = {}

    def chat(own):
        path = f"attachments/{own} {at('path', '({})')}.txt"
        files[path] = f"file-of-{own}\r\n{at('file')}\n".encode()
        files[f"attachments/{own}.csv"] = f"table-of-{own},{at('utf-16')}".encode("utf-16")
        attachments = [
            {"type": "file", "name": at("name"), "ref": path, "size_bytes": len(files[path])},
            {"type": "file", "ref": f"attachments/{own}.csv"},
        ]
        parts = [{"type": "code", "text": at("part", "# {}")}]
        url = f"https://example.com/?q={quote(at('url'))}"
        calls = [
            {"name": "search", "input": {"q": [at("tool")]}, "output": json.dumps(at("escaped"))}
        ]
        first = named("message id", "1")
        return conversation(
            named("chat id", own),
            [
                message(first, f"text-of-{own}: {at('text')}", attachments=attachments),
                message(
                    "2",
                    "",
                    first,
                    "assistant",
                    content={"type": "multipart", "parts": parts},
                    citations=[{"url": url, "snippet": at("citation")}],
                    tool_calls=calls,
                    raw_metadata={"html": at("html", "<p><b>{}</b></p>"), at("key"): 1},
                ),
            ],
            title=at("title", "About {}"),
            system_instruction=at("instruction"),
            participants=[{"role": "user", "name": at("participant")}],
            tags=[named("tag", "topic")],
            import_metadata={"source_file": at("source")},
        )

    ids = [named("memory id", own) for own in memories]
    facts = [
        memory(
            id,
            f"fact-of-{own}: {at('content')}",
            chat=named("chat id", chats[0]),
            provenance={"message_ref": named("message id", "1")},
            summary=at("summary"),
            tags=[named("tag", "topic")],
            metadata={"note": {"deep": [at("metadata")]}},
            embedding_ref=f"e{own}",
        )
        for id, own in zip(ids, memories, strict=True)
    ]
    document = store(*facts, owner=at("owner"), relations=[relation("r", *ids)])
    vectors = [embedding(f"e{own}", id) for id, own in zip(ids, memories, strict=True)]
    conversations = list(map(chat, chats))
    whole = bundle(document, *conversations, embeddings=vectors, files=files)
    return whole, dict(zip(chats + memories, [c["id"] for c in conversations] + ids, strict=True))


def assert_absent(result, texts):
    everything = b"\n".join([*map(str.encode, result.files), *result.files.values()]).lower()
    for text in texts:
        plain = text.lower().replace(" ", "-").replace("ü", "u").replace("á", "a")
        forms = {text, plain, quote(text), json.dumps(text)[1:-1]}
        for form in [*(f.encode() for f in forms), text.encode("utf-16-le")]:
            assert form.lower() not in everything


@pytest.mark.parametrize("secret", WORDS + FOUND)
def test_every_place_is_reached(secret):
    original, _ = history(secret, PLACES)
    result = filtered(original, **EVERYTHING)

    for outcome in (result, merge(result.files, original, redact_words=WORDS)):
        assert_absent(outcome, [secret])
        assert (outcome.report.summary.messages, outcome.report.summary.memories) == (4, 2)
        assert outcome.files.keys() - {"embeddings.json"} == result.files.keys() - {
            "embeddings.json"
        }
        assert "not-redacted" not in outcome.report.counts
    assert result.embeddings == {}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    secret=st.sampled_from(WORDS + FOUND),
    places=st.sets(st.sampled_from(PLACES), max_size=4),
    dropped=st.sets(st.sampled_from("abmn")),
)
def test_what_was_dropped_or_redacted_is_nowhere_and_stays_away(secret, places, dropped):
    """`filtered` also filters twice, and `merge` takes both orders."""
    original, ids = history(secret, places)
    result = filtered(original, drop=[ids[own] for own in dropped], **EVERYTHING)
    merged = merge(result.files, original, redact_words=WORDS)

    for outcome in (result, merged, merge(merged.files, original, redact_words=WORDS)):
        assert_absent(outcome, [secret, *(f"-of-{own}" for own in dropped)])
        assert outcome.report.summary.messages == 2 * len({"a", "b"} - dropped)
        assert outcome.report.summary.memories == len({"m", "n"} - dropped)


def test_no_hash_of_a_redacted_memory_is_left():
    digest = content_hash("Her number is +44 20 7946 0958")
    own = derived_id("memory", digest)
    original = store(memory(own, "Her number is +44 20 7946 0958"))
    result = filtered(original, redact=["phones"])

    for outcome in (result, merge(result.files, original, redact_words=WORDS)):
        assert_absent(outcome, [own, digest[7:23]])
        assert [m["content"] for m in outcome.store["memories"]] == ["Her number is [REDACTED]"]


def test_a_second_redaction_wins_over_the_first():
    original, _ = history("Zorblat and Quillon Vex", ["text", "content", "file", "summary"])
    first = filtered(original, redact_words=["Zorblat"])
    second = filtered(first.files, redact_words=["Quillon Vex"])

    merged = merge(original, first.files, second.files, redact_words=WORDS)

    assert_absent(merged, ["Zorblat", "Quillon"])
    assert (merged.report.summary.messages, merged.report.summary.memories) == (4, 2)


def test_later_messages_join_a_redacted_chat_redacted():
    messages = [message("1", "I am Zorblat"), message("2", "Hello Zorblat", "1", "assistant", at=2)]
    early = bundle(store(), conversation("c", copy.deepcopy(messages[:1]), title="Zorblat"))
    late = bundle(store(date=20), conversation("c", messages, title="Zorblat", updated=2))
    merged = merge(filtered(early, redact_words=["Zorblat"]).files, late, redact_words=WORDS)

    (chat,) = merged.conversations
    assert [m["content"]["text"] for m in chat["messages"]] == [
        "I am [REDACTED]",
        "Hello [REDACTED]",
    ]
    assert chat["temporal"] == late["conversations/c.json"]["temporal"]


@pytest.mark.parametrize(
    "word", ["user", "claude", "json", "attachments", "text", "2025", "sha256"]
)
def test_a_word_that_is_also_part_of_the_format_leaves_the_bundle_valid(word):
    original, _ = history(f"the {word}", ["text", "content"])

    assert "[REDACTED]" in filtered(original, redact_words=[word]).store["memories"][0]["content"]


def test_a_value_is_known_by_its_key():
    calls = [{"name": "login", "input": {"password": "hunter2!x", "max_tokens": 400, "key": "a"}}]
    original = bundle(store(), conversation("c", [message("1", "", tool_calls=calls)]))
    (chat,) = filtered(original, redact=["secrets"]).conversations

    expected = {"password": "[REDACTED]", "max_tokens": 400, "key": "a"}
    assert chat["messages"][0]["tool_calls"][0]["input"] == expected


def test_files_that_are_not_text_are_named_and_the_others_keep_their_encoding():
    files = {
        "attachments/a.pdf": b"%PDF-1.7 Zorblat",
        "attachments/b.png": b"\x89PNG\0Zorblat",
        "attachments/c.txt": "Zorblat à Paris".encode("cp1252"),
        "attachments/d.txt": "Zorblat à Paris".encode("utf-8-sig"),
    }
    result = filtered(bundle(store(), files=files), redact_words=["Zorblat"])

    assert result.report.filter.unsearched_attachments == list(files)[:3]
    assert result.files["attachments/c.txt"] == "[REDACTED] à Paris".encode("cp1252")
    assert result.files["attachments/d.txt"] == "[REDACTED] à Paris".encode("utf-8-sig")


def test_a_quote_in_the_report_is_not_cut_through_a_redacted_word(tmp_path):
    text = "x" * 993 + " Vandenbroucke lives here."
    listed = tmp_path / "memories.json"
    listed.write_text(json.dumps([{"content": text}] * 2))

    report = api.filter(
        listed, out=tmp_path / "out.zip", redact_words=["Vandenbroucke"], explain=True
    )

    [reason] = report.conversion.skip_reasons
    assert reason.names == ["x" * 993 + " [REDAC"]
