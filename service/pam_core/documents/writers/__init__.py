"""Writes a result's files to a ZIP stream, or to a path on this machine."""

from collections.abc import Iterable
from typing import Protocol

_TEXT_SUFFIXES = (".json", ".txt", ".md", ".csv", ".html", ".xml", ".svg")


class Sink(Protocol):
    def write(self, data: bytes, /) -> object: ...


class FileWriter(Protocol):
    # Whether the result must be a single PAM document, with no file beside it.
    is_one_document: bool

    def add(
        self, name: str, pieces: Iterable[bytes], size: int | None, *, compress: bool = True
    ) -> None:
        """Write one file, of `size` bytes if known. Turn `compress` off for what is compressed."""


class OneFileWriter:
    """Writes a result that is one plain file."""

    is_one_document = True

    def __init__(self, sink: Sink) -> None:
        self._sink = sink

    def add(
        self, name: str, pieces: Iterable[bytes], size: int | None, *, compress: bool = True
    ) -> None:
        for piece in pieces:
            self._sink.write(piece)


def is_compressible(path: str) -> bool:
    return path.lower().endswith(_TEXT_SUFFIXES)
