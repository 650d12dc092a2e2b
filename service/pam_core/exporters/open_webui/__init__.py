"""Open WebUI's own format: an array of chats, each with its tree in `chat.history.messages`."""

from collections.abc import Iterator

import msgspec

from pam_core.exporter_kit import JSON_ARRAY, Contents, Conversation, RecordExporter
from pam_core.exporter_kit.contents import shown_title
from pam_core.exporters.open_webui.bubble import seconds
from pam_core.exporters.open_webui.files import MOST_CHAT_BYTES, MOST_FILE_BYTES, Files
from pam_core.exporters.open_webui.history import Bubbles
from pam_schemas.catalogue import ExporterInfo


def records(contents: Contents) -> Iterator[bytes]:
    return (record for _, record in contents.each(lambda _, chat: _record(chat, contents)))


def _record(conversation: Conversation, contents: Contents) -> bytes:
    files = Files(contents)
    bubbles = Bubbles(conversation, contents, files)
    messages, temporal = conversation.messages, conversation.temporal
    # One at most: several models would each answer the next message.
    model = conversation.model or next((m.model for m in reversed(messages) if m.model), None)
    times = [temporal.created_at, *(message.created_at for message in messages)]
    updated = max(map(seconds, [temporal.updated_at] if temporal.updated_at else times))
    chat = {
        "title": shown_title(conversation) or "New Chat",
        "models": [model] if model else [],
        "params": {"system": bubbles.instruction} if bubbles.instruction else {},
        "history": bubbles.history(),
        "files": files.documents,
    }
    record = {
        "id": conversation.id,
        # Open WebUI takes 0 for the moment of the import.
        "created_at": seconds(temporal.created_at) or 1,
        "updated_at": updated or 1,
        "archived": conversation.is_archived,
        "meta": {"tags": conversation.tags},
        "chat": chat,
    }
    return msgspec.json.encode(record)


EXPORTER = RecordExporter(
    info=ExporterInfo(
        to="open-webui",
        name="Open WebUI",
        result="One JSON file in Open WebUI's own format.",
        keeps="Every branch, reasoning, tool use, citations, titles, tags, times to the second, "
        "models, the system instruction and whether a chat is archived. Pictures and text "
        f"documents up to {MOST_FILE_BYTES >> 20} MiB each and {MOST_CHAT_BYTES >> 20} MiB a chat.",
        lacks="Memories, for which it has no file import. Of other files, such as PDFs and sound, "
        "only the name.",
        how_to_import="Open the user menu, then Settings, Data Controls and Import Chats. "
        "Importing a file twice gives every chat twice. The whole file travels in one request: if "
        "that is refused or times out, as behind a proxy, export again with `max_bytes` at about "
        "10000000 and import each part.",
        tried=True,
        evidence="Version 0.12.4 imported the chats of every test export through Import Chats in "
        "Chromium, gave each message back unchanged, and showed branches, reasoning, tool use, "
        "pictures, documents and sources. No chat was continued with a model.",
        # The page reads the file into one string, which in Chromium ends short of 2**29 characters.
        max_file_bytes=500_000_000,
    ),
    file_name="open-webui-chats.json",
    framing=JSON_ARRAY,
    records=records,
)
