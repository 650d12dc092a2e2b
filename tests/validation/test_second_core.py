"""Sharing the work with a forked process changes nothing in the outcome."""

import os

import pytest

from pam_core import processes
from pam_core.errors import LimitExceeded
from pam_core.runtime import Runtime
from tests.support.validation import ABSENT, bundle, changed, conversation, memory, store, validate

TWO_CORES = Runtime(processes=lambda: 2)
LONG = "word " * 400


def outcome(file, runtime):
    try:
        report = validate(file, runtime)
    except LimitExceeded as refusal:
        return str(refusal)
    return report


def large_store(changes):
    memories = [memory(f"n{n}", f"{LONG}{n}") for n in range(1200)]
    return changed(store({"memories": store()["memories"] + memories}), changes)


@pytest.fixture
def forks(monkeypatch):
    count, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: count.append(1) or fork())
    return count


@pytest.mark.parametrize("spoilt", [b"{", b"[" * 500 + b"]" * 500, conversation({"title": 7})])
def test_for_a_bundle_of_many_conversations(spoilt, forks, monkeypatch):
    monkeypatch.setattr(processes, "BATCH_BYTES", 10_000)
    chats = {f"conversations/{n:03}.json": conversation({"id": f"x{n}"}) for n in range(120)}
    archive = bundle(chats | {"conversations/010.json": b"[", "conversations/110.json": spoilt})

    assert outcome(archive, TWO_CORES) == outcome(archive, Runtime())
    assert len(forks) == 2


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"memories/900/content": "Edited."},
        {"memories/900/summary": None},
        {"memories/900/id": "n1"},
        {"memories/900/id": ABSENT},
        {"memories/900": 7},
        {"memories/900/content": "\ud800"},
        {"memories/5/metadata": {"n": 2**60}, "memories/900/type": "hunch"},
        {"memories/5/metadata": {"n": [2**60] * 150}, "memories/900/status": "superseded"},
        {"integrity/total_memories": 1},
        {"integrity": []},
    ],
)
def test_for_a_large_store(changes, forks):
    document = large_store(changes)

    assert outcome(document, TWO_CORES) == outcome(document, Runtime())
    assert len(forks) == 1


def test_when_no_process_can_be_forked(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    document = large_store({"memories/900/content": "Edited."})

    assert outcome(document, TWO_CORES) == outcome(document, Runtime())
