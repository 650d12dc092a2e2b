"""A file's bytes as a ZIP holds them."""

from typing import BinaryIO, NamedTuple

from isal import isal_zlib

RAW_DEFLATE = -15


class Deflated(NamedTuple):
    data: bytes
    # Both are of the bytes as they were.
    size: int
    crc: int

    def inflate(self) -> bytes:
        return isal_zlib.decompress(self.data, RAW_DEFLATE, self.size + 1)


class HoldsDeflated:
    """Opens a file that is stored deflated, and so can go into a ZIP as it is."""

    __slots__ = ()

    def __call__(self) -> BinaryIO:
        raise NotImplementedError

    def deflated(self) -> Deflated:
        raise NotImplementedError
