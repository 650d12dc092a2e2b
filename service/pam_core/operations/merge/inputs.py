"""Describes the inputs of a merge, and applies incremental exports to their bases (§16.3)."""

import hashlib
import heapq
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pam_core.bundles.bundle import Bundle, StoredConversation
from pam_core.bundles.fragment import note_in
from pam_core.documents.encoding import digest_of
from pam_core.documents.layout import resolve_ref, stored_file
from pam_core.documents.spooled import Items, editing
from pam_core.editing.index import entry_for
from pam_core.editing.items import last_change
from pam_core.editing.sdk_form import remove_leap_seconds, write_sdk_form
from pam_core.errors import BaseMismatch
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath, encodable, quoted
from pam_core.sources import Member
from pam_core.spec.instants import Instant, latest, parse_instant
from pam_schemas.changes import Contribution, Overlap

_BEFORE_ALL = Instant(-(2**62), 0, "")


@dataclass(eq=False, slots=True)
class LocatedItem:
    """Points to a memory, relation or embedding, which stays in scratch space until needed."""

    source: "MergeInput"
    log: ChangeLog
    field: str
    items: Items
    index: int
    # Its id, or for an embedding that of its memory.
    key: str
    # For a memory: its id in the result, once that is settled.
    merged_id: str = ""

    @property
    def path(self) -> JsonPath:
        return self.source.bundle.path_of(self.field, self.index)

    def read(self) -> Json:
        """Give a copy."""
        fields: Json = self.items[self.index]
        return fields


def instant(time: object) -> Instant:
    """A time that is absent comes before all others."""
    return parse_instant(time) or _BEFORE_ALL


@dataclass(eq=False)
class Destination:
    """Tells what one lineage's conversation, and the messages in it, are called in the result."""

    id: str
    messages: dict[str, str] = field(default_factory=dict)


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

    @property
    def destination(self) -> Destination:
        return self.source.lineage.destinations[self.entry["id"]]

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
        # Oldest first. An export that was converted just now follows a bundle of the same second.
        self.order = (instant(self.date), self.is_export, instant(newest), self.digest, sizes)

    @property
    def files(self) -> dict[str, Member]:
        return self.bundle.conversation_files() | self.bundle.attachments

    @property
    def is_delta(self) -> bool:
        return self.store.get("export_type") == "incremental"

    @property
    def is_export(self) -> bool:
        return self.bundle.converted_accounts is not None

    def follow_ref(self, ref: str) -> str:
        """Give what a reference to one of its attachments becomes."""
        name = resolve_ref(ref)
        return ref if self.carried.get(name, name) == name else self.carried[name]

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
        for name in paths:
            outline = self.bundle.conversations[name].outline
            chat = by_id.pop(outline.id, None)
            if chat is None:
                entry = entry_for(outline.head, name, outline.message_count)
                remove_leap_seconds(entry, ChangeLog())  # It is logged when the file is read.
                chat = ConversationCopy(self, entry, ("conversations_index",))
                chats.append(chat)
                self.bundle.log_of(name).add(
                    "conversation-listed", "The file was added to the index."
                )
            chat.file, chat.opening = name, outline.opening
            chat.provider_id = outline.head["provider"].get("conversation_id")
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


