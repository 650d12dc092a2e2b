"""Qwen: chats in Open WebUI's shape, but with a reply's text in the phases of `content_list`."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from pam_core.importer_kit import Chat, Export, File, FileKind, Importer, Sample, Turn
from pam_core.importer_kit.content import attach_pictures_in_text, file_at, squeezed, tool_call
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_schemas.catalogue import Generation
from pam_schemas.documents import Role

PHASES = Generation(
    "qwen-importer/2026.04",
    "Replies made of phases. The file of all chats, searches and pictures rest on reports",
    "files",
)

_CITATION_MARK = re.compile(r"\[\[(\d{1,4})\]\]")
_LINK = re.compile(r"https://\S+")


def _is_chats(sample: Sample) -> bool:
    for record in ("", "data."):
        if sample.has(f"{record}chat.history") or sample.has(f"{record}chat.messages"):
            return (
                sample.has(f"{record}chat_type")
                or sample.mentions("sub_chat_type")
                or sample.mentions("chat_type", "feature_config")
                or sample.mentions("content_list", "phase")
            )
    return False


CHATS = FileKind(_is_chats, PHASES)


def _chat(record: Fields, export: Export) -> Iterator[Chat]:
    record = peek.object(record, "data") or record
    chat = Chat(
        id=take.id(record, "id"),
        title=take.text(record, "title"),
        created=take.time(record, "created_at"),
        updated=take.time(record, "updated_at"),
        archived=take.flag(record, "archived"),
        tags=take.texts(dict(peek.object(record, "meta")), "tags"),
        account=take.id(record, "user_id"),
    )
    previous = None
    for message_id, message in _messages(peek.object(record, "chat")).items():
        parent = take.id(message, "parentId") if "parentId" in message else previous
        time = take.time(message, "timestamp")
        message.pop("childrenIds", None)
        previous = chat.add(*_turns(message, export), id=message_id, parent=parent, time=time)
    chat.raw = pruned(record)
    yield chat


def _messages(body: Fields) -> dict[str, Fields]:
    """The tree, and whatever is only in the flat list, which repeats one branch."""
    tree = peek.object(body, "history", "messages")
    messages = {key: message for key in list(tree) if (message := take.object(tree, key))}
    has_tree = bool(messages)
    for message in messages.values():
        take.id(message, "id")
    for position, message in enumerate(take.objects(body, "messages")):
        if (message_id := take.id(message, "id")) or not has_tree:
            messages.setdefault(message_id or str(position), message)
    return messages


def _turns(message: Fields, export: Export) -> list[Turn]:
    role = take.role(message, "role", export)
    phases = peek.objects(message, "content_list")
    sources = [
        take.citation(source)
        for holder in (message, *phases)
        for source in peek.objects(peek.object(holder, "extra"), "web_search_info")
    ]
    turns = [turn for phase in phases for turn in _phase_turns(phase, role, export)]
    # Older replies have their text in these fields, and some have it in both places.
    if (thought := take.text(message, "reasoning_content")) and not _says(turns, thought, True):
        turns.insert(0, Turn("assistant", thought, thought=True))
    if (content := take.text(message, "content")) and not _says(turns, content, False):
        turns.append(Turn(role, content))
    if not turns or turns[-1].thought or turns[-1].role != role:
        turns.append(Turn(role))
    model = take.text(message, "model") if role == "assistant" else None
    for turn in turns:
        if turn.role == "assistant":
            turn.model = model
            turn.text = _CITATION_MARK.sub(r"[\1]", turn.text) if sources else turn.text
    main = turns[-1]
    main.files = [*(main.files or ()), *map(_upload, take.objects(message, "files"))]
    main.citations, main.raw = sources, pruned(message)
    attach_pictures_in_text(turns)
    return turns


def _says(turns: list[Turn], text: str, thought: bool) -> bool:
    said = "".join(turn.text for turn in turns if turn.thought == thought and turn.role != "tool")
    return squeezed(text) in squeezed(said)


def _phase_turns(phase: Fields, role: Role, export: Export) -> Iterator[Turn]:
    name, time = peek.text(phase, "phase"), take.time(phase, "timestamp")
    if call := take.object(phase, "function_call"):
        made = tool_call(
            peek.text(call, "name"), peek.text(phase, "function_id"), call.get("arguments")
        )
        yield Turn("assistant", tool_calls=[made], time=time)
    if name in ("think", "thinking_summary"):
        if text := "\n\n".join(filter(None, [*_summary(phase), take.text(phase, "content")])):
            yield Turn("assistant", text, thought=True, time=time)
    elif name.startswith(("image", "video")) and _LINK.fullmatch(peek.text(phase, "content")):
        yield Turn(role, files=[_linked(take.text(phase, "content"))], time=time)
    elif call or name == "web_search" or peek.text(phase, "role") in ("function", "tool"):
        if text := take.prose(phase):
            yield Turn("tool", text, time=time)
    elif name == "answer":
        if text := take.text(phase, "content"):
            yield Turn(role, text, time=time)
    elif text := take.unknown(phase, name, export):
        yield Turn(role, text, time=time)


def _summary(phase: Fields) -> Iterator[str]:
    """Two lists: the title of each step, and what was thought in it."""
    holders = (peek.object(phase, "extra", key) for key in ("summary_title", "summary_thought"))
    lists = [take.texts(holder, "content") or [take.text(holder, "content")] for holder in holders]
    for title, thought in zip_longest(*lists, fillvalue=""):
        yield from (title and f"**{title}**", thought)


def _upload(entry: Fields) -> File:
    file = _linked(peek.text(entry, "url"))
    file.name, file.size = take.text(entry, "name"), take.count(entry, "size")
    file.provider_id = take.id(entry, "id")
    file.mime_type = file.mime_type or take.text(entry, "file_type")
    return file


def _linked(url: str) -> File:
    """The query of a link to Qwen's file server is the key to download the file."""
    file = file_at(url) or File()
    file.url = file.url and file.url.partition("?")[0]
    return file


IMPORTER = Importer(
    provider="qwen",
    name="Qwen",
    how_to_export=(
        "On chat.qwen.ai, open Settings, then Chats, and choose Export Chats, or download "
        "one chat as JSON from its menu. Send the chat-export-….json file."
    ),
    keeps="Conversations with every branch, reasoning, tool calls and the sources of searches.",
    lacks="Memories, and uploaded or generated files, of which only links are exported.",
    generations=[PHASES],
    kinds=(CHATS,),
    read=lambda export: export.each(export.files(CHATS), _chat, inside="data"),
)
