"""The page and the API docs under a path prefix, with API keys, a model and a low upload limit."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import history
from tests.browser.tab import STORE, file
from tests.support.model_server import completion, scripted_model
from tests.support.service import running_service

KEY = "a-made-up-key-that-is-long-enough-0123"
OTHER_KEY = "another-made-up-key-that-is-long-enough"
CHATS = file("private-name.json", history.export())


@pytest.fixture(scope="module")
def model():
    with scripted_model(lambda number, prompt: completion(model.answer)) as model:
        model.answer = history.ANSWER
        yield model


@pytest.fixture(scope="module")
def root(browser, model, tmp_path_factory):
    with running_service(
        tmp_path_factory.mktemp("guarded"),
        PAM_ROOT_PATH="/tools/pam",
        PAM_AUTH="keys",
        PAM_API_KEYS=f"tester:{KEY},other:{OTHER_KEY}",
        PAM_MAX_UPLOAD_BYTES=100_000,
        PAM_CONVERSION_WORKERS=1,
        PAM_MODEL_URL=model.url,
        PAM_MODEL="scripted",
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


def test_a_key_is_asked_for_and_the_next_key_sees_nothing_of_its_work(tab):
    enter_key(tab, "wrong")
    expect(tab.page.locator("#key-refused")).not_to_be_empty()
    enter_key(tab, f" {KEY} ")
    tab.choose(CHATS)
    tab.step("Take")
    tab.expect_text("4 chats")
    tab.page.reload()
    assert len(tab.store()["conversations_index"]) == 4
    assert not any(KEY in request.url for request in tab.requests)
    tab.step("On the server")
    tab.expect_text("What you brought in this tab")
    tab.page.get_by_text("Forget my key").click()
    enter_key(tab, OTHER_KEY)
    tab.expect_text("Drop exports")
    tab.step("On the server")
    tab.expect_text("There is nothing")
    assert "private-name" not in tab.page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_nothing_is_uploaded_without_a_key_or_past_the_limit(tab):
    tab.page.get_by_text("Not now").click()
    tab.expect_problem("unauthenticated")
    tab.press("Try again")
    enter_key(tab, KEY)
    tab.choose(file("large.json", "[" + " " * 200_000))
    tab.press("Check")
    tab.expect_problem("limit-exceeded")
    assert {request.method for request in tab.requests} == {"GET"}


def test_the_operators_model_reads_only_what_is_kept(open_tab, root, model):
    tab = open_tab(root, extra_http_headers={"Authorization": f"Bearer {KEY}"})
    tab.choose(CHATS)
    tab.press("Convert and review", "Chats")
    tab.box("Keep Sourdough").uncheck()
    tab.press("Memories", "Find memories in my chats")
    tab.expect_text("That added 1 memory")
    tab.expect_text("I grow mint on my balcony", ".ticks q")
    assert "Gaspar" not in str([request.body for request in model.requests])
    tab.step("On the server")
    tab.erase("Erase everything")
    assert tab.page.request.get(f"{root}/v1/jobs").json()["jobs"] == []


def test_choices_and_the_models_memories_outlast_an_edit_of_a_pasted_text(tab, model):
    enter_key(tab, KEY)
    tab.choose(CHATS, file("mine.zip", history.rich_bundle()))
    tab.press("Convert and review")
    tab.paste(history.LIST)
    tab.accept()
    tab.press("Mint <img")
    tab.box("Keep mint.gif").uncheck()
    tab.press("Back to the list")
    tab.hide("balcony, Sundays")
    asked_before = len(model.requests)
    line = {"type": "fact", "content": "Grows mint.", "quote": "I grow mint on my [REDACTED] in"}
    tab.press("Memories", "Show the cleanup request")
    sails = history.short_id(tab.copied("Copy the cleanup request"), "Sails on [REDACTED]")
    invented = line | {"content": "Keeps goats.", "quote": "I keep goats on a hill"}
    model.answer = "\n".join(map(json.dumps, [line, invented, {"ended": sails}]))
    tab.press("Find memories in my chats")
    tab.expect_text("That added 1 memory, and retired 1 memory.")
    tab.unfold("left out")
    tab.expect_text("Keeps goats.", ".particulars")
    tab.step("Bring")
    tab.press("Edit")
    tab.paste(f"{history.LIST}\n[2026-02-02] - Rows.")
    tab.step("Take")
    tab.accept(label="Accept 3 memories")
    bundle = tab.bundle()
    assert not any(path.startswith("attachments/") for path in bundle)
    assert b"Rows." in bundle["memory-store.json"] and b"Grows mint." in bundle["memory-store.json"]
    statuses = history.statuses(json.loads(bundle["memory-store.json"]))
    assert statuses["Sails on [REDACTED]."] == "archived"
    assert "balcony" not in str([request.body for request in model.requests[asked_before:]])


def test_the_api_docs_work_offline_and_upload_a_file(open_tab, root):
    page = open_tab(root, path="/docs", viewport={"width": 320, "height": 640}).page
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
    assert page.evaluate("document.documentElement.scrollWidth") == 320
