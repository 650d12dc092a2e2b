import html
import json

import pytest

from pam_core.errors import OwnerAmbiguous
from tests.support.conversion import case_files, convert
from tests.support.transcripts import (
    PNG,
    PNG_BASE64,
    saying,
    skipped,
    times_written,
    tool_calls,
    transcript,
)

REASONING = (
    '<details type="reasoning" done="true">\n<summary>Thought</summary>\n&gt; 2 &lt; 3\n</details>'
)


def chat(*messages, owner="ana", **body):
    tree = {
        f"m{n}": {"parentId": f"m{n - 1}" if n else None, "timestamp": 1780000000, **message}
        for n, message in enumerate(messages)
    }
    body = {"history": {"messages": tree}, **body}
    return {"id": f"chat-of-{owner}", "user_id": owner, "chat": body, "created_at": 1780000000}


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def converted(*chats, **options):
    return convert({"chat-export-1.json": list(chats)}, **options)


def test_the_tree_is_read_and_the_flat_list_adds_no_repeats():
    result = convert(case_files("open-webui-tree"))

    assert transcript(result) == [
        ("user", "Name a quiet hobby"),
        ("assistant", "Try bookbinding."),
        ("thought", "Something indoors."),
        ("assistant", "Try paper marbling."),
    ]
    assert times_written(result, "marbling") == 1
    assert result.messages[0]["children_ids"] == ["m2", "m3"]
    assert result.conversations[0]["tags"] == ["leisure"]
    assert result.conversations[0]["raw_metadata"]["chat"]["history"] == {"currentId": "m3"}


def test_an_older_file_has_no_wrapper_and_its_time_in_milliseconds():
    result = convert(case_files("open-webui-no-wrapper"))

    assert transcript(result) == [
        ("user", "What is oak gall ink?"),
        ("assistant", "Tannin and iron."),
    ]
    assert result.conversations[0]["temporal"]["created_at"] == "2024-01-11T19:06:40Z"


def test_messages_that_are_only_in_the_flat_list_are_kept():
    flat = [user([{"type": "text", "text": "Ask"}]), assistant("Answer")]

    assert transcript(converted(chat(messages=flat, params={"system": "Be brief"}))) == [
        ("system", "Be brief"),
        ("user", "Ask"),
        ("assistant", "Answer"),
    ]


THOUGHT_ITEM = {"type": "reasoning", "content": [{"type": "output_text", "text": "2 < 3"}]}
ANSWER_ITEM = {"type": "message", "content": [{"type": "output_text", "text": "Three"}]}


@pytest.mark.parametrize(
    "reply",
    [
        assistant(f"{REASONING}\nThree"),
        assistant("<think>2 < 3</think>Three"),
        assistant("", output=[THOUGHT_ITEM, ANSWER_ITEM]),
        assistant("Three", output=[THOUGHT_ITEM]),
        assistant(f"{REASONING}\nThree", output=[ANSWER_ITEM]),
        assistant(f"{REASONING}\nThree", output=[THOUGHT_ITEM, ANSWER_ITEM]),
    ],
)
def test_reasoning_is_written_once_wherever_it_stands(reply):
    result = converted(chat(reply))

    assert transcript(result) == [("thought", "2 < 3"), ("assistant", "Three")]
    assert times_written(result, "Three") == 1


@pytest.mark.parametrize("listed", [False, True])
def test_a_tool_call_is_written_once_with_its_output(listed):
    arguments = html.escape(json.dumps('{"city": "Oslo"}'))
    block = f'<details type="tool_calls" id="t" name="sky" arguments="{arguments}" result="Rain">'
    output = [
        {"type": "function_call", "call_id": "t", "name": "sky", "arguments": '{"city": "Oslo"}'},
        {"type": "function_call_output", "output": [{"text": "Rain"}]},
    ]
    result = converted(chat(assistant(f"{block}</details>Wet", output=output if listed else [])))

    assert transcript(result) == [("tool", "Rain"), ("assistant", "Wet")]
    assert tool_calls(result) == [{"name": "sky", "id": "t", "input": {"city": "Oslo"}}]


def test_an_unknown_output_item_keeps_its_text():
    result = converted(chat(assistant("", output=[{"type": "poem", "text": "Roses"}])))

    assert transcript(result) == [("assistant", "Roses")]
    assert result.warnings == {"content-unknown"}


def test_embedded_files_are_carried_once_and_their_owners_profile_is_not():
    picture = {"type": "image", "url": f"data:image/png;base64,{PNG_BASE64}"}
    document = {"id": "f1", "name": "a.pdf", "file": {"data": {"content": "Page one"}}}
    library = {"type": "collection", "user": {"name": "Sam Sample", "email": "sam@example.com"}}
    sources = [{"source": document, "document": ["Page"], "metadata": [{"source": "a.pdf"}]}]
    messages = user("Read", files=[picture, document]), assistant("Done", sources=sources)
    result = converted(chat(*messages, files=[document, library]))

    assert sorted(result.attachments.values()) == [b"Page one", PNG]
    assert saying(result, "Done")["citations"] == [{"title": "a.pdf", "snippet": "Page"}]
    assert times_written(result, "Page one") == 0
    assert not any(map(result.holds, [PNG_BASE64, "Sam Sample", "sam@example.com"]))


def test_an_administrators_export_needs_an_account():
    notes = {"id": "f1", "file": {"data": {"content": "Ana's notes"}}}
    chats = chat(user("Ana here"), files=[notes]), chat(user("Ben here"), owner="ben")
    with pytest.raises(OwnerAmbiguous):
        converted(*chats)

    result = converted(*chats, account="ben")

    assert transcript(result) == [("user", "Ben here")]
    assert skipped(result) == {"conversations": 1, "messages": 1, "attachments": 1}


def test_a_shared_copy_is_not_another_person():
    result = converted(chat(user("Hi")), chat(user("Hi"), owner="shared-chat-of-ana"))

    assert skipped(result) == {"conversations": 1}


def test_a_chat_cut_out_and_renamed_is_the_same():
    assert convert({"hi": chat(user("Hi"))}).essence() == converted(chat(user("Hi"))).essence()
