"""Bring, review, take."""

import json
import re

from playwright.sync_api import expect

from tests.browser import history
from tests.browser.history import MARKUP
from tests.browser.tab import EXPORT, PHONE, PLAIN_HOST, ROOT, file, team_chats
from tests.support import moving
from tests.support.conversion import unzipped, zipped

CHATS = file("chatgpt.json", history.export())


def test_an_export_without_memories_gains_some_and_reaches_every_destination(tab, service):
    tab.expect_sound_page()
    tab.choose(CHATS)
    tab.press("Convert and review")
    tab.expect_verdict("good", "4 chats")
    tab.press("Chats")
    tab.box("Keep Sourdough").uncheck()
    tab.press("Memories", "Show the digest")
    digest = tab.copied("Copy the digest")
    assert "my balcony" in digest and "Gaspar" not in digest

    invented = history.ANSWER.replace("I grow mint", "I keep goats")
    tab.paste_answer(f"{history.ANSWER}\n{invented}")
    tab.expect_verdict("warn", "1 memory")
    tab.expect_text("1 proposed memory left out", ".losses")
    tab.expect_text("Inferred", ".ticks")
    tab.paste(history.LIST)
    tab.accept(label="Accept 2 memories")
    tab.expect_text("That added 2 memories")
    tab.box("Keeps bees").uncheck()
    tab.expect_sound_page()
    tab.page.locator("blockquote a").click()
    tab.expect_text("I grow mint on my balcony", ".message:focus")

    tab.page.go_back()
    tab.press("Private details")
    tab.box("E-mail").check()
    tab.page.get_by_label("Names and other words").fill("Porto")
    tab.page.reload()
    tab.expect_text("Keeping 2 of 3 memories and 3 of 4 chats, with details hidden")
    tab.press("Next: Take")
    tab.expect_sound_page()
    taken = [b"".join(tab.bundle().values()).decode()]
    for target in service.client.get("/v1/targets").json():
        tab.page.locator(f"[href='#/text/{target['target']}']").click()
        tab.expect_text(target["how_to_import"].replace("`", ""))
        taken.append(tab.copied("Copy the text"))
        assert "Sails on Sundays" in taken[-1]
        tab.page.go_back()
    for name in ["Open WebUI", "MCP memory"]:
        tab.press(name)
        tab.expect_text("has no place for them", ".losses.calm")
        taken.append(tab.download(re.compile("Download (?!your archive)")).decode())
        tab.page.go_back()
    assert not re.search("Porto|rui@|Keeps bees|Gaspar", "".join(taken))
    assert all("mint" in text for text in taken)
    assert not any(re.search("Porto|bees", request.url) for request in tab.requests)


def test_exports_and_a_list_are_all_read_and_what_gave_nothing_is_said(tab):
    claude = (ROOT / "examples/claude-export.json").read_bytes()
    useless = file("paper.pdf", b"%PDF-1.4\n\0\1"), file("odd.json", '[{"odd": 1}]')
    tab.choose(CHATS, file("claude.json", claude), file("list.txt", history.LIST), *useless)
    tab.press("Convert and review")
    tab.accept("gemini")
    tab.expect_verdict("warn")
    losses = tab.page.locator(".losses")
    expect(losses).to_contain_text(re.compile(r"Nothing was taken from \w+\.\w+ and \w+\.\w+\."))
    expect(losses).to_contain_text("paper.pdf")
    expect(losses).not_to_contain_text(re.compile("list.txt|was not converted"))
    tab.step("Take")
    store = tab.store()
    assert {chat["platform"] for chat in store["conversations_index"]} == {"chatgpt", "claude"}
    bees = next(memory for memory in store["memories"] if memory["content"] == "Keeps bees.")
    assert bees["provenance"]["platform"] == "gemini"


