import json

import pytest

from pam_core.errors import ExportEmpty
from tests.support.conversion import case_files, convert
from tests.support.transcripts import PNG, saying, skipped, times_written, transcript

ACCOUNT = "account-0900"
ROOT = f"ttl/30d/export_data/{ACCOUNT}"


def response(number, sender, message, parent=None, **fields):
    time = {"$date": {"$numberLong": str(1788000000000 + number * 1000)}}
    fields |= {"parent_response_id": parent} if parent else {}
    body = {"_id": f"r{number}", "sender": sender, "message": message, "create_time": time}
    return {"response": body | fields, "share_link": None}


def conversation(*responses):
    about = {"id": "c1", "user_id": ACCOUNT, "title": "Tides", "starred": True}
    return {"conversation": about, "responses": list(responses)}


def reply(message, **fields):
    return conversation(
        response(1, "human", "Ask"), response(2, "assistant", message, "r1", **fields)
    )


def archive(*conversations, assets=None, **arrays):
    backend = {"conversations": list(conversations), **arrays}
    stored = {f"{ROOT}/prod-mc-asset-server//{path}": d for path, d in (assets or {}).items()}
    return {f"{ROOT}/prod-grok-backend.json": backend, **stored}


def render(card_id, kind="citation_card"):
    argument = '<argument name="citation_id">4</argument>'
    return f'<grok:render card_id="{card_id}" card_type="{kind}">{argument}</grok:render>'


def test_the_first_generation_takes_its_model_from_the_prompt():
    result = convert(case_files("grok-2025-iso-times"))

    assert transcript(result) == [
        ("user", "Why does a kite need a tail?"),
        ("thought", "Drag steadies it."),
        ("assistant", "It keeps the nose up."),
    ]
    assert [message.get("model") for message in result.messages] == [None, "grok-3", "grok-3"]
    assert result.report.conversion.importers[0].version == "grok-importer/2025.06"


def test_branches_and_stray_parents_are_kept_whatever_the_sender_is_called():
    tree = conversation(
        response(3, "grok-3", "Second try", "r1"),
        response(1, "human", "Ask", model="grok-4"),
        response(2, "ASSISTANT", "First try", "r1"),
        response(4, "human", "From elsewhere", "gone"),
    )
    result = convert(archive(tree))

    assert transcript(result) == [
        ("user", "Ask"),
        ("assistant", "First try"),
        ("assistant", "Second try"),
        ("user", "From elsewhere"),
    ]
    assert saying(result, "Ask")["children_ids"] == ["r2", "r3"]
    assert saying(result, "Second try")["model"] == "grok-3"
    assert saying(result, "From elsewhere")["raw_metadata"]["original_parent_id"] == "gone"
    assert result.warnings == {"link-repaired"}


def test_messages_without_any_links_follow_one_another_by_time():
    result = convert(
        archive(conversation(response(2, "assistant", "B"), response(1, "human", "A")))
    )

    assert [(m["id"], m.get("parent_id")) for m in result.messages] == [("r1", None), ("r2", "r1")]


def test_each_agents_reasoning_is_written_once():
    agents = [{"agent_id": {"rollout_id": "0"}, "thinking_trace": t} for t in ("Plan", "Check")]
    result = convert(archive(reply("Done", thinking_trace="Plan", agent_thinking_traces=agents)))

    assert transcript(result)[1:] == [
        ("thought", "Plan"),
        ("thought", "Check"),
        ("assistant", "Done"),
    ]
    assert times_written(result, "Plan") == 1


def test_cards_become_numbered_citations_and_pictures():
    cards = [
        {"id": "a", "cardType": "citation_card", "url": "https://a.example/é"},
        {"id": "b", "cardType": "image_card", "url": "https://b.example/pier.jpg"},
    ]
    text = f"Noon.{render('a')} Again.{render('a')}{render('lost')} {render('b', 'image_card')}"
    hit = {"url": "https://a.example/é", "title": "Tides", "preview": "At noon"}
    chat = reply(
        text,
        card_attachments_json=[*map(json.dumps, cards), "not JSON"],
        web_search_results=[hit, {"url": "https://uncited.example/"}],
        cited_web_search_results=[{"url": "https://c.example/"}],
    )
    result = convert(archive(chat))

    assert transcript(result)[1][1] == "Noon.[1] Again.[1] ![](<https://b.example/pier.jpg>)"
    assert result.messages[1]["citations"] == [
        {"title": "Tides", "url": "https://a.example/%C3%A9", "snippet": "At noon"},
        {"url": "https://c.example/"},
    ]
    assert all(map(result.holds, ["uncited.example", "not JSON", 'card_id="lost"']))
    assert not result.warnings


def test_an_unknown_card_keeps_its_text():
    result = convert(archive(reply('See <grok:render type="chart">a rising line</grok:render>')))

    assert transcript(result)[1] == ("assistant", "See a rising line")
    assert result.warnings == {"content-unknown"}


