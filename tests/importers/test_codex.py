import json

import pytest

from pam_core.errors import LimitExceeded
from pam_core.limits import Limits
from pam_core.runtime import Runtime
from tests.support.coding_logs import (
    PIXEL,
    A,
    B,
    C,
    as_lines,
    at,
    compressed,
    dialogue,
    dialogues,
    event,
    item,
    rollout,
    rollout_path,
    says,
)
from tests.support.conversion import convert

START = [says("user", "Tea?"), says("assistant", "Yes")]
SAID = [("user", "Tea?"), ("assistant", "Yes")]
PARENT_HEADER = rollout()[0]


def logs(*rollouts):
    return {rollout_path(lines[0]["payload"]["id"]): as_lines(lines) for lines in rollouts}


def said(*lines):
    return dialogue(convert(logs(rollout(*lines))).conversations[0])


@pytest.mark.parametrize(
    "text",
    [
        "<skill>\nBake\n</skill>",
        "<turn_aborted>Stopped</turn_aborted>",
        "<user_shell_command>\nls\n</user_shell_command>",
        "<subagent_notification>\n{}\n</subagent_notification>",
        "<recommended_plugins>\nNever closed",
        "<user_instructions>\nBe brief\n</user_instructions>",
        "# AGENTS.md instructions for /demo",
    ],
)
def test_an_injected_block_is_not_the_users(text):
    assert said(says("user", text, "What is <skill>?")) == [
        ("system", text),
        ("user", "What is <skill>?"),
    ]


def test_the_editors_context_is_split_from_the_request():
    text = "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\nFix\n"

    assert said(says("user", text)) == [
        ("system", "# Context from my IDE setup:\n\n## Active file: a.py"),
        ("user", "Fix"),
    ]


@pytest.mark.parametrize(
    ("output", "text", "pictures"),
    [
        ([{"type": "input_text", "text": "ok"}], "ok", 0),
        (json.dumps({"output": "ok", "metadata": {"exit_code": 0}}), "ok", 0),
        (json.dumps([{"type": "text", "text": "ok"}]), "ok", 0),
        ({"content": "ok", "success": True}, "ok", 0),
        ([{"type": "input_image", "image_url": f"data:image/png;base64,{PIXEL}"}], "", 1),
        ('{"output": "dist", "watch": true}', '{"output": "dist", "watch": true}', 0),
        ('[{"type": "cat"}]', '[{"type": "cat"}]', 0),
    ],
)
def test_tool_output(output, text, pictures):
    result = convert(logs(rollout(item("function_call_output", call_id="c", output=output))))

    assert dialogue(result.conversations[0]) == [("tool", text)]
    assert (len(result.attachments), result.warnings) == (pictures, set())


def test_calls_with_an_action():
    result = convert(logs(rollout(item("web_search_call", action={"query": "tea"}))))

    assert result.messages[0]["tool_calls"] == [{"name": "web_search", "input": {"query": "tea"}}]


def test_plans_summaries_and_messages_between_agents():
    def plan(text):
        return event("item_completed", item={"type": "Plan", "text": text})

    assert said(
        plan("Boil"),
        says("user", "More"),
        plan("Pour"),
        says("assistant", "<proposed_plan>Pour</proposed_plan>"),
        event("item_completed", item={"type": "AgentMessage", "content": "Pour"}),
        {"type": "compacted", "payload": {"message": "So far", "replacement_history": START}},
        item("agent_message", content=[{"type": "input_text", "text": "Report"}]),
    ) == [
        ("assistant", "Boil"),
        ("user", "More"),
        ("assistant", "Pour"),
        ("system", "So far"),
        ("system", "Report"),
    ]


def test_an_undone_turn_is_a_branch():
    turn = [says("user", "Again"), says("assistant", "Done")]
    lines = rollout(*START, *turn, event("thread_rolled_back", num_turns=1), *turn)

    messages = convert(logs(lines)).messages

    assert [len(message.get("children_ids", [])) for message in messages] == [1, 2, 1, 0, 1, 0]


def test_titles_come_from_the_index_or_an_event():
    files = logs(rollout(*START, event("thread_name_updated", thread_name="Named")))
    index = as_lines({"id": A, "thread_name": name} for name in ("Old", "New"))

    assert convert(files).conversations[0]["title"] == "Named"
    assert convert(files | {".codex/session_index.jsonl": index}).conversations[0]["title"] == "New"


def test_copies_of_a_log_give_one_conversation():
    lines = rollout(*START, *START)
    whole = convert(logs(lines))

    result = convert(
        {
            rollout_path(): as_lines(lines[:3]),
            rollout_path() + ".zst": compressed(as_lines(lines).encode()),
            "copy.jsonl": as_lines(lines),
        }
    )

    assert result.essence() == whole.essence()
    assert dialogue(result.conversations[0]) == SAID * 2
    assert [m["id"] for m in convert(logs(lines[:3])).messages] == [
        m["id"] for m in whole.messages[:2]
    ]


