"""What was dropped or redacted is in no result, and nothing else is lost with it."""

import json
from pathlib import Path
from uuid import uuid4

import pytest

from pam_core import api
from pam_core.documents.layout import REMOVALS_FILE
from pam_core.errors import RedactionWordsNeeded
from pam_core.sources import InputFile
from pam_schemas.edits import Edit
from tests.operations.test_filter_redaction import assert_absent
from tests.support import chatgpt
from tests.support import coding_logs as logs
from tests.support.conversion import as_inputs, case_files, text_of, unzipped
from tests.support.moving import (
    STORE,
    Result,
    as_input,
    assert_conforms,
    bundle,
    conversation,
    filtered,
    memory,
    merge,
    message,
    render,
    repair,
    run,
    store,
)
from tests.support.operations import exported, result_of

STORED = Path(__file__).parent / "stored"
HIDDEN = {"access": {"exportable": False}}


def contents(result):
    return sorted(memory["content"] for memory in result.store["memories"])


def texts(result):
    return [text_of(m) for chat in result.conversations for m in chat["messages"]]


def id_of(result, words):
    (own,) = (m["id"] for m in result.store["memories"] if words in m["content"])
    return own


def pasted(*lines):
    text = "\n".join(f"- {line}" for line in lines)
    return run("convert", as_inputs({"list.txt": text}), text_provider="chatgpt", owner_id="ada")


def reply(text, prompt="What do you remember?"):
    return conversation("c", [message("1", prompt), message("2", text, "1", "assistant")])


def test_a_memory_that_resembles_a_redacted_one_is_kept():
    first = filtered(pasted("Has a cat named Miso.").files, redact_words=["Miso"])
    later = pasted("Has a cat named Miso.", "Has a cat named Luna.")

    merged = merge(first.files, later.files, redact_words=["Miso"])

    assert contents(merged) == ["Has a cat named Luna.", "Has a cat named [REDACTED]."]


def test_a_merge_redacts_new_content_by_the_kinds_that_were_used():
    first = filtered(pasted("Email: a@example.org").files, redact=["emails"])
    later = bundle(store(memory("m", "Email: a@example.org")), reply("Write to b@example.org"))

    merged = merge(first.files, later)

    assert contents(merged) == ["Email: [REDACTED]"]
    assert_absent(merge(merged.files, later), ["example.org"])


@pytest.mark.parametrize(
    ("name", "options"),
    [("merge", {}), ("filter", {}), ("render", {}), ("search", {"query": "Ghent"})],
)
def test_uniting_needs_the_redacted_words_again(name, options):
    original = pasted("Lives in Ghent").files
    inputs = [as_input(filtered(original, redact_words=["Ghent"]).files), as_input(original, "old")]

    with pytest.raises(RedactionWordsNeeded) as refusal:
        result_of(name, inputs, **options)

    assert refusal.value.problem().code == "redaction-words-needed"
    assert "Ghent" not in result_of("render", inputs, redact_words=["Ghent"]).text
    assert "Ghent" in result_of("render", inputs, redact_words=[]).text
    assert "REDACTED" in result_of("render", inputs[:1]).text


def test_a_merge_that_lacks_one_of_the_words_says_so():
    original = bundle(store(), reply("Miso lives in Ghent"))
    first = filtered(original, redact_words=["Miso", "Ghent"])

    assert "not-redacted" in merge(first.files, original, redact_words=["Miso"]).report.counts
    assert merge(first.files, original, redact_words=["Miso", "Ghent"]).report.counts == {}


def test_the_removals_file_is_the_same_whichever_words_were_redacted():
    original = pasted("Miso lives in Ghent").files
    files = {filtered(original, redact_words=[w]).files[REMOVALS_FILE] for w in ("Miso", "Ghent")}

    assert len(files) == 1