def test_choices_and_typed_text_outlive_new_files_and_a_reload(tab):
    tab.choose(file("claude.json", team_chats("account-77")))
    tab.page.get_by_text("Leave something out").click()
    tab.box("Remove my account ids").check()
    tab.box("Leave out chats").check()
    tab.press("Paste text")
    tab.page.get_by_label("list").fill("[2026-01-05] - Keeps wasps.")
    tab.drop("chatgpt.json", EXPORT.read_text())
    tab.expect_text("Added chatgpt.json")
    expect(tab.page.get_by_label("list")).to_have_value(re.compile("wasps"))
    tab.press("Add this text", "Edit")
    tab.paste(history.LIST)
    tab.drop("claude.json", team_chats("account-77", "account-77"))
    tab.expect_text("took the place of an earlier one")
    expect(tab.page.locator(".files li")).to_have_count(3)
    tab.expect_sound_page()
    tab.step("Take")
    tab.accept()
    bundle = tab.bundle()
    assert (
        list(bundle) == ["memory-store.json"] and b"account-77" not in bundle["memory-store.json"]
    )
    assert (
        b"Keeps bees" in bundle["memory-store.json"] and b"wasps" not in bundle["memory-store.json"]
    )

    tab.page.reload()
    tab.step("Bring")
    tab.box("Leave out chats").uncheck()
    tab.press("Convert and review")
    tab.expect_problem("file-needed")
    tab.page.go_back()
    tab.box("Leave out chats").check()
    tab.step("Take")
    assert tab.bundle() == bundle


def test_the_reader_shows_untrusted_text_safely_on_a_dark_phone(open_tab, service):
    tab = open_tab(service.url, **PHONE)
    tab.choose(file(f"{MARKUP}{'x' * 60}.zip", history.rich_bundle()))
    tab.press("Convert and review")
    tab.expect_text(f"Likes {MARKUP}", ".ticks")
    tab.press(f"Mint {MARKUP}")
    reply = tab.page.locator(".assistant")
    expect(reply.locator("strong, pre, td.right")).to_have_text(["daily", 'print("mint")', "1"])
    expect(reply).to_contain_text("<img src=x")
    expect(reply).to_contain_text(r"It takes \(a*b*c\).")
    tab.expect_text("Why does 2*3*4 wilt?", ".user")
    expect(reply.locator("img, b, [href^=javascript]")).to_have_count(0)
    expect(tab.page.get_by_alt_text("mint.gif")).to_have_js_property("naturalWidth", 1)
    tab.page.get_by_text("1 source").click()
    expect(tab.button("Herb guide")).to_have_attribute("rel", "noopener noreferrer")
    tab.expect_sound_page()
    assert not re.search("secret|Mint", tab.page.url + tab.page.title())
    tab.press("Previous version")
    tab.expect_text("The first try.")
    tab.page.reload()
    tab.expect_text("The first try.")

    tab.box("Keep mint.gif").uncheck()
    tab.step("Take")
    assert not any(path.startswith("attachments/") for path in tab.bundle())
    tab.press("Markdown notes")
    tab.expect_sound_page()


def test_chats_are_chosen_by_date_platform_and_search(open_tab, service):
    tab = open_tab(service.url, timezone_id="Asia/Tokyo", **PHONE)
    tab.choose(file("chatgpt.json", history.export(72)), file("claude.json", team_chats("me")))
    tab.press("Convert and review", "Chats")
    expect(tab.page.locator(".chat-row")).to_have_count(50)
    expect(tab.page.locator(".timeline .bar")).to_have_count(24)
    tab.page.locator(".pager").get_by_text("Next").click()
    expect(tab.page.locator(".chat-row")).to_have_count(23)
    tab.box("Claude").uncheck()
    tab.page.get_by_label("Keep chats from").fill("2026-03-01")
    tab.expect_text("Keeping 12 of 73 chats")
    tab.expect_sound_page()
    tab.page.get_by_role("searchbox").fill("gaspar")
    tab.press("Search", "Untick them")
    tab.expect_text("Keeping 9 of 73 chats")
    tab.press("Sourdough")
    tab.expect_text("Gaspar", ".message:focus")
    tab.page.go_back()
    expect(tab.button("Sourdough")).to_be_focused()
    tab.step("Take")
    titles = [chat["title"] for chat in tab.store()["conversations_index"]]
    assert len(titles) == 9 and "Sourdough timing" not in titles

    tab.press("Gemini")
    tab.expect_verdict("warn", "no memories")
    tab.press("Get memories")
    tab.expect_text("Ask your old assistant")