def test_a_compressed_log_counts_against_the_unpacking_limit():
    log = compressed(as_lines(rollout(says("user", "tea " * 10_000))).encode())

    with pytest.raises(LimitExceeded, match="PAM_MAX_UNPACKED_BYTES"):
        convert({"a.jsonl.zst": log}, Runtime(limits=Limits(max_unpacked_bytes=30_000)))


@pytest.mark.parametrize("damage", [lambda log: log[:-9], lambda log: log[:4] + b"\xff" * 40])
def test_a_damaged_compressed_log_costs_only_itself(damage):
    log = damage(compressed(as_lines(rollout(*START, id=B)).encode()))

    result = convert(logs(rollout(*START)) | {rollout_path(B) + ".zst": log})

    assert (dialogues(result), result.warnings) == ({A: SAID}, {"upload-unread"})


def fork(id, *own, **header):
    return rollout(PARENT_HEADER, *START, *own, id=id, start=100, forked_from_id=A, **header)


def test_a_fork_holds_only_what_it_added():
    own = [says("user", "Green"), says("assistant", "Yes")]

    result = convert(logs(fork(B, *own), rollout(*START), fork(C)))

    assert dialogues(result) == {A: SAID, B: [("user", "Green"), ("assistant", "Yes")]}


def test_a_resumed_thread_is_known_by_the_header_that_it_copied():
    resumed = rollout(PARENT_HEADER, *START, says("user", "Green"), id=B, start=100)

    assert dialogues(convert(logs(rollout(*START), resumed))) == {A: SAID, B: [("user", "Green")]}


def test_a_prompt_that_a_fork_answers_anew_stays_in_it():
    parent = rollout(*START, says("user", "Go on"), says("assistant", "Left"))

    result = convert(logs(parent, fork(B, says("user", "Go on"), says("assistant", "Right"))))

    assert dialogues(result)[B] == [("user", "Go on"), ("assistant", "Right")]


@pytest.mark.parametrize("own", [START, START[:1], START[1:]])
def test_a_forks_own_turn_may_repeat_the_words_of_an_earlier_one(own):
    result = convert(logs(rollout(*START), fork(B, *own)))

    assert dialogues(result)[B] == [SAID[START.index(line)] for line in own]


def test_a_fork_cannot_have_copied_what_its_parent_said_later():
    again = [says("user", "Go on"), says("assistant", "Done")]
    parent = rollout(*START, *again)
    for line in parent[-2:]:
        line["timestamp"] = at(900)

    result = convert(logs(parent, fork(B, *again)))

    assert dialogues(result)[B] == [("user", "Go on"), ("assistant", "Done")]


def test_the_history_of_a_parent_that_was_not_sent_is_kept_once():
    result = convert(logs(fork(B, says("user", "b")), fork(C, says("user", "c"))))

    assert dialogues(result) == {B: [*SAID, ("user", "b")], C: [("user", "c")]}


def test_a_subagent_begins_at_its_ordinal_and_its_prompts_are_not_the_users():
    header = {"source": {"subagent": "review"}, "session_id": A, "first_ordinal": 0}
    own = [says("user", "Tea?"), says("assistant", "Yes")]
    child = fork(B, *own, subagent_history_start_ordinal=4, **header)

    result = convert(logs(rollout(*START), child))

    assert dialogues(result) == {A: SAID, B: [("system", "Tea?"), ("assistant", "Yes")]}
    assert result.conversations[1]["tags"] == ["subagent"]


def test_a_reverted_thread_goes_on_from_its_base():
    base = {"thread_id": A, "end_ordinal_exclusive": 3}
    first = rollout(*START, says("user", "Undone"), first_ordinal=0)
    second = rollout(says("user", "Instead"), start=50, first_ordinal=3, history_base=base)
    later = {rollout_path(f"{A}_{B}"): as_lines(second)}

    result = convert(logs(first) | later)

    assert dialogues(result) == {A: [*SAID, ("user", "Undone"), ("user", "Instead")]}
    assert (len(result.messages[1]["children_ids"]), result.warnings) == (2, set())
    assert convert(later).warnings == {"part-missing"}


def test_memories():
    summary = (
        "v1\n\n## User Profile\n\nKeeps bees.\n\n## General Tips\n\n- Smoke first.\n\n"
        "## What's in Memory\n\n### bees\n\n- hive list\n"
    )
    groups = (
        "# Task Group: hives\nscope: the list\napplies_to: cwd=/bees\n\n## Task 1: count\n\n"
        "### keywords\n\n- wc\n\n## User preferences\n\n- Wants kilograms. [Task 1][Task 2]\n\n"
        "## Failures and how to do differently\n\n- Counting by eye failed. [Task 1]\n"
    )
    files = {"memory_summary.md": summary, "MEMORY.md": groups, "raw_memories.md": "- Draft."}

    result = convert({f".codex/memories/{name}": text for name, text in files.items()})

    assert {text: memory["type"] for text, memory in result.memories.items()} == {
        "Keeps bees.": "identity",
        "Smoke first.": "context",
        "hives (the list; cwd=/bees): Wants kilograms.": "preference",
        "hives (the list; cwd=/bees): Counting by eye failed.": "context",
    }