def test_an_id_from_one_input_drops_its_memory_though_uniting_redacts_it():
    mine = filtered(pasted("Email: a@example.org").files, redact=["emails"])
    later = pasted("Writes from b@example.org")
    inputs = [as_input(mine.files), as_input(later.files, "later")]

    result = run("filter", inputs, drop=[id_of(later, "Writes")])

    assert (contents(result), result.report.filter.unknown) == (["Email: [REDACTED]"], [])


def test_a_memory_that_was_dropped_between_two_redactions_stays_away():
    original = pasted("Miso lives in Ghent", "Keeps bees").files
    first = filtered(original, redact_words=["Miso"])
    second = filtered(first.files, drop=[id_of(first, "Ghent")])
    third = filtered(second.files, redact_words=["Ghent"])

    assert contents(merge(third.files, original, redact_words=["Ghent", "Miso"])) == ["Keeps bees"]


def test_each_word_has_its_count():
    result = filtered(
        bundle(store(), reply("Miso, Miso and Luna")), redact_words=["Luna", "Rex", "Miso"]
    )

    assert result.report.filter.word_counts == [1, 0, 2]


@pytest.mark.parametrize("case", ["chatgpt-memory-classic", "chatgpt-memory-2026"])
def test_a_dropped_memory_leaves_chatgpts_own_lists(case):
    export = as_inputs(case_files(case))
    converted = run("convert", export)
    own_words = " ".join(
        text_of(m) for c in converted.conversations for m in c["messages"] if m["role"] == "user"
    )
    for dropped in converted.store["memories"]:
        others = " ".join(m["content"] for m in converted.store["memories"] if m is not dropped)
        if (words := dropped["content"].rstrip(".")) in own_words + others:
            continue
        first = filtered(converted.files, drop=[dropped["id"]])
        merged = run("merge", [as_input(first.files), *export])

        for result in (first, merged):
            assert (
                json.dumps(words, ensure_ascii=False)[1:-1]
                not in b"".join(result.files.values()).decode()
            )
            assert len(texts(result)) == len(texts(converted))
            assert result.report.summary.memories == converted.report.summary.memories - 1


@pytest.mark.parametrize(
    ("dropped", "said", "left"),
    [
        ("Has diabetes.", "I recall:\n1. **has  Diabetes**!", "I recall:\n1. **[REDACTED]**!"),
        ("The user's cat is ill", "So the user’s cat\nis ill.", "So [REDACTED]."),
        ("Живёт в Генте.", "Да, живёт в Генте, İ", "Да, [REDACTED], İ"),
        ("喜欢在周末爬山。", "你喜欢在周末爬山吗？", "你[REDACTED]吗？"),
        ("Vegan", "Vegan food:\n- Vegan\n", "Vegan food:\n- [REDACTED]\n"),
        ("Likes tea", "Dislikes tea, likes teal", "Dislikes tea, likes teal"),
        ("Long " * 300 + "tale", "A " + "long " * 300 + "tale ends", "A [REDACTED] ends"),
    ],
)
def test_a_dropped_text_is_found_in_an_export_that_lacks_the_memory(dropped, said, left):
    first = filtered(bundle(store(memory("m", dropped))), drop=["m"])

    merged = merge(first.files, bundle(store(export="e2"), reply(said)))

    assert texts(merged) == ["What do you remember?", left]


def test_the_persons_own_words_and_kept_memories_stay_and_are_named():
    memories = memory("m", "Has diabetes."), memory("n", "Has diabetes and a dog.")
    original = bundle(store(*memories), reply("Noted: has diabetes", prompt="Ann has diabetes"))

    first = filtered(original, drop=["m"])
    merged = merge(first.files, original)

    for result, account in ((first, first.report.filter), (merged, merged.report.merge)):
        assert texts(result) == ["Ann has diabetes", "Noted: [REDACTED]"]
        assert contents(result) == ["Has diabetes and a dog."]
        assert account.conversations_with_dropped_words == ["c"]
        assert account.memories_with_dropped_words == ["n"]


