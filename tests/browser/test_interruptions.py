"""Reloads, lost connections, Cancel, and finding and erasing what the server holds."""

import json
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import pytest
from playwright.sync_api import expect

from tests.browser import history
from tests.browser.tab import EXPORT, TUS, edited_store, file, team_chats
from tests.support.service import wait_for

PIECE_BYTES = 8 << 20


@contextmanager
def paused_workers(service):
    pool = service.part("pam_workers", "pam-worker")
    workers = [pool, *pool.children(recursive=True)]
    for worker in workers:
        worker.suspend()
    try:
        yield
    finally:
        for worker in workers:
            worker.resume()


def expect_phase(tab, words):
    expect(tab.page.locator("#phase")).to_contain_text(words)


def test_a_double_click_and_a_reload_start_one_job_and_cancel_none(tab, service):
    tab.choose(file("edited.json", json.dumps(edited_store())))
    tab.press("Check")
    tab.expect_verdict("bad")
    with paused_workers(service):
        tab.press("Repair it")
        tab.button("Cancel").hover()
        tab.page.mouse.down(click_count=2)
        tab.page.mouse.up(click_count=2)
        tab.page.reload()
        expect_phase(tab, "Waiting")
    tab.expect_verdict("good", "repaired")
    assert len(tab.posts("repair")) == 1
    tab.page.go_back()
    tab.expect_verdict("bad")


def test_cancelling_while_offline_erases_the_job_once_the_server_answers(tab, service):
    tab.may_lose_connection = True
    tab.choose(EXPORT)
    with paused_workers(service):
        tab.press("Convert and review")
        expect_phase(tab, "Waiting")
        tab.page.context.set_offline(True)
        with tab.page.expect_event("requestfailed", lambda request: request.method == "DELETE"):
            tab.press("Cancel")
        expect_phase(tab, "trying again")
        tab.page.context.set_offline(False)
        tab.expect_text("Cancelled.")
    assert service.client.get(tab.job_url()).status_code == 404
    tab.expect_text(EXPORT.name, ".files")


@pytest.fixture
def large(tmp_path):
    path = tmp_path / "Éva's export" / "conversations.json"
    path.parent.mkdir()
    path.write_bytes(EXPORT.read_bytes() + b" " * PIECE_BYTES)
    return path


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_large_upload_goes_on_after_a_lost_connection_and_a_reload(tab, large, is_folder):
    tab.may_lose_connection = True
    choose, path = (tab.choose_folder, large.parent) if is_folder else (tab.choose, large)

    def offsets():
        return [int(r.headers["upload-offset"]) for r in tab.requests if r.method == "PATCH"]

    # Lets the first piece through. Playwright's own routes would hold each piece in memory.
    tab.page.evaluate(
        """() => {
            const { setRequestHeader } = XMLHttpRequest.prototype;
            XMLHttpRequest.prototype.setRequestHeader = function (name, value) {
                setRequestHeader.call(this, name, value);
                if (name === "Upload-Offset" && value > 0) this.send = () => this.onerror();
            };
        }"""
    )
    choose(path)
    tab.press("Convert and review")
    expect_phase(tab, "trying again")
    tab.page.on("dialog", lambda dialog: dialog.accept())
    tab.page.reload()
    tab.expect_problem("file-needed")
    tab.step("On the server")
    tab.expect_text(re.compile(r"8.39 MB of .* kept until"), ".rows")
    tab.page.go_back()
    tab.expect_problem("file-needed")
    choose(path)
    tab.expect_verdict("good", "You brought")
    assert offsets() == [0, PIECE_BYTES]
    tab.step("On the server")
    expect(tab.page.locator(".rows li")).to_have_count(1)


@pytest.mark.parametrize("ending", ["cancel", "erase", "finish", "leave", "remove", "close"])
def test_no_upload_outlives_its_job_after_a_reload(tab, service, large, ending):
    tab.choose(large)
    with paused_workers(service):
        tab.press("Convert and review")
        expect_phase(tab, "Waiting")
        tab.page.reload()
        expect_phase(tab, "Waiting")
        assert tab.left_on_server(service) == {"jobs": 1, "uploads": 1}
        if ending == "cancel":
            tab.press("Cancel")
            tab.expect_text("Cancelled.")
        elif ending == "erase":
            tab.step("On the server")
            tab.erase("Erase")
        elif ending == "remove":
            tab.step("Bring")
            tab.press("Remove conversations.json")
        elif ending == "leave":
            tab.step("On the server")
            tab.expect_text("waiting", ".rows")
        elif ending == "close":
            tab.page.goto("about:blank")
            tab.page.context.new_page().goto(service.url)
    left = {} if ending in ("cancel", "erase", "remove") else {"jobs": 1}
    wait_for(lambda: tab.left_on_server(service) == left, pause=0.2)
    if ending == "leave":
        expect(tab.page.locator(".rows li")).to_have_text([re.compile(r"chats? · [\d.]+ kB")])


