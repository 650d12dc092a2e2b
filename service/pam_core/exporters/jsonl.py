"""A line for each chat, in the shape that chat APIs and fine-tuning take."""

from collections.abc import Iterator

import msgspec

from pam_core.exporter_kit import JSON_LINES, Contents, Conversation, RecordExporter, Tree
from pam_schemas.catalogue import ExporterInfo

_ONLY_TEXTS = "this format holds only roles and texts"


def records(contents: Contents) -> Iterator[bytes]:
    return (line for _, line in contents.each(lambda _, chat: _line(chat, contents)))


def _line(conversation: Conversation, contents: Contents) -> bytes | None:
    active = Tree(conversation).active
    others = len(conversation.messages) - len(active)
    contents.skip("messages", "they are on another branch", others)
    messages = []
    for message in active:
        if message.is_thought:
            contents.skip("messages", "they are reasoning")
        elif message.role == "tool":  # which an API refuses without the call that it answers
            contents.skip("messages", "they are the output of a tool")
        elif text := message.text:
            messages.append({"role": message.role, "content": text})
        else:
            contents.skip("messages", "they have no text")
    contents.skip("attached files", _ONLY_TEXTS, sum(len(each.files) for each in active))
    contents.skip("citations", _ONLY_TEXTS, sum(len(each.citations) for each in active))
    contents.skip("tool calls", _ONLY_TEXTS, sum(len(each.tool_calls) for each in active))
    if not messages:
        contents.skip("conversations", "their active branch has no text")
        return None
    contents.wrote("messages", len(messages))
    if instruction := conversation.unsaid_instruction:
        messages.insert(0, {"role": "system", "content": instruction})
    return msgspec.json.encode({"messages": messages})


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
