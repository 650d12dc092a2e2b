"""Turns the messages of one conversation into turns, and notes the memories they show."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from pam_core.importer_kit import Chat, Export, ImportedMemory, Turn
from pam_core.importer_kit.fields import Fields, leftovers, peek, pruned, take
from pam_core.importer_kit.timestamps import parse_time
from pam_core.importers.chatgpt import memories
from pam_core.importers.chatgpt.assets import Assets
from pam_core.importers.chatgpt.content import (
    find_pointers,
    make_call,
    take_body,
    take_research_report,
)
from pam_core.importers.chatgpt.markers import has_markers, resolve_markers, take_citations
from pam_core.model import is_bio
from pam_schemas.documents import ContentPart

_REASONING = ("thoughts", "reasoning_recap")
_INJECTED = ("user_editable_context", "model_editable_context")
# Metadata that adds to a message, or changes what it is.
_TELLING_METADATA = frozenset(
    {
        "aggregate_result",
        "attachments",
        "chatgpt_sdk",
        "citations",
        "content_references",
        "conversation_context_citation_metadata",
        "is_user_system_message",
        "is_visually_hidden_from_conversation",
        "reasoning_status",
        "user_context_message_data",
    }
)
_SLIM_AUTHORS: list[Fields] = [{"role": role, "name": None} for role in ("user", "assistant")]
_AUTHORS: list[Fields] = [author | {"metadata": {}} for author in _SLIM_AUTHORS] + _SLIM_AUTHORS


class MessageReader:
    def __init__(self, chat: Chat, export: Export, assets: Assets) -> None:
        self._chat = chat
        self._export = export
        self._assets = assets
        self._facts: list[ImportedMemory] = []

    def facts(self) -> Iterator[ImportedMemory]:
        """Once all messages are read, since it is a later one that says whether a write failed."""
        calls = {fact.message_id for fact in self._facts if fact.raw["source"] == "bio"}
        refused = memories.refused_writes(self._chat, calls) if calls else ()
        for fact in self._facts:
            if fact.message_id in refused and fact.raw["source"] == "bio" and not fact.forgotten:
                reason = "ChatGPT did not save it; it stays in its chat"
                self._export.skip("memories", reason, name=fact.content)
            else:
                yield fact

    def turns(self, message: Fields, node_id: str) -> tuple[Turn, ...]:
        """No turn for a message that holds nothing, and two for one that holds a report."""
        if message.get("id") == node_id:
            del message["id"]
        if message.get("recipient") == "all":
            del message["recipient"]
        if node_id not in self._assets.by_message and (turn := plain_turn(message, self._chat)):
            return (turn,)
        author, metadata = take.object(message, "author"), take.object(message, "metadata")
        role = take.role(author, "role", self._export)
        turn = Turn(role, time=take.time(message, "create_time"))
        if role == "assistant":
            turn.model = take.text(metadata, "model_slug") or self._chat.model
        report = take_research_report(metadata)
        self._fill(turn, message, metadata, node_id)
        metadata = leftovers(metadata)
        turn.raw = leftovers({"metadata": metadata, "author": leftovers(author), **message})
        if report:
            return turn, *self.turns(report, "")
        if turn.text or _holds_more_than_text(turn, metadata):
            return (turn,)
        self._export.skip("messages", "the message is empty", name=self._chat.title)
        return ()

    def _fill(self, turn: Turn, message: Fields, metadata: Fields, node_id: str) -> None:
        if "content" not in message:
            found = take.renamed(message, "content", {"content_type", "parts"}, self._export)
            message["content"] = found or take.prose(message, under_any_name=True)
        content = take.object(message, "content") or {"parts": message.pop("content", None)}
        kind = peek.text(content, "content_type")
        instructions = list(memories.take_custom_instructions(content, metadata))
        facts = [*instructions, *memories.in_snapshot(content), *memories.cited(metadata)]
        body = take_body(content, self._export)
        turn.text = written = "\n\n".join(body.texts or [fact.content for fact in instructions])
        turn.citations = body.citations
        if kind in _INJECTED or (turn.role == "user" and _is_injected(metadata)):
            turn.role, turn.model = "system", None
        if turn.role == "assistant":
            facts += self._fill_reply(turn, message, metadata, kind)
        elif turn.role == "tool" and "\ue200" in turn.text:
            resolve_markers(turn, metadata)
        turn.citations += take_citations(metadata)
        pointers = [*body.pointers, *find_pointers(peek.object(metadata, "aggregate_result"))]
        turn.files = self._assets.of_message(node_id, pointers, metadata)
        if turn.role == "assistant" and "sandbox:" in turn.text:
            turn.files += list(self._assets.linked_in(turn.text, self._chat.id or "", turn.files))
        if kind == "code" and turn.text and turn.text == written:
            language = take.text(content, "language")
            code = ContentPart("code", turn.text, None if language in ("", "unknown") else language)
            turn.text, turn.parts = "", [code]
        if (rest := pruned(content)) and rest != {"content_type": "text"}:
            message["content"] = rest
        self._note(facts, node_id, turn.time)

    def _fill_reply(
        self, turn: Turn, message: Fields, metadata: Fields, kind: str
    ) -> list[ImportedMemory]:
        tool = take.text(message, "recipient")
        if not tool:
            reasoning = metadata.get("reasoning_status") == "is_reasoning"
            turn.thought = kind in _REASONING or reasoning or message.get("channel") == "analysis"
            if kind != "code" and has_markers(turn.text):
                resolve_markers(turn, metadata)
            return []
        make_call(turn, tool)
        if tool.startswith("canmore.") and has_markers(turn.text):
            resolve_markers(turn, metadata)
        return memories.written(turn.text) if is_bio(tool) else []

    def _note(self, facts: Iterable[ImportedMemory], node_id: str, time: datetime | None) -> None:
        chat = self._chat
        for fact in facts:
            fact.chat_id, fact.message_id = chat.id, node_id or None
            fact.created = fact.created or time or chat.created
            if snapshot := fact.snapshot:
                snapshot.taken = time or chat.created
                # A project or a custom GPT may have instructions and memories of its own.
                snapshot.is_echo = bool(chat.tags) or not snapshot.taken
            if fact.type == "instruction":
                chat.system_instruction = chat.system_instruction or fact.content
            self._facts.append(fact)


def _is_injected(metadata: Fields) -> bool:
    flags = ("is_visually_hidden_from_conversation", "is_user_system_message")
    return any(metadata.get(flag) is True for flag in flags)


def _holds_more_than_text(turn: Turn, metadata: Fields) -> bool:
    """Flags and ids do not count; a list of search hits or a tool's state does."""
    if turn.parts or turn.files or turn.citations or turn.tool_calls:
        return True
    if peek.object(turn.raw or {}, "content").keys() - {"content_type", "language"}:
        return True
    details = [value for key, value in metadata.items() if key != "finish_details"]
    return any(isinstance(value, dict | list) for value in details)


def plain_turn(message: Fields, chat: Chat) -> Turn | None:
    """Take the short way for a message that holds one string and nothing that bears on it.

    In doubt it gives None, and leaves the message untouched.
    """
    try:
        author, content = message["author"], message["content"]
        text = content["parts"][0]
        metadata = {k: v for k, v in message.get("metadata", {}).items() if v or v == 0}
    except (LookupError, TypeError, AttributeError):
        return None
    time = parse_time(message.get("create_time"))
    if not (
        time
        and text
        and type(text) is str
        and author in _AUTHORS
        and content == {"content_type": "text", "parts": [text]}
        and "recipient" not in message
        and message.get("channel") != "analysis"
        and _TELLING_METADATA.isdisjoint(metadata)
    ):
        return None
    model = None
    if author["role"] == "assistant":
        if has_markers(text) or (":" in text and "sandbox:" in text):
            return None
        model = metadata.pop("model_slug", chat.model)
        if model is not None and type(model) is not str:
            return None
    del message["author"], message["content"], message["create_time"]
    message["metadata"] = metadata
    raw = {key: value for key, value in message.items() if value or value == 0}
    return Turn(author["role"], text, model=model, time=time, raw=raw)
