"""Describes one input of a merge: its store, its embeddings and its conversations."""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from pam_core.bundles.bundle import Bundle, StoredConversation
from pam_core.bundles.fragment import note_in
from pam_core.documents.encoding import digest_of
from pam_core.documents.layout import stored_file
from pam_core.documents.spooled import editing
from pam_core.editing.account_ids import accounts_in
from pam_core.editing.index import entry_for
from pam_core.editing.items import last_change
from pam_core.editing.leap_seconds import remove_leap_seconds
from pam_core.editing.sdk_form import write_sdk_form
from pam_core.model import Json
from pam_core.operations.merge.items import LocatedItem
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath, encodable
from pam_core.sources import Member
from pam_core.spec.instants import Instant, latest, parse_instant
from pam_schemas.changes import Contribution, Overlap

if TYPE_CHECKING:
    from pam_core.operations.merge.lineages import Lineage

_BEFORE_ALL = Instant(-(2**62), 0, "")


def instant(time: object) -> Instant:
    """A time that is absent comes before all others."""
    return parse_instant(time) or _BEFORE_ALL


@dataclass(eq=False)
class ConversationCopy:
    """Holds what one input has of a conversation: an index entry, and perhaps its file."""

    source: "MergeInput"
    entry: Json
    path: JsonPath
    file: str | None = None
    provider_id: str | None = None
    opening: str = ""

    @property
    def stored(self) -> StoredConversation:
        return self.source.bundle.conversations[self.file or ""]

    @cached_property
    def beginning(self) -> tuple[str, Instant]:
        return self.entry["platform"], instant(self.entry["temporal"]["created_at"])


@dataclass(eq=False)
class MergeInput:
    bundle: Bundle
    # Where each attachment or other file went.
    carried: dict[str, str] = field(default_factory=dict)
    # Its place among the inputs, from the oldest.
    rank: int = 0
    lineage: "Lineage" = field(init=False, repr=False)

    def __post_init__(self) -> None:
        bundle = self.bundle
        self.contribution = Contribution(
            encodable(bundle.name), Overlap(), Overlap(), self.is_export
        )
        # Each input has a log of its own, so the report does not depend on the order of upload.
        self.store, self.log = bundle.store, bundle.store_log
        remove_leap_seconds(self.store, self.log)
        # An export was converted just now, and the clock must not decide ties or ids.
        undated = self.store | {"export_date": None} if self.is_export else self.store
        self.digest = digest_of(undated, sort_keys=True)
        self.memories: list[LocatedItem] = []
        changed = latest(map(last_change, self._take_memories()))
        self.relations = self._located(self.store, "relations", "id", self.log)
        self.embeddings: list[LocatedItem] = []
        for name, document in bundle.embeddings.items():
            remove_leap_seconds(document, log := bundle.log_of(name))
            self.embeddings += self._located(document, "embeddings", "memory_id", log)
        self.chats = self._find_chats()
        newest = latest([changed, *(last_change(chat.entry) for chat in self.chats)])
        # Editing an export gives it a new date, and tells nothing newer about its contents.
        date = note_in(self.store, "as-of") or self.store.get("export_date")
        self.date: str | None = date if parse_instant(date) else newest
        sizes = tuple(sorted((name, file.size) for name, file in self.files.items()))
        # Oldest first. All that follows the dates only breaks ties.
        self.order = (instant(self.date), instant(newest), self.digest, sizes)

    @property
    def files(self) -> dict[str, Member]:
        conversations = {path: stored.file for path, stored in self.bundle.conversations.items()}
        return conversations | self.bundle.attachments

    @property
    def is_delta(self) -> bool:
        return self.store.get("export_type") == "incremental"

    @property
    def is_export(self) -> bool:
        return self.bundle.converted_accounts is not None

    @cached_property
    def accounts(self) -> dict[str, set[str]]:
        return accounts_in(self.bundle)

    def _take_memories(self) -> Iterator[Json]:
        """Put each into the form of the result, and list it."""
        among = self, self.log, "memories", self.store["memories"]
        for index, memory in enumerate(editing(self.store["memories"])):
            # Interned, since the other inputs and the embeddings are apt to have the same ids.
            self.memories.append(item := LocatedItem(*among, index, sys.intern(memory["id"])))
            write_sdk_form(memory, item.path, self.log)
            yield memory

    def _located(self, document: Json, name: str, key: str, log: ChangeLog) -> list[LocatedItem]:
        among = self, log, name, (items := document.get(name, []))
        return [LocatedItem(*among, n, sys.intern(item[key])) for n, item in enumerate(items)]

    def _find_chats(self) -> list[ConversationCopy]:
        entries = self.store.get("conversations_index", [])
        for entry in entries:
            entry.pop("derived_memories", None)  # They are listed anew at the end.
        chats = [
            ConversationCopy(self, entry, self.bundle.path_of("conversations_index", i))
            for i, entry in enumerate(entries)
        ]
        by_id = {chat.entry["id"]: chat for chat in chats}
        listed_files = set(map(stored_file, entries))
        # A file that the index names comes before a stray copy of it.
        paths = sorted(self.bundle.conversations, key=lambda n: n not in listed_files)
        outlines = self.bundle.outlines()
        for name in paths:
            head, outline = outlines[name].head, outlines[name]
            chat = by_id.pop(outline.id, None)
            if chat is None:
                entry = entry_for(head, name, outline.message_count)
                remove_leap_seconds(entry, ChangeLog())  # It is logged when the file is read.
                chat = ConversationCopy(self, entry, ("conversations_index",))
                chats.append(chat)
                self.bundle.log_of(name).add(
                    "conversation-listed", "The file was added to the index."
                )
            chat.file, chat.opening = name, outline.opening
            chat.provider_id = head["provider"].get("conversation_id")
        return chats


def oldest_first(inputs: list[MergeInput]) -> list[MergeInput]:
    """Inputs with one store and files of the same sizes can only be told apart by their bytes."""
    orders = Counter(source.order for source in inputs)

    def key(source: MergeInput) -> tuple[object, ...]:
        is_tied = orders[source.order] > 1
        return source.order, _digest_of(source) if is_tied else b"", source.bundle.name

    ordered = sorted(inputs, key=key)
    for rank, source in enumerate(ordered):
        source.rank = rank
    return ordered


def _digest_of(source: MergeInput) -> bytes:
    digests = (file.sha256() for _, file in sorted(source.files.items()))
    embeddings = map(digest_of, source.bundle.embeddings.values())
    return hashlib.sha256("".join([*digests, *embeddings]).encode()).digest()
