"""Memory lists, knowledge graphs and memory files, and the way back to them."""

import json
from datetime import UTC, datetime
from typing import get_args

import pytest
import time_machine
from hypothesis import given as for_any
from hypothesis import strategies as st

from pam_core import errors
from pam_schemas.options import RenderTarget
from tests.support.conversion import as_inputs, case_files, convert, zipped
from tests.support.moving import as_input, memory, relation, store
from tests.support.operations import exported, result_of

ITEMS = [
    {"content": "Likes tea, not coffee", "type": "preference", "created_at": "2026-03-04"},
    {"content": "Keeps bees", "tags": ["garden", "honey"], "created_at": "2026-03-25"},
]
TABLE = (
    "content,type,tags,created_at\n"
    '"Likes tea, not coffee",preference,,2026-03-04\nKeeps bees,,"garden, honey",2026-03-25\n'
)
SAVED = {
    "in an object": {"memories": ITEMS},
    "as results": {"count": 2, "results": ITEMS},
    "as lines": "\n".join(map(json.dumps, ITEMS)),
    "with other names": json.dumps(ITEMS).replace("created_at", "createdAt").replace("con", "Con"),
    "as a table": TABLE,
    "by a spreadsheet": "My memories;;;\r\n;;;\r\nContent;TYPE;Tags;Created At\r\n"
    "Likes tea, not coffee;Preference;;04/03/2026\r\nKeeps bees;;garden, honey;25/03/2026",
    "in America": TABLE.replace("2026-03-04", "3/4/2026").replace("2026-03-25", "3/25/2026"),
    "with serial dates": TABLE.replace("2026-03-04", "46085").replace("2026-03-25", "46106"),
    "zipped": zipped({"items.json": ITEMS, "README.txt": "From my app."}),
}


def platforms(result):
    return {each["provenance"]["platform"] for each in result.store["memories"]}


@pytest.mark.parametrize("how", SAVED)
def test_a_list_gives_the_same_memories_however_it_is_saved(how):
    result = convert({"upload": SAVED[how]})

    assert {
        content: (each["type"], each["tags"], each["temporal"]["created_at"], each.get("metadata"))
        for content, each in result.memories.items()
    } == {
        "Likes tea, not coffee": ("preference", [], "2026-03-04T00:00:00Z", None),
        "Keeps bees": ("fact", ["garden", "honey"], "2026-03-25T00:00:00Z", None),
    }
    assert (result.warnings, platforms(result)) == (set(), {"other"})


def test_what_pam_has_no_place_for_is_kept():
    item = {"id": 7, "content": "Rows", "type": "habit", "tags": ["спорт"], "mood": {"a": 1}}
    (found,) = convert({"a.json": [item]}).store["memories"]

    assert (found["type"], found["custom_type"]) == ("custom", "habit")
    assert found["metadata"]["raw_metadata"] == {"id": 7, "tags": ["спорт"], "mood": {"a": 1}}


def test_a_comma_in_a_table_of_one_column_is_text():
    assert list(convert({"a.csv": "Content\nTea, not coffee\n"}).memories) == ["Tea, not coffee"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Rows,3/4/2026", "day or the month"),
        ("Rows,last spring", "is no date"),
        ("Tea, not coffee,2026-03-04", "too many cells"),
        (",2026-03-04", "no text"),
    ],
)
def test_a_doubtful_row_is_named_by_its_line(row, cause):
    report = convert({"a.csv": f"content,created_at\nSails,2026-01-01\n{row}\n"}).report

    assert [warning.line for warning in report.warnings if cause in warning.message] == [3]


def test_what_the_store_had_retired_does_not_become_current():
    states = ["active", "deleted", "paused", "retracted"]
    result = convert({"a.json": [{"content": state, "state": state} for state in states]})

    assert {content: each["status"] for content, each in result.memories.items()} == {
        "active": "active",
        "paused": "archived",
        "retracted": "retracted",
    }


