"""Merge and render take providers' exports, alone or beside bundles."""

import json
from itertools import permutations

import pytest
from msgspec.structs import astuple

from pam_core.dispatch.running import perform
from pam_core.dispatch.table import OPERATIONS
from pam_core.errors import ExportIncomplete, InvalidInput, NeedsConversion, OwnerAmbiguous
from pam_core.report_formats import format_report
from pam_core.runtime import DEFAULT_RUNTIME
from pam_core.sources import InputFile
from pam_schemas.options import RenderOptions
from tests.snapshots.inputs import signable
from tests.support.conversion import (
    CONVERTED,
    EXPECTED,
    as_bytes,
    as_inputs,
    case_files,
    text_of,
    unzipped,
    zipped,
)
from tests.support.moving import STORE, as_input, assert_conforms, memory, run, store
from tests.support.operations import result_of, written_by

pytestmark = pytest.mark.usefixtures("stopped_clock")


def chat(name, *texts, account="ada-1"):
    return {
        "uuid": name,
        "name": name.title(),
        "account": {"uuid": account},
        "created_at": "2025-01-01T00:00:00Z",
        "updated_at": f"2025-01-{len(texts):02}T00:00:00Z",
        "chat_messages": [
            {
                "uuid": f"{name}-{number}",
                "sender": "assistant" if number % 2 else "human",
                "text": text,
                "created_at": f"2025-01-{number + 1:02}T00:00:00Z",
            }
            for number, text in enumerate(texts)
        ],
    }


def export(*chats, remembers=None, account="ada-1"):
    memories = [{"account_uuid": account, "conversations_memory": remembers}]
    return {"conversations.json": list(chats)} | ({"memories.json": memories} if remembers else {})


JANUARY = export(
    chat("bread", "Why flat?"), chat("tea", "Which?"), chat("van", "Rent one"), remembers="Bakes."
)
FEBRUARY = export(
    chat("bread", "Why flat?", "Overproved."),
    chat("tea", "Which?"),
    chat("boat", "Row?"),
    remembers="Rows.",
)


def converted(files, name="old", **options):
    return InputFile.of_bytes(f"{name}.zip", written_by("convert", as_inputs(files), **options)[1])


def sent(name, content):
    return InputFile.of_bytes(name, as_bytes(content))


def contributions(result):
    """Only, shared and extended: for conversations, then for memories."""
    return {
        each.input: (astuple(each.conversations), astuple(each.memories))
        for each in result.report.merge.contributions
    }


def test_the_monthly_update_is_one_merge():
    result = run("merge", [converted(JANUARY), as_input(FEBRUARY, "new")])

    assert_conforms(result.files)
    assert contributions(result) == {
        "old.zip": ((1, 2, 0), (1, 0, 0)),
        "new.zip": ((1, 2, 1), (1, 0, 0)),
    }
    assert sorted(map(text_of, result.messages)) == [
        "Overproved.",
        "Rent one",
        "Row?",
        "Which?",
        "Why flat?",
    ]
    assert result.report.conversion.written["conversations"] == 3
    assert result.report.conversion.files_left_alone == []
    assert b"1 continued chat" in format_report(result.report, "text")


def test_the_same_export_again_adds_nothing():
    once = run("merge", [converted(JANUARY), as_input(FEBRUARY, "new")])
    twice = run("merge", [as_input(once.files, "old"), as_input(FEBRUARY, "new")])

    assert twice.memories == once.memories
    assert twice.files | {STORE: b""} == once.files | {STORE: b""}
    assert contributions(twice)["new.zip"] == ((0, 3, 0), (0, 1, 0))


@pytest.mark.parametrize(
    "packed",
    [
        lambda: [as_input(JANUARY, "jan"), as_input(FEBRUARY, "feb")],
        lambda: [as_input({"jan.zip": zipped(JANUARY), "feb.zip": zipped(FEBRUARY)})],
        lambda: [
            as_input({"old.zip": converted(JANUARY).open().read(), "feb.zip": zipped(FEBRUARY)})
        ],
        lambda: [converted(JANUARY), *(sent(*file) for file in FEBRUARY.items())],
        lambda: [sent(*file) for files in (JANUARY, FEBRUARY) for file in files.items()],
    ],
)
def test_however_they_are_packed_two_exports_give_each_conversation_once(packed):
    apart = run("merge", [converted(JANUARY), converted(FEBRUARY, "new")])
    for inputs in permutations(packed()):
        result = run("merge", inputs)

        assert result.messages == apart.messages
        assert result.memories.keys() == apart.memories.keys()
        assert result.warnings <= {"time-guessed"}


