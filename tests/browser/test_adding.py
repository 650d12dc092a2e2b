"""Adding files later, and telling a real loss from a detail."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import history
from tests.browser.tab import file
from tests.support import chatgpt, moving
from tests.support.conversion import unzipped, zipped


def chats_with_pictures(name, amount):
    def chat(id):
        pointer = {"content_type": "image_asset_pointer", "asset_pointer": f"file-service://{id}"}
        content = {"content_type": "multimodal_text", "parts": [pointer, f"Look at {id}"]}
        return chatgpt.chat(chatgpt.message("user", content=content), id=id)

    return json.dumps([chat(f"file-{name}{number}") for number in range(amount)])


def test_a_later_part_of_an_export_is_read_with_the_first(tab):
    tab.add(file("part-1.zip", zipped({"conversations.json": chats_with_pictures("a", 1)})))
    tab.expect_verdict("warn", "1 chat")
    tab.unfold("not in the export")
    tab.expect_text("Test: The attached file 'file-a0' is not in the export.", ".particulars")
    tab.press("Test")
    tab.expect_text("Look at file-a0")
    tab.add(file("part-2.zip", zipped({"file-a0-mint.gif": history.PIXEL})))
    tab.expect_verdict("good", "1 chat")
    tab.step("Take")
    assert history.PIXEL in tab.bundle().values()


@pytest.mark.parametrize("reloads", [False, True])
def test_the_losses_of_two_additions_add_up(tab, reloads):
    tab.add(file("a.json", chats_with_pictures("a", 200)))
    tab.expect_text("(200 cases)", ".losses")
    if reloads:
        tab.page.reload()
    tab.add(file("b.json", chats_with_pictures("b", 80)))
    tab.expect_text("80 new chats" if reloads else "That added 80 chats and 80 messages.")
    tab.expect_text("(280 cases)", ".losses")


def test_a_file_that_two_exports_lack_is_one_loss(tab):
    tab.add(file("may.json", chats_with_pictures("a", 2)))
    tab.expect_text("(2 cases)", ".losses")
    tab.page.reload()
    tab.add(file("june.json", chats_with_pictures("a", 3)))
    tab.unfold("(3 cases)")
    expect(tab.page.locator(".particulars li")).to_have_count(3)


@pytest.mark.parametrize("name", ["cut.json", "cut.zip"])
def test_a_good_file_is_read_after_one_that_was_cut_off(tab, name):
    whole = history.export() if name == "cut.json" else zipped({"a.json": history.export()})
    tab.add(file(name, whole[:300]))
    tab.expect_verdict("bad")
    tab.add(file("good.json", history.export()))
    tab.expect_verdict("warn", "4 chats")
    tab.expect_text(f"Nothing was taken from {name}.", ".losses")
    tab.step("Bring")
    tab.press(f"Remove {name}", "Convert and review")
    tab.expect_verdict("good", "4 chats")


def test_an_export_that_was_deleted_after_it_was_read_need_not_be_found_again(tab, tmp_path):
    path = tmp_path / "chatgpt.json"
    path.write_text(history.export())
    tab.add(path)
    tab.expect_verdict("good", "4 chats")
    path.unlink()
    tab.add(file("b.json", chats_with_pictures("b", 1)))
    tab.expect_problem("file-changed")
    tab.press("Go on with what was read before")
    tab.expect_text("You brought 5 chats")


def test_repeats_and_empty_lists_are_no_loss(tab):
    chats = json.loads(history.export())
    viewer = f"<html><script>var jsonData = {json.dumps(chats)};</script></html>"
    export = {"conversations.json": chats * 2, "chat.html": viewer, "message_feedback.json": []}
    tab.add(file("export.zip", zipped(export)))
    tab.expect_verdict("good", "4 chats")
    tab.page.get_by_text("Details that need no attention").click()
    tab.expect_text("the same conversation was already written")


def test_an_archive_with_hidden_details_and_a_picture_has_lost_nothing(tab):
    archive = moving.filtered(unzipped(history.rich_bundle()), redact=("emails",)).files
    tab.add(file("archive.zip", zipped(archive)))
    tab.expect_verdict("good", "1 chat")


def test_the_sign_in_of_an_assistants_folder_is_not_sent(tab, tmp_path):
    folder = tmp_path / ".claude"
    folder.mkdir()
    (folder / "CLAUDE.md").write_text("Answer briefly.")
    (folder / ".credentials.json").write_text('{"token": "made up"}')
    tab.choose_folder(folder)
    tab.expect_text("15 bytes · 1 file", ".files")


def test_the_losses_of_a_merge_are_still_told_under_review(tab):
    tab.choose(*(file(f"{name}.json", chats_with_pictures(name, 1)) for name in "ab"))
    tab.press("Merge", "Review it")
    tab.expect_verdict("warn", "You brought 2 chats")
    tab.expect_text("(2 cases)", ".losses")


def test_a_saved_login_page_is_called_that(tab):
    tab.add(file("export.zip", "<!DOCTYPE html><html><body>Log in</body></html>"))
    tab.expect_text("sign in")
    expect(tab.page.locator("main")).not_to_contain_text("as it came")
    tab.expect_sound_page()


def test_what_was_skipped_or_removed_before_opens_to_the_things(tab):
    def chat(title, memory):
        saving = chatgpt.message("assistant", memory, recipient="bio")
        return chatgpt.chat(chatgpt.message("user", title), saving, id=title[:4], title=title)

    bread, debts = chat("Bread for Ingrid", "Bakes rye."), chat("Debts", "Owes Ingrid money.")
    export = file("chatgpt.json", json.dumps([bread, debts, bread, 42]))
    tab.add(export)
    tab.edit("Bakes rye.", "Retract")
    tab.box("Owes Ingrid money.").uncheck()
    tab.press("Chats")
    tab.box("Keep Debts").uncheck()
    tab.hide("Ingrid")
    tab.step("Take")
    archive = tab.download("Download your archive")
    tab.step("On the server")
    tab.erase("Erase everything")

    tab.add(file("archive.zip", archive), export)
    tab.page.get_by_label("Words to hide").fill("Ingrid")
    tab.press("Continue")
    tab.unfold("Details that need no attention", "1 chat left out: the record")
    tab.unfold("the same conversation", "the same content", "you removed it")
    skipped = ["chatgpt.json, record 4", "Bread for [REDACTED]", "Bakes rye."]
    expect(tab.page.locator(".particulars li")).to_have_text(
        [*skipped, "Owes [REDACTED] money.", "Debts"]
    )
    expect(tab.page.locator(".verdict")).not_to_contain_text("older detail")
    tab.expect_sound_page()
