from itertools import permutations

import pytest

from pam_core.errors import BaseMismatch, InvalidInput, InvalidOption, OwnerAmbiguous
from pam_core.sources import InputFile
from tests.support.conversion import with_field
from tests.support.moving import (
    STORE,
    as_input,
    bundle,
    conversation,
    day,
    embedding,
    memory,
    merge,
    message,
    relation,
    run,
    store,
)

BASE = store(memory("m1", "Drinks tea."), memory("m2", "Owns a cat."), export="e1", date=10)
# Its clock is ahead of the next one's: the chain decides, and not the dates.
SECOND = store(
    memory("m1", "Drinks coffee."), memory("m3", "Rows."), export="e2", base="e1", date=20
)
THIRD = store(
    memory("m1", "Drinks mate."),
    memory("m2", "Owns a cat.", status="retracted"),
    relations=[relation("r", "m1", "m3")],
    export="e3",
    base="e2",
    date=15,
)


def states(result):
    return {content: memory["status"] for content, memory in result.memories.items()}


@pytest.mark.parametrize("order", list(permutations([BASE, SECOND, THIRD]))[:3])
def test_a_chain_of_deltas_is_applied_in_any_order(order):
    result = merge(*order)
    assert states(result) == {
        "Drinks mate.": "active",
        "Owns a cat.": "retracted",
        "Rows.": "active",
    }
    assert result.store["export_type"] == "full" and "base_export_id" not in result.store
    assert result.store["relations"] == THIRD["relations"]


def test_the_result_is_the_base_of_the_next_delta():
    assert merge(merge(BASE, SECOND).store, THIRD).by_id == merge(BASE, SECOND, THIRD).by_id


def test_deltas_on_one_base_are_applied_by_date():
    earlier = store(memory("m1", "Drinks cocoa."), export="e9", base="e1", date=11)
    assert merge(BASE, SECOND, earlier).by_id["m1"]["content"] == "Drinks coffee."


@pytest.mark.parametrize(
    "inputs",
    [
        [BASE, THIRD],
        [SECOND],
        [BASE, SECOND | {"base_export_id": None}],
        [BASE, SECOND | {"base_export_id": "e3"}, THIRD],
    ],
)
def test_a_delta_without_its_base_is_refused(inputs):
    with pytest.raises(BaseMismatch):
        merge(*inputs)


def test_a_delta_drops_the_embedding_of_what_it_rewords():
    base = bundle(BASE, embeddings=[embedding("v1", "m1"), embedding("v2", "m2")])
    assert list(merge(base, SECOND).embeddings) == ["m2"]


def test_a_delta_s_references_to_nothing_are_dropped():
    lost = memory("m4", "Old.", chat="c9", status="superseded", temporal={"superseded_by": "m9"})
    delta = store(lost, relations=[relation("r", "m4", "m9")], export="e2", base="e1")
    result = merge(bundle(BASE, conversation("c1", [])), delta)
    assert result.store["relations"] == []
    assert result.by_id["m4"]["status"] == "archived"
    assert result.by_id["m4"]["metadata"]["origins"][0]["conversation_ref"] == "c9"


def test_different_owners_need_an_owner_id():
    other = store(memory("m", "x"), owner="bea")
    other["owner"]["did"] = "did:web:example.org"
    with pytest.raises(OwnerAmbiguous):
        merge(BASE, other)
    assert merge(BASE, other, owner_id="ada").store["owner"] == {"id": "ada"}
    assert merge(BASE, other, owner_id="bea").store["owner"] == other["owner"]


def test_equal_content_is_kept_once_with_its_origins():
    first = store(memory("a", "Drinks tea.", chat="c1", tags=["tea"], summary="Tea"))
    second = store(
        memory("b", "drinks  TEA.", created=3, platform="chatgpt", tags=["food"]), date=11
    )
    third = store(memory("c", "Drinks tea.", created=2, platform="grok"), date=12)
    (kept,) = merge(merge(bundle(first, conversation("c1", [])), second).files, third).store[
        "memories"
    ]
    assert (kept["id"], kept["summary"], sorted(kept["tags"])) == ("a", "Tea", ["food", "tea"])
    assert kept["temporal"] == {"created_at": day(1), "updated_at": day(3)}
    assert kept["provenance"] == {"platform": "claude", "conversation_ref": "c1"}
    assert sorted(o["platform"] for o in kept["metadata"]["origins"]) == [
        "chatgpt",
        "claude",
        "grok",
    ]


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [
        ({"status": "retracted", "updated": 5}, {"updated": 4}, "retracted"),
        ({"status": "retracted", "updated": 5}, {"updated": 5}, "retracted"),
        ({"status": "retracted"}, {}, "retracted"),
        ({"status": "retracted"}, {"created": 9, "platform": "grok"}, "retracted"),
        ({"status": "archived", "updated": 5}, {"updated": 6}, "active"),
    ],
)
def test_the_newest_state_wins_whichever_was_exported_last(one, other, status):
    result = merge(
        store(memory("m", "x", **one), date=10), store(memory("m", "x", **other), date=20)
    )
    assert states(result) == {"x": status}


