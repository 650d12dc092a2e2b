"""Declares what the tools answer. The SDK derives each tool's output schema from these."""

from typing import Any, NotRequired

from typing_extensions import TypedDict  # Pydantic takes the standard one from Python 3.12 on


class Memory(TypedDict):
    id: str
    type: str
    content: str
    # The day on which it was last said, unless that is unknown.
    date: str | None
    pinned: bool
    # The user's words in old chats that bear it out.
    evidence: str | None
    # It was saved with `said_now`, so no quote of it could be checked.
    unverified: NotRequired[bool]


class Memories(TypedDict):
    memories: list[Memory]
    total: int
    next_cursor: str | None
    # Tells the user why some are not served.
    notice: NotRequired[str]


class Conversation(TypedDict):
    id: str
    title: str
    platform: str
    created_at: str
    message_count: int | None


class Conversations(TypedDict):
    conversations: list[Conversation]
    total: int
    next_cursor: str | None


class DigestPart(TypedDict):
    text: str
    part: int
    parts: int


class Result(TypedDict):
    id: str
    title: str
    url: str
    text: str
    date: NotRequired[str | None]


class Results(TypedDict):
    results: list[Result]
    total: int
    next_cursor: str | None


class Document(Result):
    metadata: dict[str, Any]


class Remembered(TypedDict):
    memory: Memory
    is_new: bool
    retired: list[str]


class Forgotten(TypedDict):
    id: str
