"""Notes to read, in Obsidian, in tools for the Open Knowledge Format or in any Markdown viewer."""

from collections import defaultdict
from collections.abc import Iterator

from pam_core.exporter_kit import Contents, FolderExporter, OutputFile
from pam_core.exporters.markdown.attachments import Attachments
from pam_core.exporters.markdown.chat_note import chat_note
from pam_core.exporters.markdown.index import index
from pam_core.exporters.markdown.memory_note import memory_note, relations_by_memory
from pam_core.exporters.markdown.messages import MessageWriter
from pam_core.exporters.markdown.names import Names
from pam_core.exporters.markdown.notes import Note, plan_chat, plan_memory
from pam_schemas.catalogue import ExporterInfo


def files(contents: Contents) -> Iterator[OutputFile]:
    names, attachments = Names(), Attachments(contents)
    outlines = contents.outlines.values()
    chats = [plan_chat(outline, names) for outline in outlines]
    chats_by_id = {outline.head["id"]: note for outline, note in zip(outlines, chats, strict=True)}
    memories: dict[str, Note] = {}
    memories_by_chat: dict[str | None, list[Note]] = defaultdict(list)
    for memory in contents.memories():
        note = memories[memory["id"]] = plan_memory(memory, names)
        memories_by_chat[memory["provenance"].get("conversation_ref")].append(note)

    writer = MessageWriter(contents, attachments)
    for chat, note in zip(contents.conversations(), chats, strict=True):
        its_memories = memories_by_chat.get(chat.id, [])
        yield OutputFile(note.path, chat_note(chat, note, its_memories, writer))
        contents.wrote("conversations")
        contents.wrote("messages", len(chat.messages))

    related = relations_by_memory(contents, memories)
    for memory in contents.memories():
        # One may have become valid since the first reading.
        if (id := memory["id"]) in memories:
            origin = chats_by_id.get(memory["provenance"].get("conversation_ref"))
            text = memory_note(memory, memories[id], origin, related.get(id, []), attachments)
            yield OutputFile(memories[id].path, text.encode())
            contents.wrote("memories")

    other_files = attachments.place_the_rest()
    yield from attachments.files()
    yield OutputFile("index.md", index(chats, memories.values(), other_files).encode())


EXPORTER = FolderExporter(
    info=ExporterInfo(
        to="markdown",
        name="Markdown notes",
        result="A ZIP or folder: `index.md`, a note for each chat and memory, and the attachments.",
        keeps="The active branch as the text, with code, tables, formulas, citations and pictures. "
        "Other branches, reasoning, tool use and system messages are folded. Memories link to "
        "their chats and to each other.",
        lacks="Embeddings, and whatever would load or run: HTML shows as text, a remote picture "
        "is a link, and an attachment gets `.txt` after its name unless it is a usual picture, "
        "recording, document, table or archive. Colour codes are left out, and other control "
        "characters show as U+FFFD.",
        how_to_import="Unpack the ZIP and open `index.md` in a Markdown viewer. In Obsidian, "
        'choose "Open folder as vault".',
        tried=True,
        evidence="markdown-it-py parses the notes in every CI run. Chromium showed such notes "
        "without a remote request, and okflint 0.5.1 accepted them as OKF 0.2. Obsidian itself "
        "is untried.",
    ),
    file_name="notes.zip",
    files=files,
)
