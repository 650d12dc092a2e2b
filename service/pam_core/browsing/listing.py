"""A bundle's memories and its index, a page at a time."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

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
# When a conversation began, its id, and its index entry.
_Row = tuple[float, str, bytes]


class _Index(NamedTuple):
    # Encoded, which takes a fifth of the memory. Newest first.
    entries: list[bytes]
    # The path of each conversation that has a file, by id and in the same order.
    paths: dict[str, str]


class Listing:
    """Each list is read when first asked for. A cursor is a position, as a bundle never changes."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.conversation_files = bundle.conversation_files()
        self._positions: dict[frozenset[str], list[int]] = {}

    def memories(self, limit: int, cursor: str | None, types: Collection[str] = ()) -> MemoryPage:
        items, their_types = self._memories
        wanted = frozenset(types)
        if wanted not in self._positions:
            positions = [n for n, type in enumerate(their_types) if type in wanted or not wanted]
            self._positions = {wanted: positions}
        return MemoryPage(*_page("m", items, self._positions[wanted], limit, cursor))

    def conversations(self, limit: int, cursor: str | None) -> ConversationPage:
        entries, paths = self._index
        page = _page("c", entries, range(len(entries)), limit, cursor)
        return ConversationPage(*page, without_file=len(entries) - len(paths))

    @property
    def conversation_paths(self) -> dict[str, str]:
        return self._index.paths

    @cached_property
    def _memories(self) -> tuple[list[bytes], list[str]]:
        items, types = [], []
        for memory in self.bundle.items("memories"):
            items.append(msgspec.json.encode(memory))
            types.append(text(memory, "type"))
        return items, types

    @cached_property
    def _index(self) -> _Index:
        bundle, files = self.bundle, self.conversation_files
        rows, paths = list[_Row](), dict[str, str]()
        for entry in bundle.items("conversations_index"):
            rows.append(row := _row(entry))
            if (path := stored_file(entry)) and path in files:
                paths[row[1]] = path
        listed = {own for _, own, _ in rows}
        for path in sorted(files.keys() - paths.values()):
            conversation = read_pam(files[path], bundle.source.runtime.limits, ChangeLog()) or {}
            if (own := text(conversation, "id")) and own not in paths:
                paths[own] = path
                if own not in listed:
                    messages = conversation.get("messages")
                    count = len(messages) if isinstance(messages, list) else None
                    rows.append(_row(entry_for(conversation, path, count)))
        rows.sort(reverse=True)
        in_order = {own: paths[own] for _, own, _ in rows if own in paths}
        return _Index([encoded for _, _, encoded in rows], in_order)


def _row(entry: Json) -> _Row:
    began = epoch_seconds(text(block(entry, "temporal"), "created_at"))
    return began, text(entry, "id"), msgspec.json.encode(entry)


def _page(
    prefix: str, items: list[bytes], positions: Sequence[int], limit: int, cursor: str | None
) -> tuple[list[Json], int, str | None]:
    first = 0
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
