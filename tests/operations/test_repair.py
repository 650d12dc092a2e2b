import json
from dataclasses import replace

import pytest

from pam_core.errors import InvalidInput, InvalidOption
from pam_core.runtime import DEFAULT_RUNTIME
from pam_core.sources import InputFile
from tests.support.conversion import DROP, as_bytes, with_field
from tests.support.moving import (
    STORE,
    as_input,
    assert_conforms,
    bundle,
    conversation,
    day,
    embedding,
    memory,
    message,
    relation,
    repair,
    run,
    store,
    try_repair,
)
from tests.support.operations import result_of, written_by

CHAT = "conversations/c1.json"


@pytest.fixture
def files():
    memories = [
        memory("m1", "Bakes rye bread.", chat="c1", embedding_ref="v1"),
        memory("m2", "Lives in São Paulo.", chat="c1", embedding_ref="v2"),
        memory("m3", "Lives in Porto.", status="superseded", temporal={"superseded_by": "m2"}),
    ]
    turns = [message("a", "One"), message("b", "Two", "a"), message("c", "Three", "b")]
    return bundle(
        store(*memories, relations=[relation("r1", "m1", "m2"), relation("r2", "m1", "m3")]),
        conversation("c1", [*turns, message("d", "Four", "c")]),
        embeddings=[embedding("v1", "m1"), embedding("v2", "m2")],
        files={"attachments/notes.json": b"{not PAM", "README.txt": b"Mine"},
    )


def places(result, code):
    return [(change.file, change.pointer) for change in result.changes if change.code == code]


def test_a_sound_bundle_is_copied_byte_for_byte(files):
    result = repair(files)
    assert result.changes == []
    assert result.files == {name: as_bytes(content) for name, content in files.items()}


@pytest.mark.parametrize("how", ["deleted", "not exportable"])
def test_a_memory_that_goes_takes_every_reference_with_it(files, how):
    if how == "deleted":
        del files[STORE]["memories"][1]
    else:
        files[STORE]["memories"][1]["access"] = {"exportable": "False"}
    result = repair(files)
    assert not result.holds("m2") and not result.holds("São Paulo")
    assert [r["id"] for r in result.store["relations"]] == ["r2"]
    assert result.by_id["m3"]["status"] == "archived"
    assert list(result.embeddings) == ["m1"]
    assert places(result, "embedding-removed") == [("embeddings.json", "/embeddings/1")]


def test_a_reworded_memory_keeps_its_words_and_loses_its_embedding(files):
    files[STORE]["memories"][0]["content"] = "  Bakes SPELT\tbread. "
    result = repair(files)
    assert result.by_id["m1"]["content"] == "  Bakes SPELT\tbread. "
    assert list(result.embeddings) == ["m2"]
    assert places(result, "content-hash") == [(STORE, "/memories/0/content_hash")]
    assert "SPELT" not in str(result.report)


def test_a_removed_embedding_takes_its_vector_file_along(files):
    files["embeddings.json"]["embeddings"][0]["storage"] = {"type": "file", "ref": "v/1.bin"}
    files[STORE]["memories"][0]["access"] = {"exportable": False}
    assert "v/1.bin" not in repair(files | {"v/1.bin": b"\0"}).files


def test_memories_written_by_hand_are_completed(files):
    files[STORE]["memories"] += [
        {"type": "Preference", "content": "Likes tea.", "tags": "Hot Drinks, #café"},
        {"id": 7, "type": "goal", "Content": "Run.", "temporal": {"updatedAt": "2025-01-05"}},
    ]
    result = repair(files)
    assert result.memories["Likes tea."]["tags"] == ["hot-drinks", "cafe"]
    assert result.memories["Likes tea."]["provenance"]["platform"] == "manual"
    assert result.by_id["7"]["temporal"] == {"created_at": day(5), "updated_at": day(5)}


def test_the_original_keeps_its_id_when_a_copy_is_pasted_above_it(files):
    original = files[STORE]["memories"][0]
    files[STORE]["memories"][:0] = [original | {"content": "Bakes cakes."}, dict(original)]
    result = repair(files)
    assert len(result.store["memories"]) == 4
    assert result.by_id["m1"] == original
    assert "embedding_ref" not in result.memories["Bakes cakes."]
    assert places(result, "copy-removed") == [(STORE, "/memories/2")]


