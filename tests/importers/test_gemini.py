"""The JSON log, and what the HTML log shares with it."""

import io
import tarfile

import pytest

from pam_core.errors import ExportUnrecognised
from tests.support.conversion import as_bytes, convert, zipped
from tests.support.takeout import FOLDER, card, page, record
from tests.support.transcripts import PNG, saying, skipped, times_written, transcript

LOG = FOLDER + "MyActivity.json"
HEX = "0123456789abcdef"
PROMPT = "Note: <this>\n  and that"


def at(minute):
    return f"2026-08-03T{minute // 60:02}:{minute % 60:02}:00Z"


@pytest.mark.parametrize(
    "title",
    [
        "Prompted {}",
        "Prompted\xa0{}",
        "Branched {}",
        "Asked {}",
        "Said {}",
        "Submitted query {}",
        "Eingegebener Prompt: {}",
        "Has dicho: {}",
        "Hiciste la petición {}",
        "Solicitou {}",
        "Отправлен запрос {}",
        "Υποβλήθηκε το ερώτημα {}",
        "送信したメッセージ: {}",
        "{} と言いました",
        "{} 항목을 검색함",
    ],
)
def test_a_known_label_is_taken_off_the_prompt(title):
    title = title.format(PROMPT)
    for log in ([record(title, "Noted.")], page(card(title, "Noted."))):
        result = convert({"log": log})

        assert transcript(result) == [("user", PROMPT), ("assistant", "Noted.")]
        assert result.warnings == set()


@pytest.mark.parametrize(
    ("title", "replies"),
    [("Requête : Salut", ["Oui"]), ("Promptedly so", []), ("Used Gemini Apps", ["Yes"])],
)
def test_an_unknown_label_is_kept_with_a_warning(title, replies):
    result = convert({LOG: [record(title, *replies)]})

    assert transcript(result) == [("user", title), *(("assistant", reply) for reply in replies)]
    assert result.warnings == {"content-unknown"}


def test_a_korean_prompt_may_begin_like_an_english_label():
    result = convert({LOG: [record("Said who 항목을 검색함", header="Gemini 앱")]})

    assert transcript(result) == [("user", "Said who")]


def test_a_shared_turn_is_in_each_chat_that_it_names():
    log = [
        record("Branched b", time=at(3), chats="b"),
        record("Prompted a", time=at(2)),
        record("Prompted both", time=at(1), chats="ab"),
    ]
    chats = convert({LOG: log}).conversations

    assert {
        chat["provider"]["conversation_id"][0]: [m["content"]["text"] for m in chat["messages"]]
        for chat in chats
    } == {"a": ["both", "a"], "b": ["both", "b"]}


def test_without_chat_ids_a_pause_ends_a_chat():
    log = [record(f"Prompted {minute}", time=at(minute), chats="") for minute in (200, 65, 55)]
    result = convert({LOG: log})

    assert [len(chat["messages"]) for chat in result.conversations] == [2, 1]
    assert result.warnings == {"grouping-guessed"}


def test_drafts_are_siblings_and_the_chat_goes_on_from_the_first():
    log = [record("Prompted More", time=at(2)), record("Prompted Name", "One", "Two", time=at(1))]
    result = convert({LOG: log})

    first, second = saying(result, "One"), saying(result, "Two")
    assert saying(result, "Name")["children_ids"] == [first["id"], second["id"]]
    assert saying(result, "More")["parent_id"] == first["id"]


def test_a_reply_becomes_markdown_and_keeps_its_html():
    wrapped = "https://www.google.com/search?q=https://example.com/a%3Fb"
    html = f'<b>See</b> <a href="{wrapped}">it</a> <img alt="Pool" src="image_agent_tag_12">'
    source = {"name": "Atlas", "url": "https://example.org/"}
    gem = {"name": "Coach was used in this chat.", "url": "https://gemini.google.com/gems/view"}
    result = convert({LOG: [record("Prompted Hi", html, subtitles=[source, gem], novel=1)]})

    prompt, reply = result.messages
    assert reply["content"]["text"] == "**See** [it](https://example.com/a?b) [Pool]"
    assert reply["raw_metadata"] == {"html": f"<p>{html}</p>\n"}
    assert reply["citations"] == [{"title": "Atlas", "url": "https://example.org/"}]
    assert (prompt["raw_metadata"]["subtitles"], prompt["raw_metadata"]["novel"]) == ([gem], 1)
    assert result.warnings == set()


@pytest.mark.parametrize(
    "title",
    ["Created Gemini Canvas titled Plan", "Created Gemini Canvas titled ", "Canvas erstellt"],
)
@pytest.mark.parametrize(("minute", "chats"), [(11, 1), (500, 2)])
def test_a_canvas_joins_the_chat_that_was_going_on(title, minute, chats):
    canvas = record(title, time=at(minute), chats="", subtitles=[{"name": "-  Sow beans"}])
    result = convert({LOG: [canvas, record("Prompted Plan it", time=at(10))]})

    assert transcript(result) == [("user", "Plan it"), ("assistant", "-  Sow beans")]
    assert len(result.conversations) == chats
    assert times_written(result, "Sow beans") == 1


