"""LibreChat: one JSON file for each conversation, with its messages in a list or nested."""

import re
from collections.abc import Iterator

from pam_core.errors import ExportUnrecognised
from pam_core.importer_kit import (
    Chat,
    Export,
    File,
    FileKind,
    ImportedMemory,
    Importer,
    Record,
    Sample,
    Turn,
)
from pam_core.importer_kit.content import attach_pictures_in_text, file_at, tool_call
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.records import reread
from pam_core.importer_kit.secrets import without_credentials
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN
from pam_core.importers.librechat.nesting import NESTED_IN, flattened
from pam_schemas.catalogue import Generation
from pam_schemas.documents import Citation, Role

# Models write the markers as characters, or spell out their escapes.
_MARKER = re.compile(r"( ?)(?:\ue202|\\ue202)turn(\d{1,4})([a-z]{1,12})(\d{1,4})")
_FRAME = re.compile(r"[\ue200-\ue206]")
_SPELT_FRAME = re.compile(r"\\ue20[0-6]")
_RESULT_LISTS = {
    "search": ("web_search", "organic"),
    "news": ("web_search", "topStories"),
    "image": ("web_search", "images"),
    "video": ("web_search", "videos"),
    "ref": ("web_search", "references"),
    "file": ("file_search", "sources"),
}
TEXT = Generation("librechat-importer/2024.05", "Messages of plain text", "files")
PARTS = Generation("librechat-importer/2026.02", "Replies made of typed parts", "reports")

_NO_PARENT = "00000000-0000-0000-0000-000000000000"
_OTHER_TYPES = re.compile(
    r'"?sender"?[,;]"?text"?[,;]"?isCreatedByUser|(# )?Conversation\s+(#+\s+|- )conversationId: '
)
_SEND_JSON = "In LibreChat, export the conversation again with the type json and all branches."


def turns_of(message: Fields, export: Export) -> list[Turn]:
    if "isCreatedByUser" not in message:
        export.warn(CONTENT_UNKNOWN, take.UNKNOWN_AUTHOR)
    role: Role = "user" if take.flag(message, "isCreatedByUser") else "assistant"
    parts, text = peek.objects(message, "content"), take.text(message, "text")
    turns = [turn for part in parts for turn in _part_turns(part, role, export)]
    if text and not any(turn.text and turn.role == role and not turn.thought for turn in turns):
        is_error = role == "assistant" and message.get("error") is True
        if all(turn.text != text for turn in turns):
            turns.append(Turn("system" if is_error else role, text))
    if not turns:
        turns.append(Turn(role))
    if role == "assistant":
        model, sources = take.text(message, "model"), _Sources(message)
        for turn in turns:
            if turn.role == role:
                turn.model = model
                sources.cite(turn)
    main = next((t for t in reversed(turns) if t.role == role and not t.thought), turns[-1])
    entries = take.objects(message, "files") + _take_made_files(message)
    main.files = [*(main.files or ()), *map(_file, entries)]
    main.tokens, main.raw = take.count(message, "tokenCount"), pruned(message) | (main.raw or {})
    attach_pictures_in_text(turns)
    return turns


def _part_turns(part: Fields, role: Role, export: Export) -> Iterator[Turn]:
    kind = take.text(part, "type")
    if kind in ("text", "think"):
        is_known = type(part.get(kind)) is str or "value" in peek.object(part, kind)
        is_known = is_known or not pruned(part)
        if text := _take_value(part, kind) if is_known else take.unknown(part, kind, export):
            yield Turn(role, text, thought=kind == "think")
    elif kind == "steer" and peek.text(part, kind):  # The person typed it while the reply ran.
        files = list(map(_file, take.objects(part, "files")))
        yield from reread([Turn("user", take.text(part, kind), files=files)])
    elif kind == "tool_call":
        yield from _call_turns(peek.object(part, kind))
    elif kind in ("error", "summary", "agent_update"):
        if text := _take_value(part, "error") or _take_value(part, "text") or take.prose(part):
            yield Turn("system", text)
    elif kind in ("image_file", "image_url"):
        file = _file(take.object(part, kind) or {"url": take.text(part, kind)})
        file.type = "image"
        yield Turn(role, files=[file])
    else:
        if text := take.unknown(part, kind, export):
            yield Turn(role, text)
        part["type"] = kind


def _take_value(part: Fields, key: str) -> str:
    return take.text(part, key) or take.text(peek.object(part, key), "value")


def _call_turns(call: Fields) -> Iterator[Turn]:
    call.pop("auth", None)  # A link that signs the person in to the tool.
    function = peek.object(call, "function") or call
    arguments = function.pop("args", None) or function.pop("arguments", None)
    name = take.text(function, "name") or peek.text(call, "type")
    yield Turn("assistant", tool_calls=[tool_call(name, take.id(call, "id"), arguments)])
    if output := take.prose(function):
        yield Turn("tool", output)


def _take_made_files(message: Fields) -> list[Fields]:
    """`attachments` holds the files that tools made, and also the results of searches."""
    entries = take.objects(message, "attachments")
    files: list[Fields] = []
    others: list[Fields] = []
    for entry in entries:
        is_file = any(peek.text(entry, key) for key in ("file_id", "filename", "filepath"))
        (files if is_file else others).append(entry)
    if others:
        message["attachments"] = others
    return files


