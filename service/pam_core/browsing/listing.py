"""A bundle's memories and its index, a page at a time."""

import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec

from pam_core.bundles.reader import BundleReader
from pam_core.documents.layout import stored_file
from pam_core.documents.lenient_reading import Json
from pam_core.editing.index import entry_for
from pam_core.editing.items import block, text
from pam_core.errors import InvalidOption
from pam_core.spec.instants import parse_instant
from pam_schemas.contents import ConversationPage, MemoryPage

# A page ends early once it has this much, so that huge items cannot add up.
_PAGE_BYTES = 4 << 20


class _Index(NamedTuple):
    # Encoded, which takes a fifth of the memory. Newest first.
    entries: list[bytes]
    # The path of each conversation that has a file, by id and in the same order.
    paths: dict[str, str]


class Listing:
    """Each list is read when first asked for. A cursor is a position, as a bundle never changes."""

    def __init__(self, bundle: BundleReader) -> None:
        self.bundle = bundle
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
        for memory in self.bundle.unchecked_items("memories"):
            items.append(msgspec.json.encode(memory))
            types.append(text(memory, "type"))
        return items, types

    @cached_property
    def _index(self) -> _Index:
        bundle = self.bundle
        entries = list(bundle.unchecked_items("conversations_index"))
        files = dict.fromkeys(bundle.paths_of("conversation"))
        paths = {text(e, "id"): path for e in entries if (path := stored_file(e)) in files and path}
        listed, found = {text(entry, "id") for entry in entries}, set(paths.values())
        for path in (path for path in files if path not in found):
            conversation = bundle.document(path) or {}
            if (own := text(conversation, "id")) and own not in paths:
                paths[own] = path
                if own not in listed:
                    messages = conversation.get("messages")
                    count = len(messages) if isinstance(messages, list) else None
                    entries.append(entry_for(conversation, path, count))
        entries.sort(key=_beginning, reverse=True)
        in_order = (text(entry, "id") for entry in entries)
        return _Index(
            list(map(msgspec.json.encode, entries)),
            {own: paths[own] for own in in_order if own in paths},
        )


def _beginning(entry: Json) -> tuple[object, str]:
    return parse_instant(block(entry, "temporal").get("created_at")) or (), text(entry, "id")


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
