"""Editing memories, seeing what is new, and seeing what was refused."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser import history
from tests.browser.history import MARKUP, short_id, statuses
from tests.browser.tab import PHONE, file
from tests.support import chatgpt, moving
from tests.support.conversion import zipped
from tests.support.remembering import chat_in, listing, of_chatgpt, of_claude

OSLO, PORTO, BEES, SMOKES = "Lives in Oslo.", "Lives in Porto.", "Keeps bees.", "Smokes."
_FIRST = listing(OSLO, BEES, SMOKES)
JANUARY = zipped(of_chatgpt(chat_in(1, _FIRST, title="Moving"), chat_in(2, title="Recipes")))
MARCH = zipped(
    of_chatgpt(
        chat_in(1, _FIRST, title="Moving"),
        chat_in(2, chatgpt.message("user", "And for dessert?"), title="Recipes"),
        chat_in(3, listing(PORTO, BEES, SMOKES), title="Tiles"),
    )
)


def lines(*objects):
    return "\n".join(map(json.dumps, objects))


def test_edits_outlast_going_back_a_reload_a_newer_export_unticking_and_hiding(tab):
    tab.add(file("january.zip", JANUARY))
    tab.edit(BEES, "Save", f"Keeps wasps {MARKUP}")
    tab.edit("Keeps wasps", "Pin", "Keeps wasps with Rui.")
    tab.edit(SMOKES, "Retract")
    tab.edit(OSLO, "Pin")
    tab.add_memory("Sails.")
    tab.expect_memories("Sails.", OSLO, "Keeps wasps with Rui.")
    tab.expect_text(f"In its place: Keeps wasps {MARKUP}", ".retired:last-child")
    tab.press("Chats")
    tab.page.go_back()
    tab.press(f"Edit: {OSLO}")
    tab.page.get_by_label("The memory’s words").fill("Half a thou")
    tab.page.reload()
    expect(tab.page.get_by_label("The memory’s words")).to_have_value("Half a thou")
    tab.finish_editing("Cancel")

    tab.add(file("march.zip", MARCH))
    tab.box("Sails.").uncheck()
    tab.hide("Rui")
    tab.press("Next: Take", "Claude")
    tab.expect_verdict("good", "3 memories")
    store = tab.store()
    assert statuses(store) == {
        **dict.fromkeys([OSLO, PORTO, "Keeps wasps with [REDACTED]."], "active"),
        **dict.fromkeys([BEES, f"Keeps wasps {MARKUP}"], "superseded"),
        SMOKES: "retracted",
    }
    assert sum(m["metadata"]["pam_service"].get("pinned", 0) for m in store["memories"]) == 2


def test_a_memory_is_retracted_in_a_second_tab_and_restored_by_keyboard(open_tab, service):
    tab = open_tab(service.url, **PHONE)
    tab.add(file("january.zip", JANUARY))
    tab.expect_memories(OSLO, BEES, SMOKES)
    other = tab.another(is_duplicate=True)
    other.edit(SMOKES, "Retract")
    tab.expect_memories(OSLO, BEES)
    other.page.close()
    tab.unfold("Retired memories (1)")
    tab.expect_text("You retracted it", ".retired")
    tab.reach(f"Edit: {BEES}")
    expect(tab.page.get_by_label("The memory’s words")).to_be_focused()
    tab.expect_sound_page()
    tab.page.keyboard.press("Escape")
    expect(tab.button(f"Edit: {BEES}")).to_be_focused()
    tab.reach(f"Restore: {SMOKES}")
    tab.expect_memories(OSLO, BEES, SMOKES)


def test_an_edit_that_cannot_be_made_is_said_and_costs_no_other(tab):
    mine = moving.bundle(moving.store(moving.memory("gone", "Rows."), moving.memory("m", "Skis.")))
    tab.add(file("mine.zip", zipped(moving.filtered(mine, drop=("gone",)).files)))
    tab.add_memory("Rows.")
    tab.expect_text("could not be saved. It has the words of a memory that was dropped", ".losses")
    tab.edit("Skis.", "Save", "Skates.")
    tab.expect_memories("Skates.")
    tab.press("Forget this change")
    tab.expect_verdict("good")

    tab.step("Bring")
    tab.press("Remove mine.zip")
    tab.add(file("january.zip", JANUARY))
    tab.expect_text("Skates. could not be saved. That memory is no longer in your files")
    tab.step("Bring")
    tab.press("Remove Your change to memories")
    tab.page.get_by_role("button", name="Yes, erase").click()
    tab.press("Convert and review")
    tab.expect_verdict("good", "3 memories")


@pytest.mark.parametrize("way", ["archive", "both exports", "keep both"])
def test_what_a_newer_export_brings_is_marked_and_can_be_shown_alone(tab, way):
    newer = file("export.zip", MARCH)
    if way == "archive":
        archive = moving.run("convert", [moving.as_input(JANUARY, "january.zip")]).files
        tab.add(newer, file("mine.zip", zipped(archive)))
    elif way == "both exports":
        tab.add(newer, file("january.zip", JANUARY))
    else:
        tab.add(file("export.zip", JANUARY), file("claude.zip", zipped(of_claude(1))))
        tab.expect_text("You brought")
        expect(tab.page.locator(".news, .tag.good")).to_have_count(0)
        tab.step("Bring")
        tab.choose(newer)
        tab.press("Keep both", "Convert and review")
    tab.expect_verdict("good")
    tab.expect_text("1 new memory, 1 retired memory, 1 new chat and 1 continued chat.", ".news")
    tab.box("Show only these").check()
    tab.expect_memories(PORTO)
    tab.expect_text(re.compile(f"{OSLO}.*no longer lists it.*Newly retired"), ".retired")
    if way != "archive":
        return
    tab.press("Start at Feb 10, 2025", "Show the digest")
    digest = tab.copied("Copy the digest")
    assert "dessert" in digest and "month 3" in digest and "month 1" not in digest
    tab.expect_sound_page()
    tab.press("Chats")
    tab.page.reload()
    rows = [re.compile("Tiles.*New"), re.compile("Recipes.*Continued")]
    expect(tab.page.locator(".chat-row")).to_have_text(rows)
    tab.box("Keep Tiles").uncheck()
    tab.step("Take")
    tab.expect_text("You kept 1 memory from chats that you left out.")


def test_neither_a_first_list_nor_an_edit_is_news(tab):
    tab.choose(file("january.zip", JANUARY))
    tab.press("Paste text")
    tab.paste("Identity\n[2026-02-01] - Sails on Sundays.")
    tab.press("Convert and review")
    tab.accept("gemini")
    tab.edit(BEES, "Save", "Keeps wasps.")
    expect(tab.page.locator(".news")).to_have_count(0)
    tab.page.reload()
    tab.add(file("march.zip", MARCH))
    tab.box("Show only these").check()
    tab.expect_memories(PORTO)
    tab.edit(PORTO, "Save", "Lives in Braga.")
    tab.expect_memories("Lives in Braga.")


def test_restoring_the_old_words_undoes_a_rewording(tab):
    tab.add(file("january.zip", JANUARY))
    tab.edit(BEES, "Save", "Keeps wasps.")
    tab.edit("Keeps wasps.", "Save", "Keeps ants.")
    tab.unfold("Retired memories")
    tab.press(f"Restore: {BEES}")
    tab.expect_memories(OSLO, BEES, SMOKES)


def test_a_cleanup_retires_memories_between_edits_and_with_words_hidden(tab):
    tab.add(file("january.zip", JANUARY))
    tab.add_memory("Has two hives.")
    tab.edit(SMOKES, "Pin")
    tab.hide("Oslo")
    tab.press("Memories", "Show the cleanup request")
    request = tab.copied("Copy the cleanup request")
    assert "Oslo" not in request and "Hello" not in request
    hives, bees, oslo, smokes = (short_id(request, w) for w in ["hives", BEES, "Lives", SMOKES])
    answer = lines({"keep": hives, "same": [bees]}, {"ended": oslo}, {"ended": smokes})
    tab.paste_answer(answer, to="cleanup")
    tab.expect_text("That retired 2 memories.")
    tab.expect_verdict("good")
    tab.unfold("Details that need no attention", "1 proposed change", "Retired memories")
    tab.expect_text(f"Retire {SMOKES}", ".particulars")
    tab.expect_text(re.compile("Another memory says the same.*In its place: Has two hives."))
    tab.press(f"Restore: {OSLO}")
    tab.expect_memories("Has two hives.", OSLO, SMOKES)


def test_refused_and_skipped_lines_are_shown_and_a_proposal_can_be_added_by_hand(tab):
    tab.add(file("chatgpt.json", history.export()))
    tab.paste(f"Here is what I have saved about you.\n\n```\n{history.LIST}\n```")
    tab.unfold("1 line left out")
    tab.expect_text("Here is what I have saved about you.", ".particulars")
    tab.accept()
    goats = {"type": "skill", "content": f"Keeps goats {MARKUP}", "quote": "I keep goats up here"}
    tab.paste_answer(lines(goats))
    tab.expect_verdict("warn")
    tab.unfold("1 proposed memory left out")
    tab.expect_text(f"Keeps goats {MARKUP} Its quote: I keep goats up here", ".particulars")
    tab.expect_sound_page()
    tab.press("Add it myself")
    expect(tab.page.get_by_label("What should your assistants know")).to_be_focused()
    tab.finish_editing("Add it")
    tab.expect_verdict("good", "3 memories")
    tab.expect_text(re.compile("Keeps goats.*Skill · your own words"), ".memory")


def test_a_question_lists_chats_with_marks_and_ticks_only_exact_matches(tab):
    def chat(id, *texts):
        said = [moving.message(f"m{n}", text) for n, text in enumerate(texts)]
        return moving.conversation(id, said, title=id)

    garden = chat("Garden", f"🌱 {MARKUP} mint on the balcony", "More mint for the balcony")
    files = moving.bundle(moving.store(), garden, chat("Private", "Mints, after the clinic"))
    for entry in files[moving.STORE]["conversations_index"]:
        entry["title"] = entry["id"]
    tab.add(file("mine.zip", zipped(files)))
    tab.press("Chats", "Untick all")
    tab.page.get_by_role("searchbox").fill("What about mints on balconies?")
    tab.press("Search", "Tick them")
    tab.expect_text("so nothing changed")
    tab.page.get_by_role("searchbox").fill("mint balcony")
    tab.press("Search")
    rows = tab.page.locator(".chat-row:visible")
    expect(rows).to_contain_text(["2 messages match", "Only some of the words"])
    expect(rows.first.locator("mark")).to_have_text(["mint", "balcony"])
    tab.press("Tick them")
    tab.expect_text("Ticked 1 chat.")
    tab.expect_sound_page()
    tab.step("Take")
    tab.unfold("See what you left out")
    tab.expect_text("The chat Private", ".paths")
