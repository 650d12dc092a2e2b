"""Declares the kinds of exporter. An exporter only yields bytes, and knows no other exporter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pam_core.exporter_kit.contents import Contents
from pam_core.sources import Member
from pam_schemas.catalogue import ExporterInfo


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
class RecordExporter:
    """Writes one file of records."""

    info: ExporterInfo
    file_name: str
    framing: Framing
    records: Callable[[Contents], Iterator[bytes]]
    # For a destination that takes a ZIP: the name of the records' file in it.
    name_in_zip: str | None = None
    # False where records refer to each other, and so must stay in one file.
    can_split: bool = True


@dataclass(frozen=True, kw_only=True)
class FolderExporter:
    """Writes many files, as a folder or a ZIP."""

    info: ExporterInfo
    file_name: str
    files: Callable[[Contents], Iterator[OutputFile]]


@dataclass(frozen=True, kw_only=True)
class BundleExporter:
    """Writes a PAM bundle again."""

    info: ExporterInfo
    file_name: str


Exporter = RecordExporter | FolderExporter | BundleExporter
