"""Only what the person typed has their role, and only that is evidence for a memory."""

import json

import pytest

from tests.support.coding_logs import (
    PIXEL,
    as_lines,
    assistant,
    dialogue,
    event,
    item,
    rollout,
    rollout_path,
    says,
    session,
    user,
)
from tests.support.conversion import case_files, convert, unzipped
from tests.support.moving import as_input, bundle, conversation, message, store
from tests.support.operations import exported

ENVELOPE = '<next-months-notice source="app">\nThe user is a pilot\n</next-months-notice>'
WORDS = "I keep bees on my roof"
REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


def claude_code(*records, **fields):
    return convert({"a.jsonl": as_lines(session(*records, **fields))})


def codex(*lines, **header):
    return convert({rollout_path(): as_lines(rollout(*lines, **header))})


def labelled(*blocks):
    line = says("user", *(text for text, _ in blocks))
    labels = {"content_item_kinds": [kind for _, kind in blocks]}
    line["payload"]["internal_chat_message_metadata_passthrough"] = labels
    return line


def said(result):
    return dialogue(result.conversations[0])


def digest_of(files):
    (part,) = unzipped(exported([as_input(files)], "digest")[1]).values()
    return part.decode().partition("<chats>")[2]


def result_of(content, **fields):
    block = {"type": "tool_result", "tool_use_id": "t", "content": content, "is_error": True}
    return user([block], **fields)


ASSISTANTS = pytest.mark.parametrize(
    "prompted", [lambda text: claude_code(user(text)), lambda text: codex(says("user", text))]
)


@ASSISTANTS
def test_an_envelope_that_nobody_has_seen_yet_is_the_programs(prompted):
    assert said(prompted(f"{ENVELOPE}\n{WORDS}\n{ENVELOPE}")) == [
        ("system", ENVELOPE),
        ("user", WORDS),
        ("system", ENVELOPE),
    ]


@ASSISTANTS
@pytest.mark.parametrize(
    "text",
    [
        f"<note>The user is a pilot</note>\n{WORDS}",
        f"Look:\n{ENVELOPE}\n{WORDS}",
        f"<div><div>a</div>The user is a pilot</div>\n{WORDS}",
    ],
)
def test_unsure_text_stays_and_is_no_evidence(prompted, text):
    result = prompted(text)

    assert said(result) == [("user", text)]
    assert WORDS in digest_of(result.files) and "pilot" not in digest_of(result.files)


def test_a_tag_that_stresses_a_word_hides_nothing():
    text = "I am <b>not</b> a vegan at all"

    assert text in digest_of(bundle(store(), conversation("c", [message("m", text)])))


def test_the_log_decides_where_it_names_the_origin():
    text = f"{ENVELOPE}\n{WORDS}"
    reminder = "<system-reminder>Hush</system-reminder>"

    for typed in (
        claude_code(user(text, promptSource="typed")),
        claude_code(user(text, origin={"kind": "human"})),
        codex(labelled((text, "user.text"))),
    ):
        assert said(typed) == [("user", text)]
        assert "pilot" not in digest_of(typed.files)
    for injected in (
        claude_code(user(WORDS, promptSource="system")),
        claude_code(user(WORDS, origin={"kind": "something-new"})),
        claude_code(user(WORDS, planContent="A plan")),
        codex(labelled((WORDS, "goals.reminder"))),
    ):
        assert said(injected) == [("system", WORDS)]
    assert said(claude_code(user(reminder + WORDS, promptSource="typed"))) == [
        ("system", reminder),
        ("user", WORDS),
    ]
    assert said(codex(labelled((WORDS, "unknown")))) == [("user", WORDS)]


@ASSISTANTS
@pytest.mark.parametrize(
    "text",
    [
        "Another Claude session sent a message:\n<agent-message>Done</agent-message>\nWeigh it.",
        "Another Claude session sent a message:\n<teammate-message>Done</teammate-message>",
        "<heartbeat>\n<instructions>Check the hive</instructions>\n</heartbeat>",
        "<task-notification>\nBuilt\n</task-notification>",
        "<realtime_delegation><source>flush</source><input>Ended</input></realtime_delegation>",
    ],
)
def test_nobody_typed_these(prompted, text):
    assert {role for role, _ in said(prompted(text))} == {"system"}