def test_what_a_choice_could_not_remove_is_pointed_out(tab):
    said = "I am allergic to walnuts."
    chat = moving.conversation("c1", [moving.message("q", said)])
    longer = moving.memory("n", f"{said} Avoids pesto.")
    bundle = moving.bundle(moving.store(moving.memory("m", said), longer), chat)
    tab.choose(file("mine.zip", zipped(bundle)))
    tab.press("Convert and review")
    tab.box(said).first.uncheck()
    tab.step("Take")
    tab.expect_text("still in your own messages, in 1 chat")
    tab.press("Leave that chat out too")
    tab.expect_text("You are taking 1 memory.")
    tab.press("Leave that memory out too")
    tab.expect_text("You have kept no memories or chats")
    tab.expect_text("you have unticked them all")
    assert b"walnuts" not in b"".join(tab.bundle().values())
    tab.step("Bring")
    tab.page.get_by_text("Leave something out").click()
    tab.box("Leave out attached files").check()
    tab.step("Take")
    tab.expect_text("Any attached files in mine.zip are still there")

    tab.step("Bring")
    tab.box("Leave out attached files").uncheck()
    tab.press("Remove mine.zip")
    tab.choose(file("alone.json", json.dumps(bundle["memory-store.json"])))
    tab.step("Review")
    tab.expect_verdict("warn", "1 chat")
    tab.expect_text("The messages of 1 chat are not in your files")


def test_a_long_text_is_copied_over_plain_http_by_keyboard_alone(open_tab, service):
    tab = open_tab(service.url.replace("127.0.0.1", PLAIN_HOST))
    assert tab.page.evaluate("navigator.clipboard") is None
    memories = (moving.memory(f"m{n}", f"Fact {n}: {'so ' * 150}") for n in range(20))
    with tab.page.expect_file_chooser() as chooser:
        tab.reach("Choose files")
    chooser.value.set_files(file("mine.json", json.dumps(moving.store(*memories))))
    for name in ["Convert and review", "Next: Take", "Claude"]:
        tab.reach(name)
    tab.expect_text("more than some assistants take")
    tab.page.get_by_label("Length").press("ArrowDown")
    tab.expect_text("no room at this length")
    expect(tab.page.get_by_label("Length")).to_be_focused()
    text = tab.page.get_by_label("The text for").input_value()
    tab.reach("Copy the text", key="Shift+Tab")
    tab.expect_text("Copied.")
    tab.page.evaluate("location.hash = '/paste'")
    tab.page.get_by_label("list").press("Control+v")
    expect(tab.page.get_by_label("list")).to_have_value(text)
    assert 1000 < len(text) <= 1500


def test_what_cannot_be_read_is_named_and_can_be_mended_or_left_out(tab):
    store = moving.store(moving.memory("m", "Sails."))
    head = {"schema": "portable-ai-memory-embeddings", "schema_version": "1.0"}
    tab.choose(file("vectors.json", json.dumps(head | {"embeddings": []})))
    tab.press("Convert and review")
    tab.expect_verdict("bad", "only a part of a bundle")
    tab.press("Leave it out")
    tab.choose(file("mine.json", json.dumps(store)), file("cut.zip", history.rich_bundle()[:300]))
    tab.press("Convert and review")
    tab.expect_text("cut short")
    tab.press("Leave it out", "Convert and review")
    tab.expect_verdict("good", "1 memory")
    tab.paste("I do not have any memories stored about you.")
    tab.press("Edit the text")
    tab.paste(history.LIST)
    tab.step("Review")
    tab.accept("other")
    tab.expect_text("That added 2 memories")
    tab.expect_text("· Another assistant ·", ".ticks")


