"""What the tools answer. The SDK derives each tool's output schema from these."""

from typing import Any, NotRequired

from typing_extensions import TypedDict  # Pydantic takes the standard one from Python 3.12 on


class Memory(TypedDict):
    id: str
    type: str
    content: str
    # The user's words from which a model inferred it, if one did.
    evidence: str | None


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


class Results(TypedDict):
    results: list[Result]
    total: int
    next_cursor: str | None


class Document(Result):
    metadata: dict[str, Any]


class Remembered(TypedDict):
    memory: Memory
    is_new: bool
