import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.calls import ROOT

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_docs_page_uploads_a_file_with_a_key_under_a_prefix(deployment):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        requested, errors = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(f"{deployment['PAM_URL']}/docs")

        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill(deployment["PAM_API_KEY"])
        page.get_by_role("button", name="Apply credentials").click()
        page.get_by_role("button", name="Close", exact=True).click()

        operation = page.locator("#operations-uploads-validate")
        operation.locator(".opblock-summary-control").click()
        operation.locator("input[type=file]").set_input_files(ROOT / "examples/memory-store.json")
        operation.get_by_role("button", name="Execute").click()
        answer = operation.locator(".live-responses-table")
        expect(answer).to_contain_text('"valid": true', timeout=30_000)

    assert errors == []
    assert [url for url in requested if not url.startswith((deployment["PAM_URL"], "blob:"))] == []
