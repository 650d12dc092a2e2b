"""Tells what kind of file an attachment is, from its first bytes and what the export says."""

import mimetypes
import re
from functools import cache
from typing import NamedTuple

import filetype

from pam_core.sources import text
from pam_schemas.documents import AttachmentType

_SUFFIX = re.compile(r"\.[a-z0-9]{1,8}\Z")
_MIME_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")
_UNTELLING_SUFFIXES = {".dat", ".bin"}
_NEVER_TEXT = re.compile(r"\.(pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|png|jpe?g|gif|webp|heic)")
_UNKNOWN = "application/octet-stream"
_PLAYED: tuple[AttachmentType, ...] = ("image", "audio", "video")
_DOCUMENT = re.compile(r"^text/|pdf|document|msword|ms-excel|ms-powerpoint|rtf")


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


def identify(head: bytes | None, name: str | None, stated: str | None) -> Media:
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
