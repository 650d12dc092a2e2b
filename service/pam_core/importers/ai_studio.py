"""Google AI Studio: one JSON file in Drive for each chat, without an extension.

The file's name is the only title. A message is a run of chunks, each of text or of one file.
"""

from collections.abc import Iterator
from itertools import groupby
from urllib.parse import quote

from pam_core.importer_kit import Chat, Export, File, FileKind, Importer, Record, Turn
from pam_core.importer_kit.content import take_base64
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.importer import with_fields
from pam_core.importer_kit.timestamps import parse_time
from pam_core.importer_kit.warnings import TIME_GUESSED
from pam_schemas.catalogue import Generation
from pam_schemas.documents import AttachmentType, Citation, ContentPart, Role

_IN_DRIVE: dict[str, AttachmentType] = {
    "driveImage": "image",
    "driveDocument": "document",
    "driveAudio": "audio",
    "driveVideo": "video",
}
# Objects that are about a chunk. Any other that remains in one is content of an unknown kind.
_REMARKS = ("grounding", "branchParent", "executableCode", "codeExecutionResult")
CHUNKS = Generation("ai-studio-importer/2026.01", "One file of chunks for each chat", "files")

PROMPT = FileKind(with_fields("chunkedPrompt", "comparisonPrompt.data.chunkedPrompt"), CHUNKS)


def turns_of(chunk: Fields, export: Export) -> list[Turn]:
    role = take.role(chunk, "role", export)
    turns = _texts(chunk, role) or [Turn(role)]
    main = turns[-1]
    # `parts` repeats the chunk's code and files as it does its text.
    holders = [chunk, *peek.objects(chunk, "parts")]
    inline = {file.data: file for holder in holders for file in inline_files(holder)}
    main.files = [*inline.values(), *_linked(chunk)]
    code = dict(_take_code(peek.object(holder, "executableCode")) for holder in holders)
    main.parts = [ContentPart("code", text, language) for text, language in code.items() if text]
    results = [
        take.text(peek.object(holder, "codeExecutionResult"), "output") for holder in holders
    ]
    outputs = [Turn("tool", output) for output in dict.fromkeys(results) if output]
    main.tokens = take.count(chunk, "tokenCount")
    main.citations = _citations(peek.object(chunk, "grounding"))
    for key, value in pruned(chunk).items():
        is_unknown = type(value) is dict and key not in _REMARKS and not key.startswith("inline")
        if is_unknown and (text := take.unknown(chunk[key], key, export)):
            main.parts.append(ContentPart("text", text))
    if outputs and not (main.text or main.parts or main.files):
        turns.pop()
        outputs[-1].tokens, main = main.tokens, outputs[-1]
    main.raw = pruned(chunk)
    return turns + outputs


def _texts(chunk: Fields, role: Role) -> list[Turn]:
    is_thought = take.flag(chunk, "isThought")
    whole = take.text(chunk, "text")
    pieces = [
        (take.flag(part, "thought") or is_thought, take.text(part, "text"))
        for part in peek.objects(chunk, "parts")
    ]
    runs = [
        Turn(role, "".join(text for _, text in run), thought=thought)
        for thought, run in groupby((piece for piece in pieces if piece[1]), lambda piece: piece[0])
    ]
    if "".join(turn.text for turn in runs) == whole:
        return runs
    # Editing a reply changes `text`, and can leave the parts as they were.
    others = [turn for turn in runs if turn.text not in whole]
    return [*others, Turn(role, whole, thought=is_thought)] if whole else others


def _take_code(code: Fields) -> tuple[str, str | None]:
    return take.text(code, "code"), take.text(code, "language").lower() or None


def inline_files(holder: Fields) -> Iterator[File]:
    """`inlineImage`, `inlineFile` and their like hold the bytes."""
    for key in holder:
        media = peek.object(holder, key) if key.startswith("inline") else {}
        if data := take_base64(media, "data"):
            yield File(data=data, mime_type=take.text(media, "mimeType"))