def test_a_store_is_written_as_the_sdk_needs_it():
    temporal = {"created_at": "2016-12-31T23:59:60Z", "updated_at": "2025-01-01T02:00:00.120+02:00"}
    fields = {"summary": None, "access": {}, "metadata": {"domain": None, "n": [2**60]}}
    given = with_field(
        store(memory("m", "x", temporal=temporal, **fields)), ("memories", 0, "tags"), DROP
    )
    mended = repair(given).by_id["m"]
    assert mended["temporal"]["updated_at"] == "2025-01-01T00:00:00.120000Z"
    assert mended["metadata"] == {"n": [str(2**60)]}


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_every_encoding_gives_the_same_store(files, codec):
    result = repair(json.dumps(files[STORE], ensure_ascii=False).encode(codec))
    assert result.store == files[STORE]
    assert result.codes == {"json-encoding"}


@pytest.mark.parametrize(
    ("sound", "slipped"),
    [
        ("\n  ]", ",\n  ]"),
        ("},\n", "}\n"),
        ("},\n", "},,\n"),
        ('"memories": [', '"memories": [, // mine\n /* and\n more */'),
        ('"fact"', "“fact”"),
        ("true", "True"),
        ("a\\nb", "a\nb"),
        ("C:\\\\Users", "C:\\Users"),
        ('"status"', '\u00a0"status"'),
    ],
)
def test_slips_of_syntax_are_mended_outside_the_words(sound, slipped):
    texts = ["a\nb", "C:\\Users", 'He said ",]" // and /* left */ True']
    given = store(*(memory(str(n), t, metadata={"on": True}) for n, t in enumerate(texts)))
    text = json.dumps(given, indent=2)
    assert sound in text
    result = repair(f"```json\n{text.replace(sound, slipped)}\n```")
    assert result.store == given
    assert result.codes == {"json-syntax"}


@pytest.mark.parametrize(
    "content",
    ['"say "hi" now"', '"a" "b"', '"a "// b"\n', '"C:\\Users\\new"', '"a", "content": "b"'],
)
def test_words_with_two_readings_are_not_guessed_at(content):
    with pytest.raises(InvalidInput) as refusal:
        try_repair(json.dumps(store(memory("m", "x"))).replace('"x"', content))
    (error, *_) = refusal.value.report.errors
    assert error.code.startswith("json-") and error.line == 1


def test_a_key_pasted_twice_and_half_an_emoji_are_mended():
    text = json.dumps(store(memory("m", "x"))).replace('"x"', '"x\\ud83d", "type": "fact"')
    assert repair(text).by_id["m"]["content"] == "x\ufffd"


@pytest.mark.parametrize(
    ("field", "value", "code"),
    [
        ("type", "opinion", "schema-enum"),
        ("tags", ["C++"], "schema-pattern"),
        ("tags", ["чай tea"], "schema-pattern"),
        ("sumary", "Bread", "schema-unknown-field"),
        ("confidence", {"current": 80}, "schema-range"),
        ("temporal", {"created_at": day(2), "updated_at": day(1)}, "temporal-order"),
    ],
)
def test_what_has_no_obvious_answer_is_kept_and_reported(files, field, value, code):
    files[STORE]["memories"][0][field] = value
    result = try_repair(files)
    assert [error.code for error in result.report.errors] == [code]
    assert result.report.errors[0].line > 1
    assert result.by_id["m1"][field] == value


def test_a_deleted_conversation_leaves_the_index_and_its_memories_stay(files):
    del files[CHAT]
    result = repair(files)
    assert result.store["conversations_index"] == []
    assert result.by_id["m1"]["provenance"] == {"platform": "claude"}


def test_moved_and_added_conversation_files_are_found(files):
    files["conversations/bread.json"] = files.pop(CHAT)
    files["conversations/new.json"] = conversation("c2", [])
    assert [chat["id"] for chat in repair(files).conversations] == ["c1", "c2"]


def test_a_conversation_that_cannot_be_read_is_kept_and_reported(files):
    result = try_repair(files | {CHAT: b'{"schema": '})
    assert result.files[CHAT] == b'{"schema": '
    assert result.store == files[STORE]
    assert result.errors == [("json-syntax", "")]