def _file(entry: Fields) -> File:
    """The entry's `filepath` is left out, since it leads into the server or is a signed link."""
    file = file_at(peek.text(entry, "url")) or File()
    file.name, file.provider_id = take.text(entry, "filename"), take.id(entry, "file_id")
    file.mime_type, file.size = (
        file.mime_type or take.text(entry, "type"),
        take.count(entry, "bytes"),
    )
    if not file.data and (text := take.text(entry, "text")):
        file.data, file.mime_type = text.encode(), "text/plain"
    return file


class _Sources:
    """Holds what a reply's searches found, by the names that its markers use."""

    def __init__(self, message: Fields) -> None:
        self._found: dict[tuple[int, str, int], Fields] = {}
        self._cited: dict[tuple[int, str, int], Citation] = {}
        for attachment in peek.objects(message, "attachments"):
            for kind, (tool, key) in _RESULT_LISTS.items():
                search = peek.object(attachment, tool)
                number = take.count(dict(search), "turn") or 0
                for index, result in enumerate(peek.objects(search, key)):
                    self._found[number, kind, index] = result

    def cite(self, turn: Turn) -> None:
        """Markers become numbers, which count the turn's citations. Others are removed."""
        numbers: dict[Citation, int] = {}

        def numbered(marker: re.Match[str]) -> str:
            key = int(marker[2]), marker[3], int(marker[4])
            if key not in self._found:
                return ""
            if key not in self._cited:
                self._cited[key] = _citation(self._found[key])
            return f"{marker[1]}[{numbers.setdefault(self._cited[key], len(numbers) + 1)}]"

        text, markers = _MARKER.subn(numbered, turn.text)
        # Without a marker, an escape is more likely part of some code.
        turn.text = _FRAME.sub("", _SPELT_FRAME.sub("", text) if markers else text)
        turn.citations = list(numbers)


def _citation(result: Fields) -> Citation:
    found = take.citation(result)
    return Citation(found.title or peek.text(result, "fileName"), found.url, found.snippet)


def _is_conversation(sample: Sample) -> bool:
    has_messages = sample.has("messages") or sample.has("messagesTree")
    return sample.has("conversationId", "exportAt") or (
        sample.has("conversationId") and has_messages and sample.mentions("isCreatedByUser")
    )


WITH_PARTS = FileKind(lambda sample: _is_conversation(sample) and sample.mentions("content"), PARTS)
WITH_TEXT = FileKind(_is_conversation, TEXT)
NOT_JSON = FileKind(lambda sample: bool(_OTHER_TYPES.match(sample.glance)))


def read(export: Export) -> Iterator[Record]:
    for member in export.files(NOT_JSON):
        problem = "The file is LibreChat's CSV, text or Markdown export, which cannot be converted."
        export.refuse(member, problem, _SEND_JSON, ExportUnrecognised(f"{problem} {_SEND_JSON}"))
    yield from export.each(export.files(WITH_PARTS, WITH_TEXT), _records, cut=flattened)


def _records(record: Fields, export: Export) -> Iterator[Record]:
    chat = Chat(
        id=take.id(record, "conversationId"),
        title=take.text(record, "title"),
        system_instruction=take.text(peek.object(record, "options"), "promptPrefix"),
        account=take.id(record, "user") or take.id(peek.object(record, "options"), "user"),
    )
    # It has no date, and would make two exports of one conversation differ.
    record.pop("exportAt", None)
    keys: list[str] = []
    for message in take.objects(record, "messages"):
        account = take.id(message, "user")
        chat.account = chat.account or account
        take.id(message, "conversationId")
        message_id, time = take.id(message, "messageId"), take.time(message, "createdAt")
        parent = _take_parent(message, keys)
        if message_id is not None and message_id in chat.nodes:
            export.skip("messages", "the same message was already written")
            keys.append(message_id)
        else:
            turns = turns_of(message, export)
            keys.append(chat.add(*turns, id=message_id, parent=parent, time=time))
    chat.raw = pruned(without_credentials(record))
    yield chat
    if chat.system_instruction:
        yield ImportedMemory(
            chat.system_instruction, "instruction", chat_id=chat.id, account=chat.account
        )


def _take_parent(message: Fields, keys: list[str]) -> str | None:
    """`keys` are those of the messages before it."""
    is_linked = "parentMessageId" in message
    parent, holder = take.id(message, "parentMessageId"), message.pop(NESTED_IN, None)
    if holder is not None:
        return keys[holder]
    if is_linked or not keys:
        return None if parent == _NO_PARENT else parent
    return keys[-1]


IMPORTER = Importer(
    provider="librechat",
    name="LibreChat",
    how_to_export=(
        "In an open conversation, choose Export, the type json, and all message branches. "
        "Each file holds one conversation, so send as many as you like together."
    ),
    keeps=(
        "Conversations with every branch, reasoning, tool calls, artifacts and cited "
        "sources, and their custom instructions."
    ),
    lacks="Saved memories, and uploaded files, of which only the names are exported.",
    generations=[TEXT, PARTS],
    kinds=(WITH_PARTS, WITH_TEXT, NOT_JSON),
    read=read,
)
