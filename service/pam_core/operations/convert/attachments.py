"""Carries each attached file into the bundle once, under a name made from its content."""

import hashlib
import mimetypes
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import filetype

from pam_core.bundles.bundle import Bundle
from pam_core.errors import UnreadableArchive
from pam_core.importer_kit import File
from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.warnings import ATTACHMENT_MISSING
from pam_core.model.conversation import Attachment
from pam_core.sources import Member, text
from pam_core.sources.deflated import deflate, hold
from pam_core.spec.ids import derived_id
from pam_schemas.conversion import UnlinkedAttachment
from pam_schemas.documents import AttachmentType

_SUFFIX = re.compile(r"\.[a-z0-9]{1,8}\Z")
_MIME_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")
_UNTELLING_SUFFIXES = {".dat", ".bin"}
_NEVER_TEXT = re.compile(r"\.(pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|png|jpe?g|gif|webp|heic)")
_UNKNOWN = "application/octet-stream"
_PLAYED: tuple[AttachmentType, ...] = ("image", "audio", "video")
_DOCUMENT = re.compile(r"^text/|pdf|document|msword|ms-excel|ms-powerpoint|rtf")
_HEAD_BYTES = 8192
_NOT_IN_THE_EXPORT = "the file is not in the export"


class Media(NamedTuple):
    type: AttachmentType
    mime_type: str | None
    suffix: str


@cache
def _known_types() -> mimetypes.MimeTypes:
    # Python's own table and not the system's, so that every host gives the same bundle.
    table = mimetypes.MimeTypes()
    table.add_type("text/markdown", ".md")
    table.add_type("image/webp", ".webp")
    table.add_type("audio/x-wav", ".wav")  # which later versions of Python call otherwise
    return table


def _identify(head: bytes | None, name: str | None, stated: str | None) -> Media:
    """`head` is None for a file whose bytes are not in the export."""
    found = _SUFFIX.search((name or "").lower())
    suffix = found[0] if found and found[0] not in _UNTELLING_SUFFIXES else ""
    mime_type = stated if stated and stated != _UNKNOWN and _MIME_TYPE.match(stated) else None
    mime_type = mime_type or _known_types().types_map[True].get(suffix)
    is_text = head is not None and text.is_text(head)
    if is_text and stated == "text/plain" and _NEVER_TEXT.fullmatch(suffix):
        suffix = ".txt"  # The export holds the text extracted from the file, not the file.
    sniffed = filetype.guess(head) if head and not is_text else None
    # Exports mislabel pictures, but a ZIP's name says more about it than its bytes do.
    if sniffed and (sniffed.mime.startswith("image/") or not (mime_type or suffix)):
        mime_type, suffix = sniffed.mime, "." + sniffed.extension
    mime_type = mime_type or (sniffed and sniffed.mime) or ("text/plain" if is_text else None)
    suffix = suffix or _known_types().guess_extension(mime_type or _UNKNOWN) or ".bin"
    return Media(_attachment_type(mime_type or ""), mime_type, suffix)


def _attachment_type(mime_type: str) -> AttachmentType:
    for kind in _PLAYED:
        if mime_type.startswith(kind):
            return kind
    return "document" if _DOCUMENT.search(mime_type) else "file"


class Found(NamedTuple):
    """Describes an attached file. It has a path in the bundle, or a reason for having none."""

    media: Media
    size: int | None
    ref: str | None = None
    reason: str = ""
    damage: str | None = None


def attachment_for(file: File, found: Found) -> Attachment:
    return Attachment(
        file.type or found.media.type,
        file.name or None,
        found.media.mime_type,
        found.size,
        found.ref or file.url or None,
        file.provider_id or None,
    )


class Attachments:
    def __init__(self, log: ConversionLog, wanted: bool, on_progress: Callable[[], None]) -> None:
        self._log = log
        self._wanted = wanted
        self._on_progress = on_progress
        self._written: dict[str, Member] = {}
        self._read = lru_cache(256)(lambda member: (member.sha256(), member.read(_HEAD_BYTES)))
        # The first record that names a file decides what the file is.
        self.handled: dict[Member, Found] = {}
        self.unlinked: list[UnlinkedAttachment] = []

    def find_all(self, files: list[File]) -> list[Found]:
        """Read the files of one chat. This records nothing, and may run in a helper process."""
        firsts: dict[Member | None, File] = {}
        return [self._find(firsts.setdefault(f.member, f) if f.member else f) for f in files]

    def carry(
        self, file: File, found: Found, place: Place, bundle: Bundle, chat: str = ""
    ) -> Found:
        """Put the file of the `chat` with that id into the bundle, and tell what it counts as."""
        if file.member in self.handled:
            found = self.handled[file.member]
        else:
            self._count(file, found, file.place or place, bundle, chat)
        if found.ref:
            bundle.attachments[found.ref] = self._written[found.ref]
        return found

    def add_unlinked(self, file: File, place: Place, bundle: Bundle) -> None:
        if file.member not in self.handled:
            is_new = (found := self._find(file)).ref not in self._written
            if is_new or not found.ref:
                self.carry(file, found, place, bundle)
            else:
                self._count(file, found, place, bundle)
            if is_new and found.ref:
                self.unlinked.append(UnlinkedAttachment(found.ref, file.name))

    def leave_out(self, file: File, reason: str) -> None:
        if file.member not in self.handled:
            self._log.skip("attachments", reason, name=file.name)
            self._remember(file, _absent(file, reason))

    def _find(self, file: File) -> Found:
        member = file.member
        if not self._wanted:
            return _absent(file, "attachments were not asked for")
        if member is None and file.data is None:
            return _absent(file, "the export holds only a link" if file.url else _NOT_IN_THE_EXPORT)
        data = file.data or b""
        try:
            digest, head = (
                self._read(member) if member else (hashlib.sha256(data).hexdigest(), data)
            )
        except UnreadableArchive as error:
            return _absent(file, "the file is damaged")._replace(damage=str(error))
        name = file.name or (member.name if member else None)
        media = _identify(head[:_HEAD_BYTES], name, file.mime_type)
        # Two uploads of the same picture are two files to the person who made them.
        identity = file.provider_id or (member.name if member else name)
        ref = f"attachments/{derived_id(digest, identity)}{media.suffix}"
        return Found(media, member.size if member else len(data), ref)

    def _count(
        self, file: File, found: Found, place: Place, bundle: Bundle, chat: str = ""
    ) -> None:
        log, ref = self._log, found.ref
        if found.damage:
            log.warn(place, ATTACHMENT_MISSING, "An attached file is damaged.", found.damage)
        elif found.reason == _NOT_IN_THE_EXPORT:
            named = f" {file.provider_id[:100]!r}" if file.provider_id else ""
            named += f" of conversation {chat!r}" if chat else ""
            log.warn(place, ATTACHMENT_MISSING, f"The attached file{named} is not in the export.")
        if ref is None:
            log.skip("attachments", found.reason, name=file.name or place.label())
        elif ref not in self._written:
            scratch = bundle.source.scratch
            self._written[ref] = file.member or hold(ref, deflate([file.data or b""]), scratch)
            log.written["attachments"] += 1
        elif file.member:
            log.skip("attachments", "the same file was already written", name=file.member.path)
        self._remember(file, found)

    def _remember(self, file: File, found: Found) -> None:
        if file.member:
            self.handled[file.member] = found
            self._log.reached(file.member, file.member.size)
            self._on_progress()


def _absent(file: File, reason: str) -> Found:
    size = file.member.size if file.member else file.size
    return Found(_identify(None, file.name, file.mime_type), size, reason=reason)
