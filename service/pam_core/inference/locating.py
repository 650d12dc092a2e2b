"""Finds quotes among the user's words."""

from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from pam_core.bundles.bundle import Bundle
from pam_core.editing.period import Period
from pam_core.exporter_kit import Conversation
from pam_core.inference.user_words import user_words
from pam_core.spec.instants import epoch_seconds, in_utc
from pam_core.spec.quotes import (
    FIRST_PERSON,
    comparable,
    comparable_quote,
    cuts_a_word,
    is_meaningful,
)

_ALWAYS = Period(None, None)
_SAMPLE_CHARS = 200


class UserMessage(NamedTuple):
    platform: str
    # Both ids are empty for what the user is saying now, in a chat that is not among the inputs.
    conversation_id: str
    id: str
    created_at: str
    # In the comparable form.
    words: str
    # The end of the assistant's question, if this is a short reply to one.
    question: str = ""


class Place(NamedTuple):
    seconds: float
    message: UserMessage
    start: int
    end: int


def may_be_quoted(words: str, question: str) -> bool:
    """A whole message may be short, if it answers a question or speaks of the user."""
    if is_meaningful(comparable(words[:_SAMPLE_CHARS])) or is_meaningful(comparable(words)):
        return True
    return any(map(str.isalnum, words)) and bool(question or FIRST_PERSON.search(words))


def messages_in(conversation: Conversation, period: Period = _ALWAYS) -> list[UserMessage]:
    chat = conversation.provider.name, conversation.id
    return [
        UserMessage(
            *chat, m.id, in_utc(m.created_at) or m.created_at, comparable(text), asked[-50:]
        )
        for m, text, asked in user_words(conversation, period)
    ]


def message_of_now(words: str) -> UserMessage:
    """Stand in for what the user is saying to an assistant, which we cannot see."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return UserMessage("mcp", "", "", now, comparable(words), "?")


def user_messages(bundle: Bundle, period: Period = _ALWAYS) -> Iterator[UserMessage]:
    chats = bundle.map(lambda path: messages_in(bundle.conversation(path), period), "reading")
    return chain.from_iterable(chats)


def locate(quotes: Collection[str], messages: Iterable[UserMessage]) -> dict[str, list[Place]]:
    """Give the earliest and the latest place of each quote that has one, or its only place.

    The quotes are comparable, and distinct.
    """
    places = dict[str, list[Place]]()
    telling = list(filter(is_meaningful, quotes))
    automaton, short = AhoCorasick(telling), set(quotes).difference(telling)
    for message in messages if quotes else ():
        words, seconds = message.words, epoch_seconds(message.created_at)
        matches = automaton.find_matches_as_indexes(words, overlapping=True)
        found: dict[str, Place] = {}
        for number, start, end in matches:
            if telling[number] not in found and not cuts_a_word(words, start, end):
                found[telling[number]] = Place(seconds, message, start, end)
        whole = comparable_quote(words) if short and len(words) < _SAMPLE_CHARS else None
        if whole in short and may_be_quoted(words, message.question):
            found[whole] = Place(seconds, message, 0, len(words))
        for quote, place in found.items():
            every = sorted([*places.get(quote, ()), place])
            places[quote] = every[:1] + every[1:][-1:]
    # There is no telling which question a common reply, such as "yes", was meant to answer.
    return {
        quote: each
        for quote, each in places.items()
        if quote not in short or len({place.message.question for place in each}) == 1
    }
