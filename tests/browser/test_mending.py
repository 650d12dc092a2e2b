"""Checking, repairing and merging by themselves."""

import json
import os
import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.history import MARKUP, PIXEL
from tests.browser.tab import EXPORT, STORE, case, edited_store, file
from tests.support import moving
from tests.support.conversion import as_bytes, unzipped, zipped


def check(tab, *files):
    tab.choose(*files)
    tab.press("Check")


def test_a_fault_is_marked_however_the_file_was_saved_and_a_drop_checks_anew(tab):
    store = edited_store()
    store["memories"][1]["id"] = MARKUP
    stale_hash = store["memories"][1]["content_hash"]
    text = json.dumps(store, indent=2)
    check(tab, file("mine.json", text.encode("utf-16")))
    rule = tab.rule("content-hash")
    expect(rule.locator("mark")).to_have_text(f'"{stale_hash}"')
    expect(rule.locator(".place")).to_contain_text("2nd memory")
    expect(rule).to_contain_text(MARKUP)
    tab.expect_sound_page()
    for name, saved in {"cr.json": text.replace("\n", "\r"), "min.json": json.dumps(store)}.items():
        tab.drop(name, saved)
        tab.expect_text(name, ".verdict")
        expect(rule.locator("mark")).to_have_text(f'"{stale_hash}"')
    expect(rule.locator(".place")).to_contain_text(f"column {saved.index(stale_hash):,}")
    tab.drop("min.json", STORE.read_text())
    tab.expect_verdict("good")
    tab.page.reload()
    tab.expect_verdict("good")
    tab.expect_text("from before the page was reloaded")


def test_repair_is_offered_exactly_where_it_helps(tab):
    store = json.loads(STORE.read_bytes())
    unknown_type = moving.store(moving.memory("m", "Sails.", type="hobby"))
    inputs = [
        (unknown_type, None),
        (store | {"schema_version": "9.0"}, None),
        (edited_store(), "Repair it"),
        (json.loads(EXPORT.read_bytes()), "Convert and review"),
        ({key: value for key, value in store.items() if key != "schema"}, None),
    ]
    check(tab, STORE)
    tab.expect_verdict("good")
    for number, (document, offer) in enumerate(inputs):
        tab.drop(f"{number}.json", json.dumps(document))
        tab.expect_text(f"{number}.json", ".verdict")
        expect(tab.page.locator(".verdict .primary")).to_have_text([offer] if offer else [])


def test_many_findings_of_a_rule_are_one_group_with_an_exact_count(tab):
    store = edited_store()
    store["memories"] = [{**store["memories"][1], "id": f"m{number}"} for number in range(130)]
    check(tab, file("many.json", json.dumps(store)))
    rule = tab.rule("content-hash")
    expect(rule.locator(".tags")).to_contain_text("130")
    expect(rule.locator(".place")).to_have_count(3)
    rule.locator(".more > summary").click()
    expect(rule.locator(".place")).to_have_count(100)


def test_an_invalid_input_of_a_merge_is_shown_repaired_and_merged(tab):
    other = moving.store(moving.memory("m", "Sails."), owner="ada & co")
    tab.choose(
        file("store.json", json.dumps(other)), file("store.json", json.dumps(edited_store()))
    )
    tab.press("Merge")
    tab.expect_text("Nothing was merged")
    expect(tab.rule("content-hash").locator("mark")).to_be_visible()
    expect(tab.page.locator("main")).not_to_contain_text("(2)")
    tab.press("Repair it")
    tab.expect_verdict("good", "repaired")
    tab.press("Use it in place of the original", "Merge")
    tab.page.get_by_role("radio", name="ada & co").check()
    tab.expect_text("Named in store.json (repaired)")
    tab.press("Continue")
    store = tab.store()
    tab.expect_sound_page()
    assert store["owner"]["id"] == "ada & co"
    assert {"Sails.", "Keeps bees."} <= {memory["content"] for memory in store["memories"]}


def test_a_file_that_vanished_after_it_was_chosen_is_not_blamed_on_the_network(tab, tmp_path):
    path = tmp_path / "store.json"
    path.write_bytes(STORE.read_bytes())
    tab.choose(path)
    tab.expect_text("store.json")
    path.unlink()
    tab.press("Check")
    tab.expect_problem("file-changed")


def broken_folder(path):
    """Writes a bundle with a chat and a picture, whose store was edited. Gives the store's path."""
    picture = {"type": "image", "name": "mint.gif", "ref": "attachments/mint.gif"}
    chat = moving.conversation("c1", [moving.message("q", "Hello", attachments=[picture])])
    store = moving.store(moving.memory("m", "Sails."))
    files = moving.bundle(store, chat, files={"attachments/mint.gif": PIXEL})
    files[moving.STORE]["memories"][0] |= {"type": "hobby", "content": "Rows."}
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(as_bytes(content))
    return path / moving.STORE


def edit(path, old, new):
    """The time moves on, as it would between a person's edits."""
    later = path.stat().st_mtime + 5
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (later, later))


