"""Markers in ChatGPT's replies."""

import pytest

from tests.support.chatgpt import convert_messages, message
from tests.support.conversion import text_of


def marker(*fields):
    return "\ue200" + "\ue202".join(fields) + "\ue201"


CITE = marker("cite", "turn0search0")


def reply(text, **metadata):
    return convert_messages(message("assistant", text, metadata=metadata)).messages[0]


@pytest.mark.parametrize(
    ("marked", "readable"),
    [
        ("See " + marker("entity", '["city","Oslo",0]') + " now.", "See Oslo now."),
        ("See " + marker("url", "the map", "https://example.org") + ".", "See the map."),
        (f"It rains {CITE}. Often {CITE} so.", "It rains. Often so."),
        ("Yes " + marker("filecite", "turn0file0", "L1-L5"), "Yes"),
        (marker("navlist", "More news", "turn0news1,turn0news2"), "More news"),
        (marker("i", "turn0image0") + marker("image_group", '{"query":["x"]}') + "Look", "Look"),
        (marker("genui", '{"math":{"content":"y=2x"}}'), "y=2x"),
        (marker("new_kind", "some words"), "some words"),
        ("\ue203Plain words.\ue204\ue206", "Plain words."),
        ("Cut \ue200url\ue202short", "Cut url short"),
        ("Twice a day【3†source】. 【Not a marker】", "Twice a day. 【Not a marker】"),
        (
            ':::writing{subject="Boat {2}"}\nDear Jo\n:::\nDone',
            "Subject: Boat {2}\n\nDear Jo\nDone",
        ),
        (":::contextList\n- one\n:::", "- one"),
        (":::writing\nNever closed", "Never closed"),
        (":::tip\nNot theirs\n:::", ":::tip\nNot theirs\n:::"),
    ],
)
def test_markers_become_readable_without_their_references(marked, readable):
    assert text_of(reply(marked)) == readable


def test_slim_references_pair_by_position():
    page = {"title": "Rain", "url": "https://example.org/a b", "snippet": "Wet"}
    said = reply(
        f"One {CITE} two {CITE}",
        content_references=[
            {"type": "grouped_webpages", "alt": "(a)", "items": [page]},
            {"type": "followup_a", "alt": "(not this)"},
            {"type": "file", "alt": "(b)", "id": "file-1", "name": "rain.csv"},
            {"type": "sources_footnote", "sources": [{"title": "Rain", "url": page["url"]}]},
        ],
    )

    assert text_of(said) == "One (a) two (b)"
    assert said["citations"] == [page | {"url": "https://example.org/a%20b"}, {"title": "rain.csv"}]


def test_classic_references_pair_by_text_and_one_that_matches_a_space_removes_none():
    references = [{"matched_text": " ", "alt": ""}, {"matched_text": CITE, "alt": "(a)"}]

    assert text_of(reply(f"One two {CITE}", content_references=references)) == "One two (a)"


def test_a_link_and_an_unexplained_source_become_citations():
    said = reply(marker("url", "Map", "https://example.org/m") + "【4:0†plan.pdf】")

    assert said["citations"] == [
        {"title": "Map", "url": "https://example.org/m"},
        {"title": "4:0†plan.pdf"},
    ]


def test_what_the_user_typed_is_left_as_it_is():
    typed = f"Why 【3†source】 and {CITE}?"

    assert convert_messages(message("user", typed)).said_by("user") == typed
