"""Takes out of other conversations what they repeat of a dropped one.

Gemini's exports differ in how they group the same exchanges into chats. Claude logs excerpts of
earlier chats whenever it looks something up in them.
"""

import re

import msgspec

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.encoding import encode
from pam_core.bundles.removals import SECOND, exchange_key, provider_key
from pam_core.leaving_out.chats import Chat, chats_of
from pam_core.leaving_out.redaction import Redaction
from pam_core.model.conversation import Conversation, to_json
from pam_core.model.tree import relinked
from pam_core.redaction import MARK

# In JSON. An excerpt that was cut short ends with its string.
_EXCERPT = re.compile(
    rb"""<chat ur[il]='(?:https://claude\.ai/chat/)?([\w-]+)'"""
    rb"""(?:(?!</chat>)[^"\\]|\\.)*+(?:</chat>)?"""
)


def remove_echoes(bundle: Bundle, redaction: Redaction) -> None:
    for chat in chats_of(bundle) if bundle.removals.dropped else ():
        platform, changed = chat.entry["platform"], None
        if chat.path and platform == "claude":
            changed = _without_excerpts(bundle, chat.path)
        elif chat.path and platform == "gemini" and bundle.removals.exchanges:
            changed = _without_exchanges(bundle, chat, bundle.conversation(chat.path), redaction)
        if chat.path and changed:
            bundle.put(chat.path, encode(changed, bundle.source.runtime))
            chat.entry["message_count"], bundle.has_changed = len(changed.messages), True


def _without_excerpts(bundle: Bundle, path: str) -> Conversation | None:
    def replacement(excerpt: re.Match[bytes]) -> bytes:
        is_dropped = bundle.removals.has_dropped([provider_key("claude", excerpt[1].decode())])
        return MARK.encode() if is_dropped else excerpt[0]

    if b"<chat ur" not in bundle.conversations[path].file.read():
        return None
    after = _EXCERPT.sub(replacement, before := to_json(bundle.conversation(path)))
    return None if after == before else msgspec.json.decode(after, type=Conversation)


def _without_exchanges(
    bundle: Bundle, chat: Chat, conversation: Conversation, redaction: Redaction
) -> Conversation | None:
    """A prompt and its replies have one time."""
    removals, messages = bundle.removals, conversation.messages
    times = {
        prompt.created_at[:SECOND]
        for prompt in messages
        if prompt.role == "user"
        for form in redaction.forms_of(prompt.text)
        if exchange_key(prompt.created_at, form) in removals.exchanges
    }
    gone = {message.id for message in messages if message.created_at[:SECOND] in times}
    if not gone:
        return None
    if messages[0].id in gone:  # This is the dropped chat, or the rest of it.
        removals.dropped.update(chat.keys)
        return None
    conversation.messages = relinked(messages, gone)
    return conversation
