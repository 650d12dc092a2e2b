"""Choosing files, and showing what is wrong with them."""

import gzip
import json
import zipfile

from playwright.sync_api import expect

from tests.browser.tab import EXPORT, MARKUP, STORE, case, edited_store, file, zipped


def test_pam_is_told_from_an_export(tab, monkeypatch):
    store, export = STORE.read_bytes(), EXPORT.read_bytes()
    schema_last = {"about": "x" * 100_000, "schema": "portable-ai-memory"}
    chat_about_pam = [{"text": store.decode()}]
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 10)
        zip64 = zipped({"notes.txt": "x" * 100, "renamed.json": store})
    suggestions = [
        ("validate", [STORE]),
        ("convert", [EXPORT]),
        ("validate", case("validate/saved-as-utf16")),
        ("convert", [file("export.zip", zipped({"conversations.json": export}))]),
        ("validate", case("validate/bundle-zipped-folder")),
        ("convert", [file("chat.json", json.dumps(chat_about_pam))]),
        ("validate", [file("sorted.json", json.dumps(schema_last))]),
        ("validate", [file("zip64.zip", zip64)]),
        ("validate", [file("store.json.gz", gzip.compress(store))]),
        ("merge", [STORE, *case("validate/bundle-valid")]),
        ("convert", case("convert/claude-manifest-parts")),
    ]
    for action, files in suggestions:
        tab.choose(*files)
        tab.expect_suggestion(action)
        tab.button("Clear").dispatch_event("click")
    assert {request.method for request in tab.requests} == {"GET"}


def test_a_dropped_file_is_checked_and_its_verdict_survives_a_reload(tab):
    transfer = tab.page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "mine.json"));
            return transfer;
        }""",
        STORE.read_text(),
    )
    tab.page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": transfer})
    tab.submit()
    tab.expect_verdict("good")
    tab.page.reload()
    expect(tab.page.locator(".verdict.good")).to_contain_text("mine.json")


def test_a_folder_is_checked_as_one_bundle(tab, tmp_path):
    with zipfile.ZipFile(*case("validate/bundle-valid")) as bundle:
        bundle.extractall(tmp_path)
    tab.page.locator("[webkitdirectory]").set_input_files(tmp_path)
    tab.expect_suggestion("validate")
    tab.submit()
    expect(tab.page.locator(".verdict.good h1")).to_contain_text("bundle")


def test_the_fault_is_marked_in_the_file_however_it_was_saved(tab):
    store = edited_store()
    stale_hash = store["memories"][1]["content_hash"]
    text = json.dumps(store, indent=2)
    padded = {"about": "🐝 é" * 500_000, **store}
    for upload in [
        file("plain.json", text),
        file("notepad.json", text.replace("\n", "\r\n").encode("utf-16")),
        file("one-line.json", json.dumps(padded, ensure_ascii=False).encode("utf-8-sig")),
        file("bundle.zip", zipped({"mine/memory-store.json": text})),
    ]:
        tab.send(upload)
        rule = tab.rule("content-hash")
        expect(rule.locator("mark")).to_have_text(f'"{stale_hash}"')
        expect(rule.locator(".place")).to_contain_text("2nd memory › content hash")
        assert len(rule.locator(".listing").inner_text()) < 1000
        tab.button("Start again").click()


def test_many_findings_of_a_rule_are_one_group_with_an_exact_count(tab):
    store = edited_store()
    store["memories"] = [{**store["memories"][1], "id": f"m{number}"} for number in range(130)]
    tab.send(file("many.json", json.dumps(store)))
    rule = tab.rule("content-hash")
    expect(rule.locator(".tags")).to_contain_text("130")
    expect(rule.locator(".place")).to_have_count(3)
    rule.locator(".more > summary").click()
    expect(rule.locator(".place")).to_have_count(100)


def test_markup_in_names_ids_and_keys_stays_text_and_fits_a_phone(open_tab, service):
    tab = open_tab(service.url, viewport={"width": 320, "height": 640}, color_scheme="dark")
    store = edited_store()
    store["memories"][1] |= {"id": MARKUP, MARKUP: MARKUP}
    injected = tab.page.locator("main img, main b")
    tab.choose(file(f"{MARKUP}{'x' * 80}.json", json.dumps(store, indent=1)))
    expect(tab.page.locator(".files")).to_contain_text(MARKUP)
    expect(injected).to_have_count(0)
    tab.submit()
    expect(tab.page.locator(".verdict")).to_contain_text(MARKUP)
    expect(tab.rule("content-hash")).to_contain_text(MARKUP)
    expect(tab.page.locator(".listing", has_text=MARKUP).first).to_be_visible()
    expect(injected).to_have_count(0)
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_keyboard_alone_gets_from_a_file_to_its_verdict(tab):
    keyboard = tab.page.keyboard
    with tab.page.expect_file_chooser() as chooser:
        keyboard.press("Tab")
        keyboard.press("Tab")
        expect(tab.button("Choose files")).to_be_focused()
        keyboard.press("Enter")
    chooser.value.set_files(STORE)
    expect(tab.page.locator(".plan h2")).to_be_focused()
    for key in ["Tab", "Tab", "ArrowDown"]:
        keyboard.press(key)
    tab.expect_suggestion("repair")
    for key in ["ArrowUp", "Tab", "Enter"]:
        keyboard.press(key)
    expect(tab.page.locator(".verdict.good h1")).to_be_focused()


def test_a_file_that_vanished_after_it_was_chosen_is_not_blamed_on_the_network(tab, tmp_path):
    path = tmp_path / "store.json"
    path.write_bytes(STORE.read_bytes())
    tab.choose(path)
    tab.expect_suggestion("validate")
    path.unlink()
    tab.submit()
    tab.expect_problem("file-changed")
    tab.complaints[:] = [line for line in tab.complaints if "net::ERR_" not in line]


def test_the_guide_tells_how_to_get_every_export(tab, service):
    providers = [info for info in service.client.get("/v1/importers").json() if info["provider"]]
    expect(tab.page.locator(".guide details")).to_have_count(len(providers))
    for info in providers:
        expect(tab.page.locator(".guide")).to_contain_text(info["how_to_export"].replace("`", ""))
