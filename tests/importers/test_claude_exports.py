"""Claude's exports as a whole: parts, memory, projects, published artifacts and teams."""

import msgspec
import pytest

from pam_core.errors import ExportIncomplete, OwnerAmbiguous
from tests.support.claude import TIME, chat, convert_messages, message, team_export
from tests.support.conversion import case_files, convert, zipped


def types(result):
    return {content: memory["type"] for content, memory in result.memories.items()}


def test_the_manifest_alone_is_refused_with_the_names_of_its_parts():
    with pytest.raises(ExportIncomplete, match=r"conversations-001\.zip"):
        convert(case_files("claude-manifest-only"))


def test_a_part_that_was_not_sent_is_named_and_a_renamed_one_is_not():
    files = case_files("claude-manifest-parts")
    del files["conversations-001.zip"]
    files["memories-000 (1).zip"] = files.pop("memories-000.zip")
    report = convert(files).report

    assert [(w.code, "conversations-001" in w.message) for w in report.warnings] == [
        ("part-missing", True)
    ]


def test_account_details_and_logins_stay_out():
    user = {"uuid": "account-1", "email_address": "r@example.com", "verified_phone_number": "+1555"}
    metadata = {"users.json": [user], "login_history.json": {"login_events": [{"ip": "192.0.2.7"}]}}
    result = convert_messages(message("human", "Hi"), files={"meta.zip": zipped(metadata)})

    for secret in ("r@example.com", "+1555", "192.0.2.7"):
        assert not result.holds(secret)
        assert secret.encode() not in msgspec.json.encode(result.report)


def test_claude_code_sessions_are_counted_and_warned_about():
    sessions = {"messages.json": {"claude_code_cloud": [{"id": 1}, {"id": 2}]}}
    result = convert_messages(message("human", "Hi"), files=sessions)

    assert result.warnings == {"upload-unread"}
    assert [reason.count for reason in result.report.conversion.skip_reasons] == [2]


def test_a_summary_gives_a_memory_for_each_paragraph_and_bullet():
    summary = (
        "**Work context**\nBinds books.\n\n**Brief history**\n\n*Recent months*\n\nMoved house.\n\n"
        "---\n\n**Other instructions**\n\n- Be brief\n- No emoji"
    )
    record = {"conversations_memory": summary, "project_memories": {"p1": "Uses linen thread."}}

    assert types(convert({"memories.json": [record]})) == {
        "Binds books.": "context",
        "Moved house.": "context",
        "Be brief": "instruction",
        "No emoji": "instruction",
        "Uses linen thread.": "project",
    }


@pytest.mark.parametrize(
    ("path", "kind", "subject"),
    [
        ("/profile.md", "identity", ""),
        ("/preferences.md", "preference", ""),
        ("/people/jo.md", "relationship", "X (a: b): "),
        ("/areas/tools.md", "fact", "X: "),
        ("/projects/p1/overview.md", "project", ""),
        ("/projects/p1/budget.md", "project", "X: "),
    ],
)
def test_a_memory_file_has_its_type_from_its_path_and_keeps_its_subject(path, kind, subject):
    content = "---\nname: x\ndescription: a: b\n---\n- [stated] knits [s:01ab]\n- [inferred] sews\n"
    file = {"path": path, "content": content, "updated_at": TIME}
    result = convert({"memories/a1.json": {"memory_files": [file], "account_uuid": "a1"}})

    assert types(result) == {f"{subject}knits": kind, f"{subject}sews": kind}
    assert result.memories[f"{subject}sews"]["provenance"]["extraction_method"] == "llm_inference"
    assert result.memories[f"{subject}knits"]["temporal"]["created_at"] == TIME


def test_a_flattened_list_keeps_its_parents():
    content = (
        "- [stated] Will not eat: [s:1]\n- [stated]   Raw onion [s:2]\n- [inferred]   Fish:\n"
        "- [inferred]     Eel\n- [stated] Cooks daily"
    )
    file = {"path": "/people/aunt-jo.md", "content": content}

    memories = convert({"memories.json": {"memory_files": [file]}}).memories

    assert {
        text: memory["provenance"]["extraction_method"] for text, memory in memories.items()
    } == {
        "Aunt Jo: Will not eat: Raw onion": "api_export",
        "Aunt Jo: Will not eat: Fish: Eel": "llm_inference",
        "Aunt Jo: Cooks daily": "api_export",
    }
    onion = memories["Aunt Jo: Will not eat: Raw onion"]
    assert onion["metadata"]["raw_metadata"]["references"] == ["1", "2"]


