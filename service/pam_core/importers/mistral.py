"""Mistral's Le Chat, now Vibe: `chat-<id>.json` is one chat's messages, in no order.

Its uploads lie in `chat-<id>-files/`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

from pam_core.importer_kit import Chat, Export, File, FileKind, Importer, Record, Sample, Turn
from pam_core.importer_kit.content import as_text, file_at, squeezed, tool_call
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.importer import with_fields
from pam_core.importer_kit.order import in_dialogue_order, oldest_first
from pam_core.sources import Member
from pam_core.spec.normal_forms import normalised
from pam_schemas.catalogue import Generation
from pam_schemas.documents import ContentPart

CHAT_FILES = Generation("mistral-importer/2026.01", "One file of messages for each chat", "reports")

_CHAT_NAME = re.compile(r"chat-(?!export)(.+)\.json")
_UPLOAD_PATH = re.compile(r"(?:^|/)chat-([^/]+)-files/(.+)")

# By "<chat id>/<file name>".
_Uploads = dict[str, Member]


def _is_empty_chat(sample: Sample) -> bool:
    return bool(_CHAT_NAME.fullmatch(sample.member.name)) and squeezed(sample.glance) == "[]"


_SIGNS = ("contentChunks role", "contentChunks chatId", "chatId role content")
MESSAGES = FileKind(with_fields(*_SIGNS), CHAT_FILES)
EMPTY_CHAT = FileKind(_is_empty_chat, companion=True)


def read(export: Export) -> Iterator[Record]:
    stored = {member: key for member in export.members if (key := _upload_key(member))}
    uploads = {key: member for member, key in stored.items()}

    def chats_in(member: Member) -> Iterator[Chat]:
        for chat_id, messages in _by_chat(member, export).items():
            export.at(member)
            with export.guard():
                yield _chat(chat_id, messages, uploads, export)

    yield from export.in_parallel(export.files(MESSAGES, EMPTY_CHAT), chats_in, attrgetter("size"))
    yield from map(export.unnamed, stored)


def _upload_key(member: Member) -> str | None:
    found = _UPLOAD_PATH.search(member.path)
    return f"{found[1]}/{found[2]}" if found else None


def _by_chat(member: Member, export: Export) -> dict[str | None, list[Fields]]:
    messages = list(export.records(member, kind="messages"))
    ids = [take.id(message, "chatId") for message in messages]
    named = _CHAT_NAME.fullmatch(member.name)
    usual_id = next(filter(None, ids), named[1] if named else None)
    chats: defaultdict[str | None, list[Fields]] = defaultdict(list, {usual_id: []})
    for chat_id, message in zip(ids, messages, strict=True):
        chats[chat_id or usual_id].append(message)
    return chats


def _chat(chat_id: str | None, messages: list[Fields], uploads: _Uploads, export: Export) -> Chat:
    chat = Chat(id=chat_id)
    previous = None
    for message in in_dialogue_order(
        oldest_first(messages, "createdAt"), "createdAt", "role", "id"
    ):
        message_id, time = take.id(message, "id"), take.time(message, "createdAt")
        files = [_upload(entry, chat_id, uploads) for entry in peek.objects(message, "files")]
        # A further version of a message is its sibling.
        earlier = chat.nodes.get(message_id or "")
        parent = earlier.parent if earlier else previous
        previous = chat.add(
            *_turns(message, files, export), id=message_id, parent=parent, time=time
        )
    return chat


def _upload(entry: Fields, chat_id: str | None, uploads: _Uploads) -> File:
    name = normalised("NFC", take.text(entry, "name"))
    return File(name=name, member=uploads.get(f"{chat_id}/{name}"))


def _turns(message: Fields, files: list[File], export: Export) -> list[Turn]:
    main = Turn(take.role(message, "role", export), files=files)
    before: list[Turn] = []
    texts, parts, citations = [], [], []
    for chunk in peek.objects(message, "contentChunks"):
        kind = peek.text(chunk, "type")
        if kind == "text" and peek.text(peek.object(chunk, "_context"), "type") == "reasoning":
            before.append(Turn("assistant", take.text(chunk, "text"), thought=True))
        elif kind == "text":
            texts.append(take.text(chunk, "text"))
        elif kind == "tool_call":
            before += _tool_turns(chunk)
        elif kind == "reference":
            citations.append(take.citation(chunk))
        elif kind == "image_url":
            files += _images(chunk)
        elif kind == "custom_element":
            parts.append(ContentPart("text", take.prose(chunk)))
        else:
            parts.append(ContentPart("text", take.unknown(chunk, kind, export)))
        if kind == "text" and len(chunk) == 1:
            chunk.clear()
    reasoning = "".join(turn.text for turn in before if turn.thought)
    main.text = _one_of(take.text(message, "content").removeprefix(reasoning), "".join(texts))
    parts += map(_canvas, peek.objects(message, "canvas"))
    main.parts = [part for part in parts if part.text]
    main.citations, main.raw = citations, pruned(message)
    return [*before, main]


def _one_of(content: str, chunked: str) -> str:
    """`content` repeats the text chunks. Should they ever differ, both are kept."""
    if squeezed(chunked) in squeezed(content):
        return content
    return chunked if squeezed(content) in squeezed(chunked) else f"{chunked}\n\n{content}"


def _tool_turns(chunk: Fields) -> Iterator[Turn]:
    arguments = take.object(chunk, "publicArguments") or take.text(chunk, "publicArguments")
    call = tool_call(take.text(chunk, "name"), take.id(chunk, "id"), arguments)
    yield Turn("assistant", tool_calls=[call])
    if result := chunk.pop("publicResult", None):
        yield Turn("tool", as_text(result))


def _images(chunk: Fields) -> Iterator[File]:
    for outer in ("imageUrl", "image_url", "url"):
        holder, key = (inner, "url") if (inner := peek.object(chunk, outer)) else (chunk, outer)
        if image := file_at(peek.text(holder, key)):
            del holder[key]
            image.type = "image"
            yield image


def _canvas(canvas: Fields) -> ContentPart:
    text = take.first_text(canvas, "content", "text") or take.prose(canvas)
    if language := take.text(canvas, "language"):
        return ContentPart("code", text, language)
    return ContentPart("text", text)


IMPORTER = Importer(
    provider="mistral",
    name="Mistral Le Chat (Vibe)",
    how_to_export=(
        "Sign in at admin.mistral.ai, choose Export among your account's settings, and send "
        "the ZIP as it is."
    ),
    keeps="Conversations with their tool calls, Canvas documents and uploaded files.",
    lacks="Titles, models and memories. Generated pictures are only links.",
    generations=[CHAT_FILES],
    kinds=(MESSAGES, EMPTY_CHAT),
    read=read,
    stores=lambda member: _upload_key(member) is not None,
)
