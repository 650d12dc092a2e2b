"""Round trips through our own importer, and the details on which Open WebUI's display depends."""

import base64
import json
import math
from collections import Counter
from datetime import datetime
from typing import NamedTuple

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pam_core.exporter_kit import Conversation, Tree
from pam_core.exporters.open_webui import files as file_limits
from tests.support.conversion import CONVERTED, EXPECTED, case_files, convert
from tests.support.moving import as_input, bundle, conversation, day, message, store
from tests.support.operations import exported
from tests.support.transcripts import PNG, PNG_BASE64

PNG_URL = f"data:image/png;base64,{PNG_BASE64}"
MARKED_UP = [
    '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Quoted\n</details>\nSo.',
    'Write `<details type="tool_calls" name="x">` first.',
    "<think>Quoted</think> is a tag.",
]


class Step(NamedTuple):
    kind: str
    value: str
    second: int | None
    is_active: bool
    below: list


def second_of(time):
    return math.floor(datetime.fromisoformat(time).timestamp())


def steps_of(message):
    """What a message says and does. The format changes its spelling in these ways alone:

    - Parts are one text, with code in fences. A text that only repeats a call's input is the call.
    - A call's input is an object, with a string under "input". Its `output` follows it.
    - Output without a call gains an implied one, which is not compared.
    """
    is_tool = message.role == "tool"
    if message.text and not is_tool and not message.is_call_only:
        yield "thought" if message.is_thought else message.role, message.text
    for call in message.tool_calls:
        if not (call.id or "").startswith("implied_"):
            given = {"input": call.input} if call.input and type(call.input) is str else call.input
            yield "call", f"{call.name} {json.dumps(given or {})}"
        if call.output:
            yield "tool", call.output
    if message.text and is_tool:
        yield "tool", message.text


def shape(document):
    """The tree of steps, with times to the second.

    A message without steps is passed over, unless it is all that there is of its branch.
    """
    tree = Tree(msgspec.json.decode(json.dumps(document), type=Conversation))
    active = {each.id for each in tree.active}

    def below(parent_id):
        siblings, steps = tree.children.get(parent_id, []), []
        for each in siblings:
            chain, is_active = below(each.id), each.id in active
            for kind, value in reversed(list(steps_of(each))):
                chain = [Step(kind, value, second_of(each.created_at), is_active, chain)]
            steps += chain or [Step("blank", "", None, is_active, [])] * (len(siblings) > 1)
        return steps

    return below(None)


def expected_shape(document):
    """The System Prompt comes back as the one first message, with the time of the chat."""
    steps, instruction = shape(document), document.get("system_instruction") or ""
    created = second_of(document["temporal"]["created_at"])
    roots = [each for each in document["messages"] if not each.get("parent_id")]
    if len(roots) == 1 and roots[0]["role"] == "system":
        text = roots[0].get("content", {}).get("text")
        if text and instruction in text:
            return [steps[0]._replace(second=created)]
    return [Step("system", instruction, created, True, steps)] if instruction else steps


def in_any_order(steps):
    return sorted((step._replace(below=in_any_order(step.below)) for step in steps), key=repr)


def export(*chats, files=None):
    report, data = exported([as_input(bundle(store(), *chats, files=files))], "open-webui")
    return report.export, json.loads(data)


def bubbles_of(*messages, **fields):
    _, (record,) = export(conversation("c", list(messages), **fields))
    return list(record["chat"]["history"]["messages"].values())


def reasons(account):
    return {(each.kind, each.reason): each.count for each in account.skip_reasons}


def cited(document):
    """An address without a title is given one."""
    citations = (c for each in document["messages"] for c in each.get("citations", []))
    return {
        (c.get("title") or c["url"].partition("://")[2], c.get("url"), c.get("snippet"))
        for c in citations
    }


@pytest.mark.parametrize("name", CONVERTED)
def test_every_export_comes_back_through_our_importer(name):
    before = convert(case_files(name), **EXPECTED[name].get("params", {}))

    report, data = exported([as_input(before.files)], "open-webui")

    assert report.export.written["messages"] == len(before.messages)
    if not before.conversations:
        assert json.loads(data) == []
        return
    after = convert({"open-webui-chats.json": data})
    returned = {chat["provider"]["conversation_id"]: chat for chat in after.conversations}
    assert list(returned.keys() ^ {chat["id"] for chat in before.conversations}) == []
    for chat in before.conversations:
        back = returned[chat["id"]]
        assert shape(back) == expected_shape(chat)
        assert cited(back) == cited(chat)
        assert back["title"] == chat.get("title", back["title"])
        for field in ("tags", "is_archived"):
            assert back.get(field) == chat.get(field)
        assert chat.get("system_instruction", "") in back.get("system_instruction", "")
        for field, time in chat["temporal"].items():
            assert second_of(back["temporal"][field]) == second_of(time)
    assert Counter(after.attachments.values()) <= Counter(before.attachments.values())
    assert len(after.attachments) == report.export.written["attachments"]


