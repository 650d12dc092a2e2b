"""Writes chats in the shape of ChatGPT's `conversations.json`, which several destinations read."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from pam_core.exporter_kit.contents import Contents, shown_title
from pam_core.exporter_kit.markdown_text import plain, web_link
from pam_core.model.conversation import Attachment, Conversation, Message
from pam_core.model.tree import Tree
from pam_core.spec.instants import epoch_seconds

# Readers take 0 for no time and a far greater number for milliseconds. Windows has no local time
# before 1970, so a day is left for time zones.
_EARLIEST, _LATEST = 86_400.0, 9_999_999_999.0
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_URL_GOES_ON = re.compile(r"[.,:?]?[\w/%=&#~+-]")


class Author(Struct, gc=False):
    role: str
    name: str | None = None
    metadata: dict[str, Any] = {}


class NodeMessage(Struct, gc=False):
    id: str
    author: Author
    create_time: float
    content: dict[str, Any]
    metadata: dict[str, Any]
    recipient: str = "all"
    update_time: None = None
    status: str = "finished_successfully"
    weight: float = 1.0


class Node(Struct, gc=False):
    id: str
    message: NodeMessage | None
    parent: str | None
    children: list[str]


class Chat(Struct, gc=False):
    title: str
    create_time: float
    update_time: float
    # Parents first, beginning with the one root, which has no message.
    mapping: dict[str, Node]
    current_node: str
    conversation_id: str
    id: str
    default_model_slug: str
    is_archived: bool


def chats(
    contents: Contents, arrange: Callable[[Chat], None], *, all_branches: bool
) -> Iterator[bytes]:
    """Encode each conversation that has something to show, once `arrange` has adapted it."""
    # Readers name files by the id, and let a chat replace an earlier one that has the same.
    ids, copies = {}, Counter[str]()
    for path, outline in contents.outlines.items():
        copies[own := outline.id] += 1
        is_usable = copies[own] == 1 and _UUID.fullmatch(own)
        ids[path] = own if is_usable else stable_id(f"chat {copies[own]} {own}")

    def encoded(path: str, conversation: Conversation) -> bytes | None:
        if not (conversation.messages or conversation.system_instruction):
            contents.skip("conversations", "they have no messages")
            return None
        arrange(chat := _Builder(conversation, ids[path], contents).build(all_branches))
        return msgspec.json.encode(chat)

    return (data for _, data in contents.each(encoded))


def stable_id(name: str) -> str:
    """Make a UUID that is the same in every export. `derived_id` takes several times as long."""
    x = hashlib.blake2s(name.encode()).hexdigest()
    return f"{x[:8]}-{x[8:12]}-4{x[13:16]}-8{x[17:20]}-{x[20:32]}"


def text_content(text: str) -> dict[str, Any]:
    return {"content_type": "text", "parts": [text]}


class _Builder:
    def __init__(self, conversation: Conversation, chat_id: str, contents: Contents) -> None:
        self._conversation, self._id, self._contents = conversation, chat_id, contents
        # Without a model, readers say that one of OpenAI's answered.
        self._model = conversation.model or conversation.provider.name
        self._mapping: dict[str, Node] = {}

    def build(self, all_branches: bool) -> Chat:
        conversation, tree = self._conversation, Tree(self._conversation)
        temporal = conversation.temporal
        created = updated = self._seconds(temporal.created_at)
        top = self._add(None, stable_id(f"{self._id} root"), None)
        if instruction := conversation.unsaid_instruction:
            key = stable_id(f"{self._id} instruction")
            said = NodeMessage(key, Author("system"), created, text_content(instruction), {})
            top = self._add(top, key, said)
        messages = tree.descend() if all_branches else tree.active
        last_nodes: dict[str, Node] = {}
        for message in messages:
            parent, time = tree.parent(message), self._seconds(message.created_at)
            node = last_nodes[parent.id] if parent else top
            for number, (author, recipient, content) in enumerate(self._pieces(message, parent)):
                key = stable_id(f"{self._id} {number} {message.id}")
                model = message.model or self._model
                metadata = {"model_slug": model} if author.role == "assistant" else {}
                said = NodeMessage(key, author, time, content, metadata, recipient)
                node = self._add(node, key, said)
            last_nodes[message.id], updated = node, max(updated, time)
        self._contents.wrote("messages", len(messages))
        others = len(conversation.messages) - len(messages)
        self._contents.skip("messages", "they are on another branch", others)
        return Chat(
            title=shown_title(conversation) or "Untitled",
            create_time=created,
            update_time=self._seconds(temporal.updated_at) if temporal.updated_at else updated,
            mapping=self._mapping,
            current_node=(last_nodes[tree.active[-1].id] if messages else top).id,
            conversation_id=self._id,
            id=self._id,
            default_model_slug=self._model,
            is_archived=conversation.is_archived,
        )

    def _add(self, parent: Node | None, key: str, message: NodeMessage | None) -> Node:
        if parent:
            parent.children.append(key)
        node = self._mapping[key] = Node(key, message, parent.id if parent else None, [])
        return node

    def _pieces(
        self, message: Message, parent: Message | None
    ) -> Iterator[tuple[Author, str, dict[str, Any]]]:
        """Give authors, recipients and contents. ChatGPT has a node for each call and output."""
        role, calls = message.role, message.tool_calls
        text = "" if calls and role == "assistant" and message.is_call_only else message.text
        if message.citations or message.files:
            text = "\n\n".join(
                filter(None, [text, *map(self._file, message.files), self._links(message, text)])
            )
        if text and message.is_thought and role == "assistant":
            thoughts = [{"summary": "", "content": text}]
            yield Author(role), "all", {"content_type": "thoughts", "thoughts": thoughts}
        elif text or not calls:
            answered = parent.tool_calls if parent and role == "tool" else ()
            name = answered[0].name if len(answered) == 1 else None
            yield Author(role, name), "all", text_content(text)
        for call in calls:
            self._contents.wrote("tool calls")
            if isinstance(call.input, dict):
                code = {"language": "json", "text": msgspec.json.encode(call.input).decode()}
            else:
                code = {"language": "unknown", "text": call.input or ""}
            # A message to "all" is an answer.
            recipient = "functions.all" if call.name == "all" else call.name
            yield Author("assistant"), recipient, {"content_type": "code", **code}
            if call.output:
                yield Author("tool", call.name), "all", text_content(call.output)

    def _file(self, file: Attachment) -> str:
        if not (link := web_link(file.name, file.ref)):
            self._contents.skip("attached files", "only their names are written")
        return f"Attachment: {link or plain(file.name or '') or file.type}"

    def _links(self, message: Message, text: str) -> str:
        links: dict[str, str] = {}
        for citation in message.citations:
            if not (citation.url and (link := web_link(citation.title, citation.url))):
                self._contents.skip("citations", "they have no web address")
                continue
            self._contents.wrote("citations")
            if citation.snippet:
                self._contents.skip("cited passages", "only a link to the page is written")
            if citation.url not in links and not _has_url(text, citation.url):
                links[citation.url] = f"- {link}"
        return "\n".join(links.values())

    def _seconds(self, time: str) -> float:
        if _EARLIEST <= (seconds := epoch_seconds(time)) <= _LATEST:
            return seconds
        self._contents.skip("times", "they are out of range, so the nearest usable time is written")
        return min(max(seconds, _EARLIEST), _LATEST)


def _has_url(text: str, url: str) -> bool:
    """The beginning of a longer URL does not count."""
    return any(not _URL_GOES_ON.match(rest) for rest in text.split(url)[1:])
