"""Writes notes for Obsidian, tools for the Open Knowledge Format, or any Markdown viewer."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from pam_core.exporter_kit import Contents, Conversation, FolderExporter, OutputFile
from pam_core.exporter_kit.markdown_text import plain
from pam_core.exporter_kit.memories import HEADINGS
from pam_core.exporters.markdown.names import Attachments, Names, address_of
from pam_core.exporters.markdown.notes import Note, front_matter, plan_chat, plan_memory
from pam_schemas.catalogue import ExporterInfo


def files(contents: Contents) -> Iterator[OutputFile]:
    # Only now, so that no other destination waits for the Markdown parser to load.
    from pam_core.exporters.markdown.chat_note import MessageWriter, chat_note, is_blank
    from pam_core.exporters.markdown.memory_note import memory_note, relations_by_memory

    # Every note's place is settled first, since notes link to each other.
    names, attachments = Names(), Attachments(contents)
    planned = {path: plan_chat(outline, names) for path, outline in contents.outlines.items()}
    memories: dict[str, Note] = {}
    memories_by_chat: dict[str | None, list[Note]] = defaultdict(list)
    for memory in contents.memories():
        note = memories[memory["id"]] = plan_memory(memory, names)
        memories_by_chat[memory["provenance"].get("conversation_ref")].append(note)
    writer = MessageWriter(contents, attachments)

    def written(path: str, chat: Conversation) -> bytes | None:
        if chat.messages and all(map(is_blank, chat.messages)) and not chat.system_instruction:
            contents.skip("conversations", "all their messages are empty")
            contents.skip("messages", "their chat has no text", len(chat.messages))
            return None
        contents.wrote("messages", len(chat.messages))
        return chat_note(chat, planned[path], memories_by_chat.get(chat.id, []), writer)

    chats, chats_by_id = [], {}
    for path, data in contents.each(written):
        chats_by_id[contents.outlines[path].id] = note = planned[path]
        chats.append(note)
        yield OutputFile(note.path, attachments.with_addresses(data))

    related = relations_by_memory(contents, memories)
    for memory in contents.memories():
        # One may have become valid since the first reading.
        if (id := memory["id"]) in memories:
            origin = chats_by_id.get(memory["provenance"].get("conversation_ref"))
            text = memory_note(memory, memories[id], origin, related.get(id, []), attachments)
            yield OutputFile(memories[id].path, attachments.with_addresses(text.encode()))
            contents.wrote("memories")

    unnamed = [
        file for file in contents.bundle.attachments.values() if file not in attachments.paths
    ]
    other_files = list(map(attachments.place, unnamed))
    for file, path in attachments.paths.items():
        yield OutputFile(path, file)
        contents.carry(file)
    yield OutputFile("index.md", _index(chats, memories.values(), other_files).encode())


def _index(chats: list[Note], memories: Collection[Note], other_files: list[str]) -> str:
    """Write it in the form that OKF gives it: headings over lists of links."""
    blocks = [front_matter({"okf_version": "0.2"})]
    if chats or not (memories or other_files):
        blocks += ["# Chats", *_chats(chats)]
    if memories:
        blocks += ["# Memories", *_memories(memories)]
    if other_files:
        links = (f"* [{plain(posixpath.basename(p))}]({address_of(p)})" for p in other_files)
        blocks += ["# Files that no message names", "\n".join(links)]
    return "\n\n".join(blocks) + "\n"


def _chats(chats: list[Note]) -> Iterator[str]:
    """They come oldest first, and are listed newest first."""
    years: dict[str, dict[str, list[Note]]] = defaultdict(lambda: defaultdict(list))
    for chat in reversed(chats):
        years[chat.date[:4]][chat.group].append(chat)
    for year, platforms in years.items():
        yield f"## {year}"
        for platform in sorted(platforms, key=str.casefold):
            yield f"### {plain(platform)}"
            yield _listed(platforms[platform])


def _memories(memories: Iterable[Note]) -> Iterator[str]:
    types: dict[str, list[Note]] = defaultdict(list)
    for memory in sorted(memories, key=lambda note: note.date, reverse=True):
        types[memory.group].append(memory)
    for kind, heading in HEADINGS.items():
        if kind in types:
            yield f"## {heading}"
            yield _listed(types[kind])


def _listed(notes: list[Note]) -> str:
    return "\n".join(f"* {note.link()} - {note.date}" for note in notes)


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
        how_to_import="If the notes are in a ZIP, unpack it. Open `index.md` in a Markdown viewer, "
        'or choose "Open folder as vault" in Obsidian.',
        tried=True,
        evidence="markdown-it-py parses the notes in every CI run. Chromium showed such notes "
        "without a remote request, and okflint 0.5.1 accepted them as OKF 0.2. Obsidian itself "
        "is untried.",
    ),
    file_name="notes.zip",
    files=files,
)
