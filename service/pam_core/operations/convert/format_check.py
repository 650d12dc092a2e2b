"""Notices what a changed export format does to any importer: text that reaches no message."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import Literal

import msgspec

from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.warnings import (
    PROMPTS_EMPTY,
    REPLIES_EMPTY,
    TEXT_IN_METADATA,
    TEXT_MISSING,
)
from pam_core.model.conversation import Conversation, Message
from pam_core.operations.convert.building import Draft
from pam_core.reporting.rules import Rule

# People stop a reply now and then, or retry one that fails. This many prompts are no accident.
_TELLING_IN_A_CHAT = 3
_TELLING_IN_AN_EXPORT = 2
_TELLING_WITHOUT_REPLIES = 10
_WHY = "The provider may have changed its format."


Sign = Literal[
    "prompts",
    "unanswered",
    "replies",
    "loose ends",
    "empty replies",
    "messages",
    "stray records",
    # Prompts with words or files; and if there are none, how much that tells.
    "filled prompts",
    "missing prompts",
    "blank",
    # These tell of a change whatever the rest of the export is like.
    "suspect",
    "mostly stray",
    "stray prompts",
]
# How strongly one conversation shows each sign.
Signs = dict[Sign, int]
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


class FormatCheck:
    """Checks one importer's records. It gives each warning once, at the first record concerned."""

    def __init__(self) -> None:
        self._total: Counter[Sign] = Counter()
        self._conversations: Counter[Sign] = Counter()
        self._first: dict[Sign, Place] = {}

    def add(self, signs: Signs, place: Place) -> None:
        for sign, count in signs.items():
            if count:
                self._total[sign] += count
                self._conversations[sign] += 1
                self._first.setdefault(sign, place)

    def conclude(self, log: ConversionLog) -> None:
        def warn(sign: Sign, rule: Rule, message: str) -> None:
            if sign in self._first:
                more = self._conversations[sign] - 1
                chats = f"this conversation and {more:,} more" if more else "this conversation"
                log.warn(self._first[sign], rule, message.format(chats))

        total = self._total
        warn("blank", TEXT_MISSING, "The export has no text for {}.")

        sign: Sign = "suspect"
        if total["prompts"] >= _TELLING_WITHOUT_REPLIES and not total["replies"]:
            sign = "loose ends"
        elif _is_pattern(total["unanswered"], total["prompts"], _TELLING_IN_AN_EXPORT):
            sign = "empty replies"
        warn(sign, REPLIES_EMPTY, "Replies came out empty in {}. " + _WHY)

        all_lost = not total["filled prompts"] and total["missing prompts"] >= _TELLING_IN_AN_EXPORT
        sign = "missing prompts" if all_lost and not total["stray prompts"] else "stray prompts"
        warn(sign, PROMPTS_EMPTY, "Prompts came out empty in {}. " + _WHY)

        sign = "mostly stray" if total["mostly stray"] or total["messages"] else "stray records"
        warn(sign, TEXT_IN_METADATA, "Most of the text of {} is only in raw_metadata. " + _WHY)


def signs_in(draft: Draft) -> Signs:
    is_stray = _is_mostly_stray(draft.conversation)
    if not is_stray and _is_blank(draft):
        return {"blank": 1, "messages": 1}
    signs: Signs = {"mostly stray": is_stray, "messages": 1, "filled prompts": 1, "prompts": 0}
    # Prompts and wordless replies after which neither the assistant nor a tool goes on.
    loose_ends: dict[str | None, Message] = {}
    wordless: list[Message] = []
    for message in draft.conversation.messages:
        if message.role == "user":
            signs["prompts"] += 1
            loose_ends[message.id] = message
            if not message.content:
                wordless.append(message)
            continue
        loose_ends.pop(message.parent_id, None)
        if message.role == "assistant":
            signs["replies"] = 1
            # Thinking may survive a change that takes the answer after it.
            if (message.is_thought or not message.content) and not message.tool_calls:
                loose_ends[message.id] = message
    if loose_ends:
        _judge(list(loose_ends.values()), draft, signs)
    if wordless or not signs["prompts"]:
        _judge_prompts(wordless, draft, signs)
    return signs