def test_a_longer_memory_that_is_dropped_later_leaves_no_rest():
    memories = memory("m", "Has diabetes"), memory("n", "Has diabetes and asthma")
    first = filtered(bundle(store(*memories), reply("Has diabetes and asthma")), drop=["m"])

    assert_absent(filtered(first.files, drop=["n"]), ["asthma"])


@pytest.mark.parametrize("name", ["notes.txt", "memory-store.json.bak", "conversations/c.json~"])
def test_a_stray_file_does_not_carry_what_was_left_out(name):
    original = bundle(store(), reply("Secret plans"), files={name: b"Secret plans"})

    for options in ({"drop": ["c"]}, {"keep": []}):
        result = filtered(original, **options)
        assert_absent(result, ["Secret plans"])
        assert result.report.filter.removed["attachments"] == 1
    assert name in filtered(original).files


def test_subagents_go_with_their_session():
    sidechain = {"isSidechain": True, "agentId": "helper"}
    files = {
        f".claude/projects/p/{own}{name}.jsonl": logs.as_lines(
            logs.session(logs.user(f"Work for {own}{name}"), id=own, prefix=own + name, **fields)
        )
        for own in (logs.A, logs.B)
        for name, fields in (("", {}), ("/subagents/agent-helper", sidechain))
    }
    for own, parent in ((logs.C, None), ("child", logs.C), ("grandchild", "child")):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}} if parent else "cli"
        lines = logs.rollout(logs.says("assistant", f"Work for {own}"), id=own, source=source)
        files[logs.rollout_path(own)] = logs.as_lines(lines)
    converted = run("convert", as_inputs(files))
    ids = {chat["provider"]["conversation_id"]: chat["id"] for chat in converted.conversations}
    assert len(ids) == 7

    first = filtered(converted.files, drop=[ids[logs.A], ids[logs.C]])

    for result in (first, merge(first.files, converted.files)):
        assert [logs.B in text for text in texts(result)] == [True, True]


def test_a_chats_messages_tell_when_it_was_active():
    old = conversation("old", [message("1", "Long ago")], updated=20)
    recent = conversation("recent", [message("1", "Hello"), message("2", "Again", "1", at=20)])

    result = filtered(bundle(store(), old, recent), since="2025-01-10")

    assert [chat["id"] for chat in result.conversations] == ["recent"]


@pytest.mark.parametrize("case", ["gemini-json-chat-ids-attachments", "chatgpt-dat-library"])
def test_a_dropped_files_name_is_nowhere(case):
    export = as_inputs(case_files(case))
    converted = run("convert", export)
    messages = (m for chat in converted.conversations for m in chat["messages"])
    files = [
        a for m in messages for a in m.get("attachments", ()) if a.get("ref") in converted.files
    ]
    named = [file for file in files if "." in file.get("name", "")]
    assert named

    first = filtered(converted.files, drop=[file["ref"] for file in files])
    without_files = run("merge", [as_input(first.files), *export], attachments=False)

    for result in (first, run("merge", [as_input(first.files), *export]), without_files):
        assert_absent(result, [file["name"] for file in named])
        assert len(texts(result)) == len(texts(converted))


@pytest.mark.parametrize("remove", [repair, lambda given: run("filter", [as_input(given)])])
def test_what_is_not_exportable_does_not_return_with_an_older_export(remove):
    older = store(memory("m", "Has diabetes."), memory("n", "Keeps bees."))
    marked = store(memory("m", "Has diabetes.", **HIDDEN), memory("n", "Keeps bees."))

    merged = merge(remove(bundle(marked)).files, bundle(older, reply("Has diabetes")))

    assert contents(merged) == ["Keeps bees."]
    assert_absent(merged, ["diabetes"])


def test_what_is_not_exportable_does_not_leave_inside_a_chat():
    marked = bundle(store(memory("m", "Has diabetes.", **HIDDEN)), reply("Noted: has diabetes"))

    for to in ("jsonl", "pam"):
        report, data = exported([as_input(marked)], to)
        assert b"diabetes" not in (b"".join(unzipped(data).values()) if to == "pam" else data)
        assert "not exportable" in {reason.reason for reason in report.export.skip_reasons}


