"""A conversation is a list of messages, which since 2026 name their parents."""

from collections.abc import Iterator

from pam_core.importer_kit import Chat, Export, Turn
from pam_core.importer_kit.content import take_role
from pam_core.importer_kit.fields import (
    Fields,
    leftovers,
    objects_at,
    take_id,
    take_object,
    take_objects,
    take_text,
    take_time,
)
from pam_core.importer_kit.order import in_dialogue_order
from pam_core.importer_kit.records import Link
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN, TEXT_TRUNCATED
from pam_core.importers.claude.artifacts import Artifacts
from pam_core.importers.claude.blocks import BlockReader
from pam_core.importers.claude.turns import Turns
from pam_core.importers.claude.uploads import take_uploads
from pam_core.reporting.rules import counted
from pam_schemas.documents import Role

_NO_PARENT = "00000000-0000-4000-8000-000000000000"
ROLES: dict[str, Role] = {
    "human": "user",
    "user": "user",
    "assistant": "assistant",
    "system": "system",
}


def read_conversation(record: Fields, export: Export, artifacts: Artifacts) -> Iterator[Chat]:
    chat = Chat(
        id=take_id(record, "uuid"),
        title=take_text(record, "name"),
        created=take_time(record, "created_at"),
        updated=take_time(record, "updated_at"),
        model=take_text(record, "model"),
        account=take_id(take_object(record, "account"), "uuid"),
    )
    blocks = BlockReader(export, artifacts)
    messages = take_messages(record, "chat_messages", export)
    is_blank = all(map(_is_blank, messages))
    if not any(message.get("parent_message_uuid") for message in messages):
        messages = in_dialogue_order(messages, "created_at", "sender", "uuid")
    for message in messages:
        message_id, time = take_id(message, "uuid"), take_time(message, "created_at")
        parent = take_id(message, "parent_message_uuid") or Link.PREVIOUS
        turns = _turns(message, blocks, chat.model, export, is_blank)
        chat.add(*turns, id=message_id, parent=None if parent == _NO_PARENT else parent, time=time)
    chat.raw = leftovers(record)
    yield chat


def take_messages(record: Fields, key: str, export: Export) -> list[Fields]:
    messages = take_objects(record, key)
    if rest := record.get(key):
        count = len(rest) if isinstance(rest, list) else 1
        problem = f"{counted(count, 'message')} could not be read; see raw_metadata."
        export.skip_unreadable("messages", problem, count)
    return messages


def _turns(
    message: Fields, blocks: BlockReader, model: str | None, export: Export, is_blank: bool
) -> list[Turn]:
    turns = Turns(take_role(message, "sender", ROLES, export))
    if "content" not in message and any(_holds_blocks(message, key) for key in message):
        export.warn(CONTENT_UNKNOWN, "A message has its blocks in a field that is not known.")
    content = message.pop("content", None)
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict):
            blocks.read(block, turns)
        elif block is not None:
            turns.say(str(block))
    # Beside blocks, `text` mixes the answer with reasoning and with notices in place of tools.
    flat_copy = take_text(message, "text")
    if not turns.has_spoken:
        turns.say_rest_of(flat_copy)
    if message.get("truncated") is True:
        export.warn(TEXT_TRUNCATED)
    # The warning for a blank chat covers its nameless files, whose ids stay in the metadata.
    return turns.finish([] if is_blank else take_uploads(message), message, model)


def _is_blank(message: Fields) -> bool:
    if message.get("text") or message.get("content") or message.get("attachments"):
        return False
    return not any(file.get("file_name") for file in objects_at(message, "files"))


def _holds_blocks(message: Fields, key: str) -> bool:
    return any(block.get("type") in ("text", "tool_use") for block in objects_at(message, key))
