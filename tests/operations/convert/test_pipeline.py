"""What the pipeline does for every importer, shown on small ChatGPT and Claude exports."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pam_core import errors
from pam_core.runtime import Runtime
from pam_core.sources.streams import CHUNK_BYTES
from tests.support.conversion import case_files, convert, text_of, zipped

NOON = 1_780_000_000
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def node(id, parent, text="Hello", time=NOON, **extra):
    message = {
        "id": id,
        "author": {"role": "user"},
        "create_time": time,
        "content": {"content_type": "text", "parts": [text]},
        **extra,
    }
    return {"id": id, "parent": parent, "message": message if text else None}


def chatgpt(*nodes, id="c1", **extra):
    nodes = nodes or [node("m1", None)]
    return {
        "id": id,
        "title": "T",
        "current_node": None,
        "mapping": {n["id"]: n for n in nodes},
        **extra,
    }


def claude(account, id="c1"):
    message = {
        "uuid": "m",
        "sender": "human",
        "text": f"From {id}",
        "created_at": "2026-01-01T00:00:00Z",
    }
    return {"uuid": id, "name": "", "account": {"uuid": account}, "chat_messages": [message]}


def with_picture(id="c1"):
    attached = {"attachments": [{"id": "file-abcdefgh12", "name": "../../<b>pot</b>.png"}]}
    return chatgpt(node("m1", None, metadata=attached), id=id)


@given(st.lists(st.tuples(st.none() | st.integers(0, 9), st.booleans()), min_size=1, max_size=8))
def test_any_tangle_of_parents_becomes_a_tree_with_every_text(links):
    nodes = [
        node(f"n{n}", None if parent is None else f"n{parent}", f"text {n}" if kept else "")
        for n, (parent, kept) in enumerate(links)
    ]

    messages = convert({"c.json": [chatgpt(*nodes)]}).messages

    assert sorted(map(text_of, messages)) == [
        f"text {n}" for n, (_, kept) in enumerate(links) if kept
    ]
    seen = {None}
    for message in messages:
        assert message.get("parent_id") in seen
        seen.add(message["id"])


def test_a_missing_time_comes_from_a_neighbour_or_the_rest_of_the_upload():
    dated = chatgpt(node("a", None, time=None), node("b", "a"), node("c", "b", time=None))
    undated = chatgpt(node("a", None, time=None), id="c2")

    result = convert({"c.json": [undated, dated]})

    assert {message["created_at"] for message in result.messages} == {"2026-05-28T20:26:40Z"}
    assert "time-guessed" in result.warnings


def test_a_broken_record_costs_only_itself_and_is_placed():
    good = json.dumps(chatgpt())
    text = f'[{good},\n  {{"mapping": oops}}, 7,\n{json.dumps(chatgpt(id="c2"))}]'

    result = convert({"c.json": text})

    assert len(result.conversations) == 2
    places = [(w.code, w.file, w.pointer, w.line, w.column) for w in result.report.warnings]
    assert places == [
        ("record-skipped", "c.json", "/1", 2, 3),
        ("record-skipped", "c.json", "/2", 2, 22),
    ]
    account = result.report.conversion
    assert (account.read["conversations"], account.skipped["conversations"]) == (4, 2)


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        (json.dumps([chatgpt(node("m", None, "cut \ud83d"))]), "cut \ufffd"),
        (
            json.dumps([chatgpt(node("m", None, "café €"))], ensure_ascii=False).encode("cp1252"),
            "café €",
        ),
    ],
)
def test_bad_unicode_is_mended_with_a_warning(saved, text):
    result = convert({"c.json": saved})

    assert (result.said_by("user"), result.warnings) == (text, {"text-repaired"})


@pytest.mark.parametrize(
    "saved",
    [
        chatgpt(),
        {"conversations": [chatgpt()]},
        json.dumps(chatgpt()) + "\n",
        " " * 3000 + json.dumps([chatgpt()]),
        gzip.compress(json.dumps([chatgpt()]).encode()),
        zipped({"inner": zipped({"x": [chatgpt()]})}),
    ],
    ids=["cut out", "wrapped", "a line", "padded", "gzip", "nested"],
)
def test_a_renamed_or_rewrapped_export_gives_the_same_bundle(saved):
    plain = convert({"conversations.json": [chatgpt()]})

    assert convert({"download (1)": saved}).essence() == plain.essence()


def test_a_repeated_conversation_is_written_once_unless_it_differs():
    other = chatgpt(node("m1", None, "Changed"))

    result = convert({"a.json": [chatgpt()], "b.json": [chatgpt(), other]})

    assert sorted(map(text_of, result.messages)) == ["Changed", "Hello"]
    assert result.report.conversion.skipped["conversations"] == 1
    assert result.warnings == {"conversation-repeated"}


def test_a_file_is_carried_once_under_a_name_of_our_own():
    files = {"conversations.json": [with_picture(), with_picture("c2")], "file-abcdefgh12.dat": PNG}

    result = convert({"export.zip": zipped(files)})

    ((ref, data),) = result.attachments.items()
    assert (data, "pot" in ref, ref.endswith(".png")) == (PNG, False, True)
    assert [message["attachments"][0]["ref"] for message in result.messages] == [ref, ref]


def test_a_large_attachment_is_carried_whole():
    data = PNG + bytes(range(256)) * 40_000

    result = convert({"conversations.json": [with_picture()], "file-abcdefgh12.dat": data})

    assert list(result.attachments.values()) == [data]


@pytest.mark.parametrize(
    "attached", [json.dumps([claude("x")]).encode(), zipped({"a.json": [claude("x")]})]
)
def test_an_attachment_that_is_itself_an_export_stays_an_attachment(attached):
    result = convert({"conversations.json": [with_picture()], "file-abcdefgh12.dat": attached})

    assert (len(result.conversations), list(result.attachments.values())) == (1, [attached])


def test_attachments_can_be_left_out():
    files = {"conversations.json": [with_picture()], "file-abcdefgh12.dat": PNG}

    result = convert(files, attachments=False)

    assert (result.attachments, result.warnings) == ({}, set())
    assert result.report.conversion.skipped["attachments"] == 1


def test_conversations_can_be_left_out():
    files = case_files("chatgpt-memory-classic")

    result = convert(files, conversations=False)

    assert list(result.files) == ["memory-store.json"]
    assert result.memories.keys() == convert(files).memories.keys()


def test_a_memory_names_its_conversation_and_is_listed_back():
    store = convert(case_files("chatgpt-memory-classic")).store

    listed = {
        (e["id"], m) for e in store["conversations_index"] for m in e.get("derived_memories", [])
    }
    assert listed == {(m["provenance"]["conversation_ref"], m["id"]) for m in store["memories"]}
    assert any(len(m.get("metadata", {}).get("origins", [])) == 2 for m in store["memories"])


def test_several_providers_give_one_bundle_whatever_the_order():
    files = {"a.json": [chatgpt()], "b.json": [claude("account-1")], "notes.pdf": b"%PDF\0"}

    result = convert(files)

    assert {chat["provider"]["name"] for chat in result.conversations} == {"chatgpt", "claude"}
    assert result.report.conversion.files_left_alone == ["notes.pdf"]
    assert convert(dict(reversed(files.items()))).essence() == result.essence()


def test_another_products_files_are_not_taken_for_attachments():
    prompt = {"chunkedPrompt": {"chunks": [{"role": "user", "text": "From the studio"}]}}
    files = {
        "gpt/conversations.json": [chatgpt()],
        "gpt/user-a/file_aa-1.png": PNG,
        "Takeout/Drive/file_list.txt": "Private",
        "Takeout/Maps/places.dat": "Private",
        "Google AI Studio/file_notes": prompt,
    }

    result = convert(files)

    assert list(result.attachments.values()) == [PNG]
    assert "From the studio" in result.said_by("user")


def test_provider_and_importer_narrow_the_choice_and_say_what_they_ruled_out():
    files = {"a.json": [chatgpt()], "b.json": [claude("account-1")]}
    by_provider = convert(files, provider="claude")
    (use,) = by_provider.report.conversion.importers

    assert (by_provider.said_by("user"), by_provider.warnings) == (
        "From c1",
        {"upload-unread"},
    )
    assert convert(files, importer=use.version).essence() == by_provider.essence()
    with pytest.raises(errors.ExportUnrecognised, match="Claude"):
        convert({"b.json": files["b.json"]}, provider="chatgpt")
    with pytest.raises(errors.InvalidOption, match="chatgpt"):
        convert(files, provider="chat-gpt")


def test_a_team_export_needs_an_account():
    team = {"c.json": [claude("account-1"), claude("account-2", "c2")]}

    with pytest.raises(errors.OwnerAmbiguous, match="account-2"):
        convert(team)
    with pytest.raises(errors.OwnerAmbiguous, match="account-1"):
        convert(team, account="nobody")
    result = convert(team, account="account-2")
    assert (result.store["owner"]["id"], result.said_by("user")) == ("account-2", "From c2")
    assert not result.holds("account-1")


def test_two_people_in_one_bundle_are_a_warning():
    team = {"c.json": [claude(f"account-{n}", f"c{n}") for n in (1, 2, 3)]}
    two_exports = {
        f"{name}/{file}": content
        for name in ("ada", "bob")
        for file, content in {
            "conversations.json": [chatgpt()],
            "user.json": {
                "id": f"user-{name}",
                "email": "a@example.com",
                "chatgpt_plus_user": True,
            },
        }.items()
    }

    assert "accounts-mixed" in convert(team, account="account-1, account-2").warnings
    (warning,) = convert(team, account="account-1,ada@example.com").report.warnings
    assert warning.code == "account-unknown"
    assert "Value 2" in warning.message and "ada@" not in warning.message
    assert "accounts-mixed" in convert(two_exports).warnings


def test_the_owner_can_be_named_and_account_ids_dropped():
    files = {"account-1/c.json": [{**claude("account-1"), "shared_by": "account-1"}]}

    assert convert(files, owner_id="me").store["owner"]["id"] == "me"
    assert convert(files).holds("account-1")
    assert not convert(files, strip_ids=True).holds("account-1")


def test_a_tenants_id_is_an_account_id():
    sender = {"user": {"id": "user-123456", "tenantId": "tenant-123456"}}
    page = {"value": [{"interactionType": "userPrompt", "body": {"content": "Hi"}, "from": sender}]}

    assert not convert({"page.json": page}, strip_ids=True).holds("123456")


def test_a_damaged_part_is_a_warning_if_the_rest_converts():
    parts = {"one.zip": zipped({"c.json": [chatgpt()]}), "two.zip": zipped({"x": b"y"})[:-9]}

    assert convert({"all.zip": zipped(parts)}).warnings == {"upload-unread"}


@pytest.mark.parametrize(
    ("files", "code", "says"),
    [
        ({"x": b""}, "export-empty", "empty"),
        ({"conversations.json": []}, "export-empty", "no conversations"),
        ({"x.json": json.dumps([chatgpt()] * 2)[:-30]}, "export-incomplete", "again"),
        ({"x.json": '[{"title": "cut'}, "export-incomplete", "again"),
        ({"x.zip": zipped({"c.json": [chatgpt()]})[:-40]}, "archive-unreadable", "again"),
        ({"x.json": {"schema": "portable-ai-memory"}}, "export-unrecognised", "PAM"),
        ({"x.json": f"```json\n{json.dumps([chatgpt()])}\n```"}, "export-unrecognised", "fence"),
        ({"x.txt": "- Likes tea"}, "export-unrecognised", "provider"),
        ({"x.7z": b"7z\xbc\xaf\x27\x1c\0"}, "export-unrecognised", "7z"),
        ({"Takeout/Keep/a.json": {"a": 1}, "Takeout/b": b"\0"}, "export-unrecognised", "Gemini"),
        ({"x.json": {"a": 1}}, "export-unrecognised", "x.json"),
        ({"x.json": {"a": {"value": []}}}, "export-unrecognised", "x.json"),
        ({"x.json": {"@odata.count": 0, "value": []}}, "export-empty", "no conversations"),
        ({"Takeout/a/b.json": [], "Takeout/c.html": "<p>"}, "export-empty", "no conversations"),
        ({"a/x.json": '[{"id": "cut', "a/y.txt": "Notes"}, "export-incomplete", "x.json"),
        ({"Takeout/a/b.html": "<html><head><style>p {"}, "export-incomplete", "b.html"),
        ({"users.json": [{"uuid": "a", "full_name": "Robin"}]}, "export-incomplete", "Claude"),
    ],
)
def test_an_upload_that_yields_nothing_says_why(files, code, says):
    with pytest.raises(errors.PamError, match=says) as refusal:
        convert(files)

    assert refusal.value.code == code


@pytest.mark.parametrize("lead", ["", "x"])
def test_a_sample_that_ends_among_escaped_quotes_is_still_told(lead):
    text = lead + '"' * 400_000

    assert convert({"c.json": [chatgpt(node("m", None, text))]}).said_by("user") == text


@pytest.mark.parametrize("record", [chatgpt(), claude("a")])
@pytest.mark.parametrize("filler", ["word ", '"', "\\", "é"])
def test_a_long_text_does_not_hide_the_fields_behind_it(record, filler):
    export = [{"summary": filler * 600_000, **record}]

    assert len(convert({"x": export}).conversations) == 1


@pytest.mark.parametrize("shift", range(20))
def test_a_field_is_seen_wherever_a_chunk_ends_in_it(shift):
    export = [{"s": "x" * (CHUNK_BYTES - 11 - shift), "chat_messages": [], "uuid": "c"}]

    assert len(convert({"x": export}).conversations) == 1


def test_progress_rises_to_the_total():
    seen = []

    convert({"c.json": [chatgpt(), chatgpt(id="c2")]}, Runtime(on_progress=seen.append))

    assert [p.bytes_done for p in seen] == sorted(p.bytes_done for p in seen)
    assert (seen[-1].bytes_done, seen[-1].conversations) == (seen[-1].bytes_total, 2)