def test_repair_takes_what_is_not_exportable_out_of_the_chats():
    marked = store(memory("m", "Has diabetes.", **HIDDEN), memory("n", "Keeps bees."))
    files = {"memory-store.json.bak": b"Has diabetes.", "attachments/a.txt": b"Bees"}

    result = repair(bundle(marked, reply("Noted: has diabetes"), files=files))

    assert texts(result) == ["What do you remember?", "Noted: [REDACTED]"]
    assert_absent(result, ["diabetes"])
    assert (contents(result), result.files["attachments/a.txt"]) == (["Keeps bees."], b"Bees")
    assert "file-left-out" in result.report.repair.counts


@pytest.mark.parametrize(("dropped", "listed"), [(".", ""), ("", "."), ("。", "")])
def test_a_full_stop_does_not_bring_a_dropped_memory_back(dropped, listed):
    first = filtered(store(memory("m", f"Knows C++{dropped}")), drop=["m"])
    later = store(memory("a", f"Knows C++{listed}"), memory("b", f"Knows C#{listed}"))

    assert contents(merge(first.files, later)) == [f"Knows C#{listed}"]


def test_new_memories_are_redacted_by_the_recorded_kinds_and_the_given_words():
    said = "Miso gets mail at cat@example.org"
    mine = filtered(bundle(store(), reply("Hi", "I have a cat")), redact=["emails"])
    answer = json.dumps({"type": "fact", "content": said, "quote": "I have a cat"}).encode()
    inputs, words = [as_input(mine.files)], {"redact_words": ["Miso"]}

    extracted = run("extract", [*inputs, InputFile.of_bytes("answer.txt", answer)], **words)
    edited = run("edit", inputs, edits=[Edit(content=said)], **words)

    assert contents(extracted) == contents(edited) == ["[REDACTED] gets mail at [REDACTED]"]


@pytest.mark.parametrize("drop", ["c", "attachments/c.png"])
def test_a_dropped_file_does_not_return_without_its_chat(drop):
    def with_picture(own):
        attached = [{"type": "image", "ref": f"attachments/{own}.png"}]
        chat = conversation(own, [message("1", f"Look at {own}", attachments=attached)])
        return bundle(store(), chat, files={f"attachments/{own}.png": b"\x89PNG"})

    first = filtered(with_picture("c"), drop=[drop])
    unlinked = {"attachments/same.png": b"\x89PNG", "attachments/other.png": b"\x89PNG too"}

    merged = merge(first.files, bundle(store(), files=unlinked), with_picture("d"))

    pictures = {name for name in merged.files if name.endswith(".png")}
    assert pictures == {"attachments/other.png", "attachments/d.png"}


def test_a_dropped_word_stays_where_it_names_the_language_of_code():
    original = bundle(store(memory("m", "Python")), reply("- Python\n```python\npass\n```"))

    assert texts(filtered(original, drop=["m"]))[1] == "- [REDACTED]\n```python\npass\n```"


@pytest.mark.parametrize("uri", ["uri='{}' ", ""])
def test_claudes_excerpts_of_a_dropped_chat_go_with_it(uri):
    def excerpt(own, text):
        opening = f"<chat {uri.format(own)}url='https://claude.ai/chat/{own}'>"
        return f'{opening}Title: "{text}"\n</chat>'

    found = excerpt("p-1", "Affair") + excerpt("p-2", "Bees") + excerpt("p-1", "Affair")[:-9]
    lookup = conversation("c", [message("1", found, role="tool", raw_metadata={"shown": found})])
    original = bundle(
        store(), lookup, conversation("d", [message("1", "Affair")], provider_id="p-1")
    )

    first = filtered(original, drop=["d"])

    for result in (first, merge(first.files, original)):
        assert texts(result) == [f"[REDACTED]{excerpt('p-2', 'Bees')}[REDACTED]"]
        assert_absent(result, ["Affair"])