@pytest.mark.parametrize("way", ["folder", "dropped store"])
def test_a_corrected_store_is_repaired_with_the_rest_of_its_folder(tab, tmp_path, way):
    store = broken_folder(tmp_path / "mine")
    tab.choose_folder(store.parent)
    tab.press("Check")
    tab.expect_verdict("bad", "bundle")
    edit(store, "hobby", "fact")
    if way == "folder":
        with tab.page.expect_file_chooser() as chooser:
            tab.press("Check a corrected folder")
        chooser.value.set_files(store.parent)
    else:
        tab.drop(store.name, store.read_text())
    expect(tab.page.locator(".verdict")).to_contain_text("Repair makes a mended copy.")
    tab.press("Repair it")
    tab.expect_verdict("good", "repaired")
    assert set(tab.bundle()) == {moving.STORE, "conversations/c1.json", "attachments/mint.gif"}
    tab.step("Review")
    tab.expect_verdict("good", "1 memory and 1 chat")


def test_neither_a_repair_with_errors_nor_one_without_its_chats_is_green(tab, tmp_path):
    store = broken_folder(tmp_path)
    tab.choose(store)
    tab.press("Repair")
    tab.expect_verdict("bad", "still has errors")
    expect(tab.page.locator(".verdict .primary")).to_have_count(0)
    assert b"hobby" in unzipped(tab.download("Download it with its errors"))[moving.STORE]
    tab.drop(store.name, store.read_text().replace("hobby", "fact"))
    tab.press("Repair it")
    tab.expect_verdict("warn", "repaired")
    tab.expect_text("This download holds no chats or attached files")
    tab.expect_sound_page()


@pytest.mark.parametrize("action", ["Check", "Repair", "Merge", "Convert and review"])
def test_no_result_is_shown_again_for_a_file_that_was_edited(tab, tmp_path, action):
    path = tmp_path / "store.json"
    path.write_text(json.dumps(moving.store(moving.memory("m", "Sails."))))
    other = tmp_path / "other.json"
    other.write_text(json.dumps(moving.store(moving.memory("n", "Rows."), export="e2")))
    tab.choose(path, *[other] * (action == "Merge"))
    tab.press(action)
    tab.expect_verdict("good")
    edit(path, '"fact"', '"fakt"')
    tab.page.go_back()
    tab.expect_text("What you have brought")
    tab.page.go_forward()
    tab.expect_problem("file-changed")
    tab.step("Bring")
    tab.press(action)
    tab.expect_problem("file-changed")
    tab.choose(path)
    expect(tab.page.locator(".rule.errors").first).to_contain_text("Did you mean 'fact'?")
    tab.expect_verdict("bad")


def test_a_folder_is_checked_anew_though_its_sizes_and_times_are_the_same(tab, tmp_path):
    with zipfile.ZipFile(*case("validate/bundle-valid")) as bundle:
        bundle.extractall(tmp_path / "mine")
    tab.choose_folder(tmp_path / "mine")
    tab.press("Check")
    tab.expect_verdict("good", "bundle")
    chat = min((tmp_path / "mine").rglob("conversations/*.json"))
    chat.rename(chat.with_stem("renamed"))
    tab.press("Back to my files", "Check")
    tab.expect_problem("file-changed")
    tab.step("Bring")
    tab.choose_folder(tmp_path / "mine")
    tab.press("Check")
    tab.expect_verdict("bad", "bundle")


def test_an_owner_is_chosen_only_for_the_files_that_the_question_was_about(tab):
    def store_of(owner):
        return file(f"{owner}.json", json.dumps(moving.store(export=owner, owner=owner)))

    def merge_as(owner):
        tab.press("Merge")
        tab.page.get_by_role("radio", name=owner).check()
        tab.press("Continue")
        assert tab.store()["owner"]["id"] == owner
        tab.press("Back to my files")

    tab.choose(store_of("ada"), store_of("bea"))
    merge_as("ada")
    tab.choose(store_of("cyd"))
    merge_as("bea")
    tab.press("Remove ada", "Remove bea")
    tab.choose(store_of("dov"))
    merge_as("dov")


def test_a_corrected_file_of_another_name_is_the_one_that_is_reviewed(tab):
    check(tab, file("broken.json", json.dumps(edited_store())), file(STORE.name, STORE.read_text()))
    tab.expect_text("Repair takes one at a time")
    tab.press("Back to my files", f"Remove {STORE.name}", "Check")
    tab.expect_verdict("bad")
    tab.drop("mended.json", json.dumps(moving.store(moving.memory("m", "Sails."))))
    tab.press("Review it")
    tab.expect_text("Sails.", ".ticks")


@pytest.mark.parametrize("backup", ["memory-store copy.json", "old/memory-store.json"])
def test_a_backup_of_the_store_does_not_block_its_repair(tab, tmp_path, backup):
    store = broken_folder(tmp_path / "mine")
    (store.parent / backup).parent.mkdir(exist_ok=True)
    (store.parent / backup).write_bytes(store.read_bytes())
    edit(store, "hobby", "fact")
    tab.choose_folder(store.parent)
    tab.press("Repair")
    tab.expect_text("1 file left out: it is a link, a further store", ".losses")
    assert set(tab.bundle()) == {moving.STORE, "conversations/c1.json", "attachments/mint.gif"}


def test_two_bundles_of_one_name_offer_both_owners(tab):
    stores = (moving.store(export=owner, owner=owner) for owner in ("ada", "bea"))
    tab.choose(*(file("mine.zip", zipped(moving.bundle(store))) for store in stores))
    tab.press("Merge")
    expect(tab.page.locator(".choice > span > .name")).to_have_text(["ada", "bea"])
