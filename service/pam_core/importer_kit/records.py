"""Defines what an importer yields. The pipeline adds ids, order, missing times and file names."""

import re
import sys
from datetime import datetime
from types import EllipsisType
from typing import Any, Final, Literal, cast

from msgspec import Struct

from pam_core.importer_kit.log import Place
from pam_core.sources import Member
from pam_core.spec.ids import derived_id
from pam_schemas.documents import (
    AttachmentType,
    Citation,
    ContentPart,
    ExtractionMethod,
    MemoryStatus,
    MemoryType,
    RelationType,
    Role,
    SnapshotKind,
    ToolCall,
)

# These keys of a message's `raw_metadata` are our own.
# The numbers of the parts that were pasted into a prompt.
PASTED_PARTS = "pasted_parts"
# What an earlier release read differently in the record. Merge then drops that release's copy.
REREAD = "reread"
# Where the times gave another order than the export's list: the message before it there, or false.
LISTED_AFTER = "listed_after"

_FULL_STOP = re.compile(r"[.!?。！？।؟][\W_]*$")
_CUT_MARK = re.compile(r"(\.\.\.|…|truncated)\W*$", re.IGNORECASE)


class Account(Struct):
    """The provider's id of the person. Yield it first: `strip_ids` looks for it in the rest."""

    id: str


class File(Struct, kw_only=True):
    """An attached file. With no `member`, `data` or `url` it is reported as missing.

    Yielded by itself, it is carried unless a message has already brought it along.
    """

    name: str | None = None
    member: Member | None = None
    data: bytes | None = None
    url: str | None = None
    type: AttachmentType | None = None
    mime_type: str | None = None
    size: int | None = None
    provider_id: str | None = None
    account: str | None = None
    # The record that names it, where a chat is made of many. Warnings about it point there.
    place: Place | None = None


class Turn(Struct, gc=False):
    """Holds one message. `parts` is for code, and for text that comes in several pieces."""

    role: Role
    text: str = ""
    parts: list[ContentPart] | None = None
    thought: bool = False
    model: str | None = None
    time: datetime | None = None
    tokens: int | None = None
    files: list[File] | None = None
    citations: list[Citation] | None = None
    tool_calls: list[ToolCall] | None = None
    raw: dict[str, Any] | None = None


def reread(turns: list[Turn], what: Literal["roles", "pictures"] = "roles") -> list[Turn]:
    for turn in turns[:1]:
        turn.raw = {**(turn.raw or {}), REREAD: what}
    return turns


class Node(Struct, gc=False):
    """Holds one record of the provider's tree, which became any number of messages."""

    id: str
    provider_id: str | None
    parent: str | None
    time: datetime | None
    turns: tuple[Turn, ...]


# As a parent, it stands for the node that was added last.
PREVIOUS: Final = ...


class Chat(Struct, kw_only=True):
    """A conversation. Without an `id`, one is derived from how it begins."""

    id: str | None = None
    title: str | None = None
    created: datetime | None = None
    updated: datetime | None = None
    model: str | None = None
    system_instruction: str | None = None
    archived: bool = False
    tags: list[str] = []
    account: str | None = None
    raw: dict[str, Any] = {}
    nodes: dict[str, Node] = {}

    def turns(self) -> list[Turn]:
        return [turn for node in self.nodes.values() for turn in node.turns]

    def add(
        self,
        *turns: Turn,
        id: str | None = None,
        parent: str | EllipsisType | None = PREVIOUS,
        time: datetime | None = None,
    ) -> str:
        """Add a node, in any order, and give the id by which children can name it.

        Several turns are chained. With none, the node is dropped and its children pass to its
        parent. `parent` is None for a root, and by default the node added last. `time` serves
        turns that have none of their own.
        """
        key = id or derived_id(time, *[f"{turn.role} {turn.text}" for turn in turns])
        if key in self.nodes:
            key = derived_id(key, len(self.nodes))
        if parent is PREVIOUS:
            parent = next(reversed(self.nodes), None)
        self.nodes[key] = Node(key, id, parent, time, turns)
        return key


class Snapshot(Struct):
    """Stands for all that a provider held in one scope. A later one retires what it lacks.

    Bundles keep the scope, so its spelling must never change.
    """

    scope: str
    kind: SnapshotKind = "list"
    # Without a time of its own, it is as old as its export's latest chat.
    taken: datetime | None = None
    # It may lack entries, and so retires nothing.
    partial: bool = False
    # It may show more or less than its scope, so it counts only where no other does.
    is_echo: bool = False
    is_edited_in_place: bool = False
    # A file's date, in case nothing else dates it; or the time that an export's name gives.
    modified: datetime | None = None

    def __post_init__(self) -> None:
        # msgspec omits a default only if it is the same object, and a helper process sends a copy.
        self.kind = cast(SnapshotKind, sys.intern(self.kind))

    @classmethod
    def of_file(cls, member: Member) -> "Snapshot":
        return cls(member.name, "file", is_edited_in_place=True, modified=member.modified)

    @classmethod
    def of_prose(cls, scope: str, text: str) -> "Snapshot":
        """A text that ends within a sentence was cut off. A list item needs no full stop."""
        last = text.rstrip().rpartition("\n")[2].lstrip()
        is_ended = last.startswith(("- ", "* ")) or _FULL_STOP.search(last[-20:])
        return cls(scope, partial=not is_ended or bool(_CUT_MARK.search(last[-20:])))


class ImportedMemory(Struct):
    """A memory. Equal content is written once, with all the places it was found."""

    content: str
    type: MemoryType = "fact"
    created: datetime | None = None
    updated: datetime | None = None
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    custom_type: str | None = None
    # The provider's ids of the conversation and the message it came from.
    chat_id: str | None = None
    message_id: str | None = None
    summary: str | None = None
    tags: list[str] = []
    status: MemoryStatus = "active"
    method: ExtractionMethod = "api_export"
    account: str | None = None
    raw: dict[str, Any] = {}
    # Each has the text of the memory that it leads to. An importer may add some after yielding.
    relations: list[tuple[RelationType, str]] = []
    snapshot: Snapshot | None = None
    # The provider now keeps this in place of what it held there.
    instead_of: Snapshot | None = None
    # `created` is only a time at which it was shown, so a later one is no update.
    is_only_shown: bool = False
    # The provider was asked to forget this memory; or the text is only such a request.
    forgotten: Literal["itself", "what it names"] | None = None


class PreparedChat(Struct):
    """Stands for a chat that a helper process has made ready. An importer only passes it on."""

    account: str | None


Record = Account | Chat | PreparedChat | ImportedMemory | File