def test_a_store_that_is_written_as_one_file_keeps_its_drops_away(tmp_path):
    older, out = tmp_path / "older.json", tmp_path / "out.json"
    older.write_text(json.dumps(store(memory("m", "Has diabetes."), memory("n", "Keeps bees."))))

    assert api.filter(older, out=out, drop=["m"]).valid
    api.filter(out, out=out, redact=["cards", "phones", "secrets"])

    assert api.validate(out, strict=True).valid
    assert "diabetes" not in api.render(out, older).text
    assert "bees" in api.render(out, older).text


@pytest.mark.parametrize("order", [1, -1])
def test_the_most_private_copy_decides_who_may_see_a_memory(order):
    states = [memory("m", "Has diabetes.", access={"visibility": v}) for v in ("private", "public")]
    older, newer = states[::order]
    newer["temporal"]["updated_at"] = "2025-02-01T00:00:00Z"

    merged = merge(store(older), store(newer, export="e2", date=20))

    assert merged.store["memories"][0]["access"]["visibility"] == "private"


@pytest.mark.parametrize("name", ["merge", "filter"])
def test_account_ids_can_be_stripped_from_a_bundle(name):
    chat = reply("Hello") | {"raw_metadata": {"user_id": "u-123456", "note": "by u-123456"}}
    chat["provider"]["account_id"] = "u-123456"
    fact = memory("m", "Keeps bees.", provenance={"platform_user_id": "u-123456"})

    result = run(name, [as_input(bundle(store(fact, owner="u-123456"), chat))], strip_ids=True)

    assert_absent(result, ["u-123456"])
    assert_conforms(result.files)


def test_a_memory_whose_successor_is_dropped_is_archived():
    old = memory("a", "Lives in Lisbon.", status="superseded", temporal={"superseded_by": "b"})

    result = filtered(store(old, memory("b", "Lives in Oslo.")), drop=["b"])

    assert result.by_id["a"]["status"] == "archived"


def test_a_deprecated_memory_is_still_passed_on():
    assert "Likes tea" in render(store(memory("a", "Likes tea.", status="deprecated"))).text


def test_a_changed_store_is_another_export_and_still_takes_its_deltas():
    base = store(memory("a", "Old"), memory("b", "Private"), exported_by="other/1.0.0")
    delta = store(memory("a", "New", updated=11), export="e2", date=11, base="e1")

    first = filtered(base, drop=["b"])

    for field in ("export_id", "export_date", "exported_by"):
        assert first.store[field] != base[field]
    assert contents(run("merge", [as_input(first.files), as_input(delta, "delta")])) == ["New"]
    assert filtered(base).store["export_id"] == "e1"


def test_the_copy_to_hand_over_holds_only_chats_and_current_memories():
    memories = [
        memory("a", "Lives in Lisbon.", status="superseded", temporal={"superseded_by": "b"}),
        memory("b", "Lives in Oslo.", provenance={"platform_user_id": "u-123456"}),
        memory("c", "Owns a boat.", status="retracted"),
        memory("d", "Has diabetes."),
    ]
    original = bundle(store(*memories, owner="u-123456"), reply("Owns a boat. Lives in Oslo."))
    archive = filtered(original, drop=["d"])

    report, data = exported([as_input(archive.files)], "pam")

    copy = Result(report, unzipped(data))
    assert_conforms(copy.files)
    assert sorted(copy.files) == ["conversations/c.json", STORE]
    assert contents(copy) == ["Lives in Oslo."]
    assert_absent(
        copy, ["Lisbon", "boat", "diabetes", "u-123456", "edited", archive.store["export_id"]]
    )
    assert (report.export.written["memories"], report.export.skipped["memories"]) == (1, 2)


