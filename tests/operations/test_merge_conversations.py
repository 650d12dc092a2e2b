import copy
import json

import pytest

from tests.support.conversion import convert, text_of
from tests.support.moving import bundle, conversation, memory, merge, message, store


def exports(earlier, later, *memories, **later_fields):
    return (
        bundle(store(*memories), conversation("c1", earlier, provider_id="p", title="Tea")),
        bundle(store(), conversation("c1", later, provider_id="p", updated=2, **later_fields)),
    )


def thread(result):
    """Each message's words, with those of its parent."""
    words = {message["id"]: text_of(message) for message in result.messages}
    return [(text_of(message), words.get(message.get("parent_id"))) for message in result.messages]


def chatgpt_export(turns, updated):
    mapping, parent = {}, None
    for number, role, text in turns:
        content = {"content_type": "text", "parts": [text]}
        body = {"id": f"n{number}", "author": {"role": role}, "content": content}
        body["create_time"] = 1_700_000_000 + number
        mapping[body["id"]] = {"id": body["id"], "parent": parent, "message": body}
        parent = body["id"]
    times = {"create_time": 1_700_000_000, "update_time": 1_700_000_000 + updated}
    chat = {"id": "c", "title": "Tea", "mapping": mapping, **times}
    return convert({"conversations.json": [chat]}).files


def test_a_slim_export_adds_to_a_classic_one_and_the_tool_message_stays_in_the_thread():
    ask, tool, reply = (1, "user", "Ask"), (2, "tool", "Result"), (3, "assistant", "Reply")
    classic = chatgpt_export([ask, tool, reply], 3)
    slim = chatgpt_export([ask, reply, (4, "user", "Thanks")], 4)
    result = merge(classic, slim)
    expected = [("Ask", None), ("Result", "Ask"), ("Reply", "Result"), ("Thanks", "Reply")]
    assert thread(result) == expected
    assert thread(merge(result.files, slim)) == thread(merge(result.files, classic)) == expected


def test_a_whole_copilot_reply_takes_the_place_of_a_cut_one():
    def export(*rows):
        lines = [f"Herbs,2025-05-01T10:0{minute}:00,{who},{text}" for minute, who, text in rows]
        table = "\r\n".join(["Conversation,Time,Author,Message", *lines])
        return convert({"copilot-activity-history.csv": table}).files

    whole = "Thyme and sage. " * 10 + "That is all."
    old = export((0, "AI", whole[:100] + "..."), (0, "Human", "Name a herb"))
    new = export((1, "Human", "Thanks"), (0, "AI", whole), (0, "Human", "Name a herb"))
    result = merge(old, new)
    assert [text_of(message) for message in result.messages] == ["Name a herb", whole, "Thanks"]
    assert not result.holds("truncated")


@pytest.mark.parametrize("cut", ["Thyme and s...", "Thyme and sag...", "Thyme\ufffd…", ""])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_fuller_words_are_kept_whichever_export_has_them(cut, direction):
    both = [[message("a", text)] for text in ("Thyme and sage", cut)][::direction]
    assert thread(merge(*exports(*both))) == [("Thyme and sage", None)]


def test_other_words_under_one_id_become_a_branch_once():
    ask = message("a", "Ask")
    source = memory("m", "x", chat="c1", provenance={"message_ref": "b"})
    old, new = exports([ask, message("b", "Yes", "a")], [ask, message("b", "No", "a")], source)
    result = merge(old, new)
    assert sorted(thread(result)) == [("Ask", None), ("No", "Ask"), ("Yes", "Ask")]
    ref = result.by_id["m"]["provenance"]["message_ref"]
    assert [text_of(m) for m in result.messages if m["id"] == ref] == ["Yes"]
    assert sorted(thread(merge(result.files, old))) == sorted(thread(result))


def test_what_only_the_earlier_export_knew_about_a_message_is_kept():
    file = {"type": "image", "provider_id": "f1"}
    extras = {"model": "m", "citations": [{"url": "https://example.org"}], "raw_metadata": {"a": 1}}
    old = message("a", "Hi", attachments=[file | {"ref": "https://example.org/f.png"}], **extras)
    old["content"] = {"type": "multipart", "parts": [copy.copy(old["content"]), {"type": "image"}]}
    new = message("a", "Hi", attachments=[file], citations=[], raw_metadata={"b": 2})
    result = merge(*exports([old], [new], title="Coffee"))
    (united,) = result.messages
    assert united["raw_metadata"] == {"a": 1, "b": 2}
    for field in ("attachments", "citations", "model", "content"):
        assert united[field] == old[field]
    assert result.conversations[0]["title"] == "Coffee"
    assert result.conversations[0]["raw_metadata"] == {"earlier_titles": ["Tea"]}


def test_a_chat_without_links_stays_in_order_of_time():
    one, two, three = (message(str(n), str(n), at=n) for n in (1, 2, 3))
    assert thread(merge(*exports([one, two], [one, three]))) == [(n, None) for n in "123"]


def test_the_provider_s_id_tells_which_chats_are_the_same():
    def export(own, provider_id, text="Hi"):
        return bundle(store(), conversation(own, [message("a", text)], provider_id=provider_id))

    assert len(merge(export("c1", "p"), export("c2", "p")).conversations) == 1
    assert len(merge(export("c1", "p"), export("c1", "q")).conversations) == 2
    assert len(merge(export("c1", None), export("c1", None)).conversations) == 1
    assert len(merge(export("c1", None), export("c1", None, "Other")).conversations) == 2


@pytest.mark.parametrize(
    ("changes", "is_kept"),
    [
        ({}, True),
        ({"created_at": "2016-12-31T23:59:60Z"}, False),
        ({"parent_id": None}, False),
        ({"parent_id": "gone"}, False),
    ],
)
def test_a_file_keeps_its_bytes_unless_it_needs_mending(changes, is_kept):
    chat = conversation("c", [message("a", "Hi"), message("b", "Hello", "a")])
    chat["messages"][1] |= changes
    data = json.dumps(chat, indent=1).encode()
    first = bundle(store(), chat) | {"conversations/c.json": data}

    for others in ([], [first]):
        assert (merge(first, *others).files["conversations/c.json"] == data) == is_kept
