"""The parts of PAM documents that importers make. `pam_core.model` has the whole conversation.

These types leave out what is unset, and so give the form that both the specification and the
official SDK accept. Times are in UTC.
"""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

Role = Literal["user", "assistant", "system", "tool"]
AttachmentType = Literal["file", "image", "audio", "video", "document"]
MemoryType = Literal[
    "fact",
    "preference",
    "skill",
    "context",
    "relationship",
    "goal",
    "instruction",
    "identity",
    "environment",
    "project",
    "custom",
]
MemoryStatus = Literal["active", "superseded", "deprecated", "retracted", "archived"]
RelationType = Literal[
    "supports", "contradicts", "extends", "supersedes", "related_to", "derived_from"
]
# A snapshot is one text, a list, or a file that its name alone does not tell from others.
SnapshotKind = Literal["text", "list", "file"]
ExtractionMethod = Literal[
    "llm_inference", "explicit_user_input", "api_export", "browser_extraction", "manual"
]


class Block(Struct, omit_defaults=True, gc=False):
    """Documents are trees, so the cycle collector need not track their parts."""


class Temporal(Block):
    created_at: datetime
    updated_at: datetime | None = None
    valid_from: datetime | None = None
    valid_until: datetime | None = None


class ContentPart(Block):
    type: Literal["text", "image", "code", "file", "audio", "video"]
    text: str | None = None
    language: str | None = None
    mime_type: str | None = None
    ref: str | None = None


class Citation(Struct, omit_defaults=True, frozen=True):
    title: str | None = None
    url: str | None = None
    snippet: str | None = None


class ToolCall(Block):
    name: str
    id: str | None = None
    input: dict[str, Any] | str | None = None
    output: str | None = None


class Provenance(Struct, omit_defaults=True, frozen=True):
    platform: str
    platform_user_id: str | None = None
    conversation_ref: str | None = None
    message_ref: str | None = None
    extraction_method: ExtractionMethod | None = None
    extractor: str | None = None


class Memory(Block, kw_only=True):
    id: str
    type: MemoryType
    custom_type: str | None = None
    status: MemoryStatus
    content: str
    content_hash: str
    summary: str | None = None
    tags: list[str]
    temporal: Temporal
    provenance: Provenance
    metadata: dict[str, Any] | None = None


class StorageReference(Block):
    type: Literal["file"]
    ref: str
    format: str


class IndexEntry(Block, kw_only=True):
    id: str
    platform: str
    title: str | None = None
    message_count: int
    temporal: Temporal
    tags: list[str] = []
    derived_memories: list[str] = []
    storage: StorageReference
