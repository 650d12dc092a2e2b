"""LibreChat: one JSON file for each conversation, with its messages in a list or nested."""

import re
from collections.abc import Iterator

from pam_core.errors import ExportUnrecognised
from pam_core.importer_kit import Chat, Export, FileKind, ImportedMemory, Importer, Record, Sample
from pam_core.importer_kit.content import pruned
from pam_core.importer_kit.fields import (
    Fields,
    object_at,
    take_id,
    take_objects,
    take_text,
    take_time,
)
from pam_core.importer_kit.secrets import without_credentials
from pam_core.importer_kit.warnings import UPLOAD_UNREAD
from pam_core.importers.librechat.messages import turns_of
from pam_core.importers.librechat.nesting import NESTED_IN, flattened
from pam_schemas.catalogue import Generation, ImporterInfo

TEXT = Generation("librechat-importer/2024.05", "Messages of plain text", "files")
PARTS = Generation("librechat-importer/2026.02", "Replies made of typed parts", "reports")

_NO_PARENT = "00000000-0000-0000-0000-000000000000"
_OTHER_TYPES = re.compile(
    r'"?sender"?[,;]"?text"?[,;]"?isCreatedByUser|(# )?Conversation\s+(#+\s+|- )conversationId: '
)
_SEND_JSON = "In LibreChat, export the conversation again with the type json and all branches."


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
        export.at(member)
        export.warn(UPLOAD_UNREAD, problem, _SEND_JSON)
        export.advise(ExportUnrecognised(f"{problem} {_SEND_JSON}"))
    for member in export.files(WITH_PARTS, WITH_TEXT):
        for conversation in export.records_cut_by(flattened, member, kind="conversations"):
            records: list[Record] = []
            with export.guard():
                records = list(_records(conversation, export))
            yield from records


def _records(record: Fields, export: Export) -> Iterator[Record]:
    chat = Chat(
        id=take_id(record, "conversationId"),
        title=take_text(record, "title"),
        system_instruction=take_text(object_at(record, "options"), "promptPrefix"),
        account=take_id(record, "user") or take_id(object_at(record, "options"), "user"),
    )
    # It has no date, and would make two exports of one conversation differ.
    record.pop("exportAt", None)
    keys: list[str] = []
    for message in take_objects(record, "messages"):
        account = take_id(message, "user")
        chat.account = chat.account or account
        take_id(message, "conversationId")
        message_id, time = take_id(message, "messageId"), take_time(message, "createdAt")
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
    parent, holder = take_id(message, "parentMessageId"), message.pop(NESTED_IN, None)
    if holder is not None:
        return keys[holder]
    if is_linked or not keys:
        return None if parent == _NO_PARENT else parent
    return keys[-1]


IMPORTER = Importer(
    info=ImporterInfo(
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
    ),
    kinds=(WITH_PARTS, WITH_TEXT, NOT_JSON),
    read=read,
)