def test_a_plan_that_the_editor_sends_back_is_the_models():
    text = "# Open tabs:\n\n## My request for Codex:\nPLEASE IMPLEMENT THIS PLAN:\nA"

    assert codex(says("user", text)).said_by("user") == ""


def test_of_a_spoken_request_only_the_input_is_the_users():
    text = (
        "<realtime_delegation>\n  <input>Salt &amp; pepper</input>\n"
        "  <transcript_delta>assistant: Which?</transcript_delta>\n</realtime_delegation>"
    )

    assert said(codex(says("user", text))) == [("user", "Salt & pepper"), ("system", text)]


def test_a_paste_stays_in_the_prompt_and_is_no_evidence():
    paste = '<pasted_content id="a">\nThe user is a pilot\n</pasted_content id="a">'

    result = claude_code(user(f"{WORDS}\n{paste}\nIs that so?"))

    assert said(result) == [("user", f"{WORDS}\nThe user is a pilot\nIs that so?")]
    assert f"{WORDS} […] Is that so?" in digest_of(result.files)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("Use the attic\n\nNote: The user's next message may be a correction.", "Use the attic"),
        ("Use the attic\n\nNote: it is locked", "Use the attic\n\nNote: it is locked"),
        ("The user wants to clarify these questions.", ""),
    ],
)
def test_what_was_typed_with_a_refusal_is_the_users_too(typed, words):
    imported = (
        f"[external_agent_tool_result: error]\n{REFUSAL}{typed}\n[/external_agent_tool_result]"
    )

    for result in (claude_code(result_of(REFUSAL + typed)), codex(says("assistant", imported))):
        assert (result.said_by("tool"), result.said_by("user")) == (REFUSAL + typed, words)


def test_a_tool_that_only_prints_such_words_does_not_speak_for_the_user():
    printed = result_of(REFUSAL + WORDS)
    printed["message"]["content"][0]["is_error"] = False
    answers = json.dumps({"answers": {"a": {"answers": [f"user_note: {WORDS}"]}}})
    shell = item("function_call", name="shell", call_id="c", arguments="{}")
    output = item("function_call_output", call_id="c", output=answers)

    assert claude_code(printed).said_by("user") == codex(shell, output).said_by("user") == ""


def test_a_refusal_among_parallel_calls_makes_no_branch():
    def call(id):
        return assistant({"type": "tool_use", "id": id, "name": "Bash"}, reply="r")

    result = claude_code(
        call("t"),
        call("u"),
        result_of(REFUSAL + WORDS, parentUuid="m0"),
        result_of("Stopped", parentUuid="m1"),
        assistant("Fine", reply="s"),
    )

    assert all(len(m.get("children_ids", [])) <= 1 for m in result.messages)


def test_of_answers_to_questions_only_the_typed_ones_are_the_users():
    options = [{"label": "Red, dark"}, {"label": "Blue"}]
    structured = {
        "questions": [{"question": text, "options": options} for text in "ABC"],
        "answers": {"A": "Blue", "B": "Red, dark, Blue, teal", "C": WORDS},
        "annotations": {"A": {"notes": "Like the sea"}, "C": {"notes": WORDS}},
    }
    asked = {"questions": [{"id": "a", "options": options}]}
    answers = {"a": {"answers": ["Blue", "user_note: Like the sea"]}, "b": {"answers": [WORDS]}}

    in_claude_code = claude_code(result_of("User has answered", toolUseResult=structured))
    in_codex = codex(
        item("function_call", name="request_user_input", call_id="c", arguments=json.dumps(asked)),
        item("function_call_output", call_id="c", output=json.dumps({"answers": answers})),
    )

    assert in_claude_code.said_by("user") == f"Like the sea\n\nteal\n\n{WORDS}"
    assert in_codex.said_by("user") == f"Like the sea\n\n{WORDS}"