def _is_blank(draft: Draft) -> bool:
    """Tell whether the export itself has no word of the chat."""
    conversation, messages = draft.conversation, draft.conversation.messages
    if conversation.title or draft.files or any(m.content or m.tool_calls for m in messages):
        return False
    return bool(messages) and not _hold_words(messages, messages)


def _judge_prompts(wordless: list[Message], draft: Draft, signs: Signs) -> None:
    messages = draft.conversation.messages
    empty = {message.id for message in wordless} - {message.id for message, _ in draft.files}
    signs["filled prompts"] = signs["prompts"] > len(empty)
    if not messages:
        values = draft.conversation.metadata().values()
        signs["messages"] = 0
        signs["stray records"] = any(type(v) is list and dict in map(type, v) for v in values)
        return
    # Where one record holds a whole exchange, a prompt that was not found stays on its reply.
    replies = [message for message in messages if message.parent_id in empty]
    if not signs["prompts"] and messages[0].role == "assistant" and len(messages) > 1:
        replies = messages[:1]
    signs["stray prompts"] = _hold_words(wordless + replies, messages)
    if not signs["filled prompts"] and any(m.role == "assistant" and m.content for m in messages):
        # One chat may begin with a reply. An empty prompt tells by itself.
        openers = sum(m.role == "assistant" and not m.parent_id for m in messages)
        signs["missing prompts"] = _TELLING_IN_AN_EXPORT * signs["prompts"] + openers


def _judge(ends: list[Message], draft: Draft, signs: Signs) -> None:
    signs["loose ends"] = 1
    messages = draft.conversation.messages
    with_files = {message.id for message, _ in draft.files}
    # Where one record holds a whole exchange, a reply that was not found stays on its prompt.
    ends = [end for end in ends if end.role == "user" or end.id not in with_files]
    if empty := [end for end in ends if end.role == "assistant"]:
        signs["empty replies"] = 1
        signs["unanswered"] = _count_unanswered(messages, empty)
    is_pattern = _is_pattern(signs.get("unanswered", 0), signs["prompts"], _TELLING_IN_A_CHAT)
    signs["suspect"] = is_pattern or _hide_replies(ends, messages)


def _is_pattern(unanswered: int, prompts: int, telling: int) -> bool:
    return unanswered >= telling and 2 * unanswered > prompts


def _count_unanswered(messages: list[Message], empty: list[Message]) -> int:
    """Count the prompts that got an empty reply, and in no attempt a word."""
    prompt_of: dict[str | None, str | None] = {None: None}
    answered = set()
    for message in messages:
        prompt = message.id if message.role == "user" else prompt_of[message.parent_id]
        prompt_of[message.id] = prompt
        if message.role == "assistant" and message.content and not message.is_thought:
            answered.add(prompt)
    return len({prompt_of[message.id] for message in empty} - answered)


def _hide_replies(ends: list[Message], messages: list[Message]) -> bool:
    """Tell whether the messages at which exchanges break off hold words that the chat lacks."""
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


def _hold_words(some: list[Message], messages: list[Message]) -> bool:
    """Tell whether their metadata has words that no message of the chat has."""
    found = [text for message in some for text in _prose(message.raw_metadata, 1)]
    known = _known_pairs(chain.from_iterable(map(_texts_of, messages if found else ())))
    return not all(_repeats(text, known) for text in found)


def _is_mostly_stray(conversation: Conversation) -> bool:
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
    """Tell whether it is what a message says in another form, such as the HTML of a reply."""
    pairs = _word_pairs(text)
    return 2 * len(pairs & known) >= len(pairs)
