"""A very large chat is decoded, encoded and checked in pieces, with the same result."""

import json

import pytest

from pam_core.errors import PamError
from pam_core.importer_kit import export
from pam_core.limits import Limits
from pam_core.runtime import Runtime
from tests.support.chat_exports import bundle_digests
from tests.support.chatgpt import chat, message
from tests.support.conversion import CONVERTED, EXPECTED, as_inputs, case_files, convert
from tests.support.operations import written_by


@pytest.fixture
def whole_and_in_pieces(monkeypatch):
    def outcome(files, runtime, options):
        try:
            report, bundle = written_by("convert", as_inputs(files), runtime, **options)
        except PamError as error:
            return str(error)
        return report, bundle_digests(bundle)

    def both(files, runtime=Runtime(), **options):  # noqa: B008
        whole = outcome(files, runtime, options)
        monkeypatch.setattr(export, "LARGE_RECORD_BYTES", 0)
        return whole, outcome(files, runtime, options)

    return both


@pytest.mark.parametrize("name", [n for n in CONVERTED if n.startswith(("chatgpt", "claude-b"))])
def test_a_case_gives_the_same_bundle_and_report(name, whole_and_in_pieces):
    whole, pieces = whole_and_in_pieces(case_files(name), **EXPECTED[name].get("options", {}))
    assert pieces == whole


@pytest.mark.parametrize("flaw", [rb"\ud83d", b"\xe9", b"\t", b'", "x": NaN, "y": "'])
@pytest.mark.parametrize("where", [b"Hello", b"n1", b"current"])
def test_a_flaw_is_mended_alike(flaw, where, whole_and_in_pieces):
    talk = chat(message("user", "Hello"), *[message("assistant", "Hi")] * 3, current_node="n2")
    text = json.dumps([talk, talk | {"title": '"messages":['}]).encode()
    whole, pieces = whole_and_in_pieces({"conversations.json": text.replace(where, where + flaw)})
    assert pieces == whole


def test_a_chat_of_thousands_of_messages_is_written_whole():
    said = [f"Line {number}" for number in range(4500)]
    talk = chat(*(message("user", text) for text in said), title='"messages":[')

    (written,) = convert({"conversations.json": [talk]}).conversations

    assert written["title"] == '"messages":['
    assert [each["content"]["text"] for each in written["messages"]] == said


@pytest.mark.parametrize("depth", range(1, 9))
def test_the_limit_on_nesting_is_the_same(depth, whole_and_in_pieces):
    files = {"conversations.json": [chat(message("user", "Hello"))]}
    whole, pieces = whole_and_in_pieces(files, Runtime(limits=Limits(max_json_depth=depth)))
    assert pieces == whole