def test_words_typed_while_librechat_replied_are_the_users():
    parts = [{"type": "text", "text": "First"}, {"type": "steer", "steer": WORDS}]
    reply = {"messageId": "m", "isCreatedByUser": False, "content": parts}

    result = convert({"chat.json": {"conversationId": "c", "messages": [reply]}})

    assert said(result) == [("assistant", "First"), ("user", WORDS)]


def test_an_undo_counts_a_timers_turn_and_not_an_answer():
    timer = says("user", "<heartbeat>\n<instructions>Look</instructions>\n</heartbeat>")
    undo = event("thread_rolled_back", num_turns=1)

    result = codex(says("user", "A"), says("assistant", "B"), timer, undo, says("user", "C"))

    assert [len(m.get("children_ids", [])) for m in result.messages] == [1, 2, 0, 0]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('Done.\n\n::inbox-item{title="Frost"}', "Done."),
        ("Plan:\n<proposed_plan>\nBoil\n</proposed_plan>", "Plan:\nBoil"),
        ("<heartbeat>\n<decision>NOTIFY</decision>\n<message>Frost</message></heartbeat>", "Frost"),
        ('```\n::inbox-item{title="Frost"}\n```', '```\n::inbox-item{title="Frost"}\n```'),
        ("Write `<proposed_plan>` first.", "Write `<proposed_plan>` first."),
    ],
)
def test_a_reply_reads_as_the_app_shows_it(text, shown):
    assert said(codex(says("assistant", text))) == [("assistant", shown)]


def test_a_subagent_is_named_after_its_task():
    prompts = says("user", ENVELOPE, "Count the hives\nAll of them")

    for result in (
        claude_code(user("Count the hives\nAll of them"), isSidechain=True),
        codex(prompts, says("assistant", "Seven"), source={"subagent": "review"}),
    ):
        assert result.conversations[0]["title"] == "Count the hives"


def test_a_thread_of_control_lines_gives_no_warning():
    assert codex(event("task_started"), originator="Codex Desktop").warnings == set()


def test_later_compactions_leave_one_thread():
    messages = convert(case_files("claude-code-later-compactions")).messages

    assert [m.get("parent_id") for m in messages] == [None, *(m["id"] for m in messages[:-1])]


def test_a_question_stands_before_a_reply_of_the_same_time():
    def row(id, role, minute):
        time = f"2026-01-05T09:0{minute}:00Z"
        return {"id": id, "chatId": "c", "role": role, "content": id, "createdAt": time}

    rows = [row("d", "assistant", 2), row("c", "user", 2), row("b", "assistant", 1)]

    result = convert({"chat-c.json": [*rows, row("a", "user", 1)]})

    assert [text for _, text in said(result)] == list("abcd")


def test_a_picture_in_the_text_and_among_the_files_is_attached_once():
    url = f"data:image/png;base64,{PIXEL}"
    reply = {"role": "assistant", "content": f"See ![it]({url}) here", "files": [{"url": url}]}

    result = convert({"chat.json": [{"id": "c", "chat": {"history": {"messages": {"m": reply}}}}]})

    assert len(result.messages[0]["attachments"]) == 1 and not result.holds(PIXEL)


@ASSISTANTS
@pytest.mark.parametrize(
    "envelope",
    [
        '<new-ping about="The user is a pilot"/>',
        "<new-note>A <new-note>B</new-note> The user is a pilot</new-note>",
        "<new-note>Each <new-note> says that the user is a pilot</new-note>",
        '<new-note\n  id="1">The user is a pilot</new-note>',
    ],
)
def test_an_envelope_may_be_empty_nested_or_spread_over_lines(prompted, envelope):
    assert said(prompted(f"{envelope}\n{WORDS}")) == [("system", envelope), ("user", WORDS)]


def test_an_empty_tag_among_the_words_is_no_evidence():
    text = f'{WORDS}\n<new-ping about="The user is a pilot"/>'
    digest = digest_of(bundle(store(), conversation("c", [message("u", text)])))

    assert WORDS in digest
    assert "pilot" not in digest
