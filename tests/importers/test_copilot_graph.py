import json

import pytest

from pam_core.errors import OwnerAmbiguous
from tests.support.conversion import convert
from tests.support.transcripts import saying, skipped, times_written, transcript


def item(second, kind, text, **fields):
    return {
        "id": str(second),
        "sessionId": "s",
        "requestId": "r",
        "interactionType": kind,
        "createdDateTime": f"2026-05-28T20:26:{second:02}.000Z",
        "body": {"contentType": "text", "content": text},
    } | fields


def card(*body):
    content = json.dumps({"type": "AdaptiveCard", "body": body})
    return [{"contentType": "application/vnd.microsoft.card.adaptive", "content": content}]


PROMPT, REPLY = item(1, "userPrompt", "When?"), item(2, "aiResponse", "Thursday.")
SAID = [("user", "When?"), ("assistant", "Thursday.")]


def test_pages_are_merged_and_repeats_dropped():
    first = {"@odata.nextLink": "https://graph.example.com/2", "value": [REPLY]}
    result = convert({"1.json": first, "2.json": {"value": [REPLY, PROMPT]}})

    assert transcript(result) == SAID
    assert skipped(result) == {"messages": 1}
    assert result.warnings == set()
    assert not result.holds("graph.example.com")


def test_a_missing_last_page_is_reported():
    page = {"@odata.nextLink": "https://graph.example.com/2", "value": [REPLY]}

    assert convert({"1.json": page}).warnings == {"part-missing"}


@pytest.mark.parametrize("saved", [[REPLY, PROMPT], [{"value": [REPLY]}, {"value": [PROMPT]}]])
def test_items_or_pages_saved_as_one_array_give_the_same_bundle(saved):
    page = {"value": [REPLY, PROMPT]}

    assert convert({"a.json": saved}).essence() == convert({"a.json": page}).essence()


@pytest.mark.parametrize("time", ["2026-05-28T20:26:00Z", PROMPT["createdDateTime"], None])
def test_a_reply_follows_its_prompt_whatever_its_time(time):
    page = {"value": [REPLY | {"createdDateTime": time}, PROMPT]}

    assert transcript(convert({"a.json": page})) == SAID


@pytest.mark.parametrize(
    ("prompt", "reply", "warnings"),
    [
        ({}, {"sessionId": None}, set()),
        ({"sessionId": None}, {"sessionId": None}, {"grouping-guessed"}),
        (*[{"sessionId": None, "requestId": None}] * 2, {"grouping-guessed"}),
    ],
)
def test_items_without_a_session_stay_with_their_request(prompt, reply, warnings):
    result = convert({"a.json": {"value": [REPLY | reply, PROMPT | prompt]}})

    assert transcript(result) == SAID
    assert len(result.conversations) == 1
    assert result.warnings == warnings


def test_a_reply_that_a_card_holds_twice_is_written_once():
    attachments = card(
        {"type": "TextBlock", "text": "It moved[1](https://example.com/s)."},
        {"type": "TextBlock", "id": "MessageTextField", "text": "It moved[^1^]."},
    )
    reply = item(2, "aiResponse", '<attachment id="c"></attachment>', attachments=attachments)
    result = convert({"a.json": {"value": [reply]}})

    assert transcript(result) == [("assistant", "It moved[1](https://example.com/s).")]
    assert result.messages[0]["citations"] == [{"url": "https://example.com/s"}]
    assert times_written(result, "It moved") == 1


def test_text_is_found_in_every_part_of_a_card():
    attachments = card(
        {"type": "Container", "items": [{"type": "TextBlock", "text": "Nested"}]},
        {"type": "RichTextBlock", "inlines": ["Ri", {"type": "TextRun", "text": "ch"}]},
        {"type": "FactSet", "facts": [{"title": "Day", "value": "Thursday"}]},
        {"type": "TextBlock", "id": "MessageTextField", "text": "Only here[^1^]"},
    )
    result = convert(
        {"a.json": {"value": [item(2, "aiResponse", "Body", attachments=attachments)]}}
    )

    assert result.said_by("assistant") == "Body\n\nNested\n\nRich\n\nDay: Thursday\n\nOnly here[1]"


def test_html_links_references_and_contexts_are_kept():
    reply = REPLY | {
        "body": {"contentType": "html", "content": "<p>See <b>this</b></p>"},
        "links": [{"linkUrl": "https://example.com/a", "displayName": "Plan"}],
        "attachments": [{"contentType": "reference", "contentUrl": "https://example.com/b"}],
        "contexts": [{"displayName": "Weekly call"}],
    }
    message = saying(convert({"a.json": {"value": [reply]}}), "See **this**")

    assert message["citations"] == [{"title": "Plan", "url": "https://example.com/a"}]
    assert message["attachments"][0]["ref"] == "https://example.com/b"
    assert message["raw_metadata"]["html"] == reply["body"]["content"]
    assert message["raw_metadata"]["contexts"] == reply["contexts"]


def test_an_unknown_type_takes_its_role_from_the_sender():
    unknown = item(1, "unknownFutureValue", "Hm", **{"from": {"user": {"id": "ann"}}})
    result = convert({"a.json": {"value": [unknown]}})

    assert transcript(result) == [("user", "Hm")]
    assert result.warnings == {"content-unknown"}


def test_pages_of_several_people_need_a_choice():
    items = [
        item(1, "userPrompt", f"I am {name}", sessionId=name, **{"from": {"user": {"id": name}}})
        for name in ("ann", "bob")
    ]

    with pytest.raises(OwnerAmbiguous):
        convert({"a.json": {"value": items}})
    assert transcript(convert({"a.json": {"value": items}}, account="bob")) == [
        ("user", "I am bob")
    ]
