"""Gems, and Gemini in Workspace."""

import pytest

from tests.support.conversion import convert
from tests.support.transcripts import PNG, saying, times_written, transcript

HISTORY = "Takeout/Gemini in Workspace/Conversation History/"


@pytest.mark.parametrize(
    ("file", "name", "instructions"),
    [
        ("renamed.html", "Name", "Instructions"),
        ("renamed.html", "Name", "Custom instructions"),
        ("gemini_gems_data.html", "Nombre", "Instrucciones"),
    ],
)
def test_each_gem_is_an_instruction(file, name, instructions):
    link = '<b>Files:</b><br><a href="https://files.example.com/?token=secret">soil.pdf</a><br>'
    gems = [
        f"<b>{name}:</b>{title}<br><b>{instructions}:</b>{text}<br>{files}<br>"
        for title, text, files in [
            ("Coach", "Be brief.\n  Use &lt;b&gt;.", link),
            ("Blank", "", link),
            ("Editor", "Spell well.", ""),
        ]
    ]
    result = convert({file: f"<div>{''.join(gems)}</div>"})

    assert {text: (m["type"], m["summary"]) for text, m in result.memories.items()} == {
        "Be brief.\n  Use <b>.": ("instruction", "Coach"),
        "Spell well.": ("instruction", "Editor"),
    }
    assert result.holds("soil.pdf")
    assert not result.holds("secret")
    assert "part-missing" in result.warnings


def test_scheduled_actions_are_carried_unread():
    actions = b"<div><b>Name:</b>Daily<br><b>Instructions:</b>Send the news<br></div>"
    result = convert({"Takeout/Gemini/gemini_scheduled_actions_data.html": actions})

    assert (list(result.attachments.values()), result.memories) == ([actions], {})
    assert "content-unknown" in result.warnings


def turn(index, second, text, **fields):
    fields |= {"turn_index": index, "turn_last_modified": f"2026-04-02T09:00:{second:02}+00:00"}
    if index % 2:
        return {"system_turn": {"text": [{"data": text}]} | fields}
    return {"user_turn": {"prompt": text} | fields}


def convert_turns(turns, **files):
    files["conversation_7.txt"] = {"conversation_turns": turns}
    return convert({HISTORY + name: content for name, content in files.items()})


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4, 5, 6), (0, 5, 1, 2, 6, 3, 4)])
def test_a_repeated_index_begins_a_branch(order):
    indexes = (0, 1, 1, 2, 3, 0, 1)
    result = convert_turns([turn(indexes[n], n, f"T{n}") for n in order])

    texts = {message["id"]: message["content"]["text"] for message in result.messages}
    parents = {texts[m["id"]]: texts.get(m.get("parent_id")) for m in result.messages}
    assert parents == {
        "T0": None,
        "T1": "T0",
        "T2": "T0",
        "T3": "T2",
        "T4": "T3",
        "T5": None,
        "T6": "T5",
    }


def test_every_part_of_a_reply_is_kept_once():
    picture = "conversation_7_turn_1_images_0"
    source = {"display_text": "Timetable", "url": "https://example.com/t"}
    reply = turn(
        1,
        1,
        "",
        model_thoughts=[{"headline": "Trimming", "description": "Dropping words."}],
        images=[picture],
        citations=[{"url": "https://example.com/u"}],
        turn_deleted_time="2026-04-03T00:00:00+00:00",
    )
    reply["system_turn"]["text"] = [
        {"preamble": "Sure.", "data": "At nine.", "citations": [source]},
        {"cards": [{"content": "Daily."}]},
    ]
    result = convert_turns([turn(0, 0, "When?"), reply], **{picture + ".png": PNG})

    message = saying(result, "Daily.")
    assert transcript(result) == [
        ("user", "When?"),
        ("thought", "Trimming\n\nDropping words."),
        ("assistant", "Sure.\n\nAt nine.\n\nDaily."),
    ]
    assert result.conversations[0]["provider"]["conversation_id"] == "7"
    assert result.files[message["attachments"][0]["ref"]] == PNG
    assert len(message["citations"]) == 2
    assert message["raw_metadata"] == {"turn_deleted_time": "2026-04-03T00:00:00+00:00"}
    assert times_written(result, "At nine.") == 1