@pytest.mark.parametrize("name", CONVERTED)
def test_any_export_merges_as_its_bundle_would(name):
    files, options = case_files(name), EXPECTED[name].get("params", {})
    alone = run("convert", as_inputs(files), **options)
    mine = as_input(store(memory("m", "Mine."), owner="me"), "mine")

    direct = run("merge", [mine, *as_inputs(files)], **options)
    in_two_steps = run("merge", [mine, as_input(alone.files)], owner_id="me")

    assert direct.report.valid
    assert sorted(direct.conversations, key=str) == sorted(in_two_steps.conversations, key=str)
    assert (direct.memories, direct.attachments) == (
        in_two_steps.memories,
        in_two_steps.attachments,
    )
    assert direct.report.conversion == alone.report.conversion
    assert direct.report.warnings == alone.report.warnings


def test_the_parts_of_one_export_find_each_other_s_files():
    files = unzipped(case_files("chatgpt-dat-library")["export.zip"])
    chats = {name: files.pop(name) for name in list(files) if name.startswith("conversations")}
    whole = run("convert", as_inputs(chats | files))

    result = run("merge", [as_input(chats, "part-1"), as_input(files, "part-2")])

    assert chats and whole.attachments and result.attachments == whole.attachments


def test_an_export_takes_the_owner_of_the_bundle_unless_the_account_is_another():
    mine, other = converted(JANUARY, owner_id="me"), export(chat("x", "Hi", account="bob-2"))

    result = run("merge", [mine, as_input(FEBRUARY)])

    assert (result.store["owner"]["id"], "owner-changed" in result.codes) == ("me", True)
    with pytest.raises(OwnerAmbiguous):
        run("merge", [mine, as_input(other)])
    assert len(run("merge", [mine, as_input(other)], owner_id="me").conversations) == 4


def test_the_options_of_convert_apply_to_the_exports():
    team = export(chat("mine", "Hi"), chat("theirs", "Secret", account="bob-2"))
    with pytest.raises(OwnerAmbiguous) as refusal:
        run("merge", [as_input(team)])

    result = run("merge", [as_input(team)], account="ada-1", strip_ids=True)

    assert refusal.value.accounts.keys() == {"ada-1", "bob-2"}
    assert not result.holds("Secret") and not result.holds("ada-1")


def test_an_export_that_is_attached_to_a_bundle_is_no_input():
    files = signable() | {"attachments/conversations.json": JANUARY["conversations.json"]}

    result = run("merge", [as_input(files), as_input(export(chat("boat", "Row?")), "new")])

    assert len(result.conversations) == 3


def test_a_store_whose_schema_stands_last_is_still_pam():
    large = store(*(memory(f"m{n}", f"Fact {n}") for n in range(500)))

    result = run("merge", [sent("mine", json.dumps(large, sort_keys=True)), as_input(FEBRUARY)])

    assert len(result.memories) == 501


