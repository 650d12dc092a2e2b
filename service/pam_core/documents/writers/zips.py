"""Writes a bundle as a ZIP, deflating on a second thread while the next file is being made."""

import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, NamedTuple, Self, cast

from isal import isal_zlib

from pam_core.documents.portable_names import portable_path
from pam_core.documents.writers import Sink
from pam_core.sources.zips import LOOSE_COMMENT

_PRIVATE_FILE = 0o100600 << 16
_RAW_DEFLATE = -15
_BYTES_AHEAD = 1 << 20
_WRITE_BYTES = 1 << 18


class _Deflating(NamedTuple):
    """A file that is deflated elsewhere. To zipfile, it is the compressor of that file."""

    name: str
    size: int
    crc: int
    # Gives the deflated bytes, once they are there.
    flush: Callable[[], bytes]


class ZipWriter:
    """Never seeks, so it can write through an encryptor. The same files give the same bytes."""

    def __init__(self, sink: Sink) -> None:
        self._sink = _BufferedSink(sink)
        self._zip = zipfile.ZipFile(cast(IO[bytes], self._sink), "w")
        self._thread = ThreadPoolExecutor(1, "deflate")
        self._ahead: deque[_Deflating] = deque()
        self._bytes_ahead = 0

    def add(
        self, name: str, pieces: Iterable[bytes], size: int | None, *, compress: bool = True
    ) -> None:
        if compress and size is not None and size <= _BYTES_AHEAD:
            data = b"".join(pieces)
            deflated = self._thread.submit(isal_zlib.compress, data, 1, _RAW_DEFLATE)
            self._queue(_Deflating(name, len(data), isal_zlib.crc32(data), deflated.result))
        elif compress:
            self._write(name, pieces, size, isal_zlib.compressobj(1, wbits=_RAW_DEFLATE))
        else:
            # Deflate at level 0, since streaming readers cannot find the end of a stored entry.
            self._write(name, pieces, size, zlib.compressobj(0, wbits=_RAW_DEFLATE))

    def mark_loose(self) -> None:
        self._zip.comment = LOOSE_COMMENT

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        # After a failure the output is thrown away, and a second error would hide the first.
        with self._thread, suppress(*([Exception] if failure else [])):
            with self._zip:
                self._catch_up(-1)
            self._sink.flush()

    def _queue(self, file: _Deflating) -> None:
        self._ahead.append(file)
        self._bytes_ahead += file.size
        self._catch_up(_BYTES_AHEAD)

    def _catch_up(self, most_bytes_ahead: int) -> None:
        while self._ahead and self._bytes_ahead > most_bytes_ahead:
            file = self._ahead.popleft()
            self._bytes_ahead -= file.size
            self._write(file.name, [], file.size, file)

    def _write(
        self, name: str, pieces: Iterable[bytes], size: int | None, compressor: object
    ) -> None:
        info = zipfile.ZipInfo(portable_path(name))
        info.compress_type = zipfile.ZIP_DEFLATED
        info.external_attr = _PRIVATE_FILE
        info.file_size = size or 0
        with self._zip.open(info, "w", force_zip64=size is None) as entry:
            # zipfile offers no way to choose a deflater, and ISA-L is about four times as fast.
            entry._compressor = compressor  # type: ignore[attr-defined]
            if isinstance(compressor, _Deflating):  # It does not see the bytes, so it is told.
                vars(entry).update(_file_size=compressor.size, _crc=compressor.crc)
            for piece in pieces:
                entry.write(piece)


class _BufferedSink:
    """Joins zipfile's many small writes."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._pending: list[bytes] = []
        self._pending_size = 0

    def write(self, data: bytes) -> int:
        self._pending.append(data)
        self._pending_size += len(data)
        if self._pending_size >= _WRITE_BYTES:
            self.flush()
        return len(data)

    def flush(self) -> None:
        data, self._pending, self._pending_size = b"".join(self._pending), [], 0
        if data:
            self._sink.write(data)
