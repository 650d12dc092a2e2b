"""Logs without chat ids are grouped by a guess, which must not double anything in a merge."""

import pytest

from tests.support.conversion import convert, text_of
from tests.support.moving import STORE, filtered, memory, merge, store
from tests.support.takeout import card, page, record


def log(minutes, chats=""):
    """`chats` has a letter for each exchange, or none at all."""
    records = [
        record(
            f"Prompted Q{n}", f"A{n}", time=f"2026-08-03T07:{n:02}:00.123Z", chats=chats[i : i + 1]
        )
        for i, n in enumerate(minutes)
    ]
    return convert({"MyActivity.json": records[::-1]}, owner_id="ada")


def prompts(result):
    chats = [chat["messages"] for chat in result.conversations]
    assert all(len(chat) == 2 * sum(m["role"] == "user" for m in chat) for chat in chats)
    return sorted([text_of(m) for m in chat if m["role"] == "user"] for chat in chats)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (([10, 11, 12], "aba"), [["Q10", "Q12"], ["Q11"]]),
        (([11, 13], "ab"), [["Q10", "Q12"], ["Q11"], ["Q13"]]),
        (([11, 12, 13], ""), [["Q10"], ["Q11", "Q12", "Q13"]]),
        (([10, 11, 12, 13], ""), [["Q10", "Q11", "Q12", "Q13"]]),
    ],
)
def test_each_exchange_is_kept_once(later, expected):
    old, new = log([10, 11, 12]), log(*later)

    merged = merge(old.files, new.files)

    assert prompts(merged) == expected
    assert prompts(merge(merged.files, old.files)) == expected


@pytest.mark.parametrize("words", [[], ["Q11"]])
@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (([10, 11, 12], "abc"), [["Q12"]]),
        (([11], ""), []),
        (([9, 10, 11, 12], "aaba"), [["Q9", "Q12"]]),
    ],
)
def test_a_dropped_exchange_stays_away_however_it_is_grouped(later, expected, words):
    old = filtered(log([10, 11]).files, redact_words=words)
    mine = filtered(old.files, drop=[old.conversations[0]["id"]])

    assert prompts(merge(mine.files, log(*later).files, redact_words=words)) == expected


def test_a_log_in_html_meets_the_same_in_json():
    html = convert({"MyActivity.html": page(card("Prompted Q10", "A10", chats=""))}, owner_id="ada")

    assert prompts(merge(html.files, log([10]).files)) == [["Q10"]]


@pytest.mark.parametrize("minutes", [[11], [10, 11]])
def test_a_memory_follows_its_message(minutes):
    old = log([10, 11])
    (chat,) = old.conversations
    source = {"message_ref": chat["messages"][2]["id"]}
    fact = memory("m", "Asks.", platform="gemini", chat=chat["id"], provenance=source)
    index = [old.store["conversations_index"][0] | {"derived_memories": ["m"]}]
    files = old.files | {STORE: store(fact, conversations_index=index)}

    merged = merge(files, log(minutes, "ab").files)

    source = merged.by_id["m"]["provenance"]
    (holder,) = (c for c in merged.conversations if c["id"] == source["conversation_ref"])
    assert text_of(holder["messages"][0]) == "Q11"
    assert source["message_ref"] == holder["messages"][0]["id"]
