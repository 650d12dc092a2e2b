"""Lists the files in ZIP and tar archives, and reads them in place."""

import errno
import gzip
import io
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import BinaryIO, Literal, NamedTuple, cast

from isal import igzip, isal_zlib

from pam_core.errors import UnreadableArchive
from pam_core.sources.budget import Budget
from pam_core.sources.streams import chunks, open_pipe, open_window

Packing = Literal["zip", "gzip", "tar"]

HEAD_BYTES = 512
# The comment of a ZIP that is no bundle, but only the envelope in which a job returns documents.
LOOSE_COMMENT = b"PAM documents without the rest of their bundle"

_DIRECTORY_ENTRY = b"PK\x01\x02"
_ROOMY_DIRECTORY_ENTRY = 1024
_ENCRYPTED = 0x1
_NAME_IS_UTF8 = 0x800
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    gzip.BadGzipFile,
    igzip.BadGzipFile,
    zlib.error,
    cast(type[Exception], isal_zlib.error),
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


def packing(head: bytes) -> Packing | None:
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")):
        return "zip"
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        return "tar"
    return None


def is_packed(head: bytes) -> bool:
    return packing(head) is not None


@contextmanager
def _explaining_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        # A wrong offset in an archive shows as a seek that the system refuses.
        if not isinstance(error, _DAMAGE) and getattr(error, "errno", 0) != errno.EINVAL:
            raise
        raise UnreadableArchive(
            f"The archive {name!r} is cut short or corrupt. Download it again, and check that "
            "the download has finished before you send it."
        ) from error


def gunzip(stream: BinaryIO, name: str) -> Iterator[bytes]:
    with _explaining_damage(name), igzip.open(stream) as unpacked:  # type: ignore[no-untyped-call]
        yield from chunks(unpacked)


def tar_entries(stream: BinaryIO, name: str, budget: Budget) -> Iterator[Entry]:
    def read_at(offset: int, size: int) -> bytes:
        stream.seek(offset)
        return stream.read(size)

    size = stream.seek(0, 2)
    with _explaining_damage(name), tarfile.TarFile(fileobj=_Clamped(stream, size)) as archive:
        for info in archive:
            budget.add_entries(1)
            if info.isfile() and not info.issparse():
                if not 0 <= info.size <= size - info.offset_data:
                    raise EOFError
                opener = partial(open_window, read_at, info.offset_data, info.size)
                yield Entry(info.name, info.size, opener)
            elif not info.isdir():
                yield Entry(info.name, 0, None)
        # tarfile takes a damaged header for the end of the archive.
        if read_at(archive.offset, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError


def holds_loose_documents(stream: BinaryIO) -> bool:
    stream.seek(max(stream.seek(0, 2) - len(LOOSE_COMMENT), 0))
    return stream.read() == LOOSE_COMMENT


def zip_entries(stream: BinaryIO, name: str, budget: Budget) -> Iterator[Entry]:
    watched = _DirectoryWatch(stream, stream.seek(0, 2), budget)
    with _explaining_damage(name):
        archive = zipfile.ZipFile(watched)
    watched.listing = False
    budget.add_entries(len(archive.filelist))
    for info in archive.filelist:
        if info.filename.endswith(("/", "\\")):
            continue
        path = _zip_path(info)
        if stat.S_ISLNK(info.external_attr >> 16):
            yield Entry(path, 0, None)
            continue
        _require_readable(info, name)
        # zipfile never gives more than the stated size, so this bounds what can be read.
        budget.add_unpacked(info.file_size)
        yield Entry(path, info.file_size, partial(_open_zipped, archive, info, name))


def _zip_path(info: zipfile.ZipInfo) -> str:
    if not info.flag_bits & _NAME_IS_UTF8:
        # macOS and Info-ZIP write UTF-8 without saying so.
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _require_readable(info: zipfile.ZipInfo, name: str) -> None:
    if info.flag_bits & _ENCRYPTED:
        raise UnreadableArchive(
            f"The archive {name!r} is password-protected. Unpack it, and zip it again without one."
        )
    # zipfile cannot bound the memory that bzip2 and LZMA take.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        method = zipfile.compressor_names.get(info.compress_type, "an unknown method")  # type: ignore[attr-defined]
        raise UnreadableArchive(
            f"The archive {name!r} is compressed with {method}. Send the original download, or "
            "zip it again with the ordinary deflate method."
        )


def _open_zipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str) -> BinaryIO:
    with _explaining_damage(name):
        stream = archive.open(info)
    if info.compress_type == zipfile.ZIP_DEFLATED:
        # zipfile offers no way to choose an inflater, and this one is about three times as fast.
        stream._decompressor = isal_zlib.decompressobj(-15)  # type: ignore[attr-defined]

    def pull(size: int) -> bytes:
        with _explaining_damage(name):
            return stream.read(size)

    return open_pipe(pull, stream.close)


class _Clamped(io.BufferedIOBase):
    """A seekable stream that allocates no more than it holds, whatever a header claims."""

    def __init__(self, stream: BinaryIO, size: int) -> None:
        self._stream = stream
        self._size = size
        stream.seek(0)

    def read(self, size: int | None = -1, /) -> bytes:
        return self._stream.read(self._size if size is None or size < 0 else min(size, self._size))

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0, /) -> int:
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()


class _DirectoryWatch(_Clamped):
    """Refuses a ZIP with too many entries before zipfile has built an object for each."""

    def __init__(self, stream: BinaryIO, size: int, budget: Budget) -> None:
        super().__init__(stream, size)
        self._budget = budget
        self.listing = True

    def read(self, size: int | None = -1, /) -> bytes:
        # zipfile finds the directory with small reads, then takes all of it in one.
        if not self.listing or size is None or size < 1 << 17:
            return super().read(size)
        at_least = min(size, self._size) // _ROOMY_DIRECTORY_ENTRY
        directory = super().read(size) if at_least <= self._budget.entries_left else b""
        count = max(at_least, directory.count(_DIRECTORY_ENTRY))
        if count > self._budget.entries_left:
            self._budget.add_entries(count)
        return directory