def test_a_lone_conversation_is_read_and_taken(tab):
    lone = moving.conversation("c1", [moving.message("q", "Hello there")], title="Greeting")
    tab.choose(file("chat.json", json.dumps(lone)))
    tab.press("Convert and review")
    tab.expect_verdict("good", "1 chat")
    tab.page.evaluate("location.hash = '/review/chats'")
    tab.page.get_by_role("link", name="Greeting").click()
    tab.expect_text("Hello there")
    tab.step("Take")
    assert [json.loads(data) for data in tab.bundle().values()] == [lone]


def test_a_team_export_asks_which_account(tab):
    users = [{"uuid": MARKUP, "full_name": "Second Person"}]
    export = {"conversations.json": team_chats("first", MARKUP, MARKUP), "users.json": users}
    tab.choose(file("team.zip", zipped(export)))
    tab.step("Take")
    tab.page.get_by_role("radio", name="Second Person").check()
    tab.press("Continue")
    store = tab.store()
    assert (store["owner"]["id"], len(store["conversations_index"])) == (MARKUP, 2)


def test_the_guide_tells_how_to_get_every_export(tab, service):
    names = [info["name"] for info in service.client.get("/v1/importers").json()]
    names.remove("Pasted memory text")
    expect(tab.page.locator(".guide summary")).to_have_text(names)
    tab.expect_text("good for 24 hours", ".guide")


def test_memories_and_files_with_a_hidden_word_in_their_ids_can_be_left_out_too(tab):
    picture = {"type": "image", "name": "gaspar.gif", "ref": "attachments/gaspar.gif"}
    gone = moving.conversation("c1", [moving.message("q", "My starter")], title="Bread")
    kept = moving.conversation("c2", [moving.message("q", "Look", attachments=[picture])])
    store = moving.store(moving.memory("about-gaspar", "Feeds Gaspar daily.", chat="c1"))
    files = moving.bundle(store, gone, kept, files={picture["ref"]: history.PIXEL})
    files[moving.STORE]["conversations_index"][0]["title"] = "Bread"
    tab.choose(file("mine.zip", zipped(files)))
    tab.press("Convert and review", "Chats")
    tab.box("Keep Bread").uncheck()
    tab.hide("Gaspar")
    tab.step("Take")
    tab.press("Leave that memory out too", "Leave that file out too")
    tab.expect_text("You left out 1 memory, 1 chat and 1 attachment.")
    bundle = tab.bundle()
    assert json.loads(bundle[moving.STORE])["memories"] == []
    assert history.PIXEL not in bundle.values()


def test_each_hidden_word_has_its_count_and_one_that_matches_nothing_is_said(tab):
    tab.choose(file("chatgpt.json", history.export(8)))
    tab.press("Convert and review")
    tab.hide("Lisbon")
    rows = tab.page.locator(".matches li")
    expect(rows).to_have_text(["“Lisbon” not found"])
    expect(tab.page.locator(".next-bar p")).to_have_text("Keeping 8 chats")
    tab.hide("Gaspar, Lisbon,Porto")
    expect(rows).to_contain_text(
        ["“Gaspar” hidden in 2 places", "“Lisbon” not found", "“Porto” hidden in 2 places"]
    )
    tab.unfold("See where", "See how it reads")
    expect(rows.first.locator("mark")).to_have_text(["Gaspar"] * 2)
    tab.expect_text("starter is called [REDACTED] and lives", ".matches > details")
    tab.expect_text("with details hidden")
    tab.expect_sound_page()
    tab.step("Take")
    tab.expect_text("Nothing was hidden for “Lisbon”.", ".losses")
    assert not re.search(b"Gaspar|Porto", b"".join(tab.bundle().values()))