@pytest.mark.parametrize(
    ("mark", "status"),
    [
        ({"deleted": True}, None),
        ({"isDeleted": "WAHR"}, None),
        ({"deleted_at": "2026-03-04"}, None),
        ({"deleted": "perhaps"}, None),
        ({"exportable": False}, None),
        ({"access": {"exportable": False}}, None),
        ({"is_archived": 1}, "archived"),
        ({"status": "Inactive"}, "archived"),
        ({"isActive": False}, "archived"),
        ({"active": "TRUE"}, "active"),
        ({"deleted": False, "archived_at": None, "exportable": True}, "active"),
        ({"is_deleted": "0"}, "active"),
    ],
)
def test_an_item_that_is_marked_as_gone_or_private_is_not_passed_on(mark, status):
    result = convert({"a.json": [{"content": "Rows"}, {"content": "Has asthma", **mark}]})

    assert result.memories.get("Has asthma", {}).get("status") == status


def test_a_repeated_item_keeps_all_its_tags():
    items = [{"content": "Rows", "tags": [tag]} for tag in ("sport", "water")]

    assert convert({"a.json": items}).memories["Rows"]["tags"] == ["sport", "water"]


def test_what_another_speaker_said_to_mem0_names_them():
    items = [
        {"memory": "Rows", "role": "user", "actor_id": "Ada", "user_id": "ada"},
        {"memory": "I am vegan", "role": "user", "actor_id": "Bo", "user_id": "ada "},
        {"memory": "I like tea", "role": "assistant", "user_id": "ada"},
    ]
    result = convert({"a.json": {"next": "page-2", "results": items}})

    assert list(result.memories) == ["Rows", "Bo: I am vegan", "Assistant: I like tea"]
    assert "part-missing" in result.warnings


@pytest.mark.parametrize("content", [[], {"memories": []}, {"results": []}])
def test_an_empty_list_is_called_empty(content):
    with pytest.raises(errors.ExportEmpty, match="no memories"):
        convert({"a.json": content})


def test_openclaws_transcript_of_a_session_is_no_memory():
    chat = "# Session: 2026-03-04 10:00:00 UTC\n\n- **Session Key**: a\n\nassistant: I like rum."
    files = {"openclaw/MEMORY.md": "- Rows", "openclaw/memory/2026-03-04-rum.md": chat}

    assert list(convert(files).memories) == ["Rows"]


@pytest.mark.parametrize(("kind", "content"), [("Person", "Is old"), ("table", "User: Is old")])
def test_an_entity_named_user_is_the_user_only_if_it_is_a_person(kind, content):
    entity = {"type": "entity", "name": "User", "entityType": kind, "observations": ["Is old"]}

    assert list(convert({"memory.jsonl": entity}).memories) == [content]


def test_an_entity_that_repeats_its_name_stays_the_subject():
    lines = [
        {"name": "Mum", "entityType": "person", "observations": ["Has diabetes", "Mum"]},
        {"from": "default_user", "to": "Mum", "relationType": "cares_for"},
    ]
    result = convert({"memory.jsonl": "\n".join(map(json.dumps, lines))})

    assert set(result.memories) == {"Mum: Has diabetes", "Mum", "The user cares for Mum"}


@pytest.mark.parametrize(
    ("subject", "content"), [("Odile", "Odile: Has asthma"), ("User", "Has asthma")]
)
def test_an_item_keeps_its_subject(subject, content):
    item = {"content": "Has asthma", "Subject": subject}

    assert list(convert({"a.json": [item]}).memories) == [content]


def test_what_openclaw_only_considered_is_no_memory():
    draft = "- Candidate: Assistant: Try Rome\n  - confidence: 0.58\n"
    marked = f"## Light Sleep\n<!-- openclaw:dreaming:light:start -->\n{draft}"
    files = {
        ".openclaw/memory/dreaming/light/2026-03-01.md": draft,
        ".openclaw/memory/2026-03-01.md": f"{marked}<!-- openclaw:dreaming:light:end -->\n- Rows",
        ".openclaw/memory/2026-03-02.md": f"{marked}\n## Facts\n- Keeps bees",
    }

    assert list(convert(files).memories) == ["Rows", "Keeps bees"]


