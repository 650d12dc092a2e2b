"""A line for each chat, in the shape that chat APIs and fine-tuning take."""

from collections.abc import Iterator

import msgspec

from pam_core.exporter_kit import JSON_LINES, Contents, Conversation, Message, RecordExporter, Tree
from pam_schemas.catalogue import ExporterInfo

_ONLY_TEXTS = "a line holds only roles and texts"


def records(contents: Contents) -> Iterator[bytes]:
    for conversation in contents.conversations():
        if messages := _messages(conversation, contents):
            contents.wrote("conversations")
            yield msgspec.json.encode({"messages": messages})
        else:
            contents.skip("conversations", "nothing is said in their active branch")


def _messages(conversation: Conversation, contents: Contents) -> list[dict[str, str]]:
    active = Tree(conversation).active
    contents.skip(
        "messages", "they are on another branch", len(conversation.messages) - len(active)
    )
    messages = []
    for message in active:
        if reason := _left_out_because(message):
            contents.skip("messages", reason)
        else:
            messages.append({"role": message.role, "content": message.text})
        if (files := message.files) or message.citations or message.tool_calls:
            contents.skip("attached files", _ONLY_TEXTS, len(files))
            contents.skip("citations", _ONLY_TEXTS, len(message.citations))
            contents.skip("tool calls", _ONLY_TEXTS, len(message.tool_calls))
    contents.wrote("messages", len(messages))
    if messages and (instruction := conversation.unsaid_instruction):
        messages.insert(0, {"role": "system", "content": instruction})
    return messages


def _left_out_because(message: Message) -> str | None:
    if message.is_thought:
        return "they are reasoning"
    if message.role == "tool":  # which an API refuses without the call that it answers
        return "they are the output of a tool"
    return None if message.text else "they have no text"


EXPORTER = RecordExporter(
    info=ExporterInfo(
        to="jsonl",
        name="JSON Lines",
        result='One file with a line for each chat: `{"messages": [{"role", "content"}, …]}`.',
        keeps="What the user, the assistant and the system said on the active branch.",
        lacks="Other branches, reasoning, tool use, citations, attachments, titles, times and "
        "memories.",
        how_to_import="Read it line by line. Each line's `messages` fits a chat API's request.",
        tried=False,
        evidence="The shape is that of OpenAI's chat API. No API or training service was given it.",
    ),
    file_name="chats.jsonl",
    framing=JSON_LINES,
    records=records,
)
