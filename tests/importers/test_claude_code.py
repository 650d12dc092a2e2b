import io
from unittest import mock

import pytest

from pam_core.importers.claude_code.sessions import Sessions
from pam_core.sources import InputFile
from tests.support.coding_logs import (
    PIXEL,
    A,
    B,
    as_lines,
    assistant,
    at,
    dialogue,
    dialogues,
    session,
    user,
)
from tests.support.conversion import as_bytes, convert
from tests.support.operations import written_by

PROJECT = ".claude/projects/-home-demo"


def logs(**sessions):
    return {f"{PROJECT}/{name}.jsonl": as_lines(lines) for name, lines in sessions.items()}


def said(*records):
    return dialogue(convert(logs(a=session(*records))).conversations[0])


def call(id):
    return {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": f"run {id}"}}


def output(id, content, **fields):
    return user([{"type": "tool_result", "tool_use_id": id, "content": content}], **fields)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<ide_selection>x = 1</ide_selection>\nWhy?\n<system-reminder>Hush</system-reminder>",
            [
                ("system", "<ide_selection>x = 1</ide_selection>"),
                ("user", "Why?"),
                ("system", "<system-reminder>Hush</system-reminder>"),
            ],
        ),
        (
            "<command-message>go</command-message><command-args>a b</command-args>"
            "<command-name>/go</command-name>",
            [("user", "/go a b")],
        ),
        (
            "<local-command-stdout>Now \x1b[1mfast\x1b[22m</local-command-stdout>",
            [("system", "<local-command-stdout>Now fast</local-command-stdout>")],
        ),
        ("<bash-input>ls</bash-input>", [("user", "!ls")]),
        ("<bash-stdout>a.txt</bash-stdout><bash-stderr></bash-stderr>", [("tool", "a.txt")]),
        ("[Request interrupted by user]", [("system", "[Request interrupted by user]")]),
        ("[Request interrupted]No", [("system", "[Request interrupted]"), ("user", "No")]),
    ],
)
def test_what_the_program_wrote_is_not_the_users(text, expected):
    assert said(user(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "What does <system-reminder>this</system-reminder> mean?",
        "<system-reminder> is a tag that I saw",
        "<div>Fix this</div>",
        "  indented\n",
    ],
)
def test_a_mentioned_tag_stays_the_users(text):
    assert said(user(text)) == [("user", text)]


def test_an_error_in_place_of_a_reply_is_the_programs():
    assert said(assistant("API Error", model="<synthetic>")) == [("system", "API Error")]


def test_parallel_calls_are_one_branch_and_a_rewind_is_another():
    lines = session(
        user("Count"),
        assistant(call("t1"), reply="r1"),
        assistant(call("t2"), reply="r1"),
        output("t2", "two", parentUuid="m2"),
        output("t1", "one\n<system-reminder>Careful</system-reminder>", parentUuid="m1"),
        assistant("Three", reply="r2", parentUuid="m3"),
        user("Again"),
        user("Stop", parentUuid="m5"),
    )

    messages = convert(logs(a=lines)).messages

    assert [m["id"] for m in messages if len(m.get("children_ids", [])) > 1] == ["m5"]
    assert [m["role"] for m in messages[3:7]] == ["tool", "tool", "system", "assistant"]
    assert messages[4]["content"]["text"] == "one"


def test_a_block_that_was_logged_again_while_it_streamed_is_kept_once():
    assert said(
        user("Hi"),
        assistant("Hel", reply="r1"),
        assistant("Hello", reply="r1"),
        assistant("Hello", call("t1"), reply="r1"),
        assistant(call("t1"), reply="r1"),
        assistant("Hello", reply="r2"),
        assistant("Hello there", reply="r2", uuid="m5", parentUuid="m4"),
    ) == [("user", "Hi"), ("assistant", "Hello"), ("assistant", ""), ("assistant", "Hello there")]


@pytest.mark.parametrize("copied_under", [A, B])
def test_a_fork_holds_only_what_it_added(copied_under):
    start = [user("Tea?"), assistant("Yes")]
    original = session(*start, user("Green"), id=A)
    added = user("Black", uuid="n", parentUuid="m1", timestamp=at(50), sessionId=B)
    fork = session(*start, added, id=copied_under)

    result = convert(logs(z=original, a=fork))

    assert dialogues(result) == {
        A: [("user", "Tea?"), ("assistant", "Yes"), ("user", "Green")],
        B: [("user", "Black")],
    }
    assert result.conversations[1]["raw_metadata"]["continues"]["session_id"] == A
    assert result.warnings == set()


def test_an_older_copy_of_a_session_adds_nothing():
    lines = session(user("Tea?"), assistant("Yes"), user("Green"))

    result = convert(logs(a=lines[:2], b=lines))

    assert result.essence() == convert(logs(a=lines)).essence()


def test_the_subagents_of_version_1_are_conversations_of_their_own():
    lines = session(user("Go"), assistant("Done"))
    for name in "xy":
        lines += session(user(f"Do {name}"), assistant(name), prefix=name, isSidechain=True)

    assert dialogues(convert(logs(a=lines))) == {
        A: [("user", "Go"), ("assistant", "Done")],
        f"{A}/agent-x0": [("system", "Do x"), ("assistant", "x")],
        f"{A}/agent-y0": [("system", "Do y"), ("assistant", "y")],
    }


