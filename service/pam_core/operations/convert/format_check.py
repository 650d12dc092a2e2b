"""Notices what a changed export format does to any importer: text that reaches no message."""

from collections import Counter
from typing import Literal

from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.warnings import (
    PROMPTS_EMPTY,
    REPLIES_EMPTY,
    TEXT_IN_METADATA,
    TEXT_MISSING,
)
from pam_core.model.conversation import Message
from pam_core.operations.convert.building import Draft
from pam_core.operations.convert.stray_text import hide_replies, hold_words, is_mostly_stray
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


class FormatCheck:
    """For one importer's records. It gives each warning once, at the first record it concerns."""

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
    is_stray = is_mostly_stray(draft.conversation)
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
    return bool(messages) and not hold_words(messages, messages)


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
    signs["stray prompts"] = hold_words(wordless + replies, messages)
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
    signs["suspect"] = is_pattern or hide_replies(ends, messages)


def _is_pattern(unanswered: int, prompts: int, telling: int) -> bool:
    return unanswered >= telling and 2 * unanswered > prompts


def _count_unanswered(messages: list[Message], empty: list[Message]) -> int:
    """How many prompts got an empty reply, and in no attempt a word."""
    prompt_of: dict[str | None, str | None] = {None: None}
    answered = set()
    for message in messages:
        prompt = message.id if message.role == "user" else prompt_of[message.parent_id]
        prompt_of[message.id] = prompt
        if message.role == "assistant" and message.content and not message.is_thought:
            answered.add(prompt)
    return len({prompt_of[message.id] for message in empty} - answered)
