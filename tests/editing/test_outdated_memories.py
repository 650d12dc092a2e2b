"""The newest snapshot of an account and a scope is current. Unclear evidence retires nothing."""

import json
import os
from itertools import permutations
from pathlib import Path

import pytest

from pam_core import api
from pam_core.editing.life import date_of, life_of
from pam_core.editing.retiring import retire
from pam_core.sources import InputFile
from pam_core.spec.integrity import content_hash
from pam_schemas.edits import Edit
from tests.support.conversion import Converted, convert, unzipped, zipped
from tests.support.moving import (
    STORE,
    as_input,
    filtered,
    memory,
    merge,
    render,
    repair,
    run,
    store,
)
from tests.support.remembering import (
    bio,
    chat_in,
    current,
    instructions,
    listing,
    month,
    of_chatgpt,
    of_claude,
    statuses,
)

OSLO, PORTO, BEES = "Lives in Oslo.", "Lives in Porto.", "Keeps bees."
BRIEFLY = "Answer briefly."


def bundle_of(export, **options):
    return convert({"export.zip": zipped(export)}, **options)


def dated(number, files):
    return zipped(files, month(number).timetuple()[:6])


def in_every_order(*exports, **options):
    """Give the statuses, which must be the same at once, step by step, and with any input again."""
    bundles = [bundle_of(export).files for export in exports]
    at_once = run("merge", [as_input(e, f"e{n}") for n, e in enumerate(exports)], **options)
    for first, *others in permutations(bundles):
        for other in others:
            first = (result := merge(first, other, **options)).files
        assert statuses(result) == statuses(at_once)
    for export in exports:
        again = run("merge", [as_input(at_once.files, "mine"), as_input(export)], **options)
        assert again.memories == at_once.memories
    return statuses(at_once)


def changed(result, change):
    """Give the bundle's files, once `change` has had the memories by their content."""
    document = json.loads(result.files[STORE])
    change({memory["content"]: memory for memory in document["memories"]})
    return repair(result.files | {STORE: document}).files


def test_newer_custom_instructions_supersede_the_old_ones():
    chats = [chat_in(2, instructions(PORTO)), chat_in(1, instructions(OSLO))]
    result = convert(of_chatgpt(*chats))
    old, decision = result.memories[OSLO], life_of(result.memories[OSLO]).decision

    assert statuses(result) == {OSLO: "superseded", PORTO: "active", BRIEFLY: "active"}
    assert old["temporal"]["superseded_by"] == result.memories[PORTO]["id"]
    assert (decision.by, decision.reason, decision.at.month) == ("provider", "unlisted", 2)
    assert in_every_order(*map(of_chatgpt, chats)) == statuses(result)


def test_instructions_that_were_cleared_are_archived():
    chats = [chat_in(1, instructions(OSLO)), chat_in(2, instructions(OSLO, how=""))]

    assert in_every_order(*map(of_chatgpt, chats)) == {OSLO: "active", BRIEFLY: "archived"}


@pytest.mark.parametrize(
    "stamp", ["2025-06-01-08-30-00", "0b7e6c1a-52d4-4c39-a8f1-9d3e2b4c5a00-1748766600-0a1b2c3d"]
)
def test_a_claude_export_with_only_older_chats_is_dated_by_its_name(stamp):
    newer = InputFile.of_bytes(f"data-{stamp}-batch-0000.zip", zipped(of_claude(1, PORTO)))

    assert current(run("merge", [as_input(of_claude(3, OSLO), "old"), newer])) == {PORTO}


def test_a_projects_instructions_replace_nothing_and_keep_nothing():
    result = convert(
        of_chatgpt(
            chat_in(1, instructions(OSLO)),
            chat_in(2, instructions(OSLO, "Write Latin."), gizmo_id="g-p-1"),
            chat_in(3, instructions(PORTO)),
        )
    )

    assert current(result) == {PORTO, BRIEFLY, "Write Latin."}


def test_a_newer_summary_archives_what_it_lacks_and_a_fact_may_return():
    exports = [of_claude(1, OSLO, BEES), of_claude(2, PORTO, BEES), of_claude(3, OSLO, BEES)]

    assert in_every_order(*exports[:2]) == {OSLO: "archived", PORTO: "active", BEES: "active"}
    assert in_every_order(*exports) == {OSLO: "active", PORTO: "archived", BEES: "active"}


