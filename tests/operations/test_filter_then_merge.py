"""What was dropped or redacted does not come back in a merge, and nothing else is lost."""

from base64 import b64decode, b64encode
from functools import partial
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pam_core.errors import InvalidInput
from pam_core.spec.ids import derived_id
from pam_core.spec.integrity import content_hash
from tests.operations.test_filter_redaction import EVERYTHING, PLACES, WORDS, assert_absent, history
from tests.support.moving import (
    as_input,
    bundle,
    conversation,
    filtered,
    memory,
    merge,
    message,
    run,
    store,
)

ADDRESS, AS_LONG = "ada@example.org", "Likes green tea"


merge_redacted = partial(merge, redact_words=WORDS)


def converted(content, **fields):
    return memory(derived_id("memory", content_hash(content)), content, **fields)


def contents(result):
    return sorted(memory["content"] for memory in result.store["memories"])


def with_attachment(**fields):
    first = message("1", "See this", attachments=[{"type": "file", **fields}])
    return conversation("c", [first])


def attachment_in(result):
    return result.conversations[0]["messages"][0]["attachments"][0]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    places=st.sets(st.sampled_from(PLACES), min_size=1, max_size=5) | st.just(set(PLACES)),
    dropped=st.sets(st.sampled_from("abmn"), min_size=1),
)
def test_what_is_dropped_after_a_redaction_stays_away(places, dropped):
    original, ids = history("Zorblat", places)
    first = filtered(original, **EVERYTHING)
    second = filtered(first.files, drop=[ids[o].replace("zorblat", "redacted") for o in dropped])
    merged = merge_redacted(second.files, original)

    for result in (merged, merge_redacted(merged.files, original, first.files)):
        assert_absent(result, ["Zorblat", *(f"-of-{own}" for own in dropped)])
        assert result.report.merge.kept_away == {
            "memories": len(dropped & {"m", "n"}),
            "conversations": len(dropped & {"a", "b"}),
        }
        assert result.report.summary.memories == len({"m", "n"} - dropped)
        assert result.report.summary.messages == 2 * len({"a", "b"} - dropped)


@pytest.mark.parametrize("text", [ADDRESS, f"Writes from {ADDRESS}"])
def test_a_dropped_memory_stays_away_though_redaction_changed_its_id(text):
    original = store(converted(text), converted(AS_LONG))
    first = filtered(original, redact=["emails"])
    second = filtered(first.files, drop=[first.store["memories"][0]["id"]])

    assert contents(merge(second.files, original)) == [AS_LONG]


@pytest.mark.parametrize("places", [["file"], ["path"], ["file", "path", "name"]])
def test_a_file_that_is_dropped_after_a_redaction_stays_away(places):
    original, _ = history("Zorblat", places)
    first = filtered(original, **EVERYTHING)
    (path,) = (name for name, data in first.files.items() if data.startswith(b"file-of-a"))
    second = filtered(first.files, drop=[path])

    for merged in (merge_redacted(second.files, original, *more) for more in ([], [first.files])):
        assert_absent(merged, ["Zorblat", "file-of-a"])
        assert merged.files.keys() == second.files.keys()


@pytest.mark.parametrize(
    "other",
    [
        memory("b", AS_LONG, created=2),
        memory("a", AS_LONG, platform="grok"),
        memory("b", AS_LONG),  # only the original's id tells them apart
    ],
)
def test_a_redacted_memory_stands_for_no_other_of_its_length(other):
    original = store(memory("a", ADDRESS))
    later = store(*([] if other["id"] == "a" else original["memories"]), other, export="e2")
    result = merge(filtered(original, redact=["emails"]).files, later)

    assert contents(result) == [AS_LONG, "[REDACTED]"]


def test_memories_that_a_redaction_made_one_all_stay_redacted():
    original = store(memory("a", ADDRESS), memory("b", "bob@example.org", created=2))
    merged = merge(filtered(original, redact=["emails"]).files, original)

    assert contents(merge(merged.files, original)) == ["[REDACTED]"]


def test_a_redacted_memory_is_known_in_an_export_that_guesses_another_time():
    first = filtered(store(converted(f"Writes from {ADDRESS}")), redact=["emails"])
    later = store(converted(f"Writes from {ADDRESS}", created=9), export="e2")

    assert contents(merge(first.files, later)) == ["Writes from [REDACTED]"]


@pytest.mark.parametrize("narrowing", [{"since": "2026-01-01"}, {"types": ["goal"]}])
def test_a_redaction_outlasts_narrowing(narrowing):
    original, _ = history("Zorblat", PLACES)
    first = filtered(original, **EVERYTHING)
    narrow = filtered(first.files, **narrowing)
    merged = merge_redacted(narrow.files, original)

    for result in (merged, merge_redacted(merged.files, original, first.files)):
        assert_absent(result, ["Zorblat"])
        assert result.files.keys() == first.files.keys() - {"embeddings.json"}
        assert (result.report.summary.messages, result.report.summary.memories) == (4, 2)


