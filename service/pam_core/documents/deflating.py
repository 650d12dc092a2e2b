"""Files that wait in scratch space already deflated, so that writing a ZIP only copies them."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from isal import isal_zlib

from pam_core.sources import Member, Origin
from pam_core.sources.scratch import Scratch, Span

RAW_DEFLATE = -15
# The origin of every file that an operation makes.
MADE = Origin("")


class Deflated(NamedTuple):
    data: bytes
    # Both are of the bytes as they were.
    size: int
    crc: int

    def inflate(self) -> bytes:
        return isal_zlib.decompress(self.data, RAW_DEFLATE, self.size + 1)


def deflate(pieces: Iterable[bytes]) -> Deflated:
    compressor, packed, size, crc = isal_zlib.compressobj(1, wbits=RAW_DEFLATE), [], 0, 0
    for piece in pieces:
        packed.append(compressor.compress(piece))
        size, crc = size + len(piece), isal_zlib.crc32(piece, crc)
    return Deflated(b"".join([*packed, compressor.flush()]), size, crc)


@dataclass(frozen=True, slots=True)
class HeldFile:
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
    opener = HeldFile(scratch, scratch.add([file.data]), file.size, file.crc)
    return Member(path, file.size, MADE, opener)