@pytest.mark.parametrize("options", [{}, {"conversations": False}, {"strip_ids": True}])
def test_two_exports_in_one_conversion_keep_their_own_dates(options):
    files = {"b.zip": zipped(of_claude(1, OSLO)), "a.zip": zipped(of_claude(2, PORTO))}

    assert current(convert(files, **options)) == {PORTO}


def test_another_providers_chats_do_not_date_a_summary():
    files = {"a.zip": zipped(of_claude(1, OSLO)), "b.zip": zipped(of_chatgpt(chat_in(9)))}

    assert current(merge(convert(files).files, of_claude(2, PORTO), owner_id="ada")) == {PORTO}


def test_each_project_and_memory_file_is_its_own_scope():
    def export(number, **files):
        listed = [{"path": f"/{name}.md", "content": f"- {text}"} for name, text in files.items()]
        projects = {f"project-{number}": f"Builds boat {number}."}
        return of_claude(number, memory_files=listed, project_memories=projects)

    found = in_every_order(export(1, profile=OSLO, preferences=BRIEFLY), export(2, profile=PORTO))

    assert [content for content, status in found.items() if status != "active"] == [OSLO]


def test_memory_files_take_the_place_of_a_summary_that_is_gone():
    files = [{"path": "/profile.md", "content": f"- {PORTO}"}]
    old, beside = of_claude(1, OSLO), of_claude(2, OSLO, memory_files=files)

    assert in_every_order(old, of_claude(2, memory_files=files))[OSLO] == "archived"
    assert in_every_order(old, beside) == {OSLO: "active", PORTO: "active"}
    assert in_every_order(of_claude(1, memory_files=files), of_claude(2, BEES))[PORTO] == "active"


UNCLEAR = {
    "another account": [of_claude(1, OSLO), of_claude(2, PORTO, account="ada-2")],
    "another ChatGPT account": [
        of_chatgpt(chat_in(1, listing(OSLO))),
        of_chatgpt(chat_in(2, listing(PORTO)), account="user-work"),
    ],
    "no dates": [of_claude(0, OSLO), of_claude(0, PORTO)],
    "one date": [of_claude(1, OSLO), of_claude(1, PORTO)],
    "a cut-off summary": [of_claude(1, BEES, OSLO), of_claude(2, BEES, "Lives in")],
    "a cut-off list": [of_chatgpt(chat_in(1, listing(OSLO)), chat_in(2, listing(BEES, "Has a…")))],
    "the end of a list": [
        of_chatgpt(chat_in(1, listing(OSLO)), chat_in(2, listing(BEES, first=4)))
    ],
    "an empty list": [of_chatgpt(chat_in(1, listing(OSLO)), chat_in(2, listing()))],
    "a write in other words": [
        of_chatgpt(chat_in(1, bio("User keeps bees.")), chat_in(2, listing("Keeps bees and hens.")))
    ],
    "another provider holds it": [
        of_claude(1, OSLO),
        of_claude(2, PORTO),
        of_chatgpt(chat_in(1, listing(OSLO))),
    ],
}


@pytest.mark.parametrize("why", UNCLEAR)
def test_unclear_evidence_retires_nothing(why):
    exports = UNCLEAR[why]
    together = convert(
        {f"{n}.zip": zipped(e) for n, e in enumerate(exports)}, account="ada-1,ada-2"
    )

    assert set(statuses(together).values()) == {"active"}
    if len(exports) > 1:
        assert set(in_every_order(*exports, owner_id="ada").values()) == {"active"}


def test_a_pasted_list_retires_nothing_and_keeps_what_it_holds():
    pasted = InputFile.of_bytes("list.txt", f"- {BEES}\n- Rows.".encode())
    inputs = [as_input(of_claude(1, OSLO, BEES), "a"), pasted]
    first = run("merge", inputs, text_provider="claude")

    assert current(first) == {OSLO, BEES, "Rows."}
    assert current(merge(first.files, bundle_of(of_claude(2, PORTO)).files, owner_id="ada")) == {
        *(PORTO, BEES, "Rows.")
    }


def test_a_saved_memory_links_to_its_chat_and_ends_with_the_list():
    chats = [chat_in(3, listing(BEES)), chat_in(2, listing(BEES, OSLO)), chat_in(1, bio(BEES))]
    chats.append(chat_in(1, bio("Smokes a pipe.")) | {"id": "other"})
    apart = [bundle_of(of_chatgpt(chat)).files for chat in chats]
    for result in (convert(of_chatgpt(*chats)), merge(*apart)):
        linked = result.memories[BEES]["provenance"]["conversation_ref"]
        (chat,) = (chat for chat in result.conversations if chat["id"] == linked)

        assert chat["provider"]["conversation_id"] == "chat-1"
        assert current(result) == {BEES}


