"""Lists the files in a ZIP, and reads them in place.

zipfile reads the directory. The entries are inflated here, with ISA-L, about three times as fast.
"""

import io
import stat
import struct
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import BinaryIO

from isal import isal_zlib

from pam_core.errors import UnreadableArchive
from pam_core.sources.archives import INFLATE_ERROR, ArchiveFile, Entry, damaged, explaining_damage
from pam_core.sources.budget import Budget
from pam_core.sources.deflated import RAW_DEFLATE, Deflated, HoldsDeflated, deflate
from pam_core.sources.streams import open_pipe

# The comment of a ZIP that is no bundle, but only the envelope in which a job returns documents.
LOOSE_COMMENT = b"PAM documents without the rest of their bundle"

_DIRECTORY_ENTRY = b"PK\x01\x02"
_ROOMY_DIRECTORY_ENTRY = 1024
_LOCAL_ENTRY = b"PK\x03\x04"
# The signature, and the lengths of the name and of the extra field.
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_DEFLATE64 = 9
_ENCRYPTED = 0x1
_NAME_IS_UTF8 = 0x800
_FIRST_YEAR = 1980

_Read = Callable[[int], bytes]


def holds_loose_documents(stream: BinaryIO) -> bool:
    stream.seek(max(stream.seek(0, io.SEEK_END) - len(LOOSE_COMMENT), 0))
    return stream.read() == LOOSE_COMMENT


def zip_entries(stream: BinaryIO, name: str, budget: Budget) -> Iterator[Entry]:
    file = _WatchedDirectory(stream, budget)
    with explaining_damage(name):
        infos = zipfile.ZipFile(file).infolist()
    budget.add_entries(len(infos))
    infos.reverse()
    while infos:
        info = infos.pop()  # Each is let go, since it takes half a kilobyte.
        if info.filename.endswith(("/", "\\")):
            continue
        if stat.S_ISLNK(info.external_attr >> 16):
            yield Entry(_path_of(info), 0, None)
            continue
        _require_readable(info, name)
        # An entry never gives more than its stated size, so this bounds what can be read.
        budget.add_unpacked(info.file_size)
        is_deflated = info.compress_type == zipfile.ZIP_DEFLATED
        place = info.header_offset, info.compress_type, info.compress_size, info.file_size, info.CRC
        opener = (_DeflatedEntry if is_deflated else _Entry)(file, name, *place)
        yield Entry(_path_of(info), info.file_size, opener, _date_of(info))


def _date_of(info: zipfile.ZipInfo) -> datetime | None:
    """A writer that knows no date gives the first year that the format has."""
    try:
        return datetime(*info.date_time, tzinfo=UTC) if info.date_time[0] > _FIRST_YEAR else None
    except ValueError:
        return None


def _path_of(info: zipfile.ZipInfo) -> str:
    if not (info.filename.isascii() or info.flag_bits & _NAME_IS_UTF8):
        # macOS and Info-ZIP write UTF-8 without saying so.
        with suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _require_readable(info: zipfile.ZipInfo, name: str) -> None:
    if info.flag_bits & _ENCRYPTED:
        raise UnreadableArchive(
            f"The archive {name!r} is password-protected. Unpack it, and zip it again without one."
        )
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _DEFLATE64):
        method = zipfile.compressor_names.get(info.compress_type, "an unknown method")  # type: ignore[attr-defined]
        raise UnreadableArchive(
            f"The archive {name!r} is compressed with {method}. Send the original download, or "
            "zip it again with the ordinary deflate method."
        )


@dataclass(slots=True)
class _Entry:
    file: ArchiveFile
    archive_name: str
    offset: int
    method: int
    packed_size: int
    size: int
    crc: int

    def __call__(self) -> BinaryIO:
        unpack = _unpacker(self.method, self._packed())
        left, crc = self.size, 0

        def pull(size: int) -> bytes:
            nonlocal left, crc
            if not left:
                return b""
            try:
                data = unpack(min(size, left))
            except (INFLATE_ERROR, ValueError) as error:
                raise damaged(self.archive_name) from error
            left, crc = left - len(data), isal_zlib.crc32(data, crc)
            if not data or (not left and crc != self.crc):
                raise damaged(self.archive_name)
            return data

        return open_pipe(pull)

    def _packed(self) -> _Read:
        """Give a function that reads on through the entry's bytes as they are stored."""
        header = self.file.read_at(self.offset, _LOCAL_HEADER.size)
        if len(header) < _LOCAL_HEADER.size or not header.startswith(_LOCAL_ENTRY):
            raise damaged(self.archive_name)
        position = self.offset + len(header) + sum(_LOCAL_HEADER.unpack(header)[1:])
        end = position + self.packed_size

        def read(size: int) -> bytes:
            nonlocal position
            data = self.file.read_at(position, min(size, end - position))
            position += len(data)
            return data

        return read


class _DeflatedEntry(_Entry, HoldsDeflated):
    __slots__ = ()

    def deflated(self) -> Deflated:
        # Deflating adds next to nothing, so an entry that claims more is padded.
        most = self.size + self.size // 8 + 64
        if self.packed_size > most:
            return deflate([self().read()])
        return Deflated(self._packed()(most), self.size, self.crc)


def _unpacker(method: int, read_packed: _Read) -> _Read:
    if method == zipfile.ZIP_STORED:
        return read_packed
    if method == _DEFLATE64:
        pieces = filter(None, _inflate64(read_packed))
        return open_pipe(lambda size: next(pieces, b"")).read
    inflater = isal_zlib.decompressobj(RAW_DEFLATE)

    def inflate(size: int) -> bytes:
        while True:
            packed = inflater.unconsumed_tail or read_packed(max(size // 2, 4096))
            data = inflater.decompress(packed, size)
            if data or not packed or inflater.eof:
                return data

    return inflate


def _inflate64(read_packed: _Read) -> Iterator[bytes]:
    """Inflate Deflate64, which Windows Explorer uses for a ZIP of more than 2 GB."""
    from inflate64 import Inflater

    # The library gives all the output of its input at once, which may be 29,000 times as much.
    # It also never releases an input, so it is given the same small one again, refilled.
    inflater, step = Inflater(), bytearray(512)
    packed = open_pipe(lambda size: read_packed(1 << 16))
    while not inflater.eof and (data := packed.read(len(step))):
        step[: len(data)] = data
        yield inflater.inflate(step if len(data) == len(step) else data)


class _WatchedDirectory(ArchiveFile):
    """Refuses a ZIP with too many entries before zipfile has built an object for each."""

    def __init__(self, stream: BinaryIO, budget: Budget) -> None:
        super().__init__(stream)
        self.seek, self.tell, self._budget = stream.seek, stream.tell, budget

    def read(self, size: int = -1, /) -> bytes:
        # zipfile finds the directory with small reads, then takes all of it in one.
        if size < 1 << 17:
            return self._stream.read(size)
        at_least = (size := min(size, self.size)) // _ROOMY_DIRECTORY_ENTRY
        directory = self._stream.read(size) if at_least <= self._budget.entries_left else b""
        count = max(at_least, directory.count(_DIRECTORY_ENTRY))
        if count > self._budget.entries_left:
            self._budget.add_entries(count)
        return directory