def test_events_are_counted_and_left_out():
    events = [
        "Answered survey question",
        "Used an Assistant feature",
        "Selected preferred draft",
        "Gave feedback: Good response",
        "Used Gemini Apps",
        "Cleared previous feedback",
    ]
    result = convert({LOG: [*map(record, events), record("Prompted Gave feedback: none")]})

    assert transcript(result) == [("user", "Gave feedback: none")]
    assert skipped(result) == {"activities": len(events)}


@pytest.mark.parametrize("product", ["Bard", "Gemini in Google Messages", "Gemini アプリ"])
def test_gemini_goes_by_several_names(product):
    log = [record("Prompted Hi", header=product, products=[product])]

    assert transcript(convert({LOG: log})) == [("user", "Hi")]


OTHER_PRODUCTS = [
    record("Searched for Gemini secret", "A secret", header="AI Mode", products=["AI Mode"]),
    record("Used Gemini secret", header="Gemini", products=["Android"]),
]


def test_other_products_stay_out_with_their_files():
    files = {
        LOG: [*OTHER_PRODUCTS, record("Prompted Hi", attachedFiles=[f"a-{HEX}.txt"])],
        "Takeout/My Activity/Android/MyActivity.json": OTHER_PRODUCTS[1:],
        f"Takeout/My Activity/Android/b-{HEX}.txt": "secret",
        f"Takeout/My Activity/AI Mode/a-{HEX}.txt": "secret",
    }
    result = convert(files)

    assert transcript(result) == [("user", "Hi")]
    assert not result.holds("secret")
    assert skipped(result) == {"activities": 3, "attachments": 1}


@pytest.mark.parametrize("path", ["MyActivity", "Takeout/My Activity/Search/MyActivity"])
@pytest.mark.parametrize("log", [OTHER_PRODUCTS, page(card("Searched", "Hi", product="AI Mode"))])
def test_a_takeout_of_another_product_fails_with_advice(path, log):
    with pytest.raises(ExportUnrecognised, match="Gemini Apps"):
        convert({path: log})


def tgz(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return out.getvalue()


@pytest.mark.parametrize("pack", [zipped, tgz])
def test_files_in_another_part_are_carried_unopened(pack):
    inner_log = [record("Prompted Not a chat of mine")]
    stored = {
        f"kit 100%-{HEX}.zip": zipped({LOG: inner_log}),
        f"log-{HEX}_1.json": as_bytes(inner_log),
        f"voice-{HEX}.mp3": b"ID3\0",
        f"12-{HEX}.png": PNG,
        f"unnamed-{HEX}.txt": b"Nobody refers to this.",
    }
    kit, log, _, picture, _ = stored
    exchange = record(
        "Prompted ",
        f'Done<img src="{picture}">',
        subtitles=[{"name": "Attached 6 files."}, {"name": "-  my kit.zip", "url": kit}],
        imageFile=kit,
        attachedFiles=[picture, kit, kit, log],
        audioFiles=[f"voice-{HEX}.wav"],
    )
    second_part = {FOLDER + name: data for name, data in stored.items()}
    result = convert({"takeout-001": pack({LOG: [exchange]}), "takeout-002": pack(second_part)})

    prompt, reply = ([file["name"] for file in m["attachments"]] for m in result.messages)
    assert (prompt, reply) == (["my kit.zip", f"voice-{HEX}.mp3", log], [picture])
    assert sorted(result.attachments.values()) == sorted(stored.values())
    assert result.warnings == set()


@pytest.mark.parametrize("date", ["Aug 3, 2026, 9:10:00 AM CEST", "Aug 3, 2026, 8:10:00 AM IST"])
@pytest.mark.parametrize("chats", ["a", ""])
def test_json_and_html_of_the_same_log_give_each_chat_once(date, chats):
    html = page(card("Prompted New", "Fresh"), card("Prompted Hi", "Hello", date=date))
    files = {LOG: [record("Prompted Hi", "Hello", chats=chats)], FOLDER + "MyActivity.html": html}
    result = convert(files)

    assert sorted(text for _, text in transcript(result)) == ["Fresh", "Hello", "Hi", "New"]
    assert len(result.conversations) == 1
    assert skipped(result) == {"activities": 1}


def test_the_same_words_on_another_day_are_no_repeat():
    older = [record("Prompted Hi", time="2026-07-03T07:10:00Z")]

    assert len(convert({"1.json": [record("Prompted Hi")], "2.json": older}).messages) == 2


def test_the_mapping_may_list_the_response_first():
    details = [{"name": "Response", "value": "Hello"}, {"name": "Request", "value": "Hi"}]
    result = convert({LOG: [record("Used Gemini Apps", details=details)]})

    assert transcript(result) == [("user", "Hi"), ("assistant", "Hello")]
    assert times_written(result, "Hello") == 1