TEXTS = st.sampled_from(["", " ", "Tea", "Tea\n", '"Tea"', *MARKED_UP]) | st.text(max_size=8)
CALLS = st.fixed_dictionaries(
    {"name": st.sampled_from(["search", "python"])},
    optional={
        "id": st.sampled_from(["a", "b"]),
        "input": st.none() | TEXTS | st.dictionaries(st.just("q"), TEXTS),
        "output": TEXTS,
    },
)
IDS = st.sampled_from(["__proto__", "constructor", "m1", "m2#1"]) | st.integers(0, 30).map(str)


@st.composite
def chats(draw, days):
    messages = []
    for own_id in draw(st.lists(IDS, unique=True, max_size=12)):
        earlier = [each["id"] for each in messages]
        parent = draw(st.sampled_from([*earlier[-1:] * 12, *earlier, None]))
        role = draw(st.sampled_from(["assistant", "assistant", "user", "tool", "system"]))
        messages.append(message(own_id, draw(TEXTS), parent, role, draw(days)))
        if role == "assistant":
            calls = draw(st.just([]) | st.lists(CALLS, max_size=2))
            messages[-1] |= {"is_thought": draw(st.booleans()), "tool_calls": calls}
    if len(messages) > 1 and not any(each["parent_id"] for each in messages):
        messages[-1]["parent_id"] = messages[0]["id"]  # or they would follow one another
    current = draw(st.sampled_from([None, *(each["id"] for each in messages)]))
    return conversation(
        "c",
        messages,
        system_instruction=draw(st.sampled_from([None, None, "Tea"])),
        raw_metadata={"current_node": current},
    )


def round_trip(chat):
    _, records = export(chat)
    (back,) = convert({"open-webui-chats.json": records}).conversations
    return shape(back)


@settings(max_examples=150)
@given(chats(days=st.just(1)))
def test_any_tree_comes_back(chat):
    assert round_trip(chat) == expected_shape(chat)


@settings(max_examples=150)
@given(chats(days=st.integers(1, 28)))
def test_any_times_come_back_though_our_importer_sorts_siblings_by_them(chat):
    assert in_any_order(round_trip(chat)) == in_any_order(expected_shape(chat))


@given(chats(days=st.integers(1, 28)))
def test_every_tree_is_one_that_open_webui_can_walk(chat):
    _, (record,) = export(chat)

    history = record["chat"]["history"]
    bubbles = history["messages"]
    assert list(bubbles) == [f"m{number + 1}" for number in range(len(bubbles))]
    assert not bubbles or bubbles[history["currentId"]]["childrenIds"] == []
    roots = [bubble["role"] for bubble in bubbles.values() if bubble["parentId"] is None]
    assert len(roots) < 2 or set(roots) == {"user"}
    for own_id, bubble in bubbles.items():
        assert bubble["childrenIds"] == [i for i, b in bubbles.items() if b["parentId"] == own_id]
        items = bubble.get("output", [])
        results = [item["call_id"] for item in items if item["type"] == "function_call_output"]
        calls = [item for item in items if item["type"] == "function_call"]
        assert sorted(results) == sorted(c["call_id"] for c in calls if c["status"] == "completed")
        assert len(set(results)) == len(results)


def test_a_run_is_one_bubble_in_which_each_output_has_its_call():
    calls = [{"name": "sky", "id": "a"}, {"name": "sky", "id": "b"}, {"name": "sea"}]
    calls += [{"name": "tide", "input": "Oslo"}]

    _, reply, second_reply = bubbles_of(
        message("u", "Weather?"),
        message("1", "Hmm", "u", "assistant", is_thought=True),
        message("2", "Looking.", "1", "assistant", tool_calls=calls),
        message("3", "By id", "2", "tool", raw_metadata={"tool_use_id": "b"}),
        message("4", "By name", "3", "tool", raw_metadata={"author": {"name": "tide"}}),
        message("5", "By order", "4", "tool"),
        message("6", "Also.", "5", "assistant"),
        message("7", "Unasked", "6", "tool", raw_metadata={"name": "radar"}),
        message("8", "Wet.", "7", "assistant", model="gpt-4o"),
        message("9", "Very.", "8", "assistant"),
    )

    items = reply["output"]
    results = {item["call_id"]: item["output"][0]["text"] for item in items if "output" in item}
    assert [
        (item["name"], item["arguments"], item["status"], results.get(item["call_id"]))
        for item in items
        if item["type"] == "function_call"
    ] == [
        ("sky", "{}", "completed", "By order"),
        ("sky", "{}", "completed", "By id"),
        ("sea", "{}", "incomplete", None),
        ("tide", '{"input":"Oslo"}', "completed", "By name"),
        ("radar", "{}", "completed", "Unasked"),
    ]
    words = [item["content"][0]["text"] for item in items if item["type"] == "message"]
    assert words == reply["content"].split("\n\n") == ["Looking.", "Also.", "Wet."]
    assert (reply["model"], second_reply["model"]) == ("gpt-4o", "claude")