def test_a_bundle_that_the_first_removals_file_describes_keeps_its_drops_away():
    """The last release redacted Ghent and the address, then dropped a chat and two memories."""
    old = InputFile.of_bytes("old.zip", (STORED / "filtered-with-removals-1.zip").read_bytes())
    export = InputFile.of_bytes("export.json", (STORED / "export-before-filter.json").read_bytes())
    with pytest.raises(RedactionWordsNeeded):
        run("merge", [old, export])

    merged = run("merge", [old, export], redact=["emails"], redact_words=["Ghent"])
    line = {"type": "fact", "content": "Is a beekeeper.", "quote": "keep bees on the roof"}
    answer = InputFile.of_bytes("answer.txt", json.dumps(line).encode())

    assert contents(merged) == ["Lives in [REDACTED]."]
    assert_absent(merged, ["Ghent", "example.org", "diabetes", "divorce"])
    assert merged.report.merge.kept_away == {"memories": 1, "conversations": 1}
    assert len(texts(merged)) == 3
    extracted = run("extract", [as_input(merged.files), answer])
    assert extracted.report.extraction.rejected == {"withdrawn": 1}


def test_two_facts_with_one_quote_are_both_taken():
    export = [chatgpt.chat(chatgpt.message("user", "I am allergic to peanuts and to penicillin"))]
    files = run("convert", as_inputs({"conversations.json": export})).files
    for thing in ("peanuts", "penicillin"):
        content = f"The user is allergic to {thing}."
        line = {
            "type": "fact",
            "content": content,
            "quote": "allergic to peanuts and to penicillin",
        }
        answer = InputFile.of_bytes("answer.txt", json.dumps(line).encode())
        result = run("extract", [as_input(files), answer])
        assert result.store["export_id"] != json.loads(files[STORE])["export_id"]
        files = result.files

    assert len(contents(result)) == 2


def test_a_phrase_is_found_where_an_earlier_run_took_a_part_of_it():
    given = store(memory("m1", "Works with John Smith and Ann Smith."), memory("m2", "Smithy."))
    first = filtered(given, redact_words=["John"])

    second = filtered(first.files, redact_words=["John Smith"])
    merged = merge(second.files, given, redact_words=["John", "John Smith"])

    expected = ["Works with [REDACTED] and Ann Smith.", "Smithy."]
    assert [each["content"] for each in second.store["memories"]] == expected
    assert second.report.filter.word_counts == [1]
    assert [each["content"] for each in merged.store["memories"]] == expected


@pytest.mark.parametrize("wrong", ["Miso", "Luna"])
def test_a_retracted_memory_does_not_take_along_one_that_is_redacted_alike(wrong):
    original, words = pasted("Has a cat named Miso.", "Has a cat named Luna."), ["Miso", "Luna"]
    edits = [Edit(id=id_of(original, wrong), status="retracted")]
    mine = filtered(run("edit", [as_input(original.files)], edits=edits).files, redact_words=words)

    for _ in range(2):
        mine = merge(mine.files, original.files, redact_words=words)
        assert [each["status"] for each in mine.store["memories"]] == ["active"]


@pytest.mark.parametrize(("to", "own"), [("librechat", None), ("open-webui", "another-id")])
def test_a_dropped_chat_does_not_return_through_another_tool(to, own):
    chats = (conversation(str(uuid4()), [message("1", text)]) for text in ("My divorce", "My bees"))
    original = bundle(store(), divorce := next(chats), next(chats))
    records = json.loads(exported([as_input(original)], to)[1])
    records = [each | {"id": f"{own}-{n}"} if own else each for n, each in enumerate(records)]
    mine = as_input(filtered(original, drop=[divorce["id"]]).files)

    merged = run("merge", [mine, *as_inputs({"chats.json": records})])

    assert set(texts(merged)) == {"My bees"}


