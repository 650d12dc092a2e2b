"""Tells the kinds of archive apart, decompresses single files, and words damage."""

import errno
import gzip
import io
import struct
import sys
import tarfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import BinaryIO, Literal, NamedTuple, cast

from isal import igzip, isal_zlib

from pam_core.errors import UnreadableArchive
from pam_core.sources.streams import chunks

Packing = Literal["zip", "gzip", "zstd", "tar"]
# These hold one file, and no list of names.
COMPRESSIONS = ("gzip", "zstd")

HEAD_BYTES = 512
INFLATE_ERROR = cast(type[Exception], isal_zlib.error)

_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    igzip.BadGzipFile,
    INFLATE_ERROR,
    struct.error,
    EOFError,
    NotImplementedError,
    OverflowError,
    RecursionError,
    IndexError,
    ValueError,
)


class Entry(NamedTuple):
    path: str
    size: int
    # None for a link or a device, which is never followed.
    open: Callable[[], BinaryIO] | None
    modified: datetime | None = None


def packing(head: bytes) -> Packing | None:
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")):
        return "zip"
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        return "zstd"
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        return "tar"
    return "tar" if _has_tar_checksum(head) else None


def _has_tar_checksum(head: bytes) -> bool:
    """An archive in the oldest format, or one that begins with a label, has no magic."""
    if head[154:156] != b"\0 ":
        return False
    return head[148:154] == b"%06o" % sum(head[:148] + b" " * 8 + head[156:512])


def is_packed(head: bytes) -> bool:
    return packing(head) is not None


def damaged(name: str) -> UnreadableArchive:
    return UnreadableArchive(
        f"The archive {name!r} is cut short or corrupt. Download it again, and check that the "
        "download has finished before you send it."
    )


@contextmanager
def explaining_damage(name: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except _DAMAGE + errors as error:
        raise damaged(name) from error
    except OSError as error:
        # A wrong offset in an archive shows as a seek that the system refuses.
        if error.errno == errno.EINVAL:
            raise damaged(name) from error
        raise


def decompressed(stream: BinaryIO, packed_as: Packing, name: str) -> Iterator[bytes]:
    if packed_as == "gzip":
        with explaining_damage(name), igzip.open(stream) as unpacked:  # type: ignore[no-untyped-call]
            yield from chunks(unpacked)
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    with explaining_damage(name, zstd.ZstdError), zstd.open(stream) as unpacked:
        yield from chunks(cast(BinaryIO, unpacked))


class ArchiveFile:
    """Reads at any offset, and allocates no more than the file holds, whatever a header claims."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._turn = stream, threading.Lock()
        self.size = stream.seek(0, io.SEEK_END)

    def read_at(self, offset: int, size: int) -> bytes:
        if not 0 <= offset < self.size:
            return b""
        with self._turn:  # The MCP server reads in two threads.
            self._stream.seek(offset)
            return self._stream.read(min(size, self.size))
