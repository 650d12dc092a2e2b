"""What becomes of an index that outgrows its cache."""

import errno

import pytest

from pam_core import api
from pam_core.browsing import database
from pam_core.browsing.listing import Listing
from pam_core.browsing.search import Search
from pam_core.bundles.bundle import Bundle
from pam_core.bundles.reader import open_bundles
from pam_core.sources import open_source
from pam_core.sources.scratch import Scratch
from pam_schemas.options import SearchRequest
from tests.support.moving import as_input, bundle, conversation, memory, message, store

# The index writes its first pages once it holds 8 MB of words.
TEXTS = [" ".join(f"w{chat}x{n}" for n in range(5000)) + " zebra crossing" for chat in range(60)]
CHATS = bundle(store(), *(conversation(str(n), [message("1", t)]) for n, t in enumerate(TEXTS)))


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    monkeypatch.setattr(database, "_SETUP", database._SETUP + "PRAGMA cache_size = 4;")


def full_disk(scratch, pieces):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_it_is_encrypted_on_disk_and_needs_no_more_room_once_built(monkeypatch):
    written, spill = [], Scratch._spill
    monkeypatch.setattr(Scratch, "_spill", lambda s: (written.append(bytes(s._newest)), spill(s)))
    with open_source([as_input(CHATS)]) as source:
        index = Search(Listing(Bundle.read(open_bundles(source).bundles[0])))
        monkeypatch.setattr(Scratch, "add", full_disk)
        index.set_memories([memory("old", "Rides a zebra")])
        index.set_memories([memory("new", "Feeds a zebra")])
        queries = ['"w3x7 w3x8"', '"w3x8 w3x7"', '"zebra crossing"', "zebras", "rides", "feeds"]
        totals = [index.search(SearchRequest(query=query)).total for query in queries]

    assert totals == [1, 0, 60, 61, 0, 1]
    assert written and not any(b"zebra" in data for data in written)


def test_a_full_disk_is_named(monkeypatch):
    monkeypatch.setattr(Scratch, "add", full_disk)
    with pytest.raises(OSError, match="No space"):
        api.search(as_input(CHATS), query="zebra")