def _linked(chunk: Fields) -> Iterator[File]:
    for key, kind in _IN_DRIVE.items():
        if drive_id := take.id(peek.object(chunk, key), "id"):
            yield File(type=kind, provider_id=drive_id)
    if video := take.id(peek.object(chunk, "youtubeVideo"), "id"):
        url = f"https://www.youtube.com/watch?v={quote(video, safe='')}"
        yield File(type="video", url=url, provider_id=video)


def _citations(grounding: Fields) -> list[Citation]:
    """The lists stay in raw metadata, where their numbers tie the sources to places in the text."""
    sources: dict[str, Citation] = {}
    for entry in (entry for key in grounding for entry in peek.objects(grounding, key)):
        citation = take.citation(dict(peek.object(entry, "web") or entry))
        if citation.url and (citation.title or citation.url not in sources):
            sources[citation.url] = citation
    return list(sources.values())


def _chats(record: Fields, export: Export) -> Iterator[Record]:
    """Compare mode saves a whole prompt for each model, with its own settings and instruction."""
    title = export.place.member.name.removesuffix(".json")
    compared = take.objects(peek.object(record, "comparisonPrompt"), "data")
    has_own_chunks = bool(peek.objects(peek.object(record, "chunkedPrompt"), "chunks"))
    if has_own_chunks or not compared:
        yield from _chat(record, title, export)
    for number, prompt in enumerate(compared, 1):
        yield from _chat(record | prompt, f"{title} ({number} of {len(compared)})", export)


def _chat(record: Fields, title: str, export: Export) -> Iterator[Record]:
    prompt = peek.object(record, "chunkedPrompt")
    chunks = take.objects(prompt, "chunks")
    chat = Chat(
        title=title,
        model=take.text(peek.object(record, "runSettings"), "model").removeprefix("models/"),
        system_instruction=take.prose(peek.object(record, "systemInstruction")),
    )
    first_time = next(filter(None, (parse_time(c.get("createTime")) for c in chunks)), None)
    if chat.system_instruction:
        chat.add(Turn("system", chat.system_instruction), time=first_time)
    for chunk in chunks:
        _add_chunk(chat, chunk, export)
    if first_time is None:
        _date_by_file(chat, export)
    # What was typed and never sent stays in raw metadata.
    unsent = [
        file for draft in peek.objects(prompt, "pendingInputs") for file in inline_files(draft)
    ]
    chat.raw = pruned(record)
    yield chat
    yield from unsent


def _add_chunk(chat: Chat, chunk: Fields, export: Export) -> None:
    time, error = take.time(chunk, "createTime"), take.text(chunk, "errorMessage")
    node = chat.nodes[chat.add(*turns_of(chunk, export), time=time)]
    if not error:
        return
    # The platform's words come after the id was derived, and so have no bearing on it.
    last = node.turns[-1]
    if last.text or last.parts or last.files:
        node.turns += (Turn("system", error),)
    else:
        last.role, last.text = "system", error


def _date_by_file(chat: Chat, export: Export) -> None:
    """Drive dates each entry of its ZIP. Ids were derived without it, as for a loose file."""
    if not (export.place.member.origin.depth and (time := export.place.member.modified)):
        return
    chat.updated = time
    for node in chat.nodes.values():
        node.time = time
    export.warn(TIME_GUESSED, "The chat has no times, and took the date of its file in the ZIP.")


IMPORTER = Importer(
    provider="ai-studio",
    name="Google AI Studio",
    how_to_export=(
        'In Google Drive, right-click the folder "Google AI Studio", choose Download, and '
        "send the ZIP as it is. Keep the files' names: they are the chats' titles."
    ),
    keeps=(
        "Conversations with their system instructions, reasoning, code and its output, "
        "sources, and the pictures and files stored inside them. Compare mode gives one "
        "conversation for each model."
    ),
    lacks=(
        "Files attached from Drive, of which a chat holds only the id. Older chats have no "
        "times, and take the date of their file in the ZIP."
    ),
    generations=[CHUNKS],
    kinds=(PROMPT,),
    read=lambda export: export.each(export.files(PROMPT), _chats),
)
