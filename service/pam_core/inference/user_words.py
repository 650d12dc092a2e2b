"""Finds the user's own words, which are the only evidence for a memory."""

import re
from collections.abc import Iterator

from pam_core.exporter_kit import Conversation, Message
from pam_core.importer_kit.records import PASTED_PARTS

# Every member of such a chat has the role of the user.
_GROUP_CHAT = "group-chat"
_GAP = " […] "
# Inside a line, a tag of HTML only stresses a word, so it needs a name such as programs choose.
_OPENING = re.compile(
    r"(?:^[ \t]*+<|<(?=[^\W_]{1,60}+[-_]))([\w:-]{1,60}+)(?:\s[^<>]{0,500}+)?>", re.MULTILINE
)
_CLOSING = re.compile(r"</([\w:-]{1,60}+)(?: [^<>\n]{0,200}+)?>")


def user_words(conversation: Conversation) -> Iterator[tuple[int, str]]:
    """Give each message's position and words, on every branch.

    Pasted text and text in tags may be anyone's, so a gap takes their place.
    """
    for position, message in enumerate(conversation.messages):
        if message.role == "user" and _GROUP_CHAT not in conversation.tags:
            text = _without_pastes(message)
            pieces = _outside_tags(text) if "</" in text else [text]
            if text := _GAP.join(piece for piece in pieces if piece.strip()):
                yield position, text


def _without_pastes(message: Message) -> str:
    parts = message.content.parts if message.content else ()
    pasted = message.metadata().get(PASTED_PARTS) if parts else None
    if not isinstance(pasted, list):
        return message.text
    numbers = {number for number in pasted if type(number) is int}
    return _GAP.join(part.text or "" for number, part in enumerate(parts) if number not in numbers)


def _outside_tags(text: str) -> Iterator[str]:
    """A block runs to the last tag that closes it, since blocks of one name may be nested."""
    ends = {closing[1]: closing.end() for closing in _CLOSING.finditer(text)}
    position = 0
    for opening in _OPENING.finditer(text):
        if opening.start() >= position and ends.get(opening[1], 0) > opening.end():
            yield text[position : opening.start()]
            position = ends[opening[1]]
    yield text[position:]
