"""Finds the user's own words, which are the only evidence for a memory, and quotes among them."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import chain
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from pam_core.bundles.bundle import Bundle
from pam_core.exporter_kit import Conversation, Message, Tree
from pam_core.exporter_kit.memories import FROM_BEFORE
from pam_core.importer_kit.records import PASTED_PARTS
from pam_core.inference.requests import DATA_WARNING
from pam_core.spec.instants import Period, epoch_seconds, in_utc
from pam_core.spec.quotes import (
    FIRST_PERSON,
    comparable,
    comparable_quote,
    cuts_a_word,
    is_meaningful,
)

# Every member of such a chat has the role of the user.
_GROUP_CHAT = "group-chat"
GAP = " […] "
# Our own texts, once pasted into a chat, would give old facts a new date.
_OURS = (DATA_WARNING, FROM_BEFORE, "Between the chats tags is what I wrote in past chats")
_OUR_TAGS = re.compile(r"<(?=\s?/?\s?(?:chats|memories))", re.IGNORECASE)
_LONGEST_REPLY = 80
_NEAR_THE_END = 200
# Inside a line, a tag of HTML only stresses a word, so it needs a name such as programs choose.
_OPENING = re.compile(
    r"(?:^[ \t]*+<|<(?=[^\W_]{1,60}+[-_]))([\w:-]{1,60}+)(?:\s[^<>]{0,500}+)?>", re.MULTILINE
)
_CLOSING = re.compile(r"</([\w:-]{1,60}+)(?: [^<>\n]{0,200}+)?>")
_ALWAYS = Period(None, None)
_SAMPLE_CHARS = 200


class Said(NamedTuple):
    message: Message
    text: str
    # For a short reply: what the assistant had written, up to the end of its question.
    question: str


def user_words(conversation: Conversation, period: Period) -> Iterator[Said]:
    """Give the words of each message in that period, on every branch.

    Pasted text and text in tags may be anyone's, so a gap takes their place.
    """
    tree = cache(lambda: Tree(conversation))
    for message in conversation.messages if _GROUP_CHAT not in conversation.tags else ():
        if message.role == "user" and not (
            period.start and period.begins_after(message.created_at)
        ):
            text = _without_pastes(message)
            pieces = _outside_tags(text) if "<" in text else [text]
            text = GAP.join(piece for piece in pieces if piece.strip())
            if text and not any(ours in text for ours in _OURS):
                before = tree().parent(message) if len(text) <= _LONGEST_REPLY else None
                yield Said(message, text, _question_in(before) if before else "")


def one_line(text: str) -> str:
    """Keep a text from passing for a heading, a memory, or the end of the data."""
    return _OUR_TAGS.sub("‹", " ".join(text.split()))


def _question_in(message: Message) -> str:
    """Give a reply up to its last question mark, if that stands near its end."""
    text = message.text if message.role == "assistant" else ""
    start = max(0, len(text) - _NEAR_THE_END)
    return text[: 1 + max(text.rfind(mark, start) for mark in "?？؟")]


def _without_pastes(message: Message) -> str:
    parts = message.content.parts if message.content else ()
    pasted = message.metadata().get(PASTED_PARTS) if parts else None
    if not isinstance(pasted, list):
        return message.text
    numbers = {number for number in pasted if type(number) is int}
    return GAP.join(part.text or "" for number, part in enumerate(parts) if number not in numbers)


def _outside_tags(text: str) -> Iterator[str]:
    """A block runs to the last tag that closes it, since blocks of one name may be nested."""
    ends = {closing[1]: closing.end() for closing in _CLOSING.finditer(text)}
    position = 0
    for opening in _OPENING.finditer(text):
        is_whole = opening[0].endswith("/>")
        if opening.start() >= position and (is_whole or ends.get(opening[1], 0) > opening.end()):
            yield text[position : opening.start()]
            position = opening.end() if is_whole else ends[opening[1]]
    yield text[position:]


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
