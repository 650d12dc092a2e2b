"""Converting, repairing and merging, from the upload to the erased job."""

import json
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.tab import EXPORT, MARKUP, STORE, case, edited_store, file, team_chats, zipped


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


def expect_waiting_job(tab):
    expect(tab.page.locator("#phase")).to_contain_text("Waiting")


def test_an_export_is_converted_downloaded_copied_and_erased(tab, service):
    export = {"conversations.json": EXPORT.read_bytes(), f"{MARKUP}.bin": b"\0\1"}
    tab.send(file("export.zip", zipped(export)))
    tab.expect_verdict("good")
    store = tab.downloaded_store()
    expect(tab.page.locator(".figures li", has_text="conversation").locator("strong")).to_have_text(
        str(len(store["conversations_index"]))
    )
    bars = tab.page.locator(".chart td").all_inner_texts()
    assert sum(map(int, bars)) == len(store["memories"]) > 0
    tab.page.get_by_text("Nothing was taken from").click()
    expect(tab.page.locator(".paths")).to_contain_text(MARKUP)

    job_url = tab.job_url()
    tab.requests.clear()
    assert store["memories"][0]["content"] in tab.copied_text()
    reads = [r for r in tab.requests if r.method == "GET" and r.url.endswith("/bundle")]
    assert reads and all("range" in read.headers for read in reads)

    tab.button("Erase from the server").click()
    tab.expect_start()
    assert service.client.get(job_url).status_code == 404


def test_a_reload_does_not_lose_the_job(tab, service):
    with paused_workers(service):
        tab.send(EXPORT)
        expect_waiting_job(tab)
        tab.page.reload()
        expect_waiting_job(tab)
    tab.expect_verdict("good")
    assert [request.method for request in tab.requests].count("POST") == 1

    tab.button("Start again").click()
    tab.button("Open").click()
    tab.expect_verdict("good")
    service.client.delete(tab.job_url())
    tab.expected_statuses = {404}
    tab.page.reload()
    tab.expect_problem("job-not-found")


def test_cancel_erases_a_job_and_stops_an_upload(tab, service):
    with paused_workers(service):
        tab.send(EXPORT)
        expect_waiting_job(tab)
        tab.button("Cancel").click()
        tab.expect_suggestion("convert")
        assert service.client.get(tab.job_url()).status_code == 404

    tab.page.context.new_cdp_session(tab.page).send(
        "Network.emulateNetworkConditions",
        {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 100_000},
    )
    tab.send(file("large.json", "[" + " " * 5_000_000))
    expect(tab.page.locator("progress[value]")).to_be_visible()
    with tab.page.expect_event("requestfailed", lambda request: request.method == "POST"):
        tab.button("Cancel").click()
    tab.expect_start()


def test_an_edited_store_is_repaired_in_one_click(tab):
    with_stray_comma = json.dumps(edited_store()).removesuffix("}") + ",}"
    tab.send(file("edited.json", with_stray_comma))
    tab.button("Repair it").click()
    tab.expect_verdict("good")
    expect(tab.page.locator(".change").first).to_be_visible()
    assert "Keeps bees." in tab.copied_text()


def test_stores_of_two_owners_are_merged_under_the_one_given(tab):
    tab.send(STORE, *case("validate/store-valid"))
    tab.page.get_by_label("Owner").fill("me & myself")
    tab.submit()
    assert tab.downloaded_store()["owner"]["id"] == "me & myself"


def test_a_team_export_asks_which_account(tab):
    users = json.dumps([{"uuid": MARKUP, "full_name": "Second Person"}])
    export = {"conversations.json": team_chats("first", MARKUP, MARKUP), "users.json": users}
    tab.send(file("team.zip", zipped(export)))
    tab.page.get_by_role("radio", name="Second Person").check()
    tab.submit()
    store = tab.downloaded_store()
    assert (store["owner"]["id"], len(store["conversations_index"])) == (MARKUP, 2)


def test_a_pasted_list_is_converted_for_the_assistant_named(tab):
    tab.button("Paste a list").click()
    tab.page.get_by_label("answer").fill("[2026-01-05] - Keeps bees.\n[2026-02-01] - Sails.")
    tab.page.get_by_label("Which assistant").select_option("claude")
    tab.submit()
    memories = tab.downloaded_store()["memories"]
    assert [memory["provenance"]["platform"] for memory in memories] == ["claude", "claude"]


def test_a_lost_connection_is_waited_out(tab, service):
    with paused_workers(service):
        tab.send(EXPORT)
        expect_waiting_job(tab)
        tab.page.route("**/v1/jobs/*", lambda route: route.fulfill(status=502), times=1)
        tab.expected_statuses = {502}
        expect(tab.page.locator("#phase")).to_contain_text("trying again")
    tab.expect_verdict("good")


def test_a_wrong_choice_leads_back_to_the_right_one(tab):
    tab.send(STORE, action="convert")
    tab.expect_problem("export-unrecognised")
    tab.button("Change my choices").click()
    tab.send(action="validate")
    tab.expect_verdict("good")
    tab.button("Start again").click()
    tab.send(EXPORT, action="validate")
    tab.button("Convert it").click()
    tab.expect_verdict("good")