SAVED = [
    "User is vegetarian.",
    "User's sister is vegetarian.",
    "Has a dog named Rex.",
    "Walks Rex at dawn.",
    "Has a cat and is allergic to nuts.",
    "Is not a runner.",
]


@pytest.mark.parametrize(
    ("request_", "named"),
    [
        ("Forget that the user is vegetarian.", [0]),
        ("Please forget: User is vegetarian", [0]),
        ("Forget that the user is vegetarian. User walks Rex at dawn.", [0]),
        ("Forget that their sister is vegetarian. Forget that they walk Rex at dawn.", [1, 3]),
        ("Forget that the user has a dog.", [2]),
        ("Forget everything about Rex.", [2, 3]),
        ("Forget that the user has a cat.", []),
        ("Forget that the user is a runner.", []),
        ("Forget that.", []),
        ("The user asked to forget that they are vegetarian.", [0]),
        ("The user wants me to forget that they are vegetarian.", [0]),
        ('Delete memory: "User is vegetarian."', [0]),
        ("Remove the memory that the user has a dog named Rex.", [2]),
        ("Has a dog named Rex. Forget that the user is vegetarian.", [0]),
        ("Olvida que el usuario es vegetariano.", []),
        ("ユーザーがベジタリアンであることを忘れてください。", []),
    ],
)
def test_a_request_to_forget_retracts_what_it_names(request_, named):
    chats = [chat_in(1, *map(bio, SAVED)), chat_in(2, bio(request_))]
    expected = {text: "retracted" if n in named else "active" for n, text in enumerate(SAVED)}

    assert statuses(convert(of_chatgpt(*chats), conversations=False)) == expected
    assert statuses(merge(*(bundle_of(of_chatgpt(chat)).files for chat in chats))) == expected


@pytest.mark.parametrize(
    ("saved", "request_"),
    [
        ("Mieszka w Krakowie.", "Zapomnij, że użytkownik mieszka w Krakowie."),
        ("Der Nutzer ist Vegetarier.", "Vergiss, dass der Nutzer Vegetarier ist."),
        ("Mora no Porto.", "Esqueça que o usuário mora no Porto."),
        ("用户是素食者。", "请忘记用户是素食者。"),
        ("Wohnt in Gent.", "Vergiss, dass der Nutzer in Gent wohnt."),
        ("Woont in Gent.", "Vergeet dat de gebruiker in Gent woont."),
        ("ユーザーはベジタリアンです。", "ユーザーがベジタリアンであることを忘れてください。"),
        ("京都に住んでいる。", "ユーザーが京都に住んでいることを忘れて。"),
        ("사용자는 서울에 산다.", "사용자가 서울에 산다는 것을 잊어 주세요."),
    ],
)
def test_a_request_to_forget_may_be_in_another_language(saved, request_):
    chats = [chat_in(1, bio(saved)), chat_in(2, bio(request_))]

    assert statuses(convert(of_chatgpt(*chats))) == {saved: "retracted"}


@pytest.mark.parametrize(
    "fact",
    [
        "Forget-me-nots grow there.",
        "Oublie ses clés.",
        "Sings. Forget You is her song.",
        "Vergiss niemals, dass er in Gent wohnt.",
        "Vergiss bitte nicht, dass er in Gent wohnt.",
    ],
)
def test_a_fact_about_forgetting_is_no_request(fact):
    assert current(convert(of_chatgpt(chat_in(1, bio(fact))))) == {fact}


@pytest.mark.parametrize(
    ("saved", "request_"),
    [
        ("Mora no Porto e tem dois gatos.", "Esqueça que o usuário mora no Porto."),
        ("用户是素食者。用户养猫。", "请忘记用户是素食者。"),
        ("ユーザーはベジタリアンではない。", "ユーザーがベジタリアンであることを忘れてください。"),
    ],
)
def test_a_request_in_another_language_takes_no_other_fact(saved, request_):
    assert current(convert(of_chatgpt(chat_in(1, bio(saved)), chat_in(2, bio(request_))))) == {
        saved
    }


