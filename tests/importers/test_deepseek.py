import json

from tests.support.conversion import case_files, convert
from tests.support.transcripts import saying, times_written, tool_calls, transcript


def chat(*messages):
    mapping = {"root": {"id": "root", "parent": None, "message": None}}
    for number, message in enumerate(messages, 1):
        parent = str(number - 1) if number > 1 else "root"
        timed = {"inserted_at": "2026-06-01T20:00:00+08:00", "model": "deepseek-chat", **message}
        mapping[str(number)] = {"parent": parent, "message": timed}
    return {"conversations.json": [{"id": "c", "inserted_at": "2026-06-01", "mapping": mapping}]}


def fragments(*pairs):
    return {"fragments": [{"type": kind, "content": text} for kind, text in pairs]}


def test_roles_come_from_the_fragments_and_both_branches_are_kept():
    result = convert(case_files("deepseek-fragments"))

    assert transcript(result) == [
        ("user", "How hot for green tea?"),
        ("thought", "Leaves scald when boiling."),
        ("assistant", "Around eighty degrees."),
        ("user", "How hot for oolong?"),
        ("assistant", "Closer to ninety."),
    ]
    assert saying(result, "oolong").get("parent_id") is None
    assert saying(result, "oolong")["attachments"][0]["name"] == "label.png"
    assert result.messages[0]["created_at"] == "2026-06-01T12:00:01.123000Z"
    assert result.store["owner"]["id"] == "00000000-0000-4000-8000-000000000900"


def test_searches_are_tool_calls_and_their_results_are_citations():
    answer = fragments(("TOOL_FIND", "Found a table"), ("RESPONSE", "Eighty.[citation:3]"))
    hit = {"url": "https://tea.example/", "title": "Tea", "snippet": "Cool", "cite_index": 3}
    answer["fragments"].insert(0, {"type": "TOOL_SEARCH", "results": [hit]})
    result = convert(chat(fragments(("REQUEST", "Hot?")), answer))

    assert transcript(result)[1:] == [("tool", "Found a table"), ("assistant", "Eighty.[3]")]
    assert [call["name"] for call in tool_calls(result)] == ["tool_search", "tool_find"]
    cited = saying(result, "Eighty.")
    assert cited["citations"] == [{"title": "Tea", "url": hit["url"], "snippet": "Cool"}]
    assert cited["raw_metadata"]["fragments"] == [
        {"results": [{"cite_index": 3, "url": hit["url"]}]}
    ]


def test_a_file_sent_without_words_is_the_users():
    upload = {
        "files": [{"id": "f1", "file_name": "a.pdf"}],
        "fragments": [{"type": "FILE", "files": [{"file_id": "f1", "file_name": "a.pdf"}]}],
    }
    (message,) = convert(chat(upload)).messages

    assert (message["role"], len(message["attachments"])) == ("user", 1)


def test_an_unknown_fragment_keeps_its_text():
    result = convert(chat(fragments(("TIP", "Mind the steam"), ("RESPONSE", "Pour"))))

    assert transcript(result) == [("assistant", "Mind the steam"), ("assistant", "Pour")]
    assert times_written(result, "Mind the steam") == 1
    assert result.warnings == {"content-unknown"}


def test_a_conversation_cut_out_and_renamed_is_the_same():
    whole = case_files("deepseek-fragments")["conversations.json"]

    cut = convert({"tea.txt": json.loads(whole)[0]})

    assert cut.essence() == convert({"conversations.json": whole}).essence()