def test_the_upload_of_a_tab_that_was_closed_expires_soon_after_its_job(tab, service, large):
    tab.choose(large)
    with paused_workers(service):
        tab.press("Convert and review")
        expect_phase(tab, "Waiting")
        tab.page.goto("about:blank")
    assert service.client.get(tab.job_url(), params={"wait": 60}).json()["status"] == "succeeded"
    upload = next(request.url for request in tab.requests if request.method == "PATCH")
    expiry = service.client.head(upload, headers=TUS).headers["Upload-Expires"]
    assert parsedate_to_datetime(expiry) <= datetime.now(UTC) + timedelta(minutes=10)


def test_a_question_does_not_cost_a_second_upload(tab, service, large):
    large.write_text(team_chats("first", "second") + " " * PIECE_BYTES)
    tab.choose(large)
    tab.press("Convert and review")
    tab.page.get_by_role("radio", name="second").check()
    tab.press("Continue")
    tab.expect_text("You brought 1 chat")
    assert len(tab.posts("uploads")) == 1
    wait_for(lambda: tab.left_on_server(service) == {"jobs": 1}, pause=0.2)


def test_a_stalled_request_is_sent_again_and_starts_one_job(tab, service):
    answers = []

    def lose_the_answer(route):
        answers.append(route.fetch().json())

    tab.may_lose_connection = True
    tab.choose(file("chatgpt.json", history.export()))
    tab.page.clock.install()
    tab.page.route("**/v1/filter", lose_the_answer, times=1)
    tab.press("Convert and review")
    wait_for(lambda: tab.page.title() and answers)
    tab.page.clock.fast_forward(31_000)
    tab.expect_text("You brought 4 chats")
    assert tab.job_url().endswith(answers[0]["id"])


def test_a_chat_opens_in_a_new_tab_and_unticking_it_there_counts_here(tab):
    tab.choose(file("chatgpt.json", history.export()))
    tab.press("Convert and review", "Chats", "Sourdough")
    tab.expect_text("Gaspar")
    other = tab.another()
    tab.step("Take")
    other.expect_text("Gaspar")
    other.box("Keep this chat").uncheck()
    tab.expect_text("You are taking 3 chats")
    assert b"Gaspar" not in b"".join(tab.bundle().values())


def test_a_duplicated_tab_erases_nothing_that_the_first_uses(tab, service):
    tab.choose(file("chatgpt.json", history.export()))
    tab.press("Convert and review")
    tab.expect_text("You brought")
    other = tab.another(is_duplicate=True)
    other.paste(history.LIST)
    other.accept()
    other.expect_text("That added 2 memories")
    other.step("Bring")
    other.press("Remove chatgpt.json", "Remove Pasted text")
    other.expect_text("Drop exports")
    tab.step("Take")
    store = tab.store()
    assert (len(store["conversations_index"]), store["memories"]) == (4, [])
    tab.step("Bring")
    tab.press("Remove chatgpt.json")
    wait_for(lambda: not tab.left_on_server(service) | other.left_on_server(service), pause=0.2)


def test_a_result_is_found_after_its_tab_was_closed_and_its_loss_is_told(tab, service):
    tab.choose(EXPORT)
    tab.step("Take")
    bundle, job = tab.bundle(), tab.job_url()
    tab.page.evaluate("sessionStorage.clear()")
    tab.page.goto(service.url)
    tab.press("Open or erase", "Open")
    tab.expect_text("You brought")
    tab.step("Take")
    assert tab.bundle() == bundle

    service.client.delete(job)
    tab.expected_statuses = {404}
    tab.press("Download your archive")
    tab.expect_text("That result is gone")
    tab.press("Claude")
    tab.expect_problem("job-not-found")
    tab.press("Start from my files")
    tab.choose(EXPORT)
    tab.press("Convert and review")
    tab.expect_text("You brought")
    job = tab.job_url()
    tab.step("On the server")
    tab.expect_sound_page()
    tab.expect_text(re.compile(r"\d+ memor\w+ and \d+ chats? · [\d.]+ kB"), ".rows")
    tab.press("Erase everything")
    tab.page.get_by_role("button", name="No, keep it").click()
    assert service.client.get(job).status_code == 200
    tab.erase("Erase everything")
    assert service.client.get(job).status_code == 404
    assert EXPORT.name not in tab.page.evaluate("JSON.stringify([sessionStorage, localStorage])")