class Lineage:
    """Holds a full export with the deltas that follow it. Within it, an id means one thing."""

    def __init__(self, base: MergeInput) -> None:
        self.inputs: list[MergeInput] = []
        self.memories: dict[str, LocatedItem] = {}
        self.relations: dict[str, LocatedItem] = {}
        self.embeddings: dict[str, LocatedItem] = {}  # by memory id
        self.destinations: dict[str, Destination] = {}  # by conversation id
        # Every state of each memory that has more than one.
        self._states: dict[str, list[LocatedItem]] = {}
        self.apply(base)

    @property
    def base_id(self) -> str | None:
        """Give the `export_id` of the full export with which it began, if it took a delta."""
        base = self.inputs[0].store
        return note_in(base, "base") or (_first_id(self.inputs[0]) if self.inputs[1:] else None)

    @property
    def latest(self) -> MergeInput:
        return next(source for source in reversed(self.inputs) if not self._is_behind(source))

    def _is_behind(self, source: MergeInput) -> bool:
        """Tell whether an earlier merge has already taken the base past this delta's date."""
        base = self.inputs[0]
        names_first = source.store.get("base_export_id") == (note_in(base.store, "base") or "")
        return names_first and instant(source.date) < instant(base.date)

    def apply(self, source: MergeInput) -> None:
        self.inputs.append(source)
        source.lineage, is_behind = self, self._is_behind(source)
        for item in source.memories:
            if known := self.memories.get(item.key):
                self._states.setdefault(item.key, [known]).append(item)
                if is_behind:
                    continue
                message = f"Memory {quoted(item.key)} replaces its earlier state."
                item.log.add("memory-replaced", message, *item.path)
                if known.read()["content_hash"] != item.read()["content_hash"]:
                    self._drop_embedding(item.key)
            self.memories[item.key] = item
        self.relations.update((item.key, item) for item in source.relations)
        self.embeddings.update((item.key, item) for item in source.embeddings)

    def states_of(self, memory_id: str) -> list[LocatedItem]:
        """Give the memory as each input has it."""
        return self._states.get(memory_id) or [self.memories[memory_id]]

    def merged_id(self, memory_id: str) -> str | None:
        """Give what the result calls one of its memories."""
        item = self.memories.get(memory_id)
        return item.merged_id if item else None

    def release_items(self) -> None:
        """Once they are merged, their memory is better spent on checking the result."""
        self.memories, self.relations, self.embeddings, self._states = {}, {}, {}, {}
        for source in self.inputs:
            source.memories, source.relations, source.embeddings, source.chats = [], [], [], []
            source.store.pop("conversations_index", None)

    def _drop_embedding(self, memory_id: str) -> None:
        if stale := self.embeddings.pop(memory_id, None):
            message = "A later export reworded the embedding's memory, so it no longer fits."
            stale.log.add("embedding-removed", message, *stale.path)


def find_lineages(inputs: list[MergeInput]) -> list[Lineage]:
    """`inputs` come oldest first. A delta follows its base, and else the order of dates."""
    lineages = [Lineage(source) for source in inputs if not source.is_delta]
    waiting: dict[str | None, list[int]] = {}
    for position, source in enumerate(inputs):
        if source.is_delta:
            waiting.setdefault(source.store.get("base_export_id"), []).append(position)
    ready: list[tuple[int, int]] = []

    def release(export_id: str | None, lineage_number: int) -> None:
        for position in waiting.pop(export_id or "", []):
            heapq.heappush(ready, (position, lineage_number))

    # Where two bases share an export id, the later one takes the deltas.
    for number in reversed(range(len(lineages))):
        release(lineages[number].inputs[0].store.get("export_id"), number)
        release(_first_id(lineages[number].inputs[0]), number)
    for number in reversed(range(len(lineages))):
        release(lineages[number].base_id, number)
    while ready:
        position, number = heapq.heappop(ready)
        lineages[number].apply(inputs[position])
        release(inputs[position].store.get("export_id"), number)
        release(_first_id(inputs[position]), number)
    if waiting:
        raise _without_base(inputs[min(min(positions) for positions in waiting.values())])
    return lineages


def _first_id(source: MergeInput) -> str | None:
    """Give the id that the export had before it was edited, since its deltas name that one."""
    return note_in(source.store, "edited") or source.store.get("export_id")


def _without_base(delta: MergeInput) -> BaseMismatch:
    name = quoted(delta.bundle.name)
    if base := delta.store.get("base_export_id"):
        return BaseMismatch(
            f"{name} is an incremental export on top of export {quoted(base)}, which is neither "
            "among the full exports nor follows from one. Send that export too."
        )
    return BaseMismatch(
        f"{name} is an incremental export that names no base. Set its base_export_id to the "
        "export_id of the export that it follows."
    )
