"""Keeps what operations need to know of a valid conversation without reading it again."""

from typing import Any, NamedTuple

import msgspec

from pam_core.documents.decoding import without_surrogates
from pam_core.documents.layout import resolve_ref
from pam_core.documents.reading import Batch
from pam_core.model import is_bio
from pam_core.reporting.rules import encodable

_FIELDS = ("id", "provider", "title", "temporal")
# The opening is shorter than any provider cuts a message. Removals files hold hashes of it.
_OPENING_CHARACTERS = 60
_LONGEST_PATH = 4096
# Where in `raw_metadata` a subagent's transcript names the session that started it.
_PARENT_PLACES = (
    ("parent_session_id",),
    ("parent_thread_id",),
    ("forked_from_id",),
    ("session_id",),
    ("source", "subagent", "thread_spawn", "parent_thread_id"),
)


class Outline(NamedTuple):
    id: str
    # As JSON it takes a third of the memory, and a history has many thousands of outlines.
    encoded_head: bytes
    message_count: int
    # How the user's first message begins.
    opening: str
    # The paths that its messages name, whether or not the bundle has those files.
    files: tuple[str, ...]
    # For a subagent: the provider's ids of the sessions that started it.
    parents: tuple[str, ...]
    has_leap_second: bool
    # Whether it calls `bio`, the tool by which ChatGPT saves and forgets memories.
    calls_bio: bool

    @property
    def head(self) -> dict[str, Any]:
        """Give the conversation's id, provider, title, times and tags."""
        return msgspec.json.decode(self.encoded_head)  # type: ignore[no-any-return]


class Outliner:
    """Takes a conversation in batches that the schema pass has found no fault in."""

    def __init__(self) -> None:
        self._tags: list[str] = []
        self._count = 0
        self._opening: str | None = None
        self._files: dict[str, None] = {}
        self._has_leap_second = self._calls_bio = False

    def add(self, batch: Batch) -> None:
        if batch.field == "tags":
            self._tags += batch.items
        if batch.field != "messages":
            return
        self._count += len(batch.items)
        for message in batch.items:
            content = message.get("content", {})
            if self._opening is None and message["role"] == "user":
                texts = (part.get("text") for part in (content, *content.get("parts", ())))
                self._opening = "\n".join(filter(None, texts))[:_OPENING_CHARACTERS]
            if "attachments" in message or "parts" in content:
                self._add_files([*message.get("attachments", ()), *content.get("parts", ())])
            if message["created_at"][17] == "6":
                self._has_leap_second = True
            for call in message.get("tool_calls", ()):
                self._calls_bio |= is_bio(call["name"])

    def finish(self, conversation: dict[str, Any]) -> Outline:
        head = {field: conversation[field] for field in _FIELDS if field in conversation}
        head["tags"] = self._tags
        try:
            data = msgspec.json.encode(head)
        except UnicodeEncodeError:  # half a surrogate pair
            data = msgspec.json.encode(head := without_surrogates(head))
        data = bytes(memoryview(data))  # The encoder leaves spare room, which a copy does not have.
        imported = conversation.get("import_metadata", {}).get("imported_at")
        times = filter(None, [*head["temporal"].values(), imported])
        has_leap_second = self._has_leap_second or any(time[17] == "6" for time in times)
        parents = _parents(conversation.get("raw_metadata")) if "subagent" in self._tags else ()
        opening, files = encodable(self._opening or ""), tuple(self._files)
        return Outline(
            head["id"], data, self._count, opening, files, parents, has_leap_second, self._calls_bio
        )

    def _add_files(self, holders: list[dict[str, Any]]) -> None:
        for holder in holders:
            if (ref := holder.get("ref")) and len(ref) <= _LONGEST_PATH and "://" not in ref:
                self._files[resolve_ref(ref)] = None


def _parents(raw_metadata: Any) -> tuple[str, ...]:
    parents = []
    for path in _PARENT_PLACES:
        value = raw_metadata
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        parents += [value] if isinstance(value, str) else []
    return tuple(parents)