def test_a_rewording_supersedes_the_older_words_and_stays_that_way():
    old, new = store(memory("m", "In Porto.")), store(memory("m", "In Faro.", updated=5), date=11)
    result = merge(old, new)
    assert result.by_id["m"]["content"] == "In Faro."
    assert result.memories["In Porto."]["temporal"]["superseded_by"] == "m"
    assert merge(result.store, old).by_id == result.by_id


def provider_bundle(platform, value):
    memories = [
        memory("m1", f"New at {platform}.", platform=platform, chat="c1", embedding_ref="v1"),
        memory("m2", f"Old at {platform}.", status="superseded", temporal={"superseded_by": "m1"}),
    ]
    names = ["attachments/photo.png", "attachments/logo.png"]
    turn = message("a", platform, attachments=[{"type": "image", "ref": ref} for ref in names])
    return bundle(
        store(*memories, relations=[relation("r1", "m1", "m2", "supersedes")]),
        conversation("c1", [turn], platform),
        embeddings=[embedding("v1", "m1", value)],
        files=dict(zip(names, [platform[:4], "the same"], strict=True)),
    )


def test_colliding_ids_and_names_are_renamed_and_every_reference_follows():
    values = {"claude": 0.1, "gemini": 0.2}
    result = merge(*(provider_bundle(*pair) for pair in values.items()))
    ends = {(relation["from"], relation["to"]) for relation in result.store["relations"]}
    chats = {chat["id"]: chat for chat in result.conversations}
    for platform, value in values.items():
        new, old = (result.memories[f"{age} at {platform}."] for age in ("New", "Old"))
        assert old["temporal"]["superseded_by"] == new["id"]
        assert (new["id"], old["id"]) in ends
        assert result.embeddings[new["id"]]["vector"] == [value]
        (turn,) = chats[new["provenance"]["conversation_ref"]]["messages"]
        assert result.files[turn["attachments"][0]["ref"]] == platform[:4].encode()
    assert len(result.attachments) == 3
    for pair in values.items():
        again = merge(result.files, provider_bundle(*pair))
        assert again.report.summary == result.report.summary
        assert len(again.files) == len(result.files)


@pytest.mark.parametrize("name", ["attachments/A", "attachments/a/b"])
def test_names_that_would_clash_on_a_disk_are_kept_apart(name):
    result = merge(bundle(BASE, files={"attachments/a": "1"}), bundle(BASE, files={name: "22"}))
    assert sorted(result.attachments.values()) == [b"1", b"22"]
    assert len({path.lower().split("/")[1] for path in result.attachments}) == 2


def test_a_bundle_merged_with_itself_gains_nothing():
    files = provider_bundle("claude", 0.1)
    result = merge(files, files)
    assert result.store["memories"] == files[STORE]["memories"]
    assert result.conversations == [files["conversations/c1.json"]]
    assert result.files.keys() == files.keys()


def test_a_relation_between_two_that_become_one_is_dropped():
    old = memory("a", "tea", status="superseded", temporal={"superseded_by": "b"})
    result = merge(store(old, memory("b", "Tea"), relations=[relation("r", "b", "a")]), store())
    assert (states(result), result.store["relations"]) == ({"Tea": "active"}, [])


def test_an_archive_may_hold_several_inputs():
    assert merge({"old.json": BASE, "new/changes.json": SECOND}).by_id == merge(BASE, SECOND).by_id
    assert merge(bundle(BASE), {"a.json": SECOND, "b.json": THIRD}).store["export_id"] == "e3"


def test_a_loose_file_goes_to_the_one_store_that_it_fits():
    vectors = bundle(BASE, embeddings=[embedding("v", "m2")])["embeddings.json"]
    assert list(merge(BASE, SECOND, vectors).embeddings) == ["m2"]
    with pytest.raises(InvalidOption):
        merge(BASE, store(memory("m2", "Other.")), vectors)


@pytest.mark.parametrize(
    "bad", [with_field(BASE, ("memories", 0, "content"), "Edited"), {"conversations.json": []}, []]
)
def test_an_invalid_input_is_refused_with_its_report(bad):
    with pytest.raises(InvalidInput) as refusal:
        merge(bundle(BASE), bad)
    assert refusal.value.report.errors


def test_what_a_newer_state_overrules_is_named():
    older = memory("a", "Rows.", summary="Rowing", metadata={"club": "x", "boat": "y"})
    newer = memory("b", "Rows.", created=2, summary="Sport", metadata={"club": "z"})

    changes = merge(store(older), store(newer, export="e2")).report.merge.changes

    assert [change.pointer for change in changes if change.code == "field-replaced"] == [
        "/memories/0/summary",
        "/memories/0/metadata/club",
    ]


def test_inputs_that_differ_only_in_a_word_of_a_chat_merge_alike_in_any_order():
    tea, rye = (
        bundle(BASE, conversation("c1", [message("a", "Hi"), message("b", word, "a")]))
        for word in ("tea", "rye")
    )
    assert merge(tea, rye).files == merge(rye, tea).files


def test_the_refusal_names_the_loose_file_that_is_at_fault():
    inputs = [as_input(store(memory("m1", "Bakes."))), InputFile.of_bytes("junk.json", b"junk")]

    with pytest.raises(InvalidInput, match=r"'junk\.json' is not valid"):
        run("merge", inputs)
