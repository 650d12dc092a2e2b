"""Files that wait in scratch space already deflated, so that writing a ZIP only copies them."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import BinaryIO

from isal import isal_zlib

from pam_core.sources import Member, Origin
from pam_core.sources.deflated import RAW_DEFLATE, Deflated, HoldsDeflated
from pam_core.sources.scratch import Scratch, Span

# The origin of every file that an operation makes.
MADE = Origin("")


def deflate(pieces: Iterable[bytes]) -> Deflated:
    compressor, packed, size, crc = isal_zlib.compressobj(1, wbits=RAW_DEFLATE), [], 0, 0
    for piece in pieces:
        packed.append(compressor.compress(piece))
        size, crc = size + len(piece), isal_zlib.crc32(piece, crc)
    return Deflated(b"".join([*packed, compressor.flush()]), size, crc)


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
