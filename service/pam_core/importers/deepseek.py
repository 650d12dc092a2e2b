"""DeepSeek: trees of messages made of typed fragments.

Older exports have one `conversations.json`, whose name and `mapping` are those of ChatGPT. Since
format version 3 each chat has a file, and uploaded pictures lie beside it.
"""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Chat, Export, File, FileKind, Importer, Record, Sample, Turn
from pam_core.importer_kit.content import accounts_in
from pam_core.importer_kit.fields import Fields, leftovers, peek, pruned, take
from pam_core.importer_kit.importer import with_fields
from pam_core.importer_kit.records import PREVIOUS
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN, PART_MISSING
from pam_core.sources import Member
from pam_core.sources.members import clean_path
from pam_schemas.catalogue import Generation
from pam_schemas.documents import Citation, Role, ToolCall

_FOLDER = re.compile(r"(?:^|/)(?:chat_sessions/[^/]+|[0-9a-f-]{36})_files$")
_TOOLS = ("SEARCH", "TOOL_SEARCH", "TOOL_OPEN", "TOOL_FIND", "TOOL_IMAGE_SEARCH", "READ_LINK")
_ARGUMENTS = ("queries", "url", "pattern")
# The server's words, not the model's.
_NOTICES = ("TEMPLATE_RESPONSE", "TIP", "CONTENT_RISK")
_CITATION_MARK = re.compile(r"\[(?:citation|reference):(\d{1,4})\]")
FRAGMENTS = Generation("deepseek-importer/2026.07", "Messages made of typed fragments", "reports")
VERSION_3 = Generation(
    "deepseek-importer/2026.11", "Format version 3: a file for each chat, and pictures", "reports"
)


def is_upload(member: Member) -> bool:
    return bool(_FOLDER.search(member.folder))


class Uploads:
    """Only pictures have their bytes, in `chat_sessions/<chat id>_files/<file id>_<name>`."""

    def __init__(self, members: list[Member]) -> None:
        stored = list(filter(is_upload, members))
        self._by_path = {_last_steps(member.path): member for member in stored}
        self._by_id = {member.name.partition("_")[0]: member for member in stored}
        self._loose = {member.name: member for member in members if member.loose}

    def take(self, entry: Fields) -> File:
        file_id = take.id(entry, "file_id") or take.id(entry, "id")
        path = _last_steps(clean_path(take.text(entry, "export_path")))
        # Unpacking and zipping again can garble a name, but not the id that it begins with.
        member = self._by_path.get(path) or self._by_id.get(file_id or "/")
        return File(
            name=take.first_text(entry, "file_name", "name"),
            member=member or self._loose.get(path[-1]),
            type="image" if entry.get("is_image") is True else None,
            size=take.count(entry, "file_size"),
            provider_id=file_id,
        )


def _last_steps(path: str) -> tuple[str, ...]:
    return tuple(path.split("/")[-2:])


def turns_of(message: Fields, export: Export, uploads: Uploads) -> list[Turn]:
    if not message:
        return []
    fragments = peek.objects(message, "fragments")
    files = _files([message, *fragments], uploads)
    role = _take_role(message, bool(files), export)
    citations = [citation for fragment in fragments for citation in _take_sources(fragment)]
    turns = [turn for fragment in fragments for turn in _fragment_turns(fragment, role, export)]
    if not fragments and peek.text(message, "content"):
        turns.append(Turn(role, take.unknown(message, "", export)))
    main = _main_turn(turns, role, bool(files))
    model = "" if role == "user" else take.text(message, "model")
    for turn in turns:
        if turn.role == "assistant":
            turn.model, turn.text = model, _CITATION_MARK.sub(r"[\1]", turn.text)
    main.files, main.citations, main.raw = files, citations, pruned(message)
    return turns


def _take_role(message: Fields, has_files: bool, export: Export) -> Role:
    """Older messages have no role, and a REQUEST makes one the user's."""
    if peek.text(message, "role"):
        return take.role(message, "role", export)
    kinds = {peek.text(fragment, "type") for fragment in peek.objects(message, "fragments")}
    return "user" if "REQUEST" in kinds or (has_files and kinds <= {"FILE"}) else "assistant"


def _main_turn(turns: list[Turn], role: Role, has_files: bool) -> Turn:
    """The request or the answer itself, or a notice in its place. Without one, it is added."""
    last = next((turn for turn in reversed(turns) if turn.role != "system"), None)
    if last and last.role == role and last.text and not last.thought:
        return last
    if not turns or turns[-1].role != "system" or has_files:
        turns.append(Turn(role))
    return turns[-1]


def _fragment_turns(fragment: Fields, role: Role, export: Export) -> Iterator[Turn]:
    kind = take.text(fragment, "type")
    if kind == "REQUEST":
        yield Turn("user", take.text(fragment, "content"))
    elif kind in ("RESPONSE", "THINK"):
        yield Turn("assistant", take.text(fragment, "content"), thought=kind == "THINK")
    elif kind in _TOOLS:
        arguments = leftovers({key: fragment.pop(key, None) for key in _ARGUMENTS})
        if role == "assistant":
            yield Turn("assistant", tool_calls=[ToolCall(kind.lower(), input=arguments or None)])
        else:
            fragment.update(arguments, type=kind)
        if output := take.prose(fragment):
            yield Turn("tool", output)
    elif kind != "FILE":
        if kind in _NOTICES:
            role, text = "system", take.text(fragment, "content")
        else:
            text = "" if kind == "PARTIAL_FILE_READ" else take.unknown(fragment, kind, export)
        if text:
            yield Turn(role, text)
        fragment.setdefault("type", kind)