def test_no_pasted_text_becomes_a_memory_unseen_and_no_answer_unchecked(tab):
    refusal = "I'm sorry, but I can't share that information."
    bullets = '- Keeps goats (quote: "I keep goats on my balcony")\n- Grows mint'
    tab.choose(CHATS)
    tab.press("Convert and review")
    tab.paste(refusal)
    tab.expect_text("This text would become 1 memory")
    tab.step("Take")
    tab.expect_text(refusal, ".ticks")
    tab.expect_sound_page()
    tab.press("Leave it out")
    tab.step("Review")
    tab.paste_answer(bullets)
    tab.expect_verdict("bad", "This answer cannot be checked")
    tab.press("Leave it out")
    tab.paste(bullets)
    tab.press("Yes, it answers the digest")
    tab.expect_verdict("bad", "This answer cannot be checked")
    tab.press("Leave it out")
    tab.paste(history.ANSWER.replace("I grow mint", "I keep goats"))
    tab.expect_text("the quote is in none of your messages")
    tab.paste(f"{history.LIST}\n[2026-02-02] - Rows.")
    tab.box("Rows.").uncheck()
    tab.accept()
    tab.step("Take")
    contents = {memory["content"] for memory in tab.store()["memories"]}
    assert contents == {"Keeps bees.", "Sails on Sundays."}


def test_each_destination_keeps_its_own_settings_and_says_what_to_look_out_for(open_tab, service):
    tab = open_tab(service.url, **PHONE)
    tab.press("Paste text")
    question = tab.page.get_by_label("The question")
    assert question.evaluate("box => box.scrollHeight <= box.clientHeight")
    assert tab.page.get_by_role("link", name="API docs").bounding_box()["height"] >= 44
    expired = moving.memory("old", "Flies to Tokyo.", temporal={"valid_until": moving.day(5)})
    expired["metadata"] = {"pam_service": {"date_guessed": True}}
    memories = (moving.memory(f"m{n}", f"Fact {n}: {'so ' * 60}") for n in range(20))
    chat = moving.conversation("c1", [moving.message("q", "It is password=hunter2Xy91qq")])
    tab.press("Back")
    tab.choose(file("mine.zip", zipped(moving.bundle(moving.store(expired, *memories), chat))))
    tab.press("Convert and review")
    tab.expect_text("Expired on Jan", ".retired")
    tab.expect_text("Claude · no date", ".retired")
    tab.press("Next: Take", "Claude")
    tab.page.get_by_label("Length").select_option("1500")
    tab.unfold("no room at this length")
    text = tab.page.get_by_label("The text for").input_value()
    expect(tab.page.locator(".particulars li")).to_have_count(20 - text.count("Fact "))
    tab.press("All destinations", "Gemini")
    tab.expect_text("20 memories to take")
    tab.press("All destinations", "Open WebUI")
    tab.expect_sound_page()
    tab.unfold("See where")
    tab.expect_text("Untitled chat", ".losses .paths")
    tab.press("Hide them")
    expect(tab.page.locator(".verdict")).not_to_contain_text("looks like a key")
    assert b"hunter2" not in tab.download(re.compile("Download (?!your archive)"))
    tab.page.get_by_label("If the file is too large").select_option(index=1)
    tab.expect_text("Unpack this ZIP first")


def test_an_archive_asks_for_its_hidden_words_and_a_copy_tells_nothing_of_them(tab):
    tab.choose(CHATS)
    secret = "Identity\n[2026-01-05] - Sings to Gaspar."
    tab.press("Convert and review")
    tab.paste(secret)
    tab.box("Sings to").uncheck()
    tab.accept()
    tab.press("Chats")
    tab.box("Keep Letter").uncheck()
    tab.hide("Gaspar")
    tab.step("Take")
    archive = tab.download("Download your archive")
    tab.press("A copy to hand on")
    tab.expect_sound_page()
    copy = unzipped(tab.download(re.compile("Download (?!your archive)")))
    assert set(unzipped(archive)) - set(copy) == {"pam-service-removals.json"}

    tab.step("On the server")
    tab.erase("Erase everything")
    tab.choose(file("archive.zip", archive), file("newer.json", history.export(8)))
    tab.press("Convert and review")
    tab.page.get_by_label("Words to hide").fill("Gaspar")
    tab.expect_sound_page()
    tab.press("Continue")
    tab.expect_verdict("good", "7 chats")
    tab.paste(f"{secret}\n[2026-01-06] - Feeds Gaspar.")
    tab.accept()
    tab.expect_text("Feeds [REDACTED].", ".ticks")
    tab.step("Take")
    assert not re.search(b"Gaspar|Sings", b"".join(tab.bundle().values()))
