"""What the person sets by hand is changed only by the person."""

import json

import pytest

from pam_core import api
from pam_core.editing.life import is_pinned, is_set_by_hand
from pam_core.editing.retiring import retire
from pam_core.errors import InvalidOption
from pam_schemas.edits import Edit
from tests.support.conversion import as_bytes
from tests.support.moving import (
    STORE,
    as_input,
    assert_conforms,
    bundle,
    day,
    filtered,
    memory,
    merge,
    repair,
    run,
    store,
)
from tests.support.operations import result_of
from tests.support.remembering import current, of_claude, statuses

OSLO, PORTO, BEES = "Lives in Oslo.", "Lives in Porto.", "Keeps bees."
MINE = bundle(
    store(
        memory("3f2a9c-oslo", OSLO, type="identity", tags=["home"]),
        memory("77b0e1-smokes", "Smokes.", created=2),
        memory("a41d07-rows", "Rows.", status="archived"),
        memory("c9e455-nuts", "Is allergic to nuts."),
        memory("c9e455-trip", "Is in Tokyo.", temporal={"valid_until": day(5)}),
    )
)
EVERY_KIND = [
    {"type": "skill", "content": BEES},
    {"id": "3f2a9c", "content": PORTO},
    {"id": "77b0e1", "status": "retracted"},
    {"id": "a41d07", "status": "active"},
    {"id": "c9e455-n", "pinned": True},
]


def edited(files, *edits, **options):
    result = run("edit", [as_input(files)], edits=[Edit(**each) for each in edits], **options)
    assert_conforms(result.files)
    return result


def test_an_edit_may_name_what_an_earlier_one_adds():
    addition = {"type": "fact", "content": BEES}
    own = edited(MINE, addition).memories[BEES]["id"]

    assert is_pinned(edited(MINE, addition, {"id": own, "pinned": True}).memories[BEES])


def test_each_kind_of_edit():
    result = edited(MINE, *EVERY_KIND)
    bees, porto = result.memories[BEES], result.memories[PORTO]

    assert statuses(result) == {
        OSLO: "superseded",
        "Smokes.": "retracted",
        **dict.fromkeys([BEES, PORTO, "Rows.", "Is allergic to nuts.", "Is in Tokyo."], "active"),
    }
    assert result.memories[OSLO]["temporal"]["superseded_by"] == porto["id"]
    assert (bees["type"], porto["type"], porto["tags"]) == ("skill", "identity", ["home"])
    assert [c for c, m in result.memories.items() if not is_set_by_hand(m)] == ["Is in Tokyo."]
    assert set(result.report.edit.added) == {bees["id"], porto["id"], "a41d07-rows"}
    assert result.report.edit.retired == ["3f2a9c-oslo", "77b0e1-smokes"]
    assert edited(result.files, *EVERY_KIND).files == result.files
    assert merge(MINE, result.files).memories == result.memories


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"id": "ffffff", "status": "retracted"}, "names no memory"),
        ({"id": "3f2a9", "status": "retracted"}, "6 characters"),
        ({"id": "c9e455", "pinned": True}, "several memories"),
        ({"id": "3f2a9c"}, "has none of"),
        ({"type": "fact"}, "no `content`"),
        ({"content": " \n"}, "no words"),
        ({"id": "3f2a9c", "content": "Private words.", "status": "retracted"}, "both"),
        ({"id": "a41d07", "content": "Private words."}, "restore it first"),
        ({"id": "a41d07", "pinned": True}, "restore it first"),
        ({"type": "custom", "content": "Private words."}, "custom"),
    ],
)
def test_one_bad_edit_refuses_all_and_is_named(edit, cause, tmp_path):
    with pytest.raises(InvalidOption, match=cause) as refusal:
        api.edit(as_input(MINE), out=tmp_path / "out.zip", edits=[EVERY_KIND[0], edit])

    assert "edits[1]" in str(refusal.value)
    assert "Private" not in str(refusal.value)
    assert list(tmp_path.iterdir()) == []


def test_rewording_back_and_forth_leaves_one_current_memory():
    there = edited(MINE, {"id": "3f2a9c", "pinned": True}, {"id": "3f2a9c", "content": PORTO})
    back = edited(there.files, {"id": there.memories[PORTO]["id"], "content": OSLO})

    assert is_pinned(there.memories[PORTO])
    for result in (back, merge(there.files, back.files, MINE)):
        assert (statuses(result)[OSLO], statuses(result)[PORTO]) == ("active", "superseded")


def test_edits_outlast_snapshots_and_a_models_later_answer():
    first = run("convert", [as_input(of_claude(1, OSLO, BEES, "Rows.", "Smokes."))])
    ids = {content: each["id"] for content, each in first.memories.items()}
    mine = edited(
        first.files,
        {"id": ids[OSLO], "content": PORTO},
        {"id": ids[BEES], "pinned": True},
        {"id": ids["Smokes."], "status": "retracted"},
    )
    other = json.loads(first.files[STORE])
    retire(other["memories"][1], "model", "ended")
    answered = repair(first.files | {STORE: other}).files
    inputs = [as_input(mine.files, "a"), as_input(answered, "b")]
    later = run("merge", [*inputs, as_input(of_claude(2, OSLO, "Smokes."))])

    assert current(later) == {PORTO, BEES}
    restored = edited(later.files, {"id": ids["Rows."], "status": "active"})
    unpinned = edited(restored.files, {"id": ids[BEES], "pinned": False})
    assert current(merge(unpinned.files, later.files, mine.files)) == {PORTO, "Rows."}


def test_new_words_are_redacted_as_the_bundle_was_and_dropped_words_are_refused():
    left = filtered(MINE, redact=["emails"], drop=["77b0e1-smokes"])

    assert "Mails from [REDACTED]." in current(
        edited(left.files, {"content": "Mails from ada@example.org."})
    )
    with pytest.raises(InvalidOption, match="dropped for good"):
        edited(left.files, {"content": "Smokes."})


def test_a_lone_store_is_written_as_one_file(tmp_path):
    (path := tmp_path / "store.json").write_bytes(as_bytes(store(memory("m1", OSLO))))
    api.edit(path, out=path, edits=[{"id": "m1", "content": PORTO}], redact=["emails"])

    assert api.validate(path, strict=True).valid
    assert [each.content for each in api.memories(path).memories] == [PORTO]


def test_the_list_gives_short_ids_dates_and_reasons():
    mine = as_input(edited(MINE, *EVERY_KIND).files)
    listed = result_of("memories", [mine]).memories
    everything = {each.content: each for each in result_of("memories", [mine], all=True).memories}

    assert (listed[0].short_id, listed[0].date, listed[0].pinned) == ("c9e455-n", day(1), True)
    assert {each.content for each in listed} == {BEES, PORTO, "Rows.", "Is allergic to nuts."}
    assert everything[OSLO].superseded_by == everything[PORTO].short_id
    assert {content: each.reason for content, each in everything.items() if each.reason} == {
        OSLO: "it was reworded",
        "Smokes.": "you retracted it, or asked to forget it",
        "Is in Tokyo.": "it is no longer valid",
    }
