"""The active branch, defined once."""

import msgspec
import pytest

from pam_core.exporter_kit import Conversation, Message, Tree
from tests.support.conversion import convert
from tests.support.moving import conversation, message

FORKED = [
    message("u", "Name a tea."),
    message("new", "Assam.", "u", "assistant", 5),
    message("old", "Sencha.", "u", "assistant", 2, provider_message_id="p-old"),
    message("thanks", "Thanks.", "old", at=3),
]


def decoded(document, shape=Conversation):
    return msgspec.json.decode(msgspec.json.encode(document), type=shape)


def active(messages, **fields):
    return [m.id for m in Tree(decoded(conversation("c", messages, **fields))).active]


@pytest.mark.parametrize(
    "metadata", [{}, {"current_node": "gone"}, {"chat": 7}, {"current_node": None}]
)
def test_without_a_usable_choice_it_leads_to_the_newest_leaf(metadata):
    assert active(FORKED, raw_metadata=metadata) == ["u", "new"]


@pytest.mark.parametrize(
    "metadata",
    [
        {"current_node": "thanks"},
        {"current_leaf_message_uuid": "thanks"},
        {"leaf_response_id": "p-old"},
        {"chat": {"history": {"currentId": "old"}}},
    ],
)
def test_the_provider_s_choice_wins_and_is_followed_to_a_leaf(metadata):
    assert active(FORKED, raw_metadata=metadata) == ["u", "old", "thanks"]


def test_of_leaves_of_one_time_the_last_in_the_file_wins():
    assert active([message("a", "1"), message("b", "2"), message("c", "3", "a")]) == ["a", "c"]


def test_times_are_compared_as_instants():
    late, early = "2025-01-01T23:59:60z", "2025-01-02T08:00:00+09:00"
    leaves = [message(id, "x", "u", created_at=time) for id, time in (("a", late), ("b", early))]

    assert active([message("u", "x"), *leaves]) == ["u", "a"]


def test_messages_without_parents_follow_one_another():
    assert active([message("b", "1", at=2), message("a", "2")]) == ["b", "a"]
    assert active([]) == []


def test_parents_come_first_in_a_long_file_that_lists_them_last():
    chain = [message(str(n), "x", str(n - 1) if n else None) for n in range(5000)]
    document = conversation("c", []) | {"messages": chain[::-1]}

    assert [m.id for m in Tree(decoded(document)).descend()] == [m["id"] for m in chain]


def node(parent, role=None, text="", time=1):
    content = {"content_type": "text", "parts": [text]}
    said = {"author": {"role": role}, "create_time": 1.7e9 + time, "content": content}
    return {"parent": parent, "message": said}


def test_chatgpt_s_choice_holds_even_if_that_node_is_empty():
    mapping = {
        "u": node(None, "user", "Name a tea."),
        "old": node("u", "assistant", "Sencha.", 2),
        "empty": node("old", "system", "", 3),
        "new": node("u", "assistant", "Assam.", 9),
    }
    export = [{"id": "c", "title": "Tea", "current_node": "empty", "mapping": mapping}]
    (chat,) = convert({"conversations.json": export}).conversations

    assert [m.id for m in Tree(decoded(chat)).active] == ["u", "old"]


def test_grok_s_choice_reaches_the_bundle_where_it_is_looked_for():
    responses = [
        {
            "response": {
                "_id": id,
                "sender": "human",
                "message": id,
                "create_time": f"2025-01-0{n}T00:00:00Z",
            }
            | parent
        }
        for n, id, parent in [
            (1, "u", {}),
            (2, "old", {"parent_response_id": "u"}),
            (3, "new", {"parent_response_id": "u"}),
        ]
    ]
    record = {"conversation": {"id": "c", "leaf_response_id": "old"}, "responses": responses}
    (chat,) = convert({"prod-grok-backend.json": {"conversations": [record]}}).conversations

    assert [m.id for m in Tree(decoded(chat)).active] == ["u", "old"]


@pytest.mark.parametrize("wrapped", [False, True])
def test_open_webui_s_choice_reaches_the_bundle_where_it_is_looked_for(wrapped):
    messages = {
        id: {"role": "user", "content": id, "parentId": parent, "timestamp": 1_700_000_000 + n}
        for n, (id, parent) in enumerate([("u", None), ("old", "u"), ("new", "u")])
    }
    body = {"history": {"currentId": "old", "messages": messages}}
    (chat,) = convert({"chats.json": [{"chat": body} if wrapped else body]}).conversations

    assert [m.id for m in Tree(decoded(chat)).active] == ["u", "old"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ({"text": None}, ""),
        ({"text": "a\nb", "parts": [{"type": "text", "text": t} for t in "ab"]}, "a\n\nb"),
        ({"text": "Lead", "parts": [{"type": "image", "text": "A cat"}]}, "Lead\n\nA cat"),
        ({"parts": [{"type": "code", "text": "```", "language": "py"}]}, "````py\n```\n````"),
        ({"parts": [{"type": "code", "text": "x", "language": "a\n# b"}]}, "```\nx\n```"),
    ],
)
def test_a_message_s_text_has_each_part_once(content, text):
    said = message("m", "") | {"content": content | {"type": "multipart"}}

    assert decoded(said, Message).text == text


def test_branches_may_be_given_by_children_alone():
    messages = [message("u", "Tea?"), message("old", "No.", at=1), message("new", "Yes.", at=2)]
    document = conversation("c", messages)
    for each, children in zip(document["messages"], (["old", "new"], [], ["u"]), strict=True):
        each["children_ids"] = children

    assert [m.id for m in Tree(decoded(document)).active] == ["u", "new"]
