"""The note of one chat."""

from collections.abc import Iterator
from itertools import count

from pam_core.exporter_kit import Conversation, Message, Tree
from pam_core.exporter_kit.markdown_text import plain
from pam_core.exporters.markdown.messages import TO_ROOT, MessageWriter, fold
from pam_core.exporters.markdown.notes import Note, as_tags, front_matter
from pam_core.reporting.rules import counted


def chat_note(chat: Conversation, note: Note, memories: list[Note], writer: MessageWriter) -> bytes:
    blocks = [_properties(chat, note), f"# {plain(note.title)}"]
    if instruction := chat.unsaid_instruction:
        blocks.append(fold("info", "System instruction", [writer.text(instruction)]))
    blocks += _messages(Tree(chat), writer)
    if memories:
        links = "\n".join(f"- {memory.link(TO_ROOT)}" for memory in memories)
        blocks += ["## Memories from this chat", links]
    blocks[-1] += "\n"
    # Joined as text, one wide character would make the whole note slow to encode.
    return b"\n\n".join(map(str.encode, blocks))


def _properties(chat: Conversation, note: Note) -> str:
    return front_matter(
        {
            "type": "Conversation",
            "title": chat.title if chat.title and not chat.title.isspace() else note.title,
            "date": note.date,
            "tags": as_tags(chat.tags),
            "x-pam-id": chat.id,
            "x-pam-platform": chat.provider.name,
            "x-pam-model": chat.model,
            "x-pam-created": chat.temporal.created_at,
            "x-pam-updated": chat.temporal.updated_at,
            "x-pam-archived": chat.is_archived or None,
        }
    )


def _messages(tree: Tree, writer: MessageWriter) -> list[str]:
    """The active branch, with the others folded at the places where they leave it."""
    active, numbers = tree.active, count(1)
    blocks: list[str] = []
    written, parent_id = 0, None
    for position, message in enumerate(active):
        if len(siblings := tree.children[parent_id]) > 1:
            blocks += writer.run(active[written:position])
            written = position
            others = [sibling for sibling in siblings if sibling is not message]
            for title, messages in _branches(others, tree, numbers):
                blocks.append(fold("note", title, writer.run(messages, is_folded=True)))
        parent_id = message.id
    return blocks + writer.run(active[written:])


def _branches(
    starts: list[Message], tree: Tree, numbers: Iterator[int]
) -> Iterator[tuple[str, list[Message]]]:
    """Give them side by side however deep they fork. The title says which branch each leaves."""
    waiting = [(first, "") for first in reversed(starts)]
    while waiting:
        first, origin = waiting.pop()
        number, messages = next(numbers), [first]
        while replies := tree.children.get(messages[-1].id):
            fork = f", after message {len(messages)} of branch {number}"
            waiting += [(reply, fork) for reply in reversed(replies[1:])]
            messages.append(replies[0])
        yield f"Other branch {number}{origin} ({counted(len(messages), 'message')})", messages


def is_blank(message: Message) -> bool:
    has_files = any(file.ref or file.name for file in message.files)
    return not (message.text.strip() or message.tool_calls or message.citations or has_files)