def test_a_summarys_bullets_keep_their_lead_in_and_its_fillers_are_counted():
    summary = (
        "**Top of mind**\n\nJo has ruled out two suppliers:\n\n- Acme, on price\n- Birch\n\n"
        "Jo is hiring.\nThe post is part-time.\n\n*Earlier context*\n\nNo content in this window."
    )

    result = convert({"memories.json": [{"conversations_memory": summary}]})

    assert list(result.memories) == [
        "Jo has ruled out two suppliers: Acme, on price",
        "Jo has ruled out two suppliers: Birch",
        "Jo is hiring.\nThe post is part-time.",
    ]
    assert result.report.conversion.skipped["memories"] == 2


def test_the_summary_of_a_projects_memory_names_the_project():
    memories = convert(case_files("claude-blocks-and-memories")).memories

    assert memories["The plot faces south."]["summary"] == "Plot: The plot faces south."
    assert memories["Assume clay soil."]["summary"] == "Plot: Assume clay soil."


def test_a_memory_container_of_an_unknown_shape_is_not_lost_in_silence():
    record = {"conversations_memory": "Knits.", "memory_cards": [{"text": "Sews."}]}

    assert "record-skipped" in convert({"memories.json": [record]}).warnings


def test_a_project_gives_memories_and_the_starter_project_none():
    project = {
        "uuid": "p1",
        "description": "A quilt",
        "prompt_template": "Use inches",
        "docs": [{"filename": "a/b.pdf", "content": "Cut squares"}],
    }
    starter = {"uuid": "p2", "is_starter_project": True, "description": "How to use Claude"}
    result = convert({"projects.json": [project, starter]})

    assert types(result) == {
        "A quilt": "project",
        "Use inches": "instruction",
        "Cut squares": "context",
    }
    assert result.report.conversion.skipped["projects"] == 1


def test_an_artifact_over_two_zips_is_attached_without_the_providers_files():
    description = {"id": "a1", "active_version": "v1", "versions": [{"id": "v1", "title": "Map"}]}
    first = {"artifacts/a1/artifact.json": description, "artifacts/a1/versions/v1.html": "<p>1</p>"}
    second = {
        "artifacts/a1/versions/v2.files.json": [{"path": "data.json"}],
        "artifacts/a1/versions/v2/data.json": [chat(message("human", "Not a chat"), id="c2")],
        "artifacts/a1/versions/v2/artifact-type/runtime.js": "run()",
        "artifacts/a2/page.md": "# Page",
    }
    call = {
        "type": "tool_use",
        "name": "Artifact",
        "display_content": {"published_artifact_id": "a1"},
    }
    frames = {"frames-000.zip": zipped(first), "frames-001.zip": zipped(second)}
    result = convert_messages(message("assistant", call), files=frames)

    (said,) = result.messages
    assert [file["name"] for file in said["attachments"]] == ["Map.html", "data.json"]
    assert [file.name for file in result.report.conversion.unlinked_attachments] == ["page.md"]
    assert result.report.conversion.skipped["attachments"] == 2


def test_a_team_export_needs_an_account():
    with pytest.raises(OwnerAmbiguous):
        convert(team_export())


def test_an_account_gets_all_that_is_its_own_and_nothing_else():
    result = convert(team_export(), account="bob")

    assert result.store["owner"]["id"] == "bob"
    for thing in ("Chat", "Design", "Fact", "Rule", "Page"):
        assert result.holds(f"{thing} of bob")
        assert not result.holds(f"{thing} of ann")


@pytest.mark.parametrize(
    ("path", "about", "content"),
    [
        ("/topics/health.md", "Their mother's care", "Health (Their mother's care): Diabetes"),
        ("/health.md", "Odile's check-ups", "Health (Odile's check-ups): Diabetes"),
        ("/topics/health.md", "Conditions and care", "Health: Diabetes"),
        ("/family.md", "", "Family: Diabetes"),
        ("/profile.md", "Job, partner and home", "Diabetes"),
    ],
)
def test_a_files_description_is_kept_where_it_says_whom_the_file_is_about(path, about, content):
    file = {"path": path, "content": f"---\ndescription: {about}\n---\n- [stated] Diabetes"}

    assert list(convert({"memories.json": {"memory_files": [file]}}).memories) == [content]
