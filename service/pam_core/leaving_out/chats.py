"""Knows a bundle's conversations by their keys, drops them, and removes their echoes."""

import re
from typing import NamedTuple

import msgspec

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.encoding import encode
from pam_core.bundles.removals import (
    SECOND,
    beginning_key,
    conversation_keys,
    exchange_key,
    exported_keys,
    id_key,
    opening_key,
    provider_key,
)
from pam_core.editing.index import entry_for
from pam_core.model import Json
from pam_core.model.conversation import Conversation, to_json
from pam_core.model.tree import relinked
from pam_core.redaction import MARK, Redactor

# These tools take in chats from elsewhere, and give them new ids.
_DESTINATIONS = ("open-webui", "librechat")
# In JSON. An excerpt that was cut short ends with its string.
_EXCERPT = re.compile(
    rb"""<chat ur[il]='(?:https://claude\.ai/chat/)?([\w-]+)'"""
    rb"""(?:(?!</chat>)[^"\\]|\\.)*+(?:</chat>)?"""
)


class Chat(NamedTuple):
    """Pairs an index entry with its file. Either may be missing from the bundle."""

    entry: Json
    path: str | None
    provider_id: str | None = None
    opening: str = ""
    parents: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return str(self.entry["id"])

    @property
    def keys(self) -> list[str]:
        return conversation_keys(self.entry, self.provider_id)

    @property
    def opening_keys(self) -> list[str]:
        return [opening_key(self.entry, self.opening), beginning_key(self.entry, self.opening)]

    @property
    def earlier_keys(self) -> list[str]:
        """Give the keys that it may have had under another id, or before an export."""
        keys = self.opening_keys[: 2 if self.entry["platform"] in _DESTINATIONS else 1]
        return [*keys, *exported_keys(self.provider_id or "")]


def chats_of(bundle: Bundle) -> list[Chat]:
    entries = {entry["id"]: entry for entry in bundle.store.get("conversations_index", [])}
    chats = []
    for path, outline in bundle.outlines().items():
        head = outline.head
        entry = entries.get(head["id"]) or entry_for(head, path, outline.message_count)
        provider_id = head["provider"].get("conversation_id")
        chats.append(Chat(entry, path, provider_id, outline.opening, outline.parents))
    with_files = {chat.id for chat in chats}
    return chats + [Chat(entry, None) for own, entry in entries.items() if own not in with_files]


def drop_chats(bundle: Bundle, chats: list[Chat], ids: set[str]) -> None:
    removals, dropped = bundle.removals, [chat for chat in chats if chat.id in ids]
    # Two chats may begin alike, and the one that stays must not be taken for the other.
    staying = {key for c in chats if dropped and c.id not in ids for key in c.opening_keys}
    for chat in dropped:
        removals.dropped.update([id_key(chat.id), *chat.keys, *{*chat.opening_keys} - staying])
        if chat.path and chat.entry["platform"] == "gemini" and chat.opening_keys[0] not in staying:
            prompts = (m for m in bundle.conversation(chat.path).messages if m.role == "user")
            removals.exchanges.update(exchange_key(m.created_at, m.text) for m in prompts)


def remove_echoes(bundle: Bundle, redactor: Redactor) -> None:
    """Take out of other conversations what they repeat of a dropped one.

    Gemini's exports differ in how they group the same exchanges into chats. Claude logs excerpts of
    earlier chats whenever it looks something up in them.
    """
    for chat in chats_of(bundle) if bundle.removals.dropped else ():
        platform, changed = chat.entry["platform"], None
        if chat.path and platform == "claude":
            changed = _without_excerpts(bundle, chat.path)
        elif chat.path and platform == "gemini" and bundle.removals.exchanges:
            changed = _without_exchanges(bundle, chat, bundle.conversation(chat.path), redactor)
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
    bundle: Bundle, chat: Chat, conversation: Conversation, redactor: Redactor
) -> Conversation | None:
    """A prompt and its replies have one time."""
    removals, messages = bundle.removals, conversation.messages
    times = {
        prompt.created_at[:SECOND]
        for prompt in messages
        if prompt.role == "user"
        for form in redactor.forms_of(prompt.text)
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