@pytest.mark.parametrize(
    "broken",
    [
        sent("mine.json", json.dumps(store(memory("m", "Rows.")))[:-9]),
        as_input({name: file for name, file in signable().items() if name != STORE}, "no-store"),
        as_input(signable() | {STORE: "{"}, "bad-store"),
    ],
    ids=lambda file: file.name,
)
def test_broken_pam_beside_an_export_is_refused_and_not_passed_over(broken):
    with pytest.raises(InvalidInput, match=broken.name):
        run("merge", [broken, as_input(FEBRUARY)])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", "- Likes tea\n- Rows", "`text_provider`"),
        ("conversations.json", "[]", "no conversations"),
    ],
)
def test_what_is_neither_pam_nor_an_export_is_refused_with_the_cause(name, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        run("merge", [converted(JANUARY), sent(name, content)])


def test_an_export_that_is_cut_short_is_refused_as_by_convert():
    cut = json.dumps(FEBRUARY["conversations.json"])[:-20]
    with pytest.raises(ExportIncomplete):
        run("merge", [converted(JANUARY), sent("conversations.json", cut)])


def test_render_takes_exports_alone_and_beside_bundles():
    alone = result_of("render", [as_input(FEBRUARY)])
    both = result_of("render", [converted(JANUARY), as_input(FEBRUARY)])

    assert alone.text == result_of("render", [converted(FEBRUARY)]).text
    assert (alone.included, both.included, both.text) == (1, 1, alone.text)
    assert both.conversion.written["memories"] == 1
    assert [warning.code for warning in both.warnings] == ["time-guessed"]


def test_an_export_does_not_let_out_a_memory_that_is_marked_not_exportable():
    mine = store(memory("m", "Rows.", access={"exportable": False}), memory("n", "Bakes."), date=1)

    assert "Rows" not in result_of("render", [as_input(mine), as_input(FEBRUARY)]).text


@pytest.mark.parametrize("inputs", [[as_input(FEBRUARY)], [as_input(signable())] * 2])
def test_a_process_that_may_not_convert_says_so(inputs):
    with pytest.raises(NeedsConversion):
        perform(OPERATIONS["render"], inputs, RenderOptions(), DEFAULT_RUNTIME, may_convert=False)


def under(folder, files):
    return {folder + name: content for name, content in files.items()}


@pytest.mark.parametrize(
    "packed",
    [
        lambda files: [as_input(files, "jan"), as_input(files, "feb")],
        lambda files: [as_input(files, "export"), as_input(files, "export")],
        lambda files: [as_input(under("jan/", files) | under("feb/", files))],
    ],
    ids=["two archives", "of one name", "two folders"],
)
@pytest.mark.parametrize("name", CONVERTED)
def test_an_export_sent_twice_shares_everything_and_doubles_nothing(name, packed):
    files, options = case_files(name), EXPECTED[name].get("params", {})
    once = run("merge", [as_input(files)], **options)

    twice = run("merge", packed(files), **options)

    assert sorted(map(text_of, twice.messages)) == sorted(map(text_of, once.messages))
    assert (twice.attachments, twice.memories.keys()) == (once.attachments, once.memories.keys())
    assert twice.warnings == once.warnings
    contributions = twice.report.merge.contributions
    # Copies of a coding assistant's log in one archive are read as one.
    if len(packed(files)) > 1 or not name.startswith(("claude-code", "codex")):
        assert {each.conversations.only for each in contributions} == {0}


def test_the_numbered_parts_of_one_export_stay_together():
    parts = [
        as_input(JANUARY, "conversations-000"),
        as_input(export(chat("x", "Hi")), "conversations-001"),
    ]
    listed = [{"filename": part.name, "category": "conversations"} for part in parts]

    result = run("merge", [sent("manifest.json", {"data_files": listed}), *parts])

    assert (len(result.conversations), "part-missing" in result.warnings) == (4, False)


@pytest.mark.parametrize("options", [{}, {"strip_ids": True}])
@pytest.mark.parametrize("with_bundle", [False, True])
def test_a_second_person_s_export_does_not_slip_in_beside_the_first_s(with_bundle, options):
    other = as_input(export(chat("x", "Hi", account="bob-2")), "bob")
    with pytest.raises(OwnerAmbiguous):
        run("merge", [*[converted(JANUARY)] * with_bundle, as_input(FEBRUARY), other], **options)


@pytest.mark.parametrize("folder", ["", "mine/"])
@pytest.mark.parametrize(
    "beside",
    [
        {"new.zip": zipped(FEBRUARY)},
        FEBRUARY,
        under(
            "new/",
            FEBRUARY
            | {
                "users.json": [{"uuid": "ada-1", "email_address": "a@b.example"}],
                "chat.html": "a@b.example",
            },
        ),
    ],
    ids=["zipped", "at the root", "in a folder"],
)
def test_an_export_inside_a_bundle_s_folder_is_converted(beside, folder):
    files = signable() | {"notes/mine.txt": "Keep me"} | beside

    result = run("merge", [as_input(under(folder, files))])

    assert (len(result.conversations), len(result.memories)) == (5, 5)
    assert result.files["notes/mine.txt"] == b"Keep me"
    assert not result.holds("a@b.example")


def test_a_store_inside_an_export_s_folder_is_an_input():
    files = FEBRUARY | {"my-memories.json": store(memory("m", "Speaks Welsh."))}

    assert run("merge", [as_input(files)]).memories.keys() == {"Speaks Welsh.", "Rows."}


@pytest.mark.parametrize(
    ("old", "new"), [('"schema":', '"schema"'), ('"', "”"), ("schema", "scheme")]
)
def test_a_store_that_is_damaged_at_its_schema_is_still_refused(old, new):
    damaged = json.dumps(store(memory("m", "Rows."))).replace(old, new)
    with pytest.raises(InvalidInput):
        run("merge", [sent("mine.json", damaged), as_input(FEBRUARY)])
