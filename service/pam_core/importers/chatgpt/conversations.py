"""Reads ChatGPT's three kinds of chat.

A conversation is a `mapping` of nodes, in no useful order, each of which names its parent. A group
chat is a flat list, in which all members have the role of the user. A coding task in `codex.json`
has turns that hold items.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping

from pam_core.importer_kit import Chat, Export, ImportedMemory, Sample, Turn
from pam_core.importer_kit.fields import Fields, leftovers, peek, pruned, take
from pam_core.importer_kit.json_records import loaded
from pam_core.importer_kit.order import oldest_first
from pam_core.importers.chatgpt.assets import Assets
from pam_core.importers.chatgpt.markers import has_markers, resolve_markers
from pam_core.importers.chatgpt.messages import MessageReader
from pam_core.sources import Member
from pam_schemas.documents import Role

_ROOT = "client-created-root"
_NODE_FIELDS = frozenset({"id", "message", "parent", "children"})
_SIDES: tuple[tuple[str, Role], ...] = (("input_items", "user"), ("output_items", "assistant"))


def read_conversation(
    record: Fields, export: Export, assets: Assets, feedback: Mapping[str, list[Fields]]
) -> Iterator[Chat | ImportedMemory]:
    chat = Chat(
        id=take.id(record, "id") or take.id(record, "conversation_id"),
        title=take.text(record, "title"),
        created=take.time(record, "create_time"),
        updated=take.time(record, "update_time"),
        model=take.text(record, "default_model_slug"),
        archived=take.flag(record, "is_archived"),
    )
    if record.get("conversation_id") == chat.id:
        record.pop("conversation_id", None)
    if gpt := peek.text(record, "conversation_template_id") or peek.text(record, "gizmo_id"):
        chat.tags.append("project" if gpt.startswith("g-p-") else "custom-gpt")
    reader = MessageReader(chat, export, assets)
    _add_nodes(chat, take.object(record, "mapping"), reader, export)
    if record.get("mapping"):
        export.skip_unreadable(
            "messages", "The `mapping` is not an object, and is kept in raw_metadata."
        )
    _restore_generated_images(chat, assets)
    _note_message_on_screen(chat, record)
    chat.raw = leftovers({"feedback": feedback.get(chat.id or ""), **record})
    yield chat
    yield from reader.facts()


def read_feedback(export: Export, members: list[Member]) -> dict[str, list[Fields]]:
    """The user's ratings, by conversation."""
    feedback = defaultdict(list)
    for row in export.records(*members, kind="ratings"):
        row.pop("user_id", None)
        feedback[take.text(row, "conversation_id")].append(leftovers(row))
    feedback.pop("", None)
    return feedback


def _add_nodes(chat: Chat, mapping: Fields, reader: MessageReader, export: Export) -> None:
    listed_parents: dict[str, str] | None = None
    for node_id, node in mapping.items():
        if type(node) is not dict and type(node := loaded(node)) is not dict:
            node = {"message": node}
        message, parent = node.get("message"), node.get("parent")
        if message is None and not _NODE_FIELDS.issuperset(node):
            message = _renamed_message(node, export)
        if type(parent) is not str:
            if message and listed_parents is None:
                listed_parents = _parents_by_children(mapping)
            parent = (listed_parents or {}).get(node_id)
        if not parent or (parent == _ROOT and _ROOT not in mapping):
            parent = None
        turns = reader.turns(message, node_id) if type(message) is dict else ()
        if message and type(message) is not dict:
            export.skip_unreadable("messages", f"The message {node_id[:100]!r} is not an object.")
        if turns and not _NODE_FIELDS.issuperset(node):
            others = {key: value for key, value in node.items() if key not in _NODE_FIELDS}
            turns[0].raw = leftovers(others) | (turns[0].raw or {})
        chat.add(*turns, id=node_id, parent=parent, time=turns[0].time if turns else None)


def _renamed_message(node: Fields, export: Export) -> Fields | None:
    """Whatever the other fields of a node without a message hold."""
    others = leftovers({key: value for key, value in node.items() if key not in _NODE_FIELDS})
    if not others or ("message" in node and dict not in map(type, others.values())):
        return None
    for key in others:
        del node[key]
    message = take.renamed(others, "message", {"author", "content"}, export)
    return others | message