def test_tags_that_the_user_typed_stay_as_they_are():
    result = convert(archive(conversation(response(1, "human", render("a")))))

    assert transcript(result) == [("user", render("a"))]


@pytest.mark.parametrize("ending", ["</xaiArtifact>", ""])
def test_an_artifact_is_a_part_of_its_reply_with_its_stored_copy(ending):
    tag = '<xaiArtifact artifact_version_id="v1" title="a>b.py" contentType="text/x-python">'
    result = convert(archive(reply(f"Here:\n{tag}\n  x = 1\n{ending}"), assets={"v1/content": "x"}))

    assert result.messages[1]["content"]["parts"] == [
        {"type": "text", "text": "Here:"},
        {"type": "code", "text": "  x = 1", "language": "python", "mime_type": "text/x-python"},
    ]
    assert result.messages[1]["attachments"][0]["name"] == "a>b.py"


def test_every_asset_is_carried_once_referenced_or_not():
    chat = reply("", file_attachments=["up", "up", "gone"], generated_image_urls=["u/made/i.jpg"])
    assets = {
        "up/content": b"notes",
        "up/previewdoc": b"preview",
        "made/content": PNG,
        "stray/content": (PNG + b"!").hex(),
        "digits/content": b"cafe",
    }
    result = convert(archive(chat, assets=assets))

    assert sorted(result.attachments.values()) == sorted([b"notes", PNG, PNG + b"!", b"cafe"])
    assert {file.name for file in result.report.conversion.unlinked_attachments} == {
        "stray",
        "digits",
    }
    assert result.warnings == {"attachment-missing"}
    assert skipped(result) == {"attachments": 2}


def test_an_uploaded_export_among_the_assets_is_only_a_file():
    result = convert(
        archive(reply("Mine"), assets={"up/content": {"conversations": [reply("No")]}})
    )

    assert (len(result.conversations), len(result.attachments)) == (1, 1)


def test_projects_are_memories_and_posts_and_tasks_are_counted():
    projects = [{"name": "Sailing", "custom_personality": "Use knots."}, {"name": "Bare"}]
    posts = [{"id": "p1", "original_prompt": "a paper boat"}, {"id": "p2", "original_prompt": ""}]
    result = convert(
        archive(reply("Hi"), projects=projects, media_posts=posts, tasks=[{"id": "t"}])
    )

    assert {text: m["type"] for text, m in result.memories.items()} == {"Use knots.": "instruction"}
    assert len(result.conversations) == 1
    assert skipped(result) == {"projects": 1, "media_posts": 2, "tasks": 1}


def test_an_export_of_imagine_posts_alone_is_refused():
    with pytest.raises(ExportEmpty):
        convert(archive(media_posts=[{"id": "p1", "original_prompt": "a paper boat"}]))


def test_sign_in_and_billing_data_stay_out_and_the_account_can_be_stripped():
    files = archive(
        reply("Hi", generated_image_urls=[f"users/{ACCOUNT}/generated/g/image.jpg"])
    ) | {
        f"{ROOT}/prod-mc-auth-mgmt-api.json": {"user": {"email": "sam@example.com"}},
        f"{ROOT}/prod-mc-billing.json": {"card": "4242-4242"},
    }
    result, stripped = convert(files), convert(files, strip_ids=True)

    assert result.store["owner"]["id"] == ACCOUNT
    assert not any(map(result.holds, ["sam@example.com", "4242-4242"]))
    assert not stripped.holds(ACCOUNT)
    assert ACCOUNT not in repr(stripped.report)


@pytest.mark.parametrize("cut", [reply("Hi"), [reply("Hi")]])
def test_a_conversation_cut_out_and_renamed_is_the_same(cut):
    assert convert({"saved": cut}).essence() == convert(archive(reply("Hi"))).essence()


def test_a_broken_conversation_costs_only_itself():
    result = convert(archive("broken", {"conversation": None, "responses": 7}, reply("Hi")))

    assert transcript(result) == [("user", "Ask"), ("assistant", "Hi")]
    assert skipped(result) == {"conversations": 2}


def test_no_list_is_passed_over_for_its_name():
    lists = {
        "conversations": [reply("Hi")],
        "workspaces": [{"name": "Bees", "custom_personality": "Answer in verse."}],
        "notes": [{"text": "Something new"}],
    }

    result = convert({"prod-grok-backend.json": lists})

    assert list(result.memories) == ["Answer in verse."]
    assert "content-unknown" in result.warnings and skipped(result) == {"records": 1}


def test_a_projects_text_in_another_shape_is_warned_of():
    project = {"name": "Bees", "custom_personality": {"text": "Answer in verse."}}

    result = convert({"grok.json": {"conversations": [reply("Hi")], "projects": [project]}})

    assert "content-unknown" in result.warnings
