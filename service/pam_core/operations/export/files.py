"""Turns what an exporter yields into files. One record at a time is in memory."""

import io
import posixpath
from collections.abc import Iterator
from itertools import chain

from pam_core.documents.writers import FileWriter, is_compressible
from pam_core.documents.writers.zips import ZipWriter
from pam_core.exporter_kit import Contents, FolderExporter, Framing, RecordExporter
from pam_core.reporting.controls import escaped_json, without_controls
from pam_core.sources import Source
from pam_core.sources.scratch import Scratch, Span
from pam_core.sources.streams import chunks

# A longer file is written before its size is known, which in a ZIP needs the ZIP64 extension.
_HELD_BYTES = 16 << 20


def write_files(exporter: FolderExporter, contents: Contents, out: FileWriter) -> list[int]:
    """Write the exporter's files, and give the size of each."""
    sizes = []
    for path, content in exporter.files(contents):
        if isinstance(content, bytes):
            harmless = escaped_json if path.endswith(".json") else without_controls
            data = harmless(contents.leaving(content))
            out.add(path, [data], size := len(data))
        else:
            with content.open() as stream:
                out.add(path, chunks(stream), size := content.size, compress=is_compressible(path))
        sizes.append(size)
    return sizes


def write_records(
    exporter: RecordExporter,
    contents: Contents,
    max_bytes: int | None,
    out: FileWriter,
    source: Source,
) -> list[int]:
    """Write the records, in numbered files with `max_bytes`. Give the sizes before compression."""
    records = map(escaped_json, map(contents.leaving, exporter.records(contents)))
    files = _RecordFiles(records, exporter.framing, max_bytes)
    if max_bytes is None:
        _add(out, exporter.name_in_zip or exporter.file_name, files.next_file())
        return files.sizes
    stem, extension = posixpath.splitext(exporter.file_name)
    while files.has_more or not files.sizes:
        name = f"{stem}-{len(files.sizes) + 1:03}{extension}"
        if exporter.name_in_zip is None:
            _add(out, name, files.next_file())
            continue
        sink = _ScratchSink(source.scratch)
        with ZipWriter(sink) as archive:
            _add(archive, exporter.name_in_zip, files.next_file())
        with source.scratch.open(sink.span) as stream:
            out.add(name, chunks(stream), sink.span.size, compress=False)
    return files.sizes


def _add(out: FileWriter, name: str, pieces: Iterator[bytes]) -> None:
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) > _HELD_BYTES:
            out.add(name, chain(held, pieces), None)
            return
    out.add(name, held, size)


class _RecordFiles:
    def __init__(self, records: Iterator[bytes], framing: Framing, max_bytes: int | None) -> None:
        self.sizes: list[int] = []
        self._records = records
        self._framing = framing
        self._max_bytes = max_bytes or float("inf")
        self._next = next(records, None)

    @property
    def has_more(self) -> bool:
        return self._next is not None

    def next_file(self) -> Iterator[bytes]:
        """Give a file with as many records as fit, and at least one if any is left."""
        opening, separator, closing, empty = self._framing
        size, lead, end = 0, opening, empty
        while self._next is not None:
            grown = size + len(lead) + len(self._next)
            if size and grown + len(closing) > self._max_bytes:
                break
            yield lead
            # In pieces, so that nothing holds a chat full of pictures while the next is made.
            yield from chunks(io.BytesIO(self._next))
            self._next = None
            self._next = next(self._records, None)
            size, lead, end = grown, separator, closing
        self.sizes.append(size + len(end))
        yield end


class _ScratchSink:
    """Nothing else adds to the scratch space meanwhile, so the pieces lie together."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self.span = scratch.add([])

    def write(self, data: bytes) -> None:
        self.span = Span(self.span.start, self.span.size + self._scratch.add([data]).size)