def test_several_users_need_a_choice():
    files = {"a.json": [{"memory": f"Is {name}", "user_id": name} for name in ("ada", "bo")]}
    with pytest.raises(errors.OwnerAmbiguous, match="'bo'"):
        convert(files)

    result = convert(files, account="bo")

    assert (list(result.memories), result.store["owner"]["id"]) == (["Is bo"], "bo")
    assert platforms(result) == {"mem0"}
    assert platforms(convert(files, account="bo", text_provider="claude")) == {"claude"}


@pytest.mark.parametrize("name", ["posts.json", "notes/posts.jsonl", "posts.csv", "a/b/USER.md"])
def test_other_files_in_an_export_are_no_memories(name):
    data = {"json": ITEMS, "jsonl": SAVED["as lines"], "csv": TABLE, "md": "- Keeps bees"}
    files = {"conversations.json": case_files("claude-branches")["conversations.json"]}
    other = {name: data[name.rpartition(".")[2]]}

    assert not convert({"export.zip": zipped(files | other)}).memories
    assert len(convert({"export.zip": zipped(files | {"memories.json": ITEMS})}).memories) == 2


@pytest.mark.parametrize(
    "content",
    [
        [{"role": "user", "content": "Hello"}],
        [{"id": "1", "rating": "thumbsUp", "content": "{}"}],
        [{"content": {"parts": ["Hello"]}}],
        [{"type": "human", "content": "Hello"}, {"type": "ai", "content": "I am a model"}],
        {"memories": [{"type": "fact", "content": "Rows", "quote": "I row"}]},
        {"schema_version": "1.0", "memories": ITEMS},
        {key: value for key, value in store(memory("a", "Rows")).items() if "schema" not in key},
    ],
)
def test_chats_answers_and_damaged_stores_are_no_lists(content):
    with pytest.raises(errors.ExportUnrecognised):
        convert({"memories.json": content})


def test_validating_a_list_leads_to_both_ways_on():
    (error,) = result_of("validate", as_inputs({"a.json": {"memories": ITEMS}})).errors

    assert "'portable-ai-memory'" in error.hint
    assert "docs/memory-lists.md" in error.hint


HERMES = "Runs Debian.\nThe disk is small.\n§\nKeeps bees.\n"
GEMINI = "# Rules\n\n- Use tabs.\n\n## Gemini Added Memories\n- Keeps bees.\n"


@pytest.mark.parametrize(
    ("files", "platform"),
    [
        ({".hermes/memories/MEMORY.md": HERMES, ".hermes/config.json": "{}"}, "hermes"),
        ({"me/memories/USER.md": HERMES, "me/SOUL.md": "Be kind."}, "hermes"),
        ({".openclaw/workspace/MEMORY.md": HERMES, ".openclaw/skills/a/USER.md": "x"}, "openclaw"),
        ({"MEMORY.md": HERMES.replace("\n", "\r\n")}, "other"),
    ],
)
def test_the_folder_names_the_program_and_an_entry_stays_whole(files, platform):
    result = convert(files)

    assert list(result.memories) == ["Runs Debian.\nThe disk is small.", "Keeps bees."]
    assert platforms(result) == {platform}


def test_gemini_clis_file_has_instructions_and_saved_facts():
    chat = {"sessionId": "1", "projectHash": "2", "messages": [{"content": "Fix the test"}]}
    result = convert({".gemini/GEMINI.md": GEMINI, ".gemini/tmp/a/chats/session-1.json": chat})

    assert {content: each["type"] for content, each in result.memories.items()} == {
        "Use tabs.": "instruction",
        "Keeps bees.": "fact",
    }
    assert platforms(result) == {"gemini-cli"}
    assert sum("from Gemini CLI" in warning.message for warning in result.report.warnings) == 1


def test_markdown_is_not_taken_for_json_with_a_comment():
    (error,) = result_of("validate", as_inputs({"notes.md": "# Notes\n- Rows"})).errors

    assert "does not begin like JSON" in error.message


