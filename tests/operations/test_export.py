"""What holds for every destination, and how results are split and written."""

import json
import re
from typing import get_args

import pytest

from pam_core import api
from pam_core.errors import InvalidInput, InvalidOption
from pam_core.exporter_kit import RecordExporter
from pam_core.exporters import EXPORTERS
from pam_core.operations.export import files as export_files
from pam_core.report_formats import format_report
from pam_schemas.options import Destination
from tests.snapshots.inputs import signable
from tests.support.conversion import (
    CONVERTED,
    EXPECTED,
    as_inputs,
    case_files,
    unzipped,
    zipped,
)
from tests.support.moving import (
    STORE,
    as_input,
    bundle,
    conversation,
    day,
    memory,
    message,
    relation,
    store,
)
from tests.support.operations import exported

SPLITTING = [
    to for to, row in EXPORTERS.items() if isinstance(row, RecordExporter) and row.can_split
]
KEY, ENV = "ghp_" + "a1B2c3D4e5F6" * 3, "attachments/settings"
CHATS = [
    conversation(f"c{n}", [message("u", f"Question {n}. " + "word " * 40)], title=f"Chat {n}")
    for n in range(12)
]


def all_bytes(data):
    """With every ZIP opened."""
    return b"".join(map(all_bytes, unzipped(data).values())) if data[:2] == b"PK" else data


def reasons(report, kind):
    return {each.reason: each.count for each in report.export.skip_reasons if each.kind == kind}


def test_the_report_names_the_chats_of_which_something_was_skipped():
    said = [message("u", "Why?"), message("t", "Hmm.", "u", "assistant", is_thought=True)]
    files = bundle(store(), CHATS[0], conversation("pondered", said))

    report, _ = exported([as_input(files)], "jsonl")

    assert report.export.skipped_in == {"they are reasoning": ["pondered"]}


def test_every_destination_has_a_row():
    assert set(get_args(Destination)) == set(EXPORTERS)


@pytest.mark.parametrize("to", EXPORTERS)
@pytest.mark.parametrize("name", CONVERTED)
def test_every_export_goes_to_every_destination_with_all_of_it_accounted_for(name, to):
    report, _ = exported(as_inputs(case_files(name)), to, **EXPECTED[name].get("params", {}))

    for kind, converted in report.conversion.written.items():
        assert report.export.written.get(kind, 0) + report.export.skipped.get(kind, 0) == converted


@pytest.mark.parametrize("to", EXPORTERS)
def test_a_memory_that_may_not_leave_does_not(to):
    withheld = [
        memory("a", "Secret 1", access={"exportable": False}, summary="Secret"),
        memory("b", "Secret 2", status="retracted"),
        memory("c", "Secret 3", temporal={"valid_until": day(2)}),
        memory("d", "Secret 4", temporal={"valid_from": "2999-01-01T00:00:00Z"}),
    ]
    given = store(memory("m", "Rows."), *withheld, relations=[relation("r", "m", "a")])
    smuggler = message("u", "Hi", attachments=[{"type": "image", "ref": STORE}])

    report, data = exported([as_input(bundle(given, conversation("c", [smuggler])))], to)

    assert b"Secret" not in all_bytes(data)
    counted = {"not exportable": 1, "retracted": 1, "no longer valid": 1, "not yet valid": 1}
    assert counted.items() <= reasons(report, "memories").items()