def test_a_dropped_memory_stays_away_in_another_spelling_unless_the_person_kept_that():
    dropped = memory("m", "Has asthma, and rows.")
    spellings = ["The user has asthma and rows!", "User has asthma, and rows"]
    later = store(*(memory(f"n{n}", text) for n, text in enumerate(spellings)), export="e2")

    assert contents(merge(filtered(store(dropped), drop=["m"]).files, later)) == []
    both = filtered(store(dropped, memory("kept", spellings[0])), drop=["m"])
    assert contents(merge(both.files, store(dropped))) == spellings[:1]


def test_what_a_lone_store_lost_leaves_the_chats_once_it_is_put_back(tmp_path):
    original = bundle(store(memory("m", "Has diabetes.")), reply("Has diabetes. a@example.org"))
    for name, data in filtered(original).files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)

    api.filter(tmp_path / STORE, out=tmp_path / STORE, drop=["m"], redact=["emails"])

    _, data = exported([tmp_path], "jsonl")
    assert b"[REDACTED]. [REDACTED]" in data and b"diabetes" not in data
    assert texts(run("repair", [tmp_path]))[1] == "[REDACTED]. [REDACTED]"


@pytest.mark.parametrize(
    ("path", "file", "stays"),
    [
        ("/topics/my-health.md", "- [stated] has lupus", False),
        ("/people/odile.md", "---\nname: odile\ndescription: sister\n---\n- has lupus", False),
        ("/people/odile.md", "## Her dog Rex\n- has lupus\n- barks", False),
        # The person wrote this label, so the words after it are only a part of the memory.
        ("/profile.md", "- Character in my novel: has lupus", True),
    ],
)
def test_a_dropped_memory_leaves_the_chats_that_show_it_without_its_subject(path, file, stays):
    export = [{"account_uuid": "a1", "memory_files": [{"path": path, "content": file}]}]
    converted = run("convert", as_inputs({"memories.json": export}), owner_id="ada")
    chats = bundle(store(), reply("1\t- [stated] has lupus"))

    dropped = filtered(converted.files, drop=[id_of(converted, "lupus")])

    assert ("lupus" in "".join(texts(merge(dropped.files, chats)))) == stays


def test_a_backup_of_the_store_does_not_undo_the_removal_of_account_ids():
    mine = store(memory("m", "Keeps bees.", provenance={"platform_user_id": "u-123456"}))
    files = bundle(mine, reply("Hello.")) | {f"{STORE}.bak": mine, "notes.txt": b"My diary"}

    report, data = exported([as_input(files)], "pam")

    stripped = filtered(files, strip_ids=True), merge(files, strip_ids=True)
    for result in (Result(report, unzipped(data)), *stripped):
        assert sorted(result.files) == ["conversations/c.json", STORE]
        assert_absent(result, ["u-123456"])


@pytest.mark.parametrize("number", ["{:6}→", "{:6}\t", "{}\t"])
@pytest.mark.parametrize("text", ["Has diabetes.", "Has had\n\ndiabetes\nfor 20 years."])
def test_a_dropped_memory_leaves_a_file_that_a_tool_printed_with_line_numbers(number, text):
    lines = f"Notes\n{text}\nThe end".split("\n")
    printed = "\n".join(number.format(at) + line for at, line in enumerate(lines, 1))

    result = filtered(bundle(store(memory("m", text)), reply(printed)), drop=["m"])

    first, second, last = map(number.format, (1, 2, len(lines)))
    assert texts(result)[1] == f"{first}Notes\n{second}[REDACTED].\n{last}The end"


@pytest.mark.parametrize("name", ["filter", "merge", "edit", "export"])
def test_the_text_of_a_memory_that_the_first_release_dropped_leaves_the_chats(name):
    old = InputFile.of_bytes("old.zip", (STORED / "dropped-by-0.1.0.zip").read_bytes())
    options = {"edit": {"edits": [Edit(content="Rows.")]}, "export": {"to": "pam"}}.get(name, {})

    result = run(name, [old], **options)

    assert_absent(result, ["diabetes", "nurse", "asthma", "divorce"])
    assert all(kept in "".join(texts(result)) for kept in ("Keeps bees.", "Answer briefly."))