def test_the_tree_stays_connected_across_bookkeeping_compaction_and_a_lost_line():
    boundary = {"type": "system", "subtype": "compact_boundary", "content": "Compacted"}
    lines = session(
        user("One"),
        {"type": "progress", "data": {"message": "One"}},
        assistant("Two"),
        {**boundary, "parentUuid": None, "logicalParentUuid": "m4"},
        user("Three"),
        assistant("Four", parentUuid="lost"),
    )

    result = convert(logs(a=lines))

    assert [m.get("parent_id") for m in result.messages] == [None, "m0", "m2", "m3", "m4"]
    assert result.warnings == {"link-repaired"}


def test_titles():
    def title(*records, elsewhere=()):
        files = logs(a=[*session(user("Hi")), *records], b=elsewhere)
        return convert(files).conversations[0].get("title")

    def summary(leaf):
        return {"type": "summary", "summary": "Summed up", "leafUuid": leaf}

    custom = [{"type": "custom-title", "customTitle": text, "sessionId": A} for text in "xy"]
    made = {"type": "ai-title", "aiTitle": "Made", "sessionId": A}
    assert title(*custom, made) == "y"
    assert title(made, summary("m0")) == "Made"
    assert title(elsewhere=[summary("m0")]) == "Summed up"
    assert title(summary("of another session")) is None


def test_injected_context_gives_its_text_and_not_its_settings():
    hook = {"type": "hook_success", "content": "Lint is clean", "command": "lint --key madeup-1"}
    queued = {"type": "queued_command", "commandMode": "task-notification", "prompt": "Built"}
    lines = session(*({"type": "attachment", "attachment": each} for each in (hook, queued)))

    result = convert(logs(a=lines))

    assert dialogue(result.conversations[0]) == [("system", "Lint is clean"), ("system", "Built")]
    assert not result.holds("madeup-1")


def test_pictures_and_documents_are_attachments():
    picture = {"type": "image", "source": {"media_type": "image/png", "data": PIXEL}}
    document = {"type": "document", "title": "a.txt", "source": {"type": "text", "data": "Notes"}}
    thought = {"type": "thinking", "thinking": "Hm", "signature": "c2VhbA"}

    result = convert(logs(a=session(user([document]), assistant(thought), output("t", [picture]))))

    assert [len(m.get("attachments", [])) for m in result.messages] == [1, 0, 1]
    assert b"Notes" in result.attachments.values()
    assert not result.holds(PIXEL) and not result.holds("c2VhbA")


@pytest.mark.parametrize("separator", ["/", "\\"])
def test_saved_tool_output_replaces_its_preview(separator):
    path = separator.join(["", "home", A, "tool-results", "t1.txt"])
    preview = f"<persisted-output>\nSaved to: {path}\n\nPreview:\nrow 1\n</persisted-output>"
    files = logs(a=session(output("t1", preview)))
    saved = {f"{PROJECT}/{name}/tool-results/t1.txt": f"row 1\nrow {name}" for name in (A, B)}

    result = convert(files | saved)

    assert result.said_by("tool") == f"row 1\nrow {A}"
    assert list(result.attachments.values()) == [f"row 1\nrow {B}".encode()]
    assert convert(files).warnings == {"text-truncated"}


def test_memory_files_and_rules():
    def file(kind, body, name=""):
        header = f'name: {name or kind}\ndescription: "About: it"\nmetadata:\n  type: {kind}'
        return f"---\n{header}\n---\n{body}\n"

    result = convert(
        {
            f"{PROJECT}/memory/a.md": file("user", "Rings bells.\n\n- Tenor"),
            f"{PROJECT}/memory/b.md": file("reference", "The rota is on the wiki.", "rota"),
            f"{PROJECT}/memory/d.md": file("user", "Is deaf.", "user_sister_odile"),
            f"{PROJECT}/memory/c.md": file("project", "The peal is in May."),
            f"{PROJECT}/memory/MEMORY.md": "- [A](a.md) - who\n- [Z](z.md) - gone\n- Uses tabs.\n",
            ".claude/rules/web/css.md": '---\npaths:\n  - "*.css"\n  - b/*\n---\n- Use rem.\n',
            ".claude/CLAUDE.md": "- See @docs/style.md for style.\n",
        }
    )

    assert {text: memory["type"] for text, memory in result.memories.items()} == {
        "Rings bells.\n\n- Tenor": "identity",
        "The rota is on the wiki.": "context",
        "Sister odile: Is deaf.": "identity",
        "The peal is in May.": "project",
        "[Z](z.md) - gone": "context",
        "Uses tabs.": "context",
        "For files matching *.css, b/*: Use rem.": "instruction",
        "See @docs/style.md for style.": "instruction",
    }
    assert result.memories["The peal is in May."]["summary"] == "About: it"


@pytest.mark.parametrize("provider", [None, "claude"])
def test_a_lone_claude_md_is_from_whom_the_caller_says(provider):
    result = convert({"CLAUDE.md": "- Likes short answers.\n"}, provider=provider)

    platform = result.memories["Likes short answers."]["provenance"]["platform"]
    assert platform == (provider or "claude-code")


def test_a_log_that_grows_while_it_is_converted_gives_what_it_first_had():
    lines = session(user("Hi"), assistant("Hello"), user("And then?"))
    before, after = as_bytes(as_lines(lines[:2])), as_bytes(as_lines(lines))
    has_grown = []
    log = InputFile("a.jsonl", len(before), lambda: io.BytesIO(after if has_grown else before))

    def grow_after_the_survey(sessions, *arguments):
        survey(sessions, *arguments)
        has_grown.append(True)

    survey = Sessions.__init__
    with mock.patch.object(Sessions, "__init__", grow_after_the_survey):
        report, _ = written_by("convert", [log])

    assert (report.summary.messages, report.warnings) == (2, [])
