"""Uploads and generated pictures, which lie beside the log, or in another part of the download."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from pam_core.importer_kit import File
from pam_core.importer_kit.log import Place
from pam_core.importers.gemini.labels import PRODUCT
from pam_core.sources import Member
from pam_core.sources.members import clean_path

_STORED_NAME = re.compile(
    r"(?:-[0-9a-f]{16}(?:_\d+)?|^conversation_\d+_turn_\d+_images_\d+)(?:\.[\w.]*)?\Z"
)


def is_stored(member: Member) -> bool:
    """Other providers give such names to their JSON files, so those count only in our folder."""
    name = member.name.lower()
    if _STORED_NAME.search(name):
        return _in_gemini_folder(member) or not name.endswith(".json")
    return name.endswith(".zip") and "Takeout/" in member.path and _in_gemini_folder(member)


def _in_gemini_folder(member: Member) -> bool:
    return bool(PRODUCT.search(_folder_name(member)))


def _folder_name(member: Member) -> str:
    return member.folder.rpartition("/")[2]


class StoredFiles:
    def __init__(self, members: list[Member], beside: list[Member]) -> None:
        """`beside` are the files that refer to them. Other products' folders are not looked in."""
        folders = {"", *map(_folder_name, beside)}
        self._members = [
            member
            for member in sorted(members, key=lambda member: member.path)
            if _folder_name(member) in folders or _in_gemini_folder(member)
        ]
        self._by_path = {(member.folder, member.name): member for member in self._members}
        self._by_name = {member.name: member for member in self._members}
        # Takeout sometimes stores a file under another extension than the log gives it.
        self._by_stem = {_stem(m.name): m for m in self._members if _STORED_NAME.search(m.name)}

    def find(self, stored: str, referrer: Place, name: str = "") -> File:
        if "://" in stored:
            return File(name=name, url=stored)
        base = clean_path(stored).rpartition("/")[2]
        member = self._by_path.get((referrer.member.folder, base))
        for spelling in (base, unquote(base), quote(base, safe=" ")):
            member = member or self._by_name.get(spelling) or self._by_stem.get(_stem(spelling))
        return File(name=name or (member.name if member else base), member=member, place=referrer)

    def __iter__(self) -> Iterator[File]:
        """Give all the files, so that those which no message names are carried too."""
        for member in self._members:
            # Beside a log that only mentions Gemini lie another product's files.
            if is_stored(member) and (_in_gemini_folder(member) or "_turn_" in member.name):
                yield File(name=member.name, member=member)


def _stem(name: str) -> str:
    found = _STORED_NAME.search(name)
    return name[: found.start()] + found[0].partition(".")[0] if found else name