@pytest.mark.parametrize("to", EXPORTERS)
def test_another_writer_s_bundle_may_have_nulls_odd_times_and_any_encoding(to):
    nulls = dict.fromkeys(("provider_message_id", "model", "token_count"))
    messages = [
        message("1", "Cut \ud83d", created_at="0000-01-01T00:00:00+23:59", token_count=1.0),
        message("2", None, "1", "assistant", created_at="9999-12-31t23:59:60.1234567891z", **nulls),
        {"id": "3", "role": "tool", "created_at": day(1), "parent_id": "gone"},
        message("4", "Found", "2", "assistant", citations=[{}], attachments=[{"type": "file"}]),
        message(
            "5", "", "4", "assistant", tool_calls=[{"name": "x", "input": None, "output": "y"}]
        ),
    ]
    chat = conversation("c", messages, title=None, model=None, system_instruction=None)
    files = bundle(store(memory("m", "Rows.", summary=None)), chat, conversation("empty", []))
    files["conversations/c.json"] = json.dumps(chat).encode("utf-16")
    files["conversations/unlisted.json"] = conversation("empty", [message("u", "A stray copy")])

    report, data = exported([as_input(files)], to)

    assert report.valid
    assert to in ("mcp-memory", "memory-list", "cleanup") or b"A stray copy" in all_bytes(data)


@pytest.mark.parametrize("to", [to for to in EXPORTERS if to != "pam"])  # which copies its files
def test_no_control_character_is_written_raw(to):
    text = "I saw \x1b[31mred\x1b[0m, then \x1b]0;title\x07 and \x9b2J\x7f\x08\x0c as well"
    calls = [{"name": text, "input": {"a": text}, "output": text}]
    said = [
        message("u", text, attachments=[{"type": "file", "name": text}]),
        message("a", f"```\n{text}", "u", "assistant", tool_calls=calls, model=text),
        message("t", text, "a", "tool", citations=[{"title": text, "snippet": text}]),
    ]
    given = bundle(store(memory("m", text, summary=text)), conversation("c", said, title=text))

    _, data = exported([as_input(given)], to)

    assert "red" in (written := all_bytes(data).decode())
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", written)


@pytest.mark.parametrize(
    ("to", "where"),
    [
        ("markdown", {"conversations": ["a", "b"], "memories": ["m"], "attachments": [ENV]}),
        ("open-webui", {"conversations": ["a", "b", "d"], "attachments": [ENV]}),
        ("librechat", {"conversations": ["a", "b"]}),
        ("chatgpt", {"conversations": ["a", "b"]}),
        ("jsonl", {"conversations": ["a"]}),
        ("mcp-memory", {"memories": ["m"]}),
        ("memory-list", {"memories": ["m"]}),
        ("pam", {"conversations": ["a", "b", "c"], "memories": ["m"], "attachments": [ENV]}),
        ("digest", {}),
    ],
)
def test_the_report_says_where_keys_have_left(to, where):
    given = bundle(
        store(memory("m", f"Uses the key {KEY}"), memory("n", "Rows.")),
        conversation("a", [message("u", f"Why does this fail?\nTOKEN={KEY}")]),
        conversation("b", [message("u", "Hi"), message("t", KEY, "u", "tool")]),
        conversation("c", [message("u", "What is a password?", raw_metadata={"key": KEY})]),
        conversation("d", [message("u", "See", attachments=[{"type": "file", "ref": ENV}])]),
        files={ENV: f"TOKEN={KEY}"},
    )

    report, data = exported([as_input(given)], to)

    assert report.export.with_secrets == where
    assert ("secrets-exported" in report.counts) == bool(where) == (KEY.encode() in all_bytes(data))
    text = format_report(report, "text").decode()
    assert KEY not in text
    assert not where or any(names[0] in text for names in where.values())


@pytest.mark.parametrize(
    ("to", "lost"),
    [
        ("librechat", {"attached files": 1, "cited passages": 1, "system texts": 2}),
        ("chatgpt", {"attached files": 1, "cited passages": 1}),
        ("jsonl", {"attached files": 1, "citations": 1}),
    ],
)
def test_what_a_written_message_loses_is_counted(to, lost):
    picture = {"type": "image", "ref": "data:image/png;base64,AAAA"}
    cited = {"url": "https://example.org", "snippet": "Malty"}
    said = [
        message("s", "Be kind.", role="system"),
        message("a", "Assam.", "s", "assistant", attachments=[picture], citations=[cited]),
    ]

    report, _ = exported([as_input(conversation("c", said, system_instruction="Be brief."))], to)

    assert {kind: count for kind, count in report.export.skipped.items() if count} == lost