def test_each_unread_file_gets_one_warning():
    files = {"a.json": ITEMS, "b.txt": "- Rows", "c.json": {"x": "y"}, "d.zip": b"PK\3\4cut"}
    report = convert(files).report

    assert [(warning.code, warning.file) for warning in report.warnings] == [
        ("upload-unread", name) for name in list(files)[1:]
    ]


@pytest.mark.parametrize(
    ("name", "text", "content"),
    [
        ("vault/People/Odile.md", "- Has asthma", "Odile: Has asthma"),
        ("People/Odile.md", "# Odile\n\n- Has asthma", "Odile: Has asthma"),
        ("People/Odile/notes.md", "- Has asthma", "Odile: Has asthma"),
        ("Odile.md", "---\ntags:\n  - person\n---\n- Has asthma", "Odile: Has asthma"),
        ("note.md", "---\ntitle: Odile\naliases: [Odi]\n---\nHas asthma", "Odile: Has asthma"),
        ("Tuesday.md", "---\ntitle: About me\n---\n- Has asthma", "Has asthma"),
        ("answer.txt", "---\nIllness: asthma\n---\n", "Illness: asthma"),
    ],
)
def test_a_note_keeps_its_subject_and_its_front_matter_is_no_memory(name, text, content):
    assert list(convert({name: text}, text_provider="other").memories) == [content]


def test_a_pasted_date_means_the_same_whenever_it_is_read():
    files = {"a.txt": "2026-03-04: Likes green tea.\n2031-05-01: Retires from the hospital."}
    for year in (2027, 2040):
        with time_machine.travel(datetime(year, 6, 1, tzinfo=UTC)):
            memories = convert(files, text_provider="claude").memories

        assert list(memories) == ["Likes green tea.", "2031-05-01: Retires from the hospital."]


@pytest.mark.parametrize(
    ("name", "content", "program"),
    [
        ("chat.json", {"responderUsername": "GitHub Copilot", "requests": []}, "Copilot Chat"),
        ("a.jsonl", {"kind": 0, "v": {"responderUsername": "x"}}, "Copilot Chat"),
        ("chat.md", "# Bug\n_Exported on 1/2/2026 at 10:00 from Cursor (1.7)_\n", "Cursor"),
        ("Cursor/User/globalStorage/state.vscdb", b"SQLite format 3\0\0\0", "Cursor"),
        ("s.json", {"info": {"id": "ses_1"}, "messages": []}, "OpenCode"),
        ("s.jsonl", '{"sessionId":"1","projectHash":"2"}\n{"content":"Hi"}', "Gemini CLI"),
        ("state.vscdb", b"SQLite format 3\0\0\0", "Cursor or VS Code"),
        ("a.jsonl", {"role": "user", "message": {"content": [{"text": "<user_query>"}]}}, "Cursor"),
        ("logs.json", [{"sessionId": "1", "messageId": 0, "type": "user"}], "Gemini CLI"),
        ("a.json", [{"parts": [{"text": "This is the Gemini CLI. We are"}]}], "Gemini CLI"),
    ],
)
def test_the_refusal_names_a_coding_assistant_that_is_not_read(name, content, program):
    with pytest.raises(errors.ExportUnrecognised, match=f"is from .*{program}"):
        convert({name: content})


LONG = "Rows on the fjord. " * 9
MEMORIES = [
    memory("tea", "Likes tea.", type="preference", tags=["food"], updated=3),
    memory("habit", "Reads\nat night.", type="custom", custom_type="habit"),
    memory("home", 'Lives in "Bergen".', summary="Home", created=2),
    memory("row", LONG + "In summer."),
    memory("row-2", LONG + "日本語 😀", summary=LONG + "And more."),
    memory("user", "default_user"),
]
MEMORIES[0]["temporal"]["valid_until"] = "2999-01-01T00:00:00Z"