@pytest.mark.parametrize("lists_children", [True, False])
@pytest.mark.parametrize("kept", ["bcd", "acd", "ad", "abc"])
def test_the_thread_closes_over_deleted_messages(files, kept, lists_children):
    files[CHAT]["messages"] = [
        m if lists_children else with_field(m, ["children_ids"], DROP)
        for m in files[CHAT]["messages"]
        if m["id"] in kept
    ]
    result = repair(files)
    assert [m["parent_id"] for m in result.messages] == [None, *kept[:-1]]
    assert result.store["conversations_index"][0]["message_count"] == len(kept)


def test_an_orphan_is_not_hung_under_its_own_child():
    chat = conversation("c", [message("b", "Two", "a"), message("a", "One", "deleted")])
    chat["messages"][0]["children_ids"] = ["deleted too"]
    (mended,) = repair(chat).files.values()
    assert [m["parent_id"] for m in json.loads(mended)["messages"]] == ["a", None]


def test_urls_are_escaped_in_citations_and_not_in_the_words(files):
    url = "https://example.org/pão de queijo"
    files[CHAT]["messages"][0] |= {
        "citations": [{"url": url}],
        "content": {"type": "text", "text": url},
    }
    first = repair(files).messages[0]
    assert first["citations"] == [{"url": "https://example.org/p%C3%A3o%20de%20queijo"}]
    assert first["content"]["text"] == url


def test_a_lone_store_keeps_its_references_to_files_that_were_not_sent(files):
    files[STORE]["memories"][0]["content"] = "Bakes spelt bread."
    result = repair(files[STORE])
    assert result.store["conversations_index"] == files[STORE]["conversations_index"]
    assert [m.get("embedding_ref") for m in result.store["memories"]] == [None, "v2", None]


def test_the_zip_of_a_repaired_lone_store_is_as_valid_as_its_report_says(files):
    report, written = written_by("repair", [as_input(files[STORE])])
    download = [InputFile.of_bytes("bundle.zip", written)]
    assert result_of("validate", download).counts == report.counts
    assert run("repair", download).changes == []


def test_loose_files_become_a_bundle(files):
    del files[STORE]["memories"][0]
    loose = {"mine": STORE, "chat": CHAT, "vectors": "embeddings.json"}
    result = run("repair", [as_input(files[path], name) for name, path in loose.items()])
    assert_conforms(result.files)
    assert list(result.embeddings) == ["m2"]


def test_a_delta_keeps_its_references_into_the_base():
    delta = store(memory("m9", "New.", chat="c0"), base="e0", relations=[relation("r", "m9", "m1")])
    assert try_repair(delta).changes == []


def test_a_misnamed_store_is_renamed_and_a_stray_file_is_reported(files):
    assert STORE in repair({"mine.json": store(memory("m", "x"))}).files
    result = repair({f"in/{name}": content for name, content in files.items()} | {"out.txt": b""})
    assert places(result, "file-left-out") == [("out.txt", "")]


def test_both_schema_engines_give_the_same_repair(files):
    files[STORE]["memories"][0] |= {"tags": ["A b", 3, None, "a-b"], "Summary": 5, "status": None}
    reference = replace(DEFAULT_RUNTIME, schema_engine="jsonschema")
    assert try_repair(files, reference) == repair(files)


@pytest.mark.parametrize(
    "given", [b"", [{"mapping": {}}], {"a.txt": b""}, store(schema_version="2.0")]
)
def test_what_holds_no_store_is_refused_with_a_report(given):
    with pytest.raises(InvalidInput) as refusal:
        try_repair(given)
    assert refusal.value.report.errors


def test_two_stores_are_refused(files):
    with pytest.raises(InvalidOption):
        run("repair", [as_input(files, "a"), as_input(files, "b")])


@pytest.mark.parametrize(("given", "tag"), [("en_us", "en-US"), ("ZH-hant-tw", "zh-Hant-TW")])
def test_a_locale_becomes_a_language_tag(given, tag):
    result = repair(store(memory("m1", "Rows.", metadata={"language": given})))
    assert result.by_id["m1"]["metadata"] == {"language": tag}


def test_a_list_of_tags_is_one_change_however_many_are_faulty():
    result = repair(store(memory("m1", "Rows.", tags=[f"Tag {n}" for n in range(9000)])))

    assert result.by_id["m1"]["tags"] == [f"tag-{n}" for n in range(9000)]
    assert result.report.repair.counts["tags-respelt"] == 1
