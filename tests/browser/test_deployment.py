"""The page and the API docs under a path prefix, with API keys and a low upload limit."""

import pytest
from playwright.sync_api import expect

from tests.browser.tab import EXPORT, STORE, file
from tests.support.service import running_service

KEY = "a-made-up-key-that-is-long-enough-0123"


@pytest.fixture(scope="module")
def root(browser, tmp_path_factory):
    with running_service(
        tmp_path_factory.mktemp("guarded"),
        PAM_ROOT_PATH="/tools/pam",
        PAM_AUTH="keys",
        PAM_API_KEYS=f"tester:{KEY}",
        PAM_MAX_UPLOAD_BYTES=100_000,
    ) as service:
        yield f"{service.url}/tools/pam"


@pytest.fixture
def tab(open_tab, root):
    tab = open_tab(root, path="")
    tab.expected_statuses = {401}
    return tab


def enter_key(tab, key):
    tab.page.get_by_label("API key").fill(key)
    tab.page.keyboard.press("Enter")


def test_a_key_is_asked_for_kept_and_forgotten(tab):
    enter_key(tab, "wrong")
    expect(tab.page.locator("#key-refused")).not_to_be_empty()
    enter_key(tab, f" {KEY} ")
    tab.send(EXPORT)
    tab.expect_verdict("good")
    tab.page.reload()
    assert tab.downloaded_store()["memories"][0]["content"] in tab.copied_text()
    assert not any(KEY in request.url for request in tab.requests)
    tab.button("Forget my key").click()
    expect(tab.page.get_by_role("dialog")).to_be_visible()


def test_nothing_is_uploaded_without_a_key_and_a_refusal_is_explained(tab):
    tab.button("Not now").click()
    tab.send(file("large.json", "[" + " " * 200_000))
    tab.button("Not now").click()
    tab.expect_problem("unauthenticated")
    assert {request.method for request in tab.requests} == {"GET"}
    tab.expected_statuses.add(413)
    tab.button("Try again").click()
    enter_key(tab, KEY)
    tab.expect_problem("limit-exceeded")


def test_the_api_docs_work_offline_and_upload_a_file(open_tab, root):
    page = open_tab(root, path="/docs").page
    page.get_by_role("button", name="Authorize").first.click()
    page.locator(".auth-container input").fill(KEY)
    page.locator(".auth-container .authorize").click()
    page.locator(".auth-container .btn-done").click()
    page.locator("[data-path='/v1/validate']").click()
    operation = page.locator(".opblock.is-open")
    operation.locator("input[type=file]").set_input_files(STORE)
    with page.expect_response(lambda response: "/v1/validate" in response.url) as answer:
        operation.get_by_role("button", name="Execute").click()
    assert answer.value.json()["valid"] is True