@pytest.mark.parametrize("to", EXPORTERS)
def test_an_empty_input_gives_a_warning_and_a_lone_store_names_its_missing_chats(to):
    empty, _ = exported([as_input(store())], to)
    lone, _ = exported([as_input(signable()[STORE])], to)

    assert [warning.code for warning in empty.warnings] == ["nothing-exported"]
    assert reasons(lone, "conversations") == {"only their index entries are in the input": 2}


@pytest.mark.parametrize("to", EXPORTERS)
def test_conversations_need_no_store(to):
    report, data = exported([as_input(chat, chat["id"]) for chat in CHATS[:2]], to)

    assert report.export.written["conversations"] + report.export.skipped["conversations"] == 2
    assert to in ("mcp-memory", "memory-list", "cleanup") or b"Question 1." in all_bytes(data)


def test_an_invalid_bundle_is_refused():
    with pytest.raises(InvalidInput):
        exported([as_input(signable() | {"conversations/moving.json": "{"})], "jsonl")


@pytest.mark.parametrize("to", SPLITTING)
def test_a_split_result_has_every_chat_once_in_files_within_the_limit(to):
    report, data = exported([as_input(bundle(store(), *CHATS))], to, max_bytes=3000)

    parts = [all_bytes(part) for part in unzipped(data).values()]
    assert (report.export.files, report.warnings) == (len(parts), [])
    assert len(parts) > 1 and max(map(len, parts)) <= 3000
    for number in range(len(CHATS)):
        assert sum(f"Question {number}.".encode() in part for part in parts) == 1
    for part in parts:
        assert all(map(json.loads, part.splitlines() if to == "jsonl" else [part]))


def test_a_file_over_a_limit_is_told_of(monkeypatch):
    long_chat = conversation("c", [message("u", "word " * 1000)])
    inputs = [as_input(bundle(store(), long_chat, *CHATS))]
    split, _ = exported(inputs, "jsonl", max_bytes=1024)
    monkeypatch.setattr(EXPORTERS["jsonl"].info, "max_file_bytes", 2000)
    whole, _ = exported(inputs, "jsonl")

    assert split.counts == whole.counts == {"file-too-large": 1}
    assert "`max_bytes` at 2000" in whole.warnings[0].hint


@pytest.mark.parametrize("to", sorted(EXPORTERS.keys() - SPLITTING))
def test_what_cannot_be_split_says_so(to):
    with pytest.raises(InvalidOption, match="splits only"):
        exported([as_input(store())], to, max_bytes=2000)


def test_a_file_of_unknown_size_goes_into_a_zip_whole(monkeypatch):
    inputs = [as_input(bundle(store(), *CHATS))]
    _, held = exported(inputs, "jsonl", max_bytes=10**6)
    monkeypatch.setattr(export_files, "_HELD_BYTES", 100)

    assert unzipped(exported(inputs, "jsonl", max_bytes=10**6)[1]) == unzipped(held)


def test_offline_a_plain_file_appears_whole_and_is_no_zip_or_folder(tmp_path):
    given = zipped(signable())

    api.export(given, to="jsonl", out=tmp_path / "new" / "chats.txt")

    assert len((tmp_path / "new" / "chats.txt").read_bytes().splitlines()) == 2
    for out in (tmp_path, tmp_path / "chats.zip"):
        with pytest.raises(InvalidOption, match="one plain file"):
            api.export(given, to="jsonl", out=out)
    with pytest.raises(InvalidOption, match="to"):
        api.export(given, out=tmp_path / "chats.jsonl")
    assert [path.name for path in tmp_path.iterdir()] == ["new"]
