"""A finished upload's pieces as one file that can be sought in."""

import io
import shutil
import tempfile
from bisect import bisect_right
from functools import partial
from typing import BinaryIO

from pam_core.sources import InputFile
from pam_core.sources.scratch import Scratch
from pam_core.sources.streams import chunks, open_window
from pam_service.jobs.errors import UnreadableStoredFile, upload_not_found
from pam_service.jobs.records import UploadedFile
from pam_service.jobs.resumable.records import Piece, UploadRecord
from pam_service.jobs.resumable.store import UploadStore

_JUMPS_BEFORE_COPYING = 32
_INCOMPLETE = "lacks a piece"


def upload_as_input(store: UploadStore, upload_id: str, owner: str | None) -> InputFile:
    """It is read where it lies, so that deleting an upload leaves no copy."""
    record, pieces = store.with_pieces(upload_id)
    if record is None or record.expired or record.owner != owner or not record.finished:
        raise upload_not_found()
    file = UploadedFile.named(store.metadata(record).filename, record.length, None)
    return file.as_input(partial(_open, store, record, pieces))


def _open(store: UploadStore, record: UploadRecord, pieces: list[Piece]) -> BinaryIO:
    joined = _JoinedPieces(store, record, pieces)
    return open_window(joined.read_at, 0, record.length, joined.close)


class _JoinedPieces:
    """Keeps one piece open.

    In a bucket, opening a piece takes two requests. A reader that keeps jumping between pieces, as
    in a ZIP of many small files, gets a copy in scratch space instead.
    """

    def __init__(self, store: UploadStore, record: UploadRecord, pieces: list[Piece]) -> None:
        self._store = store
        self._record = record
        self._pieces = pieces
        self._borders = [*(piece.start for piece in pieces), record.length]
        if self._borders[0] != 0:
            raise UnreadableStoredFile(_INCOMPLETE)
        self._index = -1
        self._stream: BinaryIO = io.BytesIO()
        self._jumps = 0
        self._copy: Scratch | None = None

    def read_at(self, offset: int, size: int) -> bytes:
        if self._copy:
            return self._copy.read(offset, size)
        found, end = [], offset + size
        while offset < end:
            index = bisect_right(self._borders, offset) - 1
            self._turn_to(index)
            self._stream.seek(offset - self._borders[index])
            found.append(self._stream.read(end - offset))
            offset += len(found[-1])
        if self._jumps >= _JUMPS_BEFORE_COPYING:
            self._jumps = 0
            self._copy_if_it_pays()
        return b"".join(found)

    def close(self) -> None:
        self._stream.close()
        if self._copy:
            self._copy.close()

    def _turn_to(self, index: int) -> None:
        if index != self._index:
            stream = self._open_piece(index)
            self._stream.close()
            self._jumps += index != self._index + 1
            self._index, self._stream = index, stream

    def _open_piece(self, index: int) -> BinaryIO:
        stream = self._store.storage.open(self._record.id, self._pieces[index].file)
        # A piece's name binds it to its start. With its size, that shows that none is missing.
        if stream.seek(0, io.SEEK_END) != self._borders[index + 1] - self._borders[index]:
            stream.close()
            raise UnreadableStoredFile(_INCOMPLETE)
        stream.seek(0)
        return stream

    def _copy_if_it_pays(self) -> None:
        settings = self._store.settings
        if not (settings.storage_url or "").startswith("s3://"):
            return
        free = shutil.disk_usage(settings.scratch_dir or tempfile.gettempdir()).free
        if free < 2 * self._record.length:  # jobs need scratch space too
            return
        copy = Scratch(settings.scratch_dir)
        for index in range(len(self._pieces)):
            with self._open_piece(index) as stream:
                copy.add(chunks(stream))
        self._copy = copy