def test_a_request_to_forget_reaches_other_spellings_and_the_keeper_of_a_repeat():
    def unite(memories):
        retire(memories[BEES], "model", "same", "m1")

    said = {"temporal": {"created_at": month(1).isoformat()}}
    others = store(memory("m1", "Hält Bienen.") | said, memory("m2", "The user keeps bees") | said)
    saved = bundle_of(of_chatgpt(chat_in(1, bio(BEES)))).files
    mine = as_input(changed(merge(saved, repair(others).files, owner_id="ada"), unite), "mine")
    asked = of_chatgpt(chat_in(2, bio("Forget that the user keeps bees.")))

    assert not current(run("merge", [mine, as_input(asked)]))


def test_a_retracted_memory_stays_away_in_another_spelling_unless_the_person_kept_that():
    first = bundle_of(of_claude(1, BEES, "User keeps bees."))
    edits = [Edit(id=first.memories[BEES]["id"], status="retracted")]
    mine = as_input(run("edit", [as_input(first.files)], edits=edits).files, "mine")
    pasted = InputFile.of_bytes("list.txt", b"- Keeps bees\n- Rows")

    assert current(run("merge", [mine, pasted], text_provider="claude")) == {
        *("User keeps bees.", "Rows")
    }


def test_what_is_saved_again_after_a_request_to_forget_is_current():
    said = [bio(BEES), bio("Forget that the user keeps bees."), bio(BEES)]
    exports = [of_chatgpt(chat_in(number, each)) for number, each in enumerate(said, 1)]

    assert in_every_order(*exports[:2]) == {BEES: "retracted"}
    assert in_every_order(*exports) == {BEES: "active"}


def test_a_file_is_dated_by_its_archive_and_known_by_what_it_keeps():
    def rules(number, *lines):
        text = "".join(f"- {line}\n" for line in lines)
        return InputFile.of_bytes(f"{number}.zip", dated(number, {".claude/CLAUDE.md": text}))

    old, new = rules(1, "Use tabs.", "Write tests."), rules(2, "Use spaces.", "Write tests.")
    other = rules(3, "Deploy on Fridays.", "Use Rust.")
    result = run("merge", [other, new, old], owner_id="ada")

    assert [text for text, status in statuses(result).items() if status != "active"] == [
        "Use tabs."
    ]
    for again in (old, new, other):
        assert run("merge", [as_input(result.files), again]).memories == result.memories


def test_two_months_of_a_store_or_of_notes_keep_their_own_dates_in_one_upload():
    def items(number, home):
        time = month(number).isoformat()
        listed = [{"id": text, "memory": text, "updated_at": time} for text in (BEES, home)]
        return InputFile.of_bytes(f"month-{number}.json", json.dumps(listed).encode())

    def notes(number, home):
        files = {"USER.md": f"- {BEES}\n- {home}", f"memory/2025-0{number}-01.md": f"- {BEES}"}
        return InputFile.of_bytes(f"month-{number}.zip", zipped(files))

    for export in (items, notes):
        both = run("merge", [export(1, OSLO), export(2, PORTO)], owner_id="ada")

        assert current(both) == {BEES, PORTO}


def test_a_file_on_disk_has_its_own_date(tmp_path):
    file, mine = tmp_path / "GEMINI.md", tmp_path / "mine.zip"
    for number, indent in enumerate(["tabs", "spaces"], 1):
        file.write_text(f"- Use {indent}.\n- Write tests.\n")
        os.utime(file, (month(number).timestamp(),) * 2)
        api.merge(file, *([mine] if mine.exists() else []), out=mine)

    assert current(Converted(None, unzipped(mine.read_bytes()))) == {"Use spaces.", "Write tests."}


@pytest.mark.parametrize(
    ("wrapper", "more", "status"),
    [({}, {}, "archived"), ({"next": "page-2"}, {}, "active"), ({}, {"score": 0.5}, "active")],
)
def test_a_memory_stores_export_is_a_snapshot_if_it_is_whole(wrapper, more, status):
    def export(number, home, wrapper, more):
        items = [{"id": n, "memory": text, "user_id": "ada"} for n, text in enumerate([BEES, home])]
        items = [item | {"updated_at": month(number).isoformat()} | more for item in items]
        return {"mem0.json": wrapper | {"results": items}}

    found = in_every_order(export(1, OSLO, {}, {}), export(2, PORTO, wrapper, more))

    assert found == {OSLO: status, PORTO: "active", BEES: "active"}


