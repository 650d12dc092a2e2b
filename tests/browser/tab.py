"""A browser tab on the page, and the files that tests hand to it."""

import json
import re
from collections import Counter
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.conversion import unzipped

PATIENCE_MILLISECONDS = 30_000
# Loopback under a name that the browser does not trust, as it would not trust plain HTTP elsewhere.
PLAIN_HOST = "pam.test"
PHONE = {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"}
ROOT = Path(__file__).parents[2]
STORE = ROOT / "examples/memory-store.json"
EXPORT = ROOT / "examples/chatgpt-export.json"
API_WORDS = re.compile(
    r"text_provider|owner_id|max_bytes|redact_words|/v1/|curl|PAM_[A-Z]|parameter is"
    r"|\(s\)|\b1 (?:memories|chats|files)|undefined|\[object"
)

_TRANSFER = """([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
}"""
TUS = {"Tus-Resumable": "1.0.0"}
_REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of (\d+)")


def case(name):
    return sorted((ROOT / "tests/cases" / name / "input").iterdir())


def file(name, content):
    data = content.encode() if isinstance(content, str) else content
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def edited_store():
    """The example store, with its second memory changed as in a text editor."""
    store = json.loads(STORE.read_bytes())
    store["memories"][1]["content"] = "Keeps bees."
    return store


def team_chats(*accounts):
    time = "2026-03-01T10:00:00Z"
    conversations = [
        {
            "uuid": f"chat-{number}",
            "name": "Plans",
            "created_at": time,
            "account": {"uuid": account},
            "chat_messages": [
                {"uuid": f"m-{number}", "sender": "human", "text": "Hello", "created_at": time}
            ],
        }
        for number, account in enumerate(accounts)
    ]
    return json.dumps(conversations)


class Tab:
    def __init__(self, page, root, complaints=None):
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page = page
        self.page.set_default_timeout(PATIENCE_MILLISECONDS)
        self.requests = []
        self.complaints = [] if complaints is None else complaints
        self.expected_statuses = set()
        self.may_lose_connection = False
        self._root = root
        self.page.on("request", self._note_request)
        self.page.on("console", self._note_message)
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))

    def another(self, *, is_duplicate=False):
        """Opens this address in a second tab. A duplicate gets a copy of the session storage."""
        with self.page.context.expect_page() as opened:
            features = "" if is_duplicate else "noopener"
            self.page.evaluate("features => void open(location.href, '_blank', features)", features)
        return Tab(opened.value, self._root, self.complaints)

    def _note_request(self, request):
        self.requests.append(request)
        if not f"{request.url}/".startswith((f"{self._root}/", "data:", "blob:")):
            self.complaints.append(f"request to {request.url}")

    def _note_message(self, message):
        """Chromium logs breaches of the Content-Security-Policy as errors."""
        refusal = _REFUSAL.match(message.text)
        if "net::ERR_" in message.text and self.may_lose_connection:
            return
        if message.type == "error" and not (refusal and int(refusal[1]) in self.expected_statuses):
            self.complaints.append(f"{message.text} at {message.location['url']}")

    def button(self, name):
        """People see no difference between a button and a link that looks like one."""
        main = self.page.locator("main")
        return main.get_by_role("button", name=name).or_(main.get_by_role("link", name=name)).first

    def press(self, *names):
        for name in names:
            self.button(name).click()

    def reach(self, name, key="Tab"):
        """Presses a button with the keyboard alone."""
        expect(self.button(name)).to_be_visible()
        target = self.button(name).element_handle()
        for _ in range(100):
            if target.evaluate("element => element === document.activeElement"):
                return self.page.keyboard.press("Enter")
            self.page.keyboard.press(key)
        raise AssertionError(f"The keyboard does not reach {name!r}.")

    def step(self, name):
        self.page.locator("header, #steps").get_by_role("link", name=name).click()

    def box(self, name):
        return self.page.get_by_role("checkbox", name=name)

    def choose(self, *files):
        self.page.locator("main:not([aria-busy]) [type=file]").first.set_input_files(files)

    def choose_folder(self, path):
        self.page.locator("main:not([aria-busy]) [webkitdirectory]").first.set_input_files(path)

    def drop(self, name, text):
        transfer = self.page.evaluate_handle(_TRANSFER, [name, text])
        self.page.locator("main").dispatch_event("drop", {"dataTransfer": transfer})

    def paste(self, text):
        box = self.page.get_by_label("The assistant’s list")
        box.fill(text)
        self.page.locator("form", has=box).locator(".primary").click()

    def accept(self, writer="claude", label="Accept"):
        self.page.get_by_label("Which assistant").select_option(writer)
        self.press(label)

    def paste_answer(self, text, to="digest"):
        box = self.page.get_by_label(f"Its answer to the {to}")
        box.fill(text)
        self.page.locator("form", has=box).locator(".primary").click()

    def add(self, *files):
        self.step("Bring")
        self.page.locator("[data-step=bring][aria-current]").wait_for()
        self.choose(*files)
        self.press("Convert and review")

    def unfold(self, *labels):
        for label in labels:
            self.page.locator("main:not([aria-busy]) summary", has_text=label).first.click()

    def edit(self, memory, action, words=None):
        self.press(f"Edit: {memory}")
        if words:
            self.page.get_by_label("The memory’s words").fill(words)
        self.finish_editing(action)

    def add_memory(self, words):
        self.press("Add a memory")
        self.page.get_by_label("What should your assistants know").fill(words)
        self.finish_editing("Add it")

    def finish_editing(self, action):
        editor = self.page.locator(".editor")
        editor.get_by_role("button", name=action, exact=True).click()
        expect(editor).to_have_count(0)

    def expect_memories(self, *words, are="memory:not(.retired)"):
        expect(self.page.locator(f"main:not([aria-busy]) .{are} .words")).to_have_text(words)

    def hide(self, words):
        self.press("Private details")
        self.page.get_by_label("Names and other words").fill(words)

    def erase(self, name):
        self.press(name)
        self.page.get_by_role("button", name="Yes, erase").click()
        self.expect_text("Erased.")

    def expect_text(self, text, within="main"):
        expect(self.page.locator(within).first).to_contain_text(text)

    def expect_verdict(self, tone, heading=""):
        expect(self.page.locator(f".verdict.{tone} h1")).to_contain_text(heading)

    def expect_problem(self, code):
        expect(self.page.locator(".reference code").first).to_have_text(code)

    def expect_sound_page(self):
        """Accessible, no wider than the screen, and in a person's words."""
        expect(self.page.locator("main:not([aria-busy]) h1").first).to_be_visible()
        violations = Axe().run(self.page).response["violations"]
        assert [(v["id"], node["html"]) for v in violations for node in v["nodes"]] == []
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not API_WORDS.findall(self.page.locator("main").text_content())

    def rule(self, code):
        return self.page.locator(f"[data-code={code}]")

    def posts(self, route):
        return [r for r in self.requests if r.method == "POST" and r.url.endswith(f"/v1/{route}")]

    def job_url(self):
        """The address of the job that the page asked for last."""
        found = (re.match(r".*/v1/jobs/\w+", request.url) for request in reversed(self.requests))
        return next(filter(None, found))[0]

    def left_on_server(self, service):
        """Counts the jobs and uploads that this tab has made, and that the server still has."""
        found = (re.search(r"/v1/(jobs|uploads)/[\w-]+", request.url) for request in self.requests)
        paths = {match[0]: match[1] for match in found if match}

        def exists(path, kind):
            method = "HEAD" if kind == "uploads" else "GET"
            return service.client.request(method, path, headers=TUS).status_code == 200

        return dict(Counter(kind for path, kind in paths.items() if exists(path, kind)))

    def download(self, name):
        with self.page.expect_download() as download:
            self.press(name)
        return Path(download.value.path()).read_bytes()

    def bundle(self):
        return unzipped(self.download(re.compile("Download (the bundle|your archive)")))

    def store(self):
        return json.loads(self.bundle()["memory-store.json"])

    def copied(self, name):
        self.press(name)
        self.expect_text("Copied.")
        return self.page.evaluate("navigator.clipboard.readText()")
