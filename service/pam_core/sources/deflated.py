"""Deflates files as a ZIP holds them, and keeps them so, since writing a ZIP then only copies."""

import io
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from isal import isal_zlib

from pam_core.sources.members import Member, Origin
from pam_core.sources.scratch import Scratch, Span

# The origin of every file that an operation makes.
MADE = Origin("")
RAW_DEFLATE = -15
# At the start of a stream, ISA-L's quick path lets its own address in memory change the output now
# and then. These bytes are flushed apart, which makes them take its other path.
_LEAD_BYTES = 4


class Deflated(NamedTuple):
    data: bytes
    # Both are of the bytes as they were.
    size: int
    crc: int

    def inflate(self) -> bytes:
        return isal_zlib.decompress(self.data, RAW_DEFLATE, self.size + 1)


class Deflater:
    """Deflates one file, and keeps its size and CRC. Equal input always gives equal bytes."""

    size = crc = 0

    def pack(self, pieces: Iterable[bytes], *, compress: bool = True) -> Iterator[bytes]:
        # Level 0 stands for no compression, since streaming readers cannot end a stored entry.
        packer = (isal_zlib if compress else zlib).compressobj(int(compress), wbits=RAW_DEFLATE)
        for piece in pieces:
            rest = memoryview(piece)
            if 0 < (lead := _LEAD_BYTES - self.size) <= len(piece):
                yield packer.compress(rest[:lead]) + packer.flush(zlib.Z_SYNC_FLUSH)
                rest = rest[lead:]
            yield packer.compress(rest)
            self.size, self.crc = self.size + len(piece), isal_zlib.crc32(piece, self.crc)
        yield packer.flush()


def deflate(pieces: Iterable[bytes]) -> Deflated:
    data = b"".join((deflater := Deflater()).pack(pieces))
    return Deflated(data, deflater.size, deflater.crc)


class HoldsDeflated:
    """Opens a file that is stored deflated, and so can go into a ZIP as it is."""

    __slots__ = ()

    def __call__(self) -> BinaryIO:
        raise NotImplementedError

    def deflated(self) -> Deflated:
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class _HeldFile(HoldsDeflated):
    """Opens a deflated file in scratch space."""

    scratch: Scratch
    span: Span
    size: int
    crc: int

    def deflated(self) -> Deflated:
        return Deflated(self.scratch.read(*self.span), self.size, self.crc)

    def __call__(self) -> BinaryIO:
        return io.BytesIO(self.deflated().inflate())


def hold(path: str, file: Deflated, scratch: Scratch) -> Member:
    opener = _HeldFile(scratch, scratch.add([file.data]), file.size, file.crc)
    return Member(path, file.size, MADE, opener)