def test_dropping_the_newer_memory_does_not_bring_the_older_back():
    old = of_chatgpt(chat_in(1, instructions(OSLO)))
    both = run("merge", [as_input(old, "a"), as_input(of_chatgpt(chat_in(2, instructions(PORTO))))])
    left = filtered(both.files, drop=[both.memories[PORTO]["id"]])

    assert current(run("merge", [as_input(left.files, "mine"), as_input(old)])) == {BRIEFLY}


def test_a_bundle_that_was_filtered_by_type_retires_no_other_type():
    files = [{"path": "/notes.md", "content": f"## Preferences\n- Likes tea.\n## Goals\n- {BEES}"}]
    old, new = (bundle_of(of_claude(number, memory_files=files)) for number in (1, 2))
    (tea,) = (m for m in new.store["memories"] if m["type"] == "preference")
    some = filtered(new.files, types=["preference"])

    assert current(some) == {tea["content"]}
    assert current(merge(some.files, old.files)) == current(old)


def test_filtering_by_type_brings_no_retired_memory_back():
    old = of_chatgpt(chat_in(1, instructions(OSLO), listing(BEES)))
    both = run("merge", [as_input(old, "a"), as_input(of_chatgpt(chat_in(2, instructions(PORTO))))])
    some = as_input(filtered(both.files, types=["identity"]).files, "mine")

    assert current(run("merge", [some, as_input(old)])) == {PORTO, BRIEFLY, BEES}


def test_two_bundles_that_each_kept_the_other_wording_keep_one():
    def keeping(kept, other):
        return lambda memories: retire(memories[other], "model", "same", memories[kept]["id"])

    both, wordings = bundle_of(of_claude(1, BEES, "Has hives.")), (BEES, "Has hives.")
    branches = [changed(both, keeping(*pair)) for pair in permutations(wordings)]
    result = merge(*branches)

    assert len(current(result)) == 1
    assert current(merge(result.files, *branches)) == current(result)


def test_what_the_person_said_again_outlasts_an_earlier_snapshot_that_lacks_it():
    def say_again(memories):
        memories[OSLO]["temporal"]["updated_at"] = "2025-03-01T00:00:00Z"

    mine = as_input(changed(bundle_of(of_claude(1, OSLO)), say_again), "mine")

    assert OSLO in current(run("merge", [mine, as_input(of_claude(2, BEES))]))
    assert OSLO not in current(run("merge", [mine, as_input(of_claude(3, BEES))]))


def test_a_profile_that_is_only_shown_again_keeps_its_date():
    chats = [chat_in(number, instructions(OSLO)) for number in (1, 2)]
    apart = [bundle_of(of_chatgpt(chat)).files for chat in chats]

    for result in (convert(of_chatgpt(*chats)), merge(*apart)):
        assert date_of(result.memories[OSLO]) == "2025-01-10T09:00:01Z"


def test_redaction_spoils_no_note():
    words = ["Oslo", "provider", "summary", "2025", "seen", "claude", "archived"]
    first = merge(bundle_of(of_claude(1, OSLO, BEES)).files, bundle_of(of_claude(2, BEES)).files)
    inputs = [as_input(filtered(first.files, redact_words=words).files, "mine")]
    later = run("merge", [*inputs, as_input(of_claude(3, OSLO))], redact_words=words)

    assert statuses(later) == {"Lives in [REDACTED].": "active", BEES: "archived"}
    assert b"Oslo" not in later.files[STORE]


def test_what_a_model_retired_stays_retired_and_its_keeper_lasts():
    def unite(memories):
        retire(memories["Is a beekeeper."], "model", "same", memories[BEES]["id"])

    listed = [chat_in(1, listing("Is a beekeeper.")), chat_in(3, listing("Is a beekeeper."))]
    inputs = [as_input(of_claude(1, BEES), "a"), as_input(of_chatgpt(listed[0]), "b")]
    mine = as_input(changed(run("merge", inputs), unite), "mine")
    later = [mine, as_input(of_claude(2, OSLO), "a")]
    asked = chat_in(4, bio("Forget that the user is a beekeeper."))

    assert current(run("merge", [*later, as_input(of_chatgpt(*listed))])) == {BEES, OSLO}
    assert current(run("merge", [*later, as_input(of_chatgpt(*listed, asked))])) == {OSLO}


