"""Offers exporters a bundle's contents. An exporter only yields bytes, and knows no other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pam_core.exporter_kit.contents import Contents
from pam_core.model.conversation import Conversation, Message
from pam_core.model.tree import Tree
from pam_core.sources import Member
from pam_schemas.catalogue import ExporterInfo

__all__ = [
    "JSON_ARRAY",
    "JSON_LINES",
    "Contents",
    "Conversation",
    "Exporter",
    "FolderExporter",
    "Message",
    "OutputFile",
    "RecordExporter",
    "Tree",
]


class Framing(NamedTuple):
    """Holds the bytes that stand around and between the records of a file."""

    opening: bytes
    separator: bytes
    closing: bytes
    # A file without records.
    empty: bytes


JSON_ARRAY = Framing(b"[\n", b",\n", b"\n]\n", b"[]\n")
JSON_LINES = Framing(b"", b"\n", b"\n", b"")


class OutputFile(NamedTuple):
    path: str
    # A member is a file of the bundle, which is copied without being held in memory.
    content: bytes | Member


@dataclass(frozen=True, kw_only=True)
class Exporter:
    """Names a destination. Only the one for PAM is of neither kind below."""

    info: ExporterInfo
    file_name: str


@dataclass(frozen=True, kw_only=True)
class RecordExporter(Exporter):
    """Writes one file of records."""

    framing: Framing
    records: Callable[[Contents], Iterator[bytes]]
    # For a destination that takes a ZIP: the name of the records' file in it.
    name_in_zip: str | None = None
    # False where records refer to each other, and so must stay in one file.
    can_split: bool = True


@dataclass(frozen=True, kw_only=True)
class FolderExporter(Exporter):
    """Writes many files, as a folder or a ZIP."""

    files: Callable[[Contents], Iterator[OutputFile]]
