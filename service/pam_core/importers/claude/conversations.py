"""A conversation is a list of messages, which since 2026 name their parents.

In a chat of Claude Design, a message's `content` is an object, with blocks of its own kinds.
"""

from collections.abc import Iterator
from copy import deepcopy

import msgspec
from msgspec.structs import replace

from pam_core.importer_kit import Chat, Export, Turn
from pam_core.importer_kit.fields import Fields, leftovers, peek, take
from pam_core.importer_kit.order import in_dialogue_order
from pam_core.importer_kit.records import PREVIOUS
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN, TEXT_TRUNCATED
from pam_core.importers.claude.blocks import Artifacts, BlockReader, call_turn, say_unknown
from pam_core.importers.claude.memories import Projects
from pam_core.importers.claude.turns import Turns, plain_turn, take_uploads
from pam_core.reporting.rules import counted

_NO_PARENT = "00000000-0000-4000-8000-000000000000"


def read_conversation(record: Fields, export: Export, artifacts: Artifacts) -> Iterator[Chat]:
    chat = Chat(
        id=take.id(record, "uuid"),
        title=take.text(record, "name"),
        created=take.time(record, "created_at"),
        updated=take.time(record, "updated_at"),
        model=take.text(record, "model"),
        account=take.id(take.object(record, "account"), "uuid"),
    )
    blocks = BlockReader(export, artifacts)
    messages = take_messages(record, "chat_messages", export)
    is_blank = all(map(_is_blank, messages))
    if not any(message.get("parent_message_uuid") for message in messages):
        messages = in_dialogue_order(messages, "created_at", "sender", "uuid")
    for message in messages:
        message_id, time = take.id(message, "uuid"), take.time(message, "created_at")
        parent = take.id(message, "parent_message_uuid") or PREVIOUS
        plain = plain_turn(message, chat.model)
        turns = [plain] if plain else _turns(message, blocks, chat.model, export, is_blank)
        chat.add(*turns, id=message_id, parent=None if parent == _NO_PARENT else parent, time=time)
    chat.raw = leftovers(record)
    yield chat


def take_messages(record: Fields, key: str, export: Export) -> list[Fields]:
    messages = take.objects(record, key)
    if rest := record.get(key):
        count = len(rest) if isinstance(rest, list) else 1
        problem = f"{counted(count, 'message')} could not be read; see raw_metadata."
        export.skip_unreadable("messages", problem, count)
    return messages


def _turns(
    message: Fields, blocks: BlockReader, model: str | None, export: Export, is_blank: bool
) -> list[Turn]:
    turns = Turns(take.role(message, "sender", export))
    if "content" not in message and _holds_blocks(message):
        export.warn(CONTENT_UNKNOWN, "A message has its blocks in a field that is not known.")
    content = message.pop("content", None)
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict):
            blocks.read(block, turns)
        elif block is not None:
            turns.say(str(block))
    # Beside blocks, `text` mixes the answer with reasoning and with notices in place of tools.
    flat_copy = take.text(message, "text")
    if not turns.has_spoken:
        turns.say_rest_of(flat_copy)
    if message.get("truncated") is True:
        export.warn(TEXT_TRUNCATED)
    # The warning for a blank chat covers its nameless files, whose ids stay in the metadata.
    return turns.finish([] if is_blank else take_uploads(message), message, model)


def _is_blank(message: Fields) -> bool:
    if message.get("text") or message.get("content") or message.get("attachments"):
        return False
    return not any(file.get("file_name") for file in peek.objects(message, "files"))


def _holds_blocks(message: Fields) -> bool:
    for key, value in message.items():
        for block in peek.objects(message, key) if value and type(value) is list else ():
            if block.get("type") in ("text", "tool_use"):
                return True
    return False


def read_design_chat(record: Fields, export: Export, projects: Projects) -> Iterator[Chat]:
    """Colleagues can share a design. Each gets a chat of their own messages and the replies."""
    project = peek.object(record, "project")
    blank = Chat(
        id=take.id(record, "uuid"),
        # Its own title is the same for all.
        title=peek.text(project, "name") or take.text(record, "title"),
        created=take.time(record, "created_at"),
        updated=take.time(record, "updated_at"),
        tags=["design"],
    )
    chat = first = deepcopy(blank)
    by_author: dict[str, Chat] = {}
    previous = None
    for message in take_messages(record, "messages", export):
        content = take.object(message, "content") or {"content": message.pop("content", None)}
        if author := peek.text(content, "authorAccountUuid"):
            if by_author and author not in by_author:
                chat = replace(deepcopy(blank), id=blank.id and f"{blank.id}:{author}")
            chat = by_author.setdefault(author, chat)
            chat.account = author
        identity = (peek.text(content, "id"), message.get("role"), peek.text(content, "content"))
        if identity == previous and identity[0] and identity[1] == "user":
            export.skip("messages", "it repeats the message before it")
            continue
        previous = identity
        message_id = take.id(message, "uuid")
        time = take.time(message, "created_at") or take.time(content, "timestamp")
        chat.add(*_design_turns(message, content, export), id=message_id, time=time)
    first.account = first.account or projects.owners.get(peek.text(project, "uuid"))
    for chat in by_author.values() or [first]:
        chat.raw = leftovers(record)
        yield chat


def _design_turns(message: Fields, content: Fields, export: Export) -> list[Turn]:
    message["role"] = take.text(content, "role") if not message.get("role") else message["role"]
    content.pop("role", None)
    role = take.role(message, "role", export)
    turns = Turns("system" if role == "user" and _is_agent_report(content) else role)
    for block in take.objects(content, "contentBlocks"):
        _read_block(block, turns, export)
    turns.say_rest_of(take.text(content, "content"))
    return turns.finish(take_uploads(content), {**message, **_without_author(content)})


def _is_agent_report(content: Fields) -> bool:
    """The platform's checking agent reports in a row that bears the user's role and account."""
    return (
        content.get("pill") is True
        and content.get("kind") != "questions-response"
        and any(entry.get("hidden") is True for entry in peek.objects(content, "attachments"))
    )


def _read_block(block: Fields, turns: Turns, export: Export) -> None:
    match block.get("type"):
        case "text":
            turns.say(take.text(block, "text"))
            turns.note(block)
        case "thinking":
            text = take.prose(block)
            turns.add(Turn("assistant", text, thought=True, raw=leftovers(block)))
        case "tool_call":
            call = take.object(block, "toolCall")
            output, call_id = call.pop("output", None), call.get("id")
            turns.add(call_turn(block | call))
            if output is not None:
                text = output if isinstance(output, str) else msgspec.json.encode(output).decode()
                turns.add(Turn("tool", text, raw=leftovers({"tool_use_id": call_id})))
        case "error":
            text = take.first_text(block, "message", "error") or take.prose(block)
            turns.add(Turn("system", text, raw=leftovers(block)))
        case "user_interjection":
            block = _without_author(block | take.object(block, "message"))
            files = take_uploads(block)
            text = take.first_text(block, "content", "text", "message") or take.prose(block)
            turns.add(Turn("user", text, files=files, raw=leftovers(block)))
        case _:
            say_unknown(block, turns, export)


def _without_author(content: Fields) -> Fields:
    """The account's id stays; a name or an address does not."""
    return {
        key: value
        for key, value in content.items()
        if key == "authorAccountUuid" or not key.startswith("author")
    }