def test_what_was_typed_in_an_editor_outlasts_every_export():
    def correct(memories):
        memories[OSLO]["status"] = "active"
        memories[BEES]["content"] = "Keeps wasps."

    exports = [of_claude(1, OSLO, BEES), of_claude(2, BEES), of_claude(3, "Rows.")]
    before = merge(*(bundle_of(export).files for export in exports[:2]))
    mine = changed(before, correct)
    for other in (*exports, before.files):
        mine = (result := run("merge", [as_input(mine, "mine"), as_input(other)])).files

        assert current(result) - {"Rows."} == {OSLO, "Keeps wasps."}
        assert result.memories[BEES]["temporal"]["superseded_by"] == before.memories[BEES]["id"]


def test_a_rewording_in_another_programs_store_supersedes_its_original():
    original = store(memory("m1", OSLO))
    edited = repair(original | {"memories": [original["memories"][0] | {"content": PORTO}]})

    assert statuses(merge(original, edited.store)) == {OSLO: "superseded", PORTO: "active"}


def test_a_guessed_date_is_marked_and_gives_way_to_a_real_one():
    guessed = [bundle_of(of_claude(number, BEES)) for number in (1, 2)]
    real = bundle_of(of_chatgpt(chat_in(5, bio(BEES))))

    assert date_of(guessed[0].memories[BEES]) is None
    assert date_of(merge(*(each.files for each in guessed)).memories[BEES]) is None
    found = merge(guessed[0].files, real.files, owner_id="ada").memories[BEES]
    assert found["temporal"] == {"created_at": "2025-05-10T09:00:01Z"}
    assert date_of(found) == "2025-05-10T09:00:01Z"


# `stored/` has what commit e7e7c61 converted these into.
RELEASED = {
    "chatgpt": of_chatgpt(
        chat_in(1, instructions(OSLO), listing("Rows.", "Sings."), bio("User is vegetarian.")),
        chat_in(2, instructions(PORTO), listing("Rows.", "Is vegetarian."), bio(BEES)),
        chat_in(3, bio("Forget that the user is vegetarian.")),
    ),
    "claude": of_claude(
        2,
        OSLO,
        BEES,
        project_memories={"p1": "Builds a boat."},
        memory_files=[{"path": "/profile.md", "content": "- Rows.", "updated_at": "2025-02-05"}],
    )
    | {
        "projects.json": [{"uuid": "p1", "name": "Boat", "prompt_template": "Use oak.", "docs": []}]
    },
}


def released(name):
    return unzipped((Path(__file__).with_name("stored") / f"{name}.zip").read_bytes())


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_bundle_comes_to_what_its_export_gives_now(name):
    now, alone = bundle_of(RELEASED[name]), merge(released(name))

    assert statuses(alone) == statuses(merge(released(name), now.files)) == statuses(now)
    assert [m["id"] for m in alone.store["memories"]] == [m["id"] for m in now.store["memories"]]
    assert [date_of(m) is None for m in alone.store["memories"]] == [
        date_of(m) is None for m in now.store["memories"]
    ]
    assert render(released(name)).included == len(current(now))
    assert run("filter", [as_input(released(name))]).files == released(name)


def test_a_newer_export_retires_from_a_released_bundle_and_an_older_one_does_not():
    def export(number):
        project = {"uuid": "p1", "name": "Boat", "prompt_template": "Use ash.", "docs": []}
        files = [{"path": "/profile.md", "content": "- Sails."}]
        more = {"project_memories": {"p1": "Sells a boat."}, "memory_files": files}
        return of_claude(number, PORTO, BEES, **more) | {"projects.json": [project]}

    mine = as_input(released("claude"), "mine")
    newer, older = (run("merge", [mine, as_input(export(number))]) for number in (3, 1))

    assert current(newer) == {PORTO, BEES, "Sells a boat.", "Sails.", "Use ash."}
    assert current(run("merge", [mine, as_input(newer.files)])) == current(newer)
    assert current(older) >= {OSLO, BEES, "Builds a boat.", "Rows.", "Use oak."}
    assert PORTO not in current(older)


def test_words_that_another_program_changed_outlast_a_list_with_the_old_ones():
    document = json.loads((files := bundle_of(of_claude(1, OSLO, BEES)).files)[STORE])
    document["memories"][0] |= {"content": PORTO, "content_hash": content_hash(PORTO)}
    del document["integrity"]

    merged = merge(files | {STORE: document}, bundle_of(of_claude(2, OSLO, BEES)).files)

    assert statuses(merged) == {OSLO: "superseded", PORTO: "active", BEES: "active"}
