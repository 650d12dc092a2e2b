"""Notices what a changed export format does to any importer: text that reaches no message."""

from dataclasses import dataclass

from msgspec import Struct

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

# People stop a reply now and then, or retry one that fails. This many prompts are no accident.
_TELLING_IN_A_CHAT = 3
_TELLING_IN_AN_EXPORT = 2
_TELLING_WITHOUT_REPLIES = 10
_WHY = "The provider may have changed its format."


class Signs(Struct):
    """What one conversation shows."""

    prompts: int = 0
    unanswered: int = 0
    has_replies: bool = False
    has_loose_ends: bool = False
    has_empty_replies: bool = False
    is_suspect: bool = False
    is_mostly_stray: bool = False
    has_messages: bool = True
    has_stray_records: bool = False
    # Whether any prompt has words or files; if none has, how much that tells.
    has_prompts: bool = True
    missing_prompts: int = 0
    has_stray_prompts: bool = False
    is_blank: bool = False


@dataclass
class _Tally:
    first: Place | None = None
    conversations: int = 0

    def add(self, place: Place) -> None:
        self.first = self.first or place
        self.conversations += 1

    def __str__(self) -> str:
        more = self.conversations - 1
        return f"this conversation and {more:,} more" if more else "this conversation"


class FormatCheck:
    """For one importer's records. It gives each warning once, at the first record it concerns."""

    def __init__(self) -> None:
        self._prompts = self._unanswered = self._missing_prompts = 0
        self._has_messages = self._has_prompts = self._has_replies = False
        self._with_loose_ends = _Tally()
        self._with_empty_replies = _Tally()
        self._without_prompts = _Tally()
        self._with_stray_records = _Tally()
        self._blank = _Tally()
        # Those that tell of a change whatever the rest of the export is like.
        self._suspect = _Tally()
        self._mostly_stray = _Tally()
        self._with_stray_prompts = _Tally()

    def add(self, signs: Signs, place: Place) -> None:
        self._prompts += signs.prompts
        self._unanswered += signs.unanswered
        self._missing_prompts += signs.missing_prompts
        self._has_messages |= signs.has_messages
        self._has_prompts |= signs.has_prompts
        self._has_replies |= signs.has_replies
        for tally, applies in (
            (self._with_loose_ends, signs.has_loose_ends),
            (self._with_empty_replies, signs.has_empty_replies),
            (self._suspect, signs.is_suspect),
            (self._mostly_stray, signs.is_mostly_stray),
            (self._without_prompts, signs.missing_prompts),
            (self._with_stray_prompts, signs.has_stray_prompts),
            (self._with_stray_records, signs.has_stray_records),
            (self._blank, signs.is_blank),
        ):
            if applies:
                tally.add(place)

    def conclude(self, log: ConversionLog) -> None:
        if self._blank.first:
            log.warn(self._blank.first, TEXT_MISSING, f"The export has no text for {self._blank}.")
        if self._prompts >= _TELLING_WITHOUT_REPLIES and not self._has_replies:
            empty = self._with_loose_ends
        elif self._unanswered >= _TELLING_IN_AN_EXPORT and 2 * self._unanswered > self._prompts:
            empty = self._with_empty_replies
        else:
            empty = self._suspect
        if empty.first:
            log.warn(empty.first, REPLIES_EMPTY, f"Replies came out empty in {empty}. {_WHY}")
        lost = self._with_stray_prompts
        if not (lost.first or self._has_prompts) and self._missing_prompts >= _TELLING_IN_AN_EXPORT:
            lost = self._without_prompts
        if lost.first:
            log.warn(lost.first, PROMPTS_EMPTY, f"Prompts came out empty in {lost}. {_WHY}")
        stray = self._mostly_stray
        if not (stray.first or self._has_messages):
            stray = self._with_stray_records
        if stray.first:
            message = f"Most of the text of {stray} is only in raw_metadata. {_WHY}"
            log.warn(stray.first, TEXT_IN_METADATA, message)


def signs_in(draft: Draft) -> Signs:
    if _is_blank(draft):
        return Signs(is_blank=True, has_prompts=False)
    signs = Signs(is_mostly_stray=is_mostly_stray(draft.conversation))
    # Prompts and wordless replies after which neither the assistant nor a tool goes on.
    loose_ends: dict[str | None, Message] = {}
    wordless: list[Message] = []
    for message in draft.conversation.messages:
        if message.role == "user":
            signs.prompts += 1
            loose_ends[message.id] = message
            if not message.content:
                wordless.append(message)
            continue
        loose_ends.pop(message.parent_id, None)
        if message.role == "assistant":
            signs.has_replies = True
            # Thinking may survive a change that takes the answer after it.
            if (message.is_thought or not message.content) and not message.tool_calls:
                loose_ends[message.id] = message
    if loose_ends:
        _judge(list(loose_ends.values()), draft, signs)
    if wordless or not signs.prompts:
        _judge_prompts(wordless, draft, signs)
    return signs


def _is_blank(draft: Draft) -> bool:
    """Tell whether the export itself has no word of the chat."""
    conversation, messages = draft.conversation, draft.conversation.messages
    if conversation.title or draft.files or any(m.content or m.tool_calls for m in messages):
        return False
    return bool(messages) and not (hold_words(messages, messages) or is_mostly_stray(conversation))


def _judge_prompts(wordless: list[Message], draft: Draft, signs: Signs) -> None:
    messages = draft.conversation.messages
    empty = {message.id for message in wordless} - {message.id for message, _ in draft.files}
    signs.has_prompts = signs.prompts > len(empty)
    if not messages:
        values = draft.conversation.metadata().values()
        signs.has_messages = False
        signs.has_stray_records = any(type(v) is list and dict in map(type, v) for v in values)
        return
    # Where one record holds a whole exchange, a prompt that was not found stays on its reply.
    replies = [message for message in messages if message.parent_id in empty]
    if not signs.prompts and messages[0].role == "assistant" and len(messages) > 1:
        replies = messages[:1]
    signs.has_stray_prompts = hold_words(wordless + replies, messages)
    if not signs.has_prompts and any(m.role == "assistant" and m.content for m in messages):
        # One chat may begin with a reply. An empty prompt tells by itself.
        openers = sum(m.role == "assistant" and not m.parent_id for m in messages)
        signs.missing_prompts = _TELLING_IN_AN_EXPORT * signs.prompts + openers


def _judge(ends: list[Message], draft: Draft, signs: Signs) -> None:
    signs.has_loose_ends = True
    messages = draft.conversation.messages
    with_files = {message.id for message, _ in draft.files}
    # Where one record holds a whole exchange, a reply that was not found stays on its prompt.
    ends = [end for end in ends if end.role == "user" or end.id not in with_files]
    if empty := [end for end in ends if end.role == "assistant"]:
        signs.has_empty_replies = True
        signs.unanswered = _count_unanswered(messages, empty)
    is_pattern = signs.unanswered >= _TELLING_IN_A_CHAT and 2 * signs.unanswered > signs.prompts
    signs.is_suspect = is_pattern or hide_replies(ends, messages)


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
