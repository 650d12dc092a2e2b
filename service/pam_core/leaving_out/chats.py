"""A bundle's conversations, with the keys by which a removals file knows them."""

from typing import NamedTuple

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.removals import (
    beginning_key,
    conversation_keys,
    exchange_key,
    exported_keys,
    id_key,
    opening_key,
)
from pam_core.editing.index import entry_for
from pam_core.model import Json

# These tools take in chats from elsewhere, and give them new ids.
_DESTINATIONS = ("open-webui", "librechat")


class Chat(NamedTuple):
    """An index entry with its file. Either may be missing from the bundle."""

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
        """The keys that it may have had under another id, or before it went through an export."""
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
