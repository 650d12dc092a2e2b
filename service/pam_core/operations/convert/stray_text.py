"""Finds prose that a conversation holds in `raw_metadata` and nowhere else."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise

import msgspec

from pam_core.model.conversation import Conversation, Message

# Fields that are meant to stay in the metadata: sources, errors, labels, and text about the chat.
_ASIDE = re.compile(
    r"cit(e|ation)|source|search|reference|error|status|finish|reason$|suggest|follow|related"
    r"|^summary$|title|name$|^(header|products|activityControls|date|label|tags|originator|cwd)$",
    re.IGNORECASE,
)
_LINK_KEYS = frozenset({"url", "uri", "link"})
# The same, in JSON that was saved as a string.
_ENCODED_LINK = re.compile(r'\{[^{]*"(url|uri|link)"')
# Ids, type names, times and links have no two words in a row, and no letter beyond ASCII.
_WORDS = re.compile(r"[A-Za-z][,.:;!?]? +[^\W_]|[^\W\x00-\x7f]|\A[A-Z][a-z]+[.!?]\Z")
_NO_SIGN_OF_WORDS = bytes(set(range(128)) - set(b" !?"))
# Two patterns, since one that begins with a fixed character is found many times faster.
_TAG = re.compile(r"<[^<>]*>")
_ENTITY = re.compile(r"&#?\w+;")
_WORD = re.compile(r"[^\W_]+")
# Beside a message that has text of its own, anything shorter is a label.
_SHORTEST_PASSAGE = 80
_MOST_LETTERS_PER_SPACE = 12
_SAMPLED_MESSAGES = 8
# What the platform or a tool said often comes with a second, structured copy.
_SPEAKERS = ("user", "assistant")

_encode = msgspec.json.Encoder().encode


def hide_replies(ends: list[Message], messages: list[Message]) -> bool:
    """Whether the messages at which exchanges break off hold words that the chat lacks."""
    found = [texts for end in ends if (texts := list(_prose(end.raw_metadata, 1)))]
    if not found:
        return False
    known = _known_pairs(chain.from_iterable(map(_texts_of, messages)))
    sizes = [sum(len(text) for text in texts if not _repeats(text, known)) for texts in found]
    is_answered = any(m.role == "assistant" and m.content and not m.is_thought for m in messages)
    # Among good replies, a few words on a single one are more likely a notice.
    if is_answered and sum(map(bool, sizes)) == 1:
        return max(sizes) >= _SHORTEST_PASSAGE
    return any(sizes)


def hold_words(some: list[Message], messages: list[Message]) -> bool:
    """Whether their metadata has words that no message of the chat has."""
    found = [text for message in some for text in _prose(message.raw_metadata, 1)]
    known = _known_pairs(chain.from_iterable(map(_texts_of, messages if found else ())))
    return not all(_repeats(text, known) for text in found)


def is_mostly_stray(conversation: Conversation) -> bool:
    messages = conversation.messages
    if not any(message.role in _SPEAKERS for message in messages):
        return any(_prose(conversation.raw_metadata, 1))
    if not _may_be_mostly_stray(conversation):
        return False
    spoken = [message for message in messages if message.role in _SPEAKERS]
    kept = [conversation.system_instruction or "", *chain.from_iterable(map(_texts_of, messages))]
    kept_size = sum(map(len, kept))
    has_dialogue = any(message.content for message in messages)
    found = list(_prose(conversation.raw_metadata, _SHORTEST_PASSAGE if has_dialogue else 1))
    for message in spoken:
        found += _prose(message.raw_metadata, _SHORTEST_PASSAGE if message.content else 1)
    if sum(map(len, found)) <= kept_size:
        return False
    known = _known_pairs(kept)
    return sum(len(text) for text in set(found) if not _repeats(text, known)) > kept_size


def _texts_of(message: Message) -> list[str]:
    if not (content := message.content):
        return []
    return [part.text or "" for part in content.parts] if content.parts else [content.text or ""]


def _may_be_mostly_stray(conversation: Conversation) -> bool:
    """A generous estimate from the latest messages, which spares most conversations the walk."""
    latest = conversation.messages[-_SAMPLED_MESSAGES:]
    raw = [message.raw_metadata for message in latest if message.role in _SPEAKERS]
    # Compact JSON adds no spaces of its own.
    data = _encode([conversation.raw_metadata, raw])
    beyond_ascii = 0 if data.isascii() else len(data) - len(data.decode("ascii", "ignore"))
    most = (data.count(b" ") + 1) * _MOST_LETTERS_PER_SPACE + beyond_ascii
    for text in chain.from_iterable(map(_texts_of, latest)):
        if (most := most - len(text)) <= 0:
            return False
    return True


def _prose(metadata: msgspec.Raw, shortest: int) -> Iterator[str]:
    # Most metadata is only ids and times, and so need not be decoded.
    marks = bytes(metadata).replace(b'."', b"!").translate(None, _NO_SIGN_OF_WORDS)
    waiting = [msgspec.json.decode(metadata)] if marks else []
    while waiting:
        value = waiting.pop()
        if type(value) is str:
            if len(value) >= shortest and _has_words(value) and not _ENCODED_LINK.match(value):
                text = _ENTITY.sub(" ", _TAG.sub(" ", value)).strip()
                yield from [text] if len(text) >= shortest else []
        elif type(value) is list:
            waiting += value
        elif type(value) is dict and _LINK_KEYS.isdisjoint(value):
            waiting += [item for key, item in value.items() if item and not _is_aside(key[:64])]


def _has_words(text: str) -> bool:
    # Most strings are ids, on which the pattern is slow.
    return (" " in text or not text.isascii() or text[-1] in ".!?") and bool(_WORDS.search(text))


@lru_cache(maxsize=1024)
def _is_aside(key: str) -> bool:
    return bool(_ASIDE.search(key))


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *_WORD.findall(text)]))


def _known_pairs(texts: Iterable[str]) -> set[tuple[str, str]]:
    return {pair for text in texts for pair in _word_pairs(text)}


def _repeats(text: str, known: set[tuple[str, str]]) -> bool:
    """Whether it is what a message says, in another form, such as the HTML of a reply."""
    pairs = _word_pairs(text)
    return 2 * len(pairs & known) >= len(pairs)