@pytest.mark.parametrize(
    ("to", "more"), [("mcp-memory", ()), ("memory-list", ("tags", "temporal"))]
)
def test_memories_come_back_from_a_destination_unchanged(to, more):
    def essence(memories):
        fields = ("content", "type", "custom_type", "summary", *more)
        return [{field: each[field] for field in fields if each.get(field)} for each in memories]

    result = convert({"upload": exported([as_input(store(*MEMORIES))], to)[1]})

    assert essence(result.store["memories"]) == essence(MEMORIES)


def test_relations_come_back_from_the_memory_server():
    given = store(*MEMORIES, relations=[relation("r", "row", "row-2", "extends")])
    back = convert({"upload": exported([as_input(given)], "mcp-memory")[1]})
    texts = {each["id"]: text for text, each in back.memories.items()}

    assert not back.report.conversion.skip_reasons
    assert [(texts[r["from"]], r["type"], texts[r["to"]]) for r in back.store["relations"]] == [
        (MEMORIES[3]["content"], "extends", MEMORIES[4]["content"])
    ]


def test_a_list_keeps_the_time_in_which_a_memory_holds():
    times = {"valid_from": "2020-01-02T00:00:00Z", "valid_until": "2998-01-01T00:00:00Z"}
    items = [{"content": "Rows", **times}, {"content": "Sails", "valid_from": "2999-01-01"}]
    (item,) = json.loads(exported(as_inputs({"a.json": items}), "memory-list")[1])

    assert item.items() >= {"content": "Rows", **times}.items()


def test_a_guessed_date_does_not_leave_in_a_list():
    (item,) = json.loads(exported(as_inputs({"a.json": [{"content": "Rows"}]}), "memory-list")[1])

    assert "created_at" not in item


RENDERED = {
    "Use tabs.": "instruction",
    "Odile: Has asthma": "relationship",
    "Builds a boat:": "project",
    "None": "fact",
    "Likes <b>tea</b> & ![cake](a), \\<i> and `code`, says @odile": "preference",
    "Steps\n\n- mix\n## Goals\n```sh\nbake\n```\n1. # eat": "context",
}


def rendered(target):
    given = (memory(text, text, type=kind) for text, kind in RENDERED.items())
    return result_of("render", [as_input(store(*given))], target=target).text


@pytest.mark.parametrize("target", get_args(RenderTarget))
def test_what_render_wrote_comes_back_unchanged(target):
    back = convert({"a.txt": rendered(target)}, text_provider="other").memories

    assert {text: each["type"] for text, each in back.items()} == RENDERED
    assert {(each["temporal"]["created_at"][:10], *each["tags"]) for each in back.values()} == {
        (MEMORIES[0]["temporal"]["created_at"][:10],)
    }


MARKS = [*"a \n\\`@<>![]#-.§&", "<b>", "```", "1.", "`@a`", "\n§\n", "\n\\", "&lt;"]


@for_any(st.lists(st.sampled_from(MARKS), max_size=9), st.sampled_from(get_args(RenderTarget)))
def test_any_marks_come_back_from_a_rendering(marks, target):
    content = f"{''.join(marks)}z".strip()
    text = result_of("render", [as_input(store(memory("m", content)))], target=target).text

    assert list(convert({"a.txt": text}, text_provider="other").memories) == [content]


@pytest.mark.parametrize("saved", ["{}", "\n{}\n\n\n"])
def test_rendered_markdown_comes_back_with_other_blank_lines_around_it(saved):
    text = saved.format(rendered("markdown").strip())

    assert convert({"MEMORY.md": text}).memories.keys() == RENDERED.keys()


@pytest.mark.parametrize("name", [".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"])
def test_rendered_memories_come_back_from_among_a_persons_own_instructions(name):
    back = convert({name: f"Be brief.\n\n{rendered('agents-md')}Never push."}).memories
    own = dict.fromkeys(("Be brief.", "Never push."), "instruction")

    assert {text: each["type"] for text, each in back.items()} == RENDERED | own


def test_exported_notes_are_not_taken_for_pasted_memories():
    notes = exported([as_input(store(*MEMORIES))], "markdown")[1]

    with pytest.raises(errors.ExportUnrecognised, match="Send the bundle"):
        convert({"notes.zip": notes}, text_provider="other")
