"""Declares a valid PAM conversation, with every field of the official schema.

That schema allows no other field, so decoding loses nothing. Times stay as they were written.
"""

import re
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from pam_schemas.documents import AttachmentType, Block, Citation, ContentPart, Role, ToolCall

Shape = TypeVar("Shape")

# Providers' metadata stays undecoded, since it is much of a file and is seldom needed.
NO_METADATA = Raw(b"{}")

_BACKTICKS = re.compile("`{3,}")
_LANGUAGE = re.compile(r"[\w#+.-]{1,40}")
_FILE_PARTS: dict[str, AttachmentType] = {
    "image": "image",
    "audio": "audio",
    "video": "video",
    "file": "file",
}

to_json = msgspec.json.Encoder().encode
_from_json = msgspec.json.Decoder().decode


def as_plain(value: object) -> Any:
    """Copy a conversation, or a part of one, as plain dictionaries and lists."""
    return _from_json(to_json(value))


def as_typed(value: object, shape: type[Shape]) -> Shape:
    return msgspec.json.decode(to_json(value), type=shape)


def as_metadata(fields: dict[str, Any] | None) -> Raw:
    return Raw(to_json(fields)) if fields else NO_METADATA


class Content(Block):
    type: str
    text: str | None = None
    parts: tuple[ContentPart, ...] = ()


class Attachment(Block):
    type: AttachmentType
    name: str | None = None
    mime_type: str | None = None
    # To JSON Schema, 2.0 is an integer too.
    size_bytes: int | float | None = None
    # A path in the bundle, a URL, or nothing if the export did not have the file.
    ref: str | None = None
    provider_id: str | None = None


class Message(Block):
    id: str
    role: Role
    created_at: str
    provider_message_id: str | None = None
    parent_id: str | None = None
    children_ids: tuple[str, ...] = ()
    content: Content | None = None
    model: str | None = None
    is_thought: bool = False
    token_count: int | float | None = None
    attachments: tuple[Attachment, ...] = ()
    citations: tuple[Citation, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    raw_metadata: Raw = NO_METADATA

    @property
    def text_parts(self) -> list[ContentPart]:
        """Give everything that the message says, once and in order."""
        if (content := self.content) is None:
            return []
        parts = [part for part in content.parts if part.text]
        # Some writers repeat the parts in `text`.
        texts = [part.text or "" for part in parts]
        joined = (separator.join(texts) for separator in ("\n", "\n\n", ""))
        if not content.text or content.text in texts or content.text in joined:
            return parts
        return [ContentPart("text", content.text), *parts]

    @property
    def text(self) -> str:
        """Give the message's words as Markdown, with each part of code in a fence."""
        if self.content and not self.content.parts:
            return self.content.text or ""
        return "\n\n".join(map(_as_markdown, self.text_parts))

    @property
    def file_holders(self) -> tuple[Attachment | ContentPart, ...]:
        """Give the attachments and the parts of the content, whose `ref` may name a file."""
        return (*self.attachments, *self.content.parts) if self.content else self.attachments

    def with_holders(self, holders: Sequence[Attachment | ContentPart]) -> "Message":
        """Give a copy that has these in the place of its `file_holders`."""
        attachments = tuple(each for each in holders if isinstance(each, Attachment))
        parts = tuple(each for each in holders if isinstance(each, ContentPart))
        content = self.content and replace(self.content, parts=parts)
        return replace(self, attachments=attachments, content=content)

    @property
    def files(self) -> tuple[Attachment, ...]:
        """Give the message's attachments, and the parts of its content that are files."""
        if self.content is None or not self.content.parts:
            return self.attachments
        listed = {attachment.ref for attachment in self.attachments}
        return self.attachments + tuple(
            Attachment(_FILE_PARTS[part.type], mime_type=part.mime_type, ref=part.ref)
            for part in self.content.parts
            if part.type in _FILE_PARTS and (part.ref not in listed if part.ref else not part.text)
        )

    @property
    def is_call_only(self) -> bool:
        """Tell whether the message only calls a tool. ChatGPT repeats the input as the text."""
        if not self.tool_calls:
            return False
        text = "".join(part.text or "" for part in self.text_parts)
        inputs = [call.input for call in self.tool_calls]
        if not text or text in inputs:
            return True
        try:
            return _from_json(text) in inputs
        except (msgspec.DecodeError, RecursionError):
            return False

    def metadata(self) -> dict[str, Any]:
        return _from_json(self.raw_metadata)  # type: ignore[no-any-return]


class Provider(Block):
    name: str
    conversation_id: str | None = None
    account_id: str | None = None
    export_format_version: str | None = None


class Times(Block):
    created_at: str
    updated_at: str | None = None


class Participant(Block):
    role: Role
    name: str | None = None
    provider_id: str | None = None


class ImportMetadata(Block):
    importer: str | None = None
    importer_version: str | None = None
    source_file: str | None = None
    source_checksum: str | None = None
    imported_at: str | None = None


class Conversation(Struct, omit_defaults=True, gc=False, kw_only=True):
    schema: str
    schema_version: str
    id: str
    provider: Provider
    title: str | None = None
    temporal: Times
    participants: list[Participant] = []
    model: str | None = None
    system_instruction: str | None = None
    is_archived: bool = False
    tags: list[str] = []
    messages: list[Message]
    raw_metadata: Raw = NO_METADATA
    import_metadata: ImportMetadata | None = None

    @property
    def unsaid_instruction(self) -> str | None:
        """Give the system instruction, unless a system message has it too."""
        instruction = self.system_instruction
        if not instruction or any(
            m.role == "system" and instruction in m.text for m in self.messages
        ):
            return None
        return instruction

    def metadata(self) -> dict[str, Any]:
        return _from_json(self.raw_metadata)  # type: ignore[no-any-return]


def fenced(code: str, language: str | None = None) -> str:
    """Write a Markdown code block that nothing in the code can close."""
    longest = max(map(len, _BACKTICKS.findall(code)), default=2) if "```" in code else 2
    fence, name = "`" * (longest + 1), _LANGUAGE.fullmatch(language or "")
    return f"{fence}{name[0] if name else ''}\n{code}\n{fence}"


def _as_markdown(part: ContentPart) -> str:
    text = part.text or ""
    return fenced(text, part.language) if part.type == "code" else text