def _take_sources(fragment: Fields) -> Iterator[Citation]:
    if fragment.get("type") == "TOOL_OPEN":
        title, snippet = take.text(fragment, "title"), take.text(fragment, "snippet")
        yield Citation(title, peek.text(fragment, "url"), snippet)
    for result in peek.objects(fragment, "results"):
        if page := take.text(result, "source_page_url"):
            result.setdefault("url", page)
        yield (citation := take.citation(result))
        if result:
            # It says which source a `cite_index` in the text means.
            result.setdefault("url", citation.url)


def _files(holders: list[Fields], uploads: Uploads) -> list[File]:
    """They are named in the message, or in a FILE fragment, or in both."""
    files = (uploads.take(entry) for holder in holders for entry in peek.objects(holder, "files"))
    return list({file.provider_id or file.name: file for file in files}.values())


def _is_session(sample: Sample) -> bool:
    """Any two signs will do, so that a chat with few or renamed fields is still recognised."""
    if not sample.is_json:
        return False
    signs = (
        sample.has("messages.fragments"),
        sample.has("current_message_id"),
        sample.has("inserted_at") or sample.has("messages.inserted_at"),
        f"/{sample.member.folder}".endswith("/chat_sessions"),
    )
    return sum(signs) > 1 or (signs[0] and '"REQUEST"' in sample.text)


CONVERSATIONS = FileKind(
    with_fields("mapping inserted_at", "mapping.1.message.fragments"), FRAGMENTS
)
SESSION = FileKind(_is_session, VERSION_3)
USER = FileKind(with_fields("user_id mobile"), companion=True)
MANIFEST = FileKind(with_fields("export_format_version"), companion=True)
INDEX = FileKind(with_fields("id message_count inserted_at"), companion=True)


def read(export: Export) -> Iterator[Record]:
    yield from accounts_in(export.files(USER), "user_id", export)
    for manifest in export.records(*export.files(MANIFEST), kind="manifests"):
        if take.id(manifest, "export_format_version") != "3":
            export.warn(CONTENT_UNKNOWN, "The export's format version is not known.")

    uploads = Uploads(export.members)
    yield from export.each(export.files(CONVERSATIONS), _mapped_chat, uploads)
    yield from export.each(export.files(SESSION), _session, uploads)

    for entry in export.records(*export.files(INDEX), kind="index entries"):
        if (chat_id := peek.text(entry, "id")) and chat_id not in export.marked:
            message = f"The index lists the chat {chat_id[:100]!r}, which was not sent."
            export.warn(PART_MISSING, message)
    for member in filter(is_upload, export.members):
        file_id, _, name = member.name.partition("_")
        yield export.unnamed(member, name, file_id)


def _begin_chat(record: Fields, export: Export) -> Chat:
    export.mark(chat_id := take.id(record, "id"))
    return Chat(
        id=chat_id,
        title=take.text(record, "title"),
        created=take.time(record, "inserted_at"),
        updated=take.time(record, "updated_at"),
    )


def _mapped_chat(record: Fields, export: Export, uploads: Uploads) -> Iterator[Chat]:
    chat = _begin_chat(record, export)
    mapping = peek.object(record, "mapping")
    for key in list(mapping):
        if node := take.object(mapping, key):
            parent = take.id(node, "parent")
            message = take.object(node, "message")
            time = take.time(message, "inserted_at")
            chat.add(*turns_of(message, export, uploads), id=key, parent=parent, time=time)
            mapping[key] = {name: node[name] for name in node if name not in ("id", "children")}
    chat.raw = pruned(record)
    yield chat


def _session(record: Fields, export: Export, uploads: Uploads) -> Iterator[Chat]:
    chat = _begin_chat(record, export)
    messages = take.objects(record, "messages")
    # The ids count up, and the times do not always.
    if all(type(message.get("id")) is int for message in messages):
        messages.sort(key=lambda message: message["id"])
    for message in messages:
        message_id, time = take.id(message, "id"), take.time(message, "inserted_at")
        parent = take.id(message, "parent_id") if "parent_id" in message else PREVIOUS
        chat.add(*turns_of(message, export, uploads), id=message_id, parent=parent, time=time)
    if current := take.id(record, "current_message_id"):
        record["current_message_id"] = current  # As a string, like the id that it names.
    chat.raw = pruned(record)
    yield chat


IMPORTER = Importer(
    provider="deepseek",
    name="DeepSeek",
    how_to_export=(
        "On chat.deepseek.com, open Settings, then Data, and choose Export data. Download "
        "the ZIP when it is ready, and send it as it is."
    ),
    keeps=(
        "Conversations with every branch, reasoning, searches and their sources. Since "
        "November 2026, also uploaded pictures."
    ),
    lacks=(
        "Other uploaded files, of which only the names are exported. Since November 2026, "
        "also which model answered."
    ),
    generations=[FRAGMENTS, VERSION_3],
    kinds=(CONVERSATIONS, SESSION, USER, MANIFEST, INDEX),
    read=read,
    stores=is_upload,
)
