"""A bubble, its sources, and its `output`: the reasoning, tool use and words in their order."""

from collections.abc import Sequence
from typing import Any

import msgspec

from pam_core.exporter_kit import Message
from pam_core.spec.instants import epoch_seconds
from pam_schemas.documents import Citation, ToolCall

Entry = dict[str, Any]

# Keeps the search for a call short, however many of them wait.
_MOST_CANDIDATES = 100


class Bubble(msgspec.Struct, rename="camel", omit_defaults=True, gc=False):
    """Holds one message of Open WebUI. The assistant's can hold many messages of PAM."""

    id: str
    parent_id: str | None
    children_ids: list[str]
    role: str
    content: str
    timestamp: int
    model: str | None = None
    done: bool = False
    output: list[Entry] | None = None
    files: list[Entry] | None = None
    sources: list[Entry] | None = None


def seconds(time: str) -> int:
    """Open WebUI's columns hold whole seconds."""
    return int(epoch_seconds(time) // 1)


class Output:
    def __init__(self, bubble: Bubble) -> None:
        self.items: list[Entry] = []
        self.replies: list[str] = []
        self._bubble = bubble
        self._time = bubble.timestamp
        # The items of calls that have no output yet, each with the id that it has in the bundle.
        self._waiting: list[tuple[str | None, Entry]] = []

    def add(self, message: Message) -> None:
        self._time = seconds(message.created_at)
        text = message.text
        if message.role != "tool" and text and not message.is_call_only:
            self._add_words(text, message.is_thought)
        for call in message.tool_calls:
            item = self._add_call(call.name, _arguments(call), "call")
            if call.output:
                self._add_result(item, call.output)
            else:
                self._waiting.append((call.id, item))
        if message.role == "tool" and not _is_repeat(text, message.tool_calls):
            self._add_result(self._call_answered_by(message), text)

    def _add(self, item: Entry) -> Entry:
        if self._time != self._bubble.timestamp:
            item["started_at"] = self._time
        self.items.append(item)
        return item

    def _add_words(self, text: str, is_thought: bool) -> None:
        kind = {"type": "reasoning"} if is_thought else {"type": "message", "role": "assistant"}
        content = [{"type": "output_text", "text": text}]
        self._add({**kind, "status": "completed", "content": content})
        self._waiting.clear()
        if not is_thought:
            self.replies.append(text)

    def _add_call(self, name: str, arguments: str, id_prefix: str) -> Entry:
        return self._add(
            {
                "type": "function_call",
                # A provider's own ids may be absent, or repeat.
                "call_id": f"{id_prefix}_{self._bubble.id}_{len(self.items)}",
                "name": name,
                "arguments": arguments,
                # A "completed" call without output would be shown as running for ever.
                "status": "incomplete",
            }
        )

    def _add_result(self, call: Entry, text: str) -> None:
        call["status"] = "completed"
        output = [{"type": "input_text", "text": text}]
        self._add({"type": "function_call_output", "call_id": call["call_id"], "output": output})

    def _call_answered_by(self, message: Message) -> Entry:
        """Give the call that it names by id, else by tool, else the one that has waited longest."""
        metadata = message.metadata()
        author = metadata.get("author")
        name = author.get("name") if isinstance(author, dict) else metadata.get("name")
        if not self._waiting:  # Output is shown only inside a call.
            return self._add_call(name if name and type(name) is str else "tool", "{}", "implied")
        named = metadata.get("tool_use_id") or metadata.get("tool_call_id")
        likeness = [
            (bool(named) and own == named, item["name"] == name)
            for own, item in self._waiting[:_MOST_CANDIDATES]
        ]
        return self._waiting.pop(likeness.index(max(likeness)))[1]


def _is_repeat(text: str, calls: tuple[ToolCall, ...]) -> bool:
    """Tell whether a tool's message says only what the calls on it say."""
    return bool(calls) and (not text or any(text == call.output for call in calls))


def _arguments(call: ToolCall) -> str:
    """Give a JSON object, since models refuse anything else when the chat goes on."""
    given = call.input or {}
    return msgspec.json.encode({"input": given} if isinstance(given, str) else given).decode()


def sources_of(run: Sequence[Message]) -> list[Entry]:
    """`[2]` in a reply links to the second source, so the reply's own come first, and all stay."""
    cited: list[Citation] = []
    seen: set[tuple[str | None, ...]] = set()
    for message in sorted(run, key=lambda m: m.role == "tool" or m.is_thought):
        cited += [c for c in message.citations if (c.title, c.url, c.snippet) not in seen]
        seen.update((c.title, c.url, c.snippet) for c in message.citations)
    return [_source(citation, number) for number, citation in enumerate(cited, 1)]


def _source(citation: Citation, number: int) -> Entry:
    url = citation.url or ""
    if url.startswith(("https://", "http://")):
        source = {"name": citation.title or url.partition("://")[2], "url": url}
    else:
        source = {"name": " ".join(filter(None, [citation.title, url])) or "Source"}
    return {
        "source": source,
        "document": [citation.snippet or ""],
        # With the URL as its id, a source would lose its title, and Google be asked for its icon.
        "metadata": [{"source": f"source-{number}"}],
    }
