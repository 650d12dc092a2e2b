"""Helper processes change no byte of a bundle, no word of a report and no error."""

import itertools
import json
import os
import signal
from typing import get_args

import psutil
import pytest
import time_machine

from pam_core import processes as pool
from pam_core.errors import PamError
from pam_core.limits import Limits
from pam_core.operations.convert import preparing
from pam_core.runtime import Runtime
from pam_schemas.options import Destination
from tests.operations.test_filter_redaction import EVERYTHING, PLACES, history
from tests.support.chat_exports import bundle_digests
from tests.support.chatgpt import chat, message
from tests.support.conversion import EXPECTED, as_inputs, case_files, zipped
from tests.support.operations import exported, written_by

# A test's process may have threads of other tests, whose locks no helper takes.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")

CHATS = [
    chat(message("user", f"Question {n}"), message("assistant", "Yes"), id=f"c{n}")
    for n in range(12)
]


@pytest.fixture(autouse=True)
def built_here(monkeypatch):
    """Every record is a batch of its own. Give the ids of the chats that no helper built."""
    ids, build = [], preparing.build_conversation
    monkeypatch.setattr(pool, "BATCH_BYTES", 1)
    monkeypatch.setattr(
        preparing, "build_conversation", lambda c, *rest: ids.append(c.id) or build(c, *rest)
    )
    children = psutil.Process().children()
    yield ids
    assert set(psutil.Process().children()) <= set(children)


def outcome(files, *processes, operation="convert", limits=Limits(), **options):  # noqa: B008
    runtime = Runtime(limits=limits, processes=itertools.cycle(processes).__next__)
    try:
        report, bundle = written_by(operation, as_inputs(files), runtime, **options)
    except PamError as error:
        return str(error)
    return report, bundle_digests(bundle)


@time_machine.travel("2026-01-01", tick=False)  # What has no date takes today's.
@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_gives_the_same(name):
    files, options = case_files(name), EXPECTED[name].get("options", {})
    assert outcome(files, 2, **options) == outcome(files, 1, **options)


def test_every_importer_of_chats_uses_the_helpers(built_here):
    platforms, helped = set(), set()
    for name in EXPECTED:
        built_here.clear()
        result = outcome(case_files(name), 2)
        if not isinstance(result, str) and result[0].conversion.written.get("conversations"):
            found = {use.provider for use in result[0].conversion.importers}
            platforms |= found
            helped |= set() if built_here else found

    assert len(platforms) > 10
    assert helped == platforms


@pytest.mark.parametrize(
    ("processes", "options", "left"),
    [
        ([3], {}, 0),
        ([4, 4, 2, 1], {}, 3),
        ([2], {"strip_ids": True}, 0),
        ([2], {"conversations": False}, 0),
        ([2], {"operation": "merge"}, 0),
    ],
)
def test_any_number_of_processes_gives_the_same(processes, options, left, built_here):
    shared = outcome({"conversations.json": CHATS}, *processes, **options)

    assert len(built_here) == left
    assert shared == outcome({"conversations.json": CHATS}, 1, **options)


def test_repeated_undated_and_broken_chats_keep_their_turn_and_are_built_once(built_here):
    odd = {"title": "Changed", "extra": [1 << 70, 1e-7, 2.0, -0.0, "\u2028"]}
    undated = {"id": "u", "title": "Undated", "mapping": {}}
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-a"}
    with_file = chat(message("user", picture, "See"), id="f")
    chats = [*CHATS[:3], CHATS[0], CHATS[1] | odd, undated, 7, {"mapping": 1}, with_file]
    files = {"e/conversations.json": chats, "e/file-a-cat.txt": "A cat"}

    shared = outcome(files, 2)

    assert (built_here, shared[0].conversion.written["attachments"]) == ([], 1)
    assert shared == outcome(files, 1)


@time_machine.travel("2026-01-01", tick=False)
@pytest.mark.parametrize("operation", ["filter", "merge"])
def test_leaving_things_out_gives_the_same(operation):
    original, ids = history("Zorblat", PLACES, chats=(*"abcdef",))
    other, _ = history("Müllerová", PLACES, chats=(*"efgh",))
    files = {"a.zip": zipped(original), "b.zip": zipped(other)}
    options = EVERYTHING | {"operation": operation, "owner_id": "ada"}
    if operation == "filter":
        options["drop"] = [ids["m"], "attachments/b.csv"]

    assert outcome(files, 3, **options) == outcome(files, 1, **options)


@time_machine.travel("2026-01-01", tick=False)
@pytest.mark.parametrize("to", get_args(Destination))
def test_an_export_gives_the_same(to):
    inputs = as_inputs(case_files("chatgpt-dat-library"))
    inputs += as_inputs({"a.zip": zipped(history("ghp_" + "aB3dE6gH9" * 4, PLACES)[0])})
    runtime = Runtime(processes=lambda: 3)

    assert exported(inputs, to, runtime) == exported(inputs, to)


def test_a_host_that_ignores_its_children_gets_the_same():
    previous = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        shared = outcome({"conversations.json": CHATS}, 2)
    finally:
        signal.signal(signal.SIGCHLD, previous)

    assert shared == outcome({"conversations.json": CHATS}, 1)


def test_the_first_error_is_the_one_that_is_told():
    deep = CHATS[0] | {"extra": json.loads("[" * 30 + "]" * 30)}
    files = {"conversations.json": json.dumps([*CHATS, deep, CHATS[1]])[:-9]}
    limits = Limits(max_json_depth=20)
    assert "PAM_MAX_JSON_DEPTH" in outcome(files, 1, limits=limits)
    assert outcome(files, 4, limits=limits) == outcome(files, 1, limits=limits)


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_a_helper_that_dies_or_hangs_costs_only_time(fate, monkeypatch, built_here):
    build, main = preparing.build_conversation, os.getpid()

    def failing(chat, *rest):
        if chat.id == "c5" and os.getpid() != main:
            os.kill(os.getpid(), fate)
        return build(chat, *rest)

    monkeypatch.setattr(preparing, "build_conversation", failing)
    monkeypatch.setattr(pool, "_PATIENCE_SECONDS", 0.5 if fate == signal.SIGSTOP else 60)
    shared = outcome({"conversations.json": CHATS}, 2)

    assert "c5" in built_here
    assert shared == outcome({"conversations.json": CHATS}, 1)


def test_a_host_that_cannot_fork_converts_alone(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert outcome({"conversations.json": CHATS}, 2) == outcome({"conversations.json": CHATS}, 1)


def test_a_large_export_gets_the_same_checksum_from_a_helper():
    files = {"conversations.json": json.dumps(CHATS) + " " * (8 << 20)}

    assert outcome(files, 2) == outcome(files, 1)
