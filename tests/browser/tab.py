"""A browser tab on the upload page, and the files that tests hand to it."""

import io
import json
import re
import zipfile
from pathlib import Path

from playwright.sync_api import expect

PATIENCE_MILLISECONDS = 30_000
ROOT = Path(__file__).parents[2]
STORE = ROOT / "examples/memory-store.json"
EXPORT = ROOT / "examples/chatgpt-export.json"
MARKUP = "<img src=x onerror=alert(1)><b>&amp;"

_REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of (\d+)")


def case(name):
    return sorted((ROOT / "tests/cases" / name / "input").iterdir())


def file(name, content):
    data = content.encode() if isinstance(content, str) else content
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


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
    def __init__(self, context, root):
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MILLISECONDS)
        self.requests = []
        self.complaints = []
        self.expected_statuses = set()
        self._root = root
        self.page.on("request", self._note_request)
        self.page.on("console", self._note_message)
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))

    def _note_request(self, request):
        self.requests.append(request)
        if not f"{request.url}/".startswith((f"{self._root}/", "data:", "blob:")):
            self.complaints.append(f"request to {request.url}")

    def _note_message(self, message):
        """Chromium logs breaches of the Content-Security-Policy as errors."""
        refusal = _REFUSAL.match(message.text)
        if message.type == "error" and not (refusal and int(refusal[1]) in self.expected_statuses):
            self.complaints.append(f"{message.text} at {message.location['url']}")

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def choose(self, *files):
        self.page.locator("input[type=file]").first.set_input_files(files)

    def submit(self):
        self.page.locator("main form .primary").click()

    def send(self, *files, action=None):
        if files:
            self.choose(*files)
        if action:
            self.page.locator(f"[name=action][value={action}]").check()
        self.submit()

    def expect_suggestion(self, action):
        expect(self.page.locator("[name=action]:checked")).to_have_value(action)

    def expect_verdict(self, tone):
        expect(self.page.locator(f".verdict.{tone}")).to_be_visible()

    def expect_problem(self, code):
        expect(self.page.locator(".reference code").first).to_have_text(code)

    def expect_start(self):
        expect(self.page.locator(".panel")).to_be_visible()

    def rule(self, code):
        return self.page.locator(f"[data-code={code}]")

    def job_url(self):
        """The address of the job that the page asked for last."""
        found = (re.match(r".*/v1/jobs/\w+", request.url) for request in reversed(self.requests))
        return next(filter(None, found))[0]

    def downloaded_store(self):
        with self.page.expect_download() as download:
            self.page.get_by_text("Download the bundle").click()
        assert download.value.suggested_filename.endswith(".zip")
        with zipfile.ZipFile(download.value.path()) as bundle:
            return json.loads(bundle.read("memory-store.json"))

    def copied_text(self):
        self.button("Copy for my assistant").click()
        expect(self.page.locator(".handover [role=status]")).to_contain_text("Copied")
        return self.page.evaluate("navigator.clipboard.readText()")
