import re
from dataclasses import replace

import pytest

from pam_core.errors import ExportIncomplete, LimitExceeded
from pam_core.limits import Limits
from pam_core.runtime import DEFAULT_RUNTIME
from pam_core.sources.streams import CHUNK_BYTES
from tests.support.conversion import convert
from tests.support.takeout import DATE, FOLDER, card, page
from tests.support.transcripts import PNG, saying, skipped, transcript

LOG = FOLDER + "MyActivity.html"
QUOTED = "Jan 5, 2025, 1:02:03 PM EST"
UPLOAD = '-  <a href="my%20pot%C3%A9-0123456789abcdef.png">my pot.png</a>'


def convert_cards(*cards):
    return convert({LOG: page(*cards)})


@pytest.mark.parametrize("reply", ["", f"On<br>{QUOTED}<br>yes"])
def test_a_date_that_is_quoted_on_a_line_of_its_own_is_not_the_cards(reply):
    result = convert_cards(card("Prompted It says", reply, notes=[QUOTED, "why?"]))

    assert result.said_by("user") == f"It says\n{QUOTED}\nwhy?"
    assert (QUOTED in result.said_by("assistant")) == bool(reply)
    assert result.messages[0]["created_at"] == "2026-08-03T07:10:00Z"


@pytest.mark.parametrize(
    ("date", "time"),
    [
        ("2026年8月3日 09:10:00 CST", "2026-08-03T01:10:00Z"),
        ("Aug 2, 2026, 9:10:00 AM XQT", "2026-08-02T09:10:00Z"),
        ("02/08/2026, 09:10:00 WEST", "2026-08-02T08:10:00Z"),
        ("3 Wedmath 2026, 09:10:00 UTC", "2026-08-03T07:10:00Z"),
    ],
)
def test_a_doubtful_date_is_reported_and_kept_as_written(date, time):
    result = convert_cards(card("Prompted Next"), card("Prompted Hi", "Hello", date=date))

    prompt = saying(result, "Hi")
    assert (prompt["created_at"], prompt["raw_metadata"]["date"]) == (time, date)
    assert transcript(result) == [("user", "Hi"), ("assistant", "Hello"), ("user", "Next")]
    assert result.warnings == {"time-guessed"}


def test_a_reply_without_tags_is_a_reply():
    result = convert_cards(card("Prompted Hi", date=f"{DATE}<br>Hello"))

    assert transcript(result) == [("user", "Hi"), ("assistant", "Hello")]


@pytest.mark.parametrize("count", ["Attached 1 file.", "1 Datei angehängt."])
def test_notes_are_no_part_of_the_prompt(count):
    notes = ["1 generated image.", count, UPLOAD, '<a href="https://example.org/">Atlas</a>']
    preview = '<img src="my%20pot%C3%A9-0123456789abcdef.png">'
    log = page(card("Prompted Look", "A pot.", notes=notes, preview=preview))
    result = convert({LOG: log, FOLDER + "my poté-0123456789abcdef.png": PNG})

    prompt, reply = result.messages
    assert transcript(result) == [("user", "Look"), ("assistant", "A pot.")]
    assert [(f["name"], result.files[f["ref"]]) for f in prompt["attachments"]] == [
        ("my pot.png", PNG)
    ]
    assert reply["citations"] == [{"title": "Atlas", "url": "https://example.org/"}]


@pytest.mark.parametrize("body", ["# Plan\n\nSow <b>", "<h1>Plan</h1><p>Sow &lt;b&gt;</p>"])
def test_a_canvas_stands_before_the_date(body):
    notes = [body if body.startswith("<") else body.replace("<", "&lt;")]
    result = convert_cards(card("Created Gemini Canvas titled Plan", notes=notes, chats=""))

    assert transcript(result) == [("assistant", "# Plan\n\nSow <b>")]
    assert result.messages[0]["created_at"] == "2026-08-03T07:10:00Z"


def test_events_and_other_products_are_counted_and_left_out():
    result = convert_cards(
        card("Answered survey question", notes=["How was it?", "5"], chats=""),
        card("Searched for Gemini", "Twins", product="AI Mode"),
        card("Prompted Hi"),
    )

    assert transcript(result) == [("user", "Hi")]
    assert skipped(result) == {"activities": 2}


def test_a_chat_link_in_the_text_is_not_the_cards():
    result = convert_cards(card("Prompted https://gemini.google.com/app/ffff", chats="b"))

    assert result.conversations[0]["provider"]["conversation_id"] == "b" * 16


@pytest.mark.parametrize("into_the_card", [0, 1, 12, 22, 200])
def test_a_card_may_begin_anywhere_in_a_chunk(into_the_card):
    def log(padding):
        return page(card("Prompted Two") + " " * padding, card("Prompted One"), style=" " * 150_000)

    padding = CHUNK_BYTES - into_the_card - log(0).encode().rindex(b'<div class="outer')

    assert transcript(convert({"log": log(padding)})) == [("user", "One"), ("user", "Two")]


def test_a_card_beyond_the_limit_is_refused():
    tight = replace(DEFAULT_RUNTIME, limits=Limits(max_record_bytes=2000))

    with pytest.raises(LimitExceeded):
        convert({LOG: page(card("Prompted Hi", "long " * 500), card("Prompted Hi"))}, tight)


def test_a_download_that_was_cut_short_is_refused():
    with pytest.raises(ExportIncomplete):
        convert({LOG: page(card("Prompted Hi", "Hello there")).partition("there")[0]})


@pytest.mark.parametrize("garbage", ["", "</div><p &#xD800; <br>"])
def test_dropping_or_garbling_any_one_part_of_a_card_spares_the_others(garbage):
    parts = re.findall(r"<[^>]*>|[^<]+", card("Prompted Look", "A pot.", notes=[UPLOAD]))
    for index in range(1, len(parts)):
        broken = "".join([*parts[:index], garbage, *parts[index + 1 :]])
        result = convert_cards(
            card("Prompted After", "Two"), broken, card("Prompted Before", "One")
        )

        assert {"After", "Two", "Before", "One"} <= {text for _, text in transcript(result)}
        assert not [w for w in result.report.warnings if "unexpected shape" in w.message]
        assert result.holds("Look") or result.holds("A pot.") or skipped(result)
