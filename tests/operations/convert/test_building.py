"""Building a conversation depends on nothing but its arguments, so it may happen anywhere."""

import copy
from datetime import UTC, datetime

from pam_core.importer_kit import Chat, File, Turn
from pam_core.model.conversation import ImportMetadata, Provider, to_json
from pam_core.operations.convert.building import build_conversation

CONTEXT = Provider("claude", "c"), ImportMetadata(), frozenset({"acct-7"})


def troubled_chat():
    """With a missing parent, a cycle, times out of order and an account id to strip."""
    early, late = datetime(2025, 1, 1, tzinfo=UTC), datetime(2025, 2, 1, tzinfo=UTC)
    chat = Chat(id="c", created=late, updated=early, raw={"by": "acct-7"})
    chat.add(Turn("user", "Hi", files=[File(name="a.txt", data=b"a")]), id="1", parent="gone")
    chat.add(Turn("assistant", "Round", raw={"for": "acct-7"}), id="2", parent="3")
    chat.add(Turn("user", "and round"), id="3", parent="2")
    return chat


def test_the_chat_is_left_as_it_was_and_gives_the_same_draft_again():
    chat = troubled_chat()
    before = copy.deepcopy(chat)

    draft = build_conversation(chat, *CONTEXT)

    assert chat == before
    assert build_conversation(chat, *CONTEXT) == draft
    assert [rule.code for rule, _ in draft.warnings] == ["link-repaired", "time-guessed"]
    assert b"acct-7" not in to_json(draft.conversation)
