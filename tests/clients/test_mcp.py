"""The MCP server, through the official TypeScript client."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from pam_core import api
from tests.support.conversion import zipped
from tests.support.moving import bundle, conversation, memory, message, store
from tests.support.service import Process, accepts_connections, free_port, pam_command

PROJECT = Path(__file__).parent / "mcp"
pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="Node and npm are not installed")

FACT = {"type": "fact", "content": "Keeps bees.", "quote": "my two beehives"}
HISTORY = bundle(
    store(
        *(memory(f"m{n}", f"Likes tea number {n}. " * 50) for n in range(30)),
        memory("gone", "Likes forbidden tea", status="retracted"),
        memory("private", "Likes forbidden coffee", access={"exportable": False}),
    ),
    conversation(
        "c#1",
        [
            message("1", "How do I winter my two beehives? I live in Tromsø"),
            message("2", "You are a diver. " * 3000, "1", "assistant"),
            message("3", "And the varroa?", "2"),
        ],
        title="Bees",
    ),
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = shutil.copytree(PROJECT, tmp_path_factory.mktemp("mcp") / "client")
    install = ["npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=folder, check=True, capture_output=True)
    (folder / "history.zip").write_bytes(zipped(HISTORY))
    return folder


@contextmanager
def connected(project, *target, negotiation="auto"):
    """Gives the tools by name, and a function that calls one. An error is its text."""
    command = ["node", project / "relay.js", negotiation, *target]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as relay:

        def call(name, **arguments):
            relay.stdin.write(json.dumps({"name": name, "arguments": arguments}).encode() + b"\n")
            relay.stdin.flush()
            result = json.loads(relay.stdout.readline())
            text = result["content"][0]["text"]
            assert len(text) < 30_000
            if result.get("isError"):
                return text
            assert json.loads(text) == result["structuredContent"]
            return result["structuredContent"]

        yield {tool["name"]: tool for tool in json.loads(relay.stdout.readline())}, call


def server(project, *flags):
    return pam_command("pam_service", "mcp", project / "history.zip", *flags)


def read_everything(tools, call):
    assert tools.keys() == {"memories", "conversations", "digest", "search", "fetch"}
    assert all(tool["annotations"]["readOnlyHint"] for tool in tools.values())

    first = call("memories")
    rest = call("memories", cursor=first["next_cursor"])
    assert [m["id"] for m in first["memories"] + rest["memories"]] == [f"m{n}" for n in range(30)]
    assert call("search", query="forbidden")["results"] == []
    assert "Nothing has this id" in call("fetch", id="gone")
    found = call("search", query="tea")
    assert (
        len(found["results"] + call("search", query="tea", cursor=found["next_cursor"])["results"])
        == 30
    )
    assert call("fetch", id=found["results"][0]["id"])["text"].startswith("Likes tea")

    (hit,) = call("search", query="VARROA")["results"]
    chat = call("fetch", id=hit["id"])
    assert hit["url"] and chat["title"] == "Bees" and "And the varroa?" in chat["text"]
    following, pages = call("conversations")["conversations"][0]["id"], []
    while following:
        pages.append(page := call("fetch", id=following))
        following = page["metadata"]["next"]
    assert "beehives" in pages[0]["text"] and pages[-1] == chat

    digest = call("digest")["text"]
    assert "beehives" in digest and "diver" not in digest


@pytest.mark.parametrize("negotiation", ["auto", "initialize"])
def test_reading_over_standard_input_and_output(project, negotiation):
    with connected(project, *server(project), negotiation=negotiation) as (tools, call):
        read_everything(tools, call)


@pytest.mark.parametrize("environment", [{}, {"PAM_MCP_TOKEN": "chosen"}])
def test_reading_over_http_needs_the_token(project, tmp_path, environment):
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"

    def status(**headers):
        return httpx.post(url, json={}, headers=headers, trust_env=False).status_code

    with Process(tmp_path, server(project, "--port", port), **environment) as process:
        process.wait_until(lambda: accepts_connections(port))
        printed = re.findall(r"Bearer (\S{32,})", process.log())
        (token,) = [*environment.values(), *printed]
        with connected(project, url, token) as (tools, call):
            read_everything(tools, call)
        assert {status(), status(Authorization="Bearer"), status(Authorization="Bearer x")} == {401}
        for header in ({"Host": "rebound.example"}, {"Origin": "https://other.example"}):
            assert status(Authorization=f"Bearer {token}", **header) in (403, 421)


def test_what_is_remembered_is_saved_at_once_and_shared_by_two_servers(project, tmp_path):
    saved = tmp_path / "saved.zip"
    command = server(project, "--save", saved)
    with connected(project, *command) as (tools, call), connected(project, *command) as (_, other):
        assert not tools["remember"]["annotations"]["readOnlyHint"]
        assert "quote-not-found" in call("remember", **FACT | {"quote": "You are a diver"})
        assert not saved.exists()

        assert call("remember", **FACT)["is_new"]
        report = api.validate(saved)
        assert (report.valid, report.summary.memories, report.summary.messages) == (True, 1, 0)
        assert call("search", query="keeps bees")["results"][0]["text"] == "Keeps bees."

        assert not other("remember", **FACT)["is_new"]
        other("remember", type="identity", content="Lives in Tromsø.", quote="I live in Tromsø")
        assert call("memories")["total"] == 32


def test_the_lock_file_names_no_download_address():
    assert '"resolved"' not in (PROJECT / "package-lock.json").read_text()
