"""What is taken is what the page showed, and what it lacks can be looked at."""

import json

from playwright.sync_api import expect

from tests.browser import history
from tests.browser.tab import file
from tests.support import chatgpt, moving
from tests.support.conversion import zipped


def test_a_mistyped_hidden_word_is_asked_for_again_and_shows_only_by_choice(tab):
    export = history.export()
    converted = moving.run("convert", [moving.as_input(export)]).files
    archive = moving.filtered(converted, redact_words=("Gaspar",)).files
    tab.add(file("archive.zip", zipped(archive)), file("newer.json", export))
    words = tab.page.get_by_label("Words to hide")
    words.fill("Gasper")
    tab.press("Continue")
    tab.expect_text("Something that you hid would show again")
    tab.step("Take")
    expect(words).to_have_value("Gasper")
    tab.press("let the rest show")
    tab.expect_text("Words that you hid before may show again.", ".losses")
    tab.press("Give them again")
    words.fill("Gaspar")
    tab.press("Continue")
    assert b"Gaspar" not in b"".join(tab.bundle().values())
    tab.step("Review")
    tab.press("Private details")
    tab.expect_text("Hidden already: “Gaspar”.")


def test_unticked_chats_stay_away_though_their_ids_exceed_one_request(tab):
    chats = [moving.conversation(f"c{n}", [moving.message("q", f"No. {n}")]) for n in range(270)]
    files = moving.bundle(moving.store(), *chats)
    for entry in files[moving.STORE]["conversations_index"]:
        entry["id"] = files[entry["storage"]["ref"]]["id"] = entry["id"].ljust(4000, "x")
    tab.add(file("mine.zip", zipped(files)))
    tab.press("Chats", "Untick all")
    tab.page.locator(".chat-row input").first.check()
    tab.step("Take")
    tab.expect_text("You are taking 1 chat. You left out 269 chats.")
    merged = moving.run("merge", [moving.as_input(tab.bundle(), "a"), moving.as_input(files, "b")])
    assert len(merged.store["conversations_index"]) == 1


def test_the_dates_keep_exactly_the_chats_that_the_list_shows(tab):
    renamed = moving.conversation("renamed", [moving.message("q", "Early")], updated=20)
    old = moving.conversation("old", [moving.message("q", "Earlier")])
    tab.add(file("mine.zip", zipped(moving.bundle(moving.store(), renamed, old))))
    tab.press("Chats")
    tab.page.get_by_label("Keep chats from").fill("2025-01-10")
    tab.expect_text("Keeping 1 of 2 chats")
    tab.step("Take")
    assert [chat["id"] for chat in tab.store()["conversations_index"]] == ["renamed"]


def test_what_a_destination_lacks_and_what_was_unticked_open_to_the_things(tab):
    tab.add(file("mine.zip", history.rich_bundle()))
    tab.edit("Likes", "Retract")
    tab.step("Take")
    tab.press("LibreChat")
    tab.expect_text("For a larger history, export in smaller files")
    expect(tab.page.locator(".verdict")).not_to_contain_text("1 attachment")
    tab.unfold("Details that need no attention", "it is retired", "1 attached file left out")
    tab.expect_text(f"Likes {history.MARKUP}", ".calm .particulars")
    tab.press("Mint <img")
    tab.box("Keep mint.gif").uncheck()
    tab.press("Back to the list", "All destinations")
    tab.unfold("See what you left out")
    expect(tab.page.locator(".paths").get_by_role("img", name="mint.gif")).to_be_visible()
    tab.expect_sound_page()
    tab.press("Markdown notes")
    tab.expect_verdict("good")


def test_a_search_opens_the_tool_call_that_it_found(tab):
    saving = chatgpt.message("assistant", "Keeps bees.", recipient="bio")
    tab.add(file("chatgpt.json", json.dumps([chatgpt.chat(saving)])))
    tab.press("Chats")
    tab.page.get_by_role("searchbox").fill("bees")
    tab.press("Search")
    tab.page.locator(".chat-row:visible", has=tab.page.locator("mark")).get_by_role("link").click()
    expect(tab.page.locator(".message").get_by_text("Keeps bees.")).to_be_visible()


def test_a_retracted_memory_leaves_the_chat_that_saved_it_once_it_is_unticked(tab):
    saving = chatgpt.message("assistant", "Keeps bees.", recipient="bio")
    chat = chatgpt.chat(chatgpt.message("user", "Hello"), saving)
    tab.add(file("chatgpt.json", json.dumps([chat])))
    tab.edit("Keeps bees.", "Retract")
    tab.unfold("Retired memories")
    tab.expect_text("in the chats that saved them, unless you untick them")
    tab.box("Keeps bees.").uncheck()
    tab.step("Take")
    tab.press("Open WebUI")
    chats = tab.download("Download open-webui")
    assert b"Hello" in chats
    assert b"bees" not in chats
