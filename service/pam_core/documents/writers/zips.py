"""Writes a ZIP as a stream. ISA-L deflates the files, about four times as fast as zlib."""

import struct
import zipfile
from collections.abc import Iterable
from typing import IO, Self, cast

from pam_core.documents.portable_names import portable_path
from pam_core.documents.writers import Sink
from pam_core.sources.deflated import Deflated, Deflater
from pam_core.sources.zips import LOOSE_COMMENT

_PRIVATE_FILE = 0o100600 << 16
# With this flag, an entry's CRC and sizes follow its bytes.
_SIZES_FOLLOW = 0x8
_DESCRIPTOR = b"PK\x07\x08"


class ZipWriter:
    """It never seeks, so it can write through an encryptor. It writes no dates.

    zipfile cannot take deflated bytes, so it writes only the headers and the directory.
    """

    is_one_document = False

    def __init__(self, sink: Sink) -> None:
        self._sink, self._size = sink, 0
        self._entries: list[zipfile.ZipInfo] = []
        self._comment = b""

    def add(
        self, name: str, pieces: Iterable[bytes], size: int | None, *, compress: bool = True
    ) -> None:
        entry, is_large = self._entry(name), size is None or size * 1.05 > zipfile.ZIP64_LIMIT
        entry.flag_bits |= _SIZES_FOLLOW
        self.write(entry.FileHeader(is_large))
        start, deflater = self._size, Deflater()
        for data in deflater.pack(pieces, compress=compress):
            self.write(data)
        sizes = deflater.crc, self._size - start, deflater.size
        entry.CRC, entry.compress_size, entry.file_size = sizes
        self.write(struct.pack("<4sLQQ" if is_large else "<4sLLL", _DESCRIPTOR, *sizes))

    def add_deflated(self, name: str, file: Deflated) -> None:
        entry = self._entry(name)
        entry.CRC, entry.compress_size, entry.file_size = file.crc, len(file.data), file.size
        self.write(entry.FileHeader())
        self.write(file.data)

    def mark_loose(self) -> None:
        """Say that these documents were sent without the files that they refer to."""
        self._comment = LOOSE_COMMENT

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        # After a failure the output is thrown away.
        if not failure:
            with zipfile.ZipFile(cast(IO[bytes], self), "w") as directory:
                directory.filelist += self._entries
                directory.comment = self._comment

    def _entry(self, name: str) -> zipfile.ZipInfo:
        self._entries.append(entry := zipfile.ZipInfo(portable_path(name)))
        entry.compress_type = zipfile.ZIP_DEFLATED
        entry.external_attr = _PRIVATE_FILE
        entry.header_offset = self._size
        return entry

    # zipfile writes the directory through these three.
    def write(self, data: bytes) -> None:
        self._sink.write(data)
        self._size += len(data)

    def tell(self) -> int:
        return self._size

    def flush(self) -> None:
        """The owner of the sink flushes it."""