def _parents_by_children(mapping: Fields) -> dict[str, str]:
    """Classic nodes list their children too, which mends a lost `parent`."""
    return {
        child: node_id
        for node_id, value in mapping.items()
        if type(node := loaded(value)) is dict
        for child in take.texts(node, "children")
    }


def _note_message_on_screen(chat: Chat, record: Fields) -> None:
    """`current_node` may name an empty node, which becomes no message. Its ancestor stands in."""
    node = current = chat.nodes.get(peek.text(record, "current_node"))
    for _ in chat.nodes:  # at most, since the nodes may form a cycle
        if node is None or node.turns:
            break
        node = chat.nodes.get(node.parent or "")
    if node and node.turns and node is not current:
        record["current_message_id"] = node.id


def _restore_generated_images(chat: Chat, assets: Assets) -> None:
    """Slim exports drop the message that held a generated image, but the library dates it."""
    entries = [entry for entry in assets.by_chat.get(chat.id or "", ()) if entry.is_generated]
    if not entries:
        return
    shown = {file.provider_id for turn in chat.turns() for file in turn.files or ()}
    dated = sorted((node.time, node.id) for node in chat.nodes.values() if node.time)
    for entry in entries:
        if entry.file_id in shown:
            continue
        time = entry.created
        earlier = bisect_right(dated, time, key=lambda node: node[0]) if time else len(dated)
        raw = {"restored_from": "library_files.json"}
        chat.add(
            Turn("assistant", files=[assets.file(entry.file_id)], raw=raw),
            id=entry.message_id or entry.file_id,
            parent=dated[max(earlier - 1, 0)][1] if dated else None,
            time=time,
        )


def holds_group_chats(sample: Sample) -> bool:
    if sample.member.name == "group_chats.json" and sample.has("chats.messages"):
        return True
    return sample.has("assistant_name", "last_action_at", maybe_in="chats")


def read_group_chat(record: Fields, export: Export, assets: Assets) -> Iterator[Chat]:
    chat = Chat(
        id=take.id(record, "id"),
        title=take.first_text(record, "title", "name"),
        created=take.time(record, "created_at"),
        updated=take.time(record, "last_action_at"),
        tags=["group-chat"],
    )
    for message in oldest_first(take.objects(record, "messages"), "created_at"):
        message_id, time = take.id(message, "id"), take.time(message, "created_at")
        chat.add(_turn(message, export, assets), id=message_id, time=time)
    for member in peek.objects(record, "members"):
        for key in [key for key in member if "email" in key or "phone" in key]:
            del member[key]
    chat.raw = pruned(record)
    yield chat


def _turn(message: Fields, export: Export, assets: Assets) -> Turn:
    turn = Turn(take.role(message, "role", export), take.text(message, "text"))
    if turn.role == "assistant" and has_markers(turn.text):
        resolve_markers(turn, message)
    turn.files = [
        assets.file(take.id(entry, "id") or "", entry)
        for entry in peek.objects(message, "attachments")
    ]
    turn.raw = pruned(message)
    return turn


def read_task(task: Fields, export: Export) -> Iterator[Chat]:
    chat = Chat(id=take.id(task, "id"), title=take.text(task, "title"), tags=["codex"])
    previous = None
    for record in take.objects(task, "turns"):
        turn_id, time = take.id(record, "id"), take.time(record, "created_at")
        parent = take.id(record, "previous_turn_id") or previous
        stated = take.ROLES.get(take.text(record, "role"))
        sides = [(key, role) for key, role in _SIDES if record.get(key)]
        turns = [
            Turn(stated if stated and len(sides) == 1 else role, _take_items(record, key))
            for key, role in sides
        ] or [Turn(stated or "assistant")]
        turns[0].raw = pruned(record)
        previous = chat.add(*turns, id=turn_id, parent=parent, time=time)
    chat.raw = leftovers(task)
    yield chat


def _take_items(record: Fields, key: str) -> str:
    texts = [take.text(record, key), *take.texts(record, key)]
    for item in peek.objects(record, key) or [peek.object(record, key)]:
        texts += [take.text(item, "pr_title"), take.text(item, "pr_message"), take.prose(item)]
    return "\n\n".join(filter(None, texts))
