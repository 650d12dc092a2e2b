"""A bundle gives the same for small and large documents, and is checked once."""

import json
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import pytest

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.reader import open_bundles
from pam_core.documents import reading
from pam_core.model import conversation as model
from pam_core.runtime import Runtime
from pam_core.sources import InputFile, open_source
from pam_core.validation import pipeline
from pam_schemas.official import load_schema
from tests.support.moving import STORE, as_input, bundle, conversation, memory, message, store
from tests.support.operations import exported, written_by

CHAT = conversation(
    "c1",
    [message("s", "Be brief.", role="system"), message("u", "Cut \ud83d off", "s")],
    title="Half \ud83d",
    tags=["food"],
)
FILES = bundle(
    store(memory("m1", "Rows."), memory("m2", "Bakes.")), CHAT, files={"attachments/a.txt": "words"}
)


@contextmanager
def reader(files):
    with open_source([as_input(files)]) as source:
        (only,) = open_bundles(source).bundles
        yield Bundle.read(only)


@pytest.mark.parametrize("whole_bytes", [0, 10**6], ids=["streamed", "whole"])
def test_memories_outlines_and_conversations(whole_bytes, monkeypatch):
    monkeypatch.setattr(reading, "WHOLE_BYTES", whole_bytes)
    with reader(FILES) as opened:
        assert list(opened.memories()) == FILES[STORE]["memories"]
        assert (opened.head["owner"], opened.head["memories"]) == ({"id": "ada"}, [])
        assert [entry["id"] for entry in opened.items("conversations_index")] == ["c1"]
        assert opened.attachment("./attachments/a.txt").read() == b"words"
        assert opened.attachment("https://example.com/a.txt") is None
        assert opened.attachment(STORE) is None
        outline = opened.outlines()["conversations/c1.json"]
        head, count, opening = outline.head, outline.message_count, outline.opening
        chat = opened.conversation("conversations/c1.json")

    assert (head["title"], head["tags"], count) == ("Half \ufffd", ["food"], 2)
    assert opening == chat.messages[1].text == "Cut \ufffd off"


def test_the_typed_conversation_has_every_field_of_the_schema():
    schema = load_schema("conversation")
    names = {"ProviderInfo": "Provider", "MessageContent": "Content"}
    theirs = schema["$defs"] | {"Conversation": schema, "Times": schema["properties"]["temporal"]}

    for name, rules in theirs.items():
        assert rules["additionalProperties"] is False
        assert set(getattr(model, names.get(name, name)).__struct_fields__) == set(
            rules["properties"]
        )


def test_merge_checks_each_copy_of_a_conversation_once(monkeypatch):
    decoded, decode = Counter(), reading.decode_json

    def counting(data, *given, **named):
        decoded[json.loads(data)["schema"]] += 1
        return decode(data, *given, **named)

    monkeypatch.setattr(reading, "decode_json", counting)
    files = bundle(store(), conversation("c1", [message("u", "Hello")]))

    written_by("merge", [as_input(files, "a"), as_input(files, "b")])

    assert decoded["portable-ai-memory-conversation"] == 2


@pytest.mark.parametrize("files", [FILES, {STORE: FILES[STORE]}])
def test_a_bundle_that_comes_with_its_receipt_is_not_validated_again(files, monkeypatch):
    receipts, checked, check = [], [], pipeline.check_document
    given = as_input(files if len(files) > 1 else files[STORE])
    _, data = written_by("filter", [given], Runtime(on_receipt=receipts.append))
    plain = InputFile.of_bytes("job.zip", data)
    expected = exported([plain], "markdown"), written_by("merge", [plain, given])
    monkeypatch.setattr(pipeline, "check_document", lambda *all: checked.append(1) or check(*all))

    trusted = replace(plain, receipt=receipts[0])

    assert (exported([trusted], "markdown"), checked) == (expected[0], [])
    assert written_by("merge", [trusted, given]) == expected[1]
    assert exported([replace(plain, receipt=b"\x00")], "markdown") == expected[0]