def test_what_was_narrowed_away_comes_back_redacted():
    original = store(converted(ADDRESS, type="goal"), converted(AS_LONG))
    narrow = filtered(filtered(original, redact=["emails"]).files, types=["skill"])

    assert contents(merge(narrow.files, original)) == [AS_LONG, "[REDACTED]"]


@pytest.mark.parametrize(("word", "holders"), [("Linz", ["c"]), ("Lives in Linz", [])])
def test_dropped_words_are_found_around_a_redaction(word, holders):
    chat = conversation("c", [message("1", "Noted: lives in Linz")])
    original = bundle(store(memory("a", "Lives in Linz.")), chat)
    account = filtered(original, drop=["a"], redact_words=[word]).report.filter

    assert (account.conversations_with_dropped_words, account.redacted) == (holders, {"words": 1})


@pytest.mark.parametrize(
    ("leaves", "chosen", "updated", "expected"),
    [
        (["2", "3"], "3", 5, "3"),
        (["2", "zorblat-2"], "zorblat-2", 5, "redacted-2"),
        (["2", "3"], "3", 1, "2"),  # an older export
    ],
)
def test_a_redacted_chat_takes_the_newer_active_branch(leaves, chosen, updated, expected):
    def export(leaves, chosen, updated):
        replies = [message(own, "Hi", "1", "assistant", at=len(own)) for own in leaves]
        messages, raw = [message("1", "I am Zorblat"), *replies], {"current_node": chosen}
        return bundle(
            store(date=10 + updated), conversation("c", messages, updated=updated, raw_metadata=raw)
        )

    early = filtered(export(["2", "zorblat-2"], "2", 2), redact_words=["Zorblat"])
    merged = merge_redacted(early.files, export(leaves, chosen, updated))

    assert merged.conversations[0]["raw_metadata"] == {"current_node": expected}
    assert_absent(merged, ["Zorblat"])


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_text_in_a_data_url_is_redacted(codec):
    data = f"Mail {ADDRESS}".encode(codec)
    chat = with_attachment(ref=f"data:text/plain;base64,{b64encode(data).decode()}", size_bytes=1)
    original = bundle(store(), chat)
    first = filtered(original, redact=["emails"])

    for result in (first, merge(first.files, original)):
        redacted = b64decode(attachment_in(result)["ref"].removeprefix("data:text/plain;base64,"))
        assert redacted.decode(codec) == "Mail [REDACTED]"
        assert attachment_in(result)["size_bytes"] == len(redacted)
    assert first.report.filter.unsearched_attachments == []


def test_a_data_url_is_redacted_in_its_name_and_without_base64():
    chat = with_attachment(ref=f"data:text/plain;name=Zorblat.txt,{quote('I am Zorblat')}")
    result = filtered(bundle(store(), chat), redact_words=["Zorblat", "text"])

    assert (
        attachment_in(result)["ref"] == "data:text/plain;name=redacted.txt,I%20am%20%5BREDACTED%5D"
    )


def test_a_picture_in_a_data_url_is_listed_and_left_whole():
    ref = "data:image/png;base64,AAAA+Zorblat"
    result = filtered(bundle(store(), with_attachment(ref=ref)), redact_words=["Zorblat"])

    assert attachment_in(result)["ref"] == ref
    assert result.report.filter.unsearched_attachments == [
        "conversations/c.json#/messages/0/attachments/0/ref"
    ]


def test_a_dropped_file_takes_its_name_along():
    chat = with_attachment(ref="attachments/1.pdf", name="Divorce.pdf", size_bytes=4)
    chat["messages"][0]["raw_metadata"] = {"files": [{"name": "Divorce.pdf", "pages": 2}]}
    original = bundle(store(), chat, files={"attachments/1.pdf": b"%PDF"})
    first = filtered(original, drop=["attachments/1.pdf"])

    for result in (first, merge(first.files, original)):
        assert_absent(result, ["Divorce"])
        assert attachment_in(result) == {"type": "file"}


def test_a_lone_conversation_is_filtered_and_given_back_alone():
    lone = as_input(conversation("c", [message("1", f"Mail {ADDRESS}")]))
    result = run("filter", [lone], redact=["emails"])

    assert result.report.valid
    assert b"Mail [REDACTED]" in result.files["input.json"]
    assert run("filter", [lone], drop=["c"]).files == {}
    with pytest.raises(InvalidInput, match="no memory store in"):
        run("merge", [lone])
