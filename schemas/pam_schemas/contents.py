"""Describes a bundle's contents as pages, as a list of memories, and as a search's hits."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from pam_schemas.conversion import Conversion
from pam_schemas.documents import MemoryStatus, MemoryType
from pam_schemas.report import Finding


def _described_as(component: str) -> Meta:
    return Meta(extra_json_schema={"$ref": f"#/components/schemas/{component}"})


# PAM's own objects, as they stand in the bundle. The OpenAPI document has their official shape.
PamMemory = Annotated[Any, _described_as("PamMemoryObject")]
PamIndexEntry = Annotated[Any, _described_as("PamConversationIndexEntry")]
PamConversation = Annotated[Any, _described_as("PamConversation")]

Total = Annotated[int, Meta(description="How many there are on all pages.")]
NextCursor = Annotated[
    str | None, Meta(description="Send as `cursor` for the next page; null on the last.")
]


class MemoryPage(Struct):
    """Some of a bundle's memories, in the order of its store."""

    memories: list[PamMemory]
    total: Total
    next_cursor: NextCursor


class ConversationPage(Struct):
    """Some entries of a bundle's index, the conversation that began last first."""

    conversations: list[PamIndexEntry]
    total: Total
    next_cursor: NextCursor
    without_file: Annotated[
        int, Meta(description="How many of the total are listed, but have no file in the bundle.")
    ] = 0


class Hit(Struct, kw_only=True):
    """A memory or a message that a search found."""

    kind: Literal["memory", "message"]
    memory_id: str | None = None
    conversation_id: str | None = None
    message_id: str | None = None
    title: Annotated[str | None, Meta(description="The conversation's, or the memory's summary.")]
    role: str | None = None
    created_at: str | None = None
    snippet: Annotated[str, Meta(description="Plain text from around the words. Never markup.")]
    marks: Annotated[
        list[list[int]],
        Meta(description="The start and end of each word in `snippet`, in code points."),
    ] = []
    has_all_words: Annotated[bool, Meta(description="False if it holds only some.")] = True
    is_current: Annotated[bool, Meta(description="False for a memory that is not passed on.")] = (
        True
    )
    count: Annotated[int, Meta(description="How many hits its conversation has.")] = 1


class SearchResult(Struct, omit_defaults=True):
    """The best hits, best first."""

    hits: list[Hit]
    total: Annotated[int, Meta(description="How many hits there are in all.")]
    conversion: Annotated[
        Conversion | None, Meta(description="Offline, if providers' exports were converted first.")
    ] = None
    warnings: Annotated[list[Finding], Meta(description="Those of that conversion.")] = []


class ListedMemory(Struct, kw_only=True):
    id: str
    short_id: str
    # None if it would be a guess.
    date: str | None
    type: MemoryType
    content: str
    status: MemoryStatus
    pinned: bool
    # The rest is for a memory that is not current.
    reason: str | None = None
    retired_at: datetime | None = None
    superseded_by: str | None = None


class MemoryListing(Struct):
    """Pinned memories come first, then the newest, and last those that are not current."""

    memories: list[ListedMemory]
    warnings: list[Finding] = []
    conversion: Conversion | None = None