def test_a_chat_has_its_facts_and_without_a_title_its_first_words():
    facts = {"tags": ["tea"], "is_archived": True, "model": "opus", "system_instruction": "Brief."}
    old = conversation(
        "old", [message("u", "Name\na tea " * 9, created_at="1969-12-31T23:59:58.5Z")]
    )
    old["temporal"] = {"created_at": "1969-07-20T00:00:00Z"}

    _, (untitled, empty) = export(old, conversation("c", [], updated=2, **facts))

    assert untitled["chat"]["title"] == "Name a tea " * 5 + "Name…"
    assert (untitled["created_at"], untitled["updated_at"]) == (-14256000, -2)
    assert empty == {
        "id": "c",
        "created_at": second_of(day(1)),
        "updated_at": second_of(day(2)),
        "archived": True,
        "meta": {"tags": ["tea"]},
        "chat": {
            "title": "New Chat",
            "models": ["opus"],
            "params": {"system": "Brief."},
            "history": {"currentId": None, "messages": {}},
            "files": [],
        },
    }


def test_the_reply_s_sources_come_first_and_only_web_addresses_are_links():
    page = {"title": "Teas", "url": "https://example.org/teas", "snippet": "Assam"}
    found = [{"url": "https://example.org/more"}, page, {"url": "javascript:alert(1)"}]

    _, reply = bubbles_of(
        message("u", "Name a tea."),
        message("t", "Found", "u", "tool", citations=found),
        message("a", "Assam. [1]", "t", "assistant", citations=[page]),
    )

    assert [(entry["source"], entry["document"]) for entry in reply["sources"]] == [
        ({"name": "Teas", "url": "https://example.org/teas"}, ["Assam"]),
        ({"name": "example.org/more", "url": "https://example.org/more"}, [""]),
        ({"name": "javascript:alert(1)"}, [""]),
    ]


def test_what_has_no_place_is_counted():
    messages = [
        message("s", "", role="system"),
        message("u", "Hi", "s", citations=[{"title": "A"}], tool_calls=[{"name": "x"}]),
    ]

    account, _ = export(conversation("c", messages))

    assert reasons(account) == {
        ("messages", "they are blank system messages"): 1,
        ("citations", "Open WebUI shows them only in replies"): 1,
        ("tool calls", "Open WebUI shows them only in replies"): 1,
    }


def attaching(*refs):
    return message("u", "See", attachments=[{"type": "image", "ref": r} for r in refs])


def test_files_are_told_by_their_bytes_and_none_is_remote():
    files = {"a.txt": PNG, "b.txt": "Tea ☕".encode("utf-16"), "c.pdf": b"%PDF-1.7", "d.png": PNG}
    refs = ["a.txt", "b.txt", "c.pdf", "c.pdf", "gone.png", "https://example.org/x.png", PNG_URL]

    account, (record,) = export(conversation("c", [attaching(*refs)]), files=files)

    picture, document, *named, embedded = record["chat"]["history"]["messages"]["m1"]["files"]
    assert picture == {"type": "image", "name": "a.txt", "url": PNG_URL}
    assert embedded == {"type": "image", "name": "Image", "url": PNG_URL}
    assert (document["file"]["data"], record["chat"]["files"]) == (
        {"content": "Tea ☕"},
        [document],
    )
    assert named == [{"type": "file", "name": n} for n in ("c.pdf", "c.pdf", "Image", "Image")]
    assert (account.written["attachments"], account.written["embedded files"]) == (2, 1)
    assert reasons(account) == {
        ("attachments", "they are neither pictures that a browser shows nor text"): 1,
        ("attachments", "the destination has no place for them"): 1,
        ("file references", "the bundle does not have the file"): 1,
        ("file references", "a file on the web is not loaded"): 1,
    }


def test_files_are_bounded_and_one_that_fits_a_later_chat_counts_as_written(monkeypatch):
    monkeypatch.setattr(file_limits, "MOST_FILE_BYTES", 1 << 20)
    monkeypatch.setattr(file_limits, "MOST_CHAT_BYTES", 2 << 20)
    full = PNG.ljust(1 << 20, b"\0")
    files = {"huge": full + b"\0", "a": full, "b": full, "c": PNG, "d": PNG}
    first = conversation("c1", [attaching(*files)])

    account, records = export(first, conversation("c2", [attaching("d")]), files=files)

    entries = [e for r in records for e in r["chat"]["history"]["messages"]["m1"]["files"]]
    held = [base64.b64decode(entry.get("url", ",").partition(",")[2]) for entry in entries]
    assert held == [b"", full, full, b"", b"", PNG]
    assert reasons(account) == {
        ("attachments", "they are larger than 1 MiB"): 1,
        ("attachments", "their chat would hold more than 2 MiB of files"): 1,
    }
