"""Gives a bundle's memories and its index, a page at a time."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection
from functools import cached_property

import msgspec

from pam_core.bundles.bundle import Bundle
from pam_core.documents.layout import stored_file
from pam_core.documents.lenient_reading import read_pam
from pam_core.editing.index import entry_for
from pam_core.editing.items import block, text
from pam_core.errors import InvalidOption
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.spec.instants import epoch_seconds
from pam_schemas.contents import ConversationPage, MemoryPage

# A page ends early once it has this much, so that huge items cannot add up.
_PAGE_BYTES = 4 << 20


class Listing:
    """Reads each list when first asked. A cursor is a position, as a bundle never changes."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.conversation_files = bundle.conversation_files()

    def memories(self, limit: int, cursor: str | None, types: Collection[str] = ()) -> MemoryPage:
        items, their_types = self._memories
        positions = [n for n, type in enumerate(their_types) if type in types] if types else None
        return MemoryPage(*_page("m", items, limit, cursor, positions))

    def conversations(self, limit: int, cursor: str | None) -> ConversationPage:
        page = _page("c", entries := self._entries, limit, cursor)
        return ConversationPage(*page, without_file=len(entries) - len(self.conversation_paths))

    @cached_property
    def conversation_paths(self) -> dict[str, str]:
        """Give each file's path by its conversation's id, newest first."""
        return self._read_index(lambda entry: b"")[1]  # Search would keep the entries for nothing.

    @cached_property
    def _memories(self) -> tuple[list[bytes], list[str]]:
        items, types = [], []
        for memory in self.bundle.items("memories"):
            items.append(msgspec.json.encode(memory))
            types.append(text(memory, "type"))
        return items, types

    @cached_property
    def _entries(self) -> list[bytes]:
        # Encoded, they take a fifth of the memory.
        entries, self.conversation_paths = self._read_index(msgspec.json.encode)
        return entries

    def _read_index(self, encode: Callable[[Json], bytes]) -> tuple[list[bytes], dict[str, str]]:
        bundle, files = self.bundle, self.conversation_files
        # The files' own strings are kept, in place of a second copy of each.
        rows, paths, known = [], dict[str, str](), {path: path for path in files}
        for entry in bundle.items("conversations_index"):
            rows.append((_began(entry), own := text(entry, "id"), encode(entry)))
            if path := known.get(stored_file(entry) or ""):
                paths[own] = path
        listed = {own for _, own, _ in rows}
        for path in sorted(files.keys() - paths.values()):
            conversation = read_pam(files[path], bundle.source.runtime.limits, ChangeLog()) or {}
            if (own := text(conversation, "id")) and own not in paths:
                paths[own] = path
                if own not in listed:
                    messages = conversation.get("messages")
                    count = len(messages) if isinstance(messages, list) else None
                    entry = entry_for(conversation, path, count)
                    rows.append((_began(entry), own, encode(entry)))
        rows.sort(reverse=True)
        in_order = {own: paths[own] for _, own, _ in rows if own in paths}
        return [encoded for _, _, encoded in rows], in_order


def _began(entry: Json) -> float:
    return epoch_seconds(text(block(entry, "temporal"), "created_at"))


def _page(
    prefix: str, items: list[bytes], limit: int, cursor: str | None, among: list[int] | None = None
) -> tuple[list[Json], int, str | None]:
    first, positions = 0, range(len(items)) if among is None else among
    if cursor is not None:
        if not re.fullmatch(f"{prefix}[0-9]{{1,12}}", cursor) or int(cursor[1:]) >= len(items):
            raise InvalidOption("`cursor` must be the `next_cursor` of a page of this list.")
        first = bisect_left(positions, int(cursor[1:]))
    page, size = [], 0
    for position in positions[first : first + limit]:
        page.append(msgspec.json.decode(items[position]))
        if (size := size + len(items[position])) > _PAGE_BYTES:
            break
    following = first + len(page)
    next_cursor = f"{prefix}{positions[following]}" if following < len(positions) else None
    return page, len(positions), next_cursor
