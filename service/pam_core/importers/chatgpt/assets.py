"""The export's files: where they lie, what they were called, and which message they belong to."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from urllib.parse import unquote

from pam_core.importer_kit import Export, File
from pam_core.importer_kit.fields import Fields, leftovers, peek, take
from pam_core.sources import Member

NAME_MAP = "conversation_asset_file_names.json"

_ID = re.compile(r"file[-_][A-Za-z0-9]+")
_ASSET_NAME = re.compile(rf"{_ID.pattern}[-._]")
_ASSET_FOLDER = re.compile(r"(^|/)(dalle-generations|textdocs|[0-9a-f-]{36}/audio)(/|$)")
# Real ids are long, and have digits or capitals, which a name such as file_list.txt lacks.
_TELLING_NAME = re.compile(r"file[-_][a-z]*[A-Z0-9][A-Za-z0-9]{5}|file[-_]\w+\.dat$")
_USER_FOLDER = re.compile(r"(^|/)user-[^/]+$")
_PORTAL_FILES = re.compile(r"(^|/)Files_[^/]*-files-\d+")
_INDEX_FILE = re.compile(r"(conversation[\w-]*|library_files|export_manifest|user)\.json")
_SANDBOX_LINK = re.compile(r"\(sandbox:(/(?:[^()\n]|\([^()\n]*\)){1,500})\)|sandbox:(/[^\s)>`]+)")


def is_asset(member: Member) -> bool:
    name = member.name
    return bool(_ASSET_NAME.match(name)) or name.endswith(".dat") or _in_asset_folder(member)


def _in_asset_folder(member: Member) -> bool:
    if _PORTAL_FILES.search(f"{member.origin.name}/{member.folder}"):
        return not _INDEX_FILE.fullmatch(member.name)
    return bool(_ASSET_FOLDER.search(member.folder))


def _id_in(pointer: str) -> str:
    """The file's id in `file-service://file-1`, `sediment://file_1` or `sediment://x#file_1#y`."""
    steps = pointer.rpartition("://")[2].partition("?")[0].split("#")
    return next(filter(_ID.match, steps), steps[0])


class LibraryEntry(NamedTuple):
    file_id: str
    name: str
    mime_type: str
    size: int | None
    created: datetime | None
    message_id: str
    is_generated: bool


class Assets:
    def __init__(self, export: Export, names: list[Member], library: list[Member]) -> None:
        self._members = sorted(
            filter(is_asset, export.members), key=lambda member: (member.name, member.path)
        )
        self._member_names = [member.name for member in self._members]
        self._original_names = {
            stored: original
            for record in export.records(*names, kind="file names")
            for stored, original in record.items()
            if isinstance(original, str)
        }
        self._referenced: set[str] = set()
        # Under the file's id, and under the library's own.
        self._library: dict[str, LibraryEntry] = {}
        self.by_message: defaultdict[str, list[LibraryEntry]] = defaultdict(list)
        self.by_chat: defaultdict[str, list[LibraryEntry]] = defaultdict(list)
        self._by_chat_and_name: dict[tuple[str, str], str] = {}
        for record in export.records(*library, kind="attachments"):
            self._catalogue(record)

    def file(self, file_id: str, stated: Fields | None = None) -> File:
        """The file with this id. What a message has `stated` about it is taken from there."""
        stated = stated or {}
        entry = self._library.get(file_id) or self._library.get(
            peek.text(stated, "library_file_id")
        )
        member = self._find(file_id) or (self._find(entry.file_id) if entry else None)
        self._referenced.add(entry.file_id if entry else file_id)
        name = take.text(stated, "name") or (entry and entry.name)
        mime_type = take.text(stated, "mime_type") or take.text(stated, "mimeType")
        size = take.count(stated, "size") or take.count(stated, "size_bytes")
        return File(
            name=name or (self._name_of(member) if member else None),
            member=member,
            mime_type=mime_type or (entry.mime_type if entry else None),
            size=size or (entry.size if entry else None),
            provider_id=file_id,
        )

    def of_message(
        self, message_id: str, pointers: list[tuple[str, Fields]], metadata: Fields
    ) -> list[File]:
        """One upload can be listed as an attachment, by a pointer and in the library."""
        listed = take.objects(metadata, "attachments")
        mentions = [(take.id(entry, "id") or "", entry) for entry in listed]
        mentions += [(_id_in(pointer), dict(holder)) for pointer, holder in pointers]
        mentions += [(entry.file_id, {}) for entry in self.by_message.get(message_id, ())]
        files: dict[Member | str | int, File] = {}
        for position, (file_id, stated) in enumerate(mentions):
            file = self.file(file_id, stated)
            files.setdefault(file.member or file_id or position, file)
        if rest := [entry for entry in map(leftovers, listed) if entry]:
            metadata.setdefault("attachments", rest)
        return list(files.values())

    def linked_in(self, text: str, chat_id: str, attached: list[File]) -> Iterator[File]:
        """Files that a reply offers for download. Their links hold a name but no id."""
        known = {file.name for file in attached}
        for link in _SANDBOX_LINK.finditer(text):
            name = unquote((link[1] or link[2].rstrip(".,")).rpartition("/")[2])
            if name and name not in known:
                known.add(name)
                file_id = self._by_chat_and_name.get((chat_id, name))
                yield self.file(file_id) if file_id else File(name=name)

    def unreferenced(self, chat_files: list[Member]) -> Iterator[File]:
        """The library's other files, and then all that lie about; each is carried only once."""
        for entry in self._library.values():
            if entry.file_id not in self._referenced:
                yield self.file(entry.file_id)
        # Elsewhere in the upload, a name that is only similar may be another product's file.
        homes = {member.folder for member in chat_files}
        for member in self._members:
            is_near = _USER_FOLDER.sub("", member.folder) in homes
            if is_near or _in_asset_folder(member) or _TELLING_NAME.match(member.name):
                yield File(name=self._name_of(member), member=member)

    def _catalogue(self, record: Fields) -> None:
        library_id = peek.text(peek.object(record, "id"), "id") or peek.text(record, "id")
        entry = LibraryEntry(
            peek.text(record, "file_id") or library_id,
            peek.text(record, "file_name"),
            peek.text(record, "mime_type"),
            take.count(record, "file_size_bytes"),
            take.time(record, "created_at"),
            peek.text(record, "origination_message_id"),
            bool(record.get("image_gen_generation_id")),
        )
        if not entry.file_id or entry.file_id in self._library:
            return
        self._library[entry.file_id] = self._library[library_id or entry.file_id] = entry
        if entry.message_id:
            self.by_message[entry.message_id].append(entry)
        if chat_id := peek.text(record, "origination_thread_id"):
            self.by_chat[chat_id].append(entry)
            self._by_chat_and_name[chat_id, entry.name] = entry.file_id

    def _find(self, file_id: str) -> Member | None:
        """In every naming scheme, a file's name begins with its id."""
        names = self._member_names
        for start in (f"{file_id}.", f"{file_id}-", f"{file_id}_", file_id) if file_id else ():
            index = bisect_left(names, start)
            name = names[index] if index < len(names) else ""
            if name == file_id or (start != file_id and name.startswith(start)):
                return self._members[index]
        return None

    def _name_of(self, member: Member) -> str:
        return self._original_names.get(member.name, "").rpartition("/")[2] or member.name
