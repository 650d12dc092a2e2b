"""Writes the note of one chat, as blocks of Markdown that are set apart by empty lines."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import count

import msgspec

from pam_core.exporter_kit import Contents, Conversation, Message, Tree
from pam_core.exporter_kit.markdown_text import outside_target, plain, web_link
from pam_core.exporters.markdown.names import Attachments
from pam_core.exporters.markdown.notes import Note, as_tags, front_matter, minute_of
from pam_core.exporters.markdown.text import isolated, with_line_feeds
from pam_core.model.conversation import Attachment, fenced
from pam_core.reporting.rules import counted
from pam_schemas.documents import Citation, ToolCall

TO_ROOT = "../../"
_SPEAKERS = {"user": "User", "assistant": "Assistant", "tool": "Assistant", "system": "System"}
_FOLDED_ROLES = ("tool", "system")
_EMPTY = "*(empty)*"
_MOST_OPEN_SOURCES = 10


def fold(kind: str, title: str, blocks: list[str]) -> str:
    """Write what Obsidian shows as a folded callout, and other viewers as a quotation."""
    body = "".join(f"\n\n{block}" for block in blocks if block)
    return f"> [!{kind}]- {title}" + body.replace("\n", "\n> ").replace("\n> \n", "\n>\n")


class MessageWriter:
    def __init__(self, contents: Contents, attachments: Attachments) -> None:
        self._contents = contents
        self._attachments = attachments
        self._find_file = partial(attachments.target, to_root=TO_ROOT)

    def text(self, text: str) -> str:
        return isolated(text, self._find_file)

    def run(self, messages: list[Message], *, is_folded: bool = False) -> list[str]:
        """Write consecutive messages. Reasoning and tool use share their reply's heading."""
        blocks: list[str] = []
        still_speaking = None
        for message in messages:
            speaker = _SPEAKERS[message.role]
            if speaker != still_speaking:
                details = f"*{minute_of(message.created_at)} UTC{_model(message.model)}*"
                # A heading in a fold would be in the note's outline.
                blocks.append(
                    f"**{speaker}** · {details}" if is_folded else f"## {speaker}\n\n{details}"
                )
            still_speaking = None
            if message.is_thought or message.tool_calls or message.role in _FOLDED_ROLES:
                blocks += self._blocks(message)
                # Only a quotation is sure to have ended, whatever the next text begins with.
                if blocks[-1].startswith("> [!") and message.role != "system":
                    still_speaking = speaker
            elif message.citations or message.files:
                blocks += self._blocks(message) or [_EMPTY]
            else:
                blocks.append(isolated(message.text, self._find_file) or _EMPTY)
        return blocks

    def _blocks(self, message: Message) -> list[str]:
        text = "" if message.is_call_only else message.text
        sources = self._sources(message.citations) if message.citations else []
        if message.role == "tool":
            blocks = [fold("example", "Tool output", [self._output(message, text), *sources])]
        elif message.is_thought:
            blocks = [fold("abstract", "Reasoning", [self.text(text), *sources])]
        elif message.role == "system":
            blocks = [fold("info", "System message", [self.text(text), *sources])]
        else:
            blocks = [self.text(text), *sources] if text and not text.isspace() else sources
        if message.tool_calls:
            blocks += map(_call, message.tool_calls)
            self._contents.wrote("tool calls", len(message.tool_calls))
        # Outside the folds, since a picture that a tool made is often the whole answer.
        if files := message.files:
            blocks += map(self._file, files)
        return blocks

    def _output(self, message: Message, text: str) -> str:
        """Show a tool's output as code, unless its parts of code have their fences already."""
        if message.content and any(part.type == "code" for part in message.content.parts):
            return self.text(text)
        return text and _verbatim(text)

    def _sources(self, citations: tuple[Citation, ...]) -> list[str]:
        items = [item for item in map(_source, citations) if item]
        self._contents.wrote("citations", len(items))
        self._contents.skip("citations", "they are empty", len(citations) - len(items))
        listed = "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
        if len(items) > _MOST_OPEN_SOURCES:
            return [fold("quote", f"Sources ({len(items)})", [listed])]
        return ["**Sources**", listed] if items else []

    def _file(self, file: Attachment) -> str:
        ref = file.ref or ""
        target = self._attachments.target(ref, TO_ROOT, file.name or "") or outside_target(ref)
        own_name = "" if ref.startswith("data:") else posixpath.basename(ref)
        name, kind = plain(file.name or "") or plain(own_name), file.type.capitalize()
        if target is None:
            self._contents.skip("attached files", "the input names them but does not have them")
            return (
                f"{kind}: {name} *(not in the export)*" if name else f"{kind} *(not in the export)*"
            )
        link = f"[{name or kind}]({target.address})"
        return f"!{link}" if target.is_picture else f"{kind}: {link}"


@lru_cache(maxsize=64)
def _model(model: str | None) -> str:
    name = plain(model or "")
    return name and f" · {name}"


def _call(call: ToolCall) -> str:
    blocks = []
    if isinstance(call.input, str):
        blocks.append(call.input and _verbatim(call.input))
    elif call.input:
        blocks += _arguments(call.input)
    if call.output:
        blocks += ["Output:", _verbatim(call.output)]
    return fold("example", f"Tool call: {plain(call.name)}", blocks)


def _arguments(arguments: dict[str, object]) -> list[str]:
    """A text of several lines, such as a program or a document, is unreadable inside JSON."""
    texts = {k: v for k, v in arguments.items() if isinstance(v, str) and "\n" in v}
    blocks = []
    if rest := {name: value for name, value in arguments.items() if name not in texts}:
        blocks.append(fenced(msgspec.json.format(msgspec.json.encode(rest)).decode(), "json"))
    for name, text in texts.items():
        blocks += [f"{plain(name)}:", _verbatim(text)]
    return blocks


def _verbatim(text: str) -> str:
    return fenced(with_line_feeds(text).removesuffix("\n"))


def _source(citation: Citation) -> str:
    link = web_link(citation.title, citation.url)
    pieces = [link] if link else [plain(citation.title or ""), plain(citation.url or "")]
    return " — ".join(filter(None, [*pieces, plain(citation.snippet or "")]))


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
    """Write the active branch, with the others folded at the places where they leave it."""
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
