import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.tab import PATIENCE_MILLISECONDS, PLAIN_HOST, Tab
from tests.support.service import running_service

# The shell is the same engine without the browser's own windows, which cost more than our page.
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
# Without a graphics card, every pixel and every frame of a progress bar costs processor time.
SCREEN = {"viewport": {"width": 800, "height": 600}, "reduced_motion": "reduce"}


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, no other test could start an event loop."""
    chromium = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        flags = [
            "--disable-gpu",
            "--disable-software-rasterizer",
            f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1",
        ]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    with running_service(folder, PAM_ALLOWED_HOSTS=PLAIN_HOST, PAM_CONVERSION_WORKERS=1) as service:
        yield service


@pytest.fixture
def open_tab(browser):
    """Every tab must end with no script error, no blocked content and no request elsewhere."""
    tabs = []

    def open_tab(root, path="/", **context_options):
        tabs.append(Tab(browser.new_context(**SCREEN | context_options).new_page(), root))
        tabs[-1].page.goto(root + path)
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    assert [complaint for tab in tabs for complaint in tab.complaints] == []


@pytest.fixture
def tab(open_tab, service):
    return open_tab(service.url)
